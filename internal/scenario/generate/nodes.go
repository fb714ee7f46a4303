package generate

import (
	"slices"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

const mostNodes = 6

// joinNode brings back a node that is down, or adds one, which leaves the tasks
// spread unevenly.
func (g *Generator) joinNode() {
	names := g.view.Names(spec.KindNode)
	for _, name := range names {
		if node := g.view.Object(spec.KindNode, name).Node; node != nil && node.State == spec.NodeDown && !g.oneIn(4) && g.shared == nil {
			g.add(scenario.NodeJoin, name)
			return
		}
	}
	if len(names) < mostNodes {
		g.addNode()
	}
}

func (g *Generator) addNode() {
	g.nodes++
	g.add(scenario.NodeJoin, nodeName(g.nodes), slices.Concat(g.nodeLabels(), g.machine())...)
}

// someNode names a node, mostly one that has a task of the service last written.
func (g *Generator) someNode() (string, bool) {
	var busy []spec.NodeID
	if service := g.view.Object(spec.KindService, g.focus).Service; service != nil {
		cluster := g.view.State().Cluster()
		for t := range cluster.TasksOf(service.ID) {
			if t.State <= spec.TaskRunning && cluster.Node(t.Node) != nil {
				busy = append(busy, t.Node)
			}
		}
	}
	if len(busy) > 0 && g.oneIn(2) {
		return nameOf(g, spec.KindNode, pick(g, busy...)), true
	}
	return g.existing(spec.KindNode)
}

func (g *Generator) loseNode() {
	name, ok := g.someNode()
	node := g.view.Object(spec.KindNode, name).Node
	down := node != nil && node.State == spec.NodeDown
	switch {
	case !ok:
	case down && g.shared == nil && g.oneIn(2):
		g.add(scenario.NodeJoin, name)
	case down && g.oneIn(2), g.sometimes(clashes, 4):
		g.add(scenario.NodeRemove, name)
	case down, g.oneIn(4):
		g.add(scenario.NodeRemove, name, scenario.Force.Is(yes))
	default:
		g.add(scenario.NodeDown, name)
		if g.oneIn(3) {
			g.followWith(nodeChange)
		}
	}
}

func (g *Generator) updateNode() {
	name, ok := g.someNode()
	if !ok {
		return
	}
	availability := pick(g, spec.Drain, spec.Pause)
	if node := g.view.Object(spec.KindNode, name).Node; node != nil && node.Spec.Availability != spec.Active && !g.oneIn(4) {
		availability = spec.Active
	}
	args := scenario.Args{scenario.Availability.Is(availability)}
	if g.sometimes(clashes, 4) {
		args = append(args, scenario.Version.Is(g.wrongVersion()))
	}
	g.add(scenario.NodeUpdate, name, args...)
}

func (g *Generator) dropStream() {
	if name, ok := g.existing(spec.KindNode); ok {
		g.add(pick(g, scenario.NodeConnect, scenario.NodeDisconnect, scenario.NodeConnect), name)
	}
}

// changeManagers promotes, demotes or removes a node, whatever its role is.
func (g *Generator) changeManagers() {
	name, ok := g.existing(spec.KindNode)
	switch {
	case !ok:
	case g.oneIn(3):
		g.add(scenario.NodeRemove, name, scenario.Force.Is(yes))
	default:
		g.add(scenario.NodeUpdate, name, scenario.Role.Is(pick(g, spec.Worker, spec.Manager)))
	}
}
