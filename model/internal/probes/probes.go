// Package probes says what to ask for to draw out a leak.
package probes

import (
	"fmt"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/model/internal/waits"
	"github.com/swarmspec/swarmspec/spec"
)

// A probe costs a service for each address, so roomy networks are left alone.
const (
	mostAddressesProbed           = 14
	mostAddressesProbedThoroughly = 256
	mostPortsProbed               = 128
)

// List gives services that together ask for what nobody owns. A thorough list
// also fills networks of the default size, if any address on them was freed.
func List(k *evidence.Evidence, m Memory, thorough bool) (probes []spec.ServiceSpec) {
	mostAddresses := int64(mostAddressesProbed)
	if thorough {
		mostAddresses = mostAddressesProbedThoroughly
	}
	add := func(networks []*spec.Network, ports []spec.Port) {
		probe := spec.ServiceSpec{
			Name: fmt.Sprintf("probe-%d-%d", k.Tick, len(probes)+1), Mode: spec.Replicated,
			Task: spec.TaskSpec{Image: "probe"}, Endpoint: &spec.EndpointSpec{Ports: ports},
		}
		for _, n := range networks {
			if n.ID != k.Ingress {
				probe.Task.Networks = append(probe.Task.Networks, spec.NetworkRef{Network: n.ID})
			} else {
				probe.Endpoint.Ports = []spec.Port{{Target: 1}}
			}
		}
		probes = append(probes, probe)
	}

	var small []*spec.Network
	x, room := waits.New(k), map[spec.NetworkID]int64{}
	for n := range k.Networks.Values {
		room[n.ID] = x.RoomOn(n.ID).Free
		joinable := !store.IsIngress(&n.Spec) || n.ID == k.Ingress && hasIngressPorts(k)
		affordable := room[n.ID] <= mostAddressesProbed || room[n.ID] <= mostAddresses && m.networks.Has(n.ID)
		if Allocated(n) && joinable && affordable && k.Hello.Has(spec.FeatureVIPs) {
			small = append(small, n)
		}
	}
	if ports := idlePorts(k, m); len(ports) > 0 && (room[k.Ingress] > 0 || !k.Hello.Covers(spec.AreaAddr)) {
		add(nil, ports)
		room[k.Ingress]--
	}
	for round := int64(0); ; round++ {
		networks := lists.Without(small, func(n *spec.Network) bool { return room[n.ID] <= round })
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
func idlePorts(k *evidence.Evidence, m Memory) (ports []spec.Port) {
	if !hasIngressPorts(k) {
		return nil
	}
	var suspects tree.NumberSet[store.PortNumber]
	for n := range m.ports.All {
		suspects = suspects.Including(n)
		if InDynamicRange(n.Port().Published) {
			suspects = suspects.Including(n + 1)
		}
	}
	for service := range k.Services.Values {
		for _, p := range PortsOf(&service.Spec) {
			p.Published = spec.FirstDynamicPort
			if ValidPort(p) && IngressPort(p) {
				suspects = suspects.Including(NumberOf(p))
			}
		}
	}
	for n := range suspects.All {
		if p := n.Port(); !k.Ports.Has(n) && len(ports) < mostPortsProbed {
			p.Target = 1
			ports = append(ports, p)
		}
	}
	return ports
}

func hasIngressPorts(k *evidence.Evidence) bool {
	return k.Hello.Covers(spec.AreaPorts) && k.Hello.Has(spec.FeatureIngressPorts)
}
