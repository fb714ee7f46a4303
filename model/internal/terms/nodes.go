package terms

import (
	"github.com/swarmspec/swarmspec/model/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// Where a task may be. Every rule that asks comes here.

// Lost says that a node, which may be nil, is drained, down or gone. It keeps
// no task.
func Lost(n *spec.Node) bool {
	return n == nil || n.State == spec.NodeDown || n.Spec.Availability == spec.Drain
}

// Drained says that a node, which may be nil, is set to drain.
func Drained(n *spec.Node) bool { return n != nil && n.Spec.Availability == spec.Drain }

// Available says that a node takes new tasks. One that is paused, or that a new
// leader has not heard from, is neither available nor lost.
func Available(n *spec.Node) bool {
	return n != nil && n.State == spec.NodeReady && n.Spec.Availability == spec.Active
}

// Away says that a node exists and is not heard from, so that its tasks can
// neither be stopped nor report.
func Away(n *spec.Node) bool { return n != nil && n.State != spec.NodeReady }

// Takes says whether a new task of a spec is wanted on a node, room permitting.
func Takes(n *spec.Node, t *spec.TaskSpec) bool { return Available(n) && MeetsConstraints(t, n) }

// MayTake says whether such a task may be made for a node. One that has not been
// heard from is not given up yet, so the task may wait for it.
func MayTake(n *spec.Node, t *spec.TaskSpec) bool {
	return n != nil && n.State != spec.NodeDown && n.Spec.Availability == spec.Active && MeetsConstraints(t, n)
}

// TakesRoom says whether a task holds its host ports, reservations and volumes.
func TakesRoom(t *spec.Task) bool { return Assigned(t) && !Ended(t) }

// Staying says that a task takes room, and has not been told to give it up.
func Staying(t *spec.Task) bool { return TakesRoom(t) && Live(t) }

// Load is what some of a node's tasks leave of it.
type Load struct {
	HostPorts map[store.PortNumber]bool
	Copies    map[spec.ServiceID]uint64
	// Free is -1 where more is reserved than the node has.
	Free spec.Resources
}

// LoadOf adds up the tasks of a node that count.
func LoadOf(s *store.Store, n *spec.Node, counts func(*spec.Task) bool) *Load {
	l := &Load{map[store.PortNumber]bool{}, map[spec.ServiceID]uint64{}, OrEmpty(n.Description).Capacity}
	for _, t := range s.TasksOn(n.ID) {
		if !counts(t) {
			continue
		}
		for _, p := range NamedHostPorts(t) {
			l.HostPorts[p] = true
		}
		l.Copies[t.Service]++
		l.Free.NanoCPUs = max(l.Free.NanoCPUs-t.Spec.Reservations.NanoCPUs, -1)
		l.Free.Memory = max(l.Free.Memory-t.Spec.Reservations.Memory, -1)
	}
	return l
}

// Overbooked names what is reserved beyond the node's capacity, or is empty.
func (l *Load) Overbooked() string {
	switch {
	case l.Free.NanoCPUs < 0:
		return "CPU"
	case l.Free.Memory < 0:
		return "memory"
	}
	return ""
}

// Reserves says that a task spec reserves anything.
func Reserves(t *spec.TaskSpec) bool { return t.Reservations != spec.Resources{} || len(t.Generic) > 0 }

// NamedHostPorts lists the host ports that a task has, or was made to have.
func NamedHostPorts(t *spec.Task) []store.PortNumber {
	e := OrEmpty(t.Endpoint)
	return append(HostNumbers(e.Ports), HostNumbers(OrEmpty(e.Spec).Ports)...)
}

// HostNumbers lists the host ports that name a number.
func HostNumbers(ports []spec.Port) (numbers []store.PortNumber) {
	for _, p := range ports {
		if !IngressPort(p) && p.Published != 0 {
			numbers = append(numbers, NumberOf(p))
		}
	}
	return numbers
}
