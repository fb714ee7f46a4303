package store

import (
	"cmp"
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// Object is a pointer to one of the types below. Each is an object of package
// spec, with whatever else the loops must remember across a leader change.
// Once committed an object never changes, so all readers share it.
type Object interface {
	Ref() spec.Ref
	// Public is the object as clients see it.
	Public() spec.Object
	stamp(spec.Version)
}

// Service is a stored service.
type Service struct {
	spec.Service
	// Generation counts the specs that the service has had, from 1.
	Generation uint64
	// SlotsToUpdate is how many slots were outdated when the update to this
	// generation began, and zero until then.
	SlotsToUpdate int
	// PlacedAt is the version that brought the current placement.
	PlacedAt spec.Version
}

// Global reports whether the service exists and has a slot on each node.
func (s *Service) Global() bool {
	return s != nil && (s.Spec.Mode == spec.Global || s.Spec.Mode == spec.GlobalJob)
}

// WithSpec returns the service as it is at the start of its next generation.
func (s Service) WithSpec(next, previous *spec.ServiceSpec, state spec.UpdateState) *Service {
	if !s.Spec.Task.Placement.Equal(next.Task.Placement) {
		s.PlacedAt = 0 // The commit fills it in.
	}
	if next.Mode.IsJob() {
		s.Iteration++
	}
	s.Spec, s.Previous, s.Update = *next, previous, state
	s.UpdateMessage = ""
	if state == spec.RollbackStarted {
		s.UpdateMessage = "manually requested rollback"
	}
	s.Generation++
	s.SlotsToUpdate = 0
	return &s
}

// Task is a stored task.
type Task struct {
	spec.Task
	// Global says that its slot is its node, and not a number.
	Global bool
	// Since is when its agent last reported a new state.
	Since time.Duration
	// Created is when the task was made.
	Created time.Duration
	// NotBefore is when the task may be told to run or, once it is [Owed] a
	// successor, when that may.
	NotBefore time.Duration
	// Restarts are the times of the slot's restarts that led to this task.
	Restarts []time.Duration
	// Generation is that of the service, if an update made the task.
	Generation uint64
	Succession Succession
	// NodeDescribedAt is the [Node.DescribedAt] that it was assigned by.
	NodeDescribedAt spec.Version
	// NetworkDrivers are those of its attachments, each once.
	NetworkDrivers []string
}

// Succession says what comes after a task that is no longer live.
type Succession uint8

// Values of [Succession].
const (
	// Succeeded: another task has its slot, or the slot is gone.
	Succeeded Succession = iota
	// Owed: a successor is due once the node of this global task can take it.
	Owed
	// Final: the restart policy forbids a successor, and the slot stays filled.
	Final
)

// Live reports whether the task exists and has not been told to stop.
// A job's task stays live when it has completed.
func (t *Task) Live() bool { return t != nil && t.Desired <= spec.TaskComplete }

// Unended reports whether the task exists and has not been seen to stop.
func (t *Task) Unended() bool { return t != nil && t.State <= spec.TaskRunning }

// Dispatched reports whether the task exists and its node is to know of it.
func (t *Task) Dispatched() bool { return t != nil && t.Node != "" && t.State >= spec.TaskAssigned }

// WithState returns the task in another observed state.
func (t Task) WithState(state spec.TaskState, now time.Duration) *Task {
	t.State, t.Since = state, now
	t.Error = ""
	return &t
}

// WithError returns the task with a reason for its state.
func (t Task) WithError(reason string) *Task {
	t.Error = reason
	return &t
}

// WithDesired returns the task with another desired state.
func (t Task) WithDesired(state spec.TaskState) *Task {
	t.Desired = state
	return &t
}

// Node is a stored node.
type Node struct {
	spec.Node
	// Since is when its state last changed.
	Since time.Duration
	// DescribedAt is the version that brought all that constraints can see of
	// it. A write that changes any of that sets it to zero, for its commit to
	// fill in.
	DescribedAt spec.Version
}

// Differs reports whether two versions of a node, either of which may be nil,
// differ in more than their addresses.
func (n *Node) Differs(o *Node) bool {
	return n == nil || o == nil || n.State != o.State || !n.Spec.Equal(o.Spec) || n.DescribedAt != o.DescribedAt
}

// ChangedUnder reports whether the node has changed since a task came to it and
// the task's service got its placement. A task that the placement does not allow
// there is then evicted at once, and otherwise waits its turn in the update.
func (n *Node) ChangedUnder(t *Task, s *Service) bool {
	return n.DescribedAt > max(t.NodeDescribedAt, s.PlacedAt)
}

// Ready reports whether the node exists and is up.
func (n *Node) Ready() bool { return n != nil && n.State == spec.NodeReady }

// Eligible reports whether the node takes new tasks.
func (n *Node) Eligible() bool { return n.Ready() && n.Spec.Availability == spec.Active }

// Hospitable reports whether the node keeps the tasks that it has.
func (n *Node) Hospitable() bool { return n.Ready() && n.Spec.Availability != spec.Drain }

// Network is a stored network.
type Network struct{ spec.Network }

// Allocated reports whether the network exists and has its subnets.
func (n *Network) Allocated() bool { return n != nil && len(n.Subnets) > 0 }

// DriversOf lists the drivers of the networks that find can find, each once.
func DriversOf(attachments []spec.Attachment, find func(spec.NetworkID) *Network) (drivers []string) {
	for _, attachment := range attachments {
		if n := find(attachment.Network); n != nil {
			drivers = append(drivers, cmp.Or(n.Spec.Driver, "overlay"))
		}
	}
	slices.Sort(drivers)
	return slices.Compact(drivers)
}

// Secret is a stored secret.
type Secret struct{ spec.Secret }

// Config is a stored config.
type Config struct{ spec.Config }

// Volume is a stored volume.
type Volume struct {
	spec.Volume
	// ForTasks are the nodes on which tasks have used its publication, which is
	// therefore withdrawn when the last of them ends.
	ForTasks map[spec.NodeID]bool
}

// PublicationOn returns the volume's stage on a node. It is nil if there is
// none, or no volume.
func (v *Volume) PublicationOn(node spec.NodeID) *spec.Publication {
	if v != nil {
		if i := slices.IndexFunc(v.Publications, func(p spec.Publication) bool { return p.Node == node }); i >= 0 {
			return &v.Publications[i]
		}
	}
	return nil
}

// RefTo names an object by its typed ID.
func RefTo[ID ~string](kind spec.Kind, id ID) spec.Ref { return spec.Ref{Kind: kind, ID: spec.ID(id)} }

// Ref implements [Object].
func (s *Service) Ref() spec.Ref { return RefTo(spec.KindService, s.ID) }

// Ref implements [Object].
func (t *Task) Ref() spec.Ref { return RefTo(spec.KindTask, t.ID) }

// Ref implements [Object].
func (n *Node) Ref() spec.Ref { return RefTo(spec.KindNode, n.ID) }

// Ref implements [Object].
func (n *Network) Ref() spec.Ref { return RefTo(spec.KindNetwork, n.ID) }

// Ref implements [Object].
func (s *Secret) Ref() spec.Ref { return RefTo(spec.KindSecret, s.ID) }

// Ref implements [Object].
func (c *Config) Ref() spec.Ref { return RefTo(spec.KindConfig, c.ID) }

// Ref implements [Object].
func (v *Volume) Ref() spec.Ref { return RefTo(spec.KindVolume, v.ID) }

// Public implements [Object].
func (s *Service) Public() spec.Object { return spec.Object{Service: &s.Service} }

// Public implements [Object].
func (t *Task) Public() spec.Object { return spec.Object{Task: &t.Task} }

// Public implements [Object].
func (n *Node) Public() spec.Object { return spec.Object{Node: &n.Node} }

// Public implements [Object].
func (n *Network) Public() spec.Object { return spec.Object{Network: &n.Network} }

// Public implements [Object]. Only nodes see a secret's data.
func (s *Secret) Public() spec.Object {
	redacted := s.Secret
	redacted.Spec.Data = spec.Payload{}
	return spec.Object{Secret: &redacted}
}

// Public implements [Object].
func (c *Config) Public() spec.Object { return spec.Object{Config: &c.Config} }

// Public implements [Object].
func (v *Volume) Public() spec.Object { return spec.Object{Volume: &v.Volume} }

func (s *Service) stamp(v spec.Version) { s.Version, s.PlacedAt = v, cmp.Or(s.PlacedAt, v) }
func (t *Task) stamp(v spec.Version)    { t.Version = v }
func (n *Node) stamp(v spec.Version)    { n.Version, n.DescribedAt = v, cmp.Or(n.DescribedAt, v) }
func (n *Network) stamp(v spec.Version) { n.Version = v }
func (s *Secret) stamp(v spec.Version)  { s.Version = v }
func (c *Config) stamp(v spec.Version)  { c.Version = v }
func (v *Volume) stamp(to spec.Version) { v.Version = to }
