package spec

import (
	"net/netip"
	"time"
)

// Service is a spec, and what the control plane has made of it.
type Service struct {
	ID      ServiceID   `json:"id"`
	Version Version     `json:"version,omitempty"`
	Spec    ServiceSpec `json:"spec,omitzero"`
	// Previous is the spec that a rollback would restore.
	Previous *ServiceSpec `json:"previous,omitempty"`
	// Endpoint may be absent while there is nothing in it.
	Endpoint *Endpoint   `json:"endpoint,omitempty"`
	Update   UpdateState `json:"update,omitempty"`
	// UpdateMessage says in words how the update came to that state.
	UpdateMessage string `json:"update_message,omitempty"`
	// Iteration tells the runs of a job apart. It rises with each update, by
	// any amount, and is zero if the service is no job.
	Iteration uint64 `json:"iteration,omitempty"`
}

// ServiceSpec is a service as its user wants it.
type ServiceSpec struct {
	Name   string            `json:"name,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
	Mode   ServiceMode       `json:"mode,omitempty"`
	// Replicas is zero unless the mode is [Replicated].
	Replicas uint64 `json:"replicas,omitempty"`
	// A [ReplicatedJob] runs until Completions tasks have completed, at most
	// MaxConcurrent at once. Zero means none: Docker fills in its defaults
	// before the control plane sees the spec. Other modes have neither.
	Completions   uint64   `json:"completions,omitempty"`
	MaxConcurrent uint64   `json:"max_concurrent,omitempty"`
	Task          TaskSpec `json:"task,omitzero"`
	// LegacyNetworks counts only if the task spec names no network.
	LegacyNetworks []NetworkRef `json:"legacy_networks,omitempty"`
	// Endpoint, if absent, means VIP mode and no ports.
	Endpoint *EndpointSpec `json:"endpoint,omitempty"`
	// Update and Rollback, if absent, mean parallelism 1 and otherwise the
	// same as an empty block.
	Update   *UpdateConfig `json:"update,omitempty"`
	Rollback *UpdateConfig `json:"rollback,omitempty"`
}

// EndpointSpec says how a service is reached.
type EndpointSpec struct {
	Mode  EndpointMode `json:"mode,omitempty"`
	Ports []Port       `json:"ports,omitempty"`
}

// The range from which dynamic ports get their numbers, both ends included.
const (
	FirstDynamicPort = 30000
	LastDynamicPort  = 32767
)

// Port is a published port. In a spec, an ingress port with Published zero is
// dynamic: the control plane picks its number. The numbers are wider than a
// port so that a spec can be invalid.
type Port struct {
	Name      string      `json:"name,omitempty"`
	Protocol  Protocol    `json:"protocol,omitempty"`
	Target    uint32      `json:"target,omitempty"`
	Published uint32      `json:"published,omitempty"`
	Mode      PublishMode `json:"mode,omitempty"`
}

// Endpoint is what was allocated for a service, and for which spec.
type Endpoint struct {
	Spec  *EndpointSpec `json:"spec,omitempty"`
	Ports []Port        `json:"ports,omitempty"`
	VIPs  []VIP         `json:"vips,omitempty"`
}

// VIP is a service's address on one network.
type VIP struct {
	Network NetworkID  `json:"network"`
	Address netip.Addr `json:"address,omitzero"`
}

// UpdateConfig says how an update or a rollback replaces tasks.
type UpdateConfig struct {
	// Parallelism is how many slots are replaced at once; zero means all.
	Parallelism uint64        `json:"parallelism,omitempty"`
	Delay       time.Duration `json:"delay,omitempty"`
	// Monitor is how long a new task's failure counts; absent means the
	// system's [Defaults].
	Monitor         *time.Duration `json:"monitor,omitempty"`
	FailureAction   FailureAction  `json:"failure_action,omitempty"`
	MaxFailureRatio float32        `json:"max_failure_ratio,omitempty"`
	Order           UpdateOrder    `json:"order,omitempty"`
}
