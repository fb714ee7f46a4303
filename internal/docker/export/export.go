// Package export writes a scenario as a shell script of real docker commands.
package export

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"al.essio.dev/pkg/shellescape"

	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// Gap is a step that the script does not take as the scenario has it.
type Gap struct {
	Step scenario.Step
	Why  string
}

const opening = `# For the manager of a swarm that can be thrown away, or an engine that is in none.
# A command that is refused is part of the story, so the script goes on.
image=${IMAGE:-busybox} # any image with a shell
settle() { sleep "${SETTLE:-3}"; }
by_hand() { printf 'By hand: %s\n' "$1"; [ ! -t 0 ] || { printf 'Then press Enter. '; read -r _; }; }
`

const closing = `
echo '--- What it came to'
docker service ls
for service in $(docker service ls --format '{{.Name}}'); do
  docker service inspect --format '{{.Spec.Name}} VIPs:{{range .Endpoint.VirtualIPs}} {{.Addr}}{{end}} ports:{{range .Endpoint.Ports}} {{.PublishedPort}}/{{.Protocol}}{{end}}{{with .UpdateStatus}} update: {{.State}}{{end}}' "$service"
  for task in $(docker service ps -q "$service"); do
    docker inspect --type task --format '  task {{.Slot}} {{.Status.State}}, desired {{.DesiredState}}{{range .NetworksAttachments}} {{.Addresses}}{{end}} {{.Status.Err}}' "$task"
  done
done
for network in $(docker network ls -q --filter scope=swarm); do
  docker network inspect --format 'network {{.Name}}{{range .IPAM.Config}} {{.Subnet}}{{end}}' "$network"
done
`

// script is a script in the making.
type script struct {
	text strings.Builder
	gaps []Gap
	// step is the one being written.
	step scenario.Step
	// nodes are those that the swarm starts with. Each has a shell variable.
	nodes    []string
	services map[string]service
}

// Script writes a scenario for /bin/sh, and lists the steps that differ.
func Script(sc scenario.Scenario) (string, []Gap) {
	s := &script{services: map[string]service{}}
	s.line("#!/bin/sh")
	for line := range strings.Lines(sc.Comment) {
		s.comment(line)
	}
	s.text.WriteString(opening)
	s.guard(sc)
	s.start(sc)
	for _, step := range sc.Steps {
		s.line("")
		s.take(step)
	}
	s.text.WriteString(closing)
	return s.text.String(), s.gaps
}

func (s *script) start(sc scenario.Scenario) {
	s.step = sc.Init()
	settings, init := sc.Settings, []string{"docker swarm init"}
	for _, flag := range s.step.Flags() {
		if slices.Contains([]string{"default-addr-pool", "default-addr-pool-mask-length", "task-history-limit"}, flag.Name) {
			init = append(init, words(flag)...)
		}
	}
	if len(init) > 1 {
		s.comment("A swarm that exists already must have been made with these flags.")
	}
	s.line(`[ "$in_swarm" = true ] ||`, strings.Join(init, " "), "|| exit 2")
	if scenario.NoIngress.In(settings) || scenario.IngressSubnet.In(settings) {
		s.line("echo y | docker network rm ingress; settle")
	}
	if scenario.IngressSubnet.In(settings) && !scenario.NoIngress.In(settings) {
		s.line("docker network create --driver overlay --ingress --subnet", scenario.IngressSubnet.Get(settings).String(), "ingress; settle")
	}

	count := int(scenario.Nodes.Or(settings, scenario.DefaultNodes))
	s.line(fmt.Sprintf(`[ "$(docker node ls -q | wc -l)" -eq %d ] || echo 'The number of nodes should be %[1]d.' >&2`, count))
	for n := 1; n <= count; n++ {
		node := fmt.Sprint("node", n)
		s.nodes = append(s.nodes, node)
		if slices.ContainsFunc(sc.Steps, func(step scenario.Step) bool { return step.Name == node }) {
			s.line(fmt.Sprintf("%s=$({ docker node ls -q --filter role=manager; docker node ls -q --filter role=worker; } | sed -n %dp)", node, n))
		}
	}
}

func (s *script) take(step scenario.Step) {
	s.step = step
	texts := append(step.Operands(), step.Name)
	for _, flag := range step.Flags() {
		texts = append(texts, flag.Value)
	}
	if !printable(strings.Join(texts, "")) {
		s.cannot("it has a character that is not printable")
		return
	}
	if step.Client != 0 {
		s.differs("the script takes the clients' steps one after another")
	}

	switch verb := step.Verb; {
	case verb == scenario.Advance:
		s.line(fmt.Sprintf("sleep %.0f", math.Ceil(scenario.Time.Get(step.Args).Seconds())))
	case verb == scenario.Settle || verb == scenario.LoopStep:
		s.line("settle")
	case verb == scenario.Converge || verb == scenario.Probe:
		s.line("sleep 15 # for restarts and updates to end")
	case verb == scenario.ExpectReply || verb == scenario.ExpectService || verb == scenario.ExpectTask:
		s.line("printf '%s\\n'", shellescape.Quote(step.String()))
		if service, _ := scenario.SplitTask(step.Name); service != "" {
			s.line("docker service ps --no-trunc", operand(service))
		}
	case verb == scenario.ContainerRun || verb == scenario.ContainerRemove:
		s.container()
	case verb == scenario.SwarmUpdate:
		s.updateSwarm()
	case byHand[verb] != "":
		s.differs("no docker command does this, so the script asks for it")
		s.line("by_hand", shellescape.Quote(strings.ReplaceAll(byHand[verb], "NAME", step.Name)))
		s.line("settle")
	case slices.Contains([]spec.Op{spec.OpCreate, spec.OpUpdate, spec.OpRemove}, verb.Op()):
		s.write()
	case verb.Op() == spec.OpGet || verb.Op() == spec.OpList:
		s.read()
	default:
		s.cannot("it plays a part of the swarm that no client can reach")
	}
}

func printable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}

// byHand has the steps that a person at a real swarm can take.
var byHand = map[scenario.Verb]string{
	scenario.NodeJoin:     "join NAME to the swarm, or start its daemon again",
	scenario.NodeDown:     "stop the daemon of NAME, and wait until the node is down",
	scenario.LeaderChange: "restart the leader's daemon, or demote and promote the leader",
}

// differs notes that the script's step is not quite the scenario's.
func (s *script) differs(why string) {
	s.gaps = append(s.gaps, Gap{s.step, why})
	s.comment(s.step.String() + ": " + why)
}

// cannot notes that the step is left out.
func (s *script) cannot(why string) { s.differs("left out: " + why) }

func (s *script) line(words ...string) { s.text.WriteString(strings.Join(words, " ") + "\n") }

func (s *script) comment(text string) {
	s.line(strings.TrimSpace("# " + wire.OneLine(strings.TrimSpace(text))))
}

// operand keeps docker from taking a name for a flag.
func operand(text string) string {
	if strings.HasPrefix(text, "-") {
		return "-- " + shellescape.Quote(text)
	}
	return shellescape.Quote(text)
}

func words(flag scenario.Flag) []string {
	if flag.Bare {
		return []string{"--" + flag.Name}
	}
	return []string{"--" + flag.Name, shellescape.Quote(flag.Value)}
}
