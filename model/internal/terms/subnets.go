package terms

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// ParseSubnet reads a requested subnet, or says what is wrong with it.
func ParseSubnet(text spec.SubnetSpec) (s spec.Subnet, flaw string) {
	prefix, err := netip.ParsePrefix(text.Subnet)
	if err != nil {
		return s, fmt.Sprintf("%q is no subnet", text.Subnet)
	}
	s.Prefix = prefix.Masked()
	if text.Range != "" {
		span, err := netip.ParsePrefix(text.Range)
		if err != nil || !Within(span, s.Prefix) {
			return s, fmt.Sprintf("%q is no range in %s", text.Range, s.Prefix)
		}
		s.Range = span.Masked()
	}
	if text.Gateway != "" {
		s.Gateway, err = netip.ParseAddr(text.Gateway)
		if err != nil || !s.Prefix.Contains(s.Gateway) {
			return s, fmt.Sprintf("%q is no gateway in %s", text.Gateway, s.Prefix)
		}
	}
	return s, ""
}

// SubnetsAskedBy lists the well-formed subnets of a spec.
func SubnetsAskedBy(n *spec.NetworkSpec) (subnets []spec.Subnet) {
	for _, text := range n.Subnets {
		if s, flaw := ParseSubnet(text); flaw == "" {
			subnets = append(subnets, s)
		}
	}
	return subnets
}

// Within says that one subnet is part of another.
func Within(inner, outer netip.Prefix) bool {
	return inner.Bits() >= outer.Bits() && outer.Contains(inner.Addr())
}

// SizeOnly says that a request, such as 0.0.0.0/26, may mean any subnet of that
// size from the pool, as it does since Docker 29.
func SizeOnly(wanted spec.Subnet) bool { return wanted.Prefix.Addr().IsUnspecified() }

// Fulfils says whether a subnet is the one that was requested.
func Fulfils(got, wanted spec.Subnet, config *spec.ClusterConfig) bool {
	if got.Prefix.Masked() == wanted.Prefix {
		return got.Range.Masked() == wanted.Range && (!wanted.Gateway.IsValid() || got.Gateway == wanted.Gateway)
	}
	fromPool := config == nil || got.Prefix.Addr().Is6() || Within(got.Prefix, config.Pool)
	return SizeOnly(wanted) && got.Prefix.Bits() == wanted.Prefix.Bits() && got.Prefix.Addr().Is6() == wanted.Prefix.Addr().Is6() && fromPool
}

// size counts a subnet's addresses, up to more than any cluster can use.
func size(p netip.Prefix) int64 {
	if !p.IsValid() {
		return 0
	}
	return 1 << min(p.Addr().BitLen()-p.Bits(), 32)
}

func lastAddress(p netip.Prefix) netip.Addr {
	if !p.Addr().Is4() || !p.IsValid() {
		return netip.Addr{}
	}
	b := p.Addr().As4()
	binary.BigEndian.PutUint32(b[:], binary.BigEndian.Uint32(b[:])|^uint32(0)>>p.Bits())
	return netip.AddrFrom4(b)
}

// reserved lists the addresses of a subnet that nobody may have: the first and,
// in IPv4, the last.
func reserved(p netip.Prefix) []netip.Addr {
	if size(p) <= 2 {
		return nil
	}
	return []netip.Addr{p.Masked().Addr(), lastAddress(p)}
}

// Usable says that an address lies in a subnet, and is not reserved.
func Usable(s spec.Subnet, a netip.Addr) bool {
	return s.Prefix.Contains(a) && !slices.Contains(reserved(s.Prefix), a)
}

// Span is where addresses that nobody requested come from.
func Span(s spec.Subnet) netip.Prefix {
	if s.Range.IsValid() {
		return s.Range
	}
	return s.Prefix
}

// Capacity counts the addresses that a subnet can hand out unasked.
func Capacity(s spec.Subnet) int64 {
	n := size(Span(s))
	for _, a := range append(reserved(s.Prefix), s.Gateway) {
		if Span(s).Contains(a) {
			n--
		}
	}
	return max(n, 0)
}

// claimedPrefixes lists what a network has or, while it waits, asks for.
func claimedPrefixes(n *spec.Network) (prefixes []netip.Prefix) {
	subnets := n.Subnets
	if !Allocated(n) {
		subnets = SubnetsAskedBy(&n.Spec)
	}
	for _, s := range subnets {
		prefixes = append(prefixes, s.Prefix)
	}
	return prefixes
}

// SubnetBlocker says why a network cannot have the subnets that it requests.
// A rival that itself waits is an excuse only at the API, where self is empty.
func SubnetBlocker(c *store.Store, self spec.NetworkID, n *spec.NetworkSpec) string {
	wanted := SubnetsAskedBy(n)
	for i, s := range wanted {
		switch {
		case s.Gateway.IsValid() && !Usable(s, s.Gateway):
			return fmt.Sprintf("gateway %s is reserved", s.Gateway)
		case !s.Gateway.IsValid() && Capacity(s) == 0:
			return fmt.Sprintf("%s has no room for a gateway", Span(s))
		case slices.ContainsFunc(wanted[:i], func(o spec.Subnet) bool { return o.Prefix.Overlaps(s.Prefix) }):
			return fmt.Sprintf("subnet %s overlaps another of its own", s.Prefix)
		}
		for other := range c.Networks.Values {
			rival := other.ID != self && (Allocated(other) || self == "")
			if rival && slices.ContainsFunc(claimedPrefixes(other), s.Prefix.Overlaps) {
				return fmt.Sprintf("subnet %s is taken by network %s", s.Prefix, other.Spec.Name)
			}
		}
		for _, l := range Leftovers(c) {
			if slices.ContainsFunc(l.mayHold(c), s.Prefix.Overlaps) {
				return fmt.Sprintf("%s still has %s, on a network that was removed", c.Describe(l.Ref), l.Address)
			}
		}
	}
	return ""
}

// Leftover is an address that a task still holds on a network that was removed.
type Leftover struct {
	store.Lease
	store.Holder
}

// mayHold lists what a system may keep from other networks for the task's sake:
// the address, or the whole of the network that it is from.
func (l Leftover) mayHold(c *store.Store) []netip.Prefix {
	held := []netip.Prefix{netip.PrefixFrom(l.Address, l.Address.BitLen())}
	for _, s := range c.Retired.Get(l.Network) {
		held = append(held, s.Prefix)
	}
	return held
}

// Leftovers lists the addresses that tasks still hold on removed networks.
func Leftovers(c *store.Store) (all []Leftover) {
	for network, taken := range c.Addresses.All {
		if c.Networks.Has(network) {
			continue
		}
		for address, holders := range taken.All {
			if i := slices.IndexFunc(holders, func(h store.Holder) bool { return h.Ref.Kind == spec.KindTask }); i >= 0 {
				all = append(all, Leftover{store.Lease{Network: network, Address: address}, holders[i]})
			}
		}
	}
	return all
}

// AllocatedAt is the commit that gave a network its first gateway.
func AllocatedAt(c *store.Store, n *spec.Network) spec.Revision {
	if holders := c.Holders(store.Lease{Network: n.ID, Address: n.Subnets[0].Gateway}); len(holders) > 0 {
		return holders[0].Since
	}
	return 0
}

// PoolHasRoom says whether a pool has so many blocks of a size that are clear
// of all networks, and of what tasks still hold on removed ones.
func PoolHasRoom(c *store.Store, pool netip.Prefix, bits, blocks int) bool {
	var taken []netip.Prefix
	for n := range c.Networks.Values {
		taken = append(taken, claimedPrefixes(n)...)
	}
	for _, l := range Leftovers(c) {
		taken = append(taken, l.mayHold(c)...)
	}
	for a := pool.Masked().Addr(); pool.Contains(a) && bits >= pool.Bits(); {
		block := netip.PrefixFrom(a, bits)
		switch i := slices.IndexFunc(taken, block.Overlaps); {
		case i < 0 && blocks == 1:
			return block.IsValid()
		case i < 0:
			blocks--
		case taken[i].Bits() < block.Bits():
			block = taken[i]
		}
		a = lastAddress(block).Next()
	}
	return false
}
