package report

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/narrate"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// Finding is one way to break one rule.
type Finding struct {
	Rule    spec.RuleID `json:"rule"`
	Level   spec.Level  `json:"level"`
	Verdict Verdict     `json:"verdict"`
	Detail  string      `json:"detail"`
	Steps   int         `json:"steps"`
	// Scenario, History and Page are paths. Page is porcupine's.
	Scenario string `json:"scenario"`
	History  string `json:"history"`
	Page     string `json:"page,omitempty"`
	Replay   string `json:"replay,omitempty"`
	// Features are what the scenario uses, in the words of known-failure lists.
	Features           []string `json:"features,omitempty"`
	NeedsCommitFailure bool     `json:"needs_commit_failure,omitempty"`
	// Origin is the run in which it was first seen, and Seen counts the runs
	// put down to it.
	Origin string `json:"origin,omitempty"`
	Seen   int    `json:"seen,omitempty"`
	// Reproduced counts the Replays of the scenario that broke the rule again.
	Reproduced int `json:"reproduced"`
	Replays    int `json:"replays"`
	// Unfinished says that shrinking was cut short.
	Unfinished bool `json:"unfinished,omitempty"`
	// Known is the reason for which a known-failure list accepts it.
	Known string `json:"known,omitempty"`

	Script   string  `json:"-"`
	Timeline []Entry `json:"-"`
}

// Mark is the part that a moment plays in a violation.
type Mark string

// Values of [Mark].
const (
	Offending   Mark = "offending"
	Conflicting Mark = "conflicts with"
	// Latest is the last change to the objects concerned, where the fault is
	// that nothing followed it.
	Latest Mark = "last change"
)

// Entry is a moment of a finding's history.
type Entry struct {
	narrate.Moment
	Mark Mark
	// Omitted counts the moments left out just before this one.
	Omitted int
}

// Timeline tells a history as far as a violation. It keeps the marked moments
// and the last few before them, so a history of any length can stream through.
func Timeline(events iter.Seq[spec.Event], v model.Violation) []Entry {
	const most = 120
	narrator := narrate.New()
	narrator.Focus = v.Objects
	var entries []Entry
	for event := range events {
		moment, ok := narrator.Tell(event)
		if !ok {
			continue
		}
		entries = append(entries, Entry{Moment: moment, Mark: markOf(moment, v)})
		if len(entries) > most {
			i := slices.IndexFunc(entries[:most], func(e Entry) bool { return e.Mark == "" })
			i = max(i, 0)
			entries[i+1].Omitted += entries[i].Omitted + 1
			entries = slices.Delete(entries, i, i+1)
		}
	}
	if len(entries) == 0 || slices.ContainsFunc(entries, func(e Entry) bool { return e.Mark == Offending }) {
		return entries
	}
	// A stream's message, a snapshot and a barrier have no number to go by.
	if last := &entries[len(entries)-1]; last.Kind != narrate.Call && last.Mark == "" && last.Revision == 0 {
		last.Mark = Offending
	}
	for i, e := range slices.Backward(entries) {
		if e.Focused {
			entries[i].Mark = cmp.Or(e.Mark, Latest)
			break
		}
	}
	return entries
}

func markOf(m narrate.Moment, v model.Violation) Mark {
	switch {
	case m.Kind == narrate.Crash && v.Rule == spec.RuleSystemAlive,
		m.Request != 0 && m.Request == v.Request,
		m.Revision != 0 && m.Revision == v.Revision:
		return Offending
	case m.Revision != 0 && m.Revision == v.Conflict:
		return Conflicting
	}
	return ""
}

// Sentence is the text of the finding's rule.
func (f Finding) Sentence() string {
	rule, _ := spec.LookupRule(f.Rule)
	return rule.Text
}

// Remarks say how far to trust the finding, and what it depends on.
func (f Finding) Remarks() []string {
	var remarks []string
	if f.Known != "" {
		remarks = append(remarks, "Known: "+f.Known)
	}
	if f.Origin != "" {
		remarks = append(remarks, fmt.Sprintf("Seen in %s, first in %s.", Count(max(1, f.Seen), "run"), f.Origin))
	}
	if f.Replays > 0 {
		remarks = append(remarks, fmt.Sprintf("Reproduced in %d of %s.", f.Reproduced, Count(f.Replays, "replay")))
	}
	if f.Unfinished {
		remarks = append(remarks, "Shrinking was cut short, so fewer steps may do.")
	}
	if f.NeedsCommitFailure {
		remarks = append(remarks, "It needs an injected commit failure, upon which raft would usually change the leader too.")
	}
	if len(f.Features) > 0 {
		remarks = append(remarks, "Features: "+strings.Join(f.Features, " "))
	}
	return remarks
}
