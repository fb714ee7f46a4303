package gate

import (
	"math/rand/v2"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/scenario/generate"
	"github.com/swarmspec/swarmspec/internal/scenario/sweep"
	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/spec"
)

// aim learns which runs reach the changed blocks, and picks further runs like them.
//
// It aims at a block for as long as fewer than half of the runs of a sort reach
// it. One that most runs reach is best tested by the usual variety. One run in four
// is never aimed, so that blocks which none has reached yet can still be found.
type aim struct {
	// change is nil if the target does not know what was changed.
	change *spec.Diff
	blocks []block
	// runs counts those of each sort that were learned from.
	runs  [sorts]int
	cases *caseTable

	hello  spec.Hello
	chance *rand.Rand
}

// block is what is known of one changed block.
type block struct {
	// times counts how often it ran, and runs the runs of each sort in which it did.
	times uint64
	runs  [sorts]int
	// byFactor counts the small cases with each factor in which it ran.
	byFactor map[factor]int
	// parents are some scenarios of each sort in which it ran.
	parents [sorts][]*scenario.Scenario
}

func (b *block) allRuns() int { return b.runs[written] + b.runs[small] + b.runs[random] }

// mostParents bounds the memory of a long gate.
const mostParents = 64

func newAim(change *spec.Diff, cases []sweep.Case, hello spec.Hello, chance *rand.Rand) *aim {
	a := &aim{change: change, hello: hello, chance: chance}
	if change == nil {
		return a
	}
	a.blocks, a.cases = make([]block, len(change.Blocks)), newCaseTable(cases)
	return a
}

// learn takes in what a run has reached.
func (a *aim) learn(j *job) {
	if len(a.blocks) == 0 || len(j.reached) != len(a.blocks) {
		return
	}
	a.runs[j.sort]++
	var factors []factor
	if j.sort == small {
		factors = a.cases.try(j.number)
	}
	parent := asParent(j.target, a.hello)
	for i, times := range j.reached {
		if times == 0 {
			continue
		}
		b := &a.blocks[i]
		b.times += times
		b.runs[j.sort]++
		if b.byFactor == nil {
			b.byFactor = map[factor]int{}
		}
		for _, f := range factors {
			b.byFactor[f]++
		}
		switch kept := &b.parents[j.sort]; {
		case parent == nil:
		case len(*kept) < mostParents:
			*kept = append(*kept, parent)
		default:
			(*kept)[a.chance.IntN(mostParents)] = parent
		}
	}
}

// asParent is the scenario of a run, if it can be varied.
func asParent(out *search.Outcome, hello spec.Hello) *scenario.Scenario {
	s := out.Scenario
	if s.Name == "" {
		s.Name = "an earlier run"
	}
	if !generate.CanVary(s, hello) {
		return nil
	}
	return &s
}

// pick chooses the block that the next run of a sort aims at, among those that
// suit it, or none. The fewer runs have reached a block, the likelier it is.
func (a *aim) pick(s sort, suits func(*block) bool) (picked *block) {
	if len(a.blocks) == 0 || a.chance.IntN(4) == 0 {
		return nil
	}
	total := 0.0
	for i := range a.blocks {
		if b := &a.blocks[i]; b.allRuns() > 0 && 2*b.runs[s] < a.runs[s] && suits(b) {
			weight := 1 / float64(b.allRuns())
			total += weight
			if a.chance.Float64()*total < weight {
				picked = b
			}
		}
	}
	return picked
}

// likelyCase draws a small case that is not yet taken, each in proportion to its
// chance of reaching a block.
func (a *aim) likelyCase(taken []bool) (picked int, aimed bool) {
	b := a.pick(small, func(b *block) bool { return b.runs[small] > 0 })
	if b == nil {
		return 0, false
	}
	chanceOf, total := a.cases.chances(b.byFactor, float64(b.runs[small])/float64(a.runs[small])), 0.0
	for i := range taken {
		if taken[i] {
			continue
		}
		chance := chanceOf(i)
		total += chance
		if a.chance.Float64()*total < chance {
			picked = i
		}
	}
	return picked, total > 0
}

// parent is a scenario that reached a block, for a random run to vary, or nil.
// Each sort is as likely as another, however many of its runs reached the block.
func (a *aim) parent() *scenario.Scenario {
	choices := func(b *block) (some [][]*scenario.Scenario) {
		for _, kept := range b.parents {
			if len(kept) > 0 {
				some = append(some, kept)
			}
		}
		return some
	}
	b := a.pick(random, func(b *block) bool { return len(choices(b)) > 0 })
	if b == nil {
		return nil
	}
	some := choices(b)
	kept := some[a.chance.IntN(len(some))]
	return kept[a.chance.IntN(len(kept))]
}

func (a *aim) report() *report.Change {
	if a.change == nil {
		return nil
	}
	var blocks []report.Block
	for i, b := range a.change.Blocks {
		b.Count = a.blocks[i].times
		if !b.Near {
			blocks = append(blocks, report.Block{Block: b, Runs: a.blocks[i].allRuns()})
		}
	}
	return report.NewChange(blocks, a.change.Unmeasured, a.change.Outside)
}
