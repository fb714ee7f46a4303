package spec

// Node is a machine that runs tasks.
type Node struct {
	ID          NodeID       `json:"id"`
	Version     Version      `json:"version,omitempty"`
	Spec        NodeSpec     `json:"spec,omitzero"`
	State       NodeState    `json:"state,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
}

// NodeSpec is a node as the operator wants it.
type NodeSpec struct {
	Availability Availability `json:"availability,omitempty"`
}
