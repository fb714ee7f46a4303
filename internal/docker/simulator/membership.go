package simulator

import (
	"errors"
	"fmt"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// ErrNoSwarm is the answer between [Simulator.Leave] and [Simulator.Init], in Docker's words.
var ErrNoSwarm = errors.New(`This node is not a swarm manager. ` + //nolint:staticcheck // They are sentences.
	`Use "docker swarm init" or "docker swarm join" to connect this node to swarm and try again.`)

// Leave ends the swarm, and forgets all that was in it.
func (s *Simulator) Leave() error {
	return s.inTurn(func() {
		s.forget()
		s.begin(scenario.Args{scenario.Nodes.Is(0), scenario.NoIngress.Is(scenario.Set{})}, nil)
		s.left = true
	})
}

// Init makes a new swarm. As with Docker, it has one node.
func (s *Simulator) Init(settings scenario.Args) error {
	return s.inTurn(func() {
		s.forget()
		s.recorder.begin(settings)
		s.begin(settings, nil)
	})
}

func (s *Simulator) forget() {
	s.journal.restart(s.run.Now())
	s.Translator.Reset()
}

// begin resets the target, which then has the objects, or else what the settings ask for.
func (s *Simulator) begin(settings scenario.Args, objects []spec.Object) {
	s.left, s.leaderless, s.managers, s.cutOff = false, false, Managers{}, map[spec.NodeID]bool{}
	for _, o := range objects {
		s.journal.note(o.Ref(), o)
	}
	violated := onceEach(s.violated)
	s.run = run.Start(s.ctx, s.system, s.Hello, settings, run.Options{
		Endless: true, Objects: objects, Record: s.journal.follow,
		Violated: func(v run.Violation) {
			if v.Unmet {
				s.unmet = fmt.Errorf("%w: %s", errUnmet, v.Detail)
			}
			violated(v)
		},
	})
	s.copyManagers(objects)
	s.elect()
}
