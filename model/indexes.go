package model

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// The indexes of a Cluster let a rule ask "who else has this?" without a scan.
// They record every claimant, so a cluster that breaks a rule is still told
// truthfully.

func (c *Cluster) reindex(e edit) {
	c.reindexName(e)
	c.reindexAddresses(e)
	switch e.ref.Kind {
	case spec.KindService:
		c.reindexPorts(spec.ServiceID(e.ref.ID), e.old.Service, e.new.Service)
		if e.deleted() && !e.created() {
			c.depart(e.old.Service)
		}
	case spec.KindTask:
		c.reindexTask(e.old.Task, e.new.Task)
	case spec.KindNetwork:
		if c.ingress == "" && !e.deleted() && isIngress(&e.new.Network.Spec) {
			c.ingress = e.new.Network.ID
		} else if e.deleted() && spec.ID(c.ingress) == e.ref.ID {
			c.ingress = orEmpty(c.networks.first(func(n *spec.Network) bool { return isIngress(&n.Spec) })).ID
		}
	}
}

func nameKey(kind spec.Kind, name string) string { return string(kind) + "/" + strings.ToLower(name) }

func (c *Cluster) reindexName(e edit) {
	before, after := e.old.Name(), e.new.Name()
	if before == after {
		return
	}
	if key := nameKey(e.ref.Kind, before); c.names.get(key) == e.ref.ID {
		c.names = c.names.without(key)
	}
	if after != "" {
		c.names = c.names.with(nameKey(e.ref.Kind, after), e.ref.ID)
	}
}

func (c *Cluster) depart(s *spec.Service) {
	for id := range c.departed.all {
		if c.slots.has(spec.ServiceID(id)) {
			break // Clearing a little at a time keeps each removal cheap.
		}
		c.departed = c.departed.without(id)
	}
	if c.slots.has(s.ID) {
		c.departed = c.departed.with(spec.ID(s.ID), s.Spec.Name)
	}
}

// portNumber is a protocol and a published number.
type portNumber uint64

func numberOf(p spec.Port) portNumber { return portNumber(p.Protocol)<<32 | portNumber(p.Published) }

func (n portNumber) port() spec.Port {
	return spec.Port{Protocol: spec.Protocol(n >> 32), Published: uint32(n)}
}

func (n portNumber) String() string {
	return fmt.Sprintf("%d/%s", n.port().Published, n.port().Protocol)
}

// portUser is a service that names a number in its spec, or holds it in its
// endpoint.
type portUser struct {
	service spec.ServiceID
	mode    spec.PublishMode
	holds   bool
	since   spec.Revision
}

func (c *Cluster) reindexPorts(id spec.ServiceID, old, next *spec.Service) {
	named := func(s *spec.Service) []spec.Port {
		if s == nil {
			return nil
		}
		return portsOf(&s.Spec)
	}
	c.movePorts(portUser{service: id}, named(old), named(next))
	c.movePorts(portUser{service: id, holds: true}, endpointOf(old).Ports, endpointOf(next).Ports)
}

func endpointOf(s *spec.Service) spec.Endpoint {
	if s == nil {
		return spec.Endpoint{}
	}
	return orEmpty(s.Endpoint)
}

func (c *Cluster) movePorts(user portUser, before, after []spec.Port) {
	gone, come := difference(before, after)
	for _, p := range gone {
		users := c.ports.get(numberOf(p))
		users = dropOne(users, func(u portUser) bool {
			return u.service == user.service && u.holds == user.holds && u.mode == p.Mode
		})
		c.ports = c.ports.withIf(len(users) > 0, numberOf(p), users)
	}
	for _, p := range come {
		if p.Published != 0 {
			user.mode, user.since = p.Mode, c.revision
			c.ports = c.ports.with(numberOf(p), plus(c.ports.get(numberOf(p)), user))
		}
	}
}

// lease is an address on a network.
type lease struct {
	network spec.NetworkID
	address netip.Addr
}

// holder is an object that has an address; a network holds its gateways.
type holder struct {
	ref   spec.Ref
	since spec.Revision
}

// leasesOf lists the addresses that an object holds. An ended task may still
// list some, but holds none.
func leasesOf(o spec.Object) (leases []lease) {
	add := func(network spec.NetworkID, address netip.Addr) {
		if address.IsValid() {
			leases = append(leases, lease{network, address})
		}
	}
	var attachments []spec.Attachment
	switch {
	case o.Service != nil:
		for _, vip := range endpointOf(o.Service).VIPs {
			add(vip.Network, vip.Address)
		}
	case o.Network != nil:
		for _, subnet := range o.Network.Subnets {
			add(o.Network.ID, subnet.Gateway)
		}
	case o.Task != nil && !ended(o.Task):
		attachments = o.Task.Attachments
	case o.Node != nil:
		attachments = o.Node.Attachments
	}
	for _, a := range attachments {
		add(a.Network, a.Address)
	}
	return leases
}

func (e edit) leases() (gone, come []lease) {
	if a, b := e.old.Task, e.new.Task; a != nil && b != nil && ended(a) == ended(b) &&
		slices.EqualFunc(a.Attachments, b.Attachments, spec.Attachment.Equal) {
		return nil, nil // Most commits only move a task along.
	}
	return difference(leasesOf(e.old), leasesOf(e.new))
}

func (c *Cluster) reindexAddresses(e edit) {
	put := func(l lease, holders []holder) {
		taken := c.addresses.get(l.network).withIf(len(holders) > 0, l.address, holders)
		c.addresses = c.addresses.withIf(taken.len() > 0, l.network, taken)
	}
	for _, l := range e.freed {
		put(l, dropOne(c.holders(l), func(h holder) bool { return h.ref == e.ref }))
	}
	for _, l := range e.granted {
		put(l, plus(c.holders(l), holder{e.ref, c.revision}))
	}
}

func (c *Cluster) holders(l lease) []holder { return c.addresses.get(l.network).get(l.address) }

// slotID is a slot's number or, in a global service, its node.
type slotID struct {
	number uint64
	node   spec.NodeID
}

func slotOf(t *spec.Task) slotID {
	if t.Slot == 0 {
		return slotID{node: t.Node}
	}
	return slotID{number: t.Slot}
}

func (c *Cluster) reindexTask(old, next *spec.Task) {
	if old == nil || next == nil || old.Service != next.Service || slotOf(old) != slotOf(next) {
		put := func(t *spec.Task, ids []spec.TaskID) {
			slots := c.slots.get(t.Service).withIf(len(ids) > 0, slotOf(t), ids)
			c.slots = c.slots.withIf(slots.len() > 0, t.Service, slots)
		}
		if old != nil {
			ids := c.slots.get(old.Service).get(slotOf(old))
			put(old, dropOne(ids, func(id spec.TaskID) bool { return id == old.ID }))
		}
		if next != nil {
			put(next, plus(c.slots.get(next.Service).get(slotOf(next)), next.ID))
		}
	}
	if old != nil && next != nil && old.Node == next.Node {
		return
	}
	if old != nil && old.Node != "" {
		tasks := c.placed.get(old.Node).without(old.ID)
		c.placed = c.placed.withIf(tasks.len() > 0, old.Node, tasks)
	}
	if next != nil && next.Node != "" {
		c.placed = c.placed.with(next.Node, c.placed.get(next.Node).including(next.ID))
	}
}
