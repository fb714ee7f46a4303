package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/protocol/history"
	"github.com/swarmspec/swarmspec/spec"
)

func (n *Narrator) commit(c *spec.Commit) Moment {
	n.now = max(n.now, c.Time)
	cause := "in the background"
	if c.Cause != 0 {
		cause = "for " + cmp.Or(n.calls[c.Cause], fmt.Sprint("call ", c.Cause))
	}
	if c.Failed {
		return Moment{Kind: Commit, Title: "a commit " + cause + " is made to fail"}
	}
	m := n.apply(Moment{Kind: Commit, Revision: c.Revision, Title: fmt.Sprintf("commit %d, %s", c.Revision, cause)}, c.Changes)
	m.Lines = append(m.Lines, n.causes(c)...)
	return m
}

// snapshot tells the difference from the last one.
func (n *Narrator) snapshot(s *spec.Snapshot) Moment {
	changes := history.Changes(n.objects, s)
	if len(changes) == 0 {
		return Moment{}
	}
	return n.apply(Moment{Kind: Commit, Title: "listed once settled"}, changes)
}

const linesPerMoment = 8

// learnNames takes those of tasks last, since one change may refer to a later one.
func (n *Narrator) learnNames(changes []spec.Change) {
	for _, c := range changes {
		if !c.Deleted && c.Task == nil {
			n.names[c.Ref()] = n.nameOf(c.Object)
		}
	}
	for _, c := range changes {
		if !c.Deleted && c.Task != nil && n.names[c.Ref()] == "" {
			n.names[c.Ref()] = n.nameOf(c.Object)
		}
	}
}

func (n *Narrator) store(c spec.Change) {
	ref := c.Ref()
	before := n.objects[ref]
	if c.Deleted {
		delete(n.objects, ref)
	} else {
		n.objects[ref] = c.Object
	}
	if n.tables != nil {
		n.tables.note(before, n.objects[ref])
	}
}

func (n *Narrator) apply(m Moment, changes []spec.Change) Moment {
	n.learnNames(changes)
	var focused, others []string
	for _, c := range changes {
		switch ref := c.Ref(); {
		case slices.Contains(n.Focus, ref):
			focused = append(focused, n.change(c))
		case len(others) < linesPerMoment:
			others = append(others, n.change(c))
		}
		n.store(c)
	}
	m.Lines, m.Focused = slices.Concat(focused, others)[:min(len(changes), linesPerMoment)], len(focused) > 0
	if more := len(changes) - len(m.Lines); more > 0 {
		m.Lines = append(m.Lines, fmt.Sprintf("and %d more changes", more))
	}
	return m
}

func (n *Narrator) change(c spec.Change) string {
	subject := n.label(c.Ref())
	if c.Task != nil {
		// A slot has many tasks over time.
		subject += fmt.Sprintf(" [%s]", shortID(c.Task.ID))
	}
	old, existed := n.objects[c.Ref()]
	switch {
	case c.Deleted:
		return subject + " deleted"
	case !existed:
		return strings.TrimSuffix(subject+" created: "+summary(n.facts(c.Object)), ": ")
	}
	return subject + ": " + cmp.Or(n.difference(old, c.Object), "written again, unchanged")
}

func shortID(id spec.TaskID) string { return word(fmt.Sprintf("%.12s", id)) }
