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

func (d *draft) drop(flag *scenario.Option[scenario.Text], kind spec.Kind, name string) {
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

func (d *draft) mode() spec.ServiceMode { return scenario.Mode.Or(d.args, d.spec().Mode) }

// part is one way to shape a service. An update draws one or two by weight,
// and a create has each with its own odds in eight.
type part struct {
	traits anyOf
	weight int
	odds   int
	// sequel, if any, is a plan that puts the part to the test.
	sequel []sort
	draw   func(*Generator, *draft)
}

// risksRefusal reports whether the part often makes a spec that is refused.
func (p part) risksRefusal() bool {
	return slices.ContainsFunc(p.traits, func(t trait) bool {
		return t == invalid || t == unservable || t == duplicates || t == extremes
	})
}

var parts = []part{
	{always, 1, 0, nil, func(*Generator, *draft) {}},
	{always, 1, 1, nil, (*Generator).label},
	{anyOf{dnsrr}, 4, 2, holdings, (*Generator).endpointMode},
	{ports, 8, 6, holdings, (*Generator).addPorts},
	{ports, 5, 0, nil, (*Generator).dropPort},
	{ports, 9, 0, nil, (*Generator).editPort},
	{anyOf{networks}, 8, 6, holdings, (*Generator).addNetworks},
	{anyOf{networks}, 5, 0, nil, (*Generator).dropNetwork},
	{anyOf{replicas}, 2, 0, nil, (*Generator).resize},
	{anyOf{replicas}, 2, 0, nil, (*Generator).newImage},
	{anyOf{rollouts}, 8, 0, nil, (*Generator).newImage},
	{anyOf{environment}, 5, 3, nil, (*Generator).environment},
	{anyOf{badImages}, 10, 1, nil, (*Generator).badImage},
	{anyOf{restartPolicies}, 2, 6, endings, (*Generator).restartPolicy},
	{anyOf{rolloutSettings}, 3, 7, rolloutWatched, func(g *Generator, d *draft) { g.rollout(d, scenario.Update) }},
	{anyOf{rolloutSettings}, 2, 4, rollbackWatched, func(g *Generator, d *draft) { g.rollout(d, scenario.Rollback) }},
	{anyOf{secrets}, 6, 7, endings, (*Generator).addSecrets},
	{anyOf{configs}, 4, 6, endings, (*Generator).addConfig},
	{anyOf{secrets, configs}, 5, 0, nil, (*Generator).dropFile},
	{anyOf{constraints}, 10, 6, nodeTrouble, (*Generator).constrain},
	{anyOf{constraints}, 2, 1, nil, (*Generator).platform},
	{anyOf{preferences}, 4, 7, nodeTrouble, (*Generator).spread},
	{anyOf{nodeCaps}, 6, 6, nodeTrouble, (*Generator).capPerNode},
	{anyOf{reservations}, 7, 7, nodeTrouble, (*Generator).reserve},
	{anyOf{genericResources}, 7, 7, nodeTrouble, (*Generator).reserveGeneric},
	{anyOf{plugins}, 7, 6, nodeTrouble, (*Generator).needPlugin},
	{anyOf{settingChanges}, 2, 1, nil, (*Generator).logDriver},
	{anyOf{stopGraces}, 3, 6, slowRollout, (*Generator).stopGrace},
	{anyOf{mounts}, 8, 7, nodeTrouble, (*Generator).addMounts},
	{anyOf{mounts}, 5, 0, nil, (*Generator).dropMount},
	{anyOf{emptyBlocks}, 5, 3, holdings, (*Generator).blankBlock},
	{anyOf{extremes}, 12, 4, nil, (*Generator).extremeField},
	{anyOf{duplicates}, 12, 3, nil, (*Generator).duplicate},
	{anyOf{invalid}, 6, 2, nil, (*Generator).invalidField},
	{anyOf{unservable}, 3, 1, nil, (*Generator).unservableField},
	{anyOf{clashes}, 7, 0, nil, (*Generator).forbiddenChange},
}

// shape draws a part, and reports whether it changed the draft.
func (g *Generator) shape(d *draft, p part) bool {
	before := len(d.args)
	p.draw(g, d)
	changed := len(d.args) > before
	if changed && p.sequel != nil && g.narrow && !g.racing && g.oneIn(3) {
		g.followWith(p.sequel...)
	}
	return changed
}

func (g *Generator) createService() {
	name, ok := g.fresh(spec.KindService)
	if !ok {
		return
	}
	g.provide()
	var d draft
	switch {
	case g.has(jobs) && !g.oneIn(4):
		g.makeJob(&d)
	case g.sometimes(globals, 2):
		d.set(scenario.Mode.Is(spec.Global))
	case g.has(replicas):
		g.resize(&d)
	case g.hello.Covers(slots):
		d.set(scenario.Replicas.Is(0))
	}
	// A run whose first service is refused has nothing to act on.
	first := len(g.present(spec.KindService)) == 0 && !g.oneIn(3)
	for _, f := range parts {
		if first && f.risksRefusal() {
			continue
		}
		// Release goes wrong where one object holds several kinds of resource.
		if f.odds > 0 && g.allows(f.traits) && (f.odds > 4 && g.has(richServices) || g.IntN(8) >= 8-f.odds) {
			g.shape(&d, f)
		}
	}
	g.focus = name
	g.add(scenario.ServiceCreate, name, d.args...)
}

// provide creates something for a service to use, if the run has nothing yet.
func (g *Generator) provide() {
	if g.shared != nil {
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
	if g.has(mounts) && len(g.view.Names(spec.KindVolume)) == 0 && !g.oneIn(6) {
		g.createVolume()
	}
}

// usable names an object for a service or volume to use: one that exists, or
// that this very move creates.
func (g *Generator) usable(kind spec.Kind) (string, bool) {
	for _, step := range g.steps {
		if g.shared == nil && step.Verb.Op() == spec.OpCreate && step.Verb.Kind() == kind && slices.Contains(namesOf[kind], step.Name) {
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
	// A part may find nothing to change. The first always does so, and makes
	// an update that changes nothing.
	for wanted, tries := pick(g, 1, 1, 1, 2, 3), 0; wanted > 0 && tries < 6; tries++ {
		i := g.weighted(g.partWeights)
		if g.shape(d, parts[i]) || i == 0 {
			wanted--
		}
	}
	g.update(d)
}

// giveUp takes one element out of one of a service's lists.
func (g *Generator) giveUp() {
	d, ok := g.editing()
	if !ok {
		return
	}
	drops := []func(*draft){g.dropPort, g.dropFile, g.dropMount}
	if len(d.spec().Task.Networks) > 0 {
		drops = append(drops, g.dropNetwork)
	}
	for i, first := 0, g.IntN(len(drops)); i < len(drops) && len(d.args) == 0; i++ {
		drops[(first+i)%len(drops)](d)
	}
	if len(d.args) > 0 {
		g.update(d)
	}
}

// update sends a draft, and may remove what the service stops using.
func (g *Generator) update(d *draft) {
	g.add(scenario.ServiceUpdate, g.focus, d.args...)
	if len(d.unused) > 0 && g.has(removals, rollbacks) && g.oneIn(2) {
		g.retire(d.unused)
		g.followWith(pick(g, undo, edit))
	}
}

func (g *Generator) scaleService() {
	d, ok := g.editing()
	if !ok {
		return
	}
	g.resize(d)
	if len(d.args) > 0 {
		g.add(scenario.ServiceScale, g.focus, d.args...)
	}
}

func (g *Generator) rollBackService() {
	for _, name := range g.present(spec.KindService) {
		if !g.canRollBack(g.focus) && g.canRollBack(name) {
			g.focus = name
		}
	}
	d, ok := g.editing()
	if !ok || d.old.Previous == nil && !g.sometimes(clashes, 2) {
		return
	}
	// The earlier spec seldom has a bad image, so rollbacks would seldom fail.
	if g.shared == nil && g.sometimes(badImages, 2) {
		g.failingAgents()
	}
	if g.sometimes(invalid, 5) {
		g.invalidField(d)
	}
	g.add(scenario.ServiceRollback, g.focus, d.args...)
}

func (g *Generator) label(d *draft) {
	if len(d.spec().Labels) > 0 && g.oneIn(2) {
		d.set(scenario.LabelDrop.Is("tier"))
	} else {
		d.set(scenario.Label.Is(pick[scenario.Text](g, "tier=a", "tier=b", "tier")))
	}
}

func (g *Generator) environment(d *draft) {
	if d.spec().Task.Opaque != "" && g.oneIn(3) {
		d.set(scenario.EnvDrop.Is("MODE"))
	} else {
		d.set(scenario.Env.Is(pick[scenario.Text](g, "MODE=a", "MODE=b")))
	}
}

func (g *Generator) canRollBack(name string) bool {
	service := g.view.Object(spec.KindService, name).Service
	return service != nil && service.Previous != nil
}
