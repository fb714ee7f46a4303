// Package allocator gives subnets to networks, ports and VIPs to services, and
// addresses to tasks and nodes.
//
// Its pools mirror the store and change only by observing it. So an allocation
// takes effect with its commit or not at all, and a new leader has seen all
// that is held before it decides anything.
package allocator

import (
	"time"

	"github.com/swarmspec/swarmspec/impl/internal/pool"
	"github.com/swarmspec/swarmspec/impl/internal/queue"
	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// Allocator is one leader's allocation loop.
type Allocator struct {
	subnets   subnets
	vxlans    pool.Pool[uint32]
	addresses map[spec.NetworkID]*addresses
	ports     ports
	// tasksOn counts each node's unended tasks by network.
	tasksOn map[spec.NodeID]store.Counts[spec.NetworkID]

	due queue.Set[spec.Ref]
	// allNodesDue is set by a new ingress network.
	allNodesDue bool
	waiting     waitingRoom
}

// New returns an allocator that knows of no object yet.
func New(cluster spec.ClusterConfig) *Allocator {
	return &Allocator{
		subnets:   subnets{pool: cluster.Pool.Masked(), bits: cluster.SubnetBits},
		addresses: map[spec.NetworkID]*addresses{},
		tasksOn:   map[spec.NodeID]store.Counts[spec.NetworkID]{},
	}
}

// Observe takes note of a change.
func (a *Allocator) Observe(c store.Change) {
	switch c.Object().(type) {
	case *store.Network:
		a.observeNetwork(store.Sides[*store.Network](c))
	case *store.Service:
		a.observeService(store.Sides[*store.Service](c))
	case *store.Task:
		a.observeTask(store.Sides[*store.Task](c))
	case *store.Node:
		a.observeNode(store.Sides[*store.Node](c))
	}
}

// reconsider drops the reason why an object waited, since it has changed.
func (a *Allocator) reconsider(ref spec.Ref, due bool) {
	a.waiting.leave(ref)
	if due {
		a.due.Add(ref)
	}
}

// Plan decides on a batch of objects, and reports whether any was due.
func (a *Allocator) Plan(tx *store.Tx) bool {
	a.wake()
	if a.allNodesDue {
		a.allNodesDue = false
		for _, node := range tx.List(spec.KindNode) {
			a.due.Add(node.Ref())
		}
	}
	batch := a.due.Take(store.BatchSize)
	if len(batch) == 0 {
		return false
	}
	defer tx.Rehearse(a.Observe)()
	for _, ref := range batch {
		var blocked obstacle
		switch object := tx.Get(ref).(type) {
		case *store.Network:
			blocked = a.allocateNetwork(tx, object)
		case *store.Service:
			blocked = a.allocateService(tx, object)
		case *store.Task:
			blocked = a.allocateTask(tx, object)
		case *store.Node:
			a.allocateNode(tx, object)
		}
		if blocked != none {
			a.waiting.enter(ref, blocked)
		}
	}
	return true
}

// Alarm reports no timer: what waits is retried as soon as its obstacle moves.
func (*Allocator) Alarm() (time.Duration, bool) { return 0, false }
