package fuzz

import (
	"cmp"
	"fmt"
	"path"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/scenario/generate"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

func TestMachineOfPorts(t *testing.T)     { rapid.Check(t, machineOf(spec.AreaPorts)) }
func TestMachineOfAddresses(t *testing.T) { rapid.Check(t, machineOf(spec.AreaAddr)) }

func TestMachineOfSlots(t *testing.T) {
	rapid.Check(t, machineOf(spec.AreaSlots, spec.AreaTasks, spec.AreaUpdate))
}

func TestMachineOfAssignments(t *testing.T) { rapid.Check(t, machineOf(spec.AreaAssign)) }

func TestMachineOfTheScheduler(t *testing.T) {
	rapid.Check(t, machineOf(spec.AreaPlacement, spec.AreaJobs, spec.AreaMounts))
}

func TestMachineOfTheWholeSystem(t *testing.T) { rapid.Check(t, machineOf()) }

// machine drives the implementation, while the model judges every event. Each of
// the generator's moves is an action, and the action also draws when the loops
// get to run, and which of them.
type machine struct {
	*run.Run
	moves *generate.Generator
	first *firstRule
	ended bool
}

func machineOf(areas ...spec.Area) func(*rapid.T) {
	first := new(firstRule)
	return func(t *rapid.T) {
		system, hello := reference(t)
		moves := generate.New(draws{t}, generate.Options{Hello: hello, Areas: areas, Clients: 1})
		m := &machine{Run: run.Start(t.Context(), system, hello, moves.Settings(), run.Options{}), moves: moves, first: first}
		actions := map[string]func(*rapid.T){}
		for i, name := range moves.Moves() {
			// Rapid favours the names that sort first, and the first moves write services.
			actions[fmt.Sprintf("%02d %s", i, name)] = func(t *rapid.T) { m.move(t, name) }
		}
		t.Repeat(actions)
		m.finish(t)
	}
}

// draws has rapid make the generator's choices, so that it can shrink them. Each
// is labelled with the generator's function that asked, such as portNumber.
type draws struct{ *rapid.T }

func (d draws) IntN(n int) int {
	var callers [8]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	asker, more := frames.Next()
	for more && path.Base(asker.File) == "choices.go" {
		asker, more = frames.Next()
	}
	return rapid.IntRange(0, n-1).Draw(d.T, strings.TrimPrefix(path.Ext(asker.Function), "."))
}

type timing string

const (
	settled  timing = "settle after each step"
	raced    timing = "race the next move"
	stepped  timing = "let some loops run"
	headless timing = "with no leader"
)

func (m *machine) move(t *rapid.T, name string) {
	when := rapid.SampledFrom([]timing{settled, raced, stepped, settled, headless}).Draw(t, "timing")
	if when == headless {
		m.do(t, scenario.Step{Verb: scenario.LeaderStop})
	}
	m.moves.Move(name, m.View(), func(steps ...scenario.Step) {
		for i := range steps {
			steps[i].Race = steps[i].Race || (when == raced || when == stepped) && !steps[i].Verb.Alone()
		}
		m.do(t, steps...)
	})
	switch when {
	case headless:
		m.do(t, scenario.Step{Verb: scenario.LeaderStart})
	case stepped:
		for _, choice := range rapid.SliceOfN(rapid.Uint8(), 1, 6).Draw(t, "loops") {
			m.do(t, stepsOf(t, "step --choice %d", choice)...)
		}
	default:
	}
}

func (m *machine) do(t *rapid.T, steps ...scenario.Step) {
	t.Log(steps)
	if !m.ended && !m.Do(steps...) {
		m.finish(t)
	}
}

func (m *machine) finish(t *rapid.T) {
	if m.ended {
		return
	}
	m.ended = true
	result, err := m.Finish()
	if m.first.admits(result.Violations) {
		requireConforms(t, result, err)
	}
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
