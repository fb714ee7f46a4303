package report

import (
	"cmp"
	"iter"
	"slices"

	"github.com/swarmspec/swarmspec/internal/report/narrate"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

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
	narrator.Explain()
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
	if last := &entries[len(entries)-1]; last.Kind != narrate.Call && last.Kind != narrate.Log && last.Mark == "" && last.Revision == 0 {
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
