package scenario

import (
	"maps"
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// Namer gives the name by which a scenario calls an object.
type Namer func(spec.Ref) string

// StepOf is the step that makes a request: a create, update, removal, join
// or change of the settings.
// Old is the object before it, and empty if there is none. Of a secret or config
// the step has only the size.
func StepOf(req *spec.Request, old spec.Object, name Namer) (Step, bool) {
	step := Step{Verb: verbOf(req), Name: name(spec.Ref{Kind: req.Kind, ID: req.Object})}
	c := &changes{name: name}
	switch {
	case step.Verb == "":
		return step, false
	case req.Op == spec.OpJoin:
		step.Name = name(spec.Ref{Kind: spec.KindNode, ID: spec.ID(req.Node)})
		c.join(req)
	case req.Op == spec.OpConfigure:
		step.Name = ""
		c.args = Args{HistoryLimit.Is(Count(req.Settings.HistoryLimit)), DefaultLogDriver.Is(Text(req.Settings.LogDriver))}
	case req.Op == spec.OpRemove:
		c.add(req.Force && req.Kind == spec.KindNode, Force.Is(Set{}))
		c.add(!req.Force && req.Kind == spec.KindVolume, ForceVolume.Is(false))
	case req.Rollback:
	case req.Op == spec.OpCreate:
		step.Name = c.create(req)
	case req.Service != nil && old.Service != nil:
		c.add(req.Service.Name != old.Service.Spec.Name, Rename.Is(Text(req.Service.Name)))
		c.add(req.Service.Task.ForceUpdate != old.Service.Spec.Task.ForceUpdate, Force.Is(Set{}))
		c.service(&old.Service.Spec, req.Service)
	case req.NodeSpec != nil && old.Node != nil:
		c.node(old.Node.Spec, *req.NodeSpec)
	case req.Volume != nil && old.Volume != nil:
		c.volume(&old.Volume.Spec, req.Volume)
	}
	step.Args = c.args
	return step, true
}

func verbOf(req *spec.Request) Verb {
	actions := map[spec.Op]string{spec.OpCreate: " create", spec.OpUpdate: " update", spec.OpRemove: " rm"}
	switch verb := Verb(string(req.Kind) + actions[req.Op]); {
	case req.Op == spec.OpJoin:
		return NodeJoin
	case req.Op == spec.OpConfigure && req.Settings != nil:
		return SwarmUpdate
	case req.Rollback:
		return ServiceRollback
	case forms[verb] != nil:
		return verb
	}
	return ""
}

// changes collects the flags that turn one spec into another.
type changes struct {
	name Namer
	args Args
}

func (c *changes) add(needed bool, arg Arg) {
	if needed {
		c.args = append(c.args, arg)
	}
}

// set adds a flag if its value changes.
func set[T interface {
	comparable
	Value
}](c *changes, flag *Option[T], from, to T) {
	c.add(from != to, flag.Is(to))
}

func (c *changes) labels(add, drop *Option[Text], from, to map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(from)) {
		_, kept := to[key]
		c.add(!kept, drop.Is(Text(key)))
	}
	for _, key := range slices.Sorted(maps.Keys(to)) {
		old, had := from[key]
		c.add(!had || old != to[key], add.Is(Text(key+"="+to[key])))
	}
}

// create returns the name of what is created.
func (c *changes) create(req *spec.Request) string {
	size := func(data spec.Payload) Arg { return Size.Is(Count(max(data.Size, len(data.Bytes)))) }
	switch {
	case req.Service != nil:
		c.service(new(NewService(req.Service.Name)), req.Service)
		return req.Service.Name
	case req.Network != nil:
		c.network(req.Network)
		return req.Network.Name
	case req.Volume != nil:
		c.volume(new(NewVolume(req.Volume.Name)), req.Volume)
		return req.Volume.Name
	case req.Secret != nil:
		c.add(req.Secret.Driver == "", size(req.Secret.Data))
		set(c, Driver, "", Text(req.Secret.Driver))
		return req.Secret.Name
	case req.Config != nil:
		c.add(true, size(req.Config.Data))
		return req.Config.Name
	}
	return ""
}

func (c *changes) network(n *spec.NetworkSpec) {
	c.add(n.Ingress, Ingress.Is(Set{}))
	c.add(n.Attachable, Attachable.Is(Set{}))
	set(c, NetworkDriver, "", Text(n.Driver))
	for _, s := range n.Subnets {
		c.add(true, Subnet.Is(Text(s.Subnet)))
		set(c, IPRange, "", Text(s.Range))
		set(c, Gateway, "", Text(s.Gateway))
	}
	c.labels(Label, LabelDrop, nil, n.Labels)
}

// volume can only add to the lists, which no update may change.
func (c *changes) volume(from, to *spec.VolumeSpec) {
	set(c, VolumeDriver, Text(from.Driver), Text(to.Driver))
	set(c, Group, Text(from.Group), Text(to.Group))
	set(c, Access, from.Access, to.Access)
	set(c, Availability, from.Availability, to.Availability)
	for i, s := range to.Secrets {
		source := c.name(spec.Ref{Kind: spec.KindSecret, ID: spec.ID(s.Secret)})
		c.add(i >= len(from.Secrets), VolumeSecret.Is(File{Source: source, Target: s.Key}))
	}
	for i, place := range to.Topology {
		c.add(i >= len(from.Topology), Required.Is(Topology(place)))
	}
}

func (c *changes) node(from, to spec.NodeSpec) {
	set(c, Availability, from.Availability, to.Availability)
	set(c, Role, from.Role, to.Role)
	c.labels(NodeLabel, NodeLabelDrop, from.Labels.Map(), to.Labels.Map())
}

func (c *changes) join(req *spec.Request) {
	if req.NodeSpec != nil {
		c.node(spec.NodeSpec{}, *req.NodeSpec)
	}
	if d := req.Description; d != nil {
		c.args = append(c.args, Hostname.Is(Text(d.Hostname)), NodePlatform.Is(Platform(d.Platform)),
			NodeCPUs.Is(CPUs(d.Capacity.NanoCPUs)), NodeMemory.Is(Bytes(d.Capacity.Memory)))
		c.add(d.Address.IsValid(), NodeAddress.Is(d.Address))
		c.labels(EngineLabel, EngineLabel, nil, d.EngineLabels)
		c.add(len(d.Topology) > 0, NodeTopology.Is(Topology(d.Topology)))
		for _, r := range d.Generic {
			c.add(true, NodeGeneric.Is(Generic(r)))
		}
		for _, p := range d.Plugins {
			c.add(!slices.Contains(spec.BuiltinPlugins(), p), NodePlugin.Is(Plugin(p)))
		}
		for _, p := range spec.BuiltinPlugins() {
			c.add(len(d.Plugins) > 0 && !slices.Contains(d.Plugins, p), NodePluginDrop.Is(Plugin(p)))
		}
	}
}
