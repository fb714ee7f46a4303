package gate

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/scenario/generate"
	"github.com/swarmspec/swarmspec/internal/scenario/sweep"
	"github.com/swarmspec/swarmspec/internal/search"
)

// These count random runs, each of which comes with [casesPerRun] small cases. On
// SwarmKit the least is meant to fit in a minute on two cores, and the default is
// four times as much.
const (
	// DefaultRuns is the amount of a gate that is given none.
	DefaultRuns = 1200
	// LeastRuns is the amount without which a duration does not end in a pass.
	LeastRuns = 300
)

const (
	// casesPerRun gives the sweep and the random runs about the same time.
	casesPerRun = 3
	// disturbedEvery says how many small cases there are to one that is disturbed. Most
	// faults need no race, and most of those show in a disturbed case too.
	disturbedEvery = 3
	// round is how many random runs are made in a row. The two sorts take turns, so
	// that a gate which is cut short has done some of each.
	round = 100
)

// sort is where a run's steps come from.
type sort int

const (
	written sort = iota
	small
	random
	sorts
)

func (s sort) of(w *search.Work) *int { return [sorts]*int{&w.Written, &w.Small, &w.Random}[s] }

// plan says which run comes next: the written scenarios, and then by turns small
// cases and random runs. Its choices depend only on the seed, and on what the
// runs that were counted have reached.
type plan struct {
	*search.Options
	// suite has the places of this shard's written scenarios, in the order of their runs.
	suite []int
	cases []sweep.Case
	// parents are the written scenarios that can be varied.
	parents []scenario.Scenario
	aim     *aim
	chance  *rand.Rand

	// whole is all the work, least what a pass takes, and given what was handed out.
	whole, least, given search.Work
	// taken marks the cases that were handed out. All before firstLeft were.
	taken     []bool
	firstLeft int
	// deadline, if set, is when no further run is begun.
	deadline time.Time
}

func newPlan(ctx context.Context, l *search.Ledger, target *search.Build) (*plan, error) {
	p := &plan{Options: &l.Options, chance: rand.New(rand.NewPCG(l.Seed, uint64(l.Shard.Index)))}
	change, err := target.Change(ctx)
	if err != nil {
		return nil, err
	}
	// The sweep is for one client, and for every area alike.
	general := len(p.Areas) == 0 && p.Clients <= 1
	if p.Sweep || p.Runs > 0 && general && l.Hello.Live == nil {
		if p.cases, err = l.SmallCases(ctx, target); err != nil {
			return nil, err
		}
	}
	for _, s := range p.Suite {
		if general && generate.CanVary(s, l.Hello) {
			p.parents = append(p.parents, s)
		}
	}
	// The bundled scenarios come first.
	for _, thorough := range []bool{false, true} {
		for n := range p.Shard.Share(len(p.Suite)) {
			if i := p.Shard.Nth(n); p.Suite[i].Thorough == thorough {
				p.suite = append(p.suite, i)
			}
		}
	}
	p.whole, p.least = p.amount(p.Runs), p.amount(min(p.Runs, LeastRuns))
	p.taken, p.aim = make([]bool, len(p.cases)), newAim(change, p.cases, l.Hello, p.chance)
	return p, nil
}

// amount is this shard's part of the work that goes with some random runs.
func (p *plan) amount(runs int) search.Work {
	w := search.Work{Written: len(p.suite), Small: len(p.cases), Random: p.Shard.Share(runs)}
	if !p.Sweep {
		w.Small = min(w.Small, casesPerRun*min(w.Small, w.Random))
	}
	return w
}

func (p *plan) total() int {
	return p.whole.Written + p.whole.Small + min(p.whole.Random, search.Unlimited/2)
}

func (p *plan) timeUp() bool { return !p.deadline.IsZero() && time.Now().After(p.deadline) }

func (p *plan) pastLeast() bool {
	return p.given.Written >= p.least.Written && p.given.Small >= p.least.Small && p.given.Random >= p.least.Random
}

// next returns nil once all the work is handed out, or the time is up.
func (p *plan) next() *job {
	j := &job{done: make(chan struct{})}
	casesDue := p.Sweep || p.given.Small < casesPerRun*round*(1+p.given.Random/round)
	switch {
	case p.timeUp():
		return nil
	case p.writtenDue():
		j.sort, j.number = written, p.suite[p.given.Written]
	case p.given.Small < p.whole.Small && casesDue:
		j.sort, j.number = small, p.nextCase()
		j.small = p.cases[j.number].Scenario
		if !p.Sweep && p.given.Small%disturbedEvery == disturbedEvery-1 {
			j.small = p.cases[j.number].Disturbed
		}
	case p.given.Random < p.whole.Random:
		j.sort, j.number, j.parent = random, p.Shard.Nth(p.given.Random), p.nextParent()
	default:
		return nil
	}
	*j.sort.of(&p.given)++
	return j
}

// writtenDue lets the first round of small cases and random runs go before a user's
// scenarios. Those get thorough probes, and take many times as long as the bundled ones.
func (p *plan) writtenDue() bool {
	if p.given.Written == p.whole.Written {
		return false
	}
	bundled := !p.Suite[p.suite[p.given.Written]].Thorough
	return bundled || p.Sweep || p.given.Random >= min(p.whole.Random, round)
}

// nextCase is one that is likely to reach the change, or else the next in order.
func (p *plan) nextCase() int {
	for p.taken[p.firstLeft] {
		p.firstLeft++
	}
	i, aimed := p.aim.likelyCase(p.taken)
	if !aimed {
		i = p.firstLeft
	}
	p.taken[i] = true
	return i
}

// nextParent is a scenario that reached the change or, for half of the other
// runs, a written one: a person's scenario leads straight to a state worth judging.
func (p *plan) nextParent() *scenario.Scenario {
	if parent := p.aim.parent(); parent != nil {
		return parent
	}
	if len(p.parents) == 0 || p.chance.IntN(2) == 0 {
		return nil
	}
	return &p.parents[p.chance.IntN(len(p.parents))]
}

// remark says what a gate that found nothing has not tried.
func (p *plan) remark(r *report.Report) {
	if p.Runs < LeastRuns {
		r.Note("%s were asked for, where a gate that is to be relied on makes at least %d",
			report.Count(p.Runs, "random run"), LeastRuns)
	}
	if c := r.Change; c != nil && c.Lines > 0 && c.Ran == 0 {
		r.Doubt("none of the changed lines ran, so this says nothing about them")
	}
}
