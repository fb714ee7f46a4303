package fuzz

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// swarm is what every state machine drives: the reference implementation, with
// the model judging each event by all of its rules.
type swarm struct {
	*run.Run
	first *firstRule
	ended bool
}

// checkMachine has rapid try random sequences of a machine's actions. As with
// rapid's Repeat, the action with no name is an invariant.
func checkMachine(t *testing.T, machine func(*rapid.T, *swarm) actions) {
	t.Helper()
	first := new(firstRule)
	rapid.Check(t, func(t *rapid.T) {
		s := &swarm{first: first}
		t.Repeat(machine(t, s))
		s.finish(t)
	})
}

type actions = map[string]func(*rapid.T)

func (s *swarm) start(t *rapid.T, settings scenario.Args, opts run.Options) {
	system, hello := reference(t)
	s.Run = run.Start(t.Context(), system, hello, settings, opts)
}

// do takes steps in the words of a scenario. The cluster settles after each,
// unless it ends with &.
func (s *swarm) do(t *rapid.T, format string, args ...any) {
	s.take(t, stepsOf(t, format, args...)...)
}

// change takes one step, perhaps loses the leader before the loops have finished
// with it, and settles. What comes of the step must not depend on that.
func (s *swarm) change(t *rapid.T, format string, args ...any) {
	step := fmt.Sprintf(format, args...)
	interrupted := rapid.Bool().Draw(t, "the leader changes")
	if interrupted {
		step += " &"
	}
	// One call for both ways, since rapid shrinks only to failures with the same stack.
	s.do(t, "%s", step)
	if interrupted {
		s.runSomeLoops(t)
		s.do(t, "leader change")
	}
}

// race takes the second step while the loops are still at work on the first.
func (s *swarm) race(t *rapid.T, first, second string) {
	s.do(t, "%s &", first)
	s.runSomeLoops(t)
	s.change(t, "%s", second)
}

func (s *swarm) runSomeLoops(t *rapid.T) {
	// The allocator, the orchestrator, the scheduler and the dispatcher.
	for _, loop := range rapid.SliceOfN(rapid.IntRange(0, 3), 0, 6).Draw(t, "loops") {
		s.do(t, "step --choice %d", loop)
	}
}

func (s *swarm) take(t *rapid.T, steps ...scenario.Step) {
	t.Log(steps)
	if !s.ended && !s.Do(steps...) {
		s.finish(t)
		// Another rule than the first has ended the run. See firstRule.
		t.SkipNow()
	}
}

func (s *swarm) finish(t *rapid.T) {
	if s.ended {
		return
	}
	s.ended = true
	result, err := s.Finish()
	if s.first.admits(result.Violations) {
		requireConforms(t, result, err)
	}
}

func (s *swarm) cluster() model.Cluster { return s.View().State().Cluster() }

func (s *swarm) service(name string) *spec.Service {
	return s.View().Object(spec.KindService, name).Service
}

// firstRule keeps a failure from shrinking into one of another rule. Rapid tells
// failures apart only by their stacks, which are the same for all rules.
type firstRule struct{ id spec.RuleID }

func (f *firstRule) admits(violations []run.Violation) bool {
	if len(violations) == 0 {
		return true
	}
	f.id = cmp.Or(f.id, violations[0].Rule)
	return f.id == violations[0].Rule
}

func TestOnlyTheFirstRuleCountsAsAFailure(t *testing.T) {
	breaking := func(rule spec.RuleID) []run.Violation {
		return []run.Violation{{Violation: model.Violation{Rule: rule}}}
	}
	var first firstRule
	assert.True(t, first.admits(nil))
	assert.True(t, first.admits(breaking(spec.RulePortsSticky)))
	assert.False(t, first.admits(breaking(spec.RulePortsUnique)))
	assert.True(t, first.admits(breaking(spec.RulePortsSticky)))
}

func stepsOf(t tester, format string, args ...any) []scenario.Step {
	t.Helper()
	sc, err := scenario.Parse("steps", fmt.Appendf(nil, format, args...))
	if err != nil {
		t.Fatal(err)
	}
	return sc.Steps
}
