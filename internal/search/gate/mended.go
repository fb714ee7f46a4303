package gate

import (
	"context"
	"slices"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/spec"
)

// What a change mends is found as a new fault is, with the builds in each other's
// place. It does not bear on the verdict, so it is looked for last, and only in
// written scenarios.

// seeksMended is false for a gate that is after its first finding.
func (g *gate) seeksMended() bool { return g.StopAt == nil }

// lostByTarget are the violations of the baseline that the target did not have. A
// target that died has mended nothing.
func lostByTarget(target, baseline *search.Outcome) (lost []search.Suspect) {
	if target.Breaks(spec.RuleSystemAlive) {
		return nil
	}
	for _, v := range search.FirstOfEachRule(target.Unmatched(baseline.Violations)) {
		lost = append(lost, search.NewSuspect(baseline, v))
	}
	return lost
}

func (g *gate) findMended(ctx context.Context) {
	var mended []search.Symptom
	for _, s := range g.perhapsMended {
		if ctx.Err() != nil || slices.Contains(mended, s.Symptom) {
			continue
		}
		g.testMended(ctx, s, func(d *difference, screened rates) *search.Finding {
			f, _ := d.shrinkAndConfirm(g.tests, screened)
			if f != nil {
				mended = append(mended, s.Symptom)
				g.Files.File(asMended(f))
			}
			return f
		})
	}
}

// testMended screens a violation of the baseline, and enters the finding that confirm
// then makes, if any.
func (g *gate) testMended(ctx context.Context, s search.Suspect, confirm func(*difference, rates) *search.Finding) {
	err := g.with(func(p *pair) error {
		if err := p.target.Open(ctx); err != nil {
			return err
		}
		d := newDifference(ctx, s, pair{target: p.baseline, baseline: p.target})
		defer d.End()
		if d.unasked() != "" {
			return nil
		}
		if screened := d.screen(false); screened.passed {
			if f := confirm(d, screened); f != nil {
				g.Report.Baseline.Mended = append(g.Report.Baseline.Mended, f.Finding)
			}
		}
		return d.Err
	})
	if err != nil {
		g.abort(err)
	}
}

// asMended puts the builds back in their places.
func asMended(f *search.Finding) *search.Finding {
	f.Verdict = report.Mended
	f.Compared = &report.Comparison{Target: f.Compared.Baseline, Baseline: f.Compared.Target}
	return f
}
