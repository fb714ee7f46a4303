package generate

import (
	"cmp"
	"math"
	"strings"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// Nodes and services draw from the same few labels and sizes, so that about half
// of the nodes fit, and two or three tasks fill one.

const (
	oneCPU scenario.CPUs  = 1e9
	oneGiB scenario.Bytes = 1 << 30
)

func (g *Generator) zone() scenario.Text {
	return pick[scenario.Text](g, "zone=a", "zone=b", "zone=a", "zone=A")
}

func (g *Generator) somePlatform() scenario.Platform {
	return scenario.Platform{OS: pick(g, "linux", "linux", "linux", "windows"), Arch: pick(g, "amd64", "x86_64", "arm64", "aarch64")}
}

// nodeLabels are those of a new node.
func (g *Generator) nodeLabels() (args scenario.Args) {
	if g.has(constraints, preferences) && !g.oneIn(5) {
		args = append(args, scenario.NodeLabel.Is(g.zone()))
	}
	if g.sometimes(preferences, 2) {
		args = append(args, scenario.NodeLabel.Is(pick[scenario.Text](g, "rack=1", "rack=2")))
	}
	return args
}

// machine is what a node says of itself.
func (g *Generator) machine() (args scenario.Args) {
	if g.has(reservations) {
		cpus, memory := pick(g, 2*oneCPU, oneCPU, 3*oneCPU), pick(g, 2*oneGiB, oneGiB, 3*oneGiB)
		if g.sometimes(extremes, 3) {
			cpus, memory = pick(g, cpus, 0, math.MaxInt64), pick(g, memory, 0, math.MaxInt64)
		}
		args = append(args, scenario.NodeCPUs.Is(cpus), scenario.NodeMemory.Is(memory))
	}
	if g.sometimes(constraints, 3) {
		args = append(args, scenario.NodePlatform.Is(g.somePlatform()))
	}
	if g.has(constraints, preferences) && g.oneIn(3) {
		args = append(args, scenario.EngineLabel.Is(pick[scenario.Text](g, "disk=ssd", "disk=hdd")))
	}
	if g.has(genericResources) {
		args = append(args, g.genericOffer()...)
	}
	if g.has(plugins) {
		args = append(args, g.pluginOffer()...)
	}
	if g.has(topologies) && !g.oneIn(5) {
		args = append(args, scenario.NodeTopology.Is(g.topology()))
	}
	return args
}

func (g *Generator) relabelNode() {
	if name, ok := g.someNode(); ok {
		g.add(scenario.NodeUpdate, name, pick(g,
			scenario.NodeLabel.Is("zone=b"), scenario.NodeLabel.Is(g.zone()), scenario.NodeLabelDrop.Is("zone"),
			scenario.Role.Is(pick(g, spec.Manager, spec.Worker))))
	}
}

// rebuildNode has a node join again as another machine.
func (g *Generator) rebuildNode() {
	name, ok := g.someNode()
	if machine := g.machine(); ok && g.shared == nil && len(machine) > 0 {
		g.add(scenario.NodeJoin, name, machine...)
	}
}

func (d *draft) placement() *spec.Placement {
	return cmp.Or(d.spec().Task.Placement, &spec.Placement{})
}

// changePlacement changes nothing else, so that only some tasks are to move.
func (g *Generator) changePlacement() {
	d, ok := g.editing()
	switch {
	case !ok:
		return
	case g.sometimes(nodeCaps, 3):
		g.capPerNode(d)
	case g.sometimes(preferences, 3):
		g.spread(d)
	case g.oneIn(6):
		g.platform(d)
	default:
		g.constrain(d)
	}
	g.update(d)
}

// constrain adds a constraint, drops one, or replaces one.
func (g *Generator) constrain(d *draft) {
	if held := d.placement().Constraints; len(held) > 0 && !g.oneIn(4) {
		d.set(scenario.ConstraintDrop.Is(scenario.Text(pick(g, held...))))
		if g.oneIn(2) {
			return
		}
	}
	d.set(scenario.Constraint.Is(g.constraint()))
}

func (g *Generator) constraint() scenario.Text {
	key, value := "node.labels.zone", pick(g, "a", "b")
	switch node := nodeName(g.between(1, max(1, g.nodes))); g.IntN(16) {
	case 8:
		key, value = "node.id", node
	case 9, 10:
		key, value = "node.hostname", node
	case 11:
		key, value = "node.role", pick(g, "manager", "worker")
	case 12:
		key, value = "engine.labels.disk", "ssd"
	case 13:
		platform := g.somePlatform()
		key, value = "node.platform.arch", platform.Arch
		if g.oneIn(2) {
			key, value = "node.platform.os", platform.OS
		}
	case 14:
		key, value = "node.ip", pick(g, "172.16.0.1", "172.16.0.2", "172.16.0.0/31")
	case 15:
		key = pick(g, "node.labels.Zone", "Node.Labels.zone", "node.labels.none", "node.zone")
	}
	if g.oneIn(8) {
		value = strings.ToUpper(value)
	}
	return scenario.Text(key + pick(g, "==", "!=", "==", " == ", " != ") + value)
}

func (g *Generator) platform(d *draft) {
	if held := d.placement().Platforms; len(held) > 0 && g.oneIn(2) {
		d.set(scenario.OnPlatformDrop.Is(scenario.Platform(pick(g, held...))))
		return
	}
	platform := g.somePlatform()
	if g.oneIn(4) {
		*pick(g, &platform.OS, &platform.Arch) = ""
	}
	d.set(scenario.OnPlatform.Is(platform))
}

func (g *Generator) spread(d *draft) {
	if held := d.placement().Spread; len(held) > 0 && g.oneIn(2) {
		d.set(scenario.SpreadDrop.Is(scenario.Preference(pick(g, held...))))
		return
	}
	d.set(scenario.Spread.Is(pick[scenario.Preference](g, "node.labels.zone", "node.labels.zone", "engine.labels.disk")))
	if g.oneIn(3) {
		d.set(scenario.Spread.Is("node.labels.rack"))
	}
}

func (g *Generator) capPerNode(d *draft) {
	d.set(scenario.MaxPerNode.Is(pick[scenario.Count](g, 1, 1, 2, 2, 3, 0)))
}

// reserve mostly fills a node exactly, and sometimes asks for the least bit more.
func (g *Generator) reserve(d *draft) {
	which := g.IntN(3)
	if which != 1 {
		d.set(scenario.ReserveCPU.Is(pick(g, oneCPU, oneCPU, oneCPU/2, 2*oneCPU, oneCPU+1, 0)))
	}
	if which != 0 {
		d.set(scenario.ReserveMemory.Is(pick(g, oneGiB, oneGiB, oneGiB/2, 2*oneGiB, oneGiB+1, 0)))
	}
}

// genericOffer has a few of a kind, by count or by name. A node that joins again
// may so lose some, swap them for others, or change from one form to the other.
func (g *Generator) genericOffer() (args scenario.Args) {
	for _, kind := range []string{"gpu", "fpga"}[:pick(g, 1, 1, 2)] {
		if g.oneIn(2) {
			args = append(args, scenario.NodeGeneric.Is(scenario.Generic{Kind: kind, Count: pick[int64](g, 2, 1, 3, 4, 0)}))
			continue
		}
		for _, name := range []string{"a", "b", "c", "d"} {
			if !g.oneIn(3) {
				args = append(args, scenario.NodeGeneric.Is(scenario.Generic{Kind: kind, Name: name}))
			}
		}
	}
	return args
}

func (g *Generator) reserveGeneric(d *draft) {
	kind := pick(g, "gpu", "gpu", "gpu", "fpga")
	if len(d.spec().Task.Generic) > 0 && g.oneIn(4) {
		d.set(scenario.ReserveGenericDrop.Is(scenario.Text(kind)))
		return
	}
	count := pick[int64](g, 1, 1, 1, 2, 2, 3)
	if g.sometimes(extremes, 3) {
		count = pick[int64](g, 0, math.MaxInt64)
	}
	d.set(scenario.ReserveGeneric.Is(scenario.Generic{Kind: kind, Count: count}))
}

// Each type of plugin goes by the same few names, so that one type cannot pass for another.
func (g *Generator) pluginName() scenario.Text {
	return pick[scenario.Text](g, "acme", "acme", "acme", "acme2")
}

func (g *Generator) pluginOffer() (args scenario.Args) {
	for _, kind := range []spec.PluginType{spec.VolumePlugin, spec.NetworkPlugin, spec.LogPlugin} {
		p := scenario.Plugin{Type: kind, Name: string(g.pluginName()) + pick(g, "", "", "", ":latest", ":1")}
		args = append(args, pick(g, scenario.NodePlugin, scenario.NodePlugin, scenario.NodePluginDrop).Is(p))
	}
	return args
}

func (g *Generator) needPlugin(d *draft) {
	switch held := d.spec().Task.VolumeDrivers; {
	case len(held) > 0 && g.oneIn(3):
		d.set(scenario.NeededVolumeDriverDrop.Is(scenario.Text(pick(g, held...))))
	case g.oneIn(2):
		d.set(scenario.LogDriver.Is(pick(g, g.pluginName(), g.pluginName(), "syslog", spec.NoLogDriver)))
	default:
		d.set(scenario.NeededVolumeDriver.Is(pick(g, g.pluginName(), g.pluginName(), g.pluginName(), spec.LocalVolumeDriver)))
	}
}
