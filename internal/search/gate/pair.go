package gate

import (
	"context"
	"fmt"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/spec"
)

// pair is one instance of each build.
type pair struct{ target, baseline *search.Build }

// newPair has runs go on past a violation, so that an old fault does not hide what
// follows it. Its echoes do no harm, since both builds have them.
func (g *gate) newPair() *pair {
	p := &pair{g.NewBuild(g.Target), g.NewBuild(g.baseline)}
	p.target.Tolerant, p.baseline.Tolerant = true, true
	p.baseline.Role = "the baseline"
	return p
}

// meet starts the builds, and enters them in the report.
func (g *gate) meet(ctx context.Context, p *pair) error {
	if err := g.Meet(ctx, p.target); err != nil {
		return err
	}
	// Whatever the target did would be new to a baseline that can do nothing.
	out, err := p.baseline.Play(ctx, scenario.Scenario{}, search.Watch{})
	if err != nil {
		return err
	}
	g.Report.Baseline = &report.Baseline{Name: p.baseline.Hello.Name, FalseAlarm: falseAlarm}
	if out.Breaks(spec.RuleSystemAlive) {
		return fmt.Errorf("the baseline cannot set up a cluster: it %s", out.Violations[len(out.Violations)-1].Detail)
	}
	return nil
}

// job is one run of the plan. Once done is closed, it has the outcomes.
type job struct {
	sort sort
	// number is its place in the suite, in the sweep or among the random runs.
	number int
	// small writes out a small case. The worker does that, as it takes time.
	small func() scenario.Scenario
	// parent, if set, is what a random run is to be a variation of.
	parent *scenario.Scenario

	done chan struct{}
	// target is nil if the run was not made, and baseline if it was not asked.
	target, baseline *search.Outcome
	// reached counts how often the target ran each changed block.
	reached []uint64
}

// perform makes a run on the target, and compares it.
func (g *gate) perform(ctx context.Context, p *pair, j *job) (err error) {
	if ctx.Err() != nil || g.plan.timeUp() {
		return ctx.Err()
	}
	search.ShortenTimeouts(p.target, p.baseline)
	play := func() (err error) {
		switch j.sort {
		case written:
			j.target, err = p.target.Written(ctx, g.Suite[j.number], search.Watch{})
		case small:
			j.target, err = p.target.Small(ctx, j.small())
		case random:
			j.target, err = p.target.Random(ctx, j.number, j.parent)
		}
		return err
	}
	if len(g.plan.aim.blocks) > 0 {
		j.reached, err = p.target.Measure(ctx, play)
	} else {
		err = play()
	}
	if j.target == nil || j.target.Skipped.Why != "" || err != nil {
		return err
	}
	switch {
	case j.sort == written && (len(j.target.Violations) > 0 || g.seeksMended()):
		j.baseline, err = p.baseline.Written(ctx, g.Suite[j.number], search.Watch{})
	case len(j.target.Violations) > 0:
		j.baseline, err = p.baseline.Play(ctx, j.target.Scenario, asFarAs(j.target))
	}
	return err
}

// asFarAs ends a run where another had its last violation.
func asFarAs(out *search.Outcome) search.Watch {
	steps := 0
	for _, v := range out.Violations {
		if v.Late && v.Steps == len(out.Scenario.Steps) {
			return search.Watch{}
		}
		steps = max(steps, v.Steps)
	}
	return search.Watch{Enough: func(p run.Progress) bool { return p.Index >= steps-1 && !p.Step.Race }}
}
