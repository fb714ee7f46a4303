package campaign

import (
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/swarmspec/swarmspec/internal/known"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// outcome is what one run came to.
type outcome struct {
	// origin is the name of a written scenario, or says which run this was.
	origin  string
	written bool

	scenario  scenario.Scenario
	events    []spec.Event
	exercised map[spec.RuleID]int
	breaches  []breach
	hung      bool
	// idle marks a random run that did too little to tell.
	idle bool
	// skipped says why the run was not made, and doubt why it is no pass.
	skipped, doubt string
}

// breach is the first violation of one rule in a run.
type breach struct {
	model.Violation
	// steps and events count those that it took.
	steps, events int
	// closing marks one in the converge and probes after the last step.
	closing bool
	// expected marks a scenario's own expectation that was not met.
	expected bool
	// symptom is the same for breaches that went wrong in the same words.
	symptom string
	// features are those of the steps that it took.
	features []string
	page     func(io.Writer) error
}

func (o *outcome) take(result run.Result) {
	o.scenario, o.events, o.exercised, o.doubt = result.Scenario, result.Events, result.Exercised, result.Inconclusive
	for _, v := range result.Violations {
		if _, seen := o.breachOf(v.Rule); seen {
			continue
		}
		b := breach{Violation: v.Violation, steps: min(v.Step+1, len(o.scenario.Steps)), events: v.Event + 1, expected: v.Unmet}
		b.closing = v.Step >= len(o.scenario.Steps)
		b.symptom = symptomOf(v.Detail, o.scenario.Steps)
		if v.Rule == spec.RuleAPILinearizable && result.Order != nil {
			b.page = result.Order.WritePage
		}
		b.features = suspect{run: o, breach: b}.scenario().Features()
		o.breaches = append(o.breaches, b)
	}
}

// symptomOf keeps the plain words of a detail: no number, ID or name.
func symptomOf(detail string, steps []scenario.Step) string {
	words := strings.FieldsFunc(detail, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;:()"`, r) })
	words = slices.DeleteFunc(words, func(word string) bool {
		return strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLower(r) }) ||
			slices.ContainsFunc(steps, func(s scenario.Step) bool { return s.Name == word })
	})
	slices.Sort(words)
	return strings.Join(slices.Compact(words), " ")
}

func (o *outcome) breachOf(rule spec.RuleID) (breach, bool) {
	if i := slices.IndexFunc(o.breaches, func(b breach) bool { return b.Rule == rule }); i >= 0 {
		return o.breaches[i], true
	}
	return breach{}, false
}

// late reports whether a breach took more than a step and its settling: the
// passing of time, or the search for an order once the run was over.
func (o *outcome) late(b breach) bool {
	return b.closing || b.Rule == spec.RuleAPILinearizable || b.steps > 0 && o.scenario.Steps[b.steps-1].Verb.Alone()
}

// tally adds the run to a report's counts.
//
// How often a concurrent run exercises each rule depends on its timing. For a
// steady report, which one seed gives every time, such a run counts once for
// the order of calls and, if it was written to make calls overlap, once for
// that. Its violations always count.
func (o *outcome) tally(r *report.Report, steady bool) {
	if o.skipped != "" {
		return
	}
	r.Runs++
	r.Steps += len(o.scenario.Steps)
	steady = steady && o.scenario.Concurrent()
	for rule, times := range o.exercised {
		switch {
		case !steady:
			r.Rule(rule).Exercised += times
		case rule == spec.RuleAPILinearizable, rule == spec.RuleAPIPortConflictAtomic && o.written:
			r.Rule(rule).Exercised += min(1, times)
		}
	}
	for _, b := range o.breaches {
		r.Rule(b.Rule).Violated++
		r.Rule(b.Rule).Exercised = max(r.Rule(b.Rule).Exercised, r.Rule(b.Rule).Violated)
	}
	if o.doubt != "" {
		r.Doubt("%s: %s", o.origin, o.doubt)
	}
}

// summary is the verdict on a written scenario.
func (o *outcome) summary(r *report.Report, accepted known.List) report.Scenario {
	s := report.Scenario{Name: o.origin, Verdict: report.Pass}
	worsen := func(verdict report.Verdict, reason string) {
		order := []report.Verdict{report.Pass, report.Skipped, report.Known, report.Warn, report.Inconclusive, report.Fail}
		if slices.Index(order, verdict) > slices.Index(order, s.Verdict) {
			s.Verdict, s.Reason = verdict, reason
		}
	}
	if o.skipped != "" {
		worsen(report.Skipped, o.skipped)
	}
	if o.doubt != "" {
		worsen(report.Inconclusive, o.doubt)
	}
	for _, b := range o.breaches {
		s.Broke = append(s.Broke, b.Rule)
		if entry, ok := accepted.Scenario(o.origin, b.Rule); ok {
			worsen(report.Known, entry.Reason)
		} else {
			worsen(r.Weigh(b.Rule), "")
		}
	}
	return s
}
