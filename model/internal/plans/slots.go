package plans

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/spec"
)

// Slot is a filled slot of a replicated service, as scaling sees it.
type Slot struct {
	Number uint64
	// Node is that of its one live task or, if it has none, of its last. It is
	// empty if there is no such node, or if several tasks are live.
	Node    spec.NodeID
	Running bool
}

// SlotPlan says how a service may get from its filled slots to its replicas.
type SlotPlan struct {
	filled   []Slot
	replicas uint64
	// highest is the last slot that scale-up takes.
	highest uint64
}

// PlanSlots takes the number of replicas and the filled slots.
func PlanSlots(replicas uint64, filled []Slot) SlotPlan {
	byNumber := func(a, b Slot) int { return cmp.Compare(a.Number, b.Number) }
	p := SlotPlan{filled: slices.SortedFunc(slices.Values(filled), byNumber), replicas: replicas}
	p.highest = p.highestAdded()
	return p
}

// Add yields the slots that scale-up takes: the lowest that are not filled.
func (p SlotPlan) Add() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for number := uint64(1); number <= p.highest; number++ {
			if Adds(p, number) && !yield(number) {
				return
			}
		}
	}
}

// Adds reports whether scale-up takes a slot.
func Adds(p SlotPlan, number uint64) bool {
	return 1 <= number && number <= p.highest && !Fills(p, number)
}

func (p SlotPlan) highestAdded() uint64 {
	if p.replicas <= uint64(len(p.filled)) {
		return 0
	}
	highest := p.replicas - uint64(len(p.filled))
	for _, s := range p.filled {
		if s.Number <= highest && highest < math.MaxUint64 {
			highest++
		}
	}
	return highest
}

// Fills reports whether a slot is among the filled ones.
func Fills(p SlotPlan, number uint64) bool {
	_, found := slices.BinarySearchFunc(p.filled, number, func(s Slot, n uint64) int { return cmp.Compare(s.Number, n) })
	return found
}

// Drop is how many slots scale-down empties.
func (p SlotPlan) Drop() int {
	return len(p.filled) - int(min(p.replicas, uint64(len(p.filled))))
}

// Balanced reports whether scale-down may drop exactly these slots. Slots
// without a node go first; of the others, none leaves its node two or more
// copies below another.
func (p SlotPlan) Balanced(victims []uint64) bool {
	dropped, kept := Split(p, victims)
	if len(dropped) != len(victims) || len(dropped) != p.Drop() {
		return false
	}
	left := Copies(kept)
	most := 0
	for _, count := range left {
		most = max(most, count)
	}
	allHaveNodes := left[""] == 0
	return lists.Every(dropped, func(s Slot) bool { return s.Node == "" || allHaveNodes && left[s.Node] >= most-1 })
}

// Preferred reports whether the victims are balanced, and no running one could
// be swapped for a slot that is not running without losing the balance.
func (p SlotPlan) Preferred(victims []uint64) bool {
	if !p.Balanced(victims) {
		return false
	}
	dropped, kept := Split(p, victims)
	// Slots on one node are alike, so one of each will do.
	running, idle := map[spec.NodeID]uint64{}, map[spec.NodeID]uint64{}
	for _, s := range dropped {
		if s.Running {
			running[s.Node] = s.Number
		}
	}
	for _, s := range kept {
		if !s.Running {
			idle[s.Node] = s.Number
		}
	}
	for spared := range maps.Values(running) {
		for instead := range maps.Values(idle) {
			swapped := slices.Clone(victims)
			swapped[slices.Index(swapped, spared)] = instead
			if p.Balanced(swapped) {
				return false
			}
		}
	}
	return true
}

// Split divides the filled slots into the victims and the rest.
func Split(p SlotPlan, victims []uint64) (dropped, kept []Slot) {
	victims = slices.Sorted(slices.Values(victims))
	for _, s := range p.filled {
		if _, found := slices.BinarySearch(victims, s.Number); found {
			dropped = append(dropped, s)
		} else {
			kept = append(kept, s)
		}
	}
	return dropped, kept
}

// Copies counts the slots on each node.
func Copies(slots []Slot) map[spec.NodeID]int {
	count := map[spec.NodeID]int{}
	for _, s := range slots {
		count[s.Node]++
	}
	return count
}
