package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/swarmspec/swarmspec/internal/docker/dryrun"
	"github.com/swarmspec/swarmspec/internal/docker/server"
	"github.com/swarmspec/swarmspec/internal/docker/simulator"
)

// readOriginal reads the swarm that --from names, if any, for the simulator to copy.
func (s *simulating) readOriginal(cmd *cobra.Command) error {
	switch {
	case s.from == nil:
		return nil
	case cmd.Flags().Changed("nodes"), cmd.Flags().Changed("managers"):
		return errors.New("a copy has the nodes of its swarm: leave out --nodes and --managers")
	case !server.IsPrivate(s.listen):
		return errors.New("a copy has its swarm's environment and configs, so it is served only on a private socket: use --listen unix://PATH")
	case s.record != "":
		return errors.New("a recording starts from an empty swarm: leave out --record or --from")
	}
	d, err := readFrom(cmd, s.from)
	if err != nil {
		return err
	}
	notes, err := dryrun.Copy(d, &s.options)
	for _, note := range notes {
		complain(cmd, fmt.Errorf("note: %s", note))
	}
	return err
}

// watch returns a function that waits for the simulator's end, and meanwhile
// tells of the changes to a copy.
func (s *simulating) watch(cmd *cobra.Command, sim *simulator.Simulator) func(context.Context) {
	if s.from == nil {
		return func(context.Context) { <-sim.Done() }
	}
	return dryrun.NewWatcher(sim, s.options.Objects, cmd.OutOrStdout()).Watch
}
