package main

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/campaign"
	"github.com/swarmspec/swarmspec/internal/stdio"
	"github.com/swarmspec/swarmspec/spec"
)

func (j *judging) addTargetFlags(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&j.Timeout, "timeout", stdio.DefaultTimeout, "take a call to have hung after real time `D`")
}

// takeTarget makes the command after "--" the target, and returns the arguments
// before it.
func (j *judging) takeTarget(cmd *cobra.Command, args []string) ([]string, error) {
	var command []string
	j.Target = campaign.Trusted(func() spec.System { return impl.New() })
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		if args, command = args[:dash], args[dash:]; len(command) == 0 {
			// Likely an unset variable. Testing the reference instead would pass.
			return nil, errors.New("no target follows --")
		}
		j.Target = campaign.Command(command)
	}
	if j.Timeout <= 0 {
		return nil, errors.New("--timeout must be positive")
	}
	j.Replay = func(path string, times int) string {
		words := []string{"swarmspec", "run"}
		if j.Strict {
			words = append(words, "--strict")
		}
		if j.Timeout != stdio.DefaultTimeout {
			words = append(words, "--timeout", j.Timeout.String())
		}
		if times > 1 {
			words = append(words, "--repeat", fmt.Sprint(times))
		}
		if words = append(words, path); command != nil {
			words = append(append(words, "--"), command...)
		}
		return shellLine(words)
	}
	return args, nil
}

var shellSafe = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func shellLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !shellSafe.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
