package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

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
func (p *parser) parseRun(all []word, docker bool) ([]Step, error) {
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
			return nil, fmt.Errorf("unexpected word %s", excerpt(rest[0].text))
		}
		step.Name, flags = words[0].text, append(flags, more...)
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
