package generate

import (
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// longestVaried keeps a variation about as cheap as a random run.
const longestVaried = 40

// Variation supplies the steps of a written scenario, with random moves between
// and after them. A person's scenario leads straight to a state worth judging,
// and the moves try what the person did not think of. It is a [run.Source].
type Variation struct {
	g *Generator
	// script is the written steps that are still to come.
	script []scenario.Step
	// moveOdds is how many of them there are to each move between them.
	moveOdds int
}

// CanVary reports whether a scenario is short, has one client, and suits a target.
func CanVary(s scenario.Scenario, hello spec.Hello) bool {
	areas, abilities := s.Lacks(hello)
	suits := len(areas)+len(abilities)+len(s.Denied(hello)) == 0 && s.Impossible(hello).Why == ""
	return len(s.Steps) <= longestVaried && !s.Concurrent() && suits
}

// Vary draws how a scenario is to be varied. Its expectations are dropped, since
// they hold only of its own steps.
func Vary(choices Choices, hello spec.Hello, s scenario.Scenario) *Variation {
	needed, _ := s.Lacks(spec.Hello{})
	g := New(choices, Options{Hello: hello, Areas: needed})
	g.traits.remove(crowdedRange, manySlots)
	if hello.Can(spec.LeaderChange) && g.oneIn(3) {
		g.traits.add(elections)
	}
	if hello.Can(spec.Log) && g.oneIn(3) {
		g.traits.add(races)
	}
	g.settings = s.Rescheduled(scenario.Seed.Get(g.settings)).Settings
	g.nodes, g.unjoined = int(scenario.Nodes.Or(s.Settings, scenario.DefaultNodes)), 0
	g.left = g.between(2, 10)
	return &Variation{g: g, script: s.WithoutExpectations().Steps, moveOdds: pick(g, 20, 6, 3)}
}

// Settings are those of the scenario, with a schedule of the variation's own.
func (v *Variation) Settings() scenario.Args { return v.g.settings }

// Next takes a written step or a move, and only moves once the script is over.
func (v *Variation) Next(view run.View) []scenario.Step {
	g := v.g
	if len(v.script) == 0 {
		return g.Next(view)
	}
	g.view, g.steps = view, nil
	if g.focus != "" && g.oneIn(v.moveOdds) {
		g.drawAmong(anySort &^ sequence)
	}
	// What a move would go on with must not come between the written steps.
	g.plan = nil
	if len(g.steps) == 0 {
		v.takeWritten()
	}
	g.race()
	g.punctuate()
	return g.steps
}

func (v *Variation) takeWritten() {
	g, step := v.g, v.script[0]
	v.script = v.script[1:]
	if step.Verb == scenario.ServiceCreate && g.oneIn(3) {
		step.Args = v.reshape(step)
	}
	if step.Verb.Kind() == spec.KindService && step.Name != "" {
		g.focus = step.Name
	}
	g.steps = append(g.steps, step)
	g.trim(0)
	if !step.Verb.Alone() {
		g.last = step
	}
}

// reshape gives a new service further parts, or makes it global.
func (v *Variation) reshape(create scenario.Step) scenario.Args {
	g, d := v.g, draft{args: slices.Clone(create.Args)}
	if !scenario.Mode.In(d.args) && g.hello.Has(spec.FeatureGlobal) && g.oneIn(2) {
		v.nameTasksByNode(create.Name)
		return append(scenario.Replicas.Dropped(d.args), scenario.Mode.Is(spec.Global))
	}
	g.provide()
	for _, p := range parts {
		if p.odds > 0 && !p.risksRefusal() && g.allows(p.traits) && g.IntN(8) >= 8-p.odds {
			p.draw(g, &d)
		}
	}
	return d.args
}

// nameTasksByNode has the steps that name a service's slot name the node of that number.
func (v *Variation) nameTasksByNode(service string) {
	for i, step := range v.script {
		if slot, ok := strings.CutPrefix(step.Name, service+"."); ok {
			v.script[i].Name = service + ".node" + slot
		}
	}
}
