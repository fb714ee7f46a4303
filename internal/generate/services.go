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
}

func (d *draft) set(args ...scenario.Arg) { d.args = append(d.args, args...) }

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
	{always, 1, 0, (*Generator).label},
	{dnsrr, 4, 2, (*Generator).endpointMode},
	{ports, 8, 6, (*Generator).addPorts},
	{ports, 5, 0, (*Generator).dropPort},
	{ports, 6, 0, (*Generator).editPort},
	{networks, 8, 6, (*Generator).addNetworks},
	{networks, 5, 0, (*Generator).dropNetwork},
	{replicas, 2, 0, (*Generator).resize},
	{replicas, 2, 0, (*Generator).newImage},
	{rollouts, 14, 0, (*Generator).newImage},
	{badImages, 10, 1, (*Generator).badImage},
	{restartPolicies, 2, 6, (*Generator).restartPolicy},
	{rolloutSettings, 3, 7, func(g *Generator, d *draft) { g.rollout(d, scenario.Update) }},
	{rolloutSettings, 1, 3, func(g *Generator, d *draft) { g.rollout(d, scenario.Rollback) }},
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
		if f.odds > 0 && g.has(f.trait) && g.IntN(8) >= 8-f.odds {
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
	case g.has(manySlots):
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
		d.set(scenario.RestartCondition.Is(pick(g, spec.RestartNone, spec.RestartOnFailure, spec.RestartAny)))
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

// invalidField breaks one clause of api.validate, or comes as close as it may.
func (g *Generator) invalidField(d *draft) {
	negative := g.seconds(-1)
	switch g.IntN(10) {
	case 0:
		d.set(scenario.Image.Is(pick[scenario.Text](g, "", "App", "app:", "a b", "app@sha256:0", "/app", "example.test:5000/a/b_c:v1.0")))
	case 1:
		d.set(scenario.Mode.Is(spec.NoMode))
	case 2:
		d.set(pick(g, scenario.Update.Delay, scenario.Update.Monitor, scenario.RestartDelay, scenario.RestartWindow).Is(negative))
	case 3:
		d.set(scenario.Update.FailureRatio.Is(pick[scenario.Ratio](g, -0.5, 1.5, 1)))
	case 4:
		if g.hello.Covers(port) {
			d.set(scenario.EndpointMode.Is(spec.EndpointDNSRR), scenario.Publish.Is(g.port()))
		}
	case 5:
		if g.hello.Covers(port) {
			twice := scenario.Port{Target: 80, Published: g.portNumber()}
			other := scenario.Port{Target: pick[uint32](g, 80, 81), Published: twice.Published, Mode: pick(g, spec.PublishIngress, spec.PublishHost)}
			d.set(scenario.Publish.Is(twice), scenario.Publish.Is(other))
		}
	case 6:
		if g.hello.Covers(addr) {
			d.set(scenario.Network.Is(scenario.Attachment{Network: g.ingressName()}))
		}
	case 7:
		if g.hello.Covers(assign) {
			d.set(pick(g, scenario.Secret, scenario.Config).Is(scenario.Mount{Source: "missing"}))
		}
	case 8:
		g.sameFile(d)
	case 9:
		limits := g.hello.Limits
		if limits.Replicas > 0 && g.oneIn(2) {
			d.set(scenario.Replicas.Is(scenario.Count(limits.Replicas + 1)))
		} else if limits.Parallelism > 0 {
			d.set(pick(g, scenario.Update, scenario.Rollback).Parallelism.Is(scenario.Count(limits.Parallelism + 1)))
		}
	}
}

// unservableField asks for what no cluster can give.
func (g *Generator) unservableField(d *draft) {
	switch g.IntN(4) {
	case 0:
		if g.hello.Covers(port) {
			d.set(scenario.Publish.Is(pick(g,
				scenario.Port{Target: 80, Published: 65536}, scenario.Port{Target: 65536},
				scenario.Port{Target: 80, Published: 70000, Mode: spec.PublishHost},
				scenario.Port{Target: 80, Protocol: 7}, scenario.Port{Target: 80, Published: 65535})))
		}
	case 1:
		if g.hello.Covers(addr) {
			d.set(scenario.Network.Is(scenario.Attachment{Network: "missing"}))
		}
	case 2:
		if g.hello.Covers(assign) {
			d.set(pick(g, scenario.SecretResource, scenario.ConfigResource).Is("missing"))
		}
	case 3:
		d.set(pick(g, scenario.Rollback.Delay.Is(g.seconds(-1)), scenario.Rollback.Monitor.Is(g.seconds(-1)), scenario.Rollback.FailureRatio.Is(2)))
	}
}

// forbiddenChange is valid in itself, but not as an update of this service.
func (g *Generator) forbiddenChange(d *draft) {
	switch g.IntN(5) {
	case 0, 1:
		d.set(scenario.Version.Is(g.wrongVersion()))
	case 2:
		d.set(scenario.Rename.Is(scenario.Text(pick(g, namesOf[spec.KindService]...))))
	case 3:
		d.set(scenario.Mode.Is(pick(g, spec.Global, spec.Replicated)))
	case 4:
		if name, ok := g.overlay(); ok {
			d.set(scenario.LegacyNetwork.Is(scenario.Attachment{Network: name}))
		}
	}
}

func (g *Generator) wrongVersion() scenario.Text {
	return pick(g, scenario.StaleVersion, scenario.StaleVersion, scenario.FutureVersion, scenario.NoVersion)
}
