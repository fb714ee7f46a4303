package allocator

import (
	"maps"
	"slices"

	"github.com/swarmspec/swarmspec/impl/internal/queue"
	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

func (a *Allocator) observeNode(before, after *store.Node) {
	if before != nil {
		a.holdAll(before.Attachments, false)
		a.register(before, (*queue.Set[spec.Ref]).Remove)
		a.waiting.leave(before.Ref())
	}
	if after != nil {
		a.holdAll(after.Attachments, true)
		a.register(after, (*queue.Set[spec.Ref]).Add)
		a.due.Add(after.Ref())
	}
}

// register adds a node to, or removes it from, the lists of its networks.
func (a *Allocator) register(n *store.Node, edit func(*queue.Set[spec.Ref], spec.Ref)) {
	for _, attachment := range n.Attachments {
		if network := a.addresses[attachment.Network]; network != nil {
			edit(&network.nodes, n.Ref())
		}
	}
}

// countOnNode makes a node due when its first task on a network comes, or its
// last one goes.
func (a *Allocator) countOnNode(t *store.Task, delta int) {
	counts := a.tasksOn[t.Node]
	for _, attachment := range t.Attachments {
		if n := counts.Add(attachment.Network, delta); n == 0 || n == delta {
			a.due.Add(store.RefTo(spec.KindNode, t.Node))
		}
	}
	a.tasksOn[t.Node] = counts
	if len(counts) == 0 {
		delete(a.tasksOn, t.Node)
	}
}

// allocateNode attaches a node to the ingress network and to those of its
// tasks. Each attachment stands alone: one full network holds up no other.
func (a *Allocator) allocateNode(tx *store.Tx, n *store.Node) {
	wanted := append(slices.Collect(maps.Keys(a.tasksOn[n.ID])), tx.Ingress())
	slices.Sort(wanted)
	var attachments []spec.Attachment
	for _, id := range slices.Compact(wanted) {
		if !tx.Network(id).Allocated() {
			continue
		}
		if tx.Network(id).Spec.Driver != "" {
			continue // Only the overlay driver needs an address on each node.
		}
		if i := slices.IndexFunc(n.Attachments, func(x spec.Attachment) bool { return x.Network == id }); i >= 0 {
			attachments = append(attachments, n.Attachments[i])
		} else if addr, blocked := a.pickAddress(tx, id); blocked == none {
			attachments = append(attachments, spec.Attachment{Network: id, Address: addr})
		} else {
			a.waiting.enter(n.Ref(), blocked)
		}
	}
	if !slices.EqualFunc(attachments, n.Attachments, spec.Attachment.Equal) {
		after := *n
		after.Attachments = attachments
		tx.Update(n, &after)
	}
}
