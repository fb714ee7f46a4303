package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/swarmspec/swarmspec/internal/docker/server"
	"github.com/swarmspec/swarmspec/internal/docker/simulator"
	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/model"
)

type simulating struct {
	// target holds only what says which target to start.
	target         judging
	options        simulator.Options
	listen, record string
	from           []string
	failed         atomic.Bool
}

func simulateCommand() *cobra.Command {
	var s simulating
	cmd := &cobra.Command{
		Use:   "simulate [flags] [-- TARGET ARGS...]",
		Short: "Serve a swarm in memory to Docker's own client",
		Long: `simulate serves a swarm in memory through Docker's Engine API, until Ctrl-C. It runs no containers.

Scenario steps on its standard input, such as "node down node2", take effect at once.`,
		Example: `  swarmspec simulate --listen unix://swarm.sock &
  docker -H unix://$PWD/swarm.sock stack deploy -c stack.yml shop`,
		RunE: s.run,
	}
	cmd.Flags().StringVar(&s.listen, "listen", "", "serve at `ADDR`, unix://PATH or tcp://HOST:PORT (default: a private socket)")
	cmd.Flags().IntVar(&s.options.Nodes, "nodes", simulator.DefaultNodes, "start with `N` nodes")
	cmd.Flags().IntVar(&s.options.Managers, "managers", 1, "make managers of the first `N` nodes")
	cmd.Flags().Float64Var(&s.options.Speed, "speed", 1, "let time pass `X` times as fast as the wall clock")
	cmd.Flags().StringVar(&s.record, "record", "", "write what the clients do to `FILE`, as a scenario")
	cmd.Flags().StringArrayVar(&s.from, "from", nil, "start as a copy of the swarm at `HOST|PATH`, which is only read, and say what changes")
	s.target.addTargetFlags(cmd)
	return cmd
}

func (s *simulating) run(cmd *cobra.Command, args []string) error {
	args, err := s.target.takeTarget(cmd, args)
	switch {
	case err != nil:
		return err
	case len(args) > 0:
		return fmt.Errorf("unexpected argument %q; if it is the target, put -- before it", args[0])
	}
	if s.options.Managers < 1 {
		return errors.New("--managers must be at least 1")
	}
	if !cmd.Flags().Changed("nodes") {
		s.options.Nodes = max(s.options.Nodes, s.options.Managers)
	}
	if err := s.options.Check(); err != nil {
		return err
	}
	if err := s.readOriginal(cmd); err != nil {
		return err
	}
	defer simulator.TuneCollector()()
	ctx, stop := interruptible(cmd)
	defer stop()
	restore := keepFilesPrivate()
	socket, err := server.Listen(s.listen)
	restore()
	if err != nil {
		return err
	}
	defer socket.Close()
	if s.record != "" {
		file, err := os.Create(s.record)
		if err != nil {
			return err
		}
		defer file.Close()
		s.options.Record = file
	}

	if err := s.serve(ctx, cmd, socket); err != nil {
		complain(cmd, err)
		if !s.failed.Load() {
			return inconclusive
		}
	}
	if s.failed.Load() {
		return violation
	}
	return nil
}

// serve returns once the context ends, or the target fails.
func (s *simulating) serve(ctx context.Context, cmd *cobra.Command, socket *server.Server) error {
	life := ctx
	if s.from != nil {
		life = context.WithoutCancel(ctx) // A copy has yet to tell what the last commands did.
	}
	system, err := s.target.Target(life, s.target.Timeout)
	if err != nil {
		return err
	}
	if closer, ok := system.(io.Closer); ok {
		defer closer.Close()
	}
	s.options.Violated = func(v model.Violation) { s.report(cmd.OutOrStdout(), v) }
	sim, err := simulator.Start(life, system, s.options)
	if err != nil {
		return err
	}
	await := s.watch(cmd, sim)
	socket.Serve(sim)
	if socket.Public {
		complain(cmd, fmt.Errorf("warning: whoever can reach %s can read and change this swarm, since there is no authentication", socket.Host))
	}
	fmt.Fprintln(cmd.OutOrStdout(), "export", shellescape.Quote("DOCKER_HOST="+socket.Host))
	go takeSteps(cmd, sim)
	await(ctx)
	return sim.Close()
}

func (s *simulating) report(out io.Writer, v model.Violation) {
	verdict := "WARN"
	if simulator.Fails(v) {
		verdict = "FAIL"
		s.failed.Store(true)
	}
	fmt.Fprintf(out, "%s %s: %s\n", verdict, v.Rule, wire.OneLine(v.Detail))
}

// takeSteps reads steps until the input ends. The swarm runs on without them.
func takeSteps(cmd *cobra.Command, sim *simulator.Simulator) {
	keepRunningInBackground()
	lines := bufio.NewScanner(cmd.InOrStdin())
	for n := 1; lines.Scan(); n++ {
		if err := sim.Do(lines.Text()); err != nil {
			complain(cmd, fmt.Errorf("input line %d: %w", n, err))
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		complain(cmd, fmt.Errorf("a line of the input is over %d bytes, so no more steps are read", bufio.MaxScanTokenSize))
	}
}

func complain(cmd *cobra.Command, err error) {
	fmt.Fprintln(cmd.ErrOrStderr(), "swarmspec:", wire.Printable(err.Error()))
}
