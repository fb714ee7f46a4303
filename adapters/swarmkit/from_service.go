package main

import (
	"net/netip"
	"strings"
	"time"

	gogotypes "github.com/gogo/protobuf/types"
	"github.com/moby/swarmkit/v2/api"

	"github.com/swarmspec/swarmspec/spec"
)

func fromService(s *api.Service) *spec.Service {
	out := &spec.Service{
		ID:       spec.ServiceID(s.ID),
		Version:  fromMeta(s.Meta),
		Spec:     *fromServiceSpec(&s.Spec),
		Previous: fromServiceSpec(s.PreviousSpec),
		Endpoint: fromEndpoint(s.Endpoint),
	}
	if s.JobStatus != nil {
		out.Iteration = fromIteration(&s.JobStatus.JobIteration)
	}
	if s.UpdateStatus != nil {
		out.Update = enum[spec.UpdateState](s.UpdateStatus.State)
		out.UpdateMessage = s.UpdateStatus.Message
	}
	return out
}

// fromIteration counts from 1, to leave zero for what is no job.
func fromIteration(v *api.Version) uint64 {
	if v == nil {
		return 0
	}
	return v.Index + 1
}

func fromServiceSpec(s *api.ServiceSpec) *spec.ServiceSpec {
	if s == nil {
		return nil
	}
	out := &spec.ServiceSpec{
		Name:           s.Annotations.Name,
		Labels:         copyMap(s.Annotations.Labels),
		Task:           *fromTaskSpec(&s.Task),
		LegacyNetworks: each(s.Networks, fromNetworkRef), //nolint:staticcheck // Deprecated, and under test.
		Endpoint:       fromEndpointSpec(s.Endpoint),
		Update:         fromUpdateConfig(s.Update),
		Rollback:       fromUpdateConfig(s.Rollback),
	}
	switch mode := s.Mode.(type) {
	case *api.ServiceSpec_Replicated:
		out.Mode, out.Replicas = spec.Replicated, mode.Replicated.Replicas
	case *api.ServiceSpec_Global:
		out.Mode = spec.Global
	case *api.ServiceSpec_ReplicatedJob:
		job := mode.ReplicatedJob
		out.Mode, out.Completions, out.MaxConcurrent = spec.ReplicatedJob, job.TotalCompletions, job.MaxConcurrent
	case *api.ServiceSpec_GlobalJob:
		out.Mode = spec.GlobalJob
	}
	return out
}

func fromTask(t *api.Task) *spec.Task {
	return &spec.Task{
		ID:          spec.TaskID(t.ID),
		Version:     fromMeta(t.Meta),
		Service:     spec.ServiceID(t.ServiceID),
		Slot:        t.Slot,
		Node:        spec.NodeID(t.NodeID),
		Spec:        fromTaskSpec(&t.Spec),
		Desired:     fromTaskState(t.DesiredState),
		State:       fromTaskState(t.Status.State),
		Attachments: each(t.Networks, fromAttachment),
		Endpoint:    fromEndpoint(t.Endpoint),
		Iteration:   fromIteration(t.JobIteration),
		Volumes:     each(t.Volumes, fromVolumeUse),
		Generic:     each(t.AssignedGenericResources, fromGeneric),
		LogDriver:   fromDriver(t.LogDriver),
		Error:       t.Status.Err,
	}
}

func fromTaskSpec(s *api.TaskSpec) *spec.TaskSpec {
	out := &spec.TaskSpec{
		ForceUpdate: s.ForceUpdate,
		LogDriver:   fromDriver(s.LogDriver),
		Placement:   fromPlacement(s.Placement),
		Networks:    each(s.Networks, fromNetworkRef),
		Resources: each(s.ResourceReferences, func(r api.ResourceReference) spec.Ref {
			return spec.Ref{Kind: spec.Kind(strings.ToLower(r.ResourceType.String())), ID: spec.ID(r.ResourceID)}
		}),
	}
	if plain := s.GetAttachment(); plain != nil {
		out.Container = plain.ContainerID
	}
	if c := s.GetContainer(); c != nil {
		out.Image, out.Opaque = c.Image, strings.Join(c.Command, " ")
		out.StopGrace = fromDuration(c.StopGracePeriod)
		for _, m := range c.Mounts {
			if m.Type == api.MountTypeVolume {
				out.VolumeDrivers = append(out.VolumeDrivers, m.VolumeOptions.DriverConfig.Name)
			} else {
				out.Mounts = append(out.Mounts, fromMount(m))
			}
		}
		out.Secrets = each(c.Secrets, func(r *api.SecretReference) spec.SecretRef {
			return spec.SecretRef{Secret: spec.SecretID(r.SecretID), Name: r.SecretName, File: r.GetFile().Name}
		})
		out.Configs = each(c.Configs, func(r *api.ConfigReference) spec.ConfigRef {
			return spec.ConfigRef{Config: spec.ConfigID(r.ConfigID), Name: r.ConfigName, File: r.GetFile().Name}
		})
	}
	if r := s.Resources; r != nil && r.Reservations != nil {
		out.Reservations = fromResources(r.Reservations)
		out.Generic = each(r.Reservations.Generic, fromGeneric)
	}
	if r := s.Restart; r != nil {
		out.Restart = &spec.RestartPolicy{
			Condition:   enum[spec.RestartCondition](r.Condition),
			Delay:       fromDuration(r.Delay),
			MaxAttempts: r.MaxAttempts,
		}
		if r.Window != nil {
			out.Restart.Window = *fromDuration(r.Window)
		}
	}
	return out
}

func fromNetworkRef(r *api.NetworkAttachmentConfig) spec.NetworkRef {
	return spec.NetworkRef{Network: spec.NetworkID(r.Target), Aliases: copyList(r.Aliases), Address: firstAddress(r.Addresses)}
}

func fromAttachment(a *api.NetworkAttachment) spec.Attachment {
	return spec.Attachment{Network: spec.NetworkID(a.Network.ID), Aliases: copyList(a.Aliases), Address: firstAddress(a.Addresses)}
}

func fromEndpoint(e *api.Endpoint) *spec.Endpoint {
	if e == nil {
		return nil
	}
	return &spec.Endpoint{
		Spec:  fromEndpointSpec(e.Spec),
		Ports: each(e.Ports, fromPort),
		VIPs: each(e.VirtualIPs, func(v *api.Endpoint_VirtualIP) spec.VIP {
			return spec.VIP{Network: spec.NetworkID(v.NetworkID), Address: fromAddress(v.Addr)}
		}),
	}
}

func fromEndpointSpec(s *api.EndpointSpec) *spec.EndpointSpec {
	if s == nil {
		return nil
	}
	return &spec.EndpointSpec{Mode: enum[spec.EndpointMode](s.Mode), Ports: each(s.Ports, fromPort)}
}

func fromPort(p *api.PortConfig) spec.Port {
	return spec.Port{
		Name:      p.Name,
		Protocol:  enum[spec.Protocol](p.Protocol),
		Target:    p.TargetPort,
		Published: p.PublishedPort,
		Mode:      enum[spec.PublishMode](p.PublishMode),
	}
}

func fromUpdateConfig(c *api.UpdateConfig) *spec.UpdateConfig {
	if c == nil {
		return nil
	}
	return &spec.UpdateConfig{
		Parallelism:     c.Parallelism,
		Delay:           c.Delay,
		Monitor:         fromDuration(c.Monitor),
		FailureAction:   enum[spec.FailureAction](c.FailureAction),
		MaxFailureRatio: c.MaxFailureRatio,
		Order:           enum[spec.UpdateOrder](c.Order),
	}
}

func fromDuration(d *gogotypes.Duration) *time.Duration {
	if d == nil {
		return nil
	}
	return new(time.Duration(d.Seconds)*time.Second + time.Duration(d.Nanos))
}

// firstAddress is the address of an attachment, which has one at most.
func firstAddress(addresses []string) netip.Addr {
	if len(addresses) == 0 {
		return netip.Addr{}
	}
	return fromAddress(addresses[0])
}

// fromAddress reads an address with or without a prefix length. One that is
// not allocated yet is empty, and comes out as zero.
func fromAddress(text string) netip.Addr {
	host, _, _ := strings.Cut(text, "/")
	address, _ := netip.ParseAddr(host)
	return address
}
