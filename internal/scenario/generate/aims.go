package generate

import (
	"slices"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

type (
	areas     = []spec.Area
	abilities = []spec.Ability
)

const (
	api    = spec.AreaAPI
	port   = spec.AreaPorts
	addr   = spec.AreaAddr
	slots  = spec.AreaSlots
	tasks  = spec.AreaTasks
	update = spec.AreaUpdate
	assign = spec.AreaAssign
	place  = spec.AreaPlacement
	job    = spec.AreaJobs
	mount  = spec.AreaMounts
	system = spec.AreaSystem
)

var allAreas = spec.Areas()

// traits says which areas each trait serves, and what a target must declare
// for it. A run that aims at one of those areas has the trait with the given
// odds in eight; any other run has it now and then.
var traits = []struct {
	trait  trait
	odds   int
	serves areas
	needs  areas
	can    abilities
}{
	{dynamicPorts, 5, areas{port, addr}, areas{port}, nil},
	{namedPorts, 5, areas{port, api}, areas{port}, nil},
	{hostPorts, 4, areas{port, tasks, api, system}, areas{port}, nil},
	{protocols, 3, areas{port}, areas{port}, nil},
	{portNames, 3, areas{port}, areas{port}, nil},

	{networks, 7, areas{addr, api}, areas{addr}, nil},
	{tinyPool, 3, areas{addr}, areas{addr}, nil},
	{tinyIngress, 5, areas{addr, port}, areas{addr}, nil},
	{carvedSubnets, 2, areas{addr}, areas{addr}, nil},
	{takenSubnets, 2, areas{addr}, areas{addr}, nil},
	{ingressChurn, 2, areas{addr, api}, areas{addr}, nil},
	{legacyNetworks, 2, areas{addr, api}, areas{addr}, nil},
	{dnsrr, 3, areas{addr, port}, nil, nil},
	{requestedAddresses, 3, areas{addr}, areas{addr, slots}, nil},
	{containers, 3, areas{addr, api}, areas{addr, slots, tasks}, abilities{spec.Containers}},

	{replicas, 5, areas{addr, api, system}, areas{slots}, nil},
	{scaling, 6, areas{slots, place, job, mount}, areas{slots}, nil},
	{globals, 3, areas{slots, tasks, update, place, job, mount}, areas{slots}, nil},
	{manySlots, 1, areas{slots, update}, areas{slots}, nil},
	{shortHistory, 3, areas{slots, tasks, job}, areas{slots}, nil},
	{settingChanges, 2, areas{slots, tasks}, areas{slots}, abilities{spec.ClusterSettings}},
	{nodeLoss, 3, areas{slots, tasks, addr, assign, place, job, mount}, nil, nil},
	{drains, 4, areas{slots, tasks, update, place, job, mount}, areas{slots}, nil},
	{fewNodes, 1, areas{slots, tasks, update}, areas{slots}, nil},
	{restartPolicies, 5, areas{slots, tasks, update, job}, areas{slots}, nil},
	{reports, 6, areas{slots, tasks, update, assign, place, job, mount}, areas{slots, tasks}, nil},
	{slowAgents, 4, areas{slots, tasks, update, addr, assign, place, job, mount}, areas{slots, tasks}, nil},
	{badImages, 5, areas{tasks, update, job}, areas{slots, tasks}, nil},

	{rollouts, 8, areas{update}, areas{slots}, nil},
	{rollouts, 3, areas{tasks}, areas{slots}, nil},
	{rolloutSettings, 7, areas{update}, areas{update}, nil},
	{rollbacks, 4, areas{update, api, port, job}, nil, nil},
	{stopGraces, 2, areas{update, tasks}, areas{slots, tasks}, abilities{spec.StopGrace, spec.OpaqueSpecs}},

	{secrets, 6, areas{assign, api}, areas{assign}, nil},
	{configs, 3, areas{assign, api}, areas{assign}, nil},
	{resources, 3, areas{assign}, areas{assign}, nil},
	{drivers, 4, areas{assign}, areas{assign}, abilities{spec.SecretDrivers}},
	{volumes, 3, areas{assign}, areas{assign}, abilities{spec.Volumes}},
	{streamLoss, 4, areas{assign}, areas{assign}, nil},
	{oddPayloads, 2, areas{assign, api}, areas{assign}, nil},

	{placed, 8, areas{place}, areas{place}, nil},
	{constraints, 5, allAreas, areas{place}, nil},
	{preferences, 2, allAreas, areas{place}, nil},
	{nodeCaps, 3, allAreas, areas{place}, nil},
	{reservations, 4, allAreas, areas{place}, nil},
	{genericResources, 3, allAreas, areas{place}, abilities{spec.GenericResources}},
	{plugins, 2, allAreas, areas{place}, abilities{spec.Plugins}},
	{managers, 3, areas{api, place}, areas{place, api}, abilities{spec.Managers}},
	{jobs, 8, areas{job}, areas{job}, nil},
	{mounts, 8, areas{mount}, areas{mount}, nil},
	{topologies, 3, allAreas, areas{mount}, nil},
	{environment, 3, areas{update}, nil, abilities{spec.OpaqueSpecs}},
	{anySubnets, 1, areas{addr, api}, areas{addr}, abilities{spec.AnySubnet}},

	{invalid, 5, areas{api, system}, areas{api}, nil},
	{unservable, 3, areas{api, system}, areas{api}, nil},
	{clashes, 5, areas{api}, areas{api}, nil},
	{reads, 4, areas{api}, nil, nil},
	{filters, 5, areas{api}, nil, abilities{spec.Filters}},

	{removals, 5, allAreas, nil, nil},
	{richServices, 3, allAreas, nil, nil},
	{repeats, 3, allAreas, nil, nil},
	{emptyBlocks, 2, allAreas, nil, nil},
	{extremes, 1, allAreas, nil, nil},
	{duplicates, 1, allAreas, nil, nil},
	{races, 3, allAreas, nil, abilities{spec.Log}},
	{leaderChanges, 3, allAreas, nil, abilities{spec.LeaderChange}},
	{elections, 2, allAreas, nil, abilities{spec.LeaderChange}},
	{failedCommits, 2, allAreas, nil, abilities{spec.CommitFailure}},
	{lostReplies, 1, areas{api, system}, areas{api}, nil},
	{waits, 7, areas{slots, tasks, update, system, job}, nil, abilities{spec.Clock}},
	{loneChanges, 5, areas{slots, tasks, update, place, job}, nil, nil},
}

// drawAims picks one or two areas. Those whose faults take the most to come
// together are picked most often.
func (g *Generator) drawAims(wanted areas) areas {
	covered := func(some areas) areas {
		return slices.DeleteFunc(slices.Clone(some), func(a spec.Area) bool { return !g.hello.Covers(a) })
	}
	all := covered(slices.Concat(allAreas, areas{port, addr, addr, slots, tasks, tasks, update, update, update, place}))
	if wanted = covered(wanted); len(wanted) == 0 {
		wanted = all
	}
	aims := areas{pick(g, wanted...)}
	if g.oneIn(2) && !g.narrow {
		aims = append(aims, pick(g, wanted...))
	}
	// A crash or a livelock can hide behind any feature.
	if slices.Contains(aims, system) {
		aims = append(aims, pick(g, all...))
	}
	return aims
}

// drawTraits aims a run, and draws what it may do.
func (g *Generator) drawTraits(wanted areas) {
	hello, aims := g.hello, g.drawAims(wanted)
	aimsAt := func(some ...spec.Area) bool {
		return slices.ContainsFunc(aims, func(a spec.Area) bool { return slices.Contains(some, a) })
	}

	for _, t := range traits {
		if slices.ContainsFunc(t.needs, func(a spec.Area) bool { return !hello.Covers(a) }) ||
			slices.ContainsFunc(t.can, func(a spec.Ability) bool { return !hello.Can(a) }) {
			continue
		}
		odds := min(t.odds, 2)
		switch {
		case aimsAt(t.serves...):
			odds = 2 * t.odds
		case g.narrow && !g.oneIn(4):
			odds = 0
		}
		if g.IntN(16) >= 16-odds {
			g.traits.add(t.trait)
		}
		if aimsAt(t.serves...) && len(t.serves) < len(allAreas) {
			g.aimed.add(t.trait)
		}
	}
	if (aimsAt(slots, tasks, update, assign) || g.has(placed, jobs, mounts)) && hello.Covers(slots) {
		g.traits.add(replicas)
	}
	details := anyOf{constraints, preferences, nodeCaps, reservations, genericResources, plugins}
	switch {
	case !g.has(placed):
		g.traits.remove(details...)
	case !g.has(details...):
		g.traits.add(pick(g, constraints, preferences, nodeCaps, reservations))
	}
	if aimsAt(place) {
		g.aimed.add(details...)
	}
	for t := range traitCount {
		g.aimed[t] = g.aimed[t] && g.traits[t]
	}
	// A controller that moves volumes at will would take them from under tasks.
	if g.has(mounts) {
		g.traits.remove(volumes)
	} else {
		g.traits.remove(topologies)
	}
	if !scenario.HasNodes(hello) {
		g.traits.remove(nodeLoss, streamLoss, volumes)
	}
	if g.has(stopGraces) {
		g.traits.add(slowAgents)
	}
	if !g.has(replicas) {
		g.traits.remove(scaling, globals, manySlots, reports, slowAgents, badImages, restartPolicies)
	}
	// Thousands of ports cost as much as dozens of ordinary runs.
	if g.has(dynamicPorts) && aimsAt(port) && g.oneIn(100) {
		g.traits.add(crowdedRange)
	}
	if g.has(manySlots) && !g.oneIn(4) {
		g.traits.remove(badImages)
	}
	if g.has(containers) {
		g.traits.add(networks)
	}
	if g.has(drivers) {
		g.traits.add(secrets)
	}
}
