package campaign

import (
	"context"
	"slices"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
)

// Show is told of each step of a scenario that is being replayed.
type Show func(scenario.Scenario) func(run.Progress)

// Replay runs each scenario of opts.Suite as it is written, some number of
// times, and shrinks nothing. A scenario's name must be the path of its file.
//
// A single run is shown as it goes. Of several, the one shown is the first that
// broke a rule, or else the last.
func Replay(ctx context.Context, opts Options, times int, show Show) *report.Report {
	r, files := report.New(opts.Strict), newCabinet(opts)
	w := newWorker(opts, files)
	defer w.close()
	err := w.open(ctx)
	if err == nil {
		r.Meet(w.hello)
	}
	for i := 0; i < len(opts.Suite) && err == nil; i++ {
		err = replay(ctx, w, r, opts.Suite[i], times, show(opts.Suite[i]))
	}
	if err != nil {
		doubt(r, err)
	}
	files.close(r)
	r.Conclude()
	return r
}

func replay(ctx context.Context, w *worker, r *report.Report, s scenario.Scenario, times int, show func(run.Progress)) (err error) {
	var steps []run.Progress
	var findings []*finding
	all := &outcome{origin: s.Name}
	made := 0
	for ; made < times && err == nil && all.skipped == ""; made++ {
		observe := show
		if times > 1 && len(findings) > 0 {
			observe = nil
		} else if times > 1 {
			steps, observe = nil, func(p run.Progress) { steps = append(steps, p) }
		}
		var out *outcome
		if out, err = w.written(ctx, s, observe); out == nil {
			break
		}
		out.tally(r, false)
		all.skipped, all.doubt = out.skipped, max(all.doubt, out.doubt)
		for _, b := range out.breaches {
			i := slices.IndexFunc(findings, func(f *finding) bool { return f.Rule == b.Rule })
			if i < 0 {
				i, findings = len(findings), append(findings, newFinding(out, b, suspect{run: out}))
				all.breaches = append(all.breaches, b)
			}
			findings[i].Reproduced++
		}
	}
	for _, p := range steps {
		show(p)
	}
	for _, f := range findings {
		f.Scenario, f.Origin, f.Seen, f.Replays = s.Name, "", 0, made
		w.files.file(f)
		r.Findings = append(r.Findings, f.Finding)
	}
	if all.skipped != "" {
		r.Doubt("%s was not run, since %s", s.Name, all.skipped)
	}
	if made < times && all.skipped == "" {
		all.doubt = "cut short"
	}
	r.Scenarios = append(r.Scenarios, all.summary(r, nil))
	return err
}
