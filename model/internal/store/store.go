// Package store is a cluster's objects at one revision, with indexes. A copy of
// a [Store] shares its memory and is not changed by writes to the original.
package store

import (
	"iter"

	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// Store is empty when it is zero. Its iterators run in a fixed order, and its
// getters return nil for an object that does not exist. Only [Store.Write]
// changes its objects.
type Store struct {
	Revision spec.Revision

	Services tree.Map[spec.ServiceID, *spec.Service]
	Networks tree.Map[spec.NetworkID, *spec.Network]
	Tasks    tree.Map[spec.TaskID, *spec.Task]
	Nodes    tree.Map[spec.NodeID, *spec.Node]
	Secrets  tree.Map[spec.SecretID, *spec.Secret]
	Configs  tree.Map[spec.ConfigID, *spec.Config]
	Volumes  tree.Map[spec.VolumeID, *spec.Volume]

	// The indexes let a rule ask "who else has this?" without a scan. They
	// record every claimant, so a cluster that breaks a rule is told truthfully.

	Ingress   spec.NetworkID
	Ports     tree.Numbered[PortNumber, []PortUser]
	Addresses tree.Map[spec.NetworkID, tree.ByAddress[[]Holder]]
	// Slots has each slot's tasks, oldest first.
	Slots   tree.Map[spec.ServiceID, BySlot[[]spec.TaskID]]
	placed  tree.Map[spec.NodeID, tree.Set[spec.TaskID]]
	mounted tree.Map[spec.VolumeID, tree.Set[spec.TaskID]]
	names   tree.Map[string, spec.ID]
	// departed has the names of removed services whose tasks linger.
	departed tree.Map[spec.ID, string]
	// Retired has the subnets of removed networks, for as long as tasks may be on them.
	Retired tree.Map[spec.NetworkID, []spec.Subnet]
}

// Edit is one object before and after a commit. A side on which the object
// does not exist is zero.
type Edit struct {
	Ref      spec.Ref
	Old, New spec.Object
	// Freed and Granted are the addresses that it gives up and gets.
	Freed, Granted []Lease
}

// Created reports whether the object did not exist before.
func (e *Edit) Created() bool { return e.Old == spec.Object{} }

// Deleted reports whether the object does not exist after.
func (e *Edit) Deleted() bool { return e.New == spec.Object{} }

// Edit says what a change would do.
func (s *Store) Edit(change spec.Change) Edit {
	e := Edit{Ref: change.Ref()}
	e.Old, _ = s.Get(e.Ref)
	if !change.Deleted {
		e.New = change.Object
	}
	if t := e.New.Task; t != nil && t.Spec == nil {
		// No rule should have to ask whether a task has a spec.
		whole := *t
		whole.Spec = &spec.TaskSpec{}
		e.New.Task = &whole
	}
	e.Freed, e.Granted = e.leases()
	return e
}

// Write carries out an edit.
func (s *Store) Write(e Edit) {
	id, keep := e.Ref.ID, !e.Deleted()
	switch e.Ref.Kind {
	case spec.KindService:
		s.Services = s.Services.WithIf(keep, spec.ServiceID(id), e.New.Service)
		s.indexPorts(spec.ServiceID(id), e.Old.Service, e.New.Service)
	case spec.KindNetwork:
		s.Networks = s.Networks.WithIf(keep, spec.NetworkID(id), e.New.Network)
		s.indexIngress(spec.NetworkID(id), e.New.Network)
		if !keep && !e.Created() {
			s.retire(e.Old.Network)
		}
	case spec.KindTask:
		s.Tasks = s.Tasks.WithIf(keep, spec.TaskID(id), e.New.Task)
		s.indexTask(e.Old.Task, e.New.Task)
		s.indexMounts(e.Old.Task, e.New.Task)
	case spec.KindNode:
		s.Nodes = s.Nodes.WithIf(keep, spec.NodeID(id), e.New.Node)
	case spec.KindSecret:
		s.Secrets = s.Secrets.WithIf(keep, spec.SecretID(id), e.New.Secret)
	case spec.KindConfig:
		s.Configs = s.Configs.WithIf(keep, spec.ConfigID(id), e.New.Config)
	case spec.KindVolume:
		s.Volumes = s.Volumes.WithIf(keep, spec.VolumeID(id), e.New.Volume)
	}
	s.indexName(&e)
	s.indexAddresses(&e)
}

// Get finds an object of any kind.
func (s *Store) Get(ref spec.Ref) (o spec.Object, ok bool) {
	switch ref.Kind {
	case spec.KindService:
		o.Service, ok = s.Services.Lookup(spec.ServiceID(ref.ID))
	case spec.KindNetwork:
		o.Network, ok = s.Networks.Lookup(spec.NetworkID(ref.ID))
	case spec.KindTask:
		o.Task, ok = s.Tasks.Lookup(spec.TaskID(ref.ID))
	case spec.KindNode:
		o.Node, ok = s.Nodes.Lookup(spec.NodeID(ref.ID))
	case spec.KindSecret:
		o.Secret, ok = s.Secrets.Lookup(spec.SecretID(ref.ID))
	case spec.KindConfig:
		o.Config, ok = s.Configs.Lookup(spec.ConfigID(ref.ID))
	case spec.KindVolume:
		o.Volume, ok = s.Volumes.Lookup(spec.VolumeID(ref.ID))
	}
	return o, ok
}

// Exists reports whether there is such an object.
func (s *Store) Exists(ref spec.Ref) bool {
	_, ok := s.Get(ref)
	return ok
}

// List returns all objects of a kind.
func (s *Store) List(kind spec.Kind) []spec.Object {
	switch kind {
	case spec.KindService:
		return wrap(s.Services.Values, func(s *spec.Service) spec.Object { return spec.Object{Service: s} })
	case spec.KindNetwork:
		return wrap(s.Networks.Values, func(n *spec.Network) spec.Object { return spec.Object{Network: n} })
	case spec.KindTask:
		return wrap(s.Tasks.Values, func(t *spec.Task) spec.Object { return spec.Object{Task: t} })
	case spec.KindNode:
		return wrap(s.Nodes.Values, func(n *spec.Node) spec.Object { return spec.Object{Node: n} })
	case spec.KindSecret:
		return wrap(s.Secrets.Values, func(s *spec.Secret) spec.Object { return spec.Object{Secret: s} })
	case spec.KindConfig:
		return wrap(s.Configs.Values, func(c *spec.Config) spec.Object { return spec.Object{Config: c} })
	case spec.KindVolume:
		return wrap(s.Volumes.Values, func(v *spec.Volume) spec.Object { return spec.Object{Volume: v} })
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
func (s *Store) Service(id spec.ServiceID) *spec.Service { return s.Services.Get(id) }

// Network finds a network.
func (s *Store) Network(id spec.NetworkID) *spec.Network { return s.Networks.Get(id) }

// Task finds a task.
func (s *Store) Task(id spec.TaskID) *spec.Task { return s.Tasks.Get(id) }

// Node finds a node.
func (s *Store) Node(id spec.NodeID) *spec.Node { return s.Nodes.Get(id) }

// Secret finds a secret.
func (s *Store) Secret(id spec.SecretID) *spec.Secret { return s.Secrets.Get(id) }

// Volume finds a volume.
func (s *Store) Volume(id spec.VolumeID) *spec.Volume { return s.Volumes.Get(id) }
