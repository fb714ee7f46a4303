package model

import (
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// State is all that the model remembers of a history: the store, and what the
// store no longer shows. Its size follows the cluster, not the history.
type State struct {
	target  *target
	config  *spec.ClusterConfig
	cluster Cluster
	// now is the system's clock, and tick counts events.
	now  time.Duration
	tick tick

	calls   calls
	sight   sight
	rest    rest
	window  window
	streams streams
	reports reports

	services table[spec.ServiceID, *serviceMemory]
	slots    table[spec.ServiceID, bySlot[*slotMemory]]
	// born has the tasks that are still new.
	born table[spec.TaskID, tick]
	// stillborn has the tasks that were told to stop before their node knew of them.
	stillborn set[spec.TaskID]
	// everUsed has each ingress port that could have leaked.
	everUsed numberSet[portNumber]

	// unchecked has the services to look at when the cluster next converges.
	unchecked    set[spec.ServiceID]
	allUnchecked bool
	probing      bool
}

// tick orders the events of a history.
type tick uint64

// target is the system under test, as it describes itself. The model asks it
// only what can be seen and done, never who it is.
type target struct {
	spec.Hello
	// skipped has the rules that it has not declared enough for.
	skipped map[spec.RuleID]bool
}

func newTarget(hello spec.Hello) *target {
	t := &target{Hello: hello, skipped: map[spec.RuleID]bool{}}
	for _, rule := range spec.Rules() {
		if areas, abilities := rule.Lacks(hello); len(areas)+len(abilities) > 0 {
			t.skipped[rule.ID] = true
		}
	}
	return t
}

// stranger is the target before its hello.
var stranger = newTarget(spec.Hello{})

// rest is what has happened since the cluster was last at rest: settled, with
// no failed commit left to retry. A loop may be acting on any view since then.
type rest struct {
	tick    tick
	cluster *Cluster
	// specs has every spec of each service that was written, oldest first.
	specs table[spec.ServiceID, []*spec.ServiceSpec]
	// changed has the services that were written in any way.
	changed set[spec.ServiceID]
	lost    set[spec.NodeID]
	// shaken lasts from a failed commit until the cluster converges.
	shaken bool
}

// recentSpecs lists the specs that a loop may believe a service to have.
func (s *State) recentSpecs(service *spec.Service) []*spec.ServiceSpec {
	if specs, ok := s.rest.specs.lookup(service.ID); ok {
		return specs
	}
	return []*spec.ServiceSpec{&service.Spec}
}

// New returns the state before the first event of a history.
func New() State { return State{target: stranger, rest: rest{cluster: &Cluster{}}} }

// Cluster is the store as of the last event.
func (s State) Cluster() Cluster { return s.cluster }

// serviceMemory is what the store does not show of a service's past.
type serviceMemory struct {
	written tick
	// Every spec since these ticks has had an ingress port, or the present
	// networks.
	ingressSince, networksSince tick
	// legacy has every entry that its legacy network list has had.
	legacy []spec.NetworkRef
	// served is false from a change of spec to the next change of endpoint.
	served bool
	probe  bool
	// startFirst says that some spec allowed two live tasks in a slot.
	startFirst bool

	// keepPorts and keepVIPs are what it has needed ever since it got them.
	keepPorts PortPlan
	keepVIPs  []spec.VIP
	// resized says that the number of ports changed since keepPorts was made.
	resized bool
	// onceNamed has the numbers that it holds and did not get as dynamic ones.
	onceNamed []portNumber

	// endpoints are the latest that a task may have copied; forgot says that
	// there were more.
	endpoints []spec.Endpoint
	forgot    bool
}

// remember returns a service's memory for writing.
func (s *State) remember(id spec.ServiceID) *serviceMemory {
	m := orEmpty(s.services.get(id))
	s.services = s.services.with(id, &m)
	return &m
}
