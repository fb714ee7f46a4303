// Package generate draws random scenarios, a few steps at a time, as a run goes.
//
// Uniform steps rarely reach a state worth judging, so the generator leans in
// general ways, and holds no script for any one fault: few names and tiny pools,
// values that are already in use or at an edge, a return to the service that was
// last touched, steps that land in the middle of what the last one set off, and
// after a setting the sorts of move that it governs.
package generate

import (
	"slices"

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
	// Steps is the length of the run, which its last move may pass. Zero has it drawn.
	Steps int
	// Racing has each write land in the middle of the last one's work, if the
	// target has a log. It is for short runs that are tried under many schedules.
	Racing bool
}

// Generator supplies the steps of one run. It is a [run.Source].
type Generator struct {
	Choices
	hello spec.Hello
	offer scenario.Offer
	// traits are what the run may do, and aimed those that serve its areas.
	traits, aimed traitSet
	// A narrow run has one aim and few other traits, and keeps to a few moves.
	narrow, racing bool
	settings       scenario.Args
	clients        int
	// left counts the steps still to come. It is fixed at the start, so that even
	// a concurrent run's length depends on the choices alone.
	left int
	// moveWeights and partWeights say how likely this run is to draw each move,
	// and each part of a service.
	moveWeights, partWeights []int

	view run.View
	// steps are those drawn for the current call of Next.
	steps []scenario.Step
	// plan is the sorts of the next few moves, where those belong together.
	plan []sort
	// last is the last step that neither waited nor belonged to a client.
	last scenario.Step
	// focus is the service that was last written.
	focus string
	// nodes counts the names given to nodes, and unjoined those that are to join
	// before anything else happens.
	nodes, unjoined int
	// shared is what clients fight over, while their steps are drawn.
	shared *sharedValues
	// untilClients counts the moves to go before clients next run together.
	untilClients int
}

// New draws a run's traits and settings.
func New(choices Choices, opts Options) *Generator {
	g := &Generator{Choices: choices, hello: opts.Hello, offer: scenario.OfferOf(opts.Hello), clients: opts.Clients, left: opts.Steps}
	g.narrow = g.oneIn(2)
	g.drawTraits(opts.Areas)
	if opts.Racing && g.hello.Can(spec.Log) {
		g.prepareRaces()
	}
	if !g.hello.Can(spec.Concurrent) || !g.hello.Covers(api) {
		g.clients = 1
	}
	if g.clients > 1 {
		g.prepareClients()
	}
	if g.left == 0 {
		g.left = g.between(10, 32) + 6*max(0, g.clients-1)
		if g.has(manySlots) {
			g.left = 6 + g.left/5
		}
	}
	for _, m := range moves {
		g.moveWeights = append(g.moveWeights, g.emphasis(m.traits, m.weight))
	}
	for _, f := range parts {
		g.partWeights = append(g.partWeights, g.emphasis(f.traits, f.weight))
	}
	g.drawSettings()
	if opts.Steps == 0 {
		g.left += g.unjoined
	}
	return g
}

// emphasis makes what a run aims at, and a few things at random, far more likely
// than the rest.
func (g *Generator) emphasis(needed anyOf, weight int) int {
	if !g.allows(needed) {
		return 0
	}
	if g.aimed.hasAny(needed...) {
		weight *= 3
	}
	if g.narrow {
		return weight * pick(g, 1, 1, 3, 9)
	}
	return weight * pick(g, 1, 1, 1, 3)
}

// Next draws the steps of one move, or of one stretch of concurrent clients.
func (g *Generator) Next(view run.View) []scenario.Step {
	// A race is not over until its second write.
	midRace := g.racing && len(g.plan) > 0 && g.left > -3
	if g.left <= 0 && !midRace || g.exhausted() {
		return nil
	}
	g.view, g.steps = view, nil
	g.untilClients--
	switch {
	case g.setUp():
	case g.clients > 1 && g.untilClients < 0:
		g.drawClients()
		g.steps = g.steps[:min(len(g.steps), g.left)]
	default:
		g.drawMove()
		g.race()
		g.punctuate()
	}
	g.left -= len(g.steps)
	return g.steps
}

// Moves names the moves that this run may make.
func (g *Generator) Moves() []string {
	var names []string
	for _, m := range moves {
		if g.allows(m.traits) {
			names = append(names, m.name)
		}
	}
	return names
}

// Move makes a move that the caller has picked, and those that follow from it. It
// hands their steps to take, which must have taken them when it returns.
func (g *Generator) Move(name string, view run.View, take func(...scenario.Step)) {
	flush := func() {
		if len(g.steps) > 0 {
			take(g.steps...)
		}
		g.steps = nil
	}
	g.view, g.steps = view, nil
	g.setUp()
	flush()
	g.draw(moves[slices.IndexFunc(moves, func(m move) bool { return m.name == name })])
	for flush(); len(g.plan) > 0; flush() {
		g.followPlan()
	}
}

// setUp adds the steps that come before any move, and reports whether there were any.
func (g *Generator) setUp() bool {
	if g.has(crowdedRange) {
		g.crowdRange()
	}
	for ; g.unjoined > 0; g.unjoined-- {
		g.addNode()
	}
	g.trim(0)
	return len(g.steps) > 0
}

// drawMove adds at least one step. A move that finds nothing to act on adds
// none, and another is drawn.
func (g *Generator) drawMove() {
	if !g.view.Leading() && len(g.plan) == 0 && g.oneIn(3) {
		g.add(scenario.LeaderStart, "")
	}
	for tries := 0; len(g.steps) == 0; tries++ {
		switch {
		case len(g.plan) > 0:
			g.followPlan()
		case tries == 0 && len(g.present(spec.KindService)) == 0 && !g.oneIn(3):
			g.draw(move{draw: (*Generator).createService})
		case tries == 0 && g.racing:
			g.draw(move{draw: (*Generator).interrupt})
		case tries < 20:
			g.drawAmong(anySort)
		default:
			g.add(scenario.ServiceList, "")
		}
	}
}

func (g *Generator) followPlan() {
	next := g.plan[0]
	g.plan = g.plan[1:]
	g.drawAmong(next)
}

// drawAmong draws one of the run's moves of some sorts, if it has any that adds a step.
func (g *Generator) drawAmong(sorts sort) {
	weights := make([]int, len(moves))
	for i, m := range moves {
		if m.sort&sorts != 0 {
			weights[i] = g.moveWeights[i]
		}
	}
	for steps, plan := len(g.steps), len(g.plan); len(g.steps) == steps && len(g.plan) == plan; {
		i := g.weighted(weights)
		if i < 0 {
			return
		}
		weights[i] = 0
		g.draw(moves[i])
	}
}

func (g *Generator) draw(m move) {
	from := len(g.steps)
	m.draw(g)
	g.trim(from)
	if n := len(g.steps); n > from && g.shared == nil && !g.steps[n-1].Verb.Alone() {
		g.last = g.steps[n-1]
		g.last.Race = false
	}
}

// trim takes out of the newest steps whatever the target does not offer.
func (g *Generator) trim(from int) {
	drawn := g.steps[from:]
	g.steps = g.steps[:from]
	for _, step := range drawn {
		if step, ok := g.offer.Trim(step); ok {
			g.steps = append(g.steps, step)
		}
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
