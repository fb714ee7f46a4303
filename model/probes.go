package model

import (
	"fmt"

	"github.com/swarmspec/swarmspec/spec"
)

// A probe costs a service for each address, so roomy networks are left alone.
const (
	mostAddressesProbed = 14
	mostPortsProbed     = 128
)

// Probes lists services that together ask for what nobody owns. A leak leaves
// the store looking perfect, and shows only when one of them has to wait.
// Create them in order after a [spec.Probing] barrier, then converge.
//
// For each small network the last probes ask for one address more than there
// is, which draws out any that the system wrongly believes to be free.
func Probes(s State) (probes []spec.ServiceSpec) {
	if s.target == nil {
		return nil
	}
	add := func(networks []*spec.Network, ports []spec.Port) {
		probe := spec.ServiceSpec{
			Name: fmt.Sprintf("probe-%d-%d", s.tick, len(probes)+1), Mode: spec.Replicated,
			Task: spec.TaskSpec{Image: "probe"}, Endpoint: &spec.EndpointSpec{Ports: ports},
		}
		for _, n := range networks {
			if n.ID != s.cluster.ingress {
				probe.Task.Networks = append(probe.Task.Networks, spec.NetworkRef{Network: n.ID})
			} else {
				probe.Endpoint.Ports = []spec.Port{{Target: 1}}
			}
		}
		probes = append(probes, probe)
	}

	var small []*spec.Network
	room := map[spec.NetworkID]int64{}
	for n := range s.cluster.networks.values {
		room[n.ID] = s.cluster.room(n).free
		joinable := !isIngress(&n.Spec) || n.ID == s.cluster.ingress && s.target.Covers(spec.AreaPorts)
		if allocated(n) && joinable && room[n.ID] <= mostAddressesProbed {
			small = append(small, n)
		}
	}
	if ports := s.idlePorts(); len(ports) > 0 && (room[s.cluster.ingress] > 0 || !s.target.Covers(spec.AreaAddr)) {
		add(nil, ports)
		room[s.cluster.ingress]--
	}
	for round := int64(0); ; round++ {
		networks := minus(small, func(n *spec.Network) bool { return room[n.ID] <= round })
		if len(networks) == 0 {
			break
		}
		add(networks, nil)
	}
	for _, n := range small {
		add([]*spec.Network{n}, nil)
	}
	return probes
}

// idlePorts lists free ports that may have leaked: those that were once in
// use, and those next in line, which a failed allocation may have taken.
func (s *State) idlePorts() (ports []spec.Port) {
	if !s.target.Covers(spec.AreaPorts) {
		return nil
	}
	var suspects numberSet[portNumber]
	for n := range s.everUsed.all {
		suspects = suspects.including(n)
		if p := n.port(); inDynamicRange(p.Published) {
			suspects = suspects.including(n + 1)
		}
	}
	for service := range s.cluster.services.values {
		for _, p := range portsOf(&service.Spec) {
			if p.Published = spec.FirstDynamicPort; validPort(p) && ingressPort(p) {
				suspects = suspects.including(numberOf(p))
			}
		}
	}
	for n := range suspects.all {
		if p := n.port(); !s.cluster.ports.has(n) && len(ports) < mostPortsProbed {
			p.Target = 1
			ports = append(ports, p)
		}
	}
	return ports
}
