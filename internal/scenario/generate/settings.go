package generate

import (
	"net/netip"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// Settings are the flags of the run's "swarm init".
func (g *Generator) Settings() scenario.Args { return g.settings }

func (g *Generator) drawSettings() {
	set := func(args ...scenario.Arg) { g.settings = append(g.settings, args...) }
	if g.has(tinyPool) {
		bits := g.between(28, 29)
		pool := netip.PrefixFrom(scenario.DefaultPool.Addr(), bits-g.between(1, 2))
		set(scenario.Pool.Is(pool), scenario.SubnetBits.Is(scenario.Count(bits)))
	}
	switch {
	case g.sometimes(ingressChurn, 3):
		set(scenario.NoIngress.Is(yes))
	case g.has(tinyIngress):
		set(scenario.IngressSubnet.Is(g.ingressSubnet()))
	}
	if scenario.HasNodes(g.hello) {
		switch {
		case g.has(fewNodes):
			g.nodes = g.between(0, 1)
		case g.has(manySlots, preferences):
			g.nodes = g.between(2, 5)
		case g.has(placed, topologies):
			g.nodes = pick(g, 2, 2, 3, 1)
		case g.has(replicas):
			g.nodes = g.between(1, 3)
		default:
			g.nodes = g.between(1, 2)
		}
		// The nodes of "swarm init" are all alike.
		if g.has(placed, topologies) {
			g.nodes, g.unjoined = 0, g.nodes
		}
		if g.nodes != scenario.DefaultNodes {
			set(scenario.Nodes.Is(scenario.Count(g.nodes)))
		}
	}
	if g.has(shortHistory) {
		set(scenario.HistoryLimit.Is(g.count(1, 3)))
	}
	if g.hello.Covers(assign) && !g.has(secrets, configs, volumes, mounts, streamLoss) && !g.oneIn(4) {
		set(scenario.NoStreams.Is(yes))
	}
	if g.clients > 1 {
		set(scenario.FreeRunning.Is(yes))
	}
	set(scenario.Seed.Is(g.count(0, 1<<16-1)))
	if g.hello.Live != nil {
		init, _ := g.offer.Trim(scenario.Step{Verb: scenario.SwarmInit, Args: g.settings})
		g.settings = init.Args
	}
}

func (g *Generator) changeSettings() {
	if g.oneIn(2) {
		g.add(scenario.SwarmUpdate, "", scenario.HistoryLimit.Is(g.count(1, 4)))
	} else {
		g.add(scenario.SwarmUpdate, "", scenario.DefaultLogDriver.Is(pick[scenario.Text](g, "syslog", "local", "")))
	}
	// The settings show in the tasks that are made next.
	g.followWith(rollout|report|creation, again)
}

func (g *Generator) logDriver(d *draft) {
	d.set(scenario.LogDriver.Is(pick[scenario.Text](g, "json-file", spec.NoLogDriver, "")))
}
