package terms

import (
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// PassesFilter says whether a list with a filter, which may be nil, must have an object
// and whether it may. The two differ only where api.filter leaves the matter open.
func PassesFilter(f *spec.Filter, o spec.Object) (must, may bool) {
	if f == nil {
		return true, true
	}
	name := o.Name()
	if o.Node != nil {
		name = OrEmpty(o.Node.Description).Hostname
	}
	byID := anyOf(f.IDs, func(start spec.ID) bool { return strings.HasPrefix(string(o.Ref().ID), string(start)) })
	byName := anyOf(f.Names, func(start string) bool { return strings.HasPrefix(name, start) })
	inAnyCase := anyOf(f.Names, func(start string) bool { return strings.HasPrefix(strings.ToLower(name), strings.ToLower(start)) })
	if (o.Secret != nil || o.Config != nil) && len(f.IDs) > 0 && len(f.Names) > 0 {
		return byID && byName, byID || inAnyCase
	}
	rest := byID && matchesByKind(f, o)
	return rest && byName, rest && inAnyCase
}

func matchesByKind(f *spec.Filter, o spec.Object) bool {
	switch {
	case o.Service != nil:
		return hasLabels(o.Service.Spec.Labels, f.Labels) && oneOf(f.Modes, o.Service.Spec.Mode)
	case o.Network != nil:
		return hasLabels(o.Network.Spec.Labels, f.Labels)
	case o.Node != nil:
		return hasLabels(OrEmpty(o.Node.Description).EngineLabels, f.Labels) &&
			hasLabels(o.Node.Spec.Labels, f.NodeLabels) && oneOf(f.Roles, o.Node.Spec.Role)
	case o.Task != nil:
		return oneOf(f.Services, o.Task.Service) && oneOf(f.Nodes, o.Task.Node) && oneOf(f.Desired, o.Task.Desired)
	}
	return true
}

// anyOf is true of an empty list, which asks for nothing.
func anyOf[T any](values []T, matches func(T) bool) bool {
	return len(values) == 0 || slices.ContainsFunc(values, matches)
}

func oneOf[T comparable](values []T, own T) bool {
	return anyOf(values, func(v T) bool { return v == own })
}

func hasLabels(own, asked map[string]string) bool {
	matched := 0
	for key, value := range own {
		if wanted, isAsked := asked[key]; isAsked && (wanted == "" || wanted == value) {
			matched++
		}
	}
	return matched == len(asked)
}
