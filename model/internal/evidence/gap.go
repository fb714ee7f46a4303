package evidence

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/plans"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// Gap is how an endpoint differs from what its spec calls for.
type Gap struct {
	LackingPorts, SurplusPorts []spec.Port
	LackingVIPs                []spec.NetworkID
	SurplusVIPs                []spec.VIP
}

func (g Gap) Lacks() bool { return len(g.LackingPorts)+len(g.LackingVIPs) > 0 }
func (g Gap) Open() bool  { return g.Lacks() || len(g.SurplusPorts)+len(g.SurplusVIPs) > 0 }

func (e *Evidence) Gap(service *spec.Service) Gap {
	return e.GapOf(&service.Spec, EndpointOf(service))
}

func (e *Evidence) GapOf(want *spec.ServiceSpec, has spec.Endpoint) (g Gap) {
	if ports := PortsOf(want); len(ports)+len(has.Ports) > 0 && e.Hello.Covers(spec.AreaPorts) {
		g.LackingPorts, g.SurplusPorts = plans.Compare(plans.PlanPorts(ports, nil), has.Ports)
	}
	if e.Hello.Covers(spec.AreaAddr) && e.Hello.Has(spec.FeatureVIPs) {
		plan := plans.PlanAddresses(want, e.Ingress, has.VIPs)
		g.LackingVIPs, g.SurplusVIPs = plan.Need, plan.Drop
		if e.Ingress == "" && !e.Sees(Networks) {
			g.SurplusVIPs = nil // One of them may be on the ingress network.
		}
		if !NeedsIngress(want) {
			// A legacy list may name the ingress network, to no sure effect.
			g.LackingVIPs = slices.DeleteFunc(g.LackingVIPs, func(id spec.NetworkID) bool { return id == e.Ingress })
		}
	}
	return g
}
