package orchestrator

import (
	"maps"
	"slices"

	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// slotKey is a number in a replicated service, and a node in a global one.
type slotKey struct {
	number uint64
	node   spec.NodeID
}

func keyOf(t *store.Task) slotKey {
	if t.Global || t.Service == plainContainers {
		return slotKey{node: t.Node}
	}
	return slotKey{number: t.Slot}
}

type slot struct {
	slotKey
	// tasks has the oldest first.
	tasks []*store.Task
	alarm alarm
	seat  seat
	phase phase
}

// slots are those of one service. Numbers are taken from the lowest up, so they
// index a slice, which a large service walks in order where a map would miss
// the cache.
type slots struct {
	byNumber []*slot
	numbered int
	byNode   map[spec.NodeID]*slot
}

func (s *slots) len() int { return s.numbered + len(s.byNode) }

func (s *slots) get(key slotKey) *slot {
	switch {
	case key.node != "":
		return s.byNode[key.node]
	case key.number < uint64(len(s.byNumber)):
		return s.byNumber[key.number]
	}
	return nil
}

func (s *slots) add(sl *slot) {
	if sl.node != "" {
		if s.byNode == nil {
			s.byNode = map[spec.NodeID]*slot{}
		}
		s.byNode[sl.node] = sl
		return
	}
	for uint64(len(s.byNumber)) <= sl.number {
		s.byNumber = append(s.byNumber, nil)
	}
	s.byNumber[sl.number] = sl
	s.numbered++
}

func (s *slots) remove(key slotKey) {
	if key.node != "" {
		delete(s.byNode, key.node)
	} else if s.get(key) != nil {
		s.byNumber[key.number] = nil
		s.numbered--
	}
}

// all yields the slots by node, and then by number.
func (s *slots) all(yield func(*slot) bool) {
	for _, node := range slices.Sorted(maps.Keys(s.byNode)) {
		if !yield(s.byNode[node]) {
			return
		}
	}
	for _, sl := range s.byNumber {
		if sl != nil && !yield(sl) {
			return
		}
	}
}
