package spec

import "net/netip"

// Node is a machine that runs tasks.
type Node struct {
	ID          NodeID       `json:"id"`
	Version     Version      `json:"version,omitempty"`
	Spec        NodeSpec     `json:"spec,omitzero"`
	State       NodeState    `json:"state,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// Description is what the node last joined with. Absent means empty.
	Description *NodeDescription `json:"description,omitempty"`
}

// NodeSpec is a node as the operator wants it.
type NodeSpec struct {
	Availability Availability `json:"availability,omitempty"`
	// Role matters to constraints, and to a system with [Managers]. A change of
	// it holds at once.
	Role   Role              `json:"role,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
}

// NodeDescription is what a node says of itself.
type NodeDescription struct {
	Hostname     string            `json:"hostname,omitempty"`
	Address      netip.Addr        `json:"address,omitzero"`
	Platform     Platform          `json:"platform,omitzero"`
	Capacity     Resources         `json:"capacity,omitzero"`
	EngineLabels map[string]string `json:"engine_labels,omitempty"`
	// Topology is where the node is, as storage plugins see it. A node with
	// none reaches every volume.
	Topology Topology `json:"topology,omitempty"`
	// Generic has, for each kind of resource, one count or any number of names.
	Generic []GenericResource `json:"generic,omitempty"`
	// Plugins are all that the node has. An empty list means [BuiltinPlugins].
	Plugins []Plugin `json:"plugins,omitempty"`
}
