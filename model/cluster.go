package model

import (
	"fmt"
	"iter"
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// Cluster is the store at one revision. The zero value is an empty cluster.
// Its iterators run in a fixed order, and its getters return nil for an object
// that does not exist.
type Cluster struct {
	revision spec.Revision

	services table[spec.ServiceID, *spec.Service]
	networks table[spec.NetworkID, *spec.Network]
	tasks    table[spec.TaskID, *spec.Task]
	nodes    table[spec.NodeID, *spec.Node]
	secrets  table[spec.SecretID, *spec.Secret]
	configs  table[spec.ConfigID, *spec.Config]
	volumes  table[spec.VolumeID, *spec.Volume]

	// The rest is derived, in indexes.go.
	ingress   spec.NetworkID
	names     table[string, spec.ID]
	ports     numbered[portNumber, []portUser]
	addresses table[spec.NetworkID, byAddress[[]holder]]
	slots     table[spec.ServiceID, bySlot[[]spec.TaskID]]
	// departed has the names of removed services whose tasks linger.
	departed table[spec.ID, string]
	placed   table[spec.NodeID, set[spec.TaskID]]
}

// Apply returns the cluster after a commit. It judges nothing.
func (c Cluster) Apply(commit *spec.Commit) Cluster {
	if commit.Failed {
		return c
	}
	c.revision = commit.Revision
	for _, change := range commit.Changes {
		c.write(c.edit(change))
	}
	return c
}

// edit is one object before and after a commit. A side on which the object
// does not exist is zero.
type edit struct {
	ref      spec.Ref
	old, new spec.Object
	// freed and granted are the addresses that it gives up and gets.
	freed, granted []lease
}

func (c *Cluster) edit(change spec.Change) edit {
	e := edit{ref: change.Ref()}
	e.old, _ = c.Get(e.ref)
	if !change.Deleted {
		e.new = change.Object
	}
	if t := e.new.Task; t != nil && t.Spec == nil {
		// No rule should have to ask whether a task has a spec.
		whole := *t
		whole.Spec = &spec.TaskSpec{}
		e.new.Task = &whole
	}
	e.freed, e.granted = e.leases()
	return e
}

func (e edit) created() bool { return e.old == spec.Object{} }
func (e edit) deleted() bool { return e.new == spec.Object{} }

func (c *Cluster) write(e edit) {
	id, keep := e.ref.ID, !e.deleted()
	switch e.ref.Kind {
	case spec.KindService:
		c.services = c.services.withIf(keep, spec.ServiceID(id), e.new.Service)
	case spec.KindNetwork:
		c.networks = c.networks.withIf(keep, spec.NetworkID(id), e.new.Network)
	case spec.KindTask:
		c.tasks = c.tasks.withIf(keep, spec.TaskID(id), e.new.Task)
	case spec.KindNode:
		c.nodes = c.nodes.withIf(keep, spec.NodeID(id), e.new.Node)
	case spec.KindSecret:
		c.secrets = c.secrets.withIf(keep, spec.SecretID(id), e.new.Secret)
	case spec.KindConfig:
		c.configs = c.configs.withIf(keep, spec.ConfigID(id), e.new.Config)
	case spec.KindVolume:
		c.volumes = c.volumes.withIf(keep, spec.VolumeID(id), e.new.Volume)
	}
	c.reindex(e)
}

// Revision is that of the last commit applied.
func (c Cluster) Revision() spec.Revision { return c.revision }

// Get finds an object of any kind.
func (c Cluster) Get(ref spec.Ref) (o spec.Object, ok bool) {
	switch ref.Kind {
	case spec.KindService:
		o.Service, ok = c.services.lookup(spec.ServiceID(ref.ID))
	case spec.KindNetwork:
		o.Network, ok = c.networks.lookup(spec.NetworkID(ref.ID))
	case spec.KindTask:
		o.Task, ok = c.tasks.lookup(spec.TaskID(ref.ID))
	case spec.KindNode:
		o.Node, ok = c.nodes.lookup(spec.NodeID(ref.ID))
	case spec.KindSecret:
		o.Secret, ok = c.secrets.lookup(spec.SecretID(ref.ID))
	case spec.KindConfig:
		o.Config, ok = c.configs.lookup(spec.ConfigID(ref.ID))
	case spec.KindVolume:
		o.Volume, ok = c.volumes.lookup(spec.VolumeID(ref.ID))
	}
	return o, ok
}

func (c *Cluster) exists(ref spec.Ref) bool {
	_, ok := c.Get(ref)
	return ok
}

// List returns all objects of a kind.
func (c Cluster) List(kind spec.Kind) []spec.Object {
	switch kind {
	case spec.KindService:
		return wrap(c.services.values, func(s *spec.Service) spec.Object { return spec.Object{Service: s} })
	case spec.KindNetwork:
		return wrap(c.networks.values, func(n *spec.Network) spec.Object { return spec.Object{Network: n} })
	case spec.KindTask:
		return wrap(c.tasks.values, func(t *spec.Task) spec.Object { return spec.Object{Task: t} })
	case spec.KindNode:
		return wrap(c.nodes.values, func(n *spec.Node) spec.Object { return spec.Object{Node: n} })
	case spec.KindSecret:
		return wrap(c.secrets.values, func(s *spec.Secret) spec.Object { return spec.Object{Secret: s} })
	case spec.KindConfig:
		return wrap(c.configs.values, func(c *spec.Config) spec.Object { return spec.Object{Config: c} })
	case spec.KindVolume:
		return wrap(c.volumes.values, func(v *spec.Volume) spec.Object { return spec.Object{Volume: v} })
	}
	return nil
}

func wrap[T any](seq iter.Seq[T], as func(T) spec.Object) (objects []spec.Object) {
	for o := range seq {
		objects = append(objects, as(o))
	}
	return objects
}

// Service finds a service.
func (c Cluster) Service(id spec.ServiceID) *spec.Service { return c.services.get(id) }

// Services yields every service.
func (c Cluster) Services() iter.Seq[*spec.Service] { return c.services.values }

// Network finds a network.
func (c Cluster) Network(id spec.NetworkID) *spec.Network { return c.networks.get(id) }

// Task finds a task.
func (c Cluster) Task(id spec.TaskID) *spec.Task { return c.tasks.get(id) }

// Node finds a node.
func (c Cluster) Node(id spec.NodeID) *spec.Node { return c.nodes.get(id) }

// Nodes yields every node.
func (c Cluster) Nodes() iter.Seq[*spec.Node] { return c.nodes.values }

// Secret finds a secret.
func (c Cluster) Secret(id spec.SecretID) *spec.Secret { return c.secrets.get(id) }

// Volume finds a volume.
func (c Cluster) Volume(id spec.VolumeID) *spec.Volume { return c.volumes.get(id) }

// Ingress is the ingress network.
func (c Cluster) Ingress() *spec.Network { return c.networks.get(c.ingress) }

// TasksOf yields a service's tasks by slot, and within a slot oldest first.
func (c Cluster) TasksOf(id spec.ServiceID) iter.Seq[*spec.Task] { return slices.Values(c.tasksOf(id)) }

func (c *Cluster) tasksOf(id spec.ServiceID) []*spec.Task {
	slots := c.slots.get(id)
	tasks := make([]*spec.Task, 0, slots.len())
	for ids := range slots.values {
		for _, id := range ids {
			tasks = append(tasks, c.tasks.get(id))
		}
	}
	return tasks
}

func (c *Cluster) tasksOn(id spec.NodeID) []*spec.Task {
	placed := c.placed.get(id)
	tasks := make([]*spec.Task, 0, placed.len())
	for id := range placed.all {
		tasks = append(tasks, c.tasks.get(id))
	}
	return tasks
}

func (c *Cluster) tasksIn(service spec.ServiceID, slot slotID) []*spec.Task {
	return c.resolve(c.slots.get(service).get(slot))
}

func (c *Cluster) resolve(ids []spec.TaskID) []*spec.Task {
	tasks := make([]*spec.Task, len(ids))
	for i, id := range ids {
		tasks[i] = c.tasks.get(id)
	}
	return tasks
}

func liveAmong(tasks []*spec.Task) []*spec.Task {
	if every(tasks, live) {
		return tasks
	}
	return slices.DeleteFunc(slices.Clone(tasks), func(t *spec.Task) bool { return !live(t) })
}

// Name is what people call an object: "web", or "web.2" for a task. It is the
// ID of one that has no name or does not exist.
func (c Cluster) Name(ref spec.Ref) string {
	o, _ := c.Get(ref)
	if o.Task != nil {
		return c.taskName(o.Task)
	}
	if name := o.Name(); name != "" {
		return name
	}
	if name, ok := c.departed.lookup(ref.ID); ok && ref.Kind == spec.KindService {
		return name
	}
	return string(ref.ID)
}

func (c *Cluster) taskName(t *spec.Task) string { return c.slotName(t.Service, slotOf(t)) }

func (c *Cluster) slotName(service spec.ServiceID, slot slotID) string {
	if slot.number == 0 {
		return fmt.Sprintf("%s.%s", c.Name(serviceRef(service)), slot.node)
	}
	return fmt.Sprintf("%s.%d", c.Name(serviceRef(service)), slot.number)
}

func (c *Cluster) describe(ref spec.Ref) string { return string(ref.Kind) + " " + c.Name(ref) }
