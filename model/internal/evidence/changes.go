package evidence

import (
	"slices"

	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// Change is an object before and after a commit. It is nil on a side on which
// it does not exist.
type Change[T any] struct{ Old, New *T }

// Latest is the object after the commit or, if that deleted it, before.
func (c Change[T]) Latest() *T { return Either(c.New, c.Old) }

// ServiceChange is a change of a service.
type ServiceChange = Change[spec.Service]

// NetworkChange is a change of a network.
type NetworkChange = Change[spec.Network]

// TaskChange is a change of a task.
type TaskChange = Change[spec.Task]

// NodeChange is a change of a node.
type NodeChange = Change[spec.Node]

// VolumeChange is a change of a volume.
type VolumeChange = Change[spec.Volume]

// sortEdits lists a commit's edits by their kind.
func (c *Commit) sortEdits() {
	for i := range c.Edits {
		switch e := &c.Edits[i]; e.Ref.Kind {
		case spec.KindService:
			c.Services = append(c.Services, ServiceChange{e.Old.Service, e.New.Service})
		case spec.KindNetwork:
			c.Networks = append(c.Networks, NetworkChange{e.Old.Network, e.New.Network})
		case spec.KindTask:
			if c.Tasks == nil {
				c.Tasks = make([]TaskChange, 0, len(c.Edits)-i)
			}
			c.Tasks = append(c.Tasks, TaskChange{e.Old.Task, e.New.Task})
		case spec.KindNode:
			c.Nodes = append(c.Nodes, NodeChange{e.Old.Node, e.New.Node})
		case spec.KindVolume:
			c.Volumes = append(c.Volumes, VolumeChange{e.Old.Volume, e.New.Volume})
		default:
		}
	}
}

// ChangesFit says whether a change to a node may change which tasks it takes.
func ChangesFit(n NodeChange) bool {
	return n.Old == nil || n.New == nil ||
		n.Old.State != n.New.State || !n.Old.Spec.Equal(n.New.Spec) || !n.Old.Description.Equal(n.New.Description)
}

// ChangesAnyFit says whether the commit may have changed which tasks fit where.
func (c *Commit) ChangesAnyFit() bool { return slices.ContainsFunc(c.Nodes, ChangesFit) }

// Writes says whether the commit is a call's write of this service.
func (c *Commit) Writes(s *spec.Service) bool { return c.Subject != nil && c.Subject.New.Service == s }

// Assigned lists the tasks that a commit of the log sends to their node.
func (c *Commit) Assigned() (tasks []*spec.Task) {
	for _, t := range c.Tasks {
		if c.assigns(t) {
			tasks = append(tasks, t.New)
		}
	}
	return tasks
}

func (c *Commit) assigns(t TaskChange) bool {
	return c.Source == Logged && t.New != nil && TakesRoom(t.New) && (t.Old == nil || !Assigned(t.Old))
}

// Placed lists the tasks that are first seen to stay on a node, with or without a log.
func (c *Commit) Placed() (tasks []*spec.Task) {
	for _, t := range c.Tasks {
		if t.New != nil && Staying(t.New) && (t.Old == nil || !Assigned(t.Old)) {
			tasks = append(tasks, t.New)
		}
	}
	return tasks
}

// EndpointChanges lists the services whose endpoint the commit changed.
func (c *Commit) EndpointChanges() (changes []ServiceChange) {
	for _, s := range c.Services {
		if s.New != nil && ChangesEndpoint(s) {
			changes = append(changes, s)
		}
	}
	return changes
}

// ChangesEndpoint reads an absent endpoint as an empty one.
func ChangesEndpoint(s ServiceChange) bool {
	old, next := EndpointOf(s.Old), EndpointOf(s.New)
	return !old.Equal(&next)
}
