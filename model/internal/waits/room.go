package waits

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// Room counts the addresses that a network hands out unasked: gateways and
// reserved ones are not among them.
type Room struct {
	All, Free int64
	// VIPs, Tasks and Nodes hold the others. If [NodeAttachments] are unknown,
	// Nodes is as many as they can hold.
	VIPs, Tasks, Nodes int64
}

// RoomOn is zero for a network that does not exist or has no subnet.
func (x *Explainer) RoomOn(id spec.NetworkID) Room {
	room, counted := x.Rooms[id]
	if n := x.Network(id); !counted && n != nil && Allocated(n) {
		room = x.countRoom(n)
		x.Rooms[id] = room
	}
	return room
}

func (x *Explainer) countRoom(n *spec.Network) Room {
	room := Room{Nodes: x.hiddenNodeAddresses(n)}
	for _, s := range n.Subnets {
		room.All += Capacity(s)
	}
	for a, holders := range x.Addresses.Get(n.ID).All {
		switch kind := holders[0].Ref.Kind; {
		case !slices.ContainsFunc(n.Subnets, func(s spec.Subnet) bool { return Span(s).Contains(a) && a != s.Gateway }):
		case kind == spec.KindService:
			room.VIPs++
		case kind == spec.KindTask:
			room.Tasks++
		default:
			room.Nodes++
		}
	}
	room.Nodes = max(0, min(room.Nodes, room.All-room.VIPs-room.Tasks))
	room.Free = max(0, room.All-room.VIPs-room.Tasks-room.Nodes)
	return room
}

// hiddenNodeAddresses is how many addresses of a network the nodes may hold unseen.
func (x *Explainer) hiddenNodeAddresses(n *spec.Network) int64 {
	switch {
	case x.Sees(evidence.NodeAttachments):
		return 0
	case store.IsIngress(&n.Spec):
		return int64(x.Nodes.Len())
	}
	if x.nodesOn == nil {
		x.nodesOn = map[spec.NetworkID]map[spec.NodeID]bool{}
		for t := range x.Tasks.Values {
			x.noteNodeOf(t)
		}
	}
	return int64(len(x.nodesOn[n.ID]))
}

func (x *Explainer) noteNodeOf(t *spec.Task) {
	if t.Node == "" || Ended(t) {
		return
	}
	note := func(id spec.NetworkID) {
		if x.nodesOn[id] == nil {
			x.nodesOn[id] = map[spec.NodeID]bool{}
		}
		x.nodesOn[id][t.Node] = true
	}
	for _, a := range t.Attachments {
		note(a.Network)
	}
	if s := x.Service(t.Service); s != nil && AwaitsAddresses(t) {
		for _, ref := range slices.Concat(t.Spec.Networks, s.Spec.LegacyNetworks) {
			note(ref.Network)
		}
	}
}
