package waits

import (
	"cmp"
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

func (x *Explainer) NetworkCause(n *spec.Network) *Blocker {
	if flaw := SubnetBlocker(x.Store, n.ID, &n.Spec); flaw != "" {
		return blocked(NoSubnet, spec.Ref{}, "%s", flaw)
	}
	if x.Config == nil {
		return nil
	}
	// Subnets from the pool are counted as if each were the largest of them.
	bits, blocks := x.Config.SubnetBits, 1
	if len(n.Spec.Subnets) > 0 {
		bits, blocks = 32, 0
	}
	for _, s := range SubnetsAskedBy(&n.Spec) {
		if SizeOnly(s) && s.Prefix.Addr().Is4() {
			bits, blocks = min(bits, s.Prefix.Bits()), blocks+1
		}
	}
	if blocks > 0 && !PoolHasRoom(x.Store, x.Config.Pool, bits, blocks) {
		return blocked(NoSubnet, spec.Ref{}, "pool %s has no /%d left", x.Config.Pool, bits)
	}
	return nil
}

// NeedlessWait words what a service waits for although it could be had.
func (x *Explainer) NeedlessWait(g evidence.Gap) string {
	if len(g.LackingVIPs) == 0 {
		return PortList(g.LackingPorts) + ", all free"
	}
	scarcest := slices.MinFunc(g.LackingVIPs, func(a, b spec.NetworkID) int { return cmp.Compare(x.RoomOn(a).Free, x.RoomOn(b).Free) })
	return "an address, though " + x.Shortage(scarcest, x.RoomOn(scarcest).Free+1).words()
}

func (b *Blocker) words() string { return OrEmpty(b).Text }

// Shortage says why a network cannot give so many addresses.
func (x *Explainer) Shortage(id spec.NetworkID, wanted int64) *Blocker {
	n := x.Network(id)
	switch {
	case n == nil && !x.Sees(evidence.Networks):
		return nil
	case n == nil && id == "":
		return blocked(NoNetwork, spec.Ref{}, "there is no ingress network")
	case n == nil:
		return blocked(NoNetwork, NetworkRef(id), "there is no network %s", id)
	case !Allocated(n):
		return blocked(NoNetwork, NetworkRef(id), "network %s has no subnet", n.Spec.Name)
	case wanted == 0:
		return nil
	}
	if room := x.RoomOn(id); room.Free < wanted {
		return blocked(NetworkFull, NetworkRef(id), "network %s has %d of %d addresses free", n.Spec.Name, room.Free, room.All)
	}
	return nil
}

func (x *Explainer) vips(s *spec.Service, g evidence.Gap) *Blocker {
	networks := NetworksOf(&s.Spec)
	if NeedsIngress(&s.Spec) {
		networks = lists.With(networks, spec.NetworkRef{Network: x.Ingress})
	}
	for _, ref := range networks {
		var wanted int64
		if slices.Contains(g.LackingVIPs, ref.Network) {
			wanted = 1
		}
		if cause := x.Shortage(ref.Network, wanted); cause != nil {
			return cause
		}
	}
	return nil
}

func (x *Explainer) NewTaskCause(t *spec.Task, s *spec.Service) *Blocker {
	if cause := x.ServiceCause(s); cause != nil {
		return blocked(ServiceWaits, ServiceRef(s.ID), "service %s waits: %s", s.Spec.Name, cause.Text)
	}
	networks := t.Spec.Networks
	if len(networks) == 0 {
		networks = s.Spec.LegacyNetworks
		if x.AgeOf(t, &s.Spec) == evidence.Outdated {
			// It may be meant for the list of the spec that it was made from.
			networks = x.PastOf(s.ID).Legacy
		}
	}
	made := OrEmpty(OrEmpty(t.Endpoint).Spec)
	if x.Hello.Covers(spec.AreaAddr) && (NeedsIngress(&s.Spec) || slices.ContainsFunc(made.Ports, IngressPort)) {
		networks = lists.With(networks, spec.NetworkRef{Network: x.Ingress})
	}
	for i, ref := range networks {
		var wanted int64
		for _, other := range networks {
			if other.Network == ref.Network && !ref.Address.IsValid() {
				wanted++
			}
		}
		if cause := x.Shortage(ref.Network, wanted); cause != nil {
			return cause
		}
		if cause := x.requestedAddress(ref, networks[:i]); cause != nil {
			return cause
		}
	}
	return nil
}

func (x *Explainer) requestedAddress(ref spec.NetworkRef, earlier []spec.NetworkRef) *Blocker {
	n, on := x.Network(ref.Network), NetworkRef(ref.Network)
	if !ref.Address.IsValid() || n == nil {
		return nil
	}
	for _, h := range x.Holders(store.Lease{Network: n.ID, Address: ref.Address}) {
		return blocked(NoAddress, on, "address %s is taken by %s", ref.Address, x.Describe(h.Ref))
	}
	switch {
	case !slices.ContainsFunc(n.Subnets, func(s spec.Subnet) bool { return Usable(s, ref.Address) }):
		return blocked(NoAddress, on, "network %s has no address %s", n.Spec.Name, ref.Address)
	case slices.ContainsFunc(earlier, func(o spec.NetworkRef) bool { return o.Network == n.ID && o.Address == ref.Address }):
		return blocked(NoAddress, on, "it requests %s twice", ref.Address)
	case x.hiddenNodeAddresses(n) > 0:
		return blocked(NoAddress, on, "address %s may be taken by a node", ref.Address)
	}
	return nil
}

// ContainerCause says why the task of a plain container is not assigned yet.
func (x *Explainer) ContainerCause(t *spec.Task) *Blocker {
	if t.State == spec.TaskNew {
		return x.NewTaskCause(t, &spec.Service{})
	}
	return x.PendingCause(t)
}

// Unjoined lists the overlay networks for whose sake an agent holds a task back:
// those on which its node has no address of its own.
func (x *Explainer) Unjoined(t *spec.Task) (networks []spec.NetworkID) {
	waits := x.Hello.Can(spec.NodeAddresses) && x.Sees(evidence.NodeAttachments)
	if !waits || !Assigned(t) || t.State >= spec.TaskRunning {
		return nil
	}
	own := OrEmpty(x.Node(t.Node)).Attachments
	for _, a := range t.Attachments {
		joined := slices.ContainsFunc(own, func(b spec.Attachment) bool { return b.Network == a.Network })
		if n := x.Network(a.Network); n != nil && n.Spec.Driver == "" && !joined {
			networks = append(networks, n.ID)
		}
	}
	return networks
}

// StartCause says why the node of an assigned task cannot get an address that it needs.
func (x *Explainer) StartCause(t *spec.Task) *Blocker {
	for _, id := range x.Unjoined(t) {
		if full := x.Shortage(id, 1); full != nil {
			return blocked(NoNodeAddress, full.On, "node %s needs an address of its own, and %s", x.Name(NodeRef(t.Node)), full.Text)
		}
	}
	return nil
}
