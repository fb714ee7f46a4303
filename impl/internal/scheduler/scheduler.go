// Package scheduler assigns each pending task to a node that it fits, with
// volumes for its mounts, and evicts tasks that no longer fit.
package scheduler

import (
	"slices"
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/impl/internal/queue"
	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// Scheduler is one leader's scheduling loop.
type Scheduler struct {
	nodes map[spec.NodeID]*node
	// ring has the nodes that exist, and next is where the next sample starts.
	ring    []*node
	next    int
	volumes volumes
	// ranking is that of the last demand to have needed one, or nil.
	ranking  *ranking
	failures failures
	// now is the time of the plan that is being made.
	now time.Duration

	pending map[demand]*queue.Set[*store.Task]
	// Each demand in pending is either due or known to be unmet.
	due, unmet queue.Set[demand]
	// roomier are the nodes that may now meet an unmet demand, and suspect those
	// whose tasks may no longer fit.
	roomier, suspect queue.Set[spec.NodeID]
}

// demand is all that a task asks of a node. If one task with it fits nowhere,
// the others need no look.
type demand struct {
	service  spec.ServiceID
	task     *spec.TaskSpec
	endpoint *spec.Endpoint
	// node is set for a global task, and for a plain container.
	node spec.NodeID
	// networkDrivers has spaces between them.
	networkDrivers string
}

func demandOf(t *store.Task) demand {
	return demand{t.Service, t.Spec, t.Endpoint, t.Node, strings.Join(t.NetworkDrivers, " ")}
}

// New returns a scheduler that knows of no object yet.
func New() *Scheduler {
	return &Scheduler{nodes: map[spec.NodeID]*node{}, failures: failures{}, pending: map[demand]*queue.Set[*store.Task]{}}
}

// Observe takes note of a change.
func (s *Scheduler) Observe(c store.Change) {
	switch object := c.Object().(type) {
	case *store.Node:
		if before, after := store.Sides[*store.Node](c); before.Differs(after) {
			s.observeNode(object.ID, after)
		}
	case *store.Service:
		switch before, after := store.Sides[*store.Service](c); {
		case before == nil:
			s.failures[object.ID] = map[spec.NodeID][]*store.Task{}
		case after == nil:
			delete(s.failures, object.ID)
		case before.PlacedAt != after.PlacedAt:
			s.observePlacement(after)
		}
	case *store.Task:
		s.observeTask(store.Sides[*store.Task](c))
	case *store.Volume:
		_, after := store.Sides[*store.Volume](c)
		s.observeVolume(object.ID, after)
	}
}

func (s *Scheduler) observeTask(before, after *store.Task) {
	if before.Live() && before.State == spec.TaskPending {
		s.dequeue(before)
	}
	if after.Live() && after.State == spec.TaskPending {
		s.enqueue(after)
	}
	s.account(before, after)
	s.observeFailure(before, after)
}

func (s *Scheduler) enqueue(t *store.Task) {
	d := demandOf(t)
	if s.pending[d] == nil {
		s.pending[d] = &queue.Set[*store.Task]{}
		s.due.Add(d)
	}
	s.pending[d].Add(t)
}

func (s *Scheduler) dequeue(t *store.Task) {
	d := demandOf(t)
	if s.pending[d].Remove(t); s.pending[d].Len() == 0 {
		delete(s.pending, d)
		s.due.Remove(d)
		s.unmet.Remove(d)
	}
}

// Plan evicts or assigns a batch of tasks, brings the publications of volumes in
// line with them, and reports whether anything was due.
func (s *Scheduler) Plan(tx *store.Tx) bool {
	s.wake()
	if s.due.Len()+s.suspect.Len()+s.volumes.due.Len() == 0 {
		return false
	}
	s.now = tx.Now
	if s.ranking != nil && s.ranking.lapsed(s.now) {
		s.ranking = nil
	}
	defer tx.Rehearse(s.Observe)()
	if s.evict(tx); tx.Len() == 0 {
		s.assign(tx)
	}
	s.volumes.publish(tx)
	return true
}

// wake makes due the unmet demands that something has made room for.
func (s *Scheduler) wake() {
	roomier, volumesFreed := s.roomier.Drain(), s.volumes.freed
	s.volumes.freed = false
	if volumesFreed && s.ranking != nil && len(s.ranking.task.Mounts) > 0 {
		s.ranking = nil
	}
	if len(roomier) == 0 && !volumesFreed {
		return
	}
	for _, d := range slices.Collect(s.unmet.All()) {
		meets := func(id spec.NodeID) bool { return (d.node == "" || d.node == id) && s.fits(d, s.nodes[id]) }
		if volumesFreed && len(d.task.Mounts) > 0 || slices.ContainsFunc(roomier, meets) {
			s.unmet.Remove(d)
			s.due.Add(d)
		}
	}
}

func (s *Scheduler) assign(tx *store.Tx) {
	for s.due.Len() > 0 && tx.Len() < store.BatchSize {
		d := s.due.First()
		n := s.choose(d)
		if n == nil {
			s.due.Remove(d)
			s.unmet.Add(d)
			continue
		}
		before := s.pending[d].First()
		after := *before
		after.State, after.Node = spec.TaskAssigned, tx.Node(n.id).ID
		after.NodeDescribedAt = n.stored.DescribedAt
		after.Volumes, _ = s.volumes.choose(d.task.Mounts, n)
		after.Generic, _ = n.generic.claim(n.description().Generic, d.task.Generic)
		tx.Update(before, &after)
	}
}

// choose returns the best node for a demand, or nil if it fits none.
func (s *Scheduler) choose(d demand) *node {
	if d.node != "" {
		if n := s.nodes[d.node]; s.fits(d, n) {
			return n
		}
		return nil
	}
	if !s.ranking.serves(d) {
		if n := s.sample(d); n != nil {
			return n
		}
		s.ranking = s.rank(d)
	}
	return s.ranking.firstThat(func(n *node) bool { return s.fits(d, n) })
}

// sampleSize is how many nodes a task chooses from, if more have no copy of it.
const sampleSize = 16

// sample spares a small service the look at every node that a ranking costs. It
// returns the least loaded of the next nodes that fit and have no copy, if any.
func (s *Scheduler) sample(d demand) (best *node) {
	if len(placementOf(d.task).Spread) > 0 {
		return nil
	}
	for seen, found := 0, 0; seen < len(s.ring) && found < sampleSize; seen++ {
		s.next = (s.next + 1) % len(s.ring)
		if n := s.ring[s.next]; n.copies[d.service] == 0 && s.failures.shunnedUntil(d.service, n) <= s.now && s.fits(d, n) {
			if found++; best == nil || n.Before(best) {
				best = n
			}
		}
	}
	return best
}

// Alarm reports no timer: a task is retried as soon as a node may take it.
func (*Scheduler) Alarm() (time.Duration, bool) { return 0, false }
