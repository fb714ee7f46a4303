package main

import (
	"net"
	"net/netip"
	"reflect"

	"github.com/moby/swarmkit/v2/api"

	"github.com/swarmspec/swarmspec/spec"
)

// toNodeSpec leaves out the role. A desired role is a request to raft, and
// what constraints see is the role that raft has granted: see [toRole].
func toNodeSpec(s *spec.NodeSpec) *api.NodeSpec {
	if s == nil {
		return nil
	}
	return &api.NodeSpec{
		Annotations:  api.Annotations{Labels: copyMap(s.Labels.Map())},
		DesiredRole:  api.NodeRoleWorker,
		Membership:   api.NodeMembershipAccepted,
		Availability: api.NodeSpec_Availability(s.Availability),
	}
}

func toRole(r spec.Role) api.NodeRole { return api.NodeRole(r) }

// toDescription has every block that an engine sends, and its overlay driver.
func toDescription(d *spec.NodeDescription) *api.NodeDescription {
	out := &api.NodeDescription{
		Hostname:  d.Hostname,
		Platform:  toPlatform(d.Platform),
		Resources: toResources(d.Capacity),
		Engine: &api.EngineDescription{
			Labels:  copyMap(d.EngineLabels),
			Plugins: []api.PluginDescription{{Type: "Network", Name: "overlay"}},
		},
	}
	if len(d.Topology) > 0 {
		out.CSIInfo = []*api.NodeCSIInfo{{PluginName: storagePlugin, AccessibleTopology: toTopology(d.Topology)}}
	}
	return out
}

// toRemoteAddress is where a node's connection comes from. No address is the
// text "invalid IP", which replaces an earlier one and meets no constraint.
func toRemoteAddress(d *spec.NodeDescription) string {
	return net.JoinHostPort(d.Address.String(), "0")
}

func fromNode(n *api.Node) *spec.Node {
	out := &spec.Node{
		ID:      spec.NodeID(n.ID),
		Version: fromMeta(n.Meta),
		Spec: spec.NodeSpec{
			Availability: enum[spec.Availability](n.Spec.Availability),
			Role:         enum[spec.Role](n.Role),
			Labels:       spec.LabelsOf(n.Spec.Annotations.Labels),
		},
		Attachments: each(n.Attachments, fromAttachment),
		Description: fromDescription(n),
	}
	switch n.Status.State {
	case api.NodeStatus_READY:
		out.State = spec.NodeReady
	case api.NodeStatus_DOWN:
		out.State = spec.NodeDown
	case api.NodeStatus_UNKNOWN, api.NodeStatus_DISCONNECTED:
	}
	return out
}

// fromDescription is nil for a node that has said nothing of itself.
func fromDescription(n *api.Node) *spec.NodeDescription {
	d := n.Description
	if d == nil {
		return nil
	}
	out := &spec.NodeDescription{
		Hostname:     d.Hostname,
		Platform:     fromPlatform(d.Platform),
		Capacity:     fromResources(d.Resources),
		EngineLabels: copyMap(d.Engine.Labels),
	}
	out.Address, _ = netip.ParseAddr(n.Status.Addr)
	for _, info := range d.CSIInfo {
		out.Topology = fromTopology(info.AccessibleTopology)
	}
	if reflect.ValueOf(out).Elem().IsZero() {
		return nil
	}
	return out
}
