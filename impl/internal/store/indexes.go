package store

import (
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// indexes answer the questions that would otherwise scan the cluster.
type indexes struct {
	names        Counts[name]
	users        Counts[spec.Ref]
	ports        Counts[PortUse]
	ingress      spec.NetworkID
	ingressUsers int
	tasksOn      map[spec.NodeID]map[spec.ID]*row
}

type name struct {
	kind   spec.Kind
	folded string
}

// PortUse is a number as published in one mode.
type PortUse struct {
	PortNumber
	Mode spec.PublishMode
}

// NameTaken reports whether an object of a kind has a name, in any case.
func (x *indexes) NameTaken(kind spec.Kind, n string) bool {
	return x.names[name{kind, strings.ToLower(n)}] > 0
}

// InUse reports whether a service's spec needs a network, secret or config, or
// a live and unended task names that network.
func (x *indexes) InUse(ref spec.Ref) bool {
	return x.users[ref] > 0 || x.ingressUsers > 0 && ref == RefTo(spec.KindNetwork, x.ingress)
}

// Ingress is the ID of the ingress network, if there is one.
func (x *indexes) Ingress() spec.NetworkID { return x.ingress }

// PortUses counts how often a use stands in the specs and endpoints of all
// services.
func (x *indexes) PortUses(use PortUse) int { return x.ports[use] }

// TasksOn returns a node's tasks, oldest first.
func (x *indexes) TasksOn(node spec.NodeID) []*Task {
	tasks := make([]*Task, len(x.tasksOn[node]))
	for i, object := range oldestFirst(x.tasksOn[node]) {
		tasks[i] = object.(*Task)
	}
	return tasks
}

func (x *indexes) reindex(c Change, r *row) {
	if _, ok := c.Object().(*Task); ok {
		before, after := Sides[*Task](c)
		x.reindexTask(before, after, r)
		return
	}
	if before, after := Sides[*Service](c); before != nil && after != nil && before.Generation == after.Generation {
		// The spec is the same.
		after.CountPorts(&x.ports, +1)
		before.CountPorts(&x.ports, -1)
		return
	}
	x.count(c.New, +1)
	x.count(c.Old, -1)
	if n, ok := c.Object().(*Network); ok && IsIngress(&n.Spec) {
		x.ingress = n.ID
		if c.New == nil {
			x.ingress = ""
		}
	}
}

func (x *indexes) count(object Object, delta int) {
	var named string
	switch o := object.(type) {
	case *Service:
		named = o.Spec.Name
		x.countService(o, delta)
	case *Network:
		named = o.Spec.Name
	case *Secret:
		named = o.Spec.Name
	case *Config:
		named = o.Spec.Name
	case *Volume:
		named = o.Spec.Name
	default:
		return
	}
	x.names.Add(name{object.Ref().Kind, strings.ToLower(named)}, delta)
}

func (x *indexes) countService(s *Service, delta int) {
	x.countNetworks(NetworksOf(&s.Spec.Task, &s.Spec), delta)
	for _, ref := range s.Spec.Task.Secrets {
		x.users.Add(RefTo(spec.KindSecret, ref.Secret), delta)
	}
	for _, ref := range s.Spec.Task.Configs {
		x.users.Add(RefTo(spec.KindConfig, ref.Config), delta)
	}
	if NeedsIngress(&s.Spec) {
		x.ingressUsers += delta
	}
	s.CountPorts(&x.ports, delta)
}

// CountPorts adds delta for each number in the service's spec and endpoint.
func (s *Service) CountPorts(uses *Counts[PortUse], delta int) {
	for _, ports := range [...][]spec.Port{PortsOf(&s.Spec), EndpointOf(s.Endpoint).Ports} {
		for _, p := range ports {
			if p.Published != 0 {
				uses.Add(PortUse{NumberOf(p), p.Mode}, delta)
			}
		}
	}
}

func (x *indexes) countNetworks(refs []spec.NetworkRef, delta int) {
	for _, ref := range refs {
		x.users.Add(RefTo(spec.KindNetwork, ref.Network), delta)
	}
}

func (x *indexes) reindexTask(before, after *Task, r *row) {
	switch was, is := before.Live() && before.Unended(), after.Live() && after.Unended(); {
	case is && !was:
		x.countNetworks(after.Spec.Networks, +1)
	case was && !is:
		x.countNetworks(before.Spec.Networks, -1)
	}
	switch {
	case after == nil:
		delete(x.tasksOn[before.Node], spec.ID(before.ID))
		if len(x.tasksOn[before.Node]) == 0 {
			delete(x.tasksOn, before.Node)
		}
	case after.Node != "" && (before == nil || before.Node == ""):
		if x.tasksOn[after.Node] == nil {
			put(&x.tasksOn, after.Node, map[spec.ID]*row{})
		}
		x.tasksOn[after.Node][spec.ID(after.ID)] = r
	}
}
