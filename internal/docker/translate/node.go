package translate

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/spec"
)

// ReadNode reads a node. The API does not show its attachments.
func (t *Translator) ReadNode(d swarm.Node) *spec.Node {
	says := d.Description
	address, _ := netip.ParseAddr(d.Status.Addr) // A node that never connected has none.
	n := &spec.Node{
		ID: spec.NodeID(d.ID), Version: spec.Version(d.Version.Index),
		Spec: ReadNodeSpec(d.Spec), State: nodeStates.read(d.Status.State),
		Description: &spec.NodeDescription{
			Hostname: says.Hostname, Address: address, Platform: readPlatform(says.Platform),
			Capacity:     spec.Resources{NanoCPUs: says.Resources.NanoCPUs, Memory: says.Resources.MemoryBytes},
			EngineLabels: nilIfEmpty(says.Engine.Labels),
			Generic:      each(says.Resources.GenericResources, readGeneric),
			Plugins:      readPlugins(says.Engine.Plugins),
		},
	}
	if len(says.CSIInfo) > 0 {
		n.Description.Topology = orZero(says.CSIInfo[0].AccessibleTopology).Segments
	}
	t.nodes.set(n.ID, d)
	return n
}

// KeepNodeSpec keeps the rest of a node's new spec.
func (t *Translator) KeepNodeSpec(id spec.NodeID, d swarm.NodeSpec) {
	rest := t.nodes.get(id)
	rest.Spec = d
	t.nodes.set(id, rest)
}

// ManagerStatus is that of a node as it was read. It is empty for any other.
func (t *Translator) ManagerStatus(id spec.NodeID) swarm.ManagerStatus {
	return orZero(t.nodes.get(id).ManagerStatus)
}

// WriteNode writes a node, without its times and its status as a manager.
func (t *Translator) WriteNode(n *spec.Node) swarm.Node {
	rest, says := t.nodes.get(n.ID), orZero(n.Description)
	d := swarm.Node{
		ID: string(n.ID), Meta: meta(n.Version), Spec: WriteNodeSpec(n.Spec), Description: rest.Description,
		Status: swarm.NodeStatus{State: nodeStates.write(n.State), Addr: string(says.Address.AppendTo(nil))},
	}
	d.Spec.Name = rest.Spec.Name
	d.Description.Hostname, d.Description.Platform = says.Hostname, writePlatform(says.Platform)
	d.Description.Resources.NanoCPUs, d.Description.Resources.MemoryBytes = says.Capacity.NanoCPUs, says.Capacity.Memory
	d.Description.Engine.Labels = says.EngineLabels
	d.Description.Resources.GenericResources = each(says.Generic, writeGeneric)
	if rest.ID == "" || !slices.Equal(readPlugins(rest.Description.Engine.Plugins), says.Plugins) {
		d.Description.Engine.Plugins = writePlugins(says.Plugins)
	}
	if says.Topology != nil && d.Description.CSIInfo == nil {
		d.Description.CSIInfo = []swarm.NodeCSIInfo{{NodeID: d.ID, AccessibleTopology: &swarm.Topology{Segments: says.Topology}}}
	}
	return d
}

// ReadNodeSpec reads a node's spec. One from a client should first pass
// [CheckNodeSpec].
func ReadNodeSpec(d swarm.NodeSpec) spec.NodeSpec {
	return spec.NodeSpec{
		Availability: nodeAvailabilities.readAnyCase(d.Availability), Role: roles.readAnyCase(d.Role),
		Labels: nilIfEmpty(d.Labels),
	}
}

// WriteNodeSpec writes a node's spec.
func WriteNodeSpec(s spec.NodeSpec) swarm.NodeSpec {
	return swarm.NodeSpec{
		Annotations: annotations("", s.Labels), Availability: nodeAvailabilities.write(s.Availability), Role: roles.write(s.Role),
	}
}

// CheckNodeSpec refuses what the daemon does. Neither word may be left out.
func CheckNodeSpec(d swarm.NodeSpec) error {
	read := WriteNodeSpec(ReadNodeSpec(d))
	switch {
	case !strings.EqualFold(string(read.Role), string(d.Role)):
		return invalid("invalid Role: %q", d.Role)
	case !strings.EqualFold(string(read.Availability), string(d.Availability)):
		return invalid("invalid Availability: %q", d.Availability)
	}
	return nil
}
