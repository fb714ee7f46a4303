package main

import (
	"errors"
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/protocol/stdio"
	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/spec"
)

func (j *judging) addTargetFlags(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&j.Timeout, "timeout", stdio.DefaultTimeout, "take a call to have hung after real time `D`")
}

// takeTarget makes the command after "--" the target, and returns the arguments
// before it.
func (j *judging) takeTarget(cmd *cobra.Command, args []string) ([]string, error) {
	var command []string
	j.Target = search.Trusted(func() spec.System { return impl.New() })
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		if args, command = args[:dash], args[dash:]; len(command) == 0 {
			// Likely an unset variable. Testing the reference instead would pass.
			return nil, errors.New("no target follows --")
		}
		j.Target, j.commands = search.Command(command), slices.Clip(command)
	}
	if j.Timeout <= 0 {
		return nil, errors.New("--timeout must be positive")
	}
	j.Replay = func(path string, times int) string {
		argv := append([]string{"swarmspec", "run"}, j.dockerArgs()...)
		if j.Strict {
			argv = append(argv, "--strict")
		}
		if j.Timeout != stdio.DefaultTimeout {
			argv = append(argv, "--timeout", j.Timeout.String())
		}
		if times > 1 {
			argv = append(argv, "--repeat", fmt.Sprint(times))
		}
		if argv = append(argv, path); command != nil {
			argv = append(append(argv, "--"), command...)
		}
		return shellescape.QuoteCommand(argv)
	}
	return args, nil
}
