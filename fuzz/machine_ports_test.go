package fuzz

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// Two services publish and unpublish ports. After each update, the endpoint must
// be one that model.PlanPorts allows.
func TestMachineOfPorts(t *testing.T) {
	checkMachine(t, func(t *rapid.T, s *swarm) actions {
		s.start(t, nil, run.Options{})
		s.do(t, "service create web --replicas 0\nservice create api --replicas 0")
		m := portsMachine{s}
		return actions{
			"publish": m.publish, "unpublish": m.unpublish, "replace": m.replace,
			"compete": m.compete, "overwrite": m.overwrite,
		}
	})
}

type portsMachine struct{ *swarm }

var (
	anyService = rapid.SampledFrom([]string{"web", "api"})

	// Few values, so that ports often collide. The number 0 asks for a dynamic
	// one, and 30000 is also the first of those.
	anyPort = rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf("target=%d,published=%d,protocol=%s,mode=%s",
			rapid.IntRange(80, 82).Draw(t, "target"),
			rapid.SampledFrom([]int{0, 0, 8080, 30000}).Draw(t, "published"),
			rapid.SampledFrom([]string{"tcp", "udp"}).Draw(t, "protocol"),
			rapid.SampledFrom([]string{"ingress", "ingress", "host"}).Draw(t, "mode"))
	})
)

func (m portsMachine) publish(t *rapid.T) { m.update(t, "--publish-add "+anyPort.Draw(t, "port")) }

func (m portsMachine) unpublish(t *rapid.T) { m.update(t, "--publish-rm "+anyPort.Draw(t, "port")) }

func (m portsMachine) replace(t *rapid.T) {
	m.update(t, "--publish-rm "+anyPort.Draw(t, "old")+" --publish-add "+anyPort.Draw(t, "new"))
}

// compete has both services ask for a port at once. Either may win, so only the
// rules judge it.
func (m portsMachine) compete(t *rapid.T) {
	port := anyPort.Draw(t, "port")
	m.race(t, "service update web --publish-add "+port, "service update api --publish-add "+port)
}

// overwrite is a client that writes back a service which has changed since it was
// read. The rules demand a refusal.
func (m portsMachine) overwrite(t *rapid.T) {
	m.update(t, "--publish-add "+anyPort.Draw(t, "port")+" --version stale")
}

func (m portsMachine) update(t *rapid.T, flags string) {
	name := anyService.Draw(t, "service")
	before := m.service(name)
	m.change(t, "service update %s %s", name, flags)
	requirePlannedPorts(t, before, m.service(name))
}

func requirePlannedPorts(t tester, before, after *spec.Service) {
	// An endpoint does not say which of its numbers were named; its spec does.
	drawn := slices.DeleteFunc(slices.Clone(endpointOf(before).Ports), func(p spec.Port) bool {
		return p.Mode == spec.PublishHost || slices.Contains(before.Spec.Endpoint.Ports, p)
	})
	plan, got := model.PlanPorts(after.Spec.Endpoint.Ports, drawn), endpointOf(after).Ports
	require.True(t, plan.Allows(got), "PlanPorts: %+v does not allow %+v", plan, got)
}
