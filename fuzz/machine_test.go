package fuzz

import (
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/swarmspec/swarmspec/internal/generate"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

func TestMachineOfTheAllocator(t *testing.T) {
	rapid.Check(t, machineOf(spec.AreaAPI, spec.AreaPorts, spec.AreaAddr))
}

func TestMachineOfTheOrchestrator(t *testing.T) {
	rapid.Check(t, machineOf(spec.AreaSlots, spec.AreaTasks, spec.AreaUpdate))
}

func TestMachineOfTheDispatcher(t *testing.T) { rapid.Check(t, machineOf(spec.AreaAssign)) }

func TestMachineOfTheWholeSystem(t *testing.T) { rapid.Check(t, machineOf()) }

// machine drives the implementation, while the model judges every event. What
// the user does is the generator's draw. When the loops get to run, and which
// of them, is the machine's.
type machine struct {
	*run.Run
	moves *generate.Generator
}

// draws has rapid make the generator's choices, so that it can shrink them.
type draws struct{ *rapid.T }

func (d draws) IntN(n int) int { return rapid.IntRange(0, n-1).Draw(d.T, "choice") }

func machineOf(areas ...spec.Area) func(*rapid.T) {
	return func(t *rapid.T) {
		system, hello := reference(t)
		moves := generate.New(draws{t}, generate.Options{Hello: hello, Areas: areas, Clients: 1, Steps: math.MaxInt})
		m := machine{run.Start(t.Context(), system, hello, moves.Settings(), run.Options{}), moves}

		// Rapid favours names early in the alphabet, so these are by weight.
		t.Repeat(map[string]func(*rapid.T){
			"a: move, and settle":       m.move,
			"b: move, and race":         m.race,
			"c: let some loops run":     m.schedule,
			"d: move within a loop":     func(t *rapid.T) { m.race(t); m.schedule(t); m.race(t); m.schedule(t) },
			"e: fail commits":           m.failCommits,
			"f: write with no leader":   m.withoutLeader,
			"g: let all come to a rest": func(t *rapid.T) { m.do(t, scenario.Step{Verb: scenario.Converge}) },
		})
		m.finish(t)
	}
}

func (m machine) move(t *rapid.T) { m.do(t, m.moves.Next(m.View())...) }

func (m machine) race(t *rapid.T) {
	steps := m.moves.Next(m.View())
	for i := range steps {
		steps[i].Race = !steps[i].Verb.Alone()
	}
	m.do(t, steps...)
}

func (m machine) schedule(t *rapid.T) {
	for _, choice := range rapid.SliceOfN(rapid.Uint8(), 1, 6).Draw(t, "loops") {
		m.do(t, stepsOf(t, "step --choice %d", choice)...)
	}
}

func (m machine) failCommits(t *rapid.T) {
	skip, count := rapid.IntRange(0, 3).Draw(t, "skip"), rapid.IntRange(1, 2).Draw(t, "count")
	m.do(t, stepsOf(t, "commit fail --skip %d --count %d", skip, count)...)
	m.move(t)
}

func (m machine) withoutLeader(t *rapid.T) {
	m.do(t, scenario.Step{Verb: scenario.LeaderStop})
	m.move(t)
	m.do(t, scenario.Step{Verb: scenario.LeaderStart})
}

func (m machine) do(t *rapid.T, steps ...scenario.Step) {
	if !m.Do(steps...) {
		m.finish(t)
		t.Fatal("the run ended for no reason")
	}
}

func (m machine) finish(t *rapid.T) {
	result, err := m.Finish()
	requireConforms(t, result, err)
}

func stepsOf(t tester, format string, args ...any) []scenario.Step {
	t.Helper()
	sc, err := scenario.Parse("steps", fmt.Appendf(nil, format, args...))
	if err != nil {
		t.Fatal(err)
	}
	return sc.Steps
}
