package generate

import (
	"slices"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

func (d *draft) ports() []spec.Port {
	if e := d.spec().Endpoint; e != nil {
		return e.Ports
	}
	return nil
}

func (d *draft) dnsrr() bool {
	var mode spec.EndpointMode
	if e := d.spec().Endpoint; e != nil {
		mode = e.Mode
	}
	return scenario.EndpointMode.Or(d.args, mode) == spec.EndpointDNSRR
}

// endpointMode switches between the modes, and drops the ports that dnsrr forbids.
func (g *Generator) endpointMode(d *draft) {
	if d.dnsrr() {
		d.set(scenario.EndpointMode.Is(spec.EndpointVIP))
		return
	}
	d.set(scenario.EndpointMode.Is(spec.EndpointDNSRR))
	for _, p := range d.ports() {
		if p.Mode == spec.PublishIngress {
			d.set(scenario.PublishDrop.Is(scenario.Port(p)))
		}
	}
}

// crowdRange does for ports what a tiny subnet does for addresses: it takes all
// but a few of the dynamic range, once, with a service that no other move names.
func (g *Generator) crowdRange() {
	g.traits.remove(crowdedRange)
	taken := scenario.PortRange{First: spec.FirstDynamicPort + uint32(g.between(1, 5)), Last: spec.LastDynamicPort}
	g.add(scenario.ServiceCreate, crowd, scenario.Replicas.Is(0), scenario.PublishRange.Is(taken))
}

const crowd = "crowd"

func (g *Generator) addPorts(d *draft) {
	// With no ingress network, an ingress port only gets the write refused.
	hostOnly := d.dnsrr() || g.hello.Covers(addr) && g.view.State().Cluster().Ingress() == nil && !g.oneIn(4)
	for range pick(g, 1, 1, 1, 2, 3) {
		if p := g.port(); (p.Mode == spec.PublishHost || !hostOnly) && !d.names(p) {
			d.set(scenario.Publish.Is(p))
		}
	}
}

// names reports whether the service already names the port's number.
func (d *draft) names(p scenario.Port) bool {
	same := func(o spec.Port) bool {
		return p.Published != 0 && o.Published == p.Published && o.Protocol == p.Protocol
	}
	return slices.ContainsFunc(d.ports(), same) || slices.ContainsFunc(d.args, func(a scenario.Arg) bool {
		o, ok := scenario.Publish.Of(a)
		return ok && same(spec.Port(o))
	})
}

// changePorts changes nothing else, so that what follows is the ports' doing.
func (g *Generator) changePorts() {
	d, ok := g.editing()
	if !ok {
		return
	}
	if len(d.ports()) == 0 || g.oneIn(4) {
		g.addPorts(d)
	} else {
		g.editPort(d)
	}
	if len(d.args) > 0 {
		g.update(d)
	}
}

func (g *Generator) dropPort(d *draft) {
	if held := d.ports(); len(held) > 0 {
		d.set(scenario.PublishDrop.Is(scenario.Port(pick(g, held...))))
	}
}

// editPort changes one field of a port, or only moves it to the end of the list.
func (g *Generator) editPort(d *draft) {
	if len(d.ports()) == 0 {
		return
	}
	old := scenario.Port(pick(g, d.ports()...))
	edited, other := old, g.port()
	switch g.IntN(8) {
	case 0:
	case 1:
		edited.Target = other.Target
	case 2:
		edited.Protocol, edited.Name = other.Protocol, other.Name
	case 3:
		edited.Mode = other.Mode
	case 4:
		edited.Published = 0
	case 5, 7:
		edited.Published = g.portNumber()
	case 6:
		if e := d.old.Endpoint; e != nil && len(e.Ports) > 0 {
			edited.Published = pick(g, e.Ports...).Published
		}
	}
	d.set(scenario.PublishDrop.Is(old), scenario.Publish.Is(edited))
}

func (g *Generator) port() scenario.Port {
	p := scenario.Port{Target: pick[uint32](g, 80, 80, 81, 443)}
	if g.has(protocols) {
		p.Protocol = pick(g, spec.TCP, spec.UDP, spec.TCP, spec.UDP, spec.SCTP)
	}
	if g.has(portNames) {
		p.Name = pick(g, "", "http", "admin")
	}
	kinds := slices.DeleteFunc([]trait{dynamicPorts, namedPorts, hostPorts}, func(t trait) bool { return !g.has(t) })
	if len(kinds) == 0 {
		return p
	}
	switch pick(g, kinds...) {
	case namedPorts:
		p.Published = g.portNumber()
	case hostPorts:
		if p.Mode = spec.PublishHost; !g.oneIn(4) {
			p.Published = g.portNumber()
		}
	}
	return p
}

// portNumber favours the numbers that an allocator has chosen, or is about to.
func (g *Generator) portNumber() uint32 {
	if g.shared != nil && !g.oneIn(4) {
		return g.shared.port
	}
	switch g.IntN(6) {
	case 0:
		return 8080 + uint32(g.IntN(3))
	case 1, 3:
		if used := g.usedPorts(); len(used) > 0 {
			return pick(g, used...) + pick[uint32](g, 0, 0, 1)
		}
	case 2:
		if g.oneIn(3) {
			return pick[uint32](g, spec.LastDynamicPort, spec.LastDynamicPort-1, spec.LastDynamicPort+1, spec.FirstDynamicPort-1, 1)
		}
	}
	return spec.FirstDynamicPort + uint32(g.IntN(5))
}

// usedPorts lists the numbers that services hold, or did before their last update.
func (g *Generator) usedPorts() (numbers []uint32) {
	note := func(ports []spec.Port) {
		for _, p := range ports {
			if 0 < p.Published && p.Published < 65535 {
				numbers = append(numbers, p.Published)
			}
		}
	}
	for _, name := range g.present(spec.KindService) {
		service := g.view.Object(spec.KindService, name).Service
		if service == nil {
			continue
		}
		if service.Endpoint != nil {
			note(service.Endpoint.Ports)
		}
		if service.Previous != nil && service.Previous.Endpoint != nil {
			note(service.Previous.Endpoint.Ports)
		}
	}
	return numbers
}
