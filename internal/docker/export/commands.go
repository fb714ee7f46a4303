package export

import (
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// name is the step's object as an operand.
func (s *script) name() string {
	if s.step.Verb.Kind() == spec.KindNode {
		return s.node(s.step.Name)
	}
	return operand(s.step.Name)
}

func (s *script) node(name string) string {
	if slices.Contains(s.nodes, name) {
		return `"$` + name + `"`
	}
	return operand(name)
}

func (s *script) read() {
	switch verb := s.step.Verb; {
	case verb == scenario.TaskList:
		s.line("docker node ps $(docker node ls -q)")
	case verb == scenario.NodeTasks:
		s.line("docker node ps", s.node(s.step.Name))
	case verb == scenario.TaskInspect:
		service, _ := scenario.SplitTask(s.step.Name)
		s.line("docker service ps --no-trunc", operand(service))
	case verb.Op() == spec.OpGet || verb == scenario.ServiceTasks:
		s.line("docker", string(verb), s.name())
	default:
		s.line(append([]string{"docker", string(verb)}, s.dockerFlags()...)...)
	}
}

// container gives a plain container a name that only this run of the script has.
func (s *script) container() {
	name := "swarmspec-$$-" + shellescape.Quote(s.step.Name)
	if s.step.Verb == scenario.ContainerRemove {
		s.line("docker rm --force", name)
		return
	}
	if scenario.Node.Or(s.step.Args, scenario.FirstNode) != scenario.FirstNode {
		s.differs("the container runs on the engine that the script talks to")
	}
	c := s.step.Args.Container("", func(_ spec.Kind, name string) spec.ID { return spec.ID(name) })
	command := []string{"docker run --detach --name", name, "--network", shellescape.Quote(string(c.Network))}
	if c.Address.IsValid() {
		command = append(command, "--ip", c.Address.String())
	}
	image, args := service{process: process{image: string(scenario.DefaultImage)}}.resolve(false)
	s.line(append(command, image, shellescape.QuoteCommand(args))...)
}

func (s *script) updateSwarm() {
	if scenario.DefaultLogDriver.In(s.step.Args) {
		s.differs("Docker's client cannot set the swarm's log driver, so the command leaves it as it is")
	}
	if scenario.HistoryLimit.In(s.step.Args) {
		s.line("docker swarm update --task-history-limit", scenario.HistoryLimit.Get(s.step.Args).String())
	}
}

func (s *script) write() {
	step := s.step
	if what := impossibleRequest(step); what != "" {
		s.cannot("Docker's client cannot " + what)
		return
	}
	flags := s.dockerFlags()
	command := []string{"docker", string(step.Verb)}
	switch step.Verb {
	case scenario.ServiceCreate:
		command = slices.Concat(command, []string{"--detach --no-resolve-image --name", shellescape.Quote(step.Name)}, flags, s.createProcess())
	case scenario.ServiceUpdate:
		command = slices.Concat(command, []string{"--detach --no-resolve-image"}, flags, s.updateProcess(), []string{s.name()})
	case scenario.ServiceRollback:
		// Docker's client sends the current spec along, and a rollback ignores it.
		command = append(command, "--detach", s.name())
	case scenario.ServiceScale:
		command = append(command, "--detach", operand(step.Name+"="+step.Operands()[0]))
	case scenario.NetworkCreate:
		if !scenario.NetworkDriver.In(step.Args) {
			command = append(command, "--driver overlay")
		}
		command = slices.Concat(command, flags, []string{s.name()})
	case scenario.NetworkRemove:
		if step.Name == spec.LegacyIngressName {
			command[0] = "echo y | docker"
		}
		command = append(command, s.name())
	case scenario.SecretCreate, scenario.ConfigCreate:
		command = slices.Concat(command, flags, []string{s.name()})
		if !scenario.Driver.In(step.Args) {
			command[0] = fmt.Sprintf("yes | head -c %d | docker", scenario.Size.Or(step.Args, scenario.DefaultSize))
			command = append(command, "-")
		}
	case scenario.VolumeCreate:
		s.differs("it needs a storage plugin, which the variable CSI names")
		command = slices.Concat(command, volumeFlags(step), []string{s.name()})
	case scenario.VolumeRemove:
		command = append(command, fmt.Sprint("--force=", scenario.ForceVolume.Or(step.Args, true)), s.name())
	default:
		command = slices.Concat(command, flags, []string{s.name()})
	}
	s.line(append(ifItExists(step), command...)...)
	if !step.Race && step.Client == 0 {
		s.line("settle")
	}
}

func volumeFlags(step scenario.Step) []string {
	byName := func(_ spec.Kind, name string) spec.ID { return spec.ID(name) }
	v := new(translate.Translator).WriteVolumeSpec(*step.Args.Volume(scenario.NewVolume(step.Name), byName))
	c := v.ClusterVolumeSpec
	flags := []string{
		fmt.Sprintf(`--driver "${CSI:-csi}" --type mount --scope %s --sharing %s --availability %s`, c.AccessMode.Scope, c.AccessMode.Sharing, c.Availability),
	}
	for _, secret := range c.Secrets {
		flags = append(flags, "--secret", shellescape.Quote(secret.Key+"="+secret.Secret))
	}
	for _, flag := range step.Flags() {
		if flag.Name == "group" || flag.Name == "topology-required" {
			flags = append(flags, words(flag)...)
		}
	}
	return flags
}
