package scenario

import (
	"errors"
	"net/netip"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// Flags of networks.
var (
	Subnet  = valued("subnet", parseText)
	IPRange = valued("ip-range", parseText)
	Gateway = valued("gateway", parseText)
	Ingress = toggle("ingress")
	// Attachable is not sent to a target without plain containers, where it decides nothing.
	Attachable    = toggle("attachable")
	NetworkDriver = valued("driver", parseNetworkDriver).or("d")
	// IPv6 changes no spec. It keeps a scenario from targets that are not known to
	// allocate such a subnet or refuse it.
	IPv6 = toggle("ipv6").needing(ability(spec.AnySubnet) | area(spec.AreaAPI))
)

const overlay Text = "overlay"

func parseNetworkDriver(s string) (Text, error) {
	builtin := spec.Plugin{Type: spec.NetworkPlugin, Name: strings.ToLower(s)}
	switch {
	case Text(builtin.Name) == overlay:
		return overlay, nil
	case slices.Contains(spec.BuiltinPlugins(), builtin):
		return "", errors.New("want overlay or a plugin: each node serves any other network by itself")
	}
	return parseDriver(s)
}

func parseIPv4(s string) (netip.Addr, error) {
	address, err := netip.ParseAddr(s)
	if err != nil || !address.Is4() {
		return address, errors.New("want an IPv4 address")
	}
	return address, nil
}

// Network is the spec that the flags of "network create" describe. A range or
// gateway belongs to the subnet before it, or else to the first. With no subnet
// it means nothing, so that the shrinker can drop any flag.
func (a Args) Network(name string) *spec.NetworkSpec {
	network := &spec.NetworkSpec{Name: name, Ingress: Ingress.In(a), Attachable: Attachable.In(a)}
	if driver := NetworkDriver.Get(a); driver != overlay {
		network.Driver = string(driver)
	}
	var early spec.SubnetSpec
	last := &early
	for _, arg := range a {
		text, _ := arg.value.(Text)
		switch arg.option {
		case Subnet.option:
			network.Subnets, early = append(network.Subnets, early), spec.SubnetSpec{}
			last = &network.Subnets[len(network.Subnets)-1]
			last.Subnet = string(text)
		case IPRange.option:
			last.Range = string(text)
		case Gateway.option:
			last.Gateway = string(text)
		case Label.option:
			network.Labels = withLabel(network.Labels, text)
		}
	}
	return network
}

// bySubnet orders the flags so that they mean what they do to Docker's client,
// where a range or gateway belongs to the subnet that holds it.
func bySubnet(flags Args) Args {
	ordered := make(Args, 0, len(flags))
	var late Args
	for _, arg := range flags {
		if holder(flags, arg) >= 0 {
			late = append(late, arg)
		} else {
			ordered = append(ordered, arg)
		}
	}
	for _, arg := range slices.Backward(late) {
		ordered = slices.Insert(ordered, holder(ordered, arg)+1, arg)
	}
	return ordered
}

// holder is the index of the subnet that holds a range or gateway, or -1.
func holder(flags Args, part Arg) int {
	text, _, _ := strings.Cut(part.value.String(), "/")
	address, err := netip.ParseAddr(text)
	if err != nil || part.option != IPRange.option && part.option != Gateway.option {
		return -1
	}
	return slices.IndexFunc(flags, func(arg Arg) bool {
		subnet, err := netip.ParsePrefix(arg.value.String())
		return arg.option == Subnet.option && err == nil && subnet.Contains(address)
	})
}
