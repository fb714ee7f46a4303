package gate

import (
	"cmp"
	"context"
	"slices"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/internal/search/shrink"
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

// confirm is the strict test, the n'th of its rule, and only it makes a finding.
// Its runs are new, and so are the instances that make them, so that nothing which
// led to it can bias it.
func (d *difference) confirm(n int, screened rates) rates {
	d.Renew()
	r := d.compareRates(d.steps(), d.Latest, strictly(oddsForFinding(n), screened))
	r.passed = r.passed && d.ReallyHangs()
	return r
}

// strictly is a test that a true difference seldom fails. It takes two rounds lost
// at the start, or a miss of eight times the runs that mostly show the violation.
func strictly(threshold float64, screened rates) test {
	return test{threshold: threshold, floor: 0.05, tries: 8 * screened.runsToShow()}
}

// oddsForShrunk are asked of a shrunk scenario, since shrinking may have slid into
// an old race. They do not bear on the verdict.
const oddsForShrunk = 1000

// shrunk reports a confirmed difference in as few steps as still show it.
func (d *difference) shrunk(confirmed rates) *search.Finding {
	// A step fewer, and a correct target would miss an expectation too.
	result, shown := shrink.Result{Unfinished: !d.Expected}, confirmed
	if !d.Expected {
		runs, limits := confirmed.runsToShow(), d.Limits()
		// Each candidate of a race takes several runs. One replay is enough, as a test follows.
		limits.Budget, limits.Replays = max(limits.Budget/runs, limits.Budget/6), 1
		unfinished := shrink.Shrink(d.ctx, d.steps().WithoutExpectations(), d.differs(runs), limits).Unfinished
		if r := d.compareRates(d.steps(), d.Latest, strictly(oddsForShrunk, confirmed)); r.passed && d.ReallyHangs() {
			result.Unfinished, shown = unfinished, r
		} else {
			d.Keep(d.Run, []search.Violation{d.Violation})
		}
	}
	if shown.Target.Broke == shown.Target.Runs {
		result.Reproduced, result.Replays = shown.Target.Broke, shown.Target.Runs
	} else {
		// The scenario keeps a schedule under which the violation shows.
		d.Keep(shown.evidence, []search.Violation{shown.violation})
	}
	f := d.Finding(result)
	f.Compared = &shown.Comparison
	return f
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
	return cmp.Or(d.baseline.Lacks(d.steps()), d.baseline.Skips(d.Rule))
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
