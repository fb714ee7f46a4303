package model

import (
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// taskWritten judges one task's step. Either side may be nil.
func (j *judge) taskWritten(old, next *spec.Task) {
	if next == nil {
		j.taskDeleted(old)
		return
	}
	if old != nil {
		j.monotonic(old, next)
		if !ended(next) {
			j.attachmentsKept(taskRef(next.ID), old.Attachments, next.Attachments, func(spec.Attachment) bool { return true })
		}
	}

	switch born, wasNew := j.born.lookup(next.ID); {
	case next.State == spec.TaskNew:
		if !wasNew {
			j.born = j.born.with(next.ID, j.tick)
		}
	case wasNew || old == nil:
		j.born = j.born.without(next.ID)
		if !wasNew {
			// It was made and allocated from one view, of unknown age.
			born = j.rest.tick
		}
		if !ended(next) {
			j.taskAllocated(next, born)
		}
	}
	if assigned(next) && !ended(next) && (old == nil || !assigned(old)) && j.target.Can(spec.Log) {
		if j.taskAssigned(next); !live(next) {
			j.stillborn = j.stillborn.including(next.ID)
		}
	}
	if old != nil {
		j.taskMoved(old, next)
	}
}

// taskAssigned judges the choice of a node, as far as every view agrees on it.
func (j *judge) taskAssigned(t *spec.Task) {
	n, then := j.cluster.Node(t.Node), j.rest.cluster.Node(t.Node)
	if j.broken(spec.RuleTasksScheduled, eligible(n) || n == nil || then == nil || n.Version != then.Version) {
		j.violate(spec.RuleTasksScheduled, "task %s was assigned to node %s, which is %s and set to %s",
			j.cluster.taskName(t), n.ID, n.State, n.Spec.Availability).about(taskRef(t.ID), nodeRef(n.ID))
	}
	for _, p := range orEmpty(t.Endpoint).Ports {
		if ingressPort(p) || p.Published == 0 {
			continue
		}
		rival := first(j.cluster.tasksOn(t.Node), func(o *spec.Task) bool {
			return o.ID != t.ID && assigned(o) && live(o) && !ended(o) &&
				slices.ContainsFunc(orEmpty(o.Endpoint).Ports, func(q spec.Port) bool { return !ingressPort(q) && numberOf(q) == numberOf(p) })
		})
		if rival != nil && live(t) {
			j.violate(spec.RuleTasksScheduled, "task %s was assigned to node %s, where %s has its host port %s",
				j.cluster.taskName(t), t.Node, j.cluster.taskName(rival), numberOf(p)).about(taskRef(t.ID), taskRef(rival.ID))
			return
		}
	}
}

func (j *judge) monotonic(old, next *spec.Task) {
	flaw := ""
	switch {
	case next.State < old.State || next.State == spec.TaskRemove:
		flaw = "went from " + old.State.String() + " to " + next.State.String()
	case next.Desired < old.Desired:
		flaw = "went from desired " + old.Desired.String() + " to " + next.Desired.String()
	case next.Service != old.Service || next.Slot != old.Slot:
		flaw = "changed its service or slot"
	case old.Node != "" && next.Node != old.Node:
		flaw = "left node " + string(old.Node)
	case !next.Spec.Equal(old.Spec):
		flaw = "changed its spec"
	}
	if j.broken(spec.RuleTasksMonotonic, flaw == "") {
		j.violate(spec.RuleTasksMonotonic, "task %s %s", j.cluster.taskName(old), flaw).about(taskRef(old.ID))
	}
}

// mayHaveStarted says whether a node was ever asked to run the task, or says
// that it does.
func (s *State) mayHaveStarted(t *spec.Task) bool {
	return assigned(t) && (t.State > spec.TaskAssigned || !s.stillborn.has(t.ID))
}

func (j *judge) taskDeleted(t *spec.Task) {
	started := j.mayHaveStarted(t)
	j.born, j.stillborn = j.born.without(t.ID), j.stillborn.without(t.ID)
	j.taskGone(t)
	n := j.cluster.Node(t.Node)
	// A new leader holds a node unknown for a moment; one that was ready is up.
	was := orEmpty(j.rest.cluster.Node(t.Node)).State
	if !started || n == nil || n.State == spec.NodeDown || n.State == spec.NodeUnknown && was != spec.NodeReady {
		return
	}
	// A loop may believe the node to be down still.
	mayBeDown := j.rest.lost.has(n.ID) || was == spec.NodeDown
	if j.broken(spec.RuleSlotsStopBeforeDelete, ended(t) || mayBeDown) {
		j.violate(spec.RuleSlotsStopBeforeDelete, "task %s was deleted while %s on node %s",
			j.cluster.taskName(t), t.State, n.ID).about(taskRef(t.ID))
	}
}

// nodeWritten judges a change to a node. Either side may be nil.
func (j *judge) nodeWritten(old, next *spec.Node) {
	if old != nil && next != nil {
		j.nodeAttachmentsKept(old, next)
		if old.State == next.State && old.Spec == next.Spec {
			return
		}
	}
	j.allUnchecked, j.window.scaling, j.window.rollout = true, nil, nil
	id := either(next, old).ID
	if next == nil || next.State == spec.NodeDown {
		j.rest.lost = j.rest.lost.including(id)
		j.endStream(id)
	}
	if unfit(next) {
		for _, t := range j.cluster.tasksOn(id) {
			if live(t) {
				j.taskEnded(t)
			}
		}
	}
}
