package export

import (
	"math"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// impossibleRequest says what a step asks for that Docker's client cannot send,
// and without which the step would have no point.
func impossibleRequest(step scenario.Step) string {
	args, update := step.Args, step.Verb.Op() == spec.OpUpdate
	switch {
	case scenario.Version.In(args):
		return "quote a wrong version"
	case scenario.Rename.In(args) && update:
		return "rename a service"
	case scenario.Mode.In(args) && (update || scenario.Mode.Get(args) == spec.NoMode):
		return "change or leave out a service's mode"
	}
	for _, arg := range args {
		switch port, _ := scenario.Publish.Of(arg); {
		case port.Protocol > spec.SCTP:
			return "send an unknown protocol"
		case max(port.Published, port.Target) > math.MaxUint16:
			return "send a port above 65535"
		}
	}
	return ""
}

// dockerFlags spells the step's flags for Docker's client. What the client has
// no word for is named and left out, so that later steps still find the object.
func (s *script) dockerFlags() (flags []string) {
	create := s.step.Verb.Op() == spec.OpCreate
	adding := func(name string) string {
		if create {
			return name
		}
		return name + "-add"
	}
	for _, flag := range s.step.Flags() {
		switch list := strings.TrimSuffix(strings.TrimSuffix(flag.Name, "-add"), "-rm"); list {
		case "image", "args", "size", "lose-reply", scenario.AsDocker:
			continue // These are written elsewhere, or change nothing.
		case "absent", "empty":
			flags = append(flags, s.blockFlags(flag, create)...)
			continue
		case "replicas":
			if s.services[s.step.Name].job && !create {
				s.differs("Docker's client changes a job's completions only by a command of its own")
				s.line("docker service scale --detach", operand(s.step.Name+"="+flag.Value))
				continue
			}
		case "secret-resource", "config-resource":
			s.differs("Docker's client cannot make a resource reference, so the command has none")
			continue
		case "volume-driver":
			target := "/volume-of-" + flag.Value
			if strings.HasSuffix(flag.Name, "-rm") {
				flag = scenario.Flag{Name: "mount-rm", Value: target}
			} else {
				flag = scenario.Flag{Name: adding("mount"), Value: "type=volume,volume-driver=" + flag.Value + ",target=" + target}
			}
		case "platform":
			s.differs("Docker's client reads platforms from the registry, so the command names none")
			continue
		case "legacy-network":
			s.differs("Docker's client cannot use a service's old list of networks, so the command uses the new one")
			flag.Name = strings.TrimPrefix(flag.Name, "legacy-")
			flag.Value = s.withoutField(flag.Value, "ip", "ask for an address")
		case "network":
			flag.Value = s.withoutField(flag.Value, "ip", "ask for an address")
		case "network-again":
			flag = scenario.Flag{Name: adding("network"), Value: s.withoutField(flag.Value, "ip", "ask for an address")}
		case "publish":
			flag.Value = s.withoutField(flag.Value, "name", "name a port")
		case "publish-range":
			flag = scenario.Flag{Name: adding("publish"), Value: flag.Value + ":" + flag.Value}
		case "opaque":
			flag = scenario.Flag{Name: adding("env"), Value: "SWARMSPEC_OPAQUE=" + flag.Value}
		}
		flags = append(flags, words(flag)...)
	}
	return flags
}

// withoutField takes one KEY=VALUE out of a list that commas part.
func (s *script) withoutField(value, key, what string) string {
	fields := strings.Split(value, ",")
	kept := slices.DeleteFunc(slices.Clone(fields), func(field string) bool { return strings.HasPrefix(field, key+"=") })
	if len(kept) < len(fields) {
		s.differs("Docker's client cannot " + what + ", so the command has no " + key + "=")
	}
	return strings.Join(kept, ",")
}

// blockFlags stands in for --absent or --empty. In a new service the client sends
// a placement and an endpoint, if only empty, and no other block unasked.
func (s *script) blockFlags(flag scenario.Flag, create bool) []string {
	block, empty := scenario.Text(flag.Value), flag.Name == "empty"
	switch {
	case create && empty && block == scenario.RestartBlock:
		return []string{"--restart-condition", "none"}
	case create && empty && (block == scenario.UpdateBlock || block == scenario.RollbackBlock):
		return []string{"--" + flag.Value + "-parallelism", "0"}
	case !create:
		s.differs("Docker's client cannot clear the " + flag.Value + " block, so the command leaves it as it is")
	case !empty && block == scenario.EndpointBlock:
		s.differs("Docker's client cannot leave out the endpoint block, so the command sends an empty one")
	}
	return nil
}
