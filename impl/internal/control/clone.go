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
	s.Task.Networks = cloneNetworkRefs(s.Task.Networks)
	s.Task.Secrets = slices.Clone(s.Task.Secrets)
	s.Task.Configs = slices.Clone(s.Task.Configs)
	s.Task.Resources = slices.Clone(s.Task.Resources)
	if detach(&s.Task.Restart) {
		detach(&s.Task.Restart.Delay)
	}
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
	v.Secrets = slices.Clone(v.Secrets)
	return v
}

func cloneInfo(info *spec.VolumeInfo) *spec.VolumeInfo {
	if detach(&info) {
		info.Context = maps.Clone(info.Context)
	}
	return info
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
