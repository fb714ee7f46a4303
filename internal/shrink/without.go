package shrink

import (
	"slices"

	"github.com/swarmspec/swarmspec/internal/scenario"
)

// Without returns the scenario with no use of a feature, and as little else
// changed as can be. If that still shows a fault, the fault does not need it.
func Without(s scenario.Scenario, feature string) scenario.Scenario {
	steps := make([]scenario.Step, 0, len(s.Steps))
	for _, step := range s.Steps {
		if step, ok := stepWithout(step, feature); ok {
			steps = append(steps, step)
		}
	}
	init, _ := stepWithout(s.Init(), feature)
	if _, err := scenario.Parse("", []byte(init.String())); err != nil {
		init.Args = nil // What is left of the settings no longer fits together.
	}
	s.Steps, s.Settings = steps, init.Args
	return s
}

// stepWithout reports false if only dropping the step will do.
func stepWithout(step scenario.Step, feature string) (scenario.Step, bool) {
	uses := func(step scenario.Step) int {
		return len(slices.DeleteFunc(step.Features(), func(f string) bool { return f != feature }))
	}
	for before := uses(step); before > 0; before = uses(step) {
		variants := slices.DeleteFunc(step.Simpler(), func(v scenario.Step) bool { return uses(v) >= before })
		if len(variants) == 0 {
			return scenario.Step{Verb: step.Verb}, false
		}
		step = slices.MaxFunc(variants, func(a, b scenario.Step) int { return len(a.Features()) - len(b.Features()) })
	}
	return step, true
}
