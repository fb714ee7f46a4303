package lifecycle

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// Cause is a set of reasons for a write to a task. A write with none is a violation.
type Cause uint32

// The reasons to make a task.
const (
	// Missing: its service has fewer filled slots than replicas.
	Missing Cause = 1 << iota
	// Restart: a task of its slot has ended or lost its node.
	Restart
	// Refill: its slot was left empty, and the system may have forgotten why.
	Refill
	// NodeSuits: its node newly suits its global service.
	NodeSuits
	// Completion: its job lacks one.
	Completion

	// Update: its slot has an outdated task. This is a reason to stop that one, too.
	Update
	// OlderUpdate: so it was under an older spec, on which a loop may still act.
	OlderUpdate

	// The other reasons to stop a task.

	TaskEnded
	NodeLost
	// Misfit: it no longer fits its node, or its volume is drained or gone.
	Misfit
	// Surplus: its service has more filled slots than replicas.
	Surplus
	// Successor: another task has taken its slot.
	Successor
	ServiceGone
	// RunOver: it belongs to an earlier run of its job.
	RunOver

	// The reasons to move a task along.

	Unallocated
	Pending
	// Waited: it was held back, and the rules on time say for how long.
	Waited
	Reported
	// Stopped: it was told to stop.
	Stopped
)

// Has reports whether any of these reasons is in the set.
func (c Cause) Has(reasons Cause) bool { return c&reasons != 0 }

// when is a reason if it holds, and else none.
func when(holds bool, reason Cause) Cause {
	if holds {
		return reason
	}
	return 0
}

// birthOf gives the causes of a new task in a slot.
func (f *Facts) birthOf(s *spec.Service, t *spec.Task) *Birth {
	m, live := f.slotOf(t), LiveAmong(f.Commit.Before.TasksIn(s.ID, store.SlotOf(t)))
	b := &Birth{Task: t, Tick: f.Tick, Time: f.Now, After: m.Ending, Since: f.Now}
	switch {
	case m.Ending != nil:
		b.Old, b.Since = m.Ending.Task, m.Ending.Time
	case len(live) == 1:
		b.Old = live[0]
	case len(live) == 0 && m.outdated != nil:
		b.Old, b.Since = m.outdated.task, m.outdated.time
	}
	if !slices.ContainsFunc(f.RecentSpecs(s), func(recent *spec.ServiceSpec) bool { return recent.Task.Equal(t.Spec) }) {
		return b
	}

	restarts := m.Ending != nil || slices.ContainsFunc(live, f.endedOrLost)
	b.Causes = when(restarts, Restart) | f.updatesThatMake(s, t, m, live)
	// A slot with several live tasks is an updater's business too.
	b.Causes |= when(restarts && len(live) > 1, Update)
	if t.Slot == 0 {
		b.Causes |= when(f.nodeNewlySuits(s, t, m.Ending, live), NodeSuits)
	} else if len(live) == 0 && m.Ending == nil && (!b.Causes.Has(Update) || m.outdated.dropped) {
		b.Causes |= when(f.lacksSlot(s, t), Missing)
	}
	b.Causes |= when(m.Ending != nil && f.mayRefill(m.Ending, live), Refill)
	b.onlyDrained = b.Causes == Restart && m.Ending != nil && f.isOnlyDrained(m.Ending.Task)
	return b
}

// isOnlyDrained says that a task's node is drained, and that it has neither ended
// by itself nor lost the node in another way.
func (f *Facts) isOnlyDrained(t *spec.Task) bool {
	return Drained(f.Node(t.Node)) && !Ended(t) && !Ended(Either(f.Task(t.ID), t)) && !f.NodeIsOrWas(t.Node, Away)
}

// causesWithoutSlot is for the new task of a job, or of a service that is gone.
// The rules on jobs say how many there may be.
func (f *Facts) causesWithoutSlot(t *spec.Task) Cause {
	if f.Services.Has(t.Service) {
		return Completion
	}
	return when(f.Rest.Services.Has(t.Service) || f.Rest.Written.Has(t.Service), Missing)
}

func (f *Facts) endedOrLost(t *spec.Task) bool {
	return Ended(Either(f.Task(t.ID), t)) || f.lostNode(t) || f.Evicted(t)
}

func (f *Facts) lostNode(t *spec.Task) bool {
	return t.Node != "" && (f.NodeIsOrWas(t.Node, Lost) || f.displaced.Has(t.ID))
}

// mayRefill says that a slot may get a task whatever its restart policy says. A
// write by a call allows that at any time, and all else only once the slot is empty.
func (f *Facts) mayRefill(end *Ending, live []*spec.Task) bool {
	if len(live) == 0 {
		return f.MayBeForgotten(end)
	}
	return end.Demand != Required && f.PastOf(end.Task.Service).Written > end.Rest
}

// nodeNewlySuits says that a global task is for a node that has none, or that
// took no task until lately.
func (f *Facts) nodeNewlySuits(s *spec.Service, t *spec.Task, end *Ending, live []*spec.Task) bool {
	suits := func(n *spec.Node) bool {
		return slices.ContainsFunc(f.RecentSpecs(s), func(recent *spec.ServiceSpec) bool { return MayTake(n, &recent.Task) })
	}
	switch {
	case !f.NodeIsOrWas(t.Node, suits):
		return false
	case len(live) > 0:
		return slices.ContainsFunc(live, func(o *spec.Task) bool { return f.isBehindItsNode(s, o) })
	}
	return end == nil || OrEmpty(f.Node(t.Node)).Version != end.node
}

// isBehindItsNode says that a global task is outdated, on a node that took no task
// until lately. An update passes such a node by, so it may catch up by itself.
func (f *Facts) isBehindItsNode(s *spec.Service, t *spec.Task) bool {
	takesNone := func(n *spec.Node) bool { return !Takes(n, &s.Spec.Task) }
	return s.Spec.Mode == spec.Global && f.NodeWas(t.Node, takesNone) && f.AgeOf(t, &s.Spec) != evidence.Current
}

// updatesThatMake says which updates may have reached the slot of a new task.
func (f *Facts) updatesThatMake(s *spec.Service, t *spec.Task, m SlotPast, live []*spec.Task) Cause {
	if m.Ending != nil {
		live = lists.With(live, m.Ending.Task)
	}
	picked := f.mayHavePicked(s, m, len(live) == 0)
	pickedEarlier := m.outdated != nil && len(f.OlderSpecs(s.ID)) > 0 && InProgress(new(OrEmpty(f.Rest.Service(s.ID))))
	return f.updatesTo(s, func(want *spec.ServiceSpec) bool {
		madeFor := want.Task.Equal(t.Spec) && (want == &s.Spec || SameEndpointSpec(OrEmpty(t.Endpoint).Spec, want.Endpoint))
		outdated := func(o *spec.Task) bool { return f.mayBeOutdated(o, want) }
		return madeFor && (picked || pickedEarlier && want != &s.Spec || slices.ContainsFunc(live, outdated))
	})
}

// mayHavePicked says that the slot had an outdated task after the service was last
// written. An updater may work from a list that it made when it began.
func (f *Facts) mayHavePicked(s *spec.Service, m SlotPast, empty bool) bool {
	return m.outdated != nil && m.outdated.tick > f.PastOf(s.ID).Written &&
		(m.outdated.tick > f.Rest.Tick || InProgress(s) || empty)
}

// updatesTo gives the updates, to the present spec or an older one, that may be
// at work and have a reason to act.
func (f *Facts) updatesTo(s *spec.Service, hasReason func(*spec.ServiceSpec) bool) Cause {
	past := f.PastOf(s.ID)
	if Paused(s) && past.Touched < f.Rest.Tick && !past.PauseUnsure {
		return 0
	}
	present := hasReason(&s.Spec)
	earlierUpdaterMayWork := past.SettingsUnsure || past.Overtaken > f.Rest.Tick
	older := slices.ContainsFunc(f.OlderSpecs(s.ID), hasReason) || present && earlierUpdaterMayWork
	return when(present, Update) | when(older, OlderUpdate)
}

// mayBeOutdated goes by the task and its node as they are, and as they were at the last rest.
func (f *Facts) mayBeOutdated(t *spec.Task, want *spec.ServiceSpec) bool {
	if f.AgeOf(t, want) != evidence.Current || f.AgeOf(Either(f.Rest.Task(t.ID), t), want) != evidence.Current {
		return true
	}
	return !t.Spec.Equal(&want.Task) && (f.NodeChanged(t.Node) || !f.Rest.Tasks.Has(t.ID))
}

// causesToStop is for a live task that is told to stop or, if next is nil, deleted.
func (f *Facts) causesToStop(old, next *spec.Task) Cause {
	s, t := f.Service(old.Service), Either(next, old)
	if s == nil {
		return ServiceGone
	}
	causes := when(Ended(t), TaskEnded) | when(f.lostNode(t), NodeLost) | when(f.MayMisfit(old, s), Misfit)
	if s.Spec.Mode.IsJob() {
		return causes | when(t.Iteration != s.Iteration, RunOver) | when(f.slotHasCompleted(s, t), Successor)
	}
	m := f.slotOf(t)
	picked := f.mayHavePicked(s, m, false) && m.outdated.task.ID == t.ID
	outdated := func(want *spec.ServiceSpec) bool {
		return picked && want == &s.Spec || f.mayBeOutdated(old, want) || f.mayBeOutdated(t, want)
	}
	causes |= f.updatesTo(s, outdated) | when(f.hasSuccessor(t), Successor) | when(f.isBehindItsNode(s, t), NodeSuits)
	return causes | when(s.Spec.Mode == spec.Replicated && f.isSurplus(s, t, next), Surplus)
}

// hasSuccessor says that another task of the slot is live, or may lately have been.
func (f *Facts) hasSuccessor(t *spec.Task) bool {
	return slices.ContainsFunc(f.Commit.Before.TasksIn(t.Service, store.SlotOf(t)), func(o *spec.Task) bool {
		then := f.Rest.Task(o.ID)
		return o.ID != t.ID && (then == nil || Live(then))
	})
}

func (f *Facts) slotHasCompleted(s *spec.Service, t *spec.Task) bool {
	if Ended(t) || t.Iteration != s.Iteration {
		return false // It has another cause, which spares a large job the search.
	}
	return slices.ContainsFunc(f.TasksOf(s.ID), func(o *spec.Task) bool {
		return o.State == spec.TaskComplete && o.Iteration == t.Iteration && JobSlot(s, o) == JobSlot(s, t)
	})
}

// causesToMark is for a task that is said to run, or to have ended. The rules on
// rejected, orphaned and stopped tasks say more closely when each is right.
func (f *Facts) causesToMark(old, next *spec.Task) Cause {
	if f.WasReported(next.ID, next.State) {
		return Reported
	}
	if !Ended(next) {
		return 0
	}
	s := f.Service(next.Service)
	nodeAway := next.Node != "" && (f.lostNode(next) || f.NodeIsOrWas(next.Node, Away))
	return when(s == nil, ServiceGone) | when(!Live(next), Stopped) | when(nodeAway, NodeLost) |
		when(s != nil && f.MayMisfit(old, s), Misfit)
}

// MayMisfit says that a loop may believe that a task has to leave its node.
func (f *Facts) MayMisfit(t *spec.Task, s *spec.Service) bool {
	misfits := func(n *spec.Node) bool { return n != nil && f.Misfits(t, s, n) }
	return f.LostVolume(t) || t.Node != "" && f.NodeIsOrWas(t.Node, misfits)
}

// Misfits says that a node does not suit a task, or has too little for its tasks.
func (f *Facts) Misfits(t *spec.Task, s *spec.Service, n *spec.Node) bool {
	unwanted := func(want *spec.ServiceSpec) bool { return !MeetsConstraints(&want.Task, n) }
	if !MeetsConstraints(t.Spec, n) || !SupportsPlatform(t.Spec, n) || slices.ContainsFunc(f.RecentSpecs(s), unwanted) {
		return true
	}
	if f.outgrowsGeneric(t, n) {
		return true
	}
	// Tasks that went on a node together fit it together, unless it has shrunk.
	resized := func(was *spec.Node) bool { return OrEmpty(was.Description).Capacity != OrEmpty(n.Description).Capacity }
	// A global task that waits for room is weighed with all that want some.
	counts := func(o *spec.Task) bool { return TakesRoom(o) || !Assigned(t) && !Ended(o) }
	overbookedIn := func(state *store.Store) bool { return LoadOf(state, n, counts).Overbooked() != "" }
	return Reserves(t.Spec) && (f.NodeWas(n.ID, resized) || overbookedIn(f.Commit.Before) || overbookedIn(f.Rest.Store))
}

// outgrowsGeneric says that a task holds some of a generic resource of which the
// node's tasks, as they were lately, hold more than it offers.
func (f *Facts) outgrowsGeneric(t *spec.Task, n *spec.Node) bool {
	if len(t.Generic) == 0 {
		return false
	}
	own := AmountsOf(t.Generic)
	holds := func(r spec.GenericResource) bool { return own[r] > 0 }
	// Tasks may have come and gone since the node changed, and left no trace.
	changed := func(was *spec.Node) bool {
		return !slices.Equal(OrEmpty(was.Description).Generic, OrEmpty(n.Description).Generic)
	}
	return f.NodeWas(n.ID, changed) || slices.ContainsFunc(Overdrawn(f.Commit.Before, n, TakesRoom), holds) ||
		slices.ContainsFunc(Overdrawn(f.Rest.Store, n, TakesRoom), holds)
}

// LostVolume says that a task's volume is gone or drained, or lately was drained.
func (f *Facts) LostVolume(t *spec.Task) bool {
	return slices.ContainsFunc(t.Volumes, func(use spec.VolumeUse) bool {
		v := f.Volume(use.Volume)
		return v == nil || v.Spec.Availability == spec.Drain || f.VolumeWas(v.ID, spec.Drain)
	})
}
