// Package waits names what keeps a network, a service or a task from going on.
package waits

import (
	"fmt"
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// Blocker is what something waits for.
type Blocker struct {
	Kind Kind
	// On is the network, service or node that is in the way, if any one is.
	On spec.Ref
	// Misfits says, for [NoNode], how many nodes have each flaw.
	Misfits []Misfit
	// Text is a clause for people, such as "network small has 0 of 5 addresses free".
	Text string
}

// Kind is a kind of [Blocker].
type Kind string

// Values of [Kind].
const (
	// NoSubnet: the subnet that a network asks for cannot be had, or its pool is full.
	NoSubnet Kind = "no-subnet"
	// NoNetwork: a network does not exist, or has no subnet.
	NoNetwork   Kind = "no-network"
	NetworkFull Kind = "network-full"
	// NoAddress: the address that a task asks for cannot be had.
	NoAddress Kind = "no-address"
	// NoNodeAddress: a task's node needs an address on a network that is full.
	NoNodeAddress Kind = "no-node-address"
	// NoPort: a port is invalid or taken, or the dynamic range is full.
	NoPort Kind = "no-port"
	// ServiceWaits: a task's service lacks a port or an address.
	ServiceWaits Kind = "service-waits"
	NoNode       Kind = "no-node"
	// RestartsSpent: the restart policy allows the slot no other task.
	RestartsSpent Kind = "restarts-spent"
)

func blocked(kind Kind, on spec.Ref, format string, args ...any) *Blocker {
	return &Blocker{Kind: kind, On: on, Text: fmt.Sprintf(format, args...)}
}

// Spent is for the last task of a slot that gets no other.
func Spent(last *spec.Task) *Blocker {
	if ConditionForbids(last) {
		return blocked(RestartsSpent, spec.Ref{}, "its restart policy allows no restart")
	}
	return blocked(RestartsSpent, spec.Ref{}, "its restart policy allows no more attempts")
}

// Explainer names what blocks an object, or returns nil. It keeps its counts,
// since thousands of tasks may wait for one thing.
type Explainer struct {
	*evidence.Evidence
	Rooms       map[spec.NetworkID]Room
	dynamicUsed map[spec.Protocol]int
	loads       map[spec.NodeID]*Load
	causes      map[spec.ServiceID]*Blocker
	nodesOn     map[spec.NetworkID]map[spec.NodeID]bool
	lastPending struct {
		task  *spec.Task
		cause *Blocker
	}
}

// New explains one state.
func New(e *evidence.Evidence) *Explainer {
	return &Explainer{
		Evidence: e,
		Rooms:    map[spec.NetworkID]Room{},
		loads:    map[spec.NodeID]*Load{},
		causes:   map[spec.ServiceID]*Blocker{},
	}
}

func (x *Explainer) ServiceCause(s *spec.Service) *Blocker {
	cause, known := x.causes[s.ID]
	if !known {
		g := x.Gap(s)
		cause = x.ports(s, g)
		if cause == nil && x.Hello.Covers(spec.AreaAddr) {
			cause = x.vips(s, g)
		}
		x.causes[s.ID] = cause
	}
	return cause
}

func (x *Explainer) ports(s *spec.Service, g evidence.Gap) *Blocker {
	for _, p := range PortsOf(&s.Spec) {
		if !ValidPort(p) {
			return blocked(NoPort, spec.Ref{}, "%s is no valid port", p)
		}
	}
	wanted := map[spec.Protocol]int{}
	for _, p := range slices.Concat(g.LackingPorts, turnedDynamic(s, g)) {
		// A named entry may take the number of a dynamic one, which then needs another.
		displaces := IngressPort(p) && InDynamicRange(p.Published) && x.HoldsPort(s.ID, NumberOf(p)) &&
			!slices.ContainsFunc(g.SurplusPorts, func(q spec.Port) bool { return NumberOf(q) == NumberOf(p) })
		if Dynamic(p) || displaces {
			wanted[p.Protocol]++
			if wanted[p.Protocol] > x.dynamicFree(p.Protocol) {
				return blocked(NoPort, spec.Ref{}, "the dynamic range has %d %s ports free", x.dynamicFree(p.Protocol), p.Protocol)
			}
		}
		for _, user := range x.Ports.Get(NumberOf(p)) {
			if rival := ServiceRef(user.Service); user.Holds && Clash(p, s.ID, user) {
				return blocked(NoPort, rival, "port %s is taken by %s", NumberOf(p), x.Describe(rival))
			}
		}
	}
	return nil
}

// turnedDynamic lists the dynamic entries that still show a number from outside
// the range. They may keep it, but may as well wait for one inside.
func turnedDynamic(s *spec.Service, g evidence.Gap) (entries []spec.Port) {
	e := EndpointOf(s)
	if SameEndpointSpec(e.Spec, s.Spec.Endpoint) {
		return nil
	}
	_, unnamed := lists.Difference(slices.Concat(PortsOf(&s.Spec), g.SurplusPorts), e.Ports)
	for _, p := range unnamed {
		if IngressPort(p) && !InDynamicRange(p.Published) {
			entries = append(entries, KeyOf(p))
		}
	}
	return entries
}

func (x *Explainer) dynamicFree(protocol spec.Protocol) int {
	if x.dynamicUsed == nil {
		x.dynamicUsed = map[spec.Protocol]int{}
		for n := range x.Ports.All {
			if p := n.Port(); InDynamicRange(p.Published) {
				x.dynamicUsed[p.Protocol]++
			}
		}
	}
	return spec.LastDynamicPort - spec.FirstDynamicPort + 1 - x.dynamicUsed[protocol]
}
