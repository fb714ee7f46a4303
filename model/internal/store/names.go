package store

import (
	"fmt"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// Named finds the object of a kind that has a name, in any letter case.
func (s *Store) Named(kind spec.Kind, name string) (spec.Ref, bool) {
	id, ok := s.names.Lookup(nameKey(kind, name))
	return spec.Ref{Kind: kind, ID: id}, ok
}

// Name is what people call an object: "web", "web.2" for a task, or a node's
// hostname. It is the ID of one that has no name or does not exist.
func (s *Store) Name(ref spec.Ref) string {
	o, _ := s.Get(ref)
	if o.Task != nil {
		return s.TaskName(o.Task)
	}
	if o.Node != nil && o.Node.Description != nil && o.Node.Description.Hostname != "" {
		return o.Node.Description.Hostname
	}
	if name := o.Name(); name != "" {
		return name
	}
	if name, ok := s.departed.Lookup(ref.ID); ok && ref.Kind == spec.KindService {
		return name
	}
	return string(ref.ID)
}

// Describe is an object's kind and name.
func (s *Store) Describe(ref spec.Ref) string { return string(ref.Kind) + " " + s.Name(ref) }

// TaskName is the name of the task's slot, or of its plain container.
func (s *Store) TaskName(t *spec.Task) string {
	if t.Service == "" && t.Spec != nil && t.Spec.Container != "" {
		return t.Spec.Container
	}
	if service := s.Service(t.Service); service != nil && service.Spec.Mode == spec.ReplicatedJob {
		return s.SlotName(t.Service, SlotID{Number: t.Slot}) // Its slots count from 0.
	}
	return s.SlotName(t.Service, SlotOf(t))
}

// SlotName is "web.2" or, in a global service, "web.n1".
func (s *Store) SlotName(service spec.ServiceID, slot SlotID) string {
	name := s.Name(spec.Ref{Kind: spec.KindService, ID: spec.ID(service)})
	if slot.Node != "" {
		return fmt.Sprintf("%s.%s", name, s.Name(spec.Ref{Kind: spec.KindNode, ID: spec.ID(slot.Node)}))
	}
	return fmt.Sprintf("%s.%d", name, slot.Number)
}

func nameKey(kind spec.Kind, name string) string { return string(kind) + "/" + strings.ToLower(name) }

func (s *Store) indexName(e *Edit) {
	before, after := e.Old.Name(), e.New.Name()
	if before == after {
		return
	}
	if key := nameKey(e.Ref.Kind, before); s.names.Get(key) == e.Ref.ID {
		s.names = s.names.Without(key)
	}
	if after != "" {
		s.names = s.names.With(nameKey(e.Ref.Kind, after), e.Ref.ID)
	}
	if e.Deleted() && e.Old.Service != nil {
		s.depart(e.Old.Service)
	}
}

func (s *Store) depart(service *spec.Service) {
	for id := range s.departed.All {
		if s.Slots.Has(spec.ServiceID(id)) {
			break // Clearing a little at a time keeps each removal cheap.
		}
		s.departed = s.departed.Without(id)
	}
	if s.Slots.Has(service.ID) {
		s.departed = s.departed.With(spec.ID(service.ID), service.Spec.Name)
	}
}
