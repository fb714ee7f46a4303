package search

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/scenario/generate"
	"github.com/swarmspec/swarmspec/internal/scenario/sweep"
	"github.com/swarmspec/swarmspec/spec"
)

// raceSchedules is how many more schedules a short race gets.
const raceSchedules = 6

// draw gives a random run its own seed and its kind. They depend on nothing but
// the search's seed and the run's number, whoever makes the run.
func (o *Options) draw(number int, hello spec.Hello) (seed uint64, kind generate.Options) {
	source := rand.New(rand.NewPCG(o.Seed, uint64(number)))
	seed, kind = source.Uint64(), generate.Options{Hello: hello, Areas: o.Areas, Clients: max(1, o.Clients)}
	switch tenth := source.IntN(10); {
	case tenth == 0 && o.Clients == 0 && hello.Can(spec.Concurrent):
		kind.Clients = 2 + source.IntN(3)
	case tenth == 1 && o.Clients == 0 && hello.Can(spec.Log):
		kind.Steps, kind.Racing = 3+source.IntN(5), true
	}
	return seed, kind
}

// Random makes the random run of that number. Given a parent, it makes a variation
// of that instead, unless the run is one of those with clients or a short race.
func (b *Build) Random(ctx context.Context, number int, parent *scenario.Scenario) (*Outcome, error) {
	if err := b.Open(ctx); err != nil {
		return nil, err
	}
	seed, kind := b.opts.draw(number, b.Hello)
	var source run.Source = generate.New(generate.Seeded(seed), kind)
	origin := fmt.Sprint("random run ", number+1)
	if parent != nil && kind.Clients == 1 && !kind.Racing {
		source = generate.Vary(generate.Seeded(seed), b.Hello, *parent)
		origin = fmt.Sprintf("run %d, a variation of %s", number+1, parent.Name)
	}
	out, err := b.generated(ctx, origin, kind.Clients > 1, source)
	if out != nil && err == nil && kind.Racing {
		out, err = b.tryOtherSchedules(ctx, out)
	}
	return out.oneOfMany(origin), err
}

func (b *Build) generated(ctx context.Context, origin string, keep bool, source run.Source) (*Outcome, error) {
	return b.perform(ctx, origin, keep, func(opts run.Options) (run.Result, error) {
		return run.Generated(ctx, b.system, b.Hello, source, opts)
	})
}

// oneOfMany names a run that nobody wrote. If it alone did too little to tell,
// that is no reason for doubt.
func (o *Outcome) oneOfMany(origin string) *Outcome {
	if o != nil {
		o.Origin = origin
		if o.idle {
			o.Doubt = ""
		}
	}
	return o
}

// SmallCases lists those of the sweep that fall to this shard. It takes one run.
func (l *Ledger) SmallCases(ctx context.Context, b *Build) (cases []sweep.Case, _ error) {
	if err := b.Open(ctx); err != nil {
		return nil, err
	}
	survey := sweep.NewSurvey(b.Hello, l.Seed)
	if _, err := b.generated(ctx, "the survey for the sweep", false, survey); err != nil {
		return nil, err
	}
	all := survey.Cases()
	if len(all) == 0 {
		l.Report.Doubt("there was no sweep, since the target failed in the run that draws its cases")
	}
	for n := range l.Shard.Share(len(all)) {
		cases = append(cases, all[l.Shard.Nth(n)])
	}
	return cases, nil
}

// Small runs a case of the sweep.
func (b *Build) Small(ctx context.Context, s scenario.Scenario) (*Outcome, error) {
	out, err := b.Play(ctx, s, Watch{})
	return out.oneOfMany(s.Name), err
}

// tryOtherSchedules runs a short race again and again, which costs little. It
// returns the first run to have a violation that the given one lacks, or else
// that one.
func (b *Build) tryOtherSchedules(ctx context.Context, first *Outcome) (*Outcome, error) {
	if first.Breaks(spec.RuleSystemAlive) {
		return first, nil
	}
	for n := range raceSchedules {
		out, err := b.Play(ctx, interruptedAfter(Rescheduled(first.Scenario, n+1), n+1), Watch{})
		if out != nil && len(first.Unmatched(out.Violations)) > 0 {
			return out, err
		} else if out == nil || err != nil {
			return first, err
		}
	}
	return first, nil
}

// interruptedAfter has the loops take that many of their smallest steps wherever
// a scenario lets them take some. So a race is tried at each of its first points.
func interruptedAfter(s scenario.Scenario, steps int) scenario.Scenario {
	s.Steps = slices.Clone(s.Steps)
	for i, step := range s.Steps {
		if step.Verb == scenario.LoopStep {
			s.Steps[i].Args = scenario.Args{scenario.Times.Is(scenario.Count(steps))}
		}
	}
	return s
}

// Rescheduled gives a scenario the n'th of a series of seeds, from which the
// target draws the order of its work. The first, for 0, is its own.
func Rescheduled(s scenario.Scenario, n int) scenario.Scenario {
	if n == 0 {
		return s
	}
	seed := rand.New(rand.NewPCG(uint64(scenario.Seed.Get(s.Settings)), uint64(n))).IntN(1 << 16)
	return s.Rescheduled(scenario.Count(seed))
}
