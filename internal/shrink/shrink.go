// Package shrink reduces a failing scenario by delta debugging: first whole
// features, then steps, then flags and numbers, until nothing more can go.
//
// It works on recorded steps rather than on the choices that made them, which
// takes tens of runs instead of thousands. It does not assume that a target
// does the same thing twice.
package shrink

import (
	"context"
	"slices"

	"github.com/swarmspec/swarmspec/internal/scenario"
)

// Try runs a scenario once. It reports whether that showed the fault and, if
// so, how many of the steps it took.
type Try func(scenario.Scenario) (steps int, failed bool)

// Options bound the work.
type Options struct {
	// Budget is the most runs to spend, replays aside.
	Budget int
	// Replays is how often the result is run to see how well it reproduces.
	Replays int
}

// Result is the simplest scenario that showed the fault.
type Result struct {
	Scenario scenario.Scenario
	// Reproduced counts the Replays of Scenario that showed it again.
	Reproduced, Replays int
	// Unfinished says that the budget or the context ran out, or that the fault
	// never showed again.
	Unfinished bool
}

// mostTries bounds the runs given to one candidate of an elusive fault.
const mostTries = 6

// exotic features go first, so that a fault that can be had without them is
// shown without them.
var exotic = []string{"clients", "concurrent", "commit-fail", "lose-reply", "race", "step", "leader-stop", "leader-change"}

type shrinker struct {
	ctx    context.Context
	try    Try
	best   scenario.Scenario
	budget int
	// tries is how many runs a candidate gets to show the fault.
	tries int
	// refuted holds the candidates that have had those runs.
	refuted map[string]bool
}

// Shrink reduces a scenario that has shown a fault. It returns the best that it
// has when ctx is done.
func Shrink(ctx context.Context, start scenario.Scenario, try Try, opts Options) Result {
	s := &shrinker{ctx: ctx, try: try, best: start, budget: opts.Budget}
	result := s.replay(min(2, opts.Replays))
	if result.Reproduced < result.Replays {
		result = s.replay(opts.Replays)
	}
	if result.Reproduced == 0 {
		result.Unfinished = true
		return result
	}
	// A smaller scenario may prove more elusive, and deserve another round.
	for triesFor(result) > s.tries && !s.spent() {
		s.tries, s.refuted = triesFor(result), map[string]bool{}
		s.reduce()
		result = s.replay(opts.Replays)
	}
	result.Unfinished = s.spent()
	return result
}

// triesFor gives a candidate that reproduces equally well about an 80% chance.
func triesFor(r Result) int {
	if r.Reproduced == r.Replays {
		return 1
	}
	return min(mostTries, 1+3*r.Replays/max(1, 2*r.Reproduced))
}

func (s *shrinker) replay(times int) Result {
	result := Result{Scenario: s.best}
	for range times {
		if s.ctx.Err() != nil {
			break
		}
		if _, failed := s.try(s.best); failed {
			result.Reproduced++
		} else if s.ctx.Err() != nil {
			break
		}
		result.Replays++
	}
	return result
}

func (s *shrinker) spent() bool { return s.budget <= 0 || s.ctx.Err() != nil }

func (s *shrinker) reduce() {
	for _, feature := range exotic {
		if slices.Contains(s.best.Features(), feature) {
			s.adopt(Without(s.best, feature))
		}
	}
	for size := len(s.best.Steps) / 2; size > 1; size = min(size, len(s.best.Steps)) / 2 {
		s.dropSteps(size)
	}
	for progress := true; progress && !s.spent(); {
		progress = s.dropSteps(1)
		progress = s.simplify() || progress
		progress = progress || s.dropObjects()
	}
}

// dropSteps tries to do without each stretch of steps. It starts at the end,
// since later steps depend on earlier ones.
func (s *shrinker) dropSteps(size int) (progress bool) {
	for end := len(s.best.Steps); end > 0 && !s.spent(); {
		start := max(0, end-size)
		progress = s.adopt(splice(s.best, start, end)) || progress
		end = min(start, len(s.best.Steps))
	}
	return progress
}

// dropObjects tries to do without all steps on one object, which may only be
// able to go together: a create and its removal, say.
func (s *shrinker) dropObjects() bool {
	for _, step := range s.best.Steps {
		candidate := s.best
		candidate.Steps = slices.DeleteFunc(slices.Clone(s.best.Steps), func(other scenario.Step) bool {
			return other.Name == step.Name
		})
		if s.adopt(candidate) {
			return true
		}
	}
	return false
}

func (s *shrinker) simplify() (progress bool) {
	for !s.spent() && slices.ContainsFunc(s.best.SimplerWhole(), s.adopt) {
		progress = true
	}
	for i := 0; i < len(s.best.Steps) && !s.spent(); {
		inPlace := func(step scenario.Step) bool { return s.adopt(splice(s.best, i, i+1, step)) }
		if slices.ContainsFunc(s.best.Steps[i].Simpler(), inPlace) {
			progress = true
		} else {
			i++
		}
	}
	return progress
}

// adopt makes the candidate the best if it shows the fault twice. Once could be
// luck, and would trade a scenario that reproduces for one that hardly does.
func (s *shrinker) adopt(candidate scenario.Scenario) bool {
	if s.spent() {
		return false
	}
	text := candidate.String()
	if s.refuted[text] {
		return false
	}
	needed := 0
	for range 2 {
		steps, failed := s.shows(candidate)
		if !failed {
			s.refuted[text] = true
			return false
		}
		needed = max(needed, steps)
	}
	s.best = splice(candidate, min(needed, len(candidate.Steps)), len(candidate.Steps))
	return true
}

func (s *shrinker) shows(candidate scenario.Scenario) (steps int, failed bool) {
	for try := 0; try < s.tries && !failed && !s.spent(); try++ {
		s.budget--
		steps, failed = s.try(candidate)
	}
	return steps, failed
}

func splice(s scenario.Scenario, from, to int, steps ...scenario.Step) scenario.Scenario {
	s.Steps = slices.Concat(s.Steps[:from], steps, s.Steps[to:])
	return s
}
