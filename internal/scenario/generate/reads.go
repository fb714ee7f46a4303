package generate

import (
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

var readers = []struct {
	traits        anyOf
	inspect, list scenario.Verb
}{
	{always, scenario.ServiceInspect, scenario.ServiceList},
	{anyOf{networks}, scenario.NetworkInspect, scenario.NetworkList},
	{anyOf{nodeLoss, drains}, scenario.NodeInspect, scenario.NodeList},
	{anyOf{replicas}, scenario.TaskInspect, scenario.TaskList},
	{anyOf{secrets}, scenario.SecretInspect, scenario.SecretList},
	{anyOf{configs}, scenario.ConfigInspect, scenario.ConfigList},
	{anyOf{volumes, mounts}, scenario.VolumeInspect, scenario.VolumeList},
}

func (g *Generator) read() {
	reader := pick(g, readers...)
	for !g.allows(reader.traits) {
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

// listFiltered mostly asks for values that some of the objects have and some lack.
func (g *Generator) listFiltered() {
	list := pick(g, scenario.TaskList, scenario.TaskList, scenario.ServiceList, scenario.NodeList, pick(g, readers...).list)
	kind := list.Kind()
	var args scenario.Args
	for range pick(g, 1, 1, 2, 2, 3) {
		if c := g.condition(kind); c.Value != "" {
			args = append(args, scenario.Filters[kind].Is(c))
		}
	}
	g.add(list, "", args...)
}

func (g *Generator) condition(kind spec.Kind) scenario.Condition {
	keys := map[spec.Kind][]string{
		spec.KindService: {"name", "label", "mode", "id"},
		spec.KindNetwork: {"name", "label", "id"},
		spec.KindNode:    {"name", "label", "node.label", "role", "id"},
		spec.KindTask:    {"service", "node", "desired-state", "service", "node", "desired-state", "id"},
	}[kind]
	if keys == nil {
		keys = []string{"name", "id"}
	}
	c := scenario.Condition{Key: pick(g, keys...)}
	switch c.Key {
	case "id":
		c.Value = g.someName(kind)
	case "name":
		// The whole of a name, its start, or its end, which matches nothing.
		name := g.someName(kind)
		cut := g.IntN(len(name) + 1)
		c.Value = pick(g, name, name[:cut], name[:cut], name[cut:])
	case "label":
		c.Value = pick(g, "tier", "tier=a", "tier=b", "disk", "disk=ssd", "zone")
	case "node.label":
		c.Value = pick(g, "zone", "zone=a", "zone=b", "rack=1", "disk")
	case "service":
		c.Value = g.someName(spec.KindService)
	case "node":
		c.Value = g.someName(spec.KindNode)
	case "mode":
		c.Value = pick(g, spec.Replicated, spec.Global, spec.ReplicatedJob, spec.GlobalJob).String()
	case "role":
		c.Value = pick(g, spec.Manager, spec.Worker).String()
	case "desired-state":
		c.Value = pick(g, spec.TaskRunning, spec.TaskShutdown, spec.TaskRunning, spec.TaskReady, spec.TaskComplete).String()
	}
	return c
}

// someName is a plain one, whether or not an object has it.
func (g *Generator) someName(kind spec.Kind) string {
	switch kind {
	case spec.KindNode:
		return nodeName(g.between(1, max(1, g.nodes)))
	case spec.KindTask:
		return g.someName(spec.KindService) + "." + g.count(1, 2).String()
	default:
		return namesOf[kind][g.IntN(min(len(g.present(kind))+1, len(namesOf[kind])))]
	}
}
