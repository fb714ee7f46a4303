package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/swarmspec/swarmspec/internal/protocol/stdio"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/spec"
)

// mostHangs in a row end a search, which would spend its time waiting.
const mostHangs = 3

// These end a search early, and are in themselves no reason for doubt.
var (
	ErrTimeUp = errors.New("time is up")
	ErrFound  = errors.New("a finding ends the search")
)

// Ledger counts runs into a report. It is for one goroutine at a time.
type Ledger struct {
	Options
	Report *report.Report
	Files  *Folder
	// Hello is the target's.
	Hello spec.Hello

	written     []*Outcome
	idle, hangs int
	nudges      nudges
}

// NewLedger has counted nothing yet.
func NewLedger(opts Options) *Ledger {
	opts.Timeout = cmp.Or(opts.Timeout, stdio.DefaultTimeout)
	return &Ledger{Options: opts, Report: report.New(opts.Strict), Files: newFolder(opts)}
}

// Meet starts the target, and enters it in the report.
func (l *Ledger) Meet(ctx context.Context, target *Build) error {
	if err := target.Open(ctx); err != nil {
		return err
	}
	l.Hello = target.Hello
	l.Report.Meet(l.Hello)
	if l.Runs > 0 || l.Sweep {
		l.Report.Seed = &l.Seed
	}
	return nil
}

// Feasible says what keeps the target from being searched as the options ask.
func (l *Ledger) Feasible() error {
	switch {
	case !slices.ContainsFunc(spec.Areas(), func(a spec.Area) bool { return a != spec.AreaSystem && l.Hello.Covers(a) }):
		return errors.New("the target declares no area, so there is nothing to check")
	case l.Runs > 0 && l.Clients > 1 && !l.Hello.Can(spec.Concurrent):
		return fmt.Errorf("%d clients were asked for, but the target does not declare the ability %s", l.Clients, spec.Concurrent)
	case l.Runs > 0 && len(l.Areas) > 0 && !slices.ContainsFunc(l.Areas, l.Hello.Covers):
		return fmt.Errorf("the runs were aimed at %v, but the target declares only %v", l.Areas, l.Hello.Areas)
	}
	return nil
}

// Count enters a run. It reports false if the target hangs too often to go on.
func (l *Ledger) Count(out *Outcome) bool {
	out.tally(l.Report, l.Clients <= 1)
	l.nudges.add(out.nudges)
	if out.Written {
		l.written = append(l.written, out)
	}
	if out.idle {
		l.idle++
	}
	if out.Has(Hung) && out.took >= l.Timeout {
		l.hangs++
	} else {
		l.hangs = 0
	}
	if l.hangs == mostHangs {
		l.Report.Doubt("the target hung in %d runs in a row, so no more were made", mostHangs)
	}
	return l.hangs < mostHangs
}

// Fails reports whether a finding fails the search.
func (l *Ledger) Fails(f *Finding) bool {
	return f.Known == "" && f.Undecided == "" && l.Report.Weigh(f.Rule) == report.Fail
}

// Summarize gives each written scenario its verdict. A rule that it broke counts
// against it, unless the list of known failures or excused gives a reason why not.
func (l *Ledger) Summarize(excused func(*Outcome, spec.RuleID) string) {
	for _, out := range l.written {
		l.Report.Scenarios = append(l.Report.Scenarios, out.Summary(l.Report, func(rule spec.RuleID) string {
			return cmp.Or(l.Listed(out, rule), excused(out, rule))
		}))
	}
}

// NoExcuse is for [Ledger.Summarize], where there is nothing but the list.
func NoExcuse(*Outcome, spec.RuleID) string { return "" }

// Work counts runs of each sort.
type Work struct{ Written, Small, Random int }

// Require rules out a pass unless enough work was done, and it judged enough.
func (l *Ledger) Require(least, done Work) {
	enough := true
	for _, sort := range []struct {
		noun        string
		least, done int
	}{
		{"written scenario", least.Written, done.Written},
		{"small case", least.Small, done.Small},
		{"random run", least.Random, done.Random},
	} {
		if sort.done < sort.least {
			enough = false
			l.Report.Doubt("a pass takes %s, and only %d were run: give it more time", report.Count(sort.least, sort.noun), sort.done)
		}
	}
	if enough {
		l.doubtAreas()
	}
}

// Doubt records why work ended early, if that is a reason for doubt.
func (l *Ledger) Doubt(cause error) {
	switch {
	case cause == nil, errors.Is(cause, ErrTimeUp), errors.Is(cause, ErrFound):
	case errors.Is(cause, context.Canceled):
		l.Report.Doubt("interrupted")
	default:
		l.Report.Doubt("%v", cause)
	}
}

// Close concludes the report.
func (l *Ledger) Close() *report.Report {
	l.noteUnusedEntries()
	l.nudges.doubt(l.Report, l.Hello)
	if idle := report.Count(l.idle, "random run") + " did too little to tell"; 2*l.idle > l.Report.Runs {
		l.Report.Doubt("%s", idle)
	} else if l.idle > 0 {
		l.Report.Note("%s", idle)
	}
	l.Files.close(l.Report)
	l.Report.Conclude()
	return l.Report
}

// runsForEveryArea is the least that a search with no aim can be expected to
// judge every area in. A smaller one may miss some by chance.
const runsForEveryArea = 50

// doubtAreas rules out a pass that would say little of an area which the runs
// were aimed at or, if they had no aim, which the target declares.
func (l *Ledger) doubtAreas() {
	r := l.Report
	if r.Steps == 0 {
		r.Doubt("the target took no step in any run")
		return
	}
	for _, area := range spec.Areas() {
		if aimed := slices.Contains(l.Areas, area); !aimed && (len(l.Areas) > 0 || !l.Hello.Covers(area)) {
			continue
		}
		possible, judged := 0, 0
		for _, rule := range r.Rules {
			if rule.ID.Area() == area && rule.Skipped == "" {
				possible, judged = possible+1, judged+min(1, rule.Exercised)
			}
		}
		text := fmt.Sprintf("the area %s was hardly judged: %d of its %s had anything to judge",
			area, judged, report.Count(possible, "rule"))
		switch {
		case !l.Hello.Covers(area):
			r.Doubt("the runs were aimed at the area %s, which the target does not declare", area)
		case 5*judged >= possible || area == spec.AreaSystem:
		case l.Partial || l.Shard.Count > 1 || len(l.Areas) == 0 && r.Runs < runsForEveryArea:
			r.Note("%s", text)
		default:
			r.Doubt("%s", text)
		}
	}
}
