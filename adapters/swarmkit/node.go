package main

import (
	"net"
	"net/netip"
	"reflect"
	"slices"
	"strings"

	"github.com/moby/swarmkit/v2/api"
	"github.com/moby/swarmkit/v2/api/genericresource"

	"github.com/swarmspec/swarmspec/spec"
)

// toNodeSpec has the role that is desired, which is a request to raft. What
// constraints see is the role that raft has granted: see [cluster.changeRole].
func toNodeSpec(s *spec.NodeSpec) *api.NodeSpec {
	if s == nil {
		return nil
	}
	return &api.NodeSpec{
		Annotations:  api.Annotations{Labels: copyMap(s.Labels)},
		DesiredRole:  toRole(s.Role),
		Membership:   api.NodeMembershipAccepted,
		Availability: api.NodeSpec_Availability(s.Availability),
	}
}

func toRole(r spec.Role) api.NodeRole { return api.NodeRole(r) }

// toDescription has every block that an engine sends.
func toDescription(d *spec.NodeDescription) *api.NodeDescription {
	out := &api.NodeDescription{
		Hostname:  d.Hostname,
		Platform:  toPlatform(d.Platform),
		Resources: toResources(d.Capacity),
		Engine: &api.EngineDescription{
			Labels:  copyMap(d.EngineLabels),
			Plugins: toPlugins(d.Plugins),
		},
	}
	out.Resources.Generic = each(d.Generic, toGeneric)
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
			Labels:       copyMap(n.Spec.Annotations.Labels),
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
		Generic:      each(d.Resources.Generic, fromGeneric),
		Plugins:      fromPlugins(d.Engine.Plugins),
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

func toPlacement(p *spec.Placement) *api.Placement {
	if p == nil {
		return nil
	}
	return &api.Placement{
		Constraints: copyList(p.Constraints),
		Preferences: each(p.Spread, func(label string) *api.PlacementPreference {
			spread := &api.SpreadOver{SpreadDescriptor: label}
			return &api.PlacementPreference{Preference: &api.PlacementPreference_Spread{Spread: spread}}
		}),
		MaxReplicas: p.MaxPerNode,
		Platforms:   each(p.Platforms, toPlatform),
	}
}

func fromPlacement(p *api.Placement) *spec.Placement {
	if p == nil {
		return nil
	}
	return &spec.Placement{
		Constraints: copyList(p.Constraints),
		Spread:      each(p.Preferences, func(p *api.PlacementPreference) string { return p.GetSpread().SpreadDescriptor }),
		MaxPerNode:  p.MaxReplicas,
		Platforms:   each(p.Platforms, fromPlatform),
	}
}

func toPlatform(p spec.Platform) *api.Platform { return &api.Platform{OS: p.OS, Architecture: p.Arch} }
func fromPlatform(p *api.Platform) spec.Platform {
	return spec.Platform{OS: p.OS, Arch: p.Architecture}
}

func toResources(r spec.Resources) *api.Resources {
	return &api.Resources{NanoCPUs: r.NanoCPUs, MemoryBytes: r.Memory}
}

func fromResources(r *api.Resources) spec.Resources {
	return spec.Resources{NanoCPUs: r.NanoCPUs, Memory: r.MemoryBytes}
}

func toGeneric(r spec.GenericResource) *api.GenericResource {
	if r.Name != "" {
		return genericresource.NewString(r.Kind, r.Name)
	}
	return genericresource.NewDiscrete(r.Kind, r.Count)
}

func fromGeneric(r *api.GenericResource) spec.GenericResource {
	if named := r.GetNamedResourceSpec(); named != nil {
		return spec.GenericResource{Kind: named.Kind, Name: named.Value}
	}
	counted := r.GetDiscreteResourceSpec()
	return spec.GenericResource{Kind: counted.Kind, Count: counted.Value}
}

var pluginTypes = map[spec.PluginType]string{
	spec.VolumePlugin: "Volume", spec.NetworkPlugin: "Network", spec.LogPlugin: "Log",
}

func toPlugins(plugins []spec.Plugin) []api.PluginDescription {
	if len(plugins) == 0 {
		plugins = spec.BuiltinPlugins()
	}
	return each(plugins, func(p spec.Plugin) api.PluginDescription {
		return api.PluginDescription{Type: pluginTypes[p.Type], Name: p.Name}
	})
}

var builtinPlugins = toPlugins(nil)

func fromPlugins(plugins []api.PluginDescription) []spec.Plugin {
	if slices.Equal(plugins, builtinPlugins) {
		return nil
	}
	return each(plugins, func(p api.PluginDescription) spec.Plugin {
		return spec.Plugin{Type: spec.PluginType(strings.ToLower(p.Type)), Name: p.Name}
	})
}
