package gate

import (
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/spec"
)

// Whether the target has a violation more often than the baseline is decided by
// Wald's sequential test.
//
// In each round, both run a scenario under the same new schedules, and the
// round goes to the one that has the violation first. If the builds are alike,
// either is as likely as the other to be first, whatever the rate. The odds
// start at 1 and are multiplied after each round by one of the factors below,
// whose mean is then at most 1. So the chance that the odds ever reach N is at
// most 1/N (Ville's inequality), however long the test goes on.
const (
	// These two are the likelihood ratios of a target that is first nine times in ten.
	targetFirst   = 1.8
	baselineFirst = 0.2
	// bothAtOnce is under 1 so that a violation which both always have ends the test.
	bothAtOnce = 0.6
)

// falseAlarm bounds the chance that a whole gate, of any length, reports
// something new between builds that are alike.
const falseAlarm = 0.001

// oddsForFinding are those that the n'th strict test of a rule must reach. Each
// rule has an equal share of falseAlarm, of which its tests get 1/2, 1/6, 1/12 and
// so on, which add up to 1.
func oddsForFinding(n int) float64 {
	return float64(len(spec.Rules())*n*(n+1)) / falseAlarm
}

// test says when a sequential test ends.
type test struct {
	// It is passed once the odds reach threshold, and failed once they are under floor.
	threshold, floor float64
	// tries is how many runs in a row the target may be without the violation, for
	// the first round and for each that it is ahead.
	tries int
}

// rates is the result of a test.
type rates struct {
	passed bool
	// Comparison counts the runs of each build.
	report.Comparison
	// evidence is the latest run of the target that had the violation.
	evidence  *search.Outcome
	violation search.Violation
}

// firstFreshSchedule is past all that shrinking can use. A test must not rest on
// the very schedules that made the scenario look different.
const firstFreshSchedule = 1 << 20

// compareRates tests whether the target has a violation in a scenario more often
// than the baseline.
func (d *difference) compareRates(s scenario.Scenario, v search.Violation, t test) (r rates) {
	// Both are watched alike, or the test would not be fair.
	how := d.Briefly(s)
	// first counts the runs that a build takes to have the violation, up to most.
	first := func(b *search.Build, rate *report.Rate, most int) (int, *search.Outcome) {
		for n := 1; n <= most; n++ {
			out := d.Play(b, search.Rescheduled(s, firstFreshSchedule+d.schedules+n), how)
			if d.Over() {
				break
			}
			rate.Runs++
			if _, ok := out.Match(v); ok {
				rate.Broke++
				return n, out
			}
		}
		return 0, nil
	}
	odds := 1.0
	for t.floor <= odds && odds < t.threshold {
		most := t.tries * (1 + r.Target.Broke - r.Baseline.Broke)
		runs, out := first(d.target, &r.Target, most)
		if out == nil {
			d.schedules += most
			break
		}
		r.evidence = out
		r.violation, _ = out.Match(v)
		baselineRuns, _ := first(d.baseline, &r.Baseline, runs)
		d.schedules += runs
		switch {
		case d.Over():
			return r
		case baselineRuns == 0:
			odds *= targetFirst
		case baselineRuns == runs:
			odds *= bothAtOnce
		default:
			odds *= baselineFirst
		}
	}
	r.passed = odds >= t.threshold
	return r
}

// runsToShow is how many runs give the target about a 90% chance to have the
// violation: 2.5 times the mean, since e to the -2.5 is 0.08.
func (r rates) runsToShow() int {
	if r.Target.Broke == r.Target.Runs {
		return 1
	}
	return (5*r.Target.Runs + 2*r.Target.Broke - 1) / max(1, 2*r.Target.Broke)
}
