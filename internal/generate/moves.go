package generate

import (
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// move is one thing that a run can do next.
type move struct {
	trait  trait
	sort   sort
	weight int
	draw   func(*Generator)
}

// sort is a set of moves that a plan may call for.
type sort uint16

const (
	// These are writes: an edit changes a service's spec, a placement a node,
	// and a change anything else.
	creation sort = 1 << iota
	edit
	placement
	change
	// undo goes back to an earlier spec, and again repeats a step.
	undo
	again
	// mood is how agents behave, and incident what they report.
	mood
	incident
	// pause lets time pass, and rest lets all of it pass.
	pause
	rest
	other

	write   = creation | edit | placement | change
	anySort = ^sort(0)
)

var moves = []move{
	{always, creation, 14, (*Generator).createService},
	{always, edit, 22, (*Generator).updateService},
	{scaling, edit, 12, (*Generator).scaleService},
	{rollbacks, edit | undo, 5, (*Generator).rollBackService},
	{slowAgents | races, other, 14, (*Generator).changeMind},
	{removals, change, 3, removal(scenario.ServiceRemove)},
	{removals, change, 4, (*Generator).tearDown},

	{networks, creation, 8, (*Generator).createNetwork},
	{networks, change, 2, (*Generator).removeNetwork},
	{ingressChurn, change, 4, (*Generator).replaceIngress},

	{nodeLoss | fewNodes | manySlots, placement, 3, (*Generator).joinNode},
	{nodeLoss, placement, 4, (*Generator).loseNode},
	{drains, placement, 6, (*Generator).updateNode},
	{slowAgents, mood, 6, (*Generator).slowAgents},
	{badImages, mood, 1, (*Generator).failingAgents},
	{reports, incident, 10, (*Generator).reportTask},

	{secrets, creation, 5, (*Generator).createSecret},
	{secrets, change, 2, removal(scenario.SecretRemove)},
	{configs, creation, 3, (*Generator).createConfig},
	{configs, change, 2, removal(scenario.ConfigRemove)},
	{drivers, other, 3, (*Generator).changeDriver},
	{volumes, creation, 2, (*Generator).createVolume},
	{volumes, other, 18, (*Generator).moveVolume},
	{volumes, change, 1, removal(scenario.VolumeRemove)},
	{streamLoss, other, 5, (*Generator).dropStream},

	{repeats | restartPolicies, again, 6, (*Generator).repeat},
	{reads, other, 6, (*Generator).read},
	{leaderChanges, other, 5, (*Generator).changeLeader},
	{failedCommits, other, 6, (*Generator).failCommits},
	{waits, pause, 6, (*Generator).wait},
	{always, rest, 2, (*Generator).converge},
	{loneChanges, other, 24, (*Generator).planLoneChange},
}

// planLoneChange makes one change to a converged cluster and watches what comes
// of it, since some rules are judged only then.
func (g *Generator) planLoneChange() {
	if len(g.present(spec.KindService)) == 0 || g.contest != nil {
		return
	}
	g.plan = []sort{rest}
	if g.oneIn(3) {
		g.plan = append(g.plan, mood)
	}
	g.plan = append(g.plan, pick(g, edit, edit, edit, incident, placement, edit|change))
	for range pick(g, 0, 0, 1, 2, 4) {
		g.plan = append(g.plan, mood|incident|pause)
	}
	g.plan = append(g.plan, rest)
}

// changeMind edits a service and, once the loops have acted but before any
// agent has, takes the edit back or makes another.
func (g *Generator) changeMind() {
	if g.contest != nil || !g.hello.Can(spec.Log) {
		return
	}
	if g.sometimes(scaling, 2) {
		g.scaleService()
	} else {
		g.updateService()
	}
	if len(g.steps) != 1 {
		return
	}
	g.steps[0].Race = true
	g.add(scenario.Settle, "", scenario.Rounds.Is(0))
	switch old := g.view.Object(spec.KindService, g.focus).Service; {
	case old == nil || g.oneIn(4):
		g.followWith(edit)
	case g.steps[0].Verb == scenario.ServiceScale:
		g.add(scenario.ServiceScale, g.focus, scenario.Replicas.Is(scenario.Count(old.Spec.Replicas)))
	default:
		g.followWith(undo | edit)
	}
}

// repeat takes the last step that did something once more, or a few times with
// pauses between, which is how limits are reached and histories fill up.
func (g *Generator) repeat() {
	if g.last.Verb == "" || g.last.Name == crowd || g.contest != nil {
		return
	}
	times := 1
	if g.last.Verb == scenario.TaskReport || scenario.Force.In(g.last.Args) {
		times = g.between(1, 3)
	}
	for range times {
		if times > 1 && !g.oneIn(4) {
			g.add(scenario.Converge, "")
		}
		g.steps = append(g.steps, g.last)
	}
}

// followWith has the next move be of some sort, unless there is a plan already.
func (g *Generator) followWith(next sort) {
	if len(g.plan) == 0 && g.contest == nil {
		g.plan = []sort{next}
	}
}

func removal(verb scenario.Verb) func(*Generator) {
	return func(g *Generator) {
		if name, ok := g.existing(verb.Kind()); ok {
			g.add(verb, name)
		}
	}
}

// tearDown removes a service and then what it used, as "docker stack rm" does.
func (g *Generator) tearDown() {
	name, ok := g.existing(spec.KindService)
	service := g.view.Object(spec.KindService, name).Service
	if !ok || service == nil {
		return
	}
	g.add(scenario.ServiceRemove, name)
	var unused []scenario.Step
	for _, ref := range service.Spec.Task.Networks {
		unused = append(unused, removing(spec.KindNetwork, nameOf(g, spec.KindNetwork, ref.Network)))
	}
	for _, ref := range service.Spec.Task.Secrets {
		unused = append(unused, removing(spec.KindSecret, ref.Name))
	}
	for _, ref := range service.Spec.Task.Configs {
		unused = append(unused, removing(spec.KindConfig, ref.Name))
	}
	g.retire(unused)
}

func removing(kind spec.Kind, name string) scenario.Step {
	verbs := map[spec.Kind]scenario.Verb{
		spec.KindNetwork: scenario.NetworkRemove, spec.KindSecret: scenario.SecretRemove, spec.KindConfig: scenario.ConfigRemove,
	}
	return scenario.Step{Verb: verbs[kind], Name: name}
}

// retire removes what the last step stopped using. Like a script, it mostly
// does not wait for the loops, or not for the tasks to stop.
func (g *Generator) retire(removals []scenario.Step) {
	hasty := g.contest == nil && g.hello.Can(spec.Log) && !g.oneIn(4)
	for i, step := range removals {
		if hasty {
			g.steps[len(g.steps)-1].Race = true
			if i == 0 && !g.oneIn(3) {
				g.add(scenario.Settle, "", scenario.Rounds.Is(0))
			}
		}
		g.add(step.Verb, step.Name)
	}
}

var readers = []struct {
	trait         trait
	inspect, list scenario.Verb
}{
	{always, scenario.ServiceInspect, scenario.ServiceList},
	{networks, scenario.NetworkInspect, scenario.NetworkList},
	{nodeLoss | drains, scenario.NodeInspect, scenario.NodeList},
	{replicas, scenario.TaskInspect, scenario.TaskList},
	{secrets, scenario.SecretInspect, scenario.SecretList},
	{configs, scenario.ConfigInspect, scenario.ConfigList},
	{volumes, scenario.VolumeInspect, scenario.VolumeList},
}

func (g *Generator) read() {
	reader := pick(g, readers...)
	for !g.has(reader.trait) {
		reader = pick(g, readers...)
	}
	switch kind := reader.list.Kind(); {
	case g.oneIn(2):
		g.add(reader.list, "")
	case kind == spec.KindTask:
		if name, _, ok := g.someTask(); ok {
			g.add(reader.inspect, name)
		}
	default:
		if name, ok := g.existing(kind); ok {
			g.add(reader.inspect, name)
		}
	}
}

func (g *Generator) changeLeader() {
	switch {
	case len(g.present(spec.KindService)) == 0 && !g.oneIn(4):
	case g.view.Leading() && g.oneIn(3):
		g.add(scenario.LeaderStop, "")
		g.followWith(write)
	default:
		g.add(scenario.LeaderChange, "")
	}
}

// failCommits arms failures, mostly for the loops that the next write sets off.
func (g *Generator) failCommits() {
	var args scenario.Args
	if skip := pick[scenario.Count](g, 0, 1, 1, 1, 2, 2, 3, 4, 5, 7); skip > 0 {
		args = append(args, scenario.Skip.Is(skip))
	}
	if g.oneIn(4) {
		args = append(args, scenario.Times.Is(g.count(2, 4)))
	}
	g.add(scenario.CommitFail, "", args...)
	g.followWith(write | incident)
}

// wait stops just short of, and just past, each timer that Swarm has.
func (g *Generator) wait() {
	d := g.seconds(1, 2, 4, 5, 6, 6, 11, 30, 61, 301)
	if g.sometimes(nodeLoss, 8) {
		d = g.seconds(25 * 60 * 60)
	}
	g.add(scenario.Advance, "", scenario.Time.Is(d))
}

func (g *Generator) converge() {
	switch {
	case g.view.Converged():
	case g.sometimes(ports|networks, 6):
		g.add(scenario.Probe, "")
	default:
		g.add(scenario.Converge, "")
	}
}
