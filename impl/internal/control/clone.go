package control

import (
	"maps"
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// The store shares its objects with every reader, and the caller may reuse a
// request. So whatever goes from one to the other is copied in depth.

func cloneService(s spec.ServiceSpec) spec.ServiceSpec {
	s.Labels = maps.Clone(s.Labels)
	s.LegacyNetworks = cloneNetworkRefs(s.LegacyNetworks)
	s.Task = cloneTaskSpec(s.Task)
	if detach(&s.Endpoint) {
		s.Endpoint.Ports = slices.Clone(s.Endpoint.Ports)
	}
	if detach(&s.Update) {
		detach(&s.Update.Monitor)
	}
	if detach(&s.Rollback) {
		detach(&s.Rollback.Monitor)
	}
	return s
}

func cloneTaskSpec(t spec.TaskSpec) spec.TaskSpec {
	t.Networks = cloneNetworkRefs(t.Networks)
	t.Secrets = slices.Clone(t.Secrets)
	t.Configs = slices.Clone(t.Configs)
	t.Resources = slices.Clone(t.Resources)
	t.Mounts = slices.Clone(t.Mounts)
	t.Generic = slices.Clone(t.Generic)
	t.VolumeDrivers = slices.Clone(t.VolumeDrivers)
	detach(&t.StopGrace)
	if detach(&t.Restart) {
		detach(&t.Restart.Delay)
	}
	if detach(&t.Placement) {
		p := t.Placement
		p.Constraints, p.Spread, p.Platforms = slices.Clone(p.Constraints), slices.Clone(p.Spread), slices.Clone(p.Platforms)
	}
	return t
}

// detach points a pointer at a copy, and reports whether there was anything to
// copy.
func detach[T any](p **T) bool {
	if *p == nil {
		return false
	}
	*p = new(**p)
	return true
}

func cloneNetworkRefs(refs []spec.NetworkRef) []spec.NetworkRef {
	refs = slices.Clone(refs)
	for i := range refs {
		refs[i].Aliases = slices.Clone(refs[i].Aliases)
	}
	return refs
}

func cloneNetwork(n spec.NetworkSpec) spec.NetworkSpec {
	n.Labels, n.Subnets = maps.Clone(n.Labels), slices.Clone(n.Subnets)
	return n
}

func cloneVolume(v spec.VolumeSpec) spec.VolumeSpec {
	v.Secrets, v.Topology = slices.Clone(v.Secrets), cloneTopologies(v.Topology)
	return v
}

func cloneInfo(info *spec.VolumeInfo) *spec.VolumeInfo {
	if detach(&info) {
		info.Context, info.Topology = maps.Clone(info.Context), cloneTopologies(info.Topology)
	}
	return info
}

func cloneTopologies(places []spec.Topology) []spec.Topology {
	places = slices.Clone(places)
	for i := range places {
		places[i] = maps.Clone(places[i])
	}
	return places
}

func cloneAttachments(attachments []spec.Attachment) []spec.Attachment {
	attachments = slices.Clone(attachments)
	for i := range attachments {
		attachments[i].Aliases = slices.Clone(attachments[i].Aliases)
	}
	return attachments
}

func cloneEndpoint(e *spec.Endpoint) *spec.Endpoint {
	if detach(&e) {
		e.Ports, e.VIPs = slices.Clone(e.Ports), slices.Clone(e.VIPs)
		if detach(&e.Spec) {
			e.Spec.Ports = slices.Clone(e.Spec.Ports)
		}
	}
	return e
}

// CloneDescription copies a description, which may be nil.
func CloneDescription(d *spec.NodeDescription) *spec.NodeDescription {
	if detach(&d) {
		d.EngineLabels, d.Topology = maps.Clone(d.EngineLabels), maps.Clone(d.Topology)
		d.Generic, d.Plugins = slices.Clone(d.Generic), slices.Clone(d.Plugins)
	}
	return d
}

func clonePublications(publications []spec.Publication) []spec.Publication {
	publications = slices.Clone(publications)
	for i := range publications {
		publications[i].Context = maps.Clone(publications[i].Context)
	}
	return publications
}

// ClonePayload copies the bytes of a payload, which are all that a system sees.
func ClonePayload(p spec.Payload) spec.Payload { return spec.Payload{Bytes: slices.Clone(p.Bytes)} }
