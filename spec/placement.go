package spec

import "strconv"

// Placement says where a task may run, and where it had better.
type Placement struct {
	// Constraints must all hold of the node. Each is KEY==VALUE or KEY!=VALUE,
	// as the user typed it, so that a spec can be malformed. The keys are
	// node.id, node.hostname, node.ip, node.role, node.platform.os,
	// node.platform.arch, node.labels.NAME and engine.labels.NAME; no node
	// matches any other. Letter case counts only in NAME, and a label that a
	// node lacks is empty.
	Constraints []string `json:"constraints,omitempty"`
	// Spread names labels, as constraints do, over whose values the tasks are
	// to be spread: by the first, and within each of its values by the next.
	Spread []string `json:"spread,omitempty"`
	// MaxPerNode caps the service's tasks on one node. Zero is no cap.
	MaxPerNode uint64 `json:"max_per_node,omitempty"`
	// Platforms, if there are any, must include the node's.
	Platforms []Platform `json:"platforms,omitempty"`
}

// Platform is what a node is, or what an image needs. In a [Placement] an
// empty field fits any node, x86_64 is amd64, and aarch64 is arm64.
type Platform struct {
	OS   string `json:"os,omitempty"`
	Arch string `json:"arch,omitempty"`
}

// Resources is what a node has, or what a task reserves of it. The numbers
// are signed so that a spec can be invalid.
type Resources struct {
	// NanoCPUs is in billionths of a CPU.
	NanoCPUs int64 `json:"nano_cpus,omitempty"`
	// Memory is in bytes.
	Memory int64 `json:"memory,omitempty"`
}

// GenericResource is an amount of something that a node has, such as GPUs:
// either Count of a kind, or the one that is called Name. A task spec reserves
// only by count, and each kind once.
type GenericResource struct {
	Kind  string `json:"kind"`
	Count int64  `json:"count,omitempty"`
	Name  string `json:"name,omitempty"`
}

// String is the resource as Docker's --generic-resource takes it.
func (r GenericResource) String() string {
	if r.Name != "" {
		return r.Kind + "=" + r.Name
	}
	return r.Kind + "=" + strconv.FormatInt(r.Count, 10)
}

// A reservation that is not zero is at least this large.
const (
	LeastNanoCPUs = 1_000_000
	LeastMemory   = 4 << 20
)
