// Command swarmspec tests a Swarm control plane against an executable
// specification. docs/cli.md is its manual.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/spec"
)

// status is an exit status. As an error it needs no message: the report has
// said it all.
type status int

const (
	conforms status = iota
	violation
	badInput
	inconclusive
)

func (s status) Error() string { return fmt.Sprint("exit status ", int(s)) }

func statusOf(verdict report.Verdict) status {
	switch verdict {
	case report.Pass:
		return conforms
	case report.Fail:
		return violation
	default:
		return inconclusive
	}
}

func main() {
	root := &cobra.Command{
		Use:   "swarmspec",
		Short: "Test a Swarm control plane against an executable specification",
		Long: `swarmspec tests a Swarm control plane against an executable specification.

Exit status: 0 conforms, 1 violation, 2 bad usage or input, 3 inconclusive or the
target could not be driven.`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(explainFlag)
	root.AddCommand(
		checkCommand(), runCommand(), verifyCommand(), rulesCommand(), serveCommand(),
		simulateCommand(), auditCommand(), planCommand(), guardCommand(), exportCommand(),
	)

	exit := conforms
	if err := root.Execute(); err != nil && !errors.As(err, &exit) {
		fmt.Fprintln(os.Stderr, "swarmspec:", wire.Printable(err.Error()))
		exit = badInput
	}
	os.Exit(int(exit))
}

// explainFlag words a bad value without the names of Go's parsers.
func explainFlag(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		flag, cause := invalid.GetFlag(), invalid.Unwrap().Error()
		switch flag.Value.Type() {
		case "int", "uint64":
			cause = "want a whole number, 0 or more"
		case "bool":
			cause = "want true or false"
		case "duration":
			cause = "want a duration such as 90s or 10m"
		}
		err = fmt.Errorf("--%s %q: %s", flag.Name, invalid.GetValue(), cause)
	}
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

// interruptible is done at the first Ctrl-C, so that results can be saved and
// children ended. Only if that has had its time does another end the program.
func interruptible(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, func() { time.AfterFunc(5*time.Second, stop) })
	return ctx, stop
}

func version() string {
	release := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		release = info.Main.Version
	}
	return fmt.Sprintf("%s, protocol %d", release, spec.ProtocolVersion)
}
