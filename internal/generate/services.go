package generate

import (
	"slices"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// draft is a service's flags as they are being drawn.
type draft struct {
	// old is the service that is being updated, or nil.
	old  *spec.Service
	args scenario.Args
	// unused are the steps that would remove what the update stops using.
	unused []scenario.Step
}

func (d *draft) set(args ...scenario.Arg) { d.args = append(d.args, args...) }

func (d *draft) drop(flag scenario.Option[scenario.Text], kind spec.Kind, name string) {
	d.set(flag.Is(scenario.Text(name)))
	d.unused = append(d.unused, removing(kind, name))
}

// spec is what the update starts from.
func (d *draft) spec() *spec.ServiceSpec {
	if d.old == nil {
		return &spec.ServiceSpec{}
	}
	return &d.old.Spec
}

// facet is one way to shape a service. An update draws one or two by weight,
// and a create has each with its own odds in eight.
type facet struct {
	trait  trait
	weight int
	odds   int
	draw   func(*Generator, *draft)
}

var facets = []facet{
	{always, 1, 0, func(*Generator, *draft) {}},
	{always, 1, 1, (*Generator).label},
	{dnsrr, 4, 2, (*Generator).endpointMode},
	{ports, 8, 6, (*Generator).addPorts},
	{ports, 5, 0, (*Generator).dropPort},
	{ports, 9, 0, (*Generator).editPort},
	{networks, 8, 6, (*Generator).addNetworks},
	{networks, 5, 0, (*Generator).dropNetwork},
	{replicas, 2, 0, (*Generator).resize},
	{replicas, 2, 0, (*Generator).newImage},
	{rollouts, 14, 0, (*Generator).newImage},
	{badImages, 10, 1, (*Generator).badImage},
	{restartPolicies, 2, 6, (*Generator).restartPolicy},
	{rolloutSettings, 3, 7, func(g *Generator, d *draft) { g.rollout(d, scenario.Update) }},
	{rolloutSettings, 2, 4, func(g *Generator, d *draft) { g.rollout(d, scenario.Rollback) }},
	{secrets, 6, 7, (*Generator).addSecrets},
	{configs, 4, 6, (*Generator).addConfig},
	{secrets | configs, 5, 0, (*Generator).dropFile},
	{emptyBlocks, 4, 3, (*Generator).blankBlock},
	{invalid, 6, 2, (*Generator).invalidField},
	{unservable, 3, 1, (*Generator).unservableField},
	{clashes, 7, 0, (*Generator).forbiddenChange},
}

func (g *Generator) createService() {
	name, ok := g.fresh(spec.KindService)
	if !ok {
		return
	}
	g.provide()
	var d draft
	switch {
	case g.sometimes(globals, 3):
		d.set(scenario.Mode.Is(spec.Global))
	case g.has(replicas):
		g.resize(&d)
	case g.hello.Covers(slots):
		d.set(scenario.Replicas.Is(0))
	}
	for _, f := range facets {
		// Release goes wrong where one object holds several kinds of resource.
		if f.odds > 0 && g.has(f.trait) && (f.odds > 4 && g.has(richServices) || g.IntN(8) >= 8-f.odds) {
			f.draw(g, &d)
		}
	}
	g.focus = name
	g.add(scenario.ServiceCreate, name, d.args...)
}

// provide creates something for a service to use, if the run has nothing yet.
func (g *Generator) provide() {
	if g.contest != nil {
		return
	}
	// The step is only drawn here, so the service learns of it from g.steps.
	if g.has(networks) && len(g.overlays()) == 0 {
		g.createNetwork()
	}
	if g.has(secrets) && len(g.view.Names(spec.KindSecret)) == 0 {
		g.createSecret()
	}
	if g.has(configs) && len(g.view.Names(spec.KindConfig)) == 0 {
		g.createConfig()
	}
}

// usable names an object for a service or volume to use: one that exists, or
// that this very move creates.
func (g *Generator) usable(kind spec.Kind) (string, bool) {
	for _, step := range g.steps {
		if g.contest == nil && step.Verb.Op() == spec.OpCreate && step.Verb.Kind() == kind && slices.Contains(namesOf[kind], step.Name) {
			return step.Name, true
		}
	}
	name, ok := g.existing(kind)
	return name, ok && slices.Contains(namesOf[kind], name)
}

// editing starts an update of some service.
func (g *Generator) editing() (*draft, bool) {
	name, ok := g.existing(spec.KindService)
	if !ok {
		return nil, false
	}
	g.focus = name
	old := g.view.Object(spec.KindService, name).Service
	if old == nil {
		old = &spec.Service{Spec: scenario.NewService(name)}
	}
	return &draft{old: old}, true
}

func (g *Generator) updateService() {
	d, ok := g.editing()
	if !ok {
		return
	}
	// A facet may find nothing to change. The first always does so, and makes
	// an update that changes nothing.
	for wanted, tries := pick(g, 1, 1, 1, 2, 3), 0; wanted > 0 && tries < 6; tries++ {
		before, i := len(d.args), g.weighted(g.facetWeights)
		if facets[i].draw(g, d); len(d.args) > before || i == 0 {
			wanted--
		}
	}
	g.add(scenario.ServiceUpdate, g.focus, d.args...)
	if len(d.unused) > 0 && g.sometimes(removals, 2) {
		g.retire(d.unused)
		g.followWith(pick(g, undo, edit))
	}
}

func (g *Generator) scaleService() {
	if d, ok := g.editing(); ok {
		if g.resize(d); len(d.args) > 0 {
			g.steps = append(g.steps, scenario.Step{Verb: scenario.ServiceScale, Name: g.focus, Args: d.args})
		}
	}
}

func (g *Generator) rollBackService() {
	d, ok := g.editing()
	if !ok || d.old.Previous == nil && !g.sometimes(clashes, 2) {
		return
	}
	// The earlier spec seldom has a bad image, so rollbacks would seldom fail.
	if g.contest == nil && g.sometimes(badImages, 2) {
		g.failingAgents()
	}
	if g.sometimes(invalid, 5) {
		g.invalidField(d)
	}
	g.add(scenario.ServiceRollback, g.focus, d.args...)
}

// resize often takes a small step, or goes back to where it came from.
func (g *Generator) resize(d *draft) {
	if d.spec().Mode == spec.Global {
		return
	}
	now := scenario.Count(d.spec().Replicas)
	var n scenario.Count
	switch {
	case d.old != nil && d.old.Previous != nil && d.old.Previous.Replicas != uint64(now) && g.oneIn(3):
		n = scenario.Count(d.old.Previous.Replicas)
	case g.has(manySlots) && g.eldest(d):
		n = g.count(2, 36)
	case d.old == nil:
		n = pick[scenario.Count](g, 1, 1, 2, 2, 3, 3, 4, 0)
	case now > 0 && g.oneIn(3):
		n = now - 1
	default:
		n = g.count(0, 6)
	}
	d.set(scenario.Replicas.Is(n))
}

// eldest reports whether a draft is of the run's oldest service.
func (g *Generator) eldest(d *draft) bool {
	names := g.present(spec.KindService)
	return len(names) == 0 || names[0] == d.spec().Name
}

func (g *Generator) label(d *draft) {
	if len(d.spec().Labels) > 0 && g.oneIn(2) {
		d.set(scenario.LabelDrop.Is("tier"))
	} else {
		d.set(scenario.Label.Is(pick[scenario.Text](g, "tier=a", "tier=b", "tier")))
	}
}

func (g *Generator) newImage(d *draft) {
	if image := pick[scenario.Text](g, "app:2", "app:3", scenario.DefaultImage); string(image) != d.spec().Task.Image {
		d.set(scenario.Image.Is(image))
	} else {
		d.set(scenario.Force.Is(yes))
	}
}

func (g *Generator) badImage(d *draft) {
	d.set(scenario.Image.Is(pick(g, scenario.BrokenImage, scenario.CrashingImage, scenario.BrokenImage, scenario.ExitingImage)))
	if d.old != nil && g.sometimes(rolloutSettings, 2) {
		g.rollout(d, scenario.Update)
	}
}

func (g *Generator) restartPolicy(d *draft) {
	if g.oneIn(2) {
		d.set(scenario.RestartCondition.Is(pick(g, spec.RestartNone, spec.RestartOnFailure, spec.RestartNone, spec.RestartAny)))
	}
	if g.oneIn(2) {
		d.set(scenario.RestartDelay.Is(g.seconds(0, 0, 1, 3, 10, 90)))
	}
	if g.oneIn(3) {
		d.set(scenario.RestartAttempts.Is(g.count(1, 3)))
		if g.oneIn(2) {
			d.set(scenario.RestartWindow.Is(g.seconds(3, 10, 60)))
		}
	}
}

func (g *Generator) rollout(d *draft, flags scenario.Rollout) {
	if g.oneIn(2) {
		d.set(flags.Parallelism.Is(g.count(0, 3)))
	}
	if g.oneIn(3) {
		d.set(flags.Delay.Is(g.seconds(1, 2, 5, 10)))
	}
	if g.oneIn(4) {
		d.set(flags.Monitor.Is(g.seconds(0, 1, 2, 5, 20)))
	}
	if g.oneIn(2) {
		d.set(flags.FailureAction.Is(pick(g, spec.FailureRollback, spec.FailureRollback, spec.FailureContinue, spec.FailurePause)))
	}
	if g.oneIn(5) {
		d.set(flags.FailureRatio.Is(pick[scenario.Ratio](g, 0.25, 0.5, 1)))
	}
	if g.oneIn(2) {
		d.set(flags.Order.Is(pick(g, spec.StartFirst, spec.StartFirst, spec.StopFirst)))
	}
}

func (g *Generator) blankBlock(d *draft) {
	block := scenario.EndpointBlock
	if g.has(replicas) && (!g.has(ports|networks) || g.oneIn(2)) {
		block = pick(g, block, scenario.RestartBlock, scenario.UpdateBlock, scenario.RollbackBlock)
	}
	d.set(pick(g, scenario.Absent, scenario.Absent, scenario.Empty).Is(block))
}
