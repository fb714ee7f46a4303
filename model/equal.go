package model

import (
	"maps"
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// shows says whether the cluster holds exactly this object, secret data aside.
func (c *Cluster) shows(o spec.Object) bool {
	stored, ok := c.Get(o.Ref())
	return ok && sameObject(stored, o)
}

// sameObject compares two objects of one kind.
func sameObject(a, b spec.Object) bool {
	if a == b {
		return true
	}
	if a.Version() != b.Version() || !sameSpec(a, b) {
		return false
	}
	switch {
	case a.Service != nil:
		x, y := a.Service, b.Service
		return x.Update == y.Update && x.Previous.Equal(y.Previous) && x.Endpoint.Equal(y.Endpoint)
	case a.Network != nil:
		return slices.Equal(a.Network.Subnets, b.Network.Subnets) && slices.Equal(a.Network.VXLANs, b.Network.VXLANs)
	case a.Task != nil:
		return a.Task.State == b.Task.State && sameTask(a.Task, b.Task)
	case a.Node != nil:
		return a.Node.State == b.Node.State && slices.EqualFunc(a.Node.Attachments, b.Node.Attachments, spec.Attachment.Equal)
	case a.Volume != nil:
		x, y := orEmpty(a.Volume.Info), orEmpty(b.Volume.Info)
		return x.PluginID == y.PluginID && maps.Equal(x.Context, y.Context) &&
			slices.EqualFunc(a.Volume.Publications, b.Volume.Publications, func(p, q spec.Publication) bool {
				return p.Node == q.Node && p.State == q.State && maps.Equal(p.Context, q.Context)
			})
	}
	return true
}

// sameSpec compares what the user wrote in two objects of one kind. The
// second may have had gateways filled in.
func sameSpec(a, b spec.Object) bool {
	switch {
	case a.Service != nil:
		return a.Service.Spec.Equal(&b.Service.Spec)
	case a.Network != nil:
		x, y := &a.Network.Spec, &b.Network.Spec
		return x.Name == y.Name && x.Ingress == y.Ingress && maps.Equal(x.Labels, y.Labels) &&
			slices.EqualFunc(x.Subnets, y.Subnets, func(p, q spec.SubnetSpec) bool {
				return p.Subnet == q.Subnet && p.Range == q.Range && (p.Gateway == "" || p.Gateway == q.Gateway)
			})
	case a.Node != nil:
		return a.Node.Spec == b.Node.Spec
	case a.Secret != nil:
		return a.Secret.Spec.Name == b.Secret.Spec.Name && a.Secret.Spec.Driver == b.Secret.Spec.Driver
	case a.Config != nil:
		return a.Config.Spec.Name == b.Config.Spec.Name && a.Config.Spec.Data.Equal(b.Config.Spec.Data)
	case a.Volume != nil:
		x, y := &a.Volume.Spec, &b.Volume.Spec
		return x.Name == y.Name && x.Driver == y.Driver && x.Access == y.Access && slices.Equal(x.Secrets, y.Secrets)
	}
	return true
}

// sameTask compares all but status and version.
func sameTask(a, b *spec.Task) bool {
	return a == b || a.Service == b.Service && a.Slot == b.Slot && a.Node == b.Node && a.Desired == b.Desired &&
		a.Spec.Equal(b.Spec) && a.Endpoint.Equal(b.Endpoint) &&
		slices.EqualFunc(a.Attachments, b.Attachments, spec.Attachment.Equal)
}

func sameVolumeAssignment(a, b *spec.VolumeAssignment) bool {
	return a.PluginID == b.PluginID && a.Driver == b.Driver && a.Access == b.Access &&
		maps.Equal(a.Context, b.Context) && maps.Equal(a.PublishContext, b.PublishContext) &&
		slices.Equal(a.Secrets, b.Secrets)
}

// sameAssignment says whether a node that holds one need not be sent the other.
func sameAssignment(a, b spec.Assignment) bool {
	switch {
	case a.Volume != nil:
		return sameVolumeAssignment(a.Volume, b.Volume)
	case a.Task != nil:
		return sameTask(a.Task, b.Task)
	case a.Secret != nil:
		return a.Secret.Internal == b.Secret.Internal && a.Secret.Spec.Name == b.Secret.Spec.Name &&
			a.Secret.Spec.Data.Equal(b.Secret.Spec.Data)
	case a.Config != nil:
		return sameSpec(spec.Object{Config: a.Config}, spec.Object{Config: b.Config})
	}
	return true
}

// sameAllocation compares what two endpoints hold, in any order.
func sameAllocation(a, b spec.Endpoint) bool {
	return sameMultiset(a.Ports, b.Ports) && sameMultiset(a.VIPs, b.VIPs)
}
