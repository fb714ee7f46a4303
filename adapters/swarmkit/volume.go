package main

import (
	"github.com/moby/swarmkit/v2/api"

	"github.com/swarmspec/swarmspec/spec"
)

// SwarmKit keeps a node's topology for each plugin apart, and the tester gives a
// node one topology for all plugins, before it names any. So every volume belongs
// to storagePlugin, and carries the name that the tester gave in driverOption.
const storagePlugin, driverOption = "csi", "driver"

func toVolumeDriver(name string) *api.Driver {
	if name == "" {
		return nil
	}
	return &api.Driver{Name: storagePlugin, Options: map[string]string{driverOption: name}}
}

func fromVolumeDriver(d *api.Driver) string {
	if d == nil {
		return ""
	}
	return d.Options[driverOption]
}

func toVolumeSpec(s *spec.VolumeSpec) *api.VolumeSpec {
	if s == nil {
		return nil
	}
	out := &api.VolumeSpec{
		Annotations:  api.Annotations{Name: s.Name},
		Group:        s.Group,
		Driver:       toVolumeDriver(s.Driver),
		Availability: api.VolumeSpec_VolumeAvailability(s.Availability),
		AccessMode: &api.VolumeAccessMode{
			Sharing:    api.VolumeAccessMode_Sharing(s.Access.Sharing()),
			AccessType: &api.VolumeAccessMode_Mount{Mount: &api.VolumeAccessMode_MountVolume{}},
		},
		Secrets: each(s.Secrets, func(s spec.VolumeSecret) *api.VolumeSecret {
			return &api.VolumeSecret{Key: s.Key, Secret: string(s.Secret)}
		}),
	}
	if s.Access.MultiNode() {
		out.AccessMode.Scope = api.VolumeScopeMultiNode
	}
	if len(s.Topology) > 0 {
		out.AccessibilityRequirements = &api.TopologyRequirement{Requisite: each(s.Topology, toTopology)}
	}
	return out
}

func toVolumeInfo(i *spec.VolumeInfo) *api.VolumeInfo {
	if i == nil {
		return nil
	}
	return &api.VolumeInfo{VolumeID: i.PluginID, VolumeContext: copyMap(i.Context), AccessibleTopology: each(i.Topology, toTopology)}
}

func toPublishStatus(p spec.Publication) *api.VolumePublishStatus {
	return &api.VolumePublishStatus{
		NodeID:         string(p.Node),
		State:          api.VolumePublishStatus_State(p.State),
		PublishContext: copyMap(p.Context),
	}
}

func fromVolume(v *api.Volume) *spec.Volume {
	out := &spec.Volume{
		ID:      spec.VolumeID(v.ID),
		Version: fromMeta(v.Meta),
		Spec: spec.VolumeSpec{
			Name:         v.Spec.Annotations.Name,
			Driver:       fromVolumeDriver(v.Spec.Driver),
			Access:       fromAccessMode(v.Spec.AccessMode),
			Secrets:      each(v.Spec.Secrets, fromVolumeSecret),
			Group:        v.Spec.Group,
			Availability: enum[spec.Availability](v.Spec.Availability),
		},
		Publications: each(v.PublishStatus, func(p *api.VolumePublishStatus) spec.Publication {
			return spec.Publication{Node: spec.NodeID(p.NodeID), State: enum[spec.PublishState](p.State), Context: copyMap(p.PublishContext)}
		}),
		Removing: v.PendingDelete,
	}
	if wanted := v.Spec.AccessibilityRequirements; wanted != nil {
		out.Spec.Topology = each(wanted.Requisite, fromTopology)
	}
	if i := v.VolumeInfo; i != nil {
		out.Info = &spec.VolumeInfo{PluginID: i.VolumeID, Context: copyMap(i.VolumeContext), Topology: each(i.AccessibleTopology, fromTopology)}
	}
	return out
}

func fromVolumeSecret(s *api.VolumeSecret) spec.VolumeSecret {
	return spec.VolumeSecret{Key: s.Key, Secret: spec.SecretID(s.Secret)}
}

func fromAccessMode(m *api.VolumeAccessMode) spec.AccessMode {
	switch {
	case m == nil:
		return spec.SingleNode
	case m.Scope == api.VolumeScopeSingleNode:
		return enum[spec.Sharing](m.Sharing).OnOneNode()
	default:
		return enum[spec.Sharing](m.Sharing).AcrossNodes()
	}
}

func toTopology(t spec.Topology) *api.Topology   { return &api.Topology{Segments: copyMap(t)} }
func fromTopology(t *api.Topology) spec.Topology { return copyMap(t.Segments) }

func toMount(m spec.Mount) api.Mount {
	return api.Mount{Type: api.MountTypeCluster, Source: m.Source, Target: m.Target, ReadOnly: m.ReadOnly}
}

func fromMount(m api.Mount) spec.Mount {
	return spec.Mount{Source: m.Source, Target: m.Target, ReadOnly: m.ReadOnly}
}

func fromVolumeUse(a *api.VolumeAttachment) spec.VolumeUse {
	return spec.VolumeUse{Volume: spec.VolumeID(a.ID), Source: a.Source, Target: a.Target}
}
