package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// Show is told of each step of a scenario that is being replayed. It may be nil.
type Show func(scenario.Scenario) func(run.Progress)

// Replay runs each scenario of opts.Suite as it is written, some number of
// times, and shrinks nothing. Each run after the first has another schedule. A
// scenario's name must be the path of its file.
//
// A single run is shown as it goes. Of several, the one shown is the first that
// broke a rule, or else the last.
func Replay(ctx context.Context, opts Options, times int, show Show) *report.Report {
	l := NewLedger(opts)
	target := l.NewBuild(opts.Target)
	err := l.Meet(ctx, target)
	for i := 0; i < len(opts.Suite) && err == nil; i++ {
		var r *Repetition
		r, err = l.Repeat(ctx, target, opts.Suite[i], times, show)
		for _, v := range FirstOfEachRule(r.All.Violations) {
			l.Enter(r.Finding(r.Suspects[slices.IndexFunc(r.Suspects, func(s Suspect) bool { return s.Rule == v.Rule })]))
		}
	}
	l.Summarize(NoExcuse)
	return l.CloseReplay(err, ctx.Err(), target.Close())
}

// CloseReplay is [Ledger.Close] for scenarios that were run as they are written.
func (l *Ledger) CloseReplay(causes ...error) *report.Report {
	for _, cause := range causes {
		l.Doubt(cause)
	}
	if l.Report.Runs > 0 && l.Report.Steps == 0 {
		l.Report.Doubt("the target took no step in any run")
	}
	l.Runs = 0
	return l.Close()
}

// Repetition is the runs of one written scenario.
type Repetition struct {
	// All stands for them together, and Suspects are their distinct violations.
	All      *Outcome
	Suspects []Suspect
	// Made counts them, and Broke those that broke each rule.
	Made  int
	Broke map[spec.RuleID]int

	ledger   *Ledger
	scenario scenario.Scenario
}

// Repeat makes the runs of one scenario, and counts them.
func (l *Ledger) Repeat(ctx context.Context, b *Build, s scenario.Scenario, times int, show Show) (_ *Repetition, err error) {
	all := &Outcome{Origin: s.Name, Written: true}
	r := &Repetition{All: all, Broke: map[spec.RuleID]int{}, ledger: l, scenario: s}
	follow := func(run.Progress) {}
	if show != nil {
		follow = show(s)
	}
	var steps []run.Progress
	for ; r.Made < times && err == nil && all.Skipped.Why == ""; r.Made++ {
		how := Watch{Show: follow, logs: true}
		if times > 1 && len(r.Suspects) > 0 {
			how = Watch{}
		} else if times > 1 {
			steps, how.Show = nil, func(step run.Progress) { steps = append(steps, step) }
		}
		var out *Outcome
		out, err = b.Written(ctx, Rescheduled(s, r.Made), how)
		if out == nil {
			break
		}
		out.tally(l.Report, false)
		r.add(out)
	}
	for _, step := range steps {
		follow(step)
	}
	if all.Skipped.Why != "" {
		l.Report.Doubt("%s was skipped, since %s", s.Name, all.Skipped)
	} else if r.Made < times {
		all.Doubt = "cut short"
	}
	l.written = append(l.written, all)
	return r, err
}

func (r *Repetition) add(out *Outcome) {
	all := r.All
	all.Skipped, all.Doubt, all.took = out.Skipped, max(all.Doubt, out.Doubt), all.took+out.took
	for _, v := range FirstOfEachRule(out.Violations) {
		r.Broke[v.Rule]++
	}
	for _, v := range all.Unmatched(out.Violations) {
		all.Violations, r.Suspects = append(all.Violations, v), append(r.Suspects, NewSuspect(out, v))
	}
}

// Finding reports one of the suspects, and saves its files.
func (r *Repetition) Finding(s Suspect) *Finding {
	f := s.Unshrunk()
	f.Reproduced, f.Replays, f.Known = r.Broke[f.Rule], r.Made, r.ledger.Listed(r.All, f.Rule)
	r.File(f)
	return f
}

// File saves the history of a finding. If it took another schedule than the
// file's own, the scenario is saved too.
func (r *Repetition) File(f *Finding) {
	if scenario.Seed.Get(f.evidence.Scenario.Settings) == scenario.Seed.Get(r.scenario.Settings) {
		f.Scenario = r.scenario.Name
	}
	f.Origin, f.Seen, f.Unfinished = "", 0, false
	r.ledger.Files.File(f)
	f.Scenario = cmp.Or(f.Scenario, r.scenario.Name)
}
