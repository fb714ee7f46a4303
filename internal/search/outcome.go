package search

import (
	"io"
	"slices"
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// Outcome is what one run came to.
type Outcome struct {
	// Origin is the name of a written scenario, or says which run this was.
	Origin  string
	Written bool

	Scenario scenario.Scenario
	// Violations are in the order of the run, with none that repeats another's words.
	Violations []Violation
	// Skipped says why the run was not made, or not to its end, and Doubt why it is no pass.
	Skipped scenario.Obstacle
	Doubt   string

	events             []spec.Event
	exercised, excused map[spec.RuleID]int
	took               time.Duration
	nudges             nudges
	// idle marks a run that did too little to tell, and that nobody wrote.
	idle bool
}

// A Symptom is what violations share that went wrong in the same way. It names
// no object, so it can be looked for in another run, and on another build.
type Symptom struct {
	Rule spec.RuleID
	Kind model.ViolationKind
}

// String is the name by which users know it.
func (s Symptom) String() string { return strings.TrimSuffix(string(s.Rule)+"/"+string(s.Kind), "/") }

// Vague reports whether it says too little to tell one fault from another.
func (s Symptom) Vague() bool { return s.Rule == spec.RuleSystemAlive }

// A history does not tell these two apart, but only a hang is costly to repeat.
var (
	Crashed = Symptom{spec.RuleSystemAlive, "crashed"}
	Hung    = Symptom{spec.RuleSystemAlive, "hung"}
)

// Violation is a broken rule, and what it took to break it.
type Violation struct {
	model.Violation
	Symptom Symptom
	// Steps counts those that it took.
	Steps int
	// Late marks one that took more than a step and its settling: the passing of
	// time, the probes that close a run, or the search for an order of calls.
	Late bool
	// Expected marks a scenario's own expectation that was not met.
	Expected bool

	// probed marks one that came after a probe for leaks.
	probed bool
	// nth is its place among the run's violations with that symptom, from 1.
	nth int
	// events counts those that it took.
	events int
	page   func(io.Writer) error
}

func (o *Outcome) take(result run.Result, hang bool) {
	o.Scenario, o.events = result.Scenario, result.Events
	o.Skipped, o.Doubt = result.Skipped, result.Inconclusive
	o.exercised, o.excused = result.Exercised, result.Excused
	o.nudges = nudgesIn(result.Events)
	steps := o.Scenario.Steps
	firstProbe := slices.IndexFunc(result.Events, func(e spec.Event) bool { return e.Barrier == spec.Probing })
	told, counts := map[[2]string]bool{}, map[Symptom]int{}
	for _, found := range result.Violations {
		key := [2]string{string(found.Rule), found.Detail}
		if told[key] {
			continue
		}
		told[key] = true
		v := Violation{
			Violation: found.Violation, Expected: found.Unmet,
			Steps: min(found.Step+1, len(steps)), events: found.Event + 1,
			probed: 0 <= firstProbe && firstProbe <= found.Event,
		}
		closing := found.Step >= len(steps)
		v.Late = closing || v.Rule == spec.RuleAPILinearizable || v.Steps > 0 && steps[v.Steps-1].Verb.Alone()
		v.Symptom = symptomOf(found, hang)
		counts[v.Symptom]++
		v.nth = counts[v.Symptom]
		if v.Rule == spec.RuleAPILinearizable && result.Order != nil {
			v.page = result.Order.WritePage
		}
		o.Violations = append(o.Violations, v)
	}
}

func symptomOf(v run.Violation, hang bool) Symptom {
	switch {
	case v.Rule == spec.RuleSystemAlive && hang:
		return Hung
	case v.Rule == spec.RuleSystemAlive:
		return Crashed
	case v.Unmet:
		return Symptom{v.Rule, "unexpected"}
	}
	return Symptom{v.Rule, v.Kind}
}

// FirstOfEachRule leaves one violation for each rule in a list.
func FirstOfEachRule(all []Violation) []Violation {
	return firstOfEach(all, func(v Violation) spec.RuleID { return v.Rule })
}

// FirstOfEachSymptom leaves one violation for each symptom in a list.
func FirstOfEachSymptom(all []Violation) []Violation {
	return firstOfEach(all, func(v Violation) Symptom { return v.Symptom })
}

func firstOfEach[K comparable](all []Violation, key func(Violation) K) (first []Violation) {
	for _, v := range all {
		if !slices.ContainsFunc(first, func(earlier Violation) bool { return key(earlier) == key(v) }) {
			first = append(first, v)
		}
	}
	return first
}

// Has reports whether any violation of the run has a symptom.
func (o *Outcome) Has(s Symptom) bool {
	return slices.ContainsFunc(o.Violations, func(v Violation) bool { return v.Symptom == s })
}

// Breaks reports whether the run broke a rule.
func (o *Outcome) Breaks(rule spec.RuleID) bool {
	return slices.ContainsFunc(o.Violations, func(v Violation) bool { return v.Rule == rule })
}

// Match finds the violation that stands for one of another run. Where in the
// run it came does not matter, but how many there are of its kind does: else an
// old fault would hide a new one with the same symptom.
func (o *Outcome) Match(other Violation) (Violation, bool) {
	i := slices.IndexFunc(o.Violations, func(v Violation) bool { return v.Symptom == other.Symptom && v.nth == other.nth })
	if i < 0 {
		return Violation{}, false
	}
	return o.Violations[i], true
}

// Unmatched picks the violations that this run does not have.
func (o *Outcome) Unmatched(others []Violation) []Violation {
	return slices.DeleteFunc(slices.Clone(others), func(v Violation) bool {
		_, ok := o.Match(v)
		return ok
	})
}

// UpTo is the scenario as far as a violation.
func (o *Outcome) UpTo(v Violation) scenario.Scenario {
	s := o.Scenario
	s.Comment, s.Steps = "", s.Steps[:v.Steps]
	return s
}

// ForgetHistory frees what is by far the largest part of an outcome.
func (o *Outcome) ForgetHistory() { o.events = nil }

// tally adds the run to a report's counts.
//
// How often a concurrent run exercises each rule depends on its timing. For a
// steady report, which one seed gives every time, such a run counts once for
// the order of calls and, if it was written to make calls overlap, once for
// that. Its violations always count.
func (o *Outcome) tally(r *report.Report, steady bool) {
	if o.Skipped.Why == "" {
		r.Runs++
	}
	r.Steps += len(o.Scenario.Steps)
	steady = steady && o.Scenario.Concurrent()
	for rule, times := range o.exercised {
		switch {
		case !steady:
			r.Rule(rule).Exercised += times
		case rule == spec.RuleAPILinearizable, rule == spec.RuleAPIPortConflictAtomic && o.Written:
			r.Rule(rule).Exercised += min(1, times)
		}
	}
	for rule, times := range o.excused {
		if !steady {
			r.Rule(rule).Excused += times
		}
	}
	for _, v := range FirstOfEachRule(o.Violations) {
		row := r.Rule(v.Rule)
		row.Violated++
		row.Exercised = max(row.Exercised, row.Violated)
	}
	if o.Doubt != "" {
		r.Doubt("%s: %s", o.Origin, o.Doubt)
	}
}

// Summary is the verdict on a written scenario. Each rule that it broke counts
// against it, unless accepted gives a reason why not.
func (o *Outcome) Summary(r *report.Report, accepted func(spec.RuleID) string) report.Scenario {
	s := report.Scenario{Name: o.Origin, Verdict: report.Pass, Obstacle: o.Skipped, Took: o.took}
	worsen := func(verdict report.Verdict, reason string) {
		order := []report.Verdict{report.Pass, report.Skipped, report.Known, report.Warn, report.Inconclusive, report.Fail}
		if slices.Index(order, verdict) > slices.Index(order, s.Verdict) {
			s.Verdict, s.Reason = verdict, reason
		}
	}
	if o.Skipped.Why != "" {
		worsen(report.Skipped, o.Skipped.String())
	}
	if o.Doubt != "" {
		worsen(report.Inconclusive, o.Doubt)
	}
	for _, v := range FirstOfEachRule(o.Violations) {
		s.Broke = append(s.Broke, v.Rule)
		if reason := accepted(v.Rule); reason != "" {
			worsen(report.Known, reason)
		} else {
			worsen(r.Weigh(v.Rule), "")
		}
	}
	return s
}
