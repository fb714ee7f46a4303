package plans

import (
	"slices"

	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// AddressPlan says what becomes of a service's VIPs under a spec.
type AddressPlan struct {
	Keep []spec.VIP
	Drop []spec.VIP
	// Need lists the networks on which the service gets any free address.
	Need []spec.NetworkID
}

// PlanAddresses takes a spec, the ingress network if there is one, and the
// VIPs that the service holds. A service in VIP mode has one VIP on each of
// its networks, and one on the ingress network if it has an ingress port.
func PlanAddresses(s *spec.ServiceSpec, ingress spec.NetworkID, held []spec.VIP) AddressPlan {
	plan := AddressPlan{Need: VIPNetworks(s, ingress)}
	for _, vip := range held {
		if i := slices.Index(plan.Need, vip.Network); i >= 0 && vip.Address.IsValid() {
			plan.Keep, plan.Need = append(plan.Keep, vip), slices.Delete(plan.Need, i, i+1)
		} else {
			plan.Drop = append(plan.Drop, vip)
		}
	}
	return plan
}

// VIPNetworks lists the networks on which a spec calls for a VIP.
func VIPNetworks(s *spec.ServiceSpec, ingress spec.NetworkID) (networks []spec.NetworkID) {
	if OrEmpty(s.Endpoint).Mode == spec.EndpointDNSRR {
		return nil
	}
	if ingress != "" && NeedsIngress(s) {
		networks = append(networks, ingress)
	}
	for _, ref := range NetworksOf(s) {
		if !slices.Contains(networks, ref.Network) {
			networks = append(networks, ref.Network)
		}
	}
	return networks
}
