package addr

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// rivalsIn lists for each network, in the order of their IDs, those that share an
// address or a VXLAN ID with it. An audit has every network in one commit, so they
// are found by sorting, and not by comparing each pair.
func rivalsIn(c *store.Store) map[spec.NetworkID][]*spec.Network {
	rivals := map[spec.NetworkID][]*spec.Network{}
	pair := func(a, b *spec.Network) {
		rivals[a.ID], rivals[b.ID] = append(rivals[a.ID], b), append(rivals[b.ID], a)
	}
	type claim struct {
		netip.Prefix
		by *spec.Network
	}
	var claims []claim
	users := map[uint32][]*spec.Network{}
	for n := range c.Networks.Values {
		for _, s := range n.Subnets {
			claims = append(claims, claim{s.Prefix.Masked(), n})
		}
		for _, id := range n.VXLANs {
			for _, other := range users[id] {
				pair(n, other)
			}
			users[id] = append(users[id], n)
		}
	}
	// In this order, a prefix is followed at once by all that lie within it.
	slices.SortFunc(claims, func(a, b claim) int { return cmp.Or(a.Addr().Compare(b.Addr()), a.Bits()-b.Bits()) })
	for i, outer := range claims {
		for _, inner := range claims[i+1:] {
			if !outer.Overlaps(inner.Prefix) {
				break
			}
			pair(outer.by, inner.by)
		}
	}
	for _, list := range rivals {
		slices.SortFunc(list, func(a, b *spec.Network) int { return cmp.Compare(a.ID, b.ID) })
	}
	return rivals
}
