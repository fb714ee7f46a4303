package translate

import (
	"net/netip"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/spec"
)

// ReadTask reads a task. The API shows neither its endpoint nor its log driver.
func (t *Translator) ReadTask(d swarm.Task) *spec.Task {
	task := &spec.Task{
		ID:        spec.TaskID(t.ReadID(d.ID)),
		Version:   spec.Version(d.Version.Index),
		Service:   spec.ServiceID(t.ReadID(d.ServiceID)),
		Slot:      uint64(max(0, d.Slot)),
		Node:      spec.NodeID(d.NodeID),
		Spec:      t.ReadTaskSpec(d.Spec),
		Desired:   taskStates.read(d.DesiredState),
		State:     taskStates.read(d.Status.State),
		Iteration: orZero(d.JobIteration).Index,
		Generic:   each(d.GenericResources, readGeneric),
		Error:     d.Status.Err,
		Volumes: each(d.Volumes, func(v swarm.VolumeAttachment) spec.VolumeUse {
			return spec.VolumeUse{Volume: spec.VolumeID(t.ReadID(v.ID)), Source: v.Source, Target: v.Target}
		}),
	}
	for _, on := range d.NetworksAttachments {
		if t.nodeLocal.get(on.Network.ID) {
			continue
		}
		attachment := spec.Attachment{Network: spec.NetworkID(t.ReadID(on.Network.ID))}
		if len(on.Addresses) > 0 {
			attachment.Address = on.Addresses[0].Addr()
		}
		// The API shows aliases only in the spec that they were copied from.
		for _, ref := range task.Spec.Networks {
			if ref.Network == attachment.Network {
				attachment.Aliases = ref.Aliases
			}
		}
		task.Attachments = append(task.Attachments, attachment)
	}
	return task
}

// WriteTask writes a task, without its times and its agent's message.
func (t *Translator) WriteTask(task *spec.Task, networks Networks) swarm.Task {
	d := swarm.Task{
		ID:               writeID(t, spec.KindTask, task.ID),
		Meta:             meta(task.Version),
		Annotations:      annotations("", nil),
		Spec:             t.WriteTaskSpec(new(orZero(task.Spec))),
		ServiceID:        writeID(t, spec.KindService, task.Service),
		Slot:             int(task.Slot),
		NodeID:           string(task.Node),
		Status:           swarm.TaskStatus{State: taskStates.write(task.State), Err: task.Error},
		GenericResources: each(task.Generic, writeGeneric),
		DesiredState:     taskStates.write(task.Desired),
		Volumes: each(task.Volumes, func(v spec.VolumeUse) swarm.VolumeAttachment {
			return swarm.VolumeAttachment{ID: writeID(t, spec.KindVolume, v.Volume), Source: v.Source, Target: v.Target}
		}),
	}
	if task.Iteration != 0 || task.Desired == spec.TaskComplete {
		d.JobIteration = &swarm.Version{Index: task.Iteration}
	}
	for _, on := range task.Attachments {
		n := valueOr(networks(on.Network), spec.Network{ID: on.Network})
		attachment := swarm.NetworkAttachment{Network: t.writeAttachedNetwork(&n)}
		if on.Address.IsValid() {
			attachment.Addresses = []netip.Prefix{inSubnet(on.Address, &n)}
		}
		d.NetworksAttachments = append(d.NetworksAttachments, attachment)
	}
	if task.State == spec.TaskRunning {
		for _, port := range orZero(task.Endpoint).Ports {
			if port.Mode == spec.PublishHost {
				d.Status.PortStatus.Ports = append(d.Status.PortStatus.Ports, writePort(port))
			}
		}
	}
	return d
}
