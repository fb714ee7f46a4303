package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

func (j *judge) notePorts(ports []spec.Port) {
	for _, p := range ports {
		if ingressPort(p) && validPort(p) && p.Published != 0 {
			j.everUsed = j.everUsed.including(numberOf(p))
		}
	}
}

// endpointWritten judges what a commit did to a service's endpoint.
func (j *judge) endpointWritten(old, next *spec.Service) {
	before, after := endpointOf(old), endpointOf(next)
	if before.Equal(&after) {
		return
	}
	_, come := difference(before.Ports, after.Ports)
	j.notePorts(come)
	m := j.remember(next.ID)
	named := j.recentlyNamed(next, come)
	for _, p := range come {
		if !ingressPort(p) || p.Published == 0 {
			continue
		}
		j.portUnique(next, numberOf(p))
		switch i := slices.IndexFunc(before.Ports, func(q spec.Port) bool { return numberOf(q) == numberOf(p) }); {
		case named[numberOf(p)], j.sight.blind, i >= 0 && !ingressPort(before.Ports[i]) && !j.alwaysNames(next, numberOf(p)):
			m.onceNamed = plus(m.onceNamed, numberOf(p))
		case !slices.ContainsFunc(before.Ports, func(q spec.Port) bool { return ingressPort(q) && numberOf(q) == numberOf(p) }):
			j.portChosen(next, p)
		}
	}
	m.onceNamed = minus(m.onceNamed, func(n portNumber) bool { return !j.cluster.holdsPort(next.ID, n) })
	j.portsKept(next, m)
	j.vipsKept(next, m)
	m.served = true
	m.had(after)
	if len(j.recentSpecs(next)) == 1 {
		j.promise(next, m)
	}
}

func (c *Cluster) holdsPort(id spec.ServiceID, n portNumber) bool {
	return slices.ContainsFunc(c.ports.get(n), func(u portUser) bool { return u.service == id && u.holds })
}

// recentlyNamed has the numbers that a loop may believe the service to name.
func (j *judge) recentlyNamed(s *spec.Service, wanted []spec.Port) map[portNumber]bool {
	if len(wanted) == 0 {
		return nil
	}
	named := map[portNumber]bool{}
	for _, recent := range j.recentSpecs(s) {
		for _, p := range portsOf(recent) {
			// A host port's number is an ingress port's only by a change of spec.
			if ingressPort(p) || !j.alwaysNames(s, numberOf(p)) {
				named[numberOf(p)] = true
			}
		}
	}
	return named
}

// alwaysNames says whether the service names a number in every view that a loop
// may have.
func (j *judge) alwaysNames(s *spec.Service, n portNumber) bool {
	return every(j.recentSpecs(s), func(recent *spec.ServiceSpec) bool {
		return slices.ContainsFunc(portsOf(recent), func(p spec.Port) bool { return numberOf(p) == n })
	})
}

func (j *judge) portUnique(s *spec.Service, n portNumber) {
	holders := minus(j.cluster.ports.get(n), func(u portUser) bool { return !u.holds || u.mode != spec.PublishIngress })
	if !j.broken(spec.RulePortsUnique, len(holders) < 2) {
		return
	}
	other := holders[max(0, slices.IndexFunc(holders, func(u portUser) bool { return u.service != s.ID }))]
	rival := j.cluster.describe(serviceRef(other.service)) + " has"
	if other.service == s.ID {
		rival = "it already has"
	}
	j.violate(spec.RulePortsUnique, "service %s got port %s, which %s", s.Spec.Name, n, rival).about(serviceRef(s.ID), serviceRef(other.service)).against(other.since)
}

// portChosen judges a number that the system picked.
func (j *judge) portChosen(s *spec.Service, p spec.Port) {
	n := numberOf(p)
	if j.broken(spec.RulePortsRange, inDynamicRange(p.Published)) {
		j.violate(spec.RulePortsRange, "service %s got port %s, which it did not name, from outside the dynamic range", s.Spec.Name, n).about(serviceRef(s.ID))
	}
	j.exercise(spec.RulePortsHostClear)
	for _, user := range j.rest.cluster.ports.get(n) {
		other := j.cluster.Service(user.service)
		if user.holds || other == nil {
			continue
		}
		if j.alwaysNames(other, n) {
			j.violate(spec.RulePortsHostClear, "service %s was given port %s, which service %s names in %s mode",
				s.Spec.Name, n, other.Spec.Name, user.mode).about(serviceRef(s.ID), serviceRef(other.ID)).against(user.since)
			return
		}
	}
}

func (j *judge) portsKept(s *spec.Service, m *serviceMemory) {
	rule := spec.RulePortsSticky
	if m.resized {
		rule = spec.RulePortsStickyEdit
	}
	ports := endpointOf(s).Ports
	if len(m.keepPorts.Dynamic) == 0 {
		return
	}
	_, unnamed := difference(portsOf(&s.Spec), ports)
	for _, g := range m.keepPorts.Dynamic {
		if g.Keep > 0 && j.broken(rule, g.keptIn(unnamed)) {
			j.violate(rule, "service %s had %v for its dynamic port %d/%s, and now has %s",
				s.Spec.Name, g.Held, g.Key.Target, g.Key.Protocol, portList(ports)).about(serviceRef(s.ID))
			m.keepPorts = PortPlan{}
			return
		}
	}
}

// promise records what a service holds for its spec, and so must keep. It may
// be called only when no loop can be acting on an older spec.
func (j *judge) promise(s *spec.Service, m *serviceMemory) {
	if j.gap(s).open() {
		return
	}
	e := endpointOf(s)
	m.keepPorts, m.keepVIPs, m.resized = PlanPorts(portsOf(&s.Spec), e.Ports), e.VIPs, false
	// A number that was once named need not stay, but may stand in for one that must.
	for i := range m.keepPorts.Dynamic {
		g := &m.keepPorts.Dynamic[i]
		for _, number := range g.Held {
			if g.Keep > 0 && slices.Contains(m.onceNamed, g.number(number)) {
				g.Keep, g.Free = g.Keep-1, g.Free+1
			}
		}
	}
}

func (j *judge) renewPromises(s *spec.Service) {
	if len(j.recentSpecs(s)) > 1 {
		j.promise(s, j.remember(s.ID))
	}
}

// portList writes ports as on Docker's command line.
func portList(ports []spec.Port) string {
	const shown = 6
	if len(ports) == 0 {
		return "no ports"
	}
	var words []string
	for _, p := range ports[:min(len(ports), shown)] {
		word := fmt.Sprintf("%d:%d/%s", p.Published, p.Target, p.Protocol)
		if dynamic(p) {
			word = fmt.Sprintf("*:%d/%s", p.Target, p.Protocol)
		}
		if p.Name != "" {
			word += fmt.Sprintf(" %q", p.Name)
		}
		if !ingressPort(p) {
			word += " (host)"
		}
		words = append(words, word)
	}
	if len(ports) > shown {
		words = append(words, fmt.Sprintf("and %d more", len(ports)-shown))
	}
	return strings.Join(words, ", ")
}
