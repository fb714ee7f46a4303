package scenario

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/scenario/paste"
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

// Flags of a plain container.
var (
	ContainerNetwork = valued("network", parseAttachment).naming(spec.KindNetwork)
	ContainerAddress = valued("ip", parseIPv4)
)

var (
	// netFlag is Docker's older spelling of --network.
	netFlag = valued("net", parseAttachment)

	containerFlags = slices.Concat(
		options(ContainerNetwork, netFlag, ContainerAddress, Node),
		ignoredFlags(ignored, "detach,d interactive,i tty,t quiet,q rm init privileged read-only no-healthcheck"),
		ignoredFlags(func(name, short string) *option { return ignoredValue(name, short) },
			`env,e env-file volume,v mount tmpfs publish,p expose label,l workdir,w user,u hostname,h memory,m cpus gpus
			entrypoint restart network-alias add-host dns dns-search dns-option cap-add cap-drop device sysctl ulimit
			security-opt shm-size log-driver log-opt pull platform stop-signal stop-timeout health-cmd health-interval`))
	containerRemovalFlags = []*option{
		ignored("force", "f"), ignored("volumes", "v"),
		ignoredValue("timeout", "t"), ignoredValue("time", ""), ignoredValue("signal", "s"),
	}
)

// ignoredFlags reads a list of flags, each NAME or NAME,LETTER.
func ignoredFlags(flag func(name, short string) *option, list string) (flags []*option) {
	for spelling := range strings.FieldsSeq(list) {
		name, short, _ := strings.Cut(spelling, ",")
		flags = append(flags, flag(name, short))
	}
	return flags
}

// Container is what the flags of "container run" ask the manager for.
func (a Args) Container(name string, resolve Resolver) *spec.Container {
	on := ContainerNetwork.Get(a)
	return &spec.Container{
		Name:    name,
		Network: spec.NetworkID(resolve(spec.KindNetwork, on.Network)),
		Address: ContainerAddress.Or(a, on.Address),
	}
}

// parseRun reads "container run NAME" and Docker's "run [--name NAME] IMAGE". A
// container that is on none of the swarm's networks makes no step.
func (p *parser) parseRun(all []paste.Word, docker bool) ([]Step, error) {
	form := forms[ContainerRun]
	flags, words, err := form.parseFlags(all)
	switch {
	case err != nil:
		return nil, err
	case len(words) == 0:
		return nil, errors.New("the name or image is missing")
	}
	step := Step{Verb: ContainerRun, Name: string(nameFlag.Get(flags))}
	switch {
	case nameFlag.In(flags):
	case docker:
		p.unnamed++
		step.Name = fmt.Sprint("unnamed-", p.unnamed)
	default:
		more, rest, err := form.parseFlags(words[1:])
		if err != nil {
			return nil, err
		}
		if len(rest) > 0 {
			return nil, fmt.Errorf("unexpected word %s", paste.Excerpt(rest[0].Text))
		}
		step.Name, flags = words[0].Text, append(flags, more...)
	}

	for _, arg := range nameFlag.Dropped(flags) {
		if on, ok := netFlag.Of(arg); ok {
			arg = ContainerNetwork.Is(on)
		}
		on, isNetwork := ContainerNetwork.Of(arg)
		switch {
		case isNetwork && docker && isOwnNetwork(on.Network):
		case isNetwork && ContainerNetwork.In(step.Args):
			return nil, errors.New("it takes one --network: run a container of another name on each further one")
		default:
			step.Args = append(step.Args, arg)
		}
	}
	if docker && !ContainerNetwork.In(step.Args) {
		return nil, nil
	}
	return []Step{step}, nil
}

// isOwnNetwork reports whether a node's engine serves a container's network by itself.
func isOwnNetwork(name string) bool {
	return isEverywhere(name) || name == "none" || name == "default" || strings.HasPrefix(name, "container:")
}
