package simulator

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// errUnmet is the error of an "expect" step that was not met.
var errUnmet = errors.New("the expectation is not met")

// Do takes the steps on one line of a scenario. A step that is refused or
// cannot be taken is an error. An expectation that is not met is a violation.
func (s *Simulator) Do(line string) error {
	steps, err := scenario.ParseLine(strings.TrimPrefix(line, "\ufeff"))
	if err != nil {
		return err
	}
	for _, step := range steps {
		if err := s.Take(step); err != nil && !errors.Is(err, errUnmet) {
			return err
		}
	}
	return nil
}

// Take takes one step, and returns once the swarm has settled.
func (s *Simulator) Take(step scenario.Step) error {
	// Each line is taken as it comes, so none can overlap another.
	step.Client = 0
	if areas, abilities := (scenario.Scenario{Steps: []scenario.Step{step}}).Lacks(s.Hello); len(areas)+len(abilities) > 0 {
		return fmt.Errorf("%s: the target lacks the areas %v and abilities %v", step.Verb, areas, abilities)
	}
	var refusal error
	err := s.inTurn(func() {
		if refusal = s.obstacle(step); refusal != nil {
			return
		}
		s.unmet = nil
		s.prepareManagers(step)
		refusal = cmp.Or(errorOf(s.step(step)), s.unmet)
		if step.Verb.Kind() == spec.KindNode {
			s.elect()
		}
	})
	if err = cmp.Or(err, refusal); err != nil {
		return fmt.Errorf("%s: %w", step.Verb, err)
	}
	return nil
}

func (s *Simulator) step(step scenario.Step) run.Outcome {
	s.recorder.step(step)
	return s.run.Step(step)
}

func errorOf(outcome run.Outcome) error {
	switch {
	case outcome.Skipped != "":
		return errors.New("skipped: " + outcome.Skipped)
	case outcome.Code != spec.Accepted:
		return fmt.Errorf("refused as %s: %s", outcome.Code, outcome.Error)
	}
	return nil
}

// obstacle holds a step to the same limits as a client's request.
func (s *Simulator) obstacle(step scenario.Step) error {
	op, manager := step.Verb.Op(), s.manager(step)
	var why string
	switch {
	case s.left:
		return ErrNoSwarm
	case s.managers.Lost() && s.needsLeader(step):
		return ErrNoLeader
	case manager != "" && (op == spec.OpRemove || scenario.Role.Or(step.Args, spec.Manager) == spec.Worker):
		why = s.managers.whyNeeded(manager, op == spec.OpRemove)
	case step.Verb.Kind() == spec.KindService && (op == spec.OpCreate || op == spec.OpUpdate):
		old, _ := s.Snapshot().Named(spec.KindService, step.Name)
		base := cmp.Or(old.Service, &spec.Service{Spec: scenario.NewService(step.Name)}).Spec
		wanted := step.Args.Service(base, func(_ spec.Kind, name string) spec.ID { return spec.ID(name) })
		why = s.whyTooLarge(old.Service, wanted, step.Verb == scenario.ServiceRollback)
	}
	if why != "" {
		return errors.New("refused: " + why)
	}
	return nil
}

func (s *Simulator) needsLeader(step scenario.Step) bool {
	if step.Verb == scenario.NodeJoin {
		return s.manager(step) == ""
	}
	starting := []scenario.Verb{scenario.LeaderStart, scenario.LeaderChange, scenario.Converge, scenario.Probe}
	control := []spec.Op{spec.OpCreate, spec.OpUpdate, spec.OpRemove, spec.OpGet, spec.OpList, spec.OpConfigure, spec.OpAttach}
	return slices.Contains(starting, step.Verb) || slices.Contains(control, step.Verb.Op())
}
