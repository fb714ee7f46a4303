package spec

// Filter narrows a list. An object must match every field that is set, and one
// of the values of each; of labels it must match all. A field that is not for
// the kind of the list is invalid.
type Filter struct {
	// IDs are prefixes of an ID.
	IDs []ID `json:"ids,omitempty"`
	// Names are prefixes of a name, or of a node's hostname. Tasks have none.
	Names []string `json:"names,omitempty"`
	// Labels are those of a service, a network, or a node's engine. An empty
	// value asks only that the label is there.
	Labels map[string]string `json:"labels,omitempty"`

	// Modes is for services.
	Modes []ServiceMode `json:"modes,omitempty"`

	// NodeLabels, which are those of the spec, and Roles are for nodes.
	NodeLabels map[string]string `json:"node_labels,omitempty"`
	Roles      []Role            `json:"roles,omitempty"`

	// Services, Nodes and Desired are for tasks.
	Services []ServiceID `json:"services,omitempty"`
	Nodes    []NodeID    `json:"nodes,omitempty"`
	Desired  []TaskState `json:"desired,omitempty"`
}
