package fuzz

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// Two services join and leave small networks. After each update, the service
// must keep and gain exactly the VIPs that model.PlanAddresses says.
func TestMachineOfVIPs(t *testing.T) {
	checkMachine(t, func(t *rapid.T, s *swarm) actions {
		s.start(t, nil, run.Options{})
		s.do(t, "network create front --subnet 10.1.0.0/29\nnetwork create back --subnet 10.2.0.0/29")
		s.do(t, "service create web --replicas 0\nservice create api --replicas 0")
		m := vipsMachine{s}
		return actions{
			"attach": m.attach, "detach": m.detach, "expose": m.expose, "switch mode": m.switchMode,
			"recreate": m.recreate, "look for leaks": m.lookForLeaks,
		}
	})
}

type vipsMachine struct{ *swarm }

var anyNetwork = rapid.SampledFrom([]string{"front", "back"})

func (m vipsMachine) attach(t *rapid.T) { m.update(t, "--network-add "+anyNetwork.Draw(t, "network")) }

func (m vipsMachine) detach(t *rapid.T) { m.update(t, "--network-rm "+anyNetwork.Draw(t, "network")) }

// expose adds or removes a published port, which needs a VIP on the ingress network.
func (m vipsMachine) expose(t *rapid.T) {
	m.update(t, rapid.SampledFrom([]string{"--publish-add 80", "--publish-rm 80"}).Draw(t, "flag"))
}

func (m vipsMachine) switchMode(t *rapid.T) {
	m.update(t, "--endpoint-mode "+rapid.SampledFrom([]string{"vip", "dnsrr"}).Draw(t, "mode"))
}

// recreate asks for a VIP while the old ones are still being freed.
func (m vipsMachine) recreate(t *rapid.T) {
	name := anyService.Draw(t, "service")
	m.race(t, "service rm "+name, "service create "+name+" --replicas 0 --network "+anyNetwork.Draw(t, "network"))
}

// lookForLeaks asks for every address that nobody owns.
func (m vipsMachine) lookForLeaks(t *rapid.T) { m.do(t, "probe") }

func (m vipsMachine) update(t *rapid.T, flags string) {
	name := anyService.Draw(t, "service")
	before := m.service(name)
	m.change(t, "service update %s %s", name, flags)
	requirePlannedVIPs(t, m.cluster(), before, m.service(name))
}

func requirePlannedVIPs(t tester, cluster model.Cluster, before, after *spec.Service) {
	held, got := endpointOf(before).VIPs, endpointOf(after).VIPs
	plan := model.PlanAddresses(&after.Spec, cluster.Ingress().ID, held)
	var fresh []spec.NetworkID
	for _, vip := range got {
		if !slices.Contains(held, vip) {
			fresh = append(fresh, vip.Network)
		}
	}
	require.Subset(t, got, plan.Keep, "PlanAddresses: the VIPs to keep")
	require.ElementsMatch(t, plan.Need, fresh, "PlanAddresses: the networks that need a new VIP")
	require.Len(t, got, len(plan.Keep)+len(plan.Need), "PlanAddresses: no other VIP")
}
