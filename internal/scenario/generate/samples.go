package generate

import (
	"slices"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// Sampler draws each row of the generator's tables many times over, to learn what
// values it has. So a sweep needs no table of its own, and gains each new row.
// Its samples are the same every time, and full of repeats.
type Sampler struct{ pool []*Generator }

// draws is how often each row is drawn. A value that one draw in a hundred gives
// is then missed once in 150 times.
const draws = 500

// NewSampler draws for a cluster that has a node, and one object of each kind
// under its [FirstName].
func NewSampler(hello spec.Hello, view run.View) *Sampler {
	var s Sampler
	for seed := range uint64(draws) {
		g := New(Seeded(seed), Options{Hello: hello})
		// The cases are to be small.
		if !g.has(manySlots) {
			g.view, g.focus, g.nodes = view, FirstName(spec.KindService), 1
			s.pool = append(s.pool, g)
		}
	}
	return &s
}

// FirstName is that of a run's first object of a kind.
func FirstName(kind spec.Kind) string {
	if kind == spec.KindNode {
		return nodeName(1)
	}
	return namesOf[kind][0]
}

// repeat has generators with any of some traits draw by turns, each from a clean slate.
func (s *Sampler) repeat(needed anyOf, draw func(*Generator)) {
	able := slices.DeleteFunc(slices.Clone(s.pool), func(g *Generator) bool { return !g.allows(needed) })
	for i := 0; i < draws && len(able) > 0; i++ {
		g := *able[i%len(able)]
		g.Choices = Seeded(uint64(i))
		// These would only have a step name what does not exist, or go unanswered.
		g.traits.remove(clashes, lostReplies)
		draw(&g)
	}
}

// Settings samples the flags of "swarm init".
func (s *Sampler) Settings() (all []scenario.Args) {
	for _, g := range s.pool {
		all = append(all, scenario.Nodes.Dropped(scenario.Seed.Dropped(g.settings)))
	}
	return all
}

// Machines samples the flags with which a node joins.
func (s *Sampler) Machines() (all []scenario.Args) {
	s.repeat(nil, func(g *Generator) {
		g.addNode()
		if g.trim(0); len(g.steps) > 0 {
			all = append(all, g.steps[0].Args)
		}
	})
	return all
}

// Parts samples the flags of a new service of a mode, one part at a time.
func (s *Sampler) Parts(mode spec.ServiceMode) (all []scenario.Args) {
	for _, p := range parts {
		if p.odds == 0 {
			continue // It is only for updates.
		}
		s.repeat(p.traits, func(g *Generator) {
			d := draft{args: scenario.Args{scenario.Mode.Is(mode)}}
			p.draw(g, &d)
			step, _ := g.offer.Trim(scenario.Step{Verb: scenario.ServiceCreate, Args: d.args[1:]})
			all = append(all, step.Args)
		})
	}
	return all
}

// Moves samples the steps of every move that is not made of others, and of an
// update of each part. An object that one creates takes the place of the first.
func (s *Sampler) Moves() (all [][]scenario.Step) {
	keep := func(g *Generator) {
		if g.trim(0); len(g.steps) == 0 {
			return
		}
		last := &g.steps[len(g.steps)-1]
		if kind := last.Verb.Kind(); last.Verb.Op() == spec.OpCreate && slices.Contains(namesOf[kind], last.Name) {
			last.Name = FirstName(kind)
		}
		all = append(all, g.steps)
	}
	for _, m := range moves {
		if m.sort&sequence == 0 {
			s.repeat(m.traits, func(g *Generator) {
				m.draw(g)
				keep(g)
			})
		}
	}
	for _, p := range parts {
		s.repeat(p.traits, func(g *Generator) {
			if d, ok := g.editing(); ok {
				p.draw(g, d)
				g.add(scenario.ServiceUpdate, g.focus, d.args...)
				keep(g)
			}
		})
	}
	return all
}
