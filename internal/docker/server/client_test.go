package server

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/swarm"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/spec"
)

// A flag's values are few, so that those of one command meet those of the last.
type flagValues map[string][]string

var (
	settingFlags = flagValues{
		"replicas": {"0", "2"}, "max-concurrent": {"1", "3"}, "replicas-max-per-node": {"0", "2"},
		"endpoint-mode": {"vip", "dnsrr"}, "reserve-cpu": {"0", "0.5"}, "reserve-memory": {"0", "8M"},
		"restart-condition": {"any", "none"}, "restart-delay": {"0s", "5s"}, "restart-max-attempts": {"0", "2"},
		"restart-window": {"1m"}, "update-delay": {"0s", "1s"}, "update-monitor": {"0s", "5s", "9s"},
		"update-parallelism": {"0", "2"}, "update-order": {"start-first"}, "update-failure-action": {"rollback"},
		"rollback-monitor": {"0s", "1s"}, "rollback-max-failure-ratio": {"0.5"},
		"user": {"", "me"}, "workdir": {"", "/w"}, "hostname": {"", "h"}, "stop-signal": {"", "HUP"},
		"entrypoint": {"", "a b", "a  'b'"}, "stop-grace-period": {"0s", "1s"}, "isolation": {"", "default"},
		"tty": {"true", "false"}, "init": {"true", "false"}, "read-only": {"true", "false"},
		"limit-cpu": {"0", "1"}, "limit-memory": {"0", "1k", "8M", "8192k"}, "limit-pids": {"0", "9"},
		"oom-score-adj": {"0", "1"},
		"log-driver":    {"", "json-file", "syslog"}, "log-opt": {"a=1", "b=2"},
		"health-cmd": {"", "true"}, "health-interval": {"0s", "1s"}, "health-retries": {"0", "2"},
		"health-start-interval": {"1s"}, "no-healthcheck": {"true", "false"},
		"cap-add": {"chown", "CAP_CHOWN", "KILL", "ALL"}, "cap-drop": {"CHOWN", "kill", "ALL"},
	}
	listFlags = flagValues{
		"publish":        {"80", "8080:80", "8081:80", "8080:80/udp", "8080-8081:80", "published=8080,target=80,mode=host", "81"},
		"network":        {"front", "back", "name=back,alias=db", "none-such"},
		"secret":         {"key", "source=key,target=moved", "source=cert,target=moved"},
		"config":         {"site", "source=site,target=/moved"},
		"constraint":     {"node.role==manager", "node.labels.a!=b"},
		"placement-pref": {"spread=node.labels.a", "spread=node.labels.b"},
		"mount": {
			"src=v,dst=/a", "type=volume,target=/a,source=v,ro=false", "type=tmpfs,dst=/a", "type=bind,src=/,dst=/b,ro",
		},
		"label": {"a=1", "a=2", "b"}, "env": {"A=1", "A=2", "B="}, "container-label": {"a=1", "a=2"},
		"sysctl": {"a=1", "a=2"}, "ulimit": {"nofile=1", "nofile=2"}, "host": {"a:10.0.0.1", "a:10.0.0.2", "b:10.0.0.1"},
		"dns": {"10.0.0.1", "10.0.0.2"}, "dns-search": {"a.example"}, "dns-option": {"debug"}, "group": {"a", "b"},
	}
	removalFlags = flagValues{
		"publish-rm": {"80", "8081:80", "80/udp", "target=80,mode=host"}, "network-rm": {"front", "back", "none-such"},
		"secret-rm": {"key", "cert"}, "config-rm": {"site"}, "constraint-rm": listFlags["constraint"],
		"placement-pref-rm": listFlags["placement-pref"], "mount-rm": {"/a", "/b"}, "label-rm": {"a"}, "env-rm": {"A"},
		"container-label-rm": {"a"}, "sysctl-rm": {"a"}, "ulimit-rm": {"nofile"}, "host-rm": {"a", "a:10.0.0.1"},
		"dns-rm": {"10.0.0.1"}, "dns-search-rm": {"a.example"}, "dns-option-rm": {"debug"}, "group-rm": {"a"},
	}
	updateOnlyFlags = flagValues{
		"force": {"true", "false"}, "image": {"app", "app:latest", "app:2"}, "args": {"", "a b", `"a" b`},
	}
)

// commandsOnOneService draws commands that keep to a few flags, with their -add and -rm forms.
func commandsOnOneService(t *rapid.T) [][]string {
	var families []string
	for _, flags := range []flagValues{settingFlags, listFlags, listFlags, updateOnlyFlags} {
		for name := range flags {
			family, _, _ := strings.Cut(strings.TrimPrefix(name, "no-"), "-")
			families = append(families, family[:min(len(family), 6)])
		}
	}
	slices.Sort(families)
	chosen := rapid.SliceOfN(rapid.SampledFrom(rapid.Permutation(families).Draw(t, "order")[:8]), 1, 3).Draw(t, "families")
	draw := func(suffix string, listed flagValues, others ...flagValues) []string {
		all := []string{"--quiet"}
		for i, flags := range append(others, listed) {
			for name, values := range flags {
				if !slices.ContainsFunc(chosen, func(f string) bool {
					return strings.HasPrefix(strings.TrimPrefix(name, "no-"), f)
				}) {
					continue
				}
				for _, value := range values {
					all = append(all, "--"+name+map[bool]string{true: suffix}[i == len(others)]+"="+value)
				}
			}
		}
		slices.Sort(all)
		return rapid.SliceOfN(rapid.SampledFrom(all), 0, 4).Draw(t, "flags")
	}
	mode := rapid.SampledFrom([]string{"replicated", "replicated", "global", "replicated-job", "global-job"}).Draw(t, "mode")
	process := rapid.SampledFrom([][]string{{"app"}, {"docker.io/library/app:latest", "a", "b"}}).Draw(t, "process")
	commands := [][]string{
		slices.Concat(strings.Fields("service create -d --no-resolve-image --name web --mode "+mode),
			draw("", listFlags, settingFlags), process),
	}
	for range 5 {
		flags := draw("-add", listFlags, settingFlags, removalFlags, updateOnlyFlags)
		switch rapid.IntRange(0, 15).Draw(t, "kind") {
		case 13:
			commands = append(commands, strings.Fields("service scale -d web=3"))
		case 14:
			commands = append(commands, slices.Concat(strings.Fields("service update -d --rollback web"), flags))
		case 15:
			labels := rapid.SliceOfN(rapid.SampledFrom([]string{"--label-add=a=1", "--label-add=b", "--label-rm=a"}), 1, 3)
			commands = append(commands, append(strings.Fields("node update node1"), labels.Draw(t, "labels")...))
		default:
			commands = append(commands, slices.Concat(strings.Fields("service update -d --no-resolve-image web"), flags))
		}
	}
	return commands
}

// The same command lines go to one simulator as scenario steps, and to another
// through Docker's client, which SWARMSPEC_TEST_CLIENT names. ci/simulate sets it.
func TestPastedLinesMeanWhatDockersClientMeans(t *testing.T) {
	client := os.Getenv("SWARMSPEC_TEST_CLIENT")
	if client == "" {
		t.Skip("SWARMSPEC_TEST_CLIENT names no docker client")
	}
	pasted, sent := start(t, impl.New(), 1), start(t, impl.New(), 1)
	socket, err := Listen("")
	require.NoError(t, err)
	defer socket.Close()
	socket.Serve(sent.sim)
	config := t.TempDir()
	for _, e := range []engine{pasted, sent} {
		e.do("network create front && network create back && secret create key && secret create cert && config create site")
	}
	rapid.Check(t, func(t *rapid.T) {
		for _, e := range []engine{pasted, sent} {
			e.send("DELETE /services/web", "")
			e.do("node update node1 --label-rm a --label-rm b")
		}
		var pastedRest, sentRest, story string
		for _, command := range commandsOnOneService(t) {
			line := "docker " + shellescape.QuoteCommand(command)
			cmd := exec.CommandContext(t.Context(), client, command...)
			cmd.Env = []string{"DOCKER_HOST=" + socket.Host, "DOCKER_CONFIG=" + config}
			output, clientErr := cmd.CombinedOutput()
			stepErr := pasted.sim.Do(line)
			story += fmt.Sprintf("%s\n  client: %s  step: %v\n", line, output, stepErr)
			require.Equal(t, clientErr == nil, stepErr == nil, story)

			want, wantRest := sent.web()
			got, gotRest := pasted.web()
			require.Equal(t, want, got, story)
			require.Equal(t, wantRest != sentRest, gotRest != pastedRest, "whether the rest changed, in\n%s%s\n%s", story,
				sentRest, wantRest)
			sentRest, pastedRest = wantRest, gotRest
			require.Equal(t, get[swarm.Node](sent, "/nodes/node1").Spec, get[swarm.Node](pasted, "/nodes/node1").Spec, story)
		}
	})
}

// web is the spec of that service and its opaque rest, without what differs from
// one try to the next: IDs, and the order of lists that the client keeps in maps.
func (e engine) web() (known spec.ServiceSpec, rest string) {
	o, ok := e.sim.Snapshot().Named(spec.KindService, "web")
	if !ok {
		return known, ""
	}
	d := e.sim.Translator.WriteServiceSpec(o.Service.Spec)
	known = new(translate.Translator).ReadServiceSpec(d)
	task := &known.Task
	task.Opaque, task.Image = "", strings.TrimSuffix(task.Image, ":latest")
	task.Networks, task.Secrets, task.Configs = sorted(task.Networks), sorted(task.Secrets), sorted(task.Configs)
	if task.Placement == nil {
		task.Placement = &spec.Placement{}
	}
	for _, list := range []*[]string{&task.Placement.Constraints, &task.Placement.Spread} {
		*list = append([]string(nil), *list...)
	}
	known.Endpoint.Ports = sorted(known.Endpoint.Ports)

	c, resources := *d.TaskTemplate.ContainerSpec, valueOf(d.TaskTemplate.Resources)
	c.Image, c.Secrets, c.Configs = "", nil, nil
	c.Env, c.Hosts, c.Groups = sorted(c.Env), slices.Compact(sorted(c.Hosts)), slices.Compact(sorted(c.Groups))
	c.Mounts = slices.SortedFunc(slices.Values(c.Mounts), func(a, b mount.Mount) int {
		return strings.Compare(a.Target, b.Target)
	})
	dns := valueOf(c.DNSConfig)
	c.DNSConfig = &swarm.DNSConfig{
		Nameservers: slices.Compact(sorted(dns.Nameservers)), Search: slices.Compact(sorted(dns.Search)),
		Options: slices.Compact(sorted(dns.Options)),
	}
	return known, inJSON(c) + inJSON(resources.Limits) + inJSON(d.TaskTemplate.LogDriver)
}

func sorted[E any](list []E) []E {
	return slices.SortedFunc(slices.Values(list), func(a, b E) int { return strings.Compare(inJSON(a), inJSON(b)) })
}

func valueOf[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}
