package search

import (
	"fmt"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/search/known"
	"github.com/swarmspec/swarmspec/spec"
)

// Accept extends a list so that it accepts all that a report found, but for
// random runs that could not be shrunk. A new entry's reason only says what
// happened: it is for a person to improve.
func Accept(list known.List, r *report.Report) known.List {
	list = slices.Clone(list)
	for _, s := range r.Scenarios {
		entry := known.Entry{Scenario: known.Name(s.Name), Reason: "not looked into yet"}
		for _, rule := range s.Broke {
			if _, ok := list.Scenario(s.Name, rule); !ok {
				entry.Rules = append(entry.Rules, rule)
			}
		}
		if len(entry.Rules) > 0 {
			list = append(list, entry)
		}
	}
	for _, f := range r.Findings {
		if _, listed := list.Finding(f.Rule, f.Features); !listed && f.Known == "" && !f.Unfinished {
			list = append(list, known.Entry{
				Rules: []spec.RuleID{f.Rule}, Features: f.Features,
				Reason: fmt.Sprintf("not looked into yet (%.200s)", f.Detail),
			})
		}
	}
	return list
}

// Listed is why the list of known failures accepts that a written scenario breaks
// a rule, if it does.
func (l *Ledger) Listed(out *Outcome, rule spec.RuleID) string {
	if !out.Written {
		return ""
	}
	entry, _ := l.Known.Scenario(out.Origin, rule)
	return entry.Reason
}

// TakeListed reports a suspect as it is if the list accepts it by its scenario's
// name, and says whether it did.
func (l *Ledger) TakeListed(s Suspect) bool {
	reason := l.Listed(s.Run, s.Rule)
	if reason == "" {
		return false
	}
	f := s.Unshrunk()
	f.Known, f.Unfinished = reason, false
	l.Files.File(f)
	l.Report.Findings = append(l.Report.Findings, f.Finding)
	return true
}

// Excuse is the reason for which the list accepts a finding, if it does. Features
// say what a fault needs only once it is shrunk, and a written scenario is
// accepted only by its name.
func (l *Ledger) Excuse(f *Finding) string {
	if f.Unfinished || len(f.Written) > 0 {
		return ""
	}
	entry, _ := l.Known.Finding(f.Rule, f.Features)
	return entry.Reason
}

// Enter puts a finding in the report. If an entry of the list fits it and does
// not accept it, a note says why.
func (l *Ledger) Enter(f *Finding) {
	l.Report.Findings = append(l.Report.Findings, f.Finding)
	switch entry, fits := l.Known.Finding(f.Rule, f.Features); {
	case !fits || f.Known != "":
	case len(f.Written) > 0:
		l.Report.Note("`%s` accepts only what random runs find; to accept the scenario, list `scenario %s breaks %s`",
			entry.Head(), known.Name(f.Written[0]), f.Rule)
	default:
		l.Report.Note("`%s` does not accept a run that could not be shrunk, which may have any fault", entry.Head())
	}
}

// noteUnusedEntries points out the known failures that did not occur. Entries
// for rules had a chance only if there were random runs.
func (l *Ledger) noteUnusedEntries() {
	r := l.Report
	for _, entry := range l.Known {
		fits := func(f report.Finding) bool { return entry.Fits(f.Rule, f.Features) }
		if entry.Scenario == "" && l.Runs > 0 && !slices.ContainsFunc(r.Findings, fits) {
			r.Unmatched = append(r.Unmatched, entry.Head())
		}
		i := slices.IndexFunc(r.Scenarios, func(s report.Scenario) bool { return known.Name(s.Name) == entry.Scenario })
		if i < 0 {
			continue
		}
		s := r.Scenarios[i]
		var kept []string
		for _, rule := range entry.Rules {
			if !slices.Contains(s.Broke, rule) {
				kept = append(kept, string(rule))
			}
		}
		if s.Verdict == report.Pass {
			r.Note("%s is listed as a known failure, but now passes", s.Name)
		} else if len(s.Broke) > 0 && len(kept) > 0 {
			r.Note("%s is listed as breaking %s, but did not", s.Name, strings.Join(kept, ", "))
		}
	}
}
