package addr

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/plans"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// Which addresses may be given out, and which subnets and addresses must stay.
var addressRules = []Row[facts]{
	Rule(spec.RuleAddrUnique, grants, addrUnique, evidence.Nothing),
	Rule(spec.RuleAddrInSubnet, grants, addrInSubnet, evidence.Networks),
	Rule(spec.RuleAddrSticky, networkChanges, subnetsStay, Past),
	Rule(spec.RuleAddrSticky, endpointChanges, vipsStay, Past),
	Rule(spec.RuleAddrSticky, taskChanges, taskAddressesStay, Past),
	Rule(spec.RuleAddrSticky, nodeChanges, nodeAddressesStay, Past),
}

// grants are the addresses that the commit gives to anything: a gateway, a
// VIP, or an attachment of a node or of a task that has not ended.
var grants = At(spec.OnCommit, func(f facts) (grants []grant) {
	for i := range f.Commit.Edits {
		for _, l := range f.Commit.Edits[i].Granted {
			grants = append(grants, grant{l, &f.Commit.Edits[i]})
		}
	}
	return grants
})

type grant struct {
	store.Lease
	to *store.Edit
}

// An address has one holder.
func addrUnique(f facts, g grant) Result {
	holders, ref := f.Holders(g.Lease), g.to.Ref
	switch {
	case len(holders) < 2:
		return Held
	case holders[0].Ref == ref && holders[1].Ref != ref:
		return None // It came first, so the other is blamed.
	case f.Network(g.Network) == nil && f.Sees(evidence.Networks):
		return Excused("network-removed")
	}
	return Broken("shared", "%s got %s on %s, which %s holds",
		f.Describe(ref), g.Address, f.Describe(NetworkRef(g.Network)), f.Describe(holders[0].Ref)).
		About(ref, holders[0].Ref).Against(holders[0].Since)
}

// An address is one that its network hands out or, on request, any usable one.
func addrInSubnet(f facts, g grant) Result {
	n, t := f.Network(g.Network), g.to.New.Task
	if n == nil {
		return Excused("network-removed")
	}
	isUsable := slices.ContainsFunc(n.Subnets, func(s spec.Subnet) bool { return Usable(s, g.Address) })
	inRange := slices.ContainsFunc(n.Subnets, func(s spec.Subnet) bool { return Span(s).Contains(g.Address) })
	switch {
	case isUsable && (inRange || requests(g.to.New, g.Lease)):
		return Held
	case isUsable && t != nil && len(t.Spec.Networks) == 0 && g.Network != f.Ingress:
		return Excused("legacy-list") // That list is not part of the task, and may have changed since.
	}
	return Broken("outside", "%s got %s, which network %s does not hand out", f.Describe(g.to.Ref), g.Address, n.Spec.Name).
		About(g.to.Ref, NetworkRef(n.ID))
}

// requests says whether a network's or task's own spec asks for an address.
func requests(o spec.Object, l store.Lease) bool {
	if o.Network != nil {
		return slices.ContainsFunc(SubnetsAskedBy(&o.Network.Spec), func(s spec.Subnet) bool { return s.Gateway == l.Address })
	}
	return o.Task != nil && slices.ContainsFunc(o.Task.Spec.Networks, func(r spec.NetworkRef) bool {
		return r.Network == l.Network && r.Address == l.Address
	})
}

func subnetsStay(_ facts, n evidence.NetworkChange) Result {
	switch {
	case n.Old == nil || n.New == nil || !Allocated(n.Old):
		return None
	case lists.SameMultiset(n.Old.Subnets, n.New.Subnets):
		return Held
	}
	return Broken("subnets-changed", "the subnets of network %s changed", n.New.Spec.Name).About(NetworkRef(n.New.ID))
}

// A VIP stays while every spec needs it, and its network exists.
func vipsStay(f facts, c endpointChange) Result {
	s := c.service
	for _, vip := range f.lostVIPs(c.promised, c.new) {
		return Broken("vip-lost", "service %s lost its VIP %s on %s, which it has needed all along",
			s.Spec.Name, vip.Address, f.Describe(NetworkRef(vip.Network))).About(ServiceRef(s.ID))
	}
	switch {
	case len(f.lostVIPs(plans.PlanAddresses(&s.Spec, f.Ingress, c.old.VIPs).Keep, c.new)) > 0:
		return Excused("not-promised") // As under ports.sticky.
	case len(c.promised) == 0:
		return None
	}
	return Held
}

func (f facts) lostVIPs(vips []spec.VIP, e spec.Endpoint) []spec.VIP {
	return lists.Without(vips, func(vip spec.VIP) bool { return slices.Contains(e.VIPs, vip) || f.Network(vip.Network) == nil })
}

// A task keeps its addresses until it has ended.
func taskAddressesStay(f facts, t evidence.TaskChange) Result {
	if t.Old == nil || t.New == nil || Ended(t.New) {
		return None
	}
	return ForAll(t.Old.Attachments, func(a spec.Attachment) Result {
		return f.addressStays(TaskRef(t.New.ID), a, t.New.Attachments)
	})
}

// A node keeps its ingress address, and any other while a task there uses it.
func nodeAddressesStay(f facts, n evidence.NodeChange) Result {
	if n.Old == nil || n.New == nil {
		return None
	}
	return ForAll(n.Old.Attachments, func(a spec.Attachment) Result {
		r := f.addressStays(NodeRef(n.New.ID), a, n.New.Attachments)
		if !r.IsBroken() || a.Network == f.Ingress {
			return r
		}
		users := lists.Without(f.TasksOn(n.New.ID), func(t *spec.Task) bool { return !Uses(t, a.Network) })
		usedItAtRest := func(t *spec.Task) bool {
			then := f.Rest.Task(t.ID)
			return then != nil && then.Node == t.Node && Assigned(then) && Uses(then, a.Network)
		}
		switch {
		case len(users) == 0:
			return Held
		case !slices.ContainsFunc(users, usedItAtRest):
			return Excused("task-came-lately")
		}
		return r
	})
}

func (f facts) addressStays(owner spec.Ref, a spec.Attachment, now []spec.Attachment) Result {
	switch {
	case !a.Address.IsValid():
		return None
	case slices.ContainsFunc(now, func(b spec.Attachment) bool { return b.Network == a.Network && b.Address == a.Address }):
		return Held
	case f.Network(a.Network) == nil:
		return None
	}
	return Broken("address-lost", "%s lost %s on %s, which it has needed all along",
		f.Describe(owner), a.Address, f.Describe(NetworkRef(a.Network))).About(owner)
}
