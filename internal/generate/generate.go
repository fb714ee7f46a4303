// Package generate draws random scenarios, a few steps at a time, as a run goes.
//
// Uniform steps rarely reach a state worth judging, so the generator leans in
// general ways, and holds no script for any one fault: few names and tiny pools,
// values that are already in use, a return to the service that was last touched,
// and steps that land before the last one has settled.
package generate

import (
	"net/netip"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// Options say what a run is for.
type Options struct {
	// Hello is the target's. No step needs more than it declares.
	Hello spec.Hello
	// Areas are those to aim at. None means all.
	Areas []spec.Area
	// Clients is how many act at once, if the target allows it. Zero means one.
	Clients int
	// Steps is the length of the run. Zero has it drawn.
	Steps int
}

// Generator supplies the steps of one run. It is a [run.Source].
type Generator struct {
	Choices
	hello    spec.Hello
	traits   trait
	settings scenario.Args
	clients  int
	// left counts the steps still to come. It is fixed at the start, so that even
	// a concurrent run's length depends on the choices alone.
	left int
	// moveWeights and facetWeights are this run's taste in moves and facets.
	moveWeights, facetWeights []int

	view run.View
	// steps are those drawn for the current call of Next.
	steps []scenario.Step
	// plan is the sorts of the next few moves, where those belong together.
	plan []sort
	// last is the last step that neither waited nor belonged to a client.
	last scenario.Step
	// focus is the service that was last written.
	focus string
	// nodes counts the names given to nodes.
	nodes int
	// contest is what clients fight over, while their steps are drawn.
	contest *contest
	// alone counts the moves to go before clients next run together.
	alone int
}

// New draws a run's traits and settings.
func New(choices Choices, opts Options) *Generator {
	g := &Generator{Choices: choices, hello: opts.Hello, clients: opts.Clients, left: opts.Steps}
	g.drawTraits(opts.Areas)
	if !g.hello.Can(spec.Concurrent) || !g.hello.Covers(api) {
		g.clients = 1
	}
	if g.clients > 1 {
		g.prepareClients()
	}
	if g.left == 0 {
		g.left = g.between(12, 40) + 6*max(0, g.clients-1)
		if g.has(manySlots) {
			g.left = 6 + g.left/5
		}
	}
	for _, m := range moves {
		g.moveWeights = append(g.moveWeights, g.taste(m.trait, m.weight))
	}
	for _, f := range facets {
		g.facetWeights = append(g.facetWeights, g.taste(f.trait, f.weight))
	}
	g.drawSettings()
	return g
}

// taste makes some of what a run can do far more likely than the rest.
func (g *Generator) taste(t trait, weight int) int {
	if !g.has(t) {
		return 0
	}
	return weight * pick(g, 1, 1, 1, 3)
}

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
		case g.has(manySlots):
			g.nodes = g.between(2, 5)
		case g.has(replicas):
			g.nodes = g.between(1, 3)
		default:
			g.nodes = g.between(1, 2)
		}
		if g.nodes != scenario.DefaultNodes {
			set(scenario.Nodes.Is(scenario.Count(g.nodes)))
		}
	}
	if g.has(shortHistory) {
		set(scenario.HistoryLimit.Is(g.count(1, 3)))
	}
	if g.hello.Covers(assign) && !g.has(secrets|configs|volumes|streamLoss) && !g.oneIn(4) {
		set(scenario.NoStreams.Is(yes))
	}
	if g.clients > 1 {
		set(scenario.FreeRunning.Is(yes))
	}
	set(scenario.Seed.Is(g.count(0, 1<<16-1)))
}

// Next draws the steps of one move, or of one stretch of concurrent clients.
func (g *Generator) Next(view run.View) []scenario.Step {
	if g.left == 0 || g.exhausted() {
		return nil
	}
	g.view, g.steps = view, nil
	if g.alone--; g.clients > 1 && g.alone < 0 {
		g.drawClients()
	} else {
		g.drawMove()
		if last := g.steps[len(g.steps)-1]; !last.Verb.Alone() {
			g.last = last
		}
		g.race()
	}
	g.steps = g.steps[:min(len(g.steps), g.left)]
	g.left -= len(g.steps)
	return g.steps
}

// drawMove adds at least one step. A move that finds nothing to act on adds
// none, and another is drawn.
func (g *Generator) drawMove() {
	if g.has(crowdedRange) {
		g.crowdRange()
	}
	if !g.view.Leading() && len(g.plan) == 0 && g.oneIn(3) {
		g.add(scenario.LeaderStart, "")
	}
	for tries := 0; len(g.steps) == 0; tries++ {
		switch {
		case len(g.plan) > 0:
			next := g.plan[0]
			g.plan = g.plan[1:]
			g.drawAmong(next)
		case tries < 20:
			g.drawAmong(anySort)
		default:
			g.add(scenario.ServiceList, "")
		}
	}
}

// drawAmong draws one of the run's moves of some sorts, if it has any.
func (g *Generator) drawAmong(sorts sort) {
	weights := make([]int, len(moves))
	for i, m := range moves {
		if m.sort&sorts != 0 {
			weights[i] = g.moveWeights[i]
		}
	}
	if i := g.weighted(weights); i >= 0 {
		moves[i].draw(g)
	}
}

// race sends the next step before the last has settled, and may let the loops
// get part of the way first.
func (g *Generator) race() {
	last := &g.steps[len(g.steps)-1]
	if op := last.Verb.Op(); last.Verb.Alone() || op == spec.OpGet || op == spec.OpList || !g.sometimes(races, 2) {
		return
	}
	last.Race = true
	switch {
	case g.hello.Can(spec.Stepping) && g.oneIn(2):
		g.add(scenario.LoopStep, "", scenario.Times.Is(g.count(1, 8)), scenario.Choice.Is(g.count(0, 255)))
	case g.oneIn(3):
		g.add(scenario.Settle, "", scenario.Rounds.Is(g.count(0, 2)))
	}
}

// yes is the value of a flag that takes none.
var yes = scenario.Set{}

func (g *Generator) add(verb scenario.Verb, name string, args ...scenario.Arg) {
	if op := verb.Op(); (op == spec.OpCreate || op == spec.OpUpdate || op == spec.OpRemove) && g.sometimes(lostReplies, 6) {
		args = append(args, scenario.LoseReply.Is(yes))
	}
	g.steps = append(g.steps, scenario.Step{Verb: verb, Name: name, Args: args})
}
