package addr

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// Which subnets a network may get.
var subnetRules = []Row[facts]{
	Rule(spec.RuleAddrSubnets, allocatedNetworks, subnetsAreAsRequested, evidence.Networks),
	Rule(spec.RuleAddrSubnets, allocatedNetworks, vxlansDiffer, evidence.Networks),
	Rule(spec.RuleAddrSubnets, allocatedNetworks, subnetsDoNotOverlap, evidence.Networks),
	Rule(spec.RuleAddrRangeOverlap, allocatedNetworks, addrRangeOverlap, evidence.Networks),
	Rule(spec.RuleAddrSubnetReuse, allocatedNetworks, addrSubnetReuse, evidence.Networks),
}

// allocation is a network that has just got its subnets, or other VXLAN IDs.
type allocation struct {
	evidence.NetworkChange
	// rivals are the other networks that share an address or a VXLAN ID with it.
	rivals []*spec.Network
	// leftovers are the addresses that tasks still have on removed networks.
	leftovers []Leftover
}

var allocatedNetworks = At(spec.OnCommit, func(f facts) (cases []allocation) {
	changes := lists.Without(f.Commit.Networks, func(n evidence.NetworkChange) bool {
		return n.New == nil || !Allocated(n.New) || n.Old != nil && Allocated(n.Old) && slices.Equal(n.Old.VXLANs, n.New.VXLANs)
	})
	if len(changes) == 0 {
		return nil
	}
	rivals, leftovers := rivalsIn(f.Store), Leftovers(f.Store)
	for _, c := range changes {
		cases = append(cases, allocation{c, f.blamedFor(c.New, rivals[c.New.ID]), leftovers})
	}
	return cases
})

// A network gets the subnets that it asks for, or else one of the pool.
func subnetsAreAsRequested(f facts, c allocation) Result {
	n, wanted := c.New, SubnetsAskedBy(&Either(c.Old, c.New).Spec)
	flawed := func(format string, args ...any) Result {
		return Broken("wrong-subnets", "network %s "+format, append([]any{n.Spec.Name}, args...)...).About(NetworkRef(n.ID))
	}
	if _, twice := lists.Repeated(n.VXLANs, func(id uint32) uint32 { return id }); twice || len(n.VXLANs) == 0 {
		return flawed("has no VXLAN ID of its own for each subnet")
	}
	if len(wanted) == 0 {
		got := n.Subnets[0].Prefix
		if f.Config != nil && (len(n.Subnets) > 1 || got.Bits() != f.Config.SubnetBits || !Within(got, f.Config.Pool)) {
			return flawed("got %s, which is not a subnet of the pool", got)
		}
		return Held
	}
	for _, w := range wanted {
		if !slices.ContainsFunc(n.Subnets, func(got spec.Subnet) bool { return Fulfils(got, w, f.Config) }) {
			return flawed("did not get %s with the range and gateway that it requested", w.Prefix)
		}
	}
	if len(n.Subnets) > len(wanted) {
		return flawed("got more subnets than it requested")
	}
	return Held
}

// No two networks share a VXLAN ID.
func vxlansDiffer(f facts, c allocation) Result {
	n := c.New
	for _, other := range c.rivals {
		for _, id := range n.VXLANs {
			if slices.Contains(other.VXLANs, id) {
				return Broken("shared-vxlan", "network %s got VXLAN ID %d, which network %s has",
					n.Spec.Name, id, other.Spec.Name).
					About(NetworkRef(n.ID), NetworkRef(other.ID)).Against(AllocatedAt(f.Store, other))
			}
		}
	}
	return Held
}

// No two subnets overlap.
func subnetsDoNotOverlap(f facts, c allocation) Result {
	return f.overlapsNone(c, false)
}

// That goes for one with a range too, which Docker's allocator does not check.
func addrRangeOverlap(f facts, c allocation) Result {
	return f.overlapsNone(c, true)
}

// overlapsNone judges the pairs of subnets in which the one that may have come
// later has a range, or else the other pairs.
func (f facts) overlapsNone(c allocation, ranged bool) Result {
	n := c.New
	for _, other := range lists.With(c.rivals, n) {
		for i, s := range n.Subnets {
			earlier, mayBeLater := other.Subnets, other != n && f.comesNow(other)
			if other == n {
				earlier = earlier[:i]
			}
			for _, o := range earlier {
				if ranged == (s.Range.IsValid() || mayBeLater && o.Range.IsValid()) && s.Prefix.Overlaps(o.Prefix) {
					return f.overlap(n, s, other)
				}
			}
		}
	}
	judged := slices.ContainsFunc(n.Subnets, func(s spec.Subnet) bool { return s.Range.IsValid() == ranged })
	alone := f.Networks.Len() == 1 && len(n.Subnets) == 1
	if judged && !alone {
		return Held
	}
	return None
}

func (f facts) overlap(n *spec.Network, s spec.Subnet, other *spec.Network) Result {
	if other == n {
		return Broken("wrong-subnets", "network %s has subnets that overlap at %s", n.Spec.Name, s.Prefix).About(NetworkRef(n.ID))
	}
	return Broken("overlap", "network %s got %s, which overlaps network %s", n.Spec.Name, s.Prefix, other.Spec.Name).
		About(NetworkRef(n.ID), NetworkRef(other.ID)).Against(AllocatedAt(f.Store, other))
}

// blamedFor keeps the rivals for which a network is to blame. Of two that come in
// one commit, that is the one with the higher ID.
func (f facts) blamedFor(n *spec.Network, rivals []*spec.Network) []*spec.Network {
	return lists.Without(rivals, func(other *spec.Network) bool {
		return other.ID == n.ID || !Allocated(other) || other.ID > n.ID && f.comesNow(other)
	})
}

func (f facts) comesNow(n *spec.Network) bool {
	return len(OrEmpty(f.Commit.Before.Network(n.ID)).Subnets) == 0
}

// A subnet is not given out while a task has an address in it from a network
// that was removed.
func addrSubnetReuse(f facts, c allocation) Result {
	n, left := c.New, c.leftovers
	if c.Old != nil && Allocated(c.Old) {
		return None
	}
	if len(left) == 0 {
		return Held
	}
	return ForAll(left, func(l Leftover) Result {
		switch then := f.Rest.Task(spec.TaskID(l.Ref.ID)); {
		case !slices.ContainsFunc(n.Subnets, func(s spec.Subnet) bool { return s.Prefix.Contains(l.Address) }):
			return Held
		case then == nil || !Attached(then, l.Network):
			return Excused("task-came-lately")
		}
		return Broken("reused", "network %s got a subnet in which %s still has %s, from a network that was removed",
			n.Spec.Name, f.Describe(l.Ref), l.Address).About(NetworkRef(n.ID), l.Ref).Against(l.Since)
	})
}
