// Package plans has the four pure functions that stand alone: which ports, VIPs,
// slots and assignments a spec calls for.
package plans

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// PortPlan says what a service's endpoint may list for a spec.
type PortPlan struct {
	// Fixed entries are copied as they are: named ingress ports, and all host
	// ports.
	Fixed []spec.Port
	// Dynamic has one group for each key among the dynamic entries.
	Dynamic []PortGroup
}

// PortGroup is the dynamic entries that share a key, and so are
// interchangeable.
type PortGroup struct {
	// Key is the entry as the spec has it, without a number.
	Key spec.Port
	// Keep of the entries must have a number from Held.
	Held []uint32
	Keep int
	// Free entries may have any number of the dynamic range that nobody has.
	Free int
}

// PlanPorts takes the ports of a spec, and the endpoint's ports that got their
// numbers as dynamic entries. Those numbers stay with their key, unless the
// spec names them or has fewer entries to give them to. One that the spec names
// as a host port may stay or go, since a host port holds no number.
func PlanPorts(want, held []spec.Port) PortPlan {
	var plan PortPlan
	group := map[spec.Port]int{}
	named := namedNumbers(want)
	for _, p := range want {
		if !Dynamic(p) {
			plan.Fixed = append(plan.Fixed, p)
			continue
		}
		if _, ok := group[p]; !ok {
			group[p] = len(plan.Dynamic)
			plan.Dynamic = append(plan.Dynamic, PortGroup{Key: p})
		}
		plan.Dynamic[group[p]].Free++
	}
	for _, p := range held {
		i, ok := group[KeyOf(p)]
		mode, isNamed := named[NumberOf(p)]
		if !ok || p.Published == 0 || isNamed && mode == spec.PublishIngress {
			continue
		}
		g := &plan.Dynamic[i]
		g.Held = append(g.Held, p.Published)
		if g.Free > 0 && !isNamed {
			g.Keep, g.Free = g.Keep+1, g.Free-1
		}
	}
	return plan
}

func namedNumbers(ports []spec.Port) map[store.PortNumber]spec.PublishMode {
	named := map[store.PortNumber]spec.PublishMode{}
	for _, p := range ports {
		if p.Published != 0 {
			named[NumberOf(p)] = p.Mode
		}
	}
	return named
}

// Allows reports whether an endpoint's ports, in any order, fulfil the plan.
// Whether its new numbers were free is a question about the whole cluster.
func (plan PortPlan) Allows(ports []spec.Port) bool {
	lacking, surplus := Compare(plan, ports)
	if len(lacking) > 0 || len(surplus) > 0 {
		return false
	}
	_, chosen := lists.Difference(plan.Fixed, ports)
	_, twice := lists.Repeated(lists.Without(ports, func(p spec.Port) bool { return !IngressPort(p) }), NumberOf)
	return !twice && lists.Every(plan.Dynamic, func(g PortGroup) bool {
		return g.keptIn(chosen) && lists.Every(chosen, func(p spec.Port) bool {
			return KeyOf(p) != g.Key || InDynamicRange(p.Published) || slices.Contains(g.Held, p.Published)
		})
	})
}

// Compare matches an endpoint's ports with the plan's entries, fixed ones
// first, and returns what is left on either side.
func Compare(plan PortPlan, ports []spec.Port) (lacking, surplus []spec.Port) {
	lacking, rest := lists.Difference(plan.Fixed, ports)
	lacking = slices.Clip(lacking)
	open := make(map[spec.Port]int, len(plan.Dynamic))
	for _, g := range plan.Dynamic {
		open[g.Key] = g.Keep + g.Free
	}
	for _, p := range rest {
		if p.Published != 0 && open[KeyOf(p)] > 0 {
			open[KeyOf(p)]--
		} else {
			surplus = append(surplus, p)
		}
	}
	for _, g := range plan.Dynamic {
		for range open[g.Key] {
			lacking = append(lacking, g.Key)
		}
	}
	return lacking, surplus
}

// FirstLost finds a group whose numbers are not kept among the ports that a
// spec does not name, or returns nil.
func FirstLost(plan PortPlan, want, ports []spec.Port) *PortGroup {
	if len(plan.Dynamic) == 0 {
		return nil
	}
	_, unnamed := lists.Difference(want, ports)
	if i := slices.IndexFunc(plan.Dynamic, func(g PortGroup) bool { return !g.keptIn(unnamed) }); i >= 0 {
		return &plan.Dynamic[i]
	}
	return nil
}

func (g PortGroup) keptIn(ports []spec.Port) bool {
	kept := 0
	for _, p := range ports {
		if kept < g.Keep && KeyOf(p) == g.Key && slices.Contains(g.Held, p.Published) {
			kept++
		}
	}
	return kept == g.Keep
}

// Narrowed is what is left of the promise to keep numbers after a further spec.
// A loop may have acted on that spec or skipped it, so fewer numbers must stay,
// but any of the old ones still may.
func Narrowed(plan PortPlan, want []spec.Port) PortPlan {
	if len(plan.Dynamic) == 0 {
		return plan
	}
	named, entries := namedNumbers(want), map[spec.Port]int{}
	for _, p := range want {
		entries[p]++
	}
	groups := slices.Clone(plan.Dynamic)
	for i := range groups {
		g := &groups[i]
		for _, number := range g.Held {
			if _, isNamed := named[NumberIn(*g, number)]; isNamed {
				g.Keep--
			}
		}
		g.Keep = max(0, min(g.Keep, entries[g.Key]))
	}
	return PortPlan{Dynamic: groups}
}

// NumberIn is one of the numbers of a group, with its protocol.
func NumberIn(g PortGroup, published uint32) store.PortNumber {
	return NumberOf(spec.Port{Protocol: g.Key.Protocol, Published: published})
}
