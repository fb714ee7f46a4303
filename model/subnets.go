package model

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// parseSubnet reads a requested subnet, or says what is wrong with it.
func parseSubnet(text spec.SubnetSpec) (s spec.Subnet, flaw string) {
	prefix, err := netip.ParsePrefix(text.Subnet)
	if err != nil {
		return s, fmt.Sprintf("%q is no subnet", text.Subnet)
	}
	s.Prefix = prefix.Masked()
	if text.Range != "" {
		span, err := netip.ParsePrefix(text.Range)
		if err != nil || !within(span, s.Prefix) {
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

func requestedSubnets(n *spec.NetworkSpec) (subnets []spec.Subnet) {
	for _, text := range n.Subnets {
		if s, flaw := parseSubnet(text); flaw == "" {
			subnets = append(subnets, s)
		}
	}
	return subnets
}

func within(inner, outer netip.Prefix) bool {
	return inner.Bits() >= outer.Bits() && outer.Contains(inner.Addr())
}

func size(p netip.Prefix) int64 {
	if !p.Addr().Is4() {
		return 0 // IPv6 is out of scope.
	}
	return 1 << (32 - p.Bits())
}

func lastAddress(p netip.Prefix) netip.Addr {
	if !p.Addr().Is4() {
		return netip.Addr{}
	}
	b := p.Addr().As4()
	binary.BigEndian.PutUint32(b[:], binary.BigEndian.Uint32(b[:])|^uint32(0)>>p.Bits())
	return netip.AddrFrom4(b)
}

// reserved lists the addresses of a subnet that nobody may have.
func reserved(p netip.Prefix) []netip.Addr {
	if p.Bits() >= 31 {
		return nil
	}
	return []netip.Addr{p.Masked().Addr(), lastAddress(p)}
}

func usable(s spec.Subnet, a netip.Addr) bool {
	return s.Prefix.Contains(a) && !slices.Contains(reserved(s.Prefix), a)
}

// span is where addresses that nobody requested come from.
func span(s spec.Subnet) netip.Prefix {
	if s.Range.IsValid() {
		return s.Range
	}
	return s.Prefix
}

// capacity counts the addresses that a subnet can hand out unasked.
func capacity(s spec.Subnet) int64 {
	n := size(span(s))
	for _, a := range append(reserved(s.Prefix), s.Gateway) {
		if span(s).Contains(a) {
			n--
		}
	}
	return max(n, 0)
}

// room counts the addresses of a network that nobody holds, out of all.
type room struct{ free, all int64 }

func (c *Cluster) room(n *spec.Network) room {
	var all int64
	for _, s := range n.Subnets {
		all += capacity(s)
	}
	free := all
	for a := range c.addresses.get(n.ID).all {
		if slices.ContainsFunc(n.Subnets, func(s spec.Subnet) bool { return span(s).Contains(a) && a != s.Gateway }) {
			free--
		}
	}
	return room{max(free, 0), all}
}

// claimedPrefixes lists what a network has or, while it waits, asks for.
func claimedPrefixes(n *spec.Network) (prefixes []netip.Prefix) {
	subnets := n.Subnets
	if !allocated(n) {
		subnets = requestedSubnets(&n.Spec)
	}
	for _, s := range subnets {
		prefixes = append(prefixes, s.Prefix)
	}
	return prefixes
}

// subnetBlocker says why a network cannot have the subnets that it requests.
// A rival that itself waits is an excuse only at the API, where self is empty.
func (c *Cluster) subnetBlocker(self spec.NetworkID, n *spec.NetworkSpec) string {
	wanted := requestedSubnets(n)
	for i, s := range wanted {
		switch {
		case s.Gateway.IsValid() && !usable(s, s.Gateway):
			return fmt.Sprintf("gateway %s is reserved", s.Gateway)
		case !s.Gateway.IsValid() && capacity(s) == 0:
			return fmt.Sprintf("%s has no room for a gateway", span(s))
		case slices.ContainsFunc(wanted[:i], func(o spec.Subnet) bool { return o.Prefix.Overlaps(s.Prefix) }):
			return fmt.Sprintf("subnet %s overlaps another of its own", s.Prefix)
		}
		for other := range c.networks.values {
			rival := other.ID != self && (allocated(other) || self == "")
			if rival && slices.ContainsFunc(claimedPrefixes(other), s.Prefix.Overlaps) {
				return fmt.Sprintf("subnet %s is taken by network %s", s.Prefix, other.Spec.Name)
			}
		}
	}
	return ""
}

// poolHasRoom says whether some block of the pool is clear of all networks.
func (c *Cluster) poolHasRoom(config *spec.ClusterConfig) bool {
	var taken []netip.Prefix
	for n := range c.networks.values {
		taken = append(taken, claimedPrefixes(n)...)
	}
	for a := config.Pool.Masked().Addr(); config.Pool.Contains(a); {
		block := netip.PrefixFrom(a, config.SubnetBits)
		i := slices.IndexFunc(taken, block.Overlaps)
		if i < 0 {
			return block.IsValid()
		}
		if taken[i].Bits() < block.Bits() {
			block = taken[i]
		}
		a = lastAddress(block).Next()
	}
	return false
}
