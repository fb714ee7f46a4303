package evidence

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// Source says how a [Commit] came to be known.
type Source uint8

// Values of [Source].
const (
	// NoCommit: the event changed no object.
	NoCommit Source = iota
	// Logged: it is one commit of the log.
	Logged
	// Assumed: it is what the reply to a write says was stored.
	Assumed
	// Listed: it is the difference that a snapshot shows, and may stand for
	// many commits.
	Listed
)

// Commit is a change of the store. It is atomic, so only the states before and
// after it count.
type Commit struct {
	Source Source
	// Revision is zero without a log.
	Revision spec.Revision
	Before   *store.Store
	// Edits has one entry for each object that changed.
	Edits []store.Edit
	// These are the same by kind.
	Services []ServiceChange
	Networks []NetworkChange
	Tasks    []TaskChange
	Nodes    []NodeChange
	Volumes  []VolumeChange
	// Cause is the write that it is to carry out, as it stood before, and
	// Subject the edit that does so. Both are nil in background work.
	Cause   *Call
	Subject *store.Edit
	// AfterRest says that it is a write to a cluster in which, as a log shows,
	// nothing had happened since it settled, or to a real one that had converged.
	AfterRest bool
	// RollsBack says that it is an automatic rollback.
	RollsBack bool
}

func (e *Evidence) logEntry(commit *spec.Commit, shown *Shown) {
	e.Now = commit.Time
	if commit.Failed {
		e.calls.failures++
		e.RetryPending, shown.CommitFailed = true, true
		e.interrupt(shown)
		return
	}
	shown.Commit = Commit{Source: Logged, Revision: commit.Revision}
	if c := e.calls.find(commit.Cause); c != nil && c.Writes() {
		shown.Commit.Cause = c
		if c.Written == 0 {
			shown.Accepted = c
		}
		done := *c
		done.Written = commit.Revision
		e.calls.put(done)
	}
	e.apply(commit.Changes, shown)
}

// apply writes the changes of the commit that is being shown.
func (e *Evidence) apply(changes []spec.Change, shown *Shown) {
	c := &shown.Commit
	c.Before, c.Edits = e.Store, edits(e.Store, changes)
	e.Store = new(*e.Store)
	e.Revision = c.Revision
	for i := range c.Edits {
		edit := &c.Edits[i]
		e.Write(*edit)
		switch {
		case c.Cause == nil:
			c.RollsBack = c.RollsBack || RolledBack(edit.Old.Service, edit.New.Service)
		case c.Subject == nil && c.Cause.isCarriedOutBy(edit):
			c.Subject = edit
		}
	}
	c.sortEdits()
	e.noteSinceRest(c)
	e.noteServices(c)
	e.noteTasks(c)
	e.calls.show(e.Store)
	if c.Subject != nil {
		c.AfterRest = e.logged && e.calm >= settled || e.SkipsStates() && e.calm == converged
		e.disturb(shown)
	} else if len(c.Edits) > 0 {
		e.calm = busy
	}
}

// edits folds a commit's changes into one for each object.
func edits(s *store.Store, changes []spec.Change) []store.Edit {
	edits := make([]store.Edit, 0, len(changes))
	position := map[spec.Ref]int{}
	for _, change := range changes {
		e := s.Edit(change)
		if i, again := position[e.Ref]; again {
			edits[i] = e
			continue
		}
		if len(changes) > 1 {
			position[e.Ref] = len(edits)
		}
		edits = append(edits, e)
	}
	return slices.DeleteFunc(edits, func(e store.Edit) bool { return e.Created() && e.Deleted() })
}

func (c *Call) isCarriedOutBy(e *store.Edit) bool {
	if c.Op == spec.OpCreate {
		return e.Ref.Kind == c.Kind && e.Created()
	}
	return e.Ref == spec.Ref{Kind: c.Kind, ID: c.Object} && e.Deleted() == (c.Op == spec.OpRemove)
}

// RolledBack reports whether a change that no call asked for is meant as a
// rollback, however badly it is done. Either service may be nil.
func RolledBack(old, next *spec.Service) bool {
	if old == nil || next == nil || old.Spec.Equal(&next.Spec) && old.Previous.Equal(next.Previous) {
		return false
	}
	restores := next.Spec.Equal(old.Previous)
	// Without the failure action, a restored spec is a stale write that undoes an update.
	asked := old.Spec.Update != nil && old.Spec.Update.FailureAction == spec.FailureRollback
	return next.Update >= spec.RollbackStarted && old.Update < spec.RollbackStarted ||
		restores && (next.Update == spec.RollbackStarted || asked && next.Previous == nil)
}

// StatesBefore is [Evidence.StatesDuring] for a write that is taking effect,
// without the state that its own commit makes.
func (e *Evidence) StatesBefore(c *Call, commit *Commit) []*store.Store {
	states := e.StatesDuring(c)
	if commit.Source != NoCommit {
		return states[1:]
	}
	return states
}
