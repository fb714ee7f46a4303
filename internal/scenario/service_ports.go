package scenario

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// Port is a published port: 80, 8080:80/udp, or target=80,mode=host.
type Port spec.Port

// PortRange is a run of tcp ingress ports, each published under its own number:
// 30000-30099.
type PortRange struct{ First, Last uint32 }

// portRun is Docker's range of ports: 8000-8002:80-82/udp, 80-82 with dynamic
// numbers, or 8000-8002:80 to one target.
type portRun struct {
	published, target PortRange
	protocol          spec.Protocol
}

// Flags of a service's ports.
var (
	Publish      = portFlag("publish", true, publish).or("p")
	PublishDrop  = portFlag("publish-rm", false, unpublish)
	PublishRange = valued("publish-range", parsePortRange).
			editing(func(s *serviceSpec, v PortRange) { publish(s, portRun{published: v, target: v}.ports()) })
)

// portFlag takes one port, or a range of them.
func portFlag(name string, adds bool, edit func(*serviceSpec, []Port)) *Option[Port] {
	one := valued(name, parsePort).editing(func(s *serviceSpec, v Port) { edit(s, []Port{v}) })
	many := valued(name, parsePortRun).editing(func(s *serviceSpec, v portRun) { edit(s, v.ports()) })
	one.instead = func(text string) *option {
		if strings.Contains(text, "-") && !strings.Contains(text, "=") {
			return many.option
		}
		return nil
	}
	one.adds, many.adds = adds, adds
	return one
}

func publish(s *serviceSpec, ports []Port) {
	endpoint := own(&s.Endpoint, spec.EndpointSpec{})
	for _, p := range ports {
		endpoint.Ports = append(endpoint.Ports, spec.Port(p))
	}
}

// unpublish removes ports as Docker does: target, protocol and mode must agree.
// A number or name narrows it further.
func unpublish(s *serviceSpec, ports []Port) {
	if s.Endpoint == nil {
		return
	}
	drop := map[Port]bool{}
	for _, p := range ports {
		drop[p] = true
	}
	endpoint := own(&s.Endpoint, spec.EndpointSpec{})
	endpoint.Ports = without(endpoint.Ports, func(p spec.Port) bool {
		nameless, dynamic := Port(p), Port(p)
		nameless.Name, dynamic.Published = "", 0
		return drop[Port(p)] || drop[nameless] || drop[dynamic] || drop[Port(p).Bare()]
	})
}

// Bare is the port with no number and no name.
func (p Port) Bare() Port { return Port{Target: p.Target, Protocol: p.Protocol, Mode: p.Mode} }

func (p Port) String() string { return spec.Port(p).String() }

func parsePort(s string) (Port, error) {
	if !strings.Contains(s, "=") {
		if strings.Count(s, ":") > 1 {
			return Port{}, errors.New("a service publishes on every address: leave the host's out")
		}
		numbers, protocol, hasProtocol := strings.Cut(strings.TrimPrefix(s, ":"), "/")
		s = "target=" + numbers
		if published, target, ok := strings.Cut(numbers, ":"); ok {
			s = "published=" + published + ",target=" + target
		}
		if hasProtocol {
			s += ",protocol=" + protocol
		}
	}
	var p Port
	number := func(n *uint32) func(string) error {
		return func(s string) error {
			count, err := parseCount(s, 0, math.MaxUint32)
			*n = uint32(count)
			return err
		}
	}
	err := parseFields(s,
		field{"target", number(&p.Target)},
		field{"published", number(&p.Published)},
		field{"protocol", func(s string) error { return p.Protocol.UnmarshalText([]byte(strings.ToLower(s))) }},
		field{"mode", func(s string) error { return p.Mode.UnmarshalText([]byte(strings.ToLower(s))) }},
		textField("name", &p.Name))
	return p, err
}

func (r PortRange) String() string { return fmt.Sprintf("%d-%d", r.First, r.Last) }

func parsePortRange(s string) (PortRange, error) {
	from, to, _ := strings.Cut(s, "-")
	first, badFirst := parseCount(from, 1, math.MaxUint16)
	last, badLast := parseCount(to, first, min(first+maxPortRange-1, math.MaxUint16))
	if badFirst != nil || badLast != nil {
		return PortRange{}, fmt.Errorf("want FIRST-LAST, up to %d ports from 1 to %d", maxPortRange, math.MaxUint16)
	}
	return PortRange{uint32(first), uint32(last)}, nil
}

func (r portRun) String() string {
	s := r.target.String()
	if r.published.First != 0 {
		s = r.published.String() + ":" + s
	}
	if r.protocol != spec.TCP {
		s += "/" + r.protocol.String()
	}
	return s
}

func (r portRun) ports() []Port {
	ports := make([]Port, max(r.published.size(), r.target.size()))
	for i := range ports {
		ports[i] = Port{Protocol: r.protocol, Target: r.target.at(i), Published: r.published.at(i)}
	}
	return ports
}

func (r PortRange) size() uint32 { return r.Last - r.First + 1 }

// at is the range's port with this index, or its last.
func (r PortRange) at(i int) uint32 { return min(r.First+uint32(i), r.Last) }

func parsePortRun(s string) (run portRun, err error) {
	numbers, protocol, hasProtocol := strings.Cut(s, "/")
	if hasProtocol {
		if err := run.protocol.UnmarshalText([]byte(strings.ToLower(protocol))); err != nil {
			return run, err
		}
	}
	oneOrMore := func(s string) (PortRange, error) {
		if !strings.Contains(s, "-") {
			s += "-" + s
		}
		return parsePortRange(s)
	}
	published, target, named := strings.Cut(numbers, ":")
	if !named {
		run.target, err = oneOrMore(numbers)
		return run, err
	}
	if run.published, err = oneOrMore(published); err != nil {
		return run, err
	}
	if run.target, err = oneOrMore(target); err == nil && run.target.size() > 1 && run.target.size() != run.published.size() {
		err = errors.New("the two ranges differ in length")
	}
	return run, err
}
