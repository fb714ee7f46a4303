package spec

import "net/netip"

// Network is an overlay network. It has subnets once it is allocated.
type Network struct {
	ID      NetworkID   `json:"id"`
	Version Version     `json:"version,omitempty"`
	Spec    NetworkSpec `json:"spec,omitzero"`
	Subnets []Subnet    `json:"subnets,omitempty"`
	// VXLANs has at least one ID once the network is allocated.
	VXLANs []uint32 `json:"vxlans,omitempty"`
}

// In old clusters the ingress network has no flag, but this name and label.
const (
	LegacyIngressName  = "ingress"
	LegacyIngressLabel = "com.docker.swarm.internal"
)

// NetworkSpec is a network as its user wants it.
type NetworkSpec struct {
	Name    string            `json:"name,omitempty"`
	Labels  map[string]string `json:"labels,omitempty"`
	Ingress bool              `json:"ingress,omitempty"`
	// Attachable lets plain containers join the network. The ingress network
	// cannot be attachable.
	Attachable bool `json:"attachable,omitempty"`
	// Driver names a network plugin that stands in for the overlay driver. Such
	// a network is allocated as an overlay is, but nodes take no address on it.
	Driver string `json:"driver,omitempty"`
	// Subnets, if empty, asks for one subnet from the cluster's pool.
	Subnets []SubnetSpec `json:"subnets,omitempty"`
}

// SubnetSpec requests a subnet. Its fields are text, as the user typed them,
// so that a spec can be malformed.
type SubnetSpec struct {
	Subnet  string `json:"subnet"`
	Range   string `json:"range,omitempty"`
	Gateway string `json:"gateway,omitempty"`
}

// Subnet is an allocated subnet. Addresses that nobody requested come from
// Range, if it has one.
type Subnet struct {
	Prefix  netip.Prefix `json:"prefix"`
	Range   netip.Prefix `json:"range,omitzero"`
	Gateway netip.Addr   `json:"gateway,omitzero"`
}
