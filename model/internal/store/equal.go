package store

import (
	"maps"
	"net/netip"
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// Shows reports whether the store holds exactly this object, secret data aside.
func (s *Store) Shows(o spec.Object) bool {
	stored, ok := s.Get(o.Ref())
	return ok && SameObject(stored, o)
}

// SameObject compares two objects of one kind, secret data aside.
func SameObject(a, b spec.Object) bool {
	if a == b {
		return true
	}
	if a.Version() != b.Version() || !SameSpec(a, b) {
		return false
	}
	switch {
	case a.Service != nil:
		x, y := a.Service, b.Service
		return x.Update == y.Update && x.UpdateMessage == y.UpdateMessage && x.Iteration == y.Iteration &&
			x.Previous.Equal(y.Previous) && x.Endpoint.Equal(y.Endpoint)
	case a.Network != nil:
		return slices.Equal(a.Network.Subnets, b.Network.Subnets) && slices.Equal(a.Network.VXLANs, b.Network.VXLANs)
	case a.Task != nil:
		return a.Task.State == b.Task.State && a.Task.Error == b.Task.Error && SameTask(a.Task, b.Task)
	case a.Node != nil:
		x, y := a.Node, b.Node
		return x.State == y.State && x.Description.Equal(y.Description) &&
			slices.EqualFunc(x.Attachments, y.Attachments, spec.Attachment.Equal)
	case a.Volume != nil:
		x, y := a.Volume, b.Volume
		return x.Removing == y.Removing && sameInfo(x.Info, y.Info) && slices.EqualFunc(x.Publications, y.Publications, samePublication)
	}
	return true
}

func sameInfo(a, b *spec.VolumeInfo) bool {
	var x, y spec.VolumeInfo
	if a != nil {
		x = *a
	}
	if b != nil {
		y = *b
	}
	return x.PluginID == y.PluginID && maps.Equal(x.Context, y.Context) && slices.EqualFunc(x.Topology, y.Topology, maps.Equal)
}

func samePublication(p, q spec.Publication) bool {
	return p.Node == q.Node && p.State == q.State && maps.Equal(p.Context, q.Context)
}

// SameSpec compares what the user wrote in two objects of one kind. In the
// second, a network's spec may have been filled in with what it was allocated.
func SameSpec(a, b spec.Object) bool {
	switch {
	case a.Service != nil:
		return a.Service.Spec.Equal(&b.Service.Spec)
	case a.Network != nil:
		x, y := &a.Network.Spec, &b.Network.Spec
		return x.Name == y.Name && x.Ingress == y.Ingress && maps.Equal(x.Labels, y.Labels) &&
			x.Attachable == y.Attachable && x.Driver == y.Driver &&
			slices.EqualFunc(x.Subnets, y.Subnets, filledIn)
	case a.Node != nil:
		return a.Node.Spec.Equal(b.Node.Spec)
	case a.Secret != nil:
		return a.Secret.Spec.Name == b.Secret.Spec.Name && a.Secret.Spec.Driver == b.Secret.Spec.Driver
	case a.Config != nil:
		return a.Config.Spec.Name == b.Config.Spec.Name && a.Config.Spec.Data.Equal(b.Config.Spec.Data)
	case a.Volume != nil:
		return a.Volume.Spec.Equal(&b.Volume.Spec)
	}
	return true
}

// filledIn allows a gateway where none was asked for, a subnet where only a size
// was, and the same subnet written without its host bits.
func filledIn(asked, stored spec.SubnetSpec) bool {
	if asked.Range != stored.Range || asked.Gateway != "" && asked.Gateway != stored.Gateway {
		return false
	}
	size, _ := netip.ParsePrefix(asked.Subnet)
	chosen, _ := netip.ParsePrefix(stored.Subnet)
	return asked.Subnet == stored.Subnet || size.IsValid() && size.Masked() == chosen ||
		size.Addr().IsUnspecified() && chosen.Bits() == size.Bits()
}

// SameTask compares all but status and version.
func SameTask(a, b *spec.Task) bool {
	return a == b || a.Service == b.Service && a.Slot == b.Slot && a.Node == b.Node && a.Desired == b.Desired &&
		a.Iteration == b.Iteration && a.Spec.Equal(b.Spec) && a.Endpoint.Equal(b.Endpoint) &&
		a.LogDriver == b.LogDriver && slices.Equal(a.Generic, b.Generic) &&
		slices.EqualFunc(a.Attachments, b.Attachments, spec.Attachment.Equal) && slices.Equal(a.Volumes, b.Volumes)
}
