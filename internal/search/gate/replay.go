package gate

import (
	"context"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/search"
)

// Replay is [search.Replay] with a baseline. A violation goes through the gate's
// stages, but is not shrunk.
func Replay(ctx context.Context, opts Options, times int, show search.Show) *report.Report {
	opts.Workers = 1
	g := newGate(opts)
	ctx, g.abort = context.WithCancelCause(ctx)
	defer g.abort(nil)
	err := g.with(func(p *pair) error { return g.meet(ctx, p) })
	for i := 0; i < len(g.Suite) && err == nil && ctx.Err() == nil; i++ {
		err = g.replay(ctx, g.Suite[i], times, show)
	}
	g.closePairs()
	g.enterFindings(false)
	g.Summarize(g.excuse)
	return g.CloseReplay(err, context.Cause(ctx))
}

func (g *gate) replay(ctx context.Context, s scenario.Scenario, times int, show search.Show) error {
	var r *search.Repetition
	var old *search.Outcome
	err := g.with(func(p *pair) (err error) {
		r, err = g.Repeat(ctx, p.target, s, times, show)
		if err == nil && r.All.Skipped.Why == "" {
			old, err = p.baseline.Written(ctx, s, search.Watch{})
		}
		if old == nil || err != nil {
			return err
		}
		return g.compareRepeated(ctx, p, r)
	})
	if old == nil || err != nil {
		return err
	}
	for _, lost := range lostByTarget(r.All, old) {
		g.testMended(ctx, lost, func(d *difference, screened rates) *search.Finding {
			confirmed := d.confirm(g.tests, screened)
			if !confirmed.passed {
				return nil
			}
			f := lost.Unshrunk()
			f.Compared = &confirmed.Comparison
			r.File(asMended(f))
			return f
		})
	}
	return nil
}

// compareRepeated makes at most one finding for each rule that a scenario broke.
func (g *gate) compareRepeated(ctx context.Context, p *pair, r *search.Repetition) error {
	for _, v := range search.FirstOfEachRule(r.All.Violations) {
		var f *search.Finding
		for _, s := range r.Suspects {
			if s.Rule != v.Rule || f != nil {
				continue
			}
			d := newDifference(ctx, s, *p)
			f = g.compareAsItIs(d, r)
			cutShort := d.Over()
			d.End()
			if cutShort && f == nil {
				r.All.Doubt = "cut short"
				return d.Err
			}
		}
		if f == nil {
			g.Report.Rule(v.Rule).Old += r.Broke[v.Rule]
			continue
		}
		g.findings = append(g.findings, f)
	}
	return nil
}

func (g *gate) compareAsItIs(d *difference, r *search.Repetition) *search.Finding {
	compared := report.Comparison{NotRun: d.unasked()}
	if compared.NotRun == "" {
		// The runs that were asked for stand in for the screen.
		seen := rates{Comparison: report.Comparison{Target: report.Rate{Broke: 1, Runs: max(2, r.Made/r.Broke[d.Rule])}}}
		confirmed := d.confirm(g.tests, seen)
		if !confirmed.passed {
			return nil
		}
		compared = confirmed.Comparison
	}
	f := r.Finding(d.Suspect)
	f.Compared = &compared
	if compared.NotRun == "" {
		g.traces[f] = d.trace(compared)
	}
	return f
}
