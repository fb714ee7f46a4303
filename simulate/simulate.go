// Package simulate gives a test a swarm in memory, behind Docker's Engine API:
//
//	swarm := simulate.ForTest(t, simulate.Options{})
//	docker, err := client.New(client.WithHost(swarm.Host()))
//
// It is what `swarmspec simulate` serves, and docs/simulate.md is its manual.
// It needs no root and no daemon, and runs no containers.
package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/docker/server"
	"github.com/swarmspec/swarmspec/internal/docker/simulator"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// Options adjust a swarm. The zero value is three nodes in real time.
type Options struct {
	// Nodes are node1, node2 and so on, up to 1,000.
	Nodes int
	// Managers is how many of the first nodes are managers, and by default 1.
	Managers int
	// Speed is how many times as fast as the wall clock time passes, up to 1,000.
	Speed float64
	// Listen is unix://PATH or tcp://HOST:PORT, and by default a private socket.
	// There is no authentication.
	Listen string
	// Record gets a scenario of what the clients do, without any secret, config
	// or environment value.
	Record io.Writer
	// System is the control plane, and by default the reference implementation.
	// It is reset at the start, and not closed at the end.
	System spec.System
}

// ErrViolation says that the control plane broke a rule, or that an "expect"
// step was not met.
var ErrViolation = errors.New("a rule was broken")

// Swarm is a running swarm. Any number of goroutines may use it.
type Swarm struct {
	sim    *simulator.Simulator
	socket *server.Server
	// violations are written only while the simulator runs.
	violations []error
}

// Start starts a swarm, which runs until Close or the end of the context.
func Start(ctx context.Context, opts Options) (_ *Swarm, err error) {
	s := &Swarm{}
	if opts.System == nil {
		opts.System = impl.New()
	}
	if s.socket, err = server.Listen(opts.Listen); err != nil {
		return nil, err
	}
	s.sim, err = simulator.Start(ctx, opts.System, simulator.Options{
		Nodes: cmp.Or(opts.Nodes, max(simulator.DefaultNodes, opts.Managers)), Managers: opts.Managers,
		Speed: cmp.Or(opts.Speed, 1), Record: opts.Record,
		Violated: func(v model.Violation) {
			if simulator.Fails(v) {
				s.violations = append(s.violations, fmt.Errorf("%w: %s: %s", ErrViolation, v.Rule, v.Detail))
			}
		},
	})
	if err != nil {
		return nil, errors.Join(err, s.socket.Close())
	}
	s.socket.Serve(s.sim)
	return s, nil
}

// ForTest starts a swarm that ends with the test. An error from [Start] or
// [Swarm.Close] fails the test.
func ForTest(t testing.TB, opts Options) *Swarm {
	t.Helper()
	// The test's own context ends before its cleanups, which may need the swarm.
	s, err := Start(context.WithoutCancel(t.Context()), opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// Host is the swarm's address, in the form that DOCKER_HOST takes.
func (s *Swarm) Host() string { return s.socket.Host }

// Do takes a scenario's step, such as "node down node2" or "advance 1h", and
// returns once the swarm has settled.
func (s *Swarm) Do(step string) error { return s.sim.Do(step) }

// Close stops the swarm. Its error has each must rule that was broken, as an
// [ErrViolation], and any failure of the system or the recording.
func (s *Swarm) Close() error {
	err := errors.Join(s.socket.Close(), s.sim.Close())
	return errors.Join(err, errors.Join(s.violations...))
}
