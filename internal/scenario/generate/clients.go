package generate

import (
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// sharedValues are what clients fight over in one stretch.
type sharedValues struct {
	port uint32
	// names is how many names of each kind they share, from the one at first.
	first, names int
}

func (g *Generator) sharedName(kind spec.Kind) string {
	names := namesOf[kind]
	return names[(g.shared.first+g.IntN(g.shared.names))%len(names)]
}

// prepareClients gives a concurrent run something to fight over and to observe.
func (g *Generator) prepareClients() {
	g.traits.add(reads, removals)
	g.traits.remove(manySlots, crowdedRange, oddPayloads)
	if g.hello.Covers(port) && !g.oneIn(4) {
		g.traits.add(namedPorts)
	}
	if g.oneIn(2) {
		g.traits.add(lostReplies)
	}
	if g.hello.Can(spec.CommitFailure) && g.oneIn(4) {
		g.traits.add(failedCommits)
	}
	g.untilClients = g.between(0, 4)
}

// drawClients draws a stretch in which clients make the run's usual moves at
// once, each blind to the others. One more client injects the faults.
func (g *Generator) drawClients() {
	g.shared = &sharedValues{port: g.portNumber(), first: g.IntN(5), names: g.between(2, 4)}
	// Calls of one sort conflict most, so often all clients open with the same.
	var opening func(*Generator)
	if !g.oneIn(3) {
		opening = pick(g, (*Generator).createService, (*Generator).updateService)
	}
	for round := range g.between(1, 3) {
		for client := range g.clients {
			g.asClient(client+1, func() {
				if round == 0 && opening != nil {
					opening(g)
				} else {
					g.drawAmong(anySort &^ (pause | rest | sequence))
				}
			})
		}
		g.asClient(g.clients+1, g.fault)
	}
	g.shared, g.untilClients = nil, g.between(1, 2)
}

// asClient draws until it has steps that a client may take, and gives them to it.
func (g *Generator) asClient(client int, draw func()) {
	from := len(g.steps)
	for range 4 {
		draw()
		g.trim(from)
		if len(g.steps) > from && !g.steps[from].Verb.Alone() {
			break
		}
		g.steps = g.steps[:from]
	}
	if len(g.steps) == from && client <= g.clients {
		g.add(scenario.ServiceList, "")
	}
	for i := from; i < len(g.steps); i++ {
		g.steps[i].Client = min(client, scenario.MaxClients)
	}
}

func (g *Generator) fault() {
	switch {
	case g.sometimes(leaderChanges, 4):
		g.add(scenario.LeaderChange, "")
	case g.sometimes(failedCommits, 4):
		g.failCommits()
	case g.sometimes(streamLoss, 4):
		g.dropStream()
	}
}
