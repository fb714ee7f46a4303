package spec

// Volume is a cluster volume. The volume controller, which the tester plays,
// writes Info and Publications.
type Volume struct {
	ID           VolumeID      `json:"id"`
	Version      Version       `json:"version,omitempty"`
	Spec         VolumeSpec    `json:"spec,omitzero"`
	Info         *VolumeInfo   `json:"info,omitempty"`
	Publications []Publication `json:"publications,omitempty"`
}

// VolumeSpec is a volume as its user wants it.
type VolumeSpec struct {
	Name    string         `json:"name,omitempty"`
	Driver  string         `json:"driver,omitempty"`
	Access  AccessMode     `json:"access,omitempty"`
	Secrets []VolumeSecret `json:"secrets,omitempty"`
}

// VolumeSecret gives a secret to the volume's plugin under a key.
type VolumeSecret struct {
	Key    string   `json:"key"`
	Secret SecretID `json:"secret"`
}

// VolumeInfo is what the storage plugin answered when it made the volume.
type VolumeInfo struct {
	PluginID string            `json:"plugin_id"`
	Context  map[string]string `json:"context,omitempty"`
}

// Publication is a volume's stage on one node.
type Publication struct {
	Node    NodeID            `json:"node"`
	State   PublishState      `json:"state,omitempty"`
	Context map[string]string `json:"context,omitempty"`
}

// VolumeAssignment is a volume as one node is told of it.
type VolumeAssignment struct {
	ID             VolumeID          `json:"id"`
	PluginID       string            `json:"plugin_id,omitempty"`
	Driver         string            `json:"driver,omitempty"`
	Context        map[string]string `json:"context,omitempty"`
	PublishContext map[string]string `json:"publish_context,omitempty"`
	Access         AccessMode        `json:"access,omitempty"`
	Secrets        []VolumeSecret    `json:"secrets,omitempty"`
}
