package translate

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"strconv"
	"strings"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/spec"
)

// The drivers and scope of the networks that package spec speaks of.
const (
	Overlay     = "overlay"
	DefaultIPAM = "default"
	SwarmScope  = "swarm"
)

// VXLANOption is the one in which an overlay network has its VXLAN IDs.
const VXLANOption = "com.docker.network.driver.overlay.vxlanid_list"

// IsOverlay reports whether the control plane gives out the network's
// addresses. One that is not yet allocated has no driver.
func IsOverlay(d network.Network) bool {
	return d.Scope == SwarmScope && (d.Driver == Overlay || d.Driver == "")
}

// NodeLocal says that each node gives out the addresses of a network, as with
// host, bridge and macvlan. From then on a reference to it is read as part of
// a spec's rest.
func (t *Translator) NodeLocal(id string) { t.nodeLocal.set(id, true) }

// ReadNetwork reads an overlay network. The API does not show its version, nor
// which subnets it asked for: those that it has are taken for them.
func (t *Translator) ReadNetwork(d network.Network) *spec.Network {
	n := &spec.Network{
		ID:   spec.NetworkID(t.ReadID(d.ID)),
		Spec: ReadNetworkSpec(network.CreateRequest{Name: d.Name, Labels: d.Labels, Ingress: d.Ingress, Attachable: d.Attachable, IPAM: &d.IPAM}),
	}
	if d.Driver != "" {
		n.Subnets = each(d.IPAM.Config, func(c network.IPAMConfig) spec.Subnet {
			return spec.Subnet{Prefix: c.Subnet, Range: c.IPRange, Gateway: c.Gateway}
		})
	}
	for text := range strings.SplitSeq(d.Options[VXLANOption], ",") {
		if id, err := strconv.ParseUint(text, 10, 32); err == nil {
			n.VXLANs = append(n.VXLANs, uint32(id))
		}
	}
	t.networks.set(n.ID, d)
	return n
}

// KeepNetwork keeps the rest of the request that made a network.
func (t *Translator) KeepNetwork(id spec.NetworkID, d network.CreateRequest) {
	t.networks.set(id, network.Network{
		IPAM: orZero(d.IPAM), EnableIPv6: orZero(d.EnableIPv6), Internal: d.Internal, Attachable: d.Attachable,
		ConfigFrom: orZero(d.ConfigFrom), Options: d.Options,
	})
}

// WriteNetwork writes a network, without its time.
func (t *Translator) WriteNetwork(n *spec.Network) network.Network {
	rest := t.networks.get(n.ID)
	d := network.Network{
		ID: writeID(t, spec.KindNetwork, n.ID), Name: n.Spec.Name, Labels: n.Spec.Labels, Ingress: n.Spec.Ingress,
		Scope: SwarmScope, EnableIPv4: true, EnableIPv6: rest.EnableIPv6,
		Internal: rest.Internal, Attachable: n.Spec.Attachable || rest.Attachable, ConfigFrom: rest.ConfigFrom,
	}
	if len(n.Subnets) == 0 {
		return d
	}
	d.Driver = Overlay
	d.Options = map[string]string{}
	maps.Copy(d.Options, rest.Options)
	// Those that were asked for come first. A target is not told of them, so they can clash.
	ids := each(n.VXLANs, func(id uint32) string { return fmt.Sprint(id) })
	copy(ids, strings.FieldsFunc(rest.Options[VXLANOption], func(r rune) bool { return r == ',' }))
	d.Options[VXLANOption] = strings.Join(ids, ",")
	d.IPAM = network.IPAM{
		Driver: cmp.Or(rest.IPAM.Driver, DefaultIPAM), Options: nilIfEmpty(rest.IPAM.Options),
		Config: each(n.Subnets, func(s spec.Subnet) network.IPAMConfig {
			return network.IPAMConfig{Subnet: s.Prefix, IPRange: s.Range, Gateway: s.Gateway}
		}),
	}
	return d
}

// writeAttachedNetwork writes a network in the form that it has within a task.
func (t *Translator) writeAttachedNetwork(n *spec.Network) swarm.Network {
	d := t.WriteNetwork(n)
	return swarm.Network{
		ID: d.ID, Meta: meta(n.Version),
		Spec: swarm.NetworkSpec{
			Annotations: annotations(d.Name, d.Labels), DriverConfiguration: &swarm.Driver{Name: Overlay}, Scope: SwarmScope,
			IPv6Enabled: d.EnableIPv6, Internal: d.Internal, Attachable: d.Attachable, Ingress: d.Ingress,
		},
		DriverState: swarm.Driver{Name: d.Driver, Options: d.Options},
		IPAMOptions: &swarm.IPAMOptions{
			Driver: swarm.Driver{Name: d.IPAM.Driver},
			Configs: each(n.Subnets, func(s spec.Subnet) swarm.IPAMConfig {
				return swarm.IPAMConfig{Subnet: s.Prefix, Range: s.Range, Gateway: s.Gateway}
			}),
		},
	}
}

// ReadNetworkSpec reads a request for an overlay network. One from a client
// should first pass [CheckSubnets].
func ReadNetworkSpec(d network.CreateRequest) spec.NetworkSpec {
	return spec.NetworkSpec{
		Name: d.Name, Labels: nilIfEmpty(d.Labels), Ingress: d.Ingress, Attachable: d.Attachable,
		Subnets: each(orZero(d.IPAM).Config, func(c network.IPAMConfig) spec.SubnetSpec {
			// Unlike String, these give no text for a zero value.
			subnet, ipRange, gateway := c.Subnet.AppendTo(nil), c.IPRange.AppendTo(nil), c.Gateway.AppendTo(nil)
			return spec.SubnetSpec{Subnet: string(subnet), Range: string(ipRange), Gateway: string(gateway)}
		}),
	}
}

// WriteNetworkSpec writes the request for a network. Docker's types cannot
// hold a malformed address, so it refuses one, as the daemon would.
func WriteNetworkSpec(s spec.NetworkSpec) (network.CreateRequest, error) {
	ipam := &network.IPAM{Driver: DefaultIPAM}
	for _, subnet := range s.Subnets {
		var c network.IPAMConfig
		if err := cmp.Or(
			c.Subnet.UnmarshalText([]byte(subnet.Subnet)),
			c.IPRange.UnmarshalText([]byte(subnet.Range)),
			c.Gateway.UnmarshalText([]byte(subnet.Gateway)),
		); err != nil {
			return network.CreateRequest{}, invalid("invalid network config:\n%v", err)
		}
		ipam.Config = append(ipam.Config, c)
	}
	return network.CreateRequest{Name: s.Name, Labels: s.Labels, Ingress: s.Ingress, Attachable: s.Attachable,
		Driver: Overlay, IPAM: ipam}, nil
}

// CheckSubnets refuses what the daemon does.
func CheckSubnets(subnets []network.IPAMConfig) error {
	for _, c := range subnets {
		if problem := subnetProblem(c.Subnet, c.IPRange, c.Gateway); problem != "" {
			return invalid("invalid network config:\n%s", problem)
		}
		for name, address := range c.AuxAddress {
			if !c.Subnet.Contains(address) {
				return invalid("invalid network config:\ninvalid auxiliary address %s: parent subnet %s doesn't contain this address",
					name, c.Subnet)
			}
		}
	}
	return nil
}

func subnetProblem(subnet, ipRange netip.Prefix, gateway netip.Addr) string {
	switch {
	case !subnet.IsValid():
		return "invalid subnet : invalid CIDR block notation"
	case subnet != subnet.Masked():
		return fmt.Sprintf("invalid subnet %s: it should be %s", subnet, subnet.Masked())
	case ipRange.IsValid() && ipRange.Bits() < subnet.Bits():
		return fmt.Sprintf("invalid ip-range %s: CIDR block is bigger than its parent subnet %s", ipRange, subnet)
	case ipRange != ipRange.Masked():
		return fmt.Sprintf("invalid ip-range %s: it should be %s", ipRange, ipRange.Masked())
	case ipRange.IsValid() && !subnet.Overlaps(ipRange):
		return fmt.Sprintf("invalid ip-range %s: parent subnet %s doesn't contain ip-range", ipRange, subnet)
	case gateway.IsValid() && !subnet.Contains(gateway):
		return fmt.Sprintf("invalid gateway %s: parent subnet %s doesn't contain this address", gateway, subnet)
	}
	return ""
}
