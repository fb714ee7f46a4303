package spec

import (
	"net/netip"
	"time"
)

// Task is one attempt to run a service's container. A task with no service
// holds the address of a plain [Container].
type Task struct {
	ID      TaskID    `json:"id"`
	Version Version   `json:"version,omitempty"`
	Service ServiceID `json:"service,omitempty"`
	// Slot counts from 1, but in a replicated job from 0. The tasks of a global
	// service or job have none: they are made with their node.
	Slot uint64 `json:"slot,omitempty"`
	Node NodeID `json:"node,omitempty"`
	// Spec is a pointer so that the tasks of a service can share it. Only a
	// deletion may leave it out.
	Spec        *TaskSpec    `json:"spec,omitempty"`
	Desired     TaskState    `json:"desired,omitempty"`
	State       TaskState    `json:"state,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	// Endpoint is a copy of the service's. Until the task is allocated it
	// holds only the endpoint spec that the task was made for.
	Endpoint *Endpoint `json:"endpoint,omitempty"`
	// Iteration is the run of its job that the task belongs to. A job's task
	// is desired complete where another would be desired running.
	Iteration uint64 `json:"iteration,omitempty"`
	// Volumes has the volume chosen for each mount, once the task is assigned.
	Volumes []VolumeUse `json:"volumes,omitempty"`
	// Generic is what the task was given of its node, once it is assigned: a
	// count where the node has a count, and names where it has names.
	Generic []GenericResource `json:"generic,omitempty"`
	// LogDriver is that of the spec, or else the one that the cluster's
	// [Settings] had when the task was made.
	LogDriver string `json:"log_driver,omitempty"`
	// Error says in words why the task failed, was rejected or waits. Like the
	// state, it is part of the task's status.
	Error string `json:"error,omitempty"`
}

// Container is a plain container, which "docker run" starts on a node. Its task
// has that node from the start, is desired running, and has a spec with only
// the container's name and its one network.
type Container struct {
	Name    string    `json:"name"`
	Network NetworkID `json:"network"`
	// Address, if given, is the address that the container must get.
	Address netip.Addr `json:"address,omitzero"`
}

// TaskSpec is the part of a service's spec that each task runs.
type TaskSpec struct {
	Image string `json:"image,omitempty"`
	// ForceUpdate means nothing, but changing it replaces the tasks.
	ForceUpdate uint64       `json:"force_update,omitempty"`
	Networks    []NetworkRef `json:"networks,omitempty"`
	// Restart, if absent, means condition any and otherwise the same as an
	// empty block.
	Restart *RestartPolicy `json:"restart,omitempty"`
	// Secrets and Configs are container references: files in the container.
	Secrets []SecretRef `json:"secrets,omitempty"`
	Configs []ConfigRef `json:"configs,omitempty"`
	// Resources are further secrets and configs that the task's node needs.
	Resources []Ref `json:"resources,omitempty"`
	// Placement, if absent, means the same as an empty block.
	Placement    *Placement `json:"placement,omitempty"`
	Reservations Resources  `json:"reservations,omitzero"`
	// Generic is reserved like CPU and memory.
	Generic []GenericResource `json:"generic,omitempty"`
	// VolumeDrivers, which are those of the task's other volumes, and LogDriver
	// must be among the plugins of its node.
	VolumeDrivers []string `json:"volume_drivers,omitempty"`
	LogDriver     string   `json:"log_driver,omitempty"`
	// StopGrace is how long an agent may take to stop the task. Absent is 10 s.
	StopGrace *time.Duration `json:"stop_grace,omitempty"`
	// Container is the name of a plain container. No service's spec has one.
	Container string `json:"container,omitempty"`
	// Mounts are the task's cluster volumes.
	Mounts []Mount `json:"mounts,omitempty"`
	// Opaque stands for the rest of the spec: environment, command, other
	// mounts, health check and so on. Changing it replaces the tasks, and
	// nothing else is judged of it.
	Opaque string `json:"opaque,omitempty"`
}

// NetworkRef asks for an attachment to a network.
type NetworkRef struct {
	Network NetworkID `json:"network"`
	Aliases []string  `json:"aliases,omitempty"`
	// Address, if given, is the address that a task must get.
	Address netip.Addr `json:"address,omitzero"`
}

// SecretRef puts a secret in a container. Name repeats the secret's name.
type SecretRef struct {
	Secret SecretID `json:"secret"`
	Name   string   `json:"name"`
	File   string   `json:"file"`
}

// ConfigRef puts a config in a container. Name repeats the config's name.
type ConfigRef struct {
	Config ConfigID `json:"config"`
	Name   string   `json:"name"`
	File   string   `json:"file"`
}

// RestartPolicy says whether and when a task that ends is replaced.
type RestartPolicy struct {
	Condition RestartCondition `json:"condition,omitempty"`
	// Delay, if absent, is 5 s.
	Delay *time.Duration `json:"delay,omitempty"`
	// MaxAttempts bounds the restarts of a slot within Window. Zero means no
	// bound, and a window without end.
	MaxAttempts uint64        `json:"max_attempts,omitempty"`
	Window      time.Duration `json:"window,omitempty"`
}

// Attachment is a task's or a node's place on a network.
type Attachment struct {
	Network NetworkID  `json:"network"`
	Address netip.Addr `json:"address,omitzero"`
	Aliases []string   `json:"aliases,omitempty"`
}
