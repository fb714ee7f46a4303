package gate

import (
	"cmp"
	"context"
	"slices"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/internal/search/shrink"
	"github.com/swarmspec/swarmspec/spec"
)

// difference is the trial of a violation that the target had in some run, and the
// baseline did not. Its evidence is always the shortest run that shows it.
type difference struct {
	*search.Trial
	pair
	ctx context.Context
	// schedules counts the fresh ones that are used up.
	schedules int
}

func newDifference(ctx context.Context, s search.Suspect, p pair) *difference {
	d := &difference{Trial: search.NewTrial(ctx, s, p.target, p.baseline), pair: p, ctx: ctx}
	d.Keep(s.Run, []search.Violation{s.Violation})
	return d
}

// steps are those of the evidence.
func (d *difference) steps() scenario.Scenario { return d.Evidence.UpTo(d.Latest) }

const (
	// oddsForScreen are reached in five rounds, which luck wins once in 32 times.
	oddsForScreen = 16
	// fewTries are spent on what is most likely an old race. manyTries find, four
	// times in five, a race that shows under one schedule in twenty.
	fewTries, manyTries = 2, 32
)

// screen is the quick test. Most differences between two runs are an old race that
// went the other way, so it gives up at the first round that the target does not
// win. It is thorough if it is told to be, or if the run's own schedule tells the
// builds apart again, which is the mark of a rare new race.
func (d *difference) screen(thorough bool) rates {
	t := test{threshold: oddsForScreen, floor: 0.7, tries: fewTries}
	if thorough {
		t.tries = manyTries
	}
	r := d.compareRates(d.steps(), d.Latest, t)
	if r.passed || thorough || r.Baseline.Broke > 0 || !d.differsAgain() {
		return r
	}
	return d.screen(true)
}

func (d *difference) differsAgain() bool {
	has := func(b *search.Build) bool {
		_, ok := d.Play(b, d.steps(), d.Briefly(d.steps())).Match(d.Latest)
		return ok
	}
	return has(d.target) && !has(d.baseline)
}

// tests counts, for each rule, the times that a difference was put to the strict test.
type tests map[spec.RuleID]int

// confirm is the strict test, and only it makes a finding. Its runs are new, and so
// are the instances that make them, so that nothing which led to it can bias it.
//
// A true difference seldom fails it. That takes two rounds lost at the start, or a
// miss of eight times the runs that mostly show the violation.
func (d *difference) confirm(made tests, screened rates) rates {
	made[d.Rule]++
	d.Renew()
	strict := test{threshold: oddsForFinding(made[d.Rule]), floor: 0.05, tries: 8 * screened.runsToShow()}
	r := d.compareRates(d.steps(), d.Latest, strict)
	r.passed = r.passed && d.ReallyHangs()
	return r
}

// shrinkAndConfirm reports a difference in as few steps as still show it. The finding
// is nil if it is not confirmed. Shrinking comes first, as that makes the test cheap.
func (d *difference) shrinkAndConfirm(made tests, screened rates) (*search.Finding, rates) {
	whole := d.steps().String()
	result := shrink.Result{Unfinished: d.shrink(screened.runsToShow())}
	r := d.confirm(made, screened)
	if !r.passed && d.steps().String() != whole {
		// Shrinking may have slid into an old race.
		d.Keep(d.Run, []search.Violation{d.Violation})
		result.Unfinished, r = true, d.confirm(made, screened)
	}
	switch {
	case !r.passed:
		return nil, r
	case r.Target.Broke == r.Target.Runs:
		result.Reproduced, result.Replays = r.Target.Broke, r.Target.Runs
	default:
		// The scenario keeps a schedule under which the violation shows.
		d.Keep(r.evidence, []search.Violation{r.violation})
	}
	f := d.Finding(result)
	f.Compared = &r.Comparison
	return f, r
}

// shrink shortens the evidence, giving each candidate some runs to tell the builds apart.
func (d *difference) shrink(runs int) (unfinished bool) {
	if d.Expected {
		// A step fewer, and a correct target would miss an expectation too.
		return false
	}
	// The budget counts candidates, and those of a race are dear. One replay is enough, as a test follows.
	limits := d.Limits()
	limits.Budget, limits.Replays = max(limits.Budget/runs, limits.Budget/6), 1
	return shrink.Shrink(d.ctx, d.steps().WithoutExpectations(), d.differs(runs), limits).Unfinished
}

// differs is a [shrink.Try] that succeeds if the target, within some runs, has a
// violation with the symptom that the baseline has in none of as many.
func (d *difference) differs(runs int) shrink.Try {
	return func(s scenario.Scenario) (int, bool) {
		out, broken := d.Attempt(s)
		for n := 1; n < runs && len(broken) == 0; n++ {
			out, broken = d.Attempt(s)
		}
		for n := 0; n < runs && len(broken) > 0; n++ {
			how := search.Watch{}
			if !slices.ContainsFunc(broken, func(v search.Violation) bool { return v.Late }) {
				how = d.Briefly(s)
			}
			broken = d.Play(d.baseline, search.Rescheduled(out.Scenario, n), how).Unmatched(broken)
		}
		if len(broken) == 0 || !d.outlastsItsSchedule(s, 2*runs) {
			return 0, false
		}
		return d.Keep(out, broken)
	}
}

// outlastsItsSchedule reports whether a scenario has the symptom under any of some
// other schedules. One that needs its own could not pass a test.
func (d *difference) outlastsItsSchedule(s scenario.Scenario, runs int) bool {
	for range runs {
		d.schedules++
		if d.Play(d.target, search.Rescheduled(s, firstFreshSchedule+d.schedules), d.Briefly(s)).Has(d.Symptom) {
			return true
		}
	}
	return false
}

// unasked says why the baseline can give no verdict on the evidence, if it cannot.
func (d *difference) unasked() string {
	return cmp.Or(d.baseline.Lacks(d.steps()).String(), d.baseline.Skips(d.Rule))
}

// withoutBaseline shrinks a difference on the target alone. If the baseline cannot
// run even the result, that is a finding.
func (d *difference) withoutBaseline() *search.Finding {
	f := d.Examine(nil)
	reason := d.unasked()
	if reason == "" {
		return nil
	}
	f.Compared = &report.Comparison{NotRun: reason}
	return f
}
