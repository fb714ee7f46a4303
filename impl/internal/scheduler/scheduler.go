// Package scheduler assigns each pending task to the least loaded node that is
// ready, active and free of the task's host ports.
package scheduler

import (
	"time"

	"github.com/swarmspec/swarmspec/impl/internal/queue"
	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// Scheduler is one leader's scheduling loop.
type Scheduler struct {
	nodes    map[spec.NodeID]*node
	eligible queue.Heap[*node]
	pending  map[demand]*queue.Set[*store.Task]
	// Each demand in pending is either due or known to be unmet.
	due, unmet queue.Set[demand]
}

// demand is all that a task asks of a node. If one task with it fits nowhere,
// the others need no look.
type demand struct {
	endpoint *spec.Endpoint
	// node is set for a global task.
	node spec.NodeID
}

type node struct {
	queue.Place[*node]
	id        spec.NodeID
	eligible  bool
	tasks     int
	hostPorts store.Counts[store.PortNumber]
}

func (n *node) Before(other *node) bool {
	return n.tasks < other.tasks || n.tasks == other.tasks && n.id < other.id
}

func namedHostPort(p spec.Port) bool { return p.Mode == spec.PublishHost && p.Published != 0 }

func (n *node) meets(d demand) bool {
	for _, p := range store.EndpointOf(d.endpoint).Ports {
		if namedHostPort(p) && n.hostPorts[store.NumberOf(p)] > 0 {
			return false
		}
	}
	return n.eligible
}

// New returns a scheduler that knows of no object yet.
func New() *Scheduler {
	return &Scheduler{nodes: map[spec.NodeID]*node{}, pending: map[demand]*queue.Set[*store.Task]{}}
}

// Observe takes note of a change.
func (s *Scheduler) Observe(c store.Change) {
	switch object := c.Object().(type) {
	case *store.Node:
		_, after := store.Sides[*store.Node](c)
		if n := s.node(object.ID); n.eligible != after.Eligible() {
			n.eligible = after.Eligible()
			s.retry()
		}
		s.rank(s.node(object.ID))
	case *store.Task:
		s.observeTask(store.Sides[*store.Task](c))
	}
}

func (s *Scheduler) observeTask(before, after *store.Task) {
	if before.Live() && before.State == spec.TaskPending {
		s.dequeue(before)
	}
	if after.Live() && after.State == spec.TaskPending {
		s.enqueue(after)
	}
	switch was, is := before.Dispatched() && before.Unended(), after.Dispatched() && after.Unended(); {
	case is && !was:
		s.occupy(after, +1)
	case was && !is:
		s.occupy(before, -1)
	}
}

func (s *Scheduler) enqueue(t *store.Task) {
	d := demand{t.Endpoint, t.Node}
	if s.pending[d] == nil {
		s.pending[d] = &queue.Set[*store.Task]{}
		s.due.Add(d)
	}
	s.pending[d].Add(t)
}

func (s *Scheduler) dequeue(t *store.Task) {
	d := demand{t.Endpoint, t.Node}
	if s.pending[d].Remove(t); s.pending[d].Len() == 0 {
		delete(s.pending, d)
		s.due.Remove(d)
		s.unmet.Remove(d)
	}
}

func (s *Scheduler) occupy(t *store.Task, delta int) {
	n := s.node(t.Node)
	n.tasks += delta
	for _, p := range store.EndpointOf(t.Endpoint).Ports {
		if namedHostPort(p) && n.hostPorts.Add(store.NumberOf(p), delta) == 0 {
			s.retry()
		}
	}
	s.rank(n)
}

func (s *Scheduler) node(id spec.NodeID) *node {
	n := s.nodes[id]
	if n == nil {
		n = &node{id: id}
		s.nodes[id] = n
	}
	return n
}

func (s *Scheduler) rank(n *node) {
	if n.eligible {
		s.eligible.Put(n)
		return
	}
	s.eligible.Remove(n)
	if n.tasks == 0 {
		delete(s.nodes, n.id)
	}
}

func (s *Scheduler) retry() {
	for _, d := range s.unmet.Drain() {
		s.due.Add(d)
	}
}

// Plan assigns a batch of tasks, and reports whether any was due.
func (s *Scheduler) Plan(tx *store.Tx) bool {
	if s.due.Len() == 0 {
		return false
	}
	defer tx.Rehearse(s.Observe)()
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
		tx.Update(before, &after)
	}
	return true
}

func (s *Scheduler) choose(d demand) *node {
	if d.node != "" {
		if n := s.nodes[d.node]; n != nil && n.meets(d) {
			return n
		}
		return nil
	}
	n, _ := s.eligible.FirstThat(func(n *node) bool { return n.meets(d) })
	return n
}

// Alarm reports no timer: a task is retried as soon as a node may take it.
func (*Scheduler) Alarm() (time.Duration, bool) { return 0, false }
