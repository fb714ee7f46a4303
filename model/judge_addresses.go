package model

import (
	"net/netip"
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// leasesGranted judges each address that an edit gives to its object.
func (j *judge) leasesGranted(e edit) {
	for _, l := range e.granted {
		n := j.cluster.Network(l.network)
		if n == nil {
			continue // A loop may not have seen the network go.
		}
		holders := j.cluster.holders(l)
		if j.broken(spec.RuleAddrUnique, len(holders) < 2) {
			other := holders[max(0, slices.IndexFunc(holders, func(h holder) bool { return h.ref != e.ref }))]
			j.violate(spec.RuleAddrUnique, "%s got %s on network %s, which %s holds",
				j.cluster.describe(e.ref), l.address, n.Spec.Name, j.cluster.describe(other.ref)).
				about(e.ref, other.ref).against(other.since)
		}
		fits := func(s spec.Subnet) bool {
			return usable(s, l.address) && (span(s).Contains(l.address) || j.mayHaveRequested(e.new, l))
		}
		if j.broken(spec.RuleAddrInSubnet, slices.ContainsFunc(n.Subnets, fits)) {
			j.violate(spec.RuleAddrInSubnet, "%s got %s, which network %s does not hand out",
				j.cluster.describe(e.ref), l.address, n.Spec.Name).about(e.ref, networkRef(n.ID))
		}
	}
}

func (j *judge) mayHaveRequested(o spec.Object, l lease) bool {
	switch {
	case o.Network != nil:
		return slices.ContainsFunc(requestedSubnets(&o.Network.Spec), func(s spec.Subnet) bool { return s.Gateway == l.address })
	case o.Task != nil:
		// A legacy list is not part of the task, and may have changed since.
		return len(o.Task.Spec.Networks) == 0 && l.network != j.cluster.ingress ||
			slices.ContainsFunc(o.Task.Spec.Networks, func(r spec.NetworkRef) bool { return lease{r.Network, r.Address} == l })
	}
	return false
}

func (j *judge) networkWritten(old, next *spec.Network) {
	ref := networkRef(next.ID)
	if old != nil && allocated(old) {
		if j.broken(spec.RuleAddrSticky, sameMultiset(old.Subnets, next.Subnets)) {
			j.violate(spec.RuleAddrSticky, "the subnets of network %s changed", next.Spec.Name).about(ref)
		}
		if slices.Equal(old.VXLANs, next.VXLANs) {
			return
		}
	}
	if !allocated(next) {
		return
	}
	if flaw := j.subnetFlaw(either(old, next), next); j.broken(spec.RuleAddrSubnets, flaw == "") {
		j.violate(spec.RuleAddrSubnets, "network %s %s", next.Spec.Name, flaw).about(ref)
	}
	for other := range j.cluster.networks.values {
		if other.ID == next.ID || !allocated(other) {
			continue
		}
		for _, s := range next.Subnets {
			if slices.ContainsFunc(claimedPrefixes(other), s.Prefix.Overlaps) {
				j.violate(spec.RuleAddrSubnets, "network %s got %s, which overlaps network %s",
					next.Spec.Name, s.Prefix, other.Spec.Name).about(ref, networkRef(other.ID)).against(j.cluster.allocatedAt(other))
			}
		}
		for _, id := range next.VXLANs {
			if slices.Contains(other.VXLANs, id) {
				j.violate(spec.RuleAddrSubnets, "network %s got VXLAN ID %d, which network %s has",
					next.Spec.Name, id, other.Spec.Name).about(ref, networkRef(other.ID)).against(j.cluster.allocatedAt(other))
			}
		}
	}
}

func (c *Cluster) allocatedAt(n *spec.Network) spec.Revision {
	for _, h := range c.holders(lease{n.ID, n.Subnets[0].Gateway}) {
		return h.since
	}
	return 0
}

// subnetFlaw says how a network's allocation differs from what was asked for.
func (j *judge) subnetFlaw(asked, got *spec.Network) string {
	if _, twice := repeated(got.VXLANs, func(id uint32) uint32 { return id }); twice || len(got.VXLANs) == 0 {
		return "has no VXLAN ID of its own for each subnet"
	}
	for i, s := range got.Subnets {
		if slices.ContainsFunc(got.Subnets[:i], func(o spec.Subnet) bool { return o.Prefix.Overlaps(s.Prefix) }) {
			return "has subnets that overlap at " + s.Prefix.String()
		}
	}
	wanted := requestedSubnets(&asked.Spec)
	if len(wanted) == 0 {
		s := got.Subnets[0].Prefix
		if j.config != nil && (len(got.Subnets) > 1 || s.Bits() != j.config.SubnetBits || !within(s, j.config.Pool)) {
			return "got " + s.String() + ", which is not a subnet of the pool"
		}
		return ""
	}
	for _, w := range wanted {
		if !slices.ContainsFunc(got.Subnets, func(s spec.Subnet) bool {
			return s.Prefix.Masked() == w.Prefix && s.Range.Masked() == w.Range &&
				(w.Gateway == netip.Addr{} || s.Gateway == w.Gateway)
		}) {
			return "did not get " + w.Prefix.String() + " with the range and gateway that it requested"
		}
	}
	if len(got.Subnets) > len(wanted) {
		return "got more subnets than it requested"
	}
	return ""
}

func (j *judge) vipsKept(s *spec.Service, m *serviceMemory) {
	for _, vip := range m.keepVIPs {
		n := j.cluster.Network(vip.Network)
		if n != nil && j.broken(spec.RuleAddrSticky, slices.Contains(endpointOf(s).VIPs, vip)) {
			j.violate(spec.RuleAddrSticky, "service %s lost its VIP %s on network %s, which it has needed all along",
				s.Spec.Name, vip.Address, n.Spec.Name).about(serviceRef(s.ID))
			m.keepVIPs = nil
			return
		}
	}
}

// attachmentsKept requires an object to keep those addresses that it needs.
func (j *judge) attachmentsKept(ref spec.Ref, before, after []spec.Attachment, needed func(spec.Attachment) bool) {
	for _, a := range before {
		if !a.Address.IsValid() || j.cluster.Network(a.Network) == nil {
			continue
		}
		kept := slices.ContainsFunc(after, func(b spec.Attachment) bool { return b.Network == a.Network && b.Address == a.Address })
		if j.broken(spec.RuleAddrSticky, kept || !needed(a)) {
			j.violate(spec.RuleAddrSticky, "%s lost %s on %s, which it has needed all along",
				j.cluster.describe(ref), a.Address, j.cluster.describe(networkRef(a.Network))).about(ref)
		}
	}
}

func (j *judge) nodeAttachmentsKept(old, next *spec.Node) {
	j.attachmentsKept(nodeRef(next.ID), old.Attachments, next.Attachments, func(a spec.Attachment) bool {
		if a.Network == j.cluster.ingress {
			return true
		}
		// One task must have needed it in every view that a loop may have.
		return first(j.cluster.tasksOn(next.ID), func(t *spec.Task) bool {
			then := j.rest.cluster.Task(t.ID)
			return then != nil && then.Node == next.ID && assigned(then) && uses(then, a.Network) && uses(t, a.Network)
		}) != nil
	})
}

func uses(t *spec.Task, network spec.NetworkID) bool { return attached(t, network) && !ended(t) }

// had records an endpoint that tasks may copy from now on.
func (m *serviceMemory) had(e spec.Endpoint) {
	const most = 32
	if slices.ContainsFunc(m.endpoints, func(o spec.Endpoint) bool { return sameAllocation(e, o) }) {
		return
	}
	if m.endpoints = plus(m.endpoints, e); len(m.endpoints) > most {
		m.endpoints, m.forgot = m.endpoints[1:], true
	}
}

// taskAllocated judges a task as it turns pending.
func (j *judge) taskAllocated(t *spec.Task, born tick) {
	ref, networks := taskRef(t.ID), t.Spec.Networks
	s, m := j.cluster.Service(t.Service), j.services.get(t.Service)
	if s != nil && len(networks) == 0 && len(s.Spec.Task.Networks) == 0 && m.networksSince < born && current(t, &s.Spec) {
		networks = s.Spec.LegacyNetworks
	}
	if s != nil && needsIngress(&s.Spec) && m.ingressSince < born && !names(networks, j.cluster.ingress) {
		networks = plus(networks, spec.NetworkRef{Network: j.cluster.ingress})
	}
	for _, want := range networks {
		n := j.cluster.Network(want.Network)
		if n == nil {
			continue
		}
		if j.broken(spec.RuleAddrTasks, attached(t, n.ID)) {
			j.violate(spec.RuleAddrTasks, "task %s is %s without an address on network %s",
				j.cluster.taskName(t), t.State, n.Spec.Name).about(ref)
			continue
		}
		honours := func(a spec.Attachment) bool {
			return a.Network == n.ID && sameMultiset(a.Aliases, want.Aliases) && (!want.Address.IsValid() || a.Address == want.Address)
		}
		asks := len(want.Aliases) > 0 || want.Address.IsValid()
		if asks && j.broken(spec.RuleAddrRequested, slices.ContainsFunc(t.Attachments, honours)) {
			j.violate(spec.RuleAddrRequested, "task %s did not get the address or aliases that it requested on network %s",
				j.cluster.taskName(t), n.Spec.Name).about(ref)
		}
	}
	if s == nil || len(t.Attachments) == 0 {
		return
	}
	copied := orEmpty(t.Endpoint)
	genuine := m.forgot || slices.ContainsFunc(m.endpoints, func(e spec.Endpoint) bool { return sameAllocation(copied, e) })
	switch {
	case j.broken(spec.RuleAddrTaskEndpoint, genuine):
		j.violate(spec.RuleAddrTaskEndpoint, "task %s is %s with an endpoint that its service never had",
			j.cluster.taskName(t), t.State).about(ref, serviceRef(s.ID))
	case m.written < born && j.gapOf(&s.Spec, copied).lacks():
		j.violate(spec.RuleAddrTaskEndpoint, "task %s is %s with an endpoint from before its service was allocated",
			j.cluster.taskName(t), t.State).about(ref, serviceRef(s.ID))
	}
}
