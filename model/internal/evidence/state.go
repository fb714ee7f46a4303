package evidence

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// Need is a set of things that a rule must be able to see. A history shows
// them all; one state alone has no past, and may lack more.
type Need uint16

// Members of a [Need].
const (
	Past Need = 1 << iota
	Services
	Networks
	Tasks
	Nodes
	Secrets
	Configs
	Volumes
	// Settings are the cluster's pool and history limit.
	Settings
	NodeAttachments
	TaskEndpoints
	// RequestedSubnets are those of a network that has yet to be allocated.
	RequestedSubnets

	// Nothing is needed by a rule that no further object could satisfy.
	Nothing Need = 0
)

// Sees reports whether the source shows all of these things.
func (e *Evidence) Sees(n Need) bool { return e.Hidden&n == 0 }

// OfState is the evidence of one state alone. It is shown as a commit that
// makes every object, and as the barrier of a cluster that has converged.
func OfState(hello spec.Hello, config *spec.ClusterConfig, objects []spec.Object, hidden Need) (Evidence, Shown) {
	e := New()
	e.Hello, e.Config, e.Hidden = &hello, config, hidden|Past
	if config == nil {
		e.Hidden |= Settings
	}
	if !e.Sees(TaskEndpoints) {
		objects = e.withLikelyEndpoints(objects)
	}
	return e, Shown{Commit: e.load(objects), Barrier: spec.Converged}
}

// load fills an empty store with objects whose past is unknown.
func (e *Evidence) load(objects []spec.Object) Commit {
	changes := make([]spec.Change, len(objects))
	for i, o := range objects {
		changes[i].Object = o
	}
	c := Commit{Source: Listed, Before: e.Store, Edits: edits(e.Store, changes)}
	e.Store = &store.Store{}
	for _, edit := range c.Edits {
		e.Write(edit)
	}
	c.sortEdits()
	e.Rest.Store = e.Store
	return c
}

// withLikelyEndpoints gives each task the endpoint that accuses nobody: it is
// up to date, and has the ports of its service's previous spec as well, and any
// that the service's tasks were taken to have before.
func (e *Evidence) withLikelyEndpoints(objects []spec.Object) []spec.Object {
	endpoints := map[spec.ServiceID]*spec.Endpoint{}
	for _, o := range objects {
		if s := o.Service; s != nil {
			endpoints[s.ID] = &spec.Endpoint{Spec: s.Spec.Endpoint, Ports: e.earlierPorts(s)}
		}
	}
	objects = slices.Clone(objects)
	for i, o := range objects {
		if o.Task != nil {
			objects[i].Task = new(*o.Task)
			objects[i].Task.Endpoint = endpoints[o.Task.Service]
		}
	}
	return objects
}

func (e *Evidence) earlierPorts(s *spec.Service) (ports []spec.Port) {
	if tasks := e.TasksOf(s.ID); len(tasks) > 0 && tasks[0].Endpoint != nil {
		ports = slices.Clone(tasks[0].Endpoint.Ports)
	}
	if s.Previous != nil && s.Previous.Endpoint != nil {
		ports = append(ports, lists.Without(s.Previous.Endpoint.Ports, func(p spec.Port) bool { return slices.Contains(ports, p) })...)
	}
	return ports
}
