package ports

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/plans"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

var portRules = []Row[facts]{
	Rule(spec.RulePortsUnique, gainedPorts, portsUnique, evidence.Services),
	Rule(spec.RulePortsRange, gainedPorts, portsRange, Past),
	Rule(spec.RulePortsHostClear, gainedPorts, portsHostClear, Past),
	Rule(spec.RulePortsSticky, endpointChanges, portsSticky, Past),
	Rule(spec.RulePortsStickyEdit, endpointChanges, portsStickyEdit, Past),
	Rule(spec.RulePortsMatch, services, portsMatch, Addresses),
	Rule(spec.RulePortsEndpointSpec, services, portsEndpointSpec, evidence.Services|evidence.Networks),
	Rule(spec.RulePortsNoLeak, probes, portsNoLeak, Past),
}

// gainedPorts are the ingress ports that the commit added to an endpoint.
var gainedPorts = At(spec.OnCommit, func(f facts) []gainedPort { return f.gained })

type gainedPort struct {
	service *spec.Service
	number  store.PortNumber
	origin  origin
}

// origin says where an endpoint's new entry got its number.
type origin uint8

const (
	// chosen: the system picked it.
	chosen origin = iota
	// named: the service's spec names it.
	named
	// namedBefore: an older spec that a loop may be acting on does.
	namedBefore
	// kept: another ingress entry of the endpoint had it.
	kept
	// unknownOrigin: the specs that the service has had are unknown.
	unknownOrigin
)

// No two ingress ports share a number.
func portsUnique(f facts, p gainedPort) Result {
	s := p.service
	holders := lists.Without(f.Ports.Get(p.number), func(u store.PortUser) bool {
		return !u.Holds || u.Mode != spec.PublishIngress
	})
	if len(holders) < 2 {
		return Held
	}
	other, rival := holders[0], "it already has"
	if other.Service != s.ID {
		rival = f.Describe(ServiceRef(other.Service)) + " has"
	} else if holders[1].Service != s.ID {
		return None // It came first, so the other is blamed.
	}
	return Broken("shared", "service %s got port %s, which %s", s.Spec.Name, p.number, rival).
		About(ServiceRef(s.ID), ServiceRef(other.Service)).Against(other.Since)
}

// A number that the system picks lies in the dynamic range. An entry that turns
// from named to dynamic may keep one from outside.
func portsRange(_ facts, p gainedPort) Result {
	switch {
	case p.origin == named:
		return None
	case p.origin == kept, InDynamicRange(p.number.Port().Published):
		return Held
	case p.origin == namedBefore:
		return Excused("older-spec")
	case p.origin == unknownOrigin:
		return Excused("specs-unknown")
	}
	return Broken("out-of-range", "service %s got port %s, which it did not name, from outside the dynamic range",
		p.service.Spec.Name, p.number).About(ServiceRef(p.service.ID))
}

// A number that the system picks is not one that a spec names.
func portsHostClear(f facts, p gainedPort) Result {
	if p.origin != chosen {
		return None
	}
	names := func(u store.PortUser) bool { return !u.Holds }
	for _, user := range f.Rest.Ports.Get(p.number) {
		if other := f.Service(user.Service); names(user) && other != nil && f.alwaysNames(other, p.number) {
			return Broken("named-by-another", "service %s was given port %s, which service %s names in %s mode",
				p.service.Spec.Name, p.number, other.Spec.Name, user.Mode).
				About(ServiceRef(p.service.ID), ServiceRef(other.ID)).Against(user.Since)
		}
	}
	if slices.ContainsFunc(f.Ports.Get(p.number), names) {
		return Excused("named-lately")
	}
	return Held
}

// alwaysNames says whether a service names a number in every recent spec.
func (f facts) alwaysNames(s *spec.Service, n store.PortNumber) bool {
	return lists.Every(f.RecentSpecs(s), func(recent *spec.ServiceSpec) bool {
		return slices.ContainsFunc(PortsOf(recent), func(p spec.Port) bool { return NumberOf(p) == n })
	})
}

// While every spec since the promise has had the same number of ports,
// a dynamic one keeps its number.
func portsSticky(_ facts, c endpointChange) Result {
	if c.promised.resized {
		return None
	}
	r, want := keepsPromisedNumbers(c), PortsOf(&c.service.Spec)
	anyLost := len(c.old.Ports) > 0 && plans.FirstLost(plans.PlanPorts(want, c.old.Ports), want, c.new.Ports) != nil
	if anyLost && !r.IsBroken() {
		// Some spec since did not need the number, or named it, or the endpoint
		// had not yet been seen to match the spec.
		return Excused("not-promised")
	}
	return r
}

// So it does when others are added or removed.
func portsStickyEdit(_ facts, c endpointChange) Result {
	if !c.promised.resized {
		return None
	}
	return keepsPromisedNumbers(c)
}

func keepsPromisedNumbers(c endpointChange) Result {
	s, plan := c.service, c.promised.ports
	if !slices.ContainsFunc(plan.Dynamic, func(g plans.PortGroup) bool { return g.Keep > 0 }) {
		return None
	}
	if g := plans.FirstLost(plan, PortsOf(&s.Spec), c.new.Ports); g != nil {
		return Broken("renumbered", "service %s had %v for its dynamic port %d/%s, and now has %s",
			s.Spec.Name, g.Held, g.Key.Target, g.Key.Protocol, PortList(c.new.Ports)).About(ServiceRef(s.ID))
	}
	return Held
}

// An endpoint has the ports of its spec.
func portsMatch(f facts, s *lifecycle.ConvergedService) Result {
	want, got := PortsOf(&s.Spec), EndpointOf(s.Service).Ports
	switch {
	case len(want)+len(got) == 0, f.IsProbe(s):
		return None
	case plans.PlanPorts(want, got).Allows(got):
		return Held
	case len(s.Gap.LackingPorts)+len(s.Gap.SurplusPorts) == 0:
		return None // A number stands twice, which breaks ports.unique.
	case s.Blocked != nil:
		return Excused("service-blocked")
	case f.NeverServed(s):
		return None // It breaks addr.progress.
	}
	return Broken("differs", "service %s asks for %s, and has %s", s.Spec.Name, PortList(want), PortList(got)).
		About(ServiceRef(s.ID))
}

// An endpoint that is right in all else records the spec that it is for.
func portsEndpointSpec(_ facts, s *lifecycle.ConvergedService) Result {
	switch {
	case s.Endpoint == nil, s.Gap.Open():
		return None
	case SameEndpointSpec(s.Endpoint.Spec, s.Spec.Endpoint):
		return Held
	case s.Blocked != nil:
		return Excused("service-blocked")
	}
	return Broken("stale-spec", "the endpoint of service %s records an endpoint spec that is not the current one",
		s.Spec.Name).About(ServiceRef(s.ID))
}

// A probe that asks for ports that nobody owns gets them.
func portsNoLeak(f facts, s *lifecycle.ConvergedService) Result {
	lacksAnAddress := func(o *lifecycle.ConvergedService) bool { return !lifecycle.ProbesPorts(o) && o.Gap.Lacks() }
	switch {
	case !lifecycle.ProbesPorts(s):
		return None
	case !s.Gap.Lacks():
		return Held
	case slices.ContainsFunc(f.Probes(), lacksAnAddress):
		return Excused("address-leaked") // This probe needs one too.
	}
	return Broken("leaked", "a probe asked for %s, all free, and waits", PortList(s.Gap.LackingPorts)).About(ServiceRef(s.ID))
}
