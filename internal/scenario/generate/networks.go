package generate

import (
	"net/netip"
	"slices"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

func (g *Generator) createNetwork() {
	name, ok := g.fresh(spec.KindNetwork)
	if !ok {
		return
	}
	var args scenario.Args
	// A /30 holds one address and a /29 five: a next-fit allocator hides a value
	// that it wrongly freed until its cursor comes round.
	block := 1 + max(0, slices.Index(namesOf[spec.KindNetwork], name))
	if !g.oneIn(4) && !g.sometimes(tinyPool, 2) {
		args = g.subnetFlags(subnet(block, 0, pick(g, 30, 29, 30, 29, 29, 28, 28, 24)))
		if g.sometimes(carvedSubnets, 3) {
			args = append(args, g.subnetFlags(subnet(block, 1, pick(g, 30, 29, 30, 31, 32)))...)
		}
	}
	if g.sometimes(takenSubnets, 2) {
		args = append(args[:g.IntN(2)*len(args)], g.subnetFlags(g.takenSubnet())...)
	}
	if g.sometimes(anySubnets, 2) {
		args = append(args[:g.IntN(2)*len(args)], scenario.Subnet.Is(pick[scenario.Text](g,
			"fd00:1::/64", "fd00:1::/126", "fd00:2::/120", "0.0.0.0/26", "0.0.0.0/29", "0.0.0.0/24")))
	}
	if g.sometimes(unservable, 5) {
		args = append(args, g.unusableSubnet(subnet(block, 3, 29))...)
	}
	if g.sometimes(invalid, 4) {
		args = append(args, g.malformedSubnet(subnet(block, 2, 29))...)
	}
	if g.has(containers) && !g.oneIn(6) {
		args = append(args, scenario.Attachable.Is(yes))
	}
	if g.sometimes(plugins, 2) {
		args = append(args, scenario.NetworkDriver.Is(g.pluginName()))
	}
	if g.sometimes(filters, 2) {
		args = append(args, scenario.Label.Is(pick[scenario.Text](g, "tier=a", "tier=b")))
	}
	g.add(scenario.NetworkCreate, name, args...)
}

func subnet(block, part, bits int) netip.Prefix {
	return netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(block), byte(part), 0}), bits)
}

func text(v scenario.Value) scenario.Text { return scenario.Text(v.String()) }

func (g *Generator) subnetFlags(prefix netip.Prefix) scenario.Args {
	args := scenario.Args{scenario.Subnet.Is(text(prefix))}
	if prefix.Bits() < 30 && g.sometimes(carvedSubnets, 2) {
		part, _ := g.addressIn(prefix).Prefix(g.between(max(prefix.Bits(), 28), 31))
		args = append(args, scenario.IPRange.Is(text(part)))
	}
	if prefix.Bits() <= 30 && g.sometimes(carvedSubnets, 2) {
		args = append(args, scenario.Gateway.Is(text(g.addressIn(prefix))))
	}
	return args
}

// addressIn draws one of a subnet's first usable addresses, which are those
// that allocators hand out.
func (g *Generator) addressIn(prefix netip.Prefix) netip.Addr {
	size := prefix.Addr().BitLen()
	usable := max(1, 1<<(size-max(prefix.Bits(), size-4))-2)
	address := prefix.Addr()
	for range g.between(1, usable) {
		address = address.Next()
	}
	return address
}

// takenSubnet overlaps one that a network has, or that the pool is about to give.
func (g *Generator) takenSubnet() netip.Prefix {
	prefix := subnet(0, g.IntN(3), 24)
	if name, ok := g.existing(spec.KindNetwork); ok && !g.oneIn(3) {
		if n := g.view.Object(spec.KindNetwork, name).Network; n != nil && len(n.Subnets) > 0 {
			prefix = pick(g, n.Subnets...).Prefix
		}
	}
	return netip.PrefixFrom(prefix.Addr(), min(30, max(16, prefix.Bits()+pick(g, 0, 0, 1, -1)))).Masked()
}

func (g *Generator) malformedSubnet(prefix netip.Prefix) scenario.Args {
	good := scenario.Subnet.Is(text(prefix))
	switch g.IntN(3) {
	case 0:
		return scenario.Args{scenario.Subnet.Is(pick[scenario.Text](g, "10.9.0.0", "10.9.0.0/33", "10.9.0/24", "subnet", ""))}
	case 1:
		return scenario.Args{good, scenario.Gateway.Is(pick[scenario.Text](g, "10.9.0.1", "gateway"))}
	}
	return scenario.Args{good, scenario.IPRange.Is(pick[scenario.Text](g, "10.9.0.0/30", "range"))}
}

// unusableSubnet is well formed, and yet may leave a network waiting for ever.
func (g *Generator) unusableSubnet(prefix netip.Prefix) scenario.Args {
	good := scenario.Subnet.Is(text(prefix))
	return pick(g,
		scenario.Args{good, good},
		scenario.Args{good, scenario.Gateway.Is(text(prefix.Addr()))},
		scenario.Args{good, scenario.IPRange.Is(text(netip.PrefixFrom(prefix.Addr(), 32)))},
		scenario.Args{scenario.Subnet.Is(text(netip.PrefixFrom(prefix.Addr().Next(), prefix.Bits())))})
}

func (g *Generator) ingressSubnet() netip.Prefix { return subnet(255, 0, pick(g, 29, 28, 29, 28, 30)) }

func (g *Generator) ingressName() string {
	if n := g.view.State().Cluster().Ingress(); n != nil {
		return n.Spec.Name
	}
	return spec.LegacyIngressName
}

// replaceIngress removes the ingress network, or makes one in either form, or both.
func (g *Generator) replaceIngress() {
	if g.view.State().Cluster().Ingress() != nil && !g.sometimes(clashes, 3) {
		g.add(scenario.NetworkRemove, g.ingressName())
		if !g.oneIn(3) {
			return
		}
	}
	g.createIngress()
	if g.sometimes(clashes, 2) {
		g.createIngress()
	}
}

func (g *Generator) createIngress() {
	name, args := pick(g, spec.LegacyIngressName, "routing"), scenario.Args{scenario.Ingress.Is(yes)}
	if g.oneIn(4) {
		name, args = spec.LegacyIngressName, scenario.Args{scenario.Label.Is(spec.LegacyIngressLabel + "=true")}
	}
	if g.has(containers) && g.sometimes(invalid, 3) {
		args = append(args, scenario.Attachable.Is(yes))
	}
	if g.has(tinyIngress) {
		args = append(args, scenario.Subnet.Is(text(g.ingressSubnet())))
	}
	g.add(scenario.NetworkCreate, name, args...)
}

// overlays lists the networks that services may join.
func (g *Generator) overlays() []string {
	return slices.DeleteFunc(slices.Clone(g.view.Names(spec.KindNetwork)), func(name string) bool {
		return !slices.Contains(namesOf[spec.KindNetwork], name)
	})
}

func (g *Generator) overlay() (string, bool) {
	if !g.has(networks) {
		return "", false
	}
	if name, ok := g.usable(spec.KindNetwork); ok {
		return name, true
	}
	if names := g.overlays(); len(names) > 0 {
		return pick(g, names...), true
	}
	return "", false
}

func (g *Generator) removeNetwork() {
	if name, ok := g.overlay(); ok {
		g.add(scenario.NetworkRemove, name)
	}
}

func (g *Generator) addNetworks(d *draft) {
	flag := scenario.Network
	if d.old == nil && g.sometimes(legacyNetworks, 2) {
		flag = scenario.LegacyNetwork
	}
	for range pick(g, 1, 1, 1, 2) {
		name, ok := g.overlay()
		if !ok {
			return
		}
		attachment := scenario.Attachment{Network: name}
		if g.sometimes(requestedAddresses, 3) {
			attachment.Aliases = []string{"alpha", "beta"}[:g.between(1, 2)]
		}
		if n := g.view.Object(spec.KindNetwork, name).Network; n != nil && len(n.Subnets) > 0 && g.sometimes(requestedAddresses, 2) {
			attachment.Address = g.addressIn(pick(g, n.Subnets...).Prefix)
			if g.oneIn(12) {
				attachment.Address = pick(g, n.Subnets[0].Prefix.Addr(), subnet(9, 0, 24).Addr().Next())
			}
		}
		d.set(flag.Is(attachment))
	}
}

func (g *Generator) dropNetwork(d *draft) {
	drop := func(flag *scenario.Option[scenario.Text], refs []spec.NetworkRef) {
		d.drop(flag, spec.KindNetwork, nameOf(g, spec.KindNetwork, pick(g, refs...).Network))
	}
	if refs := d.spec().Task.Networks; len(refs) > 0 {
		drop(scenario.NetworkDrop, refs)
	} else {
		// The legacy list may change only along with the task spec's.
		g.addNetworks(d)
	}
	if refs := d.spec().LegacyNetworks; len(refs) > 0 && g.oneIn(2) {
		drop(scenario.LegacyNetworkDrop, refs)
	}
}

var containerNames = []string{"probe", "shell", "tool"}

// containers lists the names of the plain containers that have a task.
func (g *Generator) containers() (names []string) {
	for t := range g.view.State().Cluster().TasksOf("") {
		names = append(names, t.Spec.Container)
	}
	return names
}

// runContainer is never a client's move: the runner finds containers in the log,
// which clients do not read.
func (g *Generator) runContainer() {
	running := g.containers()
	free := slices.IndexFunc(containerNames, func(name string) bool { return !slices.Contains(running, name) })
	if free < 0 || g.shared != nil {
		return
	}
	if len(g.overlays()) == 0 {
		g.createNetwork()
	}
	network, ok := g.overlay()
	if !ok {
		return
	}
	args := scenario.Args{scenario.ContainerNetwork.Is(scenario.Attachment{Network: network})}
	n := g.view.Object(spec.KindNetwork, network).Network
	if n != nil && len(n.Subnets) > 0 && n.Subnets[0].Prefix.Addr().Is4() && g.oneIn(3) {
		args = append(args, scenario.ContainerAddress.Is(g.addressIn(n.Subnets[0].Prefix)))
	}
	if node, ok := g.existing(spec.KindNode); ok && node != scenario.FirstNode {
		args = append(args, scenario.Node.Is(scenario.Text(node)))
	}
	g.add(scenario.ContainerRun, containerNames[free], args...)
	if g.oneIn(3) {
		g.followWith(holdings...)
	}
}

func (g *Generator) removeContainer() {
	if running := g.containers(); len(running) > 0 && g.shared == nil {
		g.add(scenario.ContainerRemove, pick(g, running...))
	}
}
