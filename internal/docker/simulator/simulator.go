// Package simulator keeps a swarm running on any target: the tester plays the
// agents, time follows the wall clock, and the model judges all along.
//
// Writes take turns. Readers get a [Snapshot], and so never wait for a write,
// nor make one wait.
package simulator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// Defaults and limits of [Options].
const (
	DefaultNodes = 3
	maxNodes     = 1000
	maxSpeed     = 1000
)

// Options adjust a simulator.
type Options struct {
	// Nodes are node1, node2 and so on. The first is a manager, and so are as many
	// more as it takes to have Managers.
	Nodes, Managers int
	// Speed is how many times as fast as the wall clock time passes.
	Speed float64
	// Record gets a scenario of all that is done, a line at a time.
	Record io.Writer
	// Violated is told of each broken rule, once for each object that breaks it.
	Violated func(model.Violation)

	// Objects are those of a swarm to start as a copy of, in place of new nodes
	// and an ingress network. Translator is the one that has read them, and
	// Settings are that swarm's.
	Objects    []spec.Object
	Translator *translate.Translator
	Settings   scenario.Args
	Surroundings
}

// Check refuses options that are out of range.
func (o Options) Check() error {
	switch inRange := o.Speed > 0 && o.Speed <= maxSpeed; {
	case o.Nodes < 1 || o.Nodes > maxNodes:
		return fmt.Errorf("a simulated swarm has from 1 to %d nodes, not %d", maxNodes, o.Nodes)
	case o.Managers < 0 || o.Managers > o.Nodes:
		return fmt.Errorf("a swarm of %d nodes has from 1 to %[1]d managers, not %d", o.Nodes, o.Managers)
	case !inRange:
		return fmt.Errorf("the speed must be above 0 and at most %d, not %v", maxSpeed, o.Speed)
	}
	return nil
}

// Fails reports whether a violation is of a must rule.
func Fails(v model.Violation) bool {
	rule, _ := spec.LookupRule(v.Rule)
	return rule.Level != spec.Should
}

// Simulator is a running swarm. Any number of goroutines may use it.
type Simulator struct {
	// Translator holds what Docker says of the objects and package spec does not.
	Translator *translate.Translator
	Hello      spec.Hello
	Surroundings

	system   spec.System
	violated func(model.Violation)
	copied   bool

	latest atomic.Pointer[Snapshot]
	ctx    context.Context
	stop   context.CancelCauseFunc
	// ticking is closed once the clock has stopped.
	ticking chan struct{}

	// turn lets one writer at a time use the fields below.
	turn     sync.Mutex
	run      *run.Run
	journal  *journal
	recorder *recorder
	managers Managers
	// cutOff has the managers that a copy's swarm could not reach.
	cutOff map[spec.NodeID]bool
	// left says that there is no swarm, and leaderless that its loops are stopped
	// for want of a leader.
	left, leaderless bool
	// unmet is the expectation that the last step missed, if it did.
	unmet error
}

var errClosed = errors.New("the simulator is closed")

// Start resets a system and starts a swarm on it, which runs until the context
// ends or Close is called.
func Start(ctx context.Context, sys spec.System, opts Options) (*Simulator, error) {
	if err := opts.Check(); err != nil {
		return nil, err
	}
	hello, err := run.Hello(ctx, sys)
	if err != nil {
		return nil, err
	}

	if len(opts.Objects) > 0 && !hello.Can(spec.Restore) {
		return nil, fmt.Errorf("the target cannot start as a copy, since it lacks the ability %s", spec.Restore)
	}
	if opts.Managers > 1 && !hello.Covers(spec.AreaPlacement) {
		return nil, fmt.Errorf("the target cannot have several managers, since it lacks the area %s", spec.AreaPlacement)
	}

	settings := append(scenario.Args{scenario.Nodes.Is(scenario.Count(opts.Nodes))}, opts.Settings...)
	if opts.Managers > 1 {
		settings = append(settings, scenario.Managers.Is(scenario.Count(opts.Managers)))
	}
	s := &Simulator{
		Translator:   cmp.Or(opts.Translator, &translate.Translator{LongIDs: true, NoOpaque: !hello.Can(spec.OpaqueSpecs)}),
		Hello:        hello,
		Surroundings: opts.Surroundings,
		system:       sys,
		violated:     opts.Violated,
		copied:       len(opts.Objects) > 0,
		ticking:      make(chan struct{}),
		recorder:     newRecorder(opts.Record, settings),
	}
	s.journal = newJournal(s.Translator.Forget)
	s.ctx, s.stop = context.WithCancelCause(ctx)
	s.begin(settings, opts.Objects)
	if err := cmp.Or(s.publish(), s.recorder.err); err != nil {
		s.stop(err)
		return nil, err
	}
	go s.keepTime(opts.Speed)
	return s, nil
}

// onceEach is needed because a fault that lasts is found again at every tick.
func onceEach(violated func(model.Violation)) func(run.Violation) {
	type fault struct {
		rule     spec.RuleID
		offender spec.Ref
		request  spec.RequestID
	}
	seen := map[fault]bool{}
	return func(v run.Violation) {
		key := fault{rule: v.Rule, request: v.Request}
		if len(v.Objects) > 0 {
			key.offender = v.Objects[0]
		}
		if violated != nil && (v.Unmet || !seen[key]) {
			violated(v.Violation)
		}
		seen[key] = true
	}
}

// Snapshot is the swarm as the last write or tick left it.
func (s *Simulator) Snapshot() *Snapshot { return s.latest.Load() }

// Done is closed once the swarm has stopped, by Close or for a fault of the
// target's.
func (s *Simulator) Done() <-chan struct{} { return s.ctx.Done() }

// Close stops the swarm, and says what went wrong with the target or the
// recording, if anything did. It leaves the target open.
func (s *Simulator) Close() error {
	s.stop(errClosed)
	<-s.ticking
	s.turn.Lock()
	defer s.turn.Unlock()
	s.recorder.close()
	if err := context.Cause(s.ctx); !errors.Is(err, errClosed) && !errors.Is(err, context.Canceled) {
		return errors.Join(err, s.recorder.err)
	}
	return s.recorder.err
}

// inTurn does some work on the run, and shows readers the result.
func (s *Simulator) inTurn(work func()) error {
	s.turn.Lock()
	defer s.turn.Unlock()
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	work()
	return s.publish()
}

func (s *Simulator) publish() error {
	if err := s.run.Err(); err != nil {
		s.stop(err)
		return err
	}
	next := s.journal.snapshot(s.run.View().State(), s.run.Now())
	next.Settings, next.Managers, next.Left = s.run.Settings(), s.managers, s.left
	if last := s.latest.Swap(next); last != nil {
		close(last.replaced)
	}
	return nil
}

// Write makes a control call, and lets the swarm settle. If the call is
// accepted, then accepted gets the reply's object before any reader sees it.
func (s *Simulator) Write(req spec.Request, accepted func(spec.Object)) (reply spec.Reply, err error) {
	var absent error
	err = s.inTurn(func() {
		if absent = s.Snapshot().Unavailable(); absent != nil {
			return
		}
		if reply = s.refusal(&req); reply.Code != spec.Accepted {
			return
		}
		s.recorder.request(&req, s.run.View())
		reply = s.run.Call(req)
		if reply.Code != spec.Accepted {
			s.recorder.comment("refused: " + string(reply.Code))
		} else if accepted != nil && len(reply.Objects) > 0 {
			accepted(reply.Objects[0])
		}
		s.run.Settle()
		if req.Kind == spec.KindNode {
			s.elect()
		}
	})
	return reply, cmp.Or(err, absent)
}

// Tidy frees what is kept of specs that nothing has any more. No request may be
// on its way from the translator to Write meanwhile.
func (s *Simulator) Tidy() {
	// A dry run compares a copy with what it was.
	if !s.copied {
		s.Translator.Sweep(objectsIn(s.Snapshot().entries))
	}
}
