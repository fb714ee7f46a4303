package generate

import (
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// move is one thing that a run can do next.
type move struct {
	trait  trait
	weight int
	draw   func(*Generator)
}

var moves = []move{
	{always, 14, (*Generator).createService},
	{always, 22, (*Generator).updateService},
	{scaling, 14, (*Generator).scaleService},
	{rollbacks, 4, (*Generator).rollBackService},
	{removals, 4, removal(scenario.ServiceRemove)},
	{removals, 1, (*Generator).tearDown},

	{networks, 10, (*Generator).createNetwork},
	{networks, 2, (*Generator).removeNetwork},
	{ingressChurn, 4, (*Generator).replaceIngress},

	{nodeLoss | fewNodes | manySlots, 3, (*Generator).joinNode},
	{nodeLoss, 4, (*Generator).loseNode},
	{drains, 6, (*Generator).updateNode},
	{slowAgents, 6, (*Generator).slowAgents},
	{badImages, 1, (*Generator).failingAgents},
	{reports, 10, (*Generator).reportTask},

	{secrets, 7, (*Generator).createSecret},
	{secrets, 2, removal(scenario.SecretRemove)},
	{configs, 5, (*Generator).createConfig},
	{configs, 2, removal(scenario.ConfigRemove)},
	{drivers, 3, (*Generator).changeDriver},
	{volumes, 4, (*Generator).createVolume},
	{volumes, 14, (*Generator).moveVolume},
	{volumes, 1, removal(scenario.VolumeRemove)},
	{streamLoss, 5, (*Generator).dropStream},

	{reads, 6, (*Generator).read},
	{leaderChanges, 5, (*Generator).changeLeader},
	{failedCommits, 5, (*Generator).failCommits},
	{waits, 6, (*Generator).wait},
	{always, 2, (*Generator).converge},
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
	for _, ref := range service.Spec.Task.Networks {
		g.add(scenario.NetworkRemove, nameOf(g, spec.KindNetwork, ref.Network))
	}
	for _, ref := range service.Spec.Task.Secrets {
		g.add(scenario.SecretRemove, ref.Name)
	}
	for _, ref := range service.Spec.Task.Configs {
		g.add(scenario.ConfigRemove, ref.Name)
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
	if !g.has(reader.trait) || g.oneIn(3) {
		reader = readers[0]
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
	case len(g.view.Names(spec.KindService)) == 0 && !g.oneIn(4):
	case g.view.Leading() && g.oneIn(3):
		g.add(scenario.LeaderStop, "")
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
