package model

import (
	"maps"
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// keepsSpec says whether a later object has the specs of an earlier one. A
// gateway may have been filled in, and a secret's data left out.
func keepsSpec(a, b spec.Object) bool {
	switch {
	case a.Service != nil && b.Service != nil:
		return a.Service.Spec.Equal(&b.Service.Spec) && a.Service.Previous.Equal(b.Service.Previous)
	case a.Network != nil && b.Network != nil:
		x, y := &a.Network.Spec, &b.Network.Spec
		return x.Name == y.Name && x.Ingress == y.Ingress && maps.Equal(x.Labels, y.Labels) &&
			slices.EqualFunc(x.Subnets, y.Subnets, func(x, y spec.SubnetSpec) bool {
				return x == y || x == spec.SubnetSpec{Subnet: y.Subnet, Range: y.Range}
			})
	case a.Secret != nil && b.Secret != nil:
		return a.Secret.Spec.Name == b.Secret.Spec.Name && a.Secret.Spec.Driver == b.Secret.Spec.Driver
	case a.Config != nil && b.Config != nil:
		return a.Config.Spec.Name == b.Config.Spec.Name && a.Config.Spec.Data.Equal(b.Config.Spec.Data)
	case a.Volume != nil && b.Volume != nil:
		x, y := &a.Volume.Spec, &b.Volume.Spec
		return x.Name == y.Name && x.Driver == y.Driver && x.Access == y.Access && slices.Equal(x.Secrets, y.Secrets)
	case a.Node != nil && b.Node != nil:
		return a.Node.Spec == b.Node.Spec
	case a.Task != nil && b.Task != nil:
		return a.Task.Spec.Equal(b.Task.Spec)
	}
	return false
}

func identical(a, b spec.Object) bool {
	if a == b {
		return true
	}
	if !keepsSpec(a, b) {
		return false
	}
	switch {
	case a.Service != nil:
		x, y := endpointOf(a.Service), endpointOf(b.Service)
		return a.Service.Update == b.Service.Update && x.Equal(&y)
	case a.Network != nil:
		return slices.Equal(a.Network.Subnets, b.Network.Subnets)
	}
	return true
}
