package control

import (
	"cmp"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/impl/internal/constraint"
	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

func validFilter(f *spec.Filter, kind spec.Kind) error {
	only := func(values int, kinds ...spec.Kind) error {
		return require(values == 0 || slices.Contains(kinds, kind), "the filter is not one for a "+string(kind))
	}
	return cmp.Or(
		require(len(f.Names) == 0 || kind != spec.KindTask, "a task has no name to filter by"),
		only(len(f.Labels), spec.KindService, spec.KindNetwork, spec.KindNode),
		only(len(f.Modes), spec.KindService),
		only(len(f.NodeLabels)+len(f.Roles), spec.KindNode),
		only(len(f.Services)+len(f.Nodes)+len(f.Desired), spec.KindTask),
	)
}

func filtered(objects []store.Object, f *spec.Filter) []store.Object {
	return slices.DeleteFunc(objects, func(o store.Object) bool {
		return !prefixed(o.Ref().ID, f.IDs) || !matches(o, f)
	})
}

func matches(object store.Object, f *spec.Filter) bool {
	switch o := object.(type) {
	case *store.Service:
		return prefixed(o.Spec.Name, f.Names) && labelled(o.Spec.Labels, f.Labels) && among(o.Spec.Mode, f.Modes)
	case *store.Network:
		return prefixed(o.Spec.Name, f.Names) && labelled(o.Spec.Labels, f.Labels)
	case *store.Node:
		says := constraint.Describe(&o.Node)
		return prefixed(says.Hostname, f.Names) && labelled(says.EngineLabels, f.Labels) &&
			labelled(o.Spec.Labels, f.NodeLabels) && among(o.Spec.Role, f.Roles)
	case *store.Task:
		return among(o.Service, f.Services) && among(o.Node, f.Nodes) && among(o.Desired, f.Desired)
	default:
		return prefixed(o.Public().Name(), f.Names)
	}
}

func among[T comparable](value T, wanted []T) bool {
	return len(wanted) == 0 || slices.Contains(wanted, value)
}

func prefixed[T ~string](text T, prefixes []T) bool {
	return len(prefixes) == 0 ||
		slices.ContainsFunc(prefixes, func(p T) bool { return strings.HasPrefix(string(text), string(p)) })
}

func labelled(labels, wanted map[string]string) bool {
	for key, value := range wanted {
		actual, has := labels[key]
		if !has || value != "" && value != actual {
			return false
		}
	}
	return true
}
