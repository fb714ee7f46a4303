// Package record finds the step that makes a given request.
package record

import (
	"maps"
	"slices"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// Namer gives the name by which a scenario calls an object.
type Namer func(spec.Ref) string

// StepOf is the step that makes a request: a create, update, removal, join
// or change of the settings.
// Old is the object before it, and empty if there is none. Of a secret or config
// the step has only the size.
func StepOf(req *spec.Request, old spec.Object, name Namer) (scenario.Step, bool) {
	step := scenario.Step{Verb: verbOf(req), Name: name(spec.Ref{Kind: req.Kind, ID: req.Object})}
	c := &changes{name: name}
	switch {
	case step.Verb == "":
		return step, false
	case req.Op == spec.OpJoin:
		step.Name = name(spec.Ref{Kind: spec.KindNode, ID: spec.ID(req.Node)})
		c.join(req)
	case req.Op == spec.OpConfigure:
		step.Name = ""
		c.args = scenario.Args{
			scenario.HistoryLimit.Is(scenario.Count(req.Settings.HistoryLimit)),
			scenario.DefaultLogDriver.Is(scenario.Text(req.Settings.LogDriver)),
		}
	case req.Op == spec.OpRemove:
		c.add(req.Force && req.Kind == spec.KindNode, scenario.Force.Is(scenario.Set{}))
		c.add(!req.Force && req.Kind == spec.KindVolume, scenario.ForceVolume.Is(false))
	case req.Rollback:
	case req.Op == spec.OpCreate:
		step.Name = c.create(req)
	case req.Service != nil && old.Service != nil:
		c.add(req.Service.Name != old.Service.Spec.Name, scenario.Rename.Is(scenario.Text(req.Service.Name)))
		c.add(req.Service.Task.ForceUpdate != old.Service.Spec.Task.ForceUpdate, scenario.Force.Is(scenario.Set{}))
		c.service(&old.Service.Spec, req.Service)
	case req.NodeSpec != nil && old.Node != nil:
		c.node(old.Node.Spec, *req.NodeSpec)
	case req.Volume != nil && old.Volume != nil:
		c.volume(&old.Volume.Spec, req.Volume)
	}
	step.Args = c.args
	return step, true
}

func verbOf(req *spec.Request) scenario.Verb {
	actions := map[spec.Op]string{spec.OpCreate: " create", spec.OpUpdate: " update", spec.OpRemove: " rm"}
	switch verb := scenario.Verb(string(req.Kind) + actions[req.Op]); {
	case req.Op == spec.OpJoin:
		return scenario.NodeJoin
	case req.Op == spec.OpConfigure && req.Settings != nil:
		return scenario.SwarmUpdate
	case req.Rollback:
		return scenario.ServiceRollback
	case verb.Known():
		return verb
	}
	return ""
}

// changes collects the flags that turn one spec into another.
type changes struct {
	name Namer
	args scenario.Args
}

func (c *changes) add(needed bool, arg scenario.Arg) {
	if needed {
		c.args = append(c.args, arg)
	}
}

// set adds a flag if its value changes.
func set[T interface {
	comparable
	scenario.Value
}](c *changes, flag *scenario.Option[T], from, to T) {
	c.add(from != to, flag.Is(to))
}

func (c *changes) labels(add, drop *scenario.Option[scenario.Text], from, to map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(from)) {
		_, kept := to[key]
		c.add(!kept, drop.Is(scenario.Text(key)))
	}
	for _, key := range slices.Sorted(maps.Keys(to)) {
		old, had := from[key]
		c.add(!had || old != to[key], add.Is(scenario.Text(key+"="+to[key])))
	}
}

// create returns the name of what is created.
func (c *changes) create(req *spec.Request) string {
	size := func(data spec.Payload) scenario.Arg {
		return scenario.Size.Is(scenario.Count(max(data.Size, len(data.Bytes))))
	}
	switch {
	case req.Service != nil:
		c.service(new(scenario.NewService(req.Service.Name)), req.Service)
		return req.Service.Name
	case req.Network != nil:
		c.network(req.Network)
		return req.Network.Name
	case req.Volume != nil:
		c.volume(new(scenario.NewVolume(req.Volume.Name)), req.Volume)
		return req.Volume.Name
	case req.Secret != nil:
		c.add(req.Secret.Driver == "", size(req.Secret.Data))
		set(c, scenario.Driver, "", scenario.Text(req.Secret.Driver))
		return req.Secret.Name
	case req.Config != nil:
		c.add(true, size(req.Config.Data))
		return req.Config.Name
	}
	return ""
}

func (c *changes) network(n *spec.NetworkSpec) {
	c.add(n.Ingress, scenario.Ingress.Is(scenario.Set{}))
	c.add(n.Attachable, scenario.Attachable.Is(scenario.Set{}))
	set(c, scenario.NetworkDriver, "", scenario.Text(n.Driver))
	for _, s := range n.Subnets {
		c.add(true, scenario.Subnet.Is(scenario.Text(s.Subnet)))
		set(c, scenario.IPRange, "", scenario.Text(s.Range))
		set(c, scenario.Gateway, "", scenario.Text(s.Gateway))
	}
	c.labels(scenario.Label, scenario.LabelDrop, nil, n.Labels)
}

// volume can only add to the lists, which no update may change.
func (c *changes) volume(from, to *spec.VolumeSpec) {
	set(c, scenario.VolumeDriver, scenario.Text(from.Driver), scenario.Text(to.Driver))
	set(c, scenario.Group, scenario.Text(from.Group), scenario.Text(to.Group))
	set(c, scenario.Access, from.Access, to.Access)
	set(c, scenario.Availability, from.Availability, to.Availability)
	for i, s := range to.Secrets {
		source := c.name(spec.Ref{Kind: spec.KindSecret, ID: spec.ID(s.Secret)})
		c.add(i >= len(from.Secrets), scenario.VolumeSecret.Is(scenario.File{Source: source, Target: s.Key}))
	}
	for i, place := range to.Topology {
		c.add(i >= len(from.Topology), scenario.Required.Is(scenario.Topology(place)))
	}
}

func (c *changes) node(from, to spec.NodeSpec) {
	set(c, scenario.Availability, from.Availability, to.Availability)
	set(c, scenario.Role, from.Role, to.Role)
	c.labels(scenario.NodeLabel, scenario.NodeLabelDrop, from.Labels, to.Labels)
}

func (c *changes) join(req *spec.Request) {
	if req.NodeSpec != nil {
		c.node(spec.NodeSpec{}, *req.NodeSpec)
	}
	if d := req.Description; d != nil {
		c.args = append(c.args, scenario.Hostname.Is(scenario.Text(d.Hostname)),
			scenario.NodePlatform.Is(scenario.Platform(d.Platform)),
			scenario.NodeCPUs.Is(scenario.CPUs(d.Capacity.NanoCPUs)), scenario.NodeMemory.Is(scenario.Bytes(d.Capacity.Memory)))
		c.add(d.Address.IsValid(), scenario.NodeAddress.Is(d.Address))
		c.labels(scenario.EngineLabel, scenario.EngineLabel, nil, d.EngineLabels)
		c.add(len(d.Topology) > 0, scenario.NodeTopology.Is(scenario.Topology(d.Topology)))
		for _, r := range d.Generic {
			c.add(true, scenario.NodeGeneric.Is(scenario.Generic(r)))
		}
		for _, p := range d.Plugins {
			c.add(!slices.Contains(spec.BuiltinPlugins(), p), scenario.NodePlugin.Is(scenario.Plugin(p)))
		}
		for _, p := range spec.BuiltinPlugins() {
			c.add(len(d.Plugins) > 0 && !slices.Contains(d.Plugins, p), scenario.NodePluginDrop.Is(scenario.Plugin(p)))
		}
	}
}
