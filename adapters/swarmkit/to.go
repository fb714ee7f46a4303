package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	gogotypes "github.com/gogo/protobuf/types"
	"github.com/moby/swarmkit/v2/api"

	"github.com/swarmspec/swarmspec/spec"
)

// The functions here translate to SwarmKit's types. SwarmKit compares specs
// with reflect.DeepEqual, so each gives exactly what gRPC would have decoded:
// memory of its own, and nil for an empty list or map. Enumerations that are
// merely converted have the same numbers on both sides.

// each translates a list.
func each[A, B any](list []A, translate func(A) B) []B {
	if len(list) == 0 {
		return nil
	}
	translated := make([]B, len(list))
	for i, a := range list {
		translated[i] = translate(a)
	}
	return translated
}

func copyList[E any](list []E) []E { return append([]E(nil), list...) }

func copyMap(m map[string]string) map[string]string {
	if len(m) == 0 {
		return nil
	}
	return maps.Clone(m)
}

func toServiceSpec(s *spec.ServiceSpec) *api.ServiceSpec {
	if s == nil {
		return nil
	}
	out := &api.ServiceSpec{
		Annotations: api.Annotations{Name: s.Name, Labels: copyMap(s.Labels)},
		Task:        toTaskSpec(&s.Task),
		Networks:    each(s.LegacyNetworks, toNetworkRef), //nolint:staticcheck // Deprecated, and under test.
		Update:      toUpdateConfig(s.Update),
		Rollback:    toUpdateConfig(s.Rollback),
	}
	switch s.Mode {
	case spec.Replicated:
		out.Mode = &api.ServiceSpec_Replicated{Replicated: &api.ReplicatedService{Replicas: s.Replicas}}
	case spec.Global:
		out.Mode = &api.ServiceSpec_Global{Global: &api.GlobalService{}}
	case spec.ReplicatedJob:
		job := &api.ReplicatedJob{TotalCompletions: s.Completions, MaxConcurrent: s.MaxConcurrent}
		out.Mode = &api.ServiceSpec_ReplicatedJob{ReplicatedJob: job}
	case spec.GlobalJob:
		out.Mode = &api.ServiceSpec_GlobalJob{GlobalJob: &api.GlobalJob{}}
	case spec.NoMode:
	}
	if e := s.Endpoint; e != nil {
		out.Endpoint = &api.EndpointSpec{Mode: api.EndpointSpec_ResolutionMode(e.Mode), Ports: each(e.Ports, toPort)}
	}
	return out
}

func toTaskSpec(s *spec.TaskSpec) api.TaskSpec {
	out := api.TaskSpec{
		Runtime: &api.TaskSpec_Container{Container: &api.ContainerSpec{
			Image:  s.Image,
			Mounts: each(s.Mounts, toMount),
			Secrets: each(s.Secrets, func(r spec.SecretRef) *api.SecretReference {
				file := &api.SecretReference_File{File: &api.FileTarget{Name: r.File}}
				return &api.SecretReference{SecretID: string(r.Secret), SecretName: r.Name, Target: file}
			}),
			Configs: each(s.Configs, func(r spec.ConfigRef) *api.ConfigReference {
				file := &api.ConfigReference_File{File: &api.FileTarget{Name: r.File}}
				return &api.ConfigReference{ConfigID: string(r.Config), ConfigName: r.Name, Target: file}
			}),
		}},
		ForceUpdate: s.ForceUpdate,
		Placement:   toPlacement(s.Placement),
		Networks:    each(s.Networks, toNetworkRef),
		ResourceReferences: each(s.Resources, func(r spec.Ref) api.ResourceReference {
			return api.ResourceReference{ResourceID: string(r.ID), ResourceType: resourceTypes[r.Kind]}
		}),
	}
	if s.Opaque != "" {
		// Unlike the environment, the command is never read as a template.
		out.GetContainer().Command = []string{s.Opaque}
	}
	container := out.GetContainer()
	container.StopGracePeriod, out.LogDriver = toDuration(s.StopGrace), toDriver(s.LogDriver)
	for i, driver := range s.VolumeDrivers {
		container.Mounts = append(container.Mounts, api.Mount{
			Type: api.MountTypeVolume, Target: fmt.Sprint("/volumes-of-plugins/", i),
			VolumeOptions: &api.Mount_VolumeOptions{DriverConfig: &api.Driver{Name: driver}},
		})
	}
	if s.Reservations != (spec.Resources{}) || len(s.Generic) > 0 {
		out.Resources = &api.ResourceRequirements{Reservations: toResources(s.Reservations)}
		out.Resources.Reservations.Generic = each(s.Generic, toGeneric)
	}
	if r := s.Restart; r != nil {
		out.Restart = &api.RestartPolicy{
			Condition:   api.RestartPolicy_RestartCondition(r.Condition),
			Delay:       toDuration(r.Delay),
			MaxAttempts: r.MaxAttempts,
		}
		if r.Window != 0 {
			out.Restart.Window = toDuration(&r.Window)
		}
	}
	return out
}

var resourceTypes = map[spec.Kind]api.ResourceType{
	spec.KindTask:   api.ResourceType_TASK,
	spec.KindSecret: api.ResourceType_SECRET,
	spec.KindConfig: api.ResourceType_CONFIG,
	spec.KindVolume: api.ResourceType_VOLUME,
}

func toNetworkRef(r spec.NetworkRef) *api.NetworkAttachmentConfig {
	out := &api.NetworkAttachmentConfig{Target: string(r.Network), Aliases: copyList(r.Aliases)}
	if r.Address.IsValid() {
		out.Addresses = []string{r.Address.String()}
	}
	return out
}

func toPort(p spec.Port) *api.PortConfig {
	return &api.PortConfig{
		Name:          p.Name,
		Protocol:      api.PortConfig_Protocol(p.Protocol),
		TargetPort:    p.Target,
		PublishedPort: p.Published,
		PublishMode:   api.PortConfig_PublishMode(p.Mode),
	}
}

func toUpdateConfig(c *spec.UpdateConfig) *api.UpdateConfig {
	if c == nil {
		return nil
	}
	return &api.UpdateConfig{
		Parallelism:     c.Parallelism,
		Delay:           c.Delay,
		Monitor:         toDuration(c.Monitor),
		FailureAction:   api.UpdateConfig_FailureAction(c.FailureAction),
		MaxFailureRatio: c.MaxFailureRatio,
		Order:           api.UpdateConfig_UpdateOrder(c.Order),
	}
}

func toDuration(d *time.Duration) *gogotypes.Duration {
	if d == nil {
		return nil
	}
	return gogotypes.DurationProto(*d)
}

// toNetworkSpec names the drivers, as Docker's client does.
func toNetworkSpec(s *spec.NetworkSpec) *api.NetworkSpec {
	if s == nil {
		return nil
	}
	return &api.NetworkSpec{
		Annotations:  api.Annotations{Name: s.Name, Labels: copyMap(s.Labels)},
		Ingress:      s.Ingress,
		Attachable:   s.Attachable,
		DriverConfig: toDriver(cmp.Or(s.Driver, overlay)),
		IPAM: &api.IPAMOptions{
			Driver: &api.Driver{Name: "default"},
			Configs: each(s.Subnets, func(s spec.SubnetSpec) *api.IPAMConfig {
				return &api.IPAMConfig{Subnet: s.Subnet, Range: s.Range, Gateway: s.Gateway}
			}),
		},
	}
}

func toSecretSpec(s *spec.SecretSpec) *api.SecretSpec {
	if s == nil {
		return nil
	}
	return &api.SecretSpec{
		Annotations: api.Annotations{Name: s.Name}, Data: copyList(s.Data.Bytes), Driver: toDriver(s.Driver),
	}
}

func toDriver(name string) *api.Driver {
	if name == "" {
		return nil
	}
	return &api.Driver{Name: name}
}

func toConfigSpec(s *spec.ConfigSpec) *api.ConfigSpec {
	if s == nil {
		return nil
	}
	return &api.ConfigSpec{Annotations: api.Annotations{Name: s.Name}, Data: copyList(s.Data.Bytes)}
}

// taskStates lists SwarmKit's states in the order of [spec.TaskState].
var taskStates = []api.TaskState{
	api.TaskStateNew, api.TaskStatePending, api.TaskStateAssigned, api.TaskStateAccepted,
	api.TaskStatePreparing, api.TaskStateReady, api.TaskStateStarting, api.TaskStateRunning,
	api.TaskStateCompleted, api.TaskStateShutdown, api.TaskStateFailed, api.TaskStateRejected,
	api.TaskStateRemove, api.TaskStateOrphaned,
}

func toTaskState(s spec.TaskState) api.TaskState { return taskStates[min(s, spec.TaskOrphaned)] }

func fromTaskState(s api.TaskState) spec.TaskState {
	i, _ := slices.BinarySearch(taskStates, s)
	return spec.TaskState(i)
}
