package terms

import (
	"fmt"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// KeyOf is a port without its number.
func KeyOf(p spec.Port) spec.Port {
	p.Published = 0
	return p
}

// InDynamicRange says that a dynamic port may be given this number.
func InDynamicRange(number uint32) bool {
	return spec.FirstDynamicPort <= number && number <= spec.LastDynamicPort
}

// Clash says whether another service's use of a number rules a port out.
func Clash(p spec.Port, self spec.ServiceID, user store.PortUser) bool {
	return user.Service != self && (IngressPort(p) || user.Mode == spec.PublishIngress)
}

// PortsOf lists the ports that a spec asks for.
func PortsOf(s *spec.ServiceSpec) []spec.Port { return OrEmpty(s.Endpoint).Ports }

// EndpointOf reads a service, which may be nil, as having an endpoint.
func EndpointOf(s *spec.Service) spec.Endpoint {
	if s == nil {
		return spec.Endpoint{}
	}
	return OrEmpty(s.Endpoint)
}

// NumberOf is a port's protocol and published number.
func NumberOf(p spec.Port) store.PortNumber { return store.NumberOf(p) }

// IngressPort says that a port is open on every node.
func IngressPort(p spec.Port) bool { return p.Mode == spec.PublishIngress }

// Dynamic says that the system is to pick a port's number.
func Dynamic(p spec.Port) bool { return IngressPort(p) && p.Published == 0 }

// ValidPort says that a port has a known protocol, and numbers that fit.
func ValidPort(p spec.Port) bool {
	return p.Protocol <= spec.SCTP && p.Published <= highestPort && p.Target <= highestPort
}

// NeedsIngress says that a spec has an ingress port.
func NeedsIngress(s *spec.ServiceSpec) bool { return slices.ContainsFunc(PortsOf(s), IngressPort) }

// SameEndpointSpec reads an absent spec as an empty one.
func SameEndpointSpec(a, b *spec.EndpointSpec) bool {
	x, y := OrEmpty(a), OrEmpty(b)
	return x.Equal(&y)
}

// SameAllocation compares what two endpoints hold, in any order.
func SameAllocation(a, b spec.Endpoint) bool {
	return lists.SameMultiset(a.Ports, b.Ports) && lists.SameMultiset(a.VIPs, b.VIPs)
}

// PortList words the first few ports.
func PortList(ports []spec.Port) string {
	const shown = 6
	if len(ports) == 0 {
		return "no ports"
	}
	var words []string
	for _, p := range ports[:min(len(ports), shown)] {
		words = append(words, p.String())
	}
	if len(ports) > shown {
		words = append(words, fmt.Sprintf("and %d more", len(ports)-shown))
	}
	return strings.Join(words, ", ")
}
