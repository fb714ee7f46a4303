package fuzz

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario/generate"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// These targets call the model's four pure functions directly. Each brings the
// implementation to some state, makes one change, and compares what it does
// with what the function allows for the same input.

// bench is a cluster that takes steps as text.
type bench struct {
	*testing.T
	generate.Choices
	run    *run.Run
	script strings.Builder
	held   holdings
}

func fuzzPlan(f *testing.F, test func(*bench)) {
	f.Helper()
	addNoise(f, 24, 96)
	f.Fuzz(func(t *testing.T, data []byte) {
		b := &bench{T: t, Choices: generate.Bytes(data), held: holdings{}}
		system, hello := reference(t)
		b.run = run.Start(t.Context(), system, hello, nil, run.Options{
			// The comparison at hand is to be what finds a fault.
			Tolerate: func(model.Violation) bool { return true },
			Record:   b.held.hear,
		})
		t.Cleanup(func() { t.Logf("the scenario:\n\n%s", &b.script) })
		test(b)
	})
}

func (b *bench) do(format string, args ...any) {
	b.Helper()
	fmt.Fprintf(&b.script, format+"\n", args...)
	require.True(b, b.run.Do(stepsOf(b, format, args...)...))
}

func (b *bench) cluster() model.Cluster { return b.run.View().State().Cluster() }

func (b *bench) web() *spec.Service { return b.run.View().Object(spec.KindService, "web").Service }

func (b *bench) oneOf(options ...string) string { return options[b.IntN(len(options))] }

// some repeats a flag up to most times.
func (b *bench) some(most int, flag func() string) string {
	var flags []string
	for range b.IntN(most + 1) {
		flags = append(flags, flag())
	}
	return strings.Join(flags, " ")
}

func endpointOf(s *spec.Service) spec.Endpoint {
	if s.Endpoint == nil {
		return spec.Endpoint{}
	}
	return *s.Endpoint
}

func FuzzPlanPorts(f *testing.F) {
	fuzzPlan(f, func(b *bench) {
		port := func() string {
			return "target=" + b.oneOf("80", "81") + b.oneOf("", "", ",protocol=udp") + b.oneOf("", "", ",name=a") +
				b.oneOf("", "", "", ",published=30000", ",published=30001", ",published=8080") + b.oneOf("", "", "", ",mode=host")
		}
		b.do("service create web --replicas 0")
		for range 1 + b.IntN(5) {
			before := b.web()
			b.do("service update web %s %s", b.some(1, func() string { return "--publish-rm " + port() }),
				b.some(3, func() string { return "--publish-add " + port() }))
			requirePlannedPorts(b, before, b.web())
		}
	})
}

func FuzzPlanAddresses(f *testing.F) {
	fuzzPlan(f, func(b *bench) {
		b.do("network create a\nnetwork create b\nnetwork create c\nservice create web --replicas 0")
		flag := func() string {
			if b.IntN(3) > 0 {
				return b.oneOf("--network-add ", "--network-rm ", "--legacy-network-add ", "--legacy-network-rm ") + b.oneOf("a", "b", "c")
			}
			return b.oneOf("--publish-add 80", "--publish-rm 80", "--publish-add target=81,mode=host",
				"--endpoint-mode dnsrr", "--endpoint-mode vip", "--absent endpoint")
		}
		for range 1 + b.IntN(6) {
			before := b.web()
			b.do("service update web %s", b.some(3, flag))
			requirePlannedVIPs(b, b.cluster(), before, b.web())
		}
	})
}

func FuzzPlanSlots(f *testing.F) {
	fuzzPlan(f, func(b *bench) {
		b.do("node join node2\nnode join node3\nservice create web --replicas 0")
		for range 4 + b.IntN(8) {
			// Paused nodes make the spread uneven, and slow ones leave tasks starting.
			for range b.IntN(3) {
				b.do(b.oneOf("node update %s --availability pause", "node update %s --availability active",
					"agents slow-start --node %s", "agents obey --node %s"), b.oneOf("node1", "node2", "node3"))
			}
			before, replicas := filledSlots(b.cluster(), b.web()), uint64(b.IntN(13))
			b.do("service scale web=%d", replicas)
			requirePlannedSlots(b, replicas, before, filledSlots(b.cluster(), b.web()))
		}
	})
}

func FuzzAssignments(f *testing.F) {
	fuzzPlan(f, func(b *bench) {
		b.do("node join node2\nsecret create a\nsecret create b\nconfig create a\nvolume create data --secret source=a,target=k")
		move := func() string {
			service, node := b.oneOf("web", "api"), b.oneOf("node1", "node2")
			return b.oneOf(
				"service create "+service+" --replicas 2 --secret "+b.oneOf("a", "b"),
				"service update "+service+b.oneOf(" --secret-add b", " --secret-rm a", " --config-add a", " --secret-resource-add a"),
				"service scale "+service+b.oneOf("=0", "=1", "=3"),
				"service rm "+service,
				"task report "+service+".1 failed",
				"agents "+b.oneOf("slow-stop", "obey"),
				"volume "+b.oneOf("publish", "unpublish", "detach")+" data "+node,
				b.oneOf("advance 10s", "leader change", "node connect "+node))
		}
		for range 1 + b.IntN(12) {
			b.do("%s", move())
			b.held.requireAssigned(b, b.cluster())
		}
	})
}
