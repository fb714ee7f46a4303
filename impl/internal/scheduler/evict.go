package scheduler

import (
	"slices"

	"github.com/swarmspec/swarmspec/impl/internal/constraint"
	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// evict rejects the tasks of suspect nodes that no longer fit there, and leaves
// it to their restart policies to replace them. A node stays suspect until a
// look finds nothing to reject.
func (s *Scheduler) evict(tx *store.Tx) {
	for _, id := range s.suspect.Drain() {
		misfits := s.misfits(tx, id)
		for _, t := range misfits {
			reason := "assigned node no longer meets constraints"
			if onDrainedVolume(tx, t) {
				reason = "a volume of the task is drained"
			}
			tx.Update(t, t.WithState(spec.TaskRejected, tx.Now).WithError(reason))
		}
		if len(misfits) > 0 {
			tx.Node(id) // The verdict rests on the node.
			s.suspect.Add(id)
		}
	}
}

// observePlacement suspects the nodes that a service's new placement shuts out.
// If it is a task's own placement come back, no update would move that task.
func (s *Scheduler) observePlacement(service *store.Service) {
	for _, n := range s.ring {
		if n.copies[service.ID] > 0 && !constraint.Met(service.Spec.Task.Placement, &n.stored.Node) {
			s.suspect.Add(n.id)
		}
	}
}

// misfits lets the oldest tasks have what is left of a node that has shrunk. A
// node that takes no new tasks is held to neither its size nor constraints.
func (s *Scheduler) misfits(tx *store.Tx, id spec.NodeID) (misfits []*store.Task) {
	n := s.nodes[id]
	if n == nil || n.stored == nil || n.tasks == 0 {
		return nil
	}
	left := n.description().Capacity
	var kept holdings
	for _, t := range tx.TasksOn(id) {
		switch {
		case !t.Live() || !occupies(t):
		case onDrainedVolume(tx, t):
			misfits = append(misfits, t)
		case n.stored.Eligible() && (!covers(left, t.Spec.Reservations) || unwelcome(tx, t, n.stored)):
			misfits = append(misfits, t)
		case n.stored.Eligible() && !kept.leaves(n.description().Generic, t.Generic):
			misfits = append(misfits, t)
		default:
			kept.add(t.Generic, +1)
			left = minus(left, t.Spec.Reservations)
		}
	}
	return misfits
}

func onDrainedVolume(tx *store.Tx, t *store.Task) bool {
	return slices.ContainsFunc(t.Volumes, func(use spec.VolumeUse) bool {
		v := tx.Volume(use.Volume)
		return v != nil && v.Spec.Availability == spec.Drain
	})
}

// unwelcome goes by the service's constraints, since a task outlives a change of
// those that does not move it. The orchestrator stops global tasks itself.
func unwelcome(tx *store.Tx, t *store.Task, n *store.Node) bool {
	s, _ := tx.Get(store.RefTo(spec.KindService, t.Service)).(*store.Service)
	if s == nil || t.Global || constraint.Met(s.Spec.Task.Placement, &n.Node) {
		return false
	}
	tx.Assume(s)
	return n.ChangedUnder(t, s) || !constraint.Met(t.Spec.Placement, &n.Node)
}
