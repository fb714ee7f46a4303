package model

import (
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// Once the cluster has converged, everything has its allocation or an excuse.

func (j *judge) networksConverged(x *explainer) {
	for n := range j.cluster.networks.values {
		if !allocated(n) && j.broken(spec.RuleAddrProgress, x.network(n) != "") {
			j.violate(spec.RuleAddrProgress, "network %s has no subnet, and nothing blocks it", n.Spec.Name).about(networkRef(n.ID))
		}
	}
}

func (j *judge) nodesConverged(x *explainer) {
	for n := range j.cluster.nodes.values {
		if flaw := j.attachmentFlaw(x, n); j.broken(spec.RuleAddrNodes, flaw == "") {
			j.violate(spec.RuleAddrNodes, "node %s has %s", n.ID, flaw).about(nodeRef(n.ID))
		}
	}
}

func (j *judge) attachmentFlaw(x *explainer, n *spec.Node) string {
	var seen []spec.NetworkID
	for _, a := range n.Attachments {
		network := j.cluster.Network(a.Network)
		switch {
		case !a.Address.IsValid():
			continue
		case network == nil:
			return "an address on a network that was removed"
		case slices.Contains(seen, a.Network):
			return "two addresses on network " + network.Spec.Name
		case !isIngress(&network.Spec) && first(j.cluster.tasksOn(n.ID), func(t *spec.Task) bool { return uses(t, a.Network) || awaits(t) }) == nil:
			return "an address on network " + network.Spec.Name + ", and no unended task there"
		}
		seen = append(seen, a.Network)
	}
	if !slices.Contains(seen, j.cluster.ingress) && x.shortage(j.cluster.ingress, 1) == "" {
		return "no address on the ingress network, which has room"
	}
	return ""
}

// awaits says that a task has its node but not yet its addresses, of which the
// node's may come first.
func awaits(t *spec.Task) bool { return t.State == spec.TaskNew && live(t) }

// endpointConverged judges a service's endpoint against its spec, and reports
// whether they differ.
func (j *judge) endpointConverged(x *explainer, s *spec.Service) bool {
	g, m, ref := j.gap(s), j.services.get(s.ID), serviceRef(s.ID)
	hasPorts := len(portsOf(&s.Spec))+len(endpointOf(s).Ports) > 0
	// Of the probes, only the one for ports names any.
	leak := spec.RuleAddrNoLeak
	if slices.ContainsFunc(portsOf(&s.Spec), func(p spec.Port) bool { return !dynamic(p) }) {
		leak = spec.RulePortsNoLeak
	}
	switch {
	case x.service(s) != "":
		j.exercise(spec.RuleAddrProgress)
		return true
	case m.probe:
		if j.broken(leak, !g.lacks()) {
			j.violate(leak, "a probe asked for %s, and waits", j.lacked(x, g, leak)).about(ref)
		}
		return g.open()
	case !m.served && j.target.Covers(spec.AreaAddr) && (len(g.lackingVIPs) > 0 || slices.ContainsFunc(g.lackingPorts, ingressPort)):
		j.violate(spec.RuleAddrProgress, "service %s waits for %s", s.Spec.Name, j.lacked(x, g, spec.RuleAddrProgress)).about(ref)
		return true
	}

	if hasPorts && j.broken(spec.RulePortsMatch, len(g.lackingPorts)+len(g.surplusPorts) == 0) {
		j.violate(spec.RulePortsMatch, "service %s asks for %s, and has %s",
			s.Spec.Name, portList(portsOf(&s.Spec)), portList(endpointOf(s).Ports)).about(ref)
	}
	if len(networksOf(&s.Spec))+len(endpointOf(s).VIPs) > 0 {
		j.exercise(spec.RuleAddrVIPs)
	}
	for _, id := range g.lackingVIPs {
		j.violate(spec.RuleAddrVIPs, "service %s has no VIP on %s", s.Spec.Name, j.cluster.describe(networkRef(id))).about(ref)
	}
	for _, vip := range g.surplusVIPs {
		j.violate(spec.RuleAddrVIPs, "service %s has a VIP too many on %s", s.Spec.Name, j.cluster.describe(networkRef(vip.Network))).about(ref)
	}
	if s.Endpoint != nil && !g.open() && j.broken(spec.RulePortsEndpointSpec, sameEndpointSpec(s.Endpoint.Spec, s.Spec.Endpoint)) {
		j.violate(spec.RulePortsEndpointSpec, "the endpoint of service %s records an endpoint spec that is not the current one", s.Spec.Name).about(ref)
	}
	return g.open()
}

// lacked words what a service waits for although it could be had.
func (j *judge) lacked(x *explainer, g gap, rule spec.RuleID) string {
	if len(g.lackingVIPs) == 0 || rule == spec.RulePortsNoLeak {
		return portList(g.lackingPorts) + ", all free"
	}
	scarcest := slices.MinFunc(g.lackingVIPs, func(a, b spec.NetworkID) int { return int(x.rooms[a].free - x.rooms[b].free) })
	return "an address, though " + x.shortage(scarcest, x.rooms[scarcest].free+1)
}

// blameLeaksOnce drops the word of the port probe if addresses have leaked:
// it needs one too, and may be waiting for that.
func (j *judge) blameLeaksOnce() {
	is := func(rule spec.RuleID) func(Violation) bool { return func(v Violation) bool { return v.Rule == rule } }
	if slices.ContainsFunc(j.verdict.Violations, is(spec.RuleAddrNoLeak)) {
		j.verdict.Violations = slices.DeleteFunc(j.verdict.Violations, is(spec.RulePortsNoLeak))
	}
}
