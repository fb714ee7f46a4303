package store

import (
	"slices"
	"strconv"
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// BatchSize is about how many decisions a loop puts in one transaction.
const BatchSize = 128

// Change is one write. Old is nil for a creation, and New for a deletion.
type Change struct{ Old, New Object }

// Object is the newest side of the change that exists.
func (c Change) Object() Object {
	if c.New != nil {
		return c.New
	}
	return c.Old
}

// Sides returns both sides of a change to a T. Either may be nil.
func Sides[T Object](c Change) (before, after T) {
	before, _ = c.Old.(T)
	after, _ = c.New.(T)
	return before, after
}

// Tx is a batch of writes, with the premises that they were decided on. It
// commits as a whole, and only if they all still hold. Every object that its
// typed getters return, or fail to find, is a premise; what is read through the
// embedded view is not. It does not see its own writes, and writes an object at
// most once.
type Tx struct {
	*View
	store *Store

	readAt   spec.Revision
	readTime time.Duration
	premises []premise
	checks   []func(*View) bool
	changes  []Change
	merges   []merge
	rehearse func(Change)
}

type premise struct {
	ref    spec.Ref
	object Object
}

type merge struct {
	change int
	onto   func(current *Service) *Service
}

func read[T Object](tx *Tx, ref spec.Ref) T {
	object := tx.Get(ref)
	if n := len(tx.premises); n == 0 || tx.premises[n-1].ref != ref {
		tx.premises = append(tx.premises, premise{ref, object})
	}
	typed, _ := object.(T)
	return typed
}

// Service returns a service, or nil.
func (tx *Tx) Service(id spec.ServiceID) *Service {
	return read[*Service](tx, RefTo(spec.KindService, id))
}

// Network returns a network, or nil.
func (tx *Tx) Network(id spec.NetworkID) *Network {
	return read[*Network](tx, RefTo(spec.KindNetwork, id))
}

// Task returns a task, or nil.
func (tx *Tx) Task(id spec.TaskID) *Task { return read[*Task](tx, RefTo(spec.KindTask, id)) }

// Node returns a node, or nil.
func (tx *Tx) Node(id spec.NodeID) *Node { return read[*Node](tx, RefTo(spec.KindNode, id)) }

// Volume returns a volume, or nil.
func (tx *Tx) Volume(id spec.VolumeID) *Volume { return read[*Volume](tx, RefTo(spec.KindVolume, id)) }

// Assume makes a premise of an object that the caller knew already.
func (tx *Tx) Assume(object Object) { tx.premises = append(tx.premises, premise{object.Ref(), object}) }

// Require adds a premise that is not about one object.
func (tx *Tx) Require(holds func(*View) bool) { tx.checks = append(tx.checks, holds) }

// NewID returns an ID that the store has never given out.
func (tx *Tx) NewID(kind spec.Kind) spec.ID {
	var buffer [32]byte
	return spec.ID(strconv.AppendUint(append(buffer[:0], kind...), tx.store.lastID.Add(1), 10))
}

// Len is the number of writes so far.
func (tx *Tx) Len() int { return len(tx.changes) }

// Create writes a new object.
func (tx *Tx) Create(object Object) { tx.Update(nil, object) }

// Delete deletes an object as it was read.
func (tx *Tx) Delete(object Object) { tx.Update(object, nil) }

// Update replaces an object as it was read.
func (tx *Tx) Update(before, after Object) {
	tx.changes = append(tx.changes, Change{before, after})
	if tx.rehearse != nil {
		tx.rehearse(Change{before, after})
	}
}

// Merge is Update for a write that can survive a version conflict: onto then
// repeats it on the current service, or returns nil if it no longer applies.
func (tx *Tx) Merge(before, after *Service, onto func(current *Service) *Service) {
	tx.merges = append(tx.merges, merge{len(tx.changes), onto})
	tx.Update(before, after)
}

// Rehearse shows each write to observe as it is made, so that a loop's later
// decisions allow for its earlier ones. The function that it returns shows them
// undone. A loop's memory thus changes for good only through commits, and
// cannot drift from the store when one fails.
func (tx *Tx) Rehearse(observe func(Change)) (rewind func()) {
	first := len(tx.changes)
	tx.rehearse = observe
	return func() {
		tx.rehearse = nil
		for _, c := range slices.Backward(tx.changes[first:]) {
			observe(Change{Old: c.New, New: c.Old})
		}
	}
}

// holds reports whether the transaction may commit, after merging what it can.
func (tx *Tx) holds() bool {
	if tx.Now != tx.readTime {
		return false
	}
	if tx.Revision == tx.readAt {
		return true
	}
	if tx.store.configuredAt > tx.readAt {
		return false
	}
	mergeable := make(map[spec.Ref]bool, len(tx.merges))
	for _, m := range tx.merges {
		ref := tx.changes[m.change].Old.Ref()
		mergeable[ref] = true
		if current, _ := tx.Get(ref).(*Service); current != nil {
			if merged := m.onto(current); merged != nil {
				tx.changes[m.change] = Change{current, merged}
			}
		}
	}
	for _, c := range tx.changes {
		if tx.Get(c.Object().Ref()) != c.Old {
			return false
		}
	}
	for _, p := range tx.premises {
		if !mergeable[p.ref] && tx.Get(p.ref) != p.object {
			return false
		}
	}
	return !slices.ContainsFunc(tx.checks, func(holds func(*View) bool) bool { return !holds(tx.View) })
}
