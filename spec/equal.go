package spec

import (
	"bytes"
	"maps"
	"slices"
)

// Equality is structural: order counts, and an absent block differs from an
// empty one.

// Equal reports whether two specs say the same. Either may be nil.
func (s *ServiceSpec) Equal(o *ServiceSpec) bool {
	if s == o || s == nil || o == nil {
		return s == o
	}
	return s.Name == o.Name && s.Mode == o.Mode && s.Replicas == o.Replicas &&
		s.Completions == o.Completions && s.MaxConcurrent == o.MaxConcurrent &&
		maps.Equal(s.Labels, o.Labels) && s.Task.Equal(&o.Task) &&
		slices.EqualFunc(s.LegacyNetworks, o.LegacyNetworks, NetworkRef.Equal) &&
		s.Endpoint.Equal(o.Endpoint) && s.Update.equal(o.Update) && s.Rollback.equal(o.Rollback)
}

// Equal reports whether two specs say the same. Either may be nil.
func (s *TaskSpec) Equal(o *TaskSpec) bool {
	if s == o || s == nil || o == nil {
		return s == o
	}
	return s.Image == o.Image && s.ForceUpdate == o.ForceUpdate && s.Restart.equal(o.Restart) &&
		slices.EqualFunc(s.Networks, o.Networks, NetworkRef.Equal) &&
		slices.Equal(s.Secrets, o.Secrets) && slices.Equal(s.Configs, o.Configs) &&
		slices.Equal(s.Resources, o.Resources) && s.Placement.Equal(o.Placement) &&
		s.Reservations == o.Reservations && slices.Equal(s.Mounts, o.Mounts) && s.Opaque == o.Opaque &&
		slices.Equal(s.Generic, o.Generic) && slices.Equal(s.VolumeDrivers, o.VolumeDrivers) &&
		s.LogDriver == o.LogDriver && s.Container == o.Container && samePointee(s.StopGrace, o.StopGrace)
}

// Equal reports whether two placements say the same. Either may be nil.
func (p *Placement) Equal(o *Placement) bool {
	if p == o || p == nil || o == nil {
		return p == o
	}
	return slices.Equal(p.Constraints, o.Constraints) && slices.Equal(p.Spread, o.Spread) &&
		p.MaxPerNode == o.MaxPerNode && slices.Equal(p.Platforms, o.Platforms)
}

// Equal reports whether two descriptions say the same. Either may be nil.
func (d *NodeDescription) Equal(o *NodeDescription) bool {
	if d == o || d == nil || o == nil {
		return d == o
	}
	return d.Hostname == o.Hostname && d.Address == o.Address && d.Platform == o.Platform &&
		d.Capacity == o.Capacity && maps.Equal(d.EngineLabels, o.EngineLabels) && maps.Equal(d.Topology, o.Topology) &&
		slices.Equal(d.Generic, o.Generic) && slices.Equal(d.Plugins, o.Plugins)
}

// Equal reports whether two specs say the same. Either may be nil.
func (s *VolumeSpec) Equal(o *VolumeSpec) bool {
	if s == o || s == nil || o == nil {
		return s == o
	}
	return s.Name == o.Name && s.Driver == o.Driver && s.Access == o.Access && slices.Equal(s.Secrets, o.Secrets) &&
		s.Group == o.Group && s.Availability == o.Availability && slices.EqualFunc(s.Topology, o.Topology, maps.Equal)
}

// Equal reports whether two specs say the same. Either may be nil.
func (s *EndpointSpec) Equal(o *EndpointSpec) bool {
	if s == o || s == nil || o == nil {
		return s == o
	}
	return s.Mode == o.Mode && slices.Equal(s.Ports, o.Ports)
}

// Equal reports whether two endpoints say the same. Either may be nil.
func (e *Endpoint) Equal(o *Endpoint) bool {
	if e == o || e == nil || o == nil {
		return e == o
	}
	return e.Spec.Equal(o.Spec) && slices.Equal(e.Ports, o.Ports) && slices.Equal(e.VIPs, o.VIPs)
}

// Equal reports whether two specs say the same.
func (s NodeSpec) Equal(o NodeSpec) bool {
	return s.Availability == o.Availability && s.Role == o.Role && maps.Equal(s.Labels, o.Labels)
}

// Equal reports whether two references say the same.
func (r NetworkRef) Equal(o NetworkRef) bool {
	return r.Network == o.Network && r.Address == o.Address && slices.Equal(r.Aliases, o.Aliases)
}

// Equal reports whether two attachments say the same.
func (a Attachment) Equal(o Attachment) bool {
	return a.Network == o.Network && a.Address == o.Address && slices.Equal(a.Aliases, o.Aliases)
}

// Equal reports whether two payloads say the same.
func (p Payload) Equal(o Payload) bool {
	return p.Size == o.Size && p.Digest == o.Digest && p.For == o.For && bytes.Equal(p.Bytes, o.Bytes)
}

func (c *UpdateConfig) equal(o *UpdateConfig) bool {
	if c == nil || o == nil {
		return c == o
	}
	a, b := *c, *o
	a.Monitor, b.Monitor = nil, nil
	return a == b && samePointee(c.Monitor, o.Monitor)
}

func (p *RestartPolicy) equal(o *RestartPolicy) bool {
	if p == nil || o == nil {
		return p == o
	}
	a, b := *p, *o
	a.Delay, b.Delay = nil, nil
	return a == b && samePointee(p.Delay, o.Delay)
}

func samePointee[T comparable](a, b *T) bool {
	return a == b || a != nil && b != nil && *a == *b
}
