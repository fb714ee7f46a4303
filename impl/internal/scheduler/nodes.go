package scheduler

import (
	"slices"

	"github.com/swarmspec/swarmspec/impl/internal/constraint"
	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// node is a node with what its tasks take of it.
type node struct {
	id spec.NodeID
	// stored is nil once the node is removed.
	stored *store.Node

	tasks     int
	hostPorts store.Counts[store.PortNumber]
	reserved  spec.Resources
	generic   holdings
	// copies counts only the tasks that are to stay.
	copies store.Counts[spec.ServiceID]
	// leaf is its place in the ranking, if there is one.
	leaf branch
}

func (n *node) Before(other *node) bool {
	return n.tasks < other.tasks || n.tasks == other.tasks && n.id < other.id
}

func (n *node) description() *spec.NodeDescription { return constraint.Describe(&n.stored.Node) }

func placementOf(t *spec.TaskSpec) spec.Placement {
	if t.Placement == nil {
		return spec.Placement{}
	}
	return *t.Placement
}

func namedHostPort(p spec.Port) bool { return p.Mode == spec.PublishHost && p.Published != 0 }

// fits reports whether a node, which may be nil, can take one more task of a
// demand.
func (s *Scheduler) fits(d demand, n *node) bool {
	if n == nil || !n.suits(d.task) || !n.hasRoom(d) {
		return false
	}
	if !n.hasPlugins(d) {
		return false
	}
	_, served := s.volumes.choose(d.task.Mounts, n)
	return served
}

// suits is the part of fitting that other tasks have no part in.
func (n *node) suits(t *spec.TaskSpec) bool {
	return n.stored.Eligible() && constraint.Met(t.Placement, &n.stored.Node) && constraint.Supported(t.Placement, &n.stored.Node)
}

func (n *node) hasRoom(d demand) bool {
	for _, p := range store.EndpointOf(d.endpoint).Ports {
		if namedHostPort(p) && n.hostPorts[store.NumberOf(p)] > 0 {
			return false
		}
	}
	if limit := placementOf(d.task).MaxPerNode; limit > 0 && uint64(n.copies[d.service]) >= limit {
		return false
	}
	if _, enough := n.generic.claim(n.description().Generic, d.task.Generic); !enough {
		return false
	}
	return covers(minus(n.description().Capacity, n.reserved), d.task.Reservations)
}

// covers reports whether what is left of a node, which may be less than nothing,
// is enough for a reservation.
func covers(left, wanted spec.Resources) bool {
	return wanted.NanoCPUs <= max(left.NanoCPUs, 0) && wanted.Memory <= max(left.Memory, 0)
}

func minus(a, b spec.Resources) spec.Resources {
	return spec.Resources{NanoCPUs: a.NanoCPUs - b.NanoCPUs, Memory: a.Memory - b.Memory}
}

func (s *Scheduler) observeNode(id spec.NodeID, current *store.Node) {
	n := s.node(id)
	switch {
	case n.stored == nil:
		s.ring = append(s.ring, n)
	case current == nil:
		s.ring = slices.DeleteFunc(s.ring, func(other *node) bool { return other == n })
	}
	n.stored, s.ranking = current, nil
	s.roomier.Add(id)
	s.suspect.Add(id)
	s.file(n)
}

// account follows what a task takes of its node.
func (s *Scheduler) account(before, after *store.Task) {
	room := difference(occupies(before), occupies(after))
	copies := difference(occupies(before) && before.Live(), occupies(after) && after.Live())
	if room == 0 && copies == 0 {
		return
	}
	t := after
	if !occupies(after) {
		t = before
	}
	n := s.node(t.Node)
	n.copies.Add(t.Service, copies)
	if room != 0 {
		n.occupy(t, room)
		s.volumes.use(t, room)
	}
	if room < 0 || copies < 0 {
		s.roomier.Add(n.id)
	}
	s.file(n)
}

// occupies reports whether a task holds its host ports, reservations and
// volumes. It does so until it has ended, even if it was told to stop.
func occupies(t *store.Task) bool { return t.Dispatched() && t.Unended() }

func difference(was, is bool) int {
	switch {
	case is && !was:
		return +1
	case was && !is:
		return -1
	}
	return 0
}

func (n *node) occupy(t *store.Task, delta int) {
	n.tasks += delta
	n.generic.add(t.Generic, delta)
	n.reserved.NanoCPUs += int64(delta) * t.Spec.Reservations.NanoCPUs
	n.reserved.Memory += int64(delta) * t.Spec.Reservations.Memory
	for _, p := range store.EndpointOf(t.Endpoint).Ports {
		if namedHostPort(p) {
			n.hostPorts.Add(store.NumberOf(p), delta)
		}
	}
}

func (s *Scheduler) node(id spec.NodeID) *node {
	n := s.nodes[id]
	if n == nil {
		n = &node{id: id}
		s.nodes[id] = n
	}
	return n
}

// file moves a node that has changed in the ranking, or forgets it.
func (s *Scheduler) file(n *node) {
	s.ranking.move(n)
	if n.stored == nil && n.tasks == 0 {
		delete(s.nodes, n.id)
	}
}
