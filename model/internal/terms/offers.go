package terms

import (
	"cmp"
	"maps"
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// What a node offers besides CPU and memory: generic resources and plugins.

// Amounts says how much there is of each generic resource. A key has a kind and,
// unless the kind is counted, a name.
type Amounts map[spec.GenericResource]int64

// AmountsOf adds up lists of resources, and stops at the largest number there is.
func AmountsOf(lists ...[]spec.GenericResource) Amounts {
	all := Amounts{}
	for _, r := range slices.Concat(lists...) {
		key, count := spec.GenericResource{Kind: r.Kind, Name: r.Name}, r.Count
		if r.Name != "" {
			count = 1
		}
		all[key] = sum(all[key], count)
	}
	return all
}

func sum(a, b int64) int64 {
	const largest = 1<<63 - 1
	return a + min(b, largest-a)
}

// OfKind is how much there is of a kind, whatever the names.
func (a Amounts) OfKind(kind string) (total int64) {
	for key, count := range a {
		if key.Kind == kind {
			total = sum(total, count)
		}
	}
	return total
}

// Beyond lists, in order, the resources of which there is more than in another.
func (a Amounts) Beyond(other Amounts) []spec.GenericResource {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(a)), func(key spec.GenericResource) bool { return a[key] <= other[key] })
	slices.SortFunc(keys, func(x, y spec.GenericResource) int {
		return cmp.Or(cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Name, y.Name))
	})
	return keys
}

// Overdrawn lists the resources of which some of a node's tasks hold more than it offers.
func Overdrawn(s *store.Store, n *spec.Node, counts func(*spec.Task) bool) []spec.GenericResource {
	var held []spec.GenericResource
	for _, t := range s.TasksOn(n.ID) {
		if counts(t) {
			held = append(held, t.Generic...)
		}
	}
	return AmountsOf(held).Beyond(AmountsOf(OrEmpty(n.Description).Generic))
}

// PluginsNeeded lists those of a task's volumes, of its networks that exist, and
// of its spec's log driver.
func PluginsNeeded(s *store.Store, t *spec.Task) (needed []spec.Plugin) {
	for _, name := range t.Spec.VolumeDrivers {
		needed = append(needed, spec.Plugin{Type: spec.VolumePlugin, Name: name})
	}
	for _, a := range t.Attachments {
		if n := s.Network(a.Network); n != nil {
			needed = append(needed, spec.Plugin{Type: spec.NetworkPlugin, Name: cmp.Or(n.Spec.Driver, "overlay")})
		}
	}
	if t.Spec.LogDriver != "" {
		needed = append(needed, spec.Plugin{Type: spec.LogPlugin, Name: t.Spec.LogDriver})
	}
	return needed
}

var (
	builtin  = spec.BuiltinPlugins()
	needless = []spec.Plugin{{Type: spec.VolumePlugin, Name: spec.LocalVolumeDriver}, {Type: spec.LogPlugin, Name: spec.NoLogDriver}}
)

// MissingPlugin is the first that a node lacks, if there is one.
func MissingPlugin(n *spec.Node, needed []spec.Plugin) (_ spec.Plugin, missing bool) {
	has := builtin
	if n.Description != nil && len(n.Description.Plugins) > 0 {
		has = n.Description.Plugins
	}
	listsLogs := slices.ContainsFunc(has, func(p spec.Plugin) bool { return p.Type == spec.LogPlugin })
	for _, p := range needed {
		switch {
		case slices.Contains(has, p), slices.Contains(needless, p), p.Type == spec.LogPlugin && !listsLogs:
		case !slices.Contains(has, spec.Plugin{Type: p.Type, Name: p.Name + ":latest"}):
			return p, true
		}
	}
	return spec.Plugin{}, false
}
