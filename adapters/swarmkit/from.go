package main

import (
	"net/netip"
	"strconv"
	"strings"

	"github.com/moby/swarmkit/v2/api"

	"github.com/swarmspec/swarmspec/spec"
)

// The functions here translate from SwarmKit's types, into memory of their own.

// vxlanOption is where the overlay driver keeps the VXLAN IDs of a network.
const vxlanOption = "com.docker.network.driver.overlay.vxlanid_list"

// enum converts an enumeration that has the same numbers on both sides.
func enum[To ~uint8, From ~int32](e From) To { return To(e) }

func fromMeta(m api.Meta) spec.Version { return spec.Version(m.Version.Index) }

// fromObject is zero for the kinds of object that no rule looks at.
func fromObject(o api.StoreObject) spec.Object {
	switch o := o.(type) {
	case *api.Service:
		return spec.Object{Service: fromService(o)}
	case *api.Network:
		return spec.Object{Network: fromNetwork(o)}
	case *api.Task:
		return spec.Object{Task: fromTask(o)}
	case *api.Node:
		return spec.Object{Node: fromNode(o)}
	case *api.Secret:
		return spec.Object{Secret: fromSecret(o)}
	case *api.Config:
		return spec.Object{Config: fromConfig(o)}
	case *api.Volume:
		return spec.Object{Volume: fromVolume(o)}
	}
	return spec.Object{}
}

func fromActions(actions []api.StoreAction) []spec.Change {
	changes := make([]spec.Change, 0, len(actions))
	for _, action := range actions {
		object := fromObject(targetOf(action))
		if object == (spec.Object{}) {
			continue
		}
		if object.Secret != nil {
			object.Secret.Spec.Data = spec.Payload{}
		}
		changes = append(changes, spec.Change{Object: object, Deleted: action.Action == api.StoreActionKindRemove})
	}
	return changes
}

func targetOf(action api.StoreAction) api.StoreObject {
	switch target := action.Target.(type) {
	case *api.StoreAction_Service:
		return target.Service
	case *api.StoreAction_Network:
		return target.Network
	case *api.StoreAction_Task:
		return target.Task
	case *api.StoreAction_Node:
		return target.Node
	case *api.StoreAction_Secret:
		return target.Secret
	case *api.StoreAction_Config:
		return target.Config
	case *api.StoreAction_Volume:
		return target.Volume
	}
	return nil
}

func fromMessage(node spec.NodeID, stream spec.RequestID, m *api.AssignmentsMessage) *spec.Message {
	out := &spec.Message{
		Node:        node,
		Stream:      stream,
		Type:        spec.Incremental,
		AppliesTo:   m.AppliesTo,
		ResultsIn:   m.ResultsIn,
		Assignments: each(m.Changes, fromAssignment),
	}
	if m.Type == api.AssignmentsMessage_COMPLETE {
		out.Type = spec.Complete
	}
	return out
}

func fromAssignment(change *api.AssignmentChange) spec.Assignment {
	out := spec.Assignment{Removed: change.Action == api.AssignmentChange_AssignmentActionRemove}
	switch item := change.Assignment.Item.(type) {
	case *api.Assignment_Task:
		out.Task = fromTask(item.Task)
	case *api.Assignment_Secret:
		out.Secret = fromSecret(item.Secret)
	case *api.Assignment_Config:
		out.Config = fromConfig(item.Config)
	case *api.Assignment_Volume:
		v := item.Volume
		out.Volume = &spec.VolumeAssignment{
			ID:             spec.VolumeID(v.ID),
			PluginID:       v.VolumeID,
			Driver:         fromVolumeDriver(v.Driver),
			Context:        copyMap(v.VolumeContext),
			PublishContext: copyMap(v.PublishContext),
			Access:         fromAccessMode(v.AccessMode),
			Secrets:        each(v.Secrets, fromVolumeSecret),
		}
	}
	return out
}

func fromNetwork(n *api.Network) *spec.Network {
	out := &spec.Network{
		ID:      spec.NetworkID(n.ID),
		Version: fromMeta(n.Meta),
		Spec: spec.NetworkSpec{
			Name:       n.Spec.Annotations.Name,
			Labels:     copyMap(n.Spec.Annotations.Labels),
			Ingress:    n.Spec.Ingress,
			Attachable: n.Spec.Attachable,
		},
	}
	if driver := fromDriver(n.Spec.DriverConfig); driver != overlay {
		out.Spec.Driver = driver
	}
	if n.Spec.IPAM != nil {
		out.Spec.Subnets = each(n.Spec.IPAM.Configs, func(c *api.IPAMConfig) spec.SubnetSpec {
			return spec.SubnetSpec{Subnet: c.Subnet, Range: c.Range, Gateway: c.Gateway}
		})
	}
	if n.IPAM != nil {
		out.Subnets = each(n.IPAM.Configs, func(c *api.IPAMConfig) spec.Subnet {
			return spec.Subnet{Prefix: fromPrefix(c.Subnet), Range: fromPrefix(c.Range), Gateway: fromAddress(c.Gateway)}
		})
	}
	if n.DriverState != nil {
		for field := range strings.SplitSeq(n.DriverState.Options[vxlanOption], ",") {
			if id, err := strconv.ParseUint(field, 10, 32); err == nil {
				out.VXLANs = append(out.VXLANs, uint32(id))
			}
		}
	}
	return out
}

// fromPrefix is zero for an absent prefix. SwarmKit keeps the host bits that a
// user typed, and ignores them.
func fromPrefix(text string) netip.Prefix {
	prefix, _ := netip.ParsePrefix(text)
	return prefix.Masked()
}

func fromSecret(s *api.Secret) *spec.Secret {
	return &spec.Secret{
		ID:       spec.SecretID(s.ID),
		Version:  fromMeta(s.Meta),
		Internal: s.Internal,
		Spec: spec.SecretSpec{
			Name:   s.Spec.Annotations.Name,
			Driver: fromDriver(s.Spec.Driver),
			Data:   spec.Payload{Bytes: copyList(s.Spec.Data)},
		},
	}
}

func fromConfig(c *api.Config) *spec.Config {
	return &spec.Config{
		ID:      spec.ConfigID(c.ID),
		Version: fromMeta(c.Meta),
		Spec:    spec.ConfigSpec{Name: c.Spec.Annotations.Name, Data: spec.Payload{Bytes: copyList(c.Spec.Data)}},
	}
}

func fromDriver(d *api.Driver) string {
	if d == nil {
		return ""
	}
	return d.Name
}
