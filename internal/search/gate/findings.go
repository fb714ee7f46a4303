package gate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/spec"
)

const (
	// oldReason is why a scenario that breaks a rule does not count against a change.
	oldReason = "the baseline fails it too"
	// mostFailures end a gate. Each takes seconds, and nobody reads more.
	mostFailures = 10
)

// examine decides one difference. One that is left undecided rules out a pass.
func (g *gate) examine(ctx context.Context, s search.Suspect) {
	if f := g.standing(s.Symptom); f != nil && !s.Run.Written {
		f.Count(s)
		return
	}
	decided := false
	err := g.with(func(p *pair) error {
		if err := p.baseline.Open(ctx); err != nil {
			return err
		}
		d := newDifference(ctx, s, *p)
		defer d.End()
		decided = g.decide(d)
		return d.Err
	})
	if err != nil {
		g.abort(err)
	}
	if !decided {
		s.Run.Doubt = fmt.Sprintf("it broke %s, and there was no time to find out whether that is new", s.Rule)
		g.Report.Doubt("%s: %s", s.Run.Origin, s.Run.Doubt)
	}
}

// decide takes a difference through the stages, and reports whether it came to an end.
func (g *gate) decide(d *difference) bool {
	if d.unasked() != "" {
		if f := d.withoutBaseline(); f != nil {
			g.admit(f)
			return true
		}
	}
	screened := d.screen(d.Run.Written || g.witness[d.Symptom] == "")
	if !screened.passed {
		return g.dismiss(d, screened)
	}
	if f := g.explanation(d, screened); f != nil {
		f.Count(d.Suspect)
		return !d.Over()
	}
	if g.StopAt != nil && g.StopAt(d.Rule) {
		g.hold.Lock()
		defer g.hold.Unlock()
	}
	f, confirmed := d.shrinkAndConfirm(g.tests, screened)
	if f == nil {
		return g.dismiss(d, confirmed)
	}
	if f.Compared.Baseline.Broke > 0 {
		g.witness[d.Symptom] = cmp.Or(g.witness[d.Symptom], "some runs of these very steps")
	}
	g.traces[f] = d.trace(confirmed.Comparison)
	g.admit(f)
	return true
}

// dismiss counts a difference that failed a test as old, unless the test was cut short.
func (g *gate) dismiss(d *difference, r rates) bool {
	if d.Over() {
		return false
	}
	g.Report.Rule(d.Rule).Old++
	if r.Baseline.Broke > 0 {
		g.witness[d.Symptom] = cmp.Or(g.witness[d.Symptom], d.Run.Origin)
	} else if d.Symptom != search.Hung {
		g.rare[d.Symptom] = d.Run.Origin
	}
	return true
}

// standing is the finding that stands for every difference with a symptom, if any:
// one that is new, one that a person must read, or one that was accepted by its name.
func (g *gate) standing(symptom search.Symptom) *search.Finding {
	for _, f := range g.findings {
		rulesOutPass := f.Known == "" && (f.Undecided == "" || g.traces[f].staysUndecided())
		if f.Symptom == symptom && (rulesOutPass || slices.Contains(g.accept, f.Name)) {
			return f
		}
	}
	return nil
}

// explanation is the finding that a difference is put down to, if any. Those that
// are not new must hide nothing, so they explain it only if it needs their features.
func (g *gate) explanation(d *difference, screened rates) *search.Finding {
	if f := g.standing(d.Symptom); f != nil || d.Expected {
		return f
	}
	alike := slices.DeleteFunc(slices.Clone(g.findings), func(f *search.Finding) bool {
		// An entry for a rule accepts no written scenario.
		return f.Symptom != d.Symptom || d.Run.Written && g.Excuse(f) != ""
	})
	rest, unexplained := search.Isolate(d.steps(), d.differs(screened.runsToShow()), alike)
	if unexplained {
		return nil
	}
	return search.Explanation(alike, rest.Features())
}

// admit saves a finding, and ends the gate if that is due.
func (g *gate) admit(f *search.Finding) {
	g.judge(f, false)
	g.Files.File(f)
	g.findings = append(g.findings, f)
	failures := len(slices.DeleteFunc(slices.Clone(g.findings), func(f *search.Finding) bool { return !g.Fails(f) }))
	if failures == mostFailures || g.StopAt != nil && g.StopAt(f.Rule) && f.Known == "" && f.Undecided == "" {
		g.stop()
	}
}

// judge says whether a finding is accepted, old, new or undecided. It is asked again
// at the end, when the baseline has shown more of its faults.
func (g *gate) judge(f *search.Finding, searched bool) {
	accepted := g.Excuse(f)
	if len(f.Written) == 1 {
		entry, _ := g.Known.Scenario(f.Written[0], f.Rule)
		accepted = entry.Reason
	}
	if slices.Contains(g.accept, f.Name) {
		accepted = "Accepted by its name, " + f.Name + "."
	}
	f.Known, f.Undecided = accepted, ""
	if accepted != "" {
		return
	}
	witness := g.witness[f.Symptom]
	if f.Symptom.Vague() {
		// That the baseline crashes somewhere says nothing about this crash.
		witness = ""
	}
	f.Known, f.Undecided = g.traces[f].judge(witness, searched)
}

// enterFindings fills in the report, and says whether any finding fails it.
func (g *gate) enterFindings(searched bool) (failed bool) {
	for _, f := range g.findings {
		g.judge(f, searched)
		g.Enter(f)
		failed = failed || g.Fails(f)
	}
	for _, name := range g.accept {
		if !slices.ContainsFunc(g.findings, func(f *search.Finding) bool { return f.Name == name }) {
			g.Report.Note("%s was to be accepted, and no finding has that name", name)
		}
	}
	byName := func(a, b search.Symptom) int { return cmp.Compare(a.String(), b.String()) }
	for _, symptom := range slices.SortedFunc(maps.Keys(g.rare), byName) {
		if g.witness[symptom] == "" && g.standing(symptom) == nil {
			g.Report.Note("%s showed in %s and never on the baseline, but too seldom again to compare the builds",
				symptom, g.rare[symptom])
		}
	}
	return failed
}

// excuse is why a written scenario may break a rule, unless a finding says that it may not.
func (g *gate) excuse(out *search.Outcome, rule spec.RuleID) string {
	reason := oldReason
	for _, f := range g.findings {
		if f.Rule != rule || !slices.Contains(f.Written, out.Origin) {
			continue
		}
		switch {
		case f.Undecided != "":
			out.Doubt = f.Undecided
		case f.Known != "":
			reason = f.Known
		default:
			return ""
		}
	}
	return reason
}
