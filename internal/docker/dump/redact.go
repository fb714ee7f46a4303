package dump

import (
	"cmp"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/api/types/volume"

	"github.com/swarmspec/swarmspec/internal/docker/translate"
)

// redactor reads specs with one translator and writes them with another. What
// package spec has no field for stays in the first, and a number stands for it.
type redactor struct {
	reader, writer translate.Translator
	// compared has the values that constraints hold each label to.
	compared map[label]bool
}

type label struct{ key, value string }

func labelOf(key, value string) label {
	return label{strings.ToLower(strings.TrimSpace(key)), strings.ToLower(strings.TrimSpace(value))}
}

func newRedactor(d *Dump) *redactor {
	r := &redactor{compared: map[label]bool{}}
	note := func(p *swarm.Placement) {
		if p == nil {
			return
		}
		for _, constraint := range p.Constraints {
			key, value, _ := strings.Cut(strings.Replace(constraint, "!=", "==", 1), "==")
			r.compared[labelOf(key, value)] = true
		}
	}
	for _, s := range d.Services {
		note(s.Spec.TaskTemplate.Placement)
		if s.PreviousSpec != nil {
			note(s.PreviousSpec.TaskTemplate.Placement)
		}
	}
	for _, t := range d.Tasks {
		note(t.Spec.Placement)
	}
	return r
}

// keys is labels without their values.
func keys(labels map[string]string) map[string]string {
	blank := make(map[string]string, len(labels))
	for key := range labels {
		blank[key] = ""
	}
	return blank
}

func bare(a swarm.Annotations) swarm.Annotations {
	return swarm.Annotations{Name: a.Name, Labels: keys(a.Labels)}
}

func (r *redactor) nodeLabels(prefix string, labels map[string]string) map[string]string {
	kept := keys(labels)
	for key, value := range labels {
		if r.compared[labelOf(prefix+key, value)] {
			kept[key] = value
		}
	}
	return kept
}

func (r *redactor) node(n swarm.Node) swarm.Node {
	says := n.Description
	return swarm.Node{
		ID: n.ID, Meta: n.Meta, ManagerStatus: n.ManagerStatus,
		Status: swarm.NodeStatus{State: n.Status.State, Addr: n.Status.Addr},
		Spec: swarm.NodeSpec{
			Annotations: swarm.Annotations{Labels: r.nodeLabels("node.labels.", n.Spec.Labels)},
			Role:        n.Spec.Role, Availability: n.Spec.Availability,
		},
		Description: swarm.NodeDescription{
			Hostname: says.Hostname, Platform: says.Platform, Resources: says.Resources, CSIInfo: says.CSIInfo,
			Engine: swarm.EngineDescription{
				EngineVersion: says.Engine.EngineVersion, Plugins: says.Engine.Plugins,
				Labels: r.nodeLabels("engine.labels.", says.Engine.Labels),
			},
		},
	}
}

func redactNetwork(n network.Inspect) swarmNetwork {
	return swarmNetwork{Status: n.Status, Containers: n.Containers, Network: network.Network{
		Name: n.Name, ID: n.ID, Created: n.Created, Scope: n.Scope, Driver: n.Driver,
		EnableIPv4: n.EnableIPv4, EnableIPv6: n.EnableIPv6, Internal: n.Internal, Attachable: n.Attachable, Ingress: n.Ingress,
		IPAM:    network.IPAM{Driver: n.IPAM.Driver, Config: n.IPAM.Config},
		Options: map[string]string{translate.VXLANOption: n.Options[translate.VXLANOption]}, Labels: keys(n.Labels),
	}}
}

func redactVolume(v volume.Volume) volume.Volume {
	c := v.ClusterVolume
	kept := &volume.ClusterVolume{ID: c.ID, Meta: c.Meta, Spec: c.Spec}
	if c.Spec.AccessMode != nil {
		// Mount flags may hold credentials.
		kept.Spec.AccessMode = &volume.AccessMode{Scope: c.Spec.AccessMode.Scope, Sharing: c.Spec.AccessMode.Sharing}
	}
	if c.Info != nil {
		kept.Info = &volume.Info{VolumeID: c.Info.VolumeID, AccessibleTopology: c.Info.AccessibleTopology}
	}
	for _, p := range c.PublishStatus {
		if p != nil {
			kept.PublishStatus = append(kept.PublishStatus, &volume.PublishStatus{NodeID: p.NodeID, State: p.State})
		}
	}
	return volume.Volume{Name: v.Name, Driver: v.Driver, Scope: v.Scope, ClusterVolume: kept}
}

func (r *redactor) service(s translate.Service) translate.Service {
	kept := translate.Service{
		Service: swarm.Service{ID: s.ID, Meta: s.Meta, Endpoint: s.Endpoint, UpdateStatus: s.UpdateStatus, JobStatus: s.JobStatus},
		Spec:    r.serviceSpec(s.Spec),
	}
	if s.PreviousSpec != nil {
		kept.PreviousSpec = new(r.serviceSpec(*s.PreviousSpec))
	}
	return kept
}

func (r *redactor) serviceSpec(s translate.ServiceSpec) translate.ServiceSpec {
	kept := r.writer.WriteServiceSpec(r.reader.ReadServiceSpec(s))
	kept.Labels, kept.TaskTemplate = keys(s.Labels), r.taskSpec(s.TaskTemplate)
	return kept
}

func (r *redactor) taskSpec(s swarm.TaskSpec) swarm.TaskSpec {
	kept := r.writer.WriteTaskSpec(r.reader.ReadTaskSpec(translate.TaskWithDefaults(s)))
	kept.Runtime = s.Runtime
	if c := s.ContainerSpec; c != nil && kept.ContainerSpec != nil {
		// These say how long a task may take to start and to stop.
		timers := *kept.ContainerSpec
		timers.StopGracePeriod = translate.TaskWithDefaults(s).ContainerSpec.StopGracePeriod
		if h := c.Healthcheck; h != nil {
			timers.Healthcheck = &container.HealthConfig{Interval: h.Interval, Timeout: h.Timeout, StartPeriod: h.StartPeriod, Retries: h.Retries}
		}
		kept.ContainerSpec = &timers
	}
	if s.Resources != nil {
		kept.Resources = &swarm.ResourceRequirements{Reservations: s.Resources.Reservations}
	}
	return kept
}

func (r *redactor) task(t swarm.Task) swarm.Task {
	kept := swarm.Task{
		ID: t.ID, Meta: t.Meta, Spec: r.taskSpec(t.Spec), ServiceID: t.ServiceID, Slot: t.Slot, NodeID: t.NodeID,
		DesiredState: t.DesiredState, JobIteration: t.JobIteration, Volumes: t.Volumes, GenericResources: t.GenericResources,
		Status: swarm.TaskStatus{
			Timestamp: t.Status.Timestamp, State: t.Status.State, Err: cmp.Or(SchedulerSays(t), string(FailureOf(&t))),
			ContainerStatus: t.Status.ContainerStatus, PortStatus: t.Status.PortStatus,
		},
		NetworksAttachments: slices.Clone(t.NetworksAttachments),
	}
	for i, on := range kept.NetworksAttachments {
		kept.NetworksAttachments[i].Network = swarm.Network{
			ID: on.Network.ID, DriverState: swarm.Driver{Name: on.Network.DriverState.Name},
			Spec: swarm.NetworkSpec{Annotations: swarm.Annotations{Name: on.Network.Spec.Name}},
		}
	}
	return kept
}

// SchedulerSays is the scheduler's reason that a task has no node. Any other
// error is the agent's, and may quote the task's command.
func SchedulerSays(t swarm.Task) string {
	if t.Status.State != swarm.TaskStatePending {
		return ""
	}
	return t.Status.Err
}
