package store

import (
	"net/netip"
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/spec"
)

// Lease is an address on a network.
type Lease struct {
	Network spec.NetworkID
	Address netip.Addr
}

// Holder is an object that has an address; a network holds its gateways.
type Holder struct {
	Ref   spec.Ref
	Since spec.Revision
}

// Holders lists the objects that have an address.
func (s *Store) Holders(l Lease) []Holder { return s.Addresses.Get(l.Network).Get(l.Address) }

// leasesOf lists the addresses that an object holds. An ended task may still
// list some, but holds none.
func leasesOf(o spec.Object) (leases []Lease) {
	add := func(network spec.NetworkID, address netip.Addr) {
		if address.IsValid() {
			leases = append(leases, Lease{network, address})
		}
	}
	var attachments []spec.Attachment
	switch {
	case o.Service != nil && o.Service.Endpoint != nil:
		for _, vip := range o.Service.Endpoint.VIPs {
			add(vip.Network, vip.Address)
		}
	case o.Network != nil:
		for _, subnet := range o.Network.Subnets {
			add(o.Network.ID, subnet.Gateway)
		}
	case o.Task != nil && !Ended(o.Task):
		attachments = o.Task.Attachments
	case o.Node != nil:
		attachments = o.Node.Attachments
	}
	for _, a := range attachments {
		add(a.Network, a.Address)
	}
	return leases
}

func (e *Edit) leases() (gone, come []Lease) {
	if a, b := e.Old.Task, e.New.Task; a != nil && b != nil && Ended(a) == Ended(b) &&
		slices.EqualFunc(a.Attachments, b.Attachments, spec.Attachment.Equal) {
		return nil, nil // Most commits only move a task along.
	}
	return lists.Difference(leasesOf(e.Old), leasesOf(e.New))
}

func (s *Store) indexAddresses(e *Edit) {
	put := func(l Lease, holders []Holder) {
		taken := s.Addresses.Get(l.Network).WithIf(len(holders) > 0, l.Address, holders)
		s.Addresses = s.Addresses.WithIf(taken.Len() > 0, l.Network, taken)
	}
	for _, l := range e.Freed {
		put(l, lists.WithoutOne(s.Holders(l), func(h Holder) bool { return h.Ref == e.Ref }))
	}
	for _, l := range e.Granted {
		put(l, lists.With(s.Holders(l), Holder{e.Ref, s.Revision}))
	}
}

// IsIngress reports whether a network is an ingress network, by its flag or as
// old clusters mark it.
func IsIngress(n *spec.NetworkSpec) bool {
	_, labelled := n.Labels[spec.LegacyIngressLabel]
	return n.Ingress || labelled && n.Name == spec.LegacyIngressName
}

func (s *Store) indexIngress(id spec.NetworkID, next *spec.Network) {
	switch {
	case next != nil && s.Ingress == "" && IsIngress(&next.Spec):
		s.Ingress = id
	case next == nil && s.Ingress == id:
		s.Ingress = ""
		if n := s.Networks.First(func(n *spec.Network) bool { return IsIngress(&n.Spec) }); n != nil {
			s.Ingress = n.ID
		}
	}
}

// retire keeps the subnets of a network that was removed. It forgets those of
// earlier ones that no task is on or may yet join, or they would pile up for ever.
func (s *Store) retire(n *spec.Network) {
	for id := range s.Retired.All {
		names := func(t *spec.Task) bool {
			return slices.ContainsFunc(t.Spec.Networks, func(ref spec.NetworkRef) bool { return ref.Network == id })
		}
		if !s.Addresses.Has(id) && s.Tasks.First(names) == nil {
			s.Retired = s.Retired.Without(id)
		}
	}
	s.Retired = s.Retired.With(n.ID, n.Subnets)
}
