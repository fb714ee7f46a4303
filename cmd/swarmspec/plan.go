package main

import (
	"errors"
	"os"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/docker/dryrun"
)

type planning struct {
	from []string
	json bool
}

func planCommand() *cobra.Command {
	var p planning
	cmd := &cobra.Command{
		Use:   "plan --from HOST|PATH [--json] -- COMMAND...",
		Short: "Say what a command would do to a swarm",
		Long: `Run a command against a private copy of a swarm, and say what would change and
why. The swarm itself is only read.

Exit status: 0 all would go well, 1 the command fails or something would be left
waiting, run out or not finish, 2 bad usage or input, 3 the command never spoke to
the copy, or the engine could not be read.`,
		Example: `  swarmspec plan --from ssh://admin@manager1 -- docker stack deploy -c stack.yml shop
  swarmspec plan --from dump/ -- docker node update --availability drain node2`,
		RunE: p.run,
	}
	cmd.Flags().StringArrayVar(&p.from, "from", nil, "copy the swarm at `HOST|PATH`: a manager, or files as audit takes them")
	cmd.Flags().BoolVar(&p.json, "json", false, "print one JSON object in place of text")
	return cmd
}

func (p *planning) run(cmd *cobra.Command, argv []string) error {
	switch {
	case len(p.from) == 0 || p.from[0] == "":
		return errors.New("name the swarm with --from HOST or --from PATH")
	case cmd.ArgsLenAtDash() != 0 || len(argv) == 0:
		return errors.New("put the command after --, as in `swarmspec plan --from HOST -- docker stack deploy -c stack.yml shop`")
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ctx, stop := interruptible(cmd)
	defer stop()
	cmd.SetContext(ctx)
	box, err := dryrun.NewSandbox(self, guardName)
	if err != nil {
		return err
	}
	defer box.Close()
	command, err := box.Command(ctx, argv)
	if err != nil {
		return err
	}
	// Standard output is the plan's alone.
	command.Stdin, command.Stdout, command.Stderr = cmd.InOrStdin(), cmd.ErrOrStderr(), cmd.ErrOrStderr()
	command.WaitDelay = time.Second

	d, err := readFrom(cmd, p.from)
	if err != nil {
		return err
	}
	system := impl.New()
	defer system.Close()
	plan, err := dryrun.Make(ctx, system, d, box, command)
	switch {
	case ctx.Err() != nil:
		complain(cmd, errors.New("interrupted, so there is no plan"))
		return inconclusive
	case err != nil:
		return err
	}
	write := plan.WriteText
	if p.json {
		write = plan.WriteJSON
	}
	return unlessLost(cmd, statusOf(plan.Verdict), write(cmd.OutOrStdout()))
}

const guardName = "plan-guard"

// guardCommand is what a planned script gets when it runs docker, sudo or ssh.
func guardCommand() *cobra.Command {
	return &cobra.Command{
		Use: guardName + " FOLDER PROGRAM [ARG...]", Hidden: true, DisableFlagParsing: true, Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			box, argv := dryrun.Sandbox{Folder: args[0]}, args[1:]
			if err := box.Guard(argv); err != nil {
				return err
			}
			program := exec.CommandContext(cmd.Context(), argv[0], argv[1:]...)
			program.Stdin, program.Stdout, program.Stderr = os.Stdin, os.Stdout, os.Stderr
			err := program.Run()
			if exit, ended := errors.AsType[*exec.ExitError](err); ended {
				return status(exit.ExitCode())
			}
			return err
		},
	}
}
