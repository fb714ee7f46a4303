package ports

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/plans"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// promise is the dynamic numbers that a service must keep. It is made when the
// endpoint matches the spec and no loop can be acting on an older one. Each later
// spec takes away the numbers that it does not need, or names. Where the past is
// unknown, nothing is promised.
type promise struct {
	ports plans.PortPlan
	// resized says that the number of ports has changed since it was made.
	resized bool
	// onceNamed has the numbers that the service holds and did not get as
	// dynamic ones.
	onceNamed []store.PortNumber
}

// endpointChange is a commit's change to the endpoint of a service, with what was
// promised before it.
type endpointChange struct {
	service  *spec.Service
	old, new spec.Endpoint
	promised promise
}

func (f *facts) noteService(s evidence.ServiceChange) {
	if s.New == nil {
		f.promises = f.promises.Without(s.Old.ID)
		return
	}
	newSpec, newEndpoint := s.Old != nil && f.SpecChanged(s.Old, s.New), evidence.ChangesEndpoint(s)
	if !newSpec && !newEndpoint {
		return
	}
	p := OrEmpty(f.promises.Get(s.New.ID))
	if newSpec {
		next := PortsOf(&s.New.Spec)
		p.resized, p.ports = p.resized || len(PortsOf(&s.Old.Spec)) != len(next), plans.Narrowed(p.ports, next)
		if f.SpecsUnknown {
			p.ports = plans.PortPlan{}
		}
	}
	if newEndpoint {
		f.noteEndpoint(&p, endpointChange{s.New, EndpointOf(s.Old), EndpointOf(s.New), p})
	}
	f.promises = f.promises.With(s.New.ID, &p)
}

func (f *facts) noteEndpoint(p *promise, c endpointChange) {
	s, gained := c.service, f.portsGained(c)
	f.endpoints, f.gained = append(f.endpoints, c), append(f.gained, gained...)
	p.onceNamed = lists.Without(p.onceNamed, func(n store.PortNumber) bool { return !f.HoldsPort(s.ID, n) })
	for _, g := range gained {
		if g.origin != chosen && g.origin != kept {
			p.onceNamed = append(p.onceNamed, g.number)
		}
	}
	// What has been lost is not lost again at the next commit.
	if plans.FirstLost(p.ports, PortsOf(&s.Spec), c.new.Ports) != nil {
		p.ports = plans.PortPlan{}
	}
	if len(f.OlderSpecs(s.ID)) == 0 {
		p.renew(f.Facts, s)
	}
}

// noteRest renews the promises that had to wait for the loops to catch up: those
// of the services that have had several specs since the last rest.
func (f *facts) noteRest() {
	for id := range f.Rest.Written.All {
		if s := f.Service(id); s != nil && len(f.OlderSpecs(id)) > 0 {
			p := OrEmpty(f.promises.Get(id))
			p.renew(f.Facts, s)
			f.promises = f.promises.With(id, &p)
		}
	}
}

func (p *promise) renew(f *lifecycle.Facts, s *spec.Service) {
	if f.Gap(s).Open() {
		return
	}
	p.ports, p.resized = plans.PlanPorts(PortsOf(&s.Spec), EndpointOf(s).Ports), false
	// A number that was once named need not stay, but may stand in for one that must.
	for i := range p.ports.Dynamic {
		g := &p.ports.Dynamic[i]
		for _, number := range g.Held {
			if g.Keep > 0 && slices.Contains(p.onceNamed, plans.NumberIn(*g, number)) {
				g.Keep, g.Free = g.Keep-1, g.Free+1
			}
		}
	}
}

// portsGained lists the ingress ports that an endpoint did not have before.
func (f facts) portsGained(c endpointChange) (gained []gainedPort) {
	_, come := lists.Difference(c.old.Ports, c.new.Ports)
	if len(come) == 0 {
		return nil
	}
	origins := f.originsOf(c)
	for _, p := range come {
		if IngressPort(p) && p.Published != 0 {
			gained = append(gained, gainedPort{c.service, NumberOf(p), origins[NumberOf(p)]})
			if f.SpecsUnknown {
				gained[len(gained)-1].origin = unknownOrigin
			}
		}
	}
	return gained
}

// originsOf has each number that an endpoint can gain without a new choice.
func (f facts) originsOf(c endpointChange) map[store.PortNumber]origin {
	origins := map[store.PortNumber]origin{}
	// A host port's number becomes an ingress port's only by a change of spec.
	changedMode := func(p spec.Port) bool { return !IngressPort(p) && !f.alwaysNames(c.service, NumberOf(p)) }
	for _, p := range slices.Backward(c.old.Ports) {
		if IngressPort(p) {
			origins[NumberOf(p)] = kept
		} else if changedMode(p) {
			origins[NumberOf(p)] = namedBefore
		}
	}
	for _, recent := range f.RecentSpecs(c.service) {
		for _, p := range PortsOf(recent) {
			if IngressPort(p) || changedMode(p) {
				origins[NumberOf(p)] = namedBefore
			}
		}
	}
	for _, p := range PortsOf(&c.service.Spec) {
		if IngressPort(p) {
			origins[NumberOf(p)] = named
		}
	}
	return origins
}
