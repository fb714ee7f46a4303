package sweep

import (
	"math/rand/v2"
	"slices"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// In a plain case each step meets a cluster at rest. A timing changes that for the
// last step, or returns nil if it does not suit the steps.
type timing func(steps []scenario.Step, meanwhile scenario.Step) []scenario.Step

// timings has early twice, since a race has many more ways to go than the others.
var timings = []timing{early, early, interrupted, leaderless}

// early has the last step land while the loops are still busy with the one before.
func early(steps []scenario.Step, meanwhile scenario.Step) []scenario.Step {
	last := len(steps) - 1
	// A task that does not exist yet cannot report.
	if !canRace(steps[last-1]) || steps[last].Verb == scenario.TaskReport {
		return nil
	}
	steps[last-1].Race = true
	return slices.Insert(steps, last, meanwhile)
}

// interrupted has a new leader take over in the middle of the last step's work.
func interrupted(steps []scenario.Step, meanwhile scenario.Step) []scenario.Step {
	last := len(steps) - 1
	if !canRace(steps[last]) {
		return nil
	}
	steps[last].Race = true
	return append(steps, meanwhile, step(scenario.LeaderChange, ""))
}

// leaderless has a new leader find all of the last step's work still to do.
func leaderless(steps []scenario.Step, _ scenario.Step) []scenario.Step {
	last := len(steps) - 1
	if op := steps[last].Verb.Op(); op != spec.OpUpdate && op != spec.OpRemove {
		return nil
	}
	return append(slices.Insert(steps, last, step(scenario.LeaderStop, "")), step(scenario.LeaderStart, ""))
}

func canRace(s scenario.Step) bool {
	return !s.Verb.Alone() && !reads([]scenario.Step{s})
}

// Disturbed is the case with its last step at an awkward moment, which the case's
// number picks. It is the plain case if no such moment suits it and the target.
func (c Case) Disturbed() scenario.Scenario {
	plain, random := c.Scenario(), rand.New(rand.NewPCG(c.survey.seed, ^uint64(c.number)))
	if !c.survey.hello.Can(spec.Log) {
		return plain
	}
	for _, i := range random.Perm(len(timings)) {
		s := plain
		s.Name += ", disturbed"
		s.Steps = timings[i](slices.Clone(plain.Steps), someWork(random))
		if s.Steps != nil && c.survey.offers(s) {
			return s
		}
	}
	return plain
}

// someWork takes the loops, or the loops and the agents, part of the way.
func someWork(random *rand.Rand) scenario.Step {
	count := func(most int) scenario.Count { return scenario.Count(random.IntN(most + 1)) }
	if random.IntN(4) == 0 {
		return step(scenario.Settle, "", scenario.Rounds.Is(count(2)))
	}
	return step(scenario.LoopStep, "", scenario.Times.Is(1+count(3)), scenario.Choice.Is(count(255)))
}
