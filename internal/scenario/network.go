package scenario

import "github.com/swarmspec/swarmspec/spec"

// Flags of networks.
var (
	Subnet  = valued("subnet", parseText)
	IPRange = valued("ip-range", parseText)
	Gateway = valued("gateway", parseText)
	Ingress = toggle("ingress")
)

// Network is the spec that the flags of "network create" describe. A range or
// gateway belongs to the subnet before it.
func (a Args) Network(name string) *spec.NetworkSpec {
	network := &spec.NetworkSpec{Name: name, Ingress: Ingress.In(a)}
	last := &spec.SubnetSpec{} // Takes what comes before any subnet.
	for _, arg := range a {
		text, _ := arg.value.(Text)
		switch arg.option {
		case Subnet.option:
			network.Subnets = append(network.Subnets, spec.SubnetSpec{Subnet: string(text)})
			last = &network.Subnets[len(network.Subnets)-1]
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
