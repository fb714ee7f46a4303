package search

import (
	"slices"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/scenario"
)

// Suspect is a violation that has yet to be looked into.
type Suspect struct {
	Violation
	Run *Outcome
	// Features are those of the steps that it took.
	Features []string
}

// NewSuspect takes a violation of a run.
func NewSuspect(run *Outcome, v Violation) Suspect {
	return Suspect{Violation: v, Run: run, Features: run.UpTo(v).Features()}
}

// Scenario has the steps that it took.
func (s Suspect) Scenario() scenario.Scenario { return s.Run.UpTo(s.Violation) }

// Unshrunk reports the suspect as it is.
func (s Suspect) Unshrunk() *Finding {
	f := s.shownBy(s.Run, s.Violation)
	f.Unfinished = !s.Expected
	return f
}

// shownBy reports the suspect by another run, usually a shorter one.
func (s Suspect) shownBy(evidence *Outcome, v Violation) *Finding {
	script := evidence.UpTo(v)
	features := script.Features()
	f := &Finding{Symptom: v.Symptom, evidence: evidence, violation: v, Finding: report.Finding{
		Rule: v.Rule, Name: v.Symptom.String(), Detail: v.Detail, Steps: len(script.Steps), Script: script.String(),
		Features: features, NeedsCommitFailure: slices.Contains(features, scenario.FeatureCommitFail),
		Origin: s.Run.Origin,
	}}
	f.Count(s)
	return f
}

// Finding is one way to break a rule, and the runs that are put down to it.
type Finding struct {
	report.Finding
	Symptom Symptom
	// Written names the written scenarios among those runs.
	Written []string

	// evidence is a run of the scenario that had the violation, until it is filed.
	evidence  *Outcome
	violation Violation
}

// Count puts a suspect down to the finding.
func (f *Finding) Count(s Suspect) {
	f.Seen++
	if s.Run.Written {
		f.Written = append(f.Written, s.Run.Origin)
	}
}

// Absorb puts all runs of another finding down to this one.
func (f *Finding) Absorb(other *Finding) {
	f.Seen += other.Seen
	f.Written = append(f.Written, other.Written...)
}

// Explains reports whether a scenario with these features has all that the
// finding needs. The features of one that is not fully shrunk say too little.
func (f *Finding) Explains(features []string) bool {
	lacking := func(needed string) bool { return !slices.Contains(features, needed) }
	return !f.Unfinished && !slices.ContainsFunc(f.Features, lacking)
}

// Explanation picks, of the findings that explain a scenario with these
// features, the one that needs the most. It is nil if none does.
func Explanation(findings []*Finding, features []string) (best *Finding) {
	for _, f := range findings {
		if f.Explains(features) && (best == nil || len(f.Features) > len(best.Features)) {
			best = f
		}
	}
	return best
}
