package record

import (
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

func (c *changes) service(from, to *spec.ServiceSpec) {
	set(c, scenario.Image, scenario.Text(from.Task.Image), scenario.Text(to.Task.Image))
	set(c, scenario.Mode, from.Mode, to.Mode)
	switch newMode := from.Mode != to.Mode; to.Mode {
	case spec.Replicated:
		set(c, scenario.Replicas, scenario.Count(from.Replicas), scenario.Count(to.Replicas))
	case spec.ReplicatedJob:
		c.add(newMode || from.Completions != to.Completions, scenario.Replicas.Is(scenario.Count(to.Completions)))
		c.add(newMode || from.MaxConcurrent != to.MaxConcurrent, scenario.MaxConcurrent.Is(scenario.Count(to.MaxConcurrent)))
	}
	c.labels(scenario.Label, scenario.LabelDrop, from.Labels, to.Labels)

	block(c, scenario.EndpointBlock, from.Endpoint, to.Endpoint, spec.EndpointSpec{}, c.endpoint)
	c.networks(scenario.Network, scenario.NetworkAgain, scenario.NetworkDrop, from.Task.Networks, to.Task.Networks)
	c.networks(scenario.LegacyNetwork, scenario.LegacyNetwork, scenario.LegacyNetworkDrop, from.LegacyNetworks, to.LegacyNetworks)
	c.files(&from.Task, &to.Task)
	changeList(c, from.Task.Mounts, to.Task.Mounts, func(m spec.Mount) (add, drop scenario.Arg) {
		return scenario.Mounted.Is(scenario.Mount(m)), scenario.MountDrop.Is(scenario.Text(m.Target))
	})
	block(c, scenario.PlacementBlock, from.Task.Placement, to.Task.Placement, spec.Placement{}, c.placement)
	set(c, scenario.ReserveCPU, scenario.CPUs(from.Task.Reservations.NanoCPUs), scenario.CPUs(to.Task.Reservations.NanoCPUs))
	set(c, scenario.ReserveMemory, scenario.Bytes(from.Task.Reservations.Memory), scenario.Bytes(to.Task.Reservations.Memory))

	changeList(c, from.Task.Generic, to.Task.Generic, func(r spec.GenericResource) (add, drop scenario.Arg) {
		return scenario.ReserveGeneric.Is(scenario.Generic(r)), scenario.ReserveGenericDrop.Is(scenario.Text(r.Kind))
	})
	changeList(c, from.Task.VolumeDrivers, to.Task.VolumeDrivers, func(name string) (add, drop scenario.Arg) {
		return scenario.NeededVolumeDriver.Is(scenario.Text(name)), scenario.NeededVolumeDriverDrop.Is(scenario.Text(name))
	})

	block(c, scenario.RestartBlock, from.Task.Restart, to.Task.Restart, spec.RestartPolicy{Condition: spec.RestartAny}, c.restart)
	fresh := spec.UpdateConfig{Parallelism: 1}
	block(c, scenario.UpdateBlock, from.Update, to.Update, fresh, c.rollout(scenario.UpdateBlock, scenario.Update))
	block(c, scenario.RollbackBlock, from.Rollback, to.Rollback, fresh, c.rollout(scenario.RollbackBlock, scenario.Rollback))

	// These flags write the opaque value too, so that comes after them.
	before := len(c.args)
	set(c, scenario.LogDriver, scenario.Text(from.Task.LogDriver), scenario.Text(to.Task.LogDriver))
	c.optional(scenario.StopGrace, from.Task.StopGrace, to.Task.StopGrace)
	c.add(from.Task.StopGrace != nil && to.Task.StopGrace == nil, scenario.Absent.Is(scenario.StopGraceBlock))
	c.add(len(c.args) > before || from.Task.Opaque != to.Task.Opaque, scenario.Opaque.Is(scenario.Text(to.Task.Opaque)))
}

// block changes an optional block. Fresh is what a flag makes of an absent one.
func block[B any](c *changes, name scenario.Text, from, to *B, fresh B, change func(from, to B)) {
	switch before := len(c.args); {
	case to == nil:
		c.add(from != nil, scenario.Absent.Is(name))
	case from != nil:
		change(*from, *to)
	default:
		// If no flag differs from the defaults, none would bring the block about.
		if change(fresh, *to); len(c.args) == before {
			c.add(true, scenario.Empty.Is(name))
			change(*new(B), *to)
		}
	}
}

// changeList turns one list into another. It keeps the elements that are in
// order at the front, unless a flag that drops another would drop one of them too.
func changeList[E any](c *changes, from, to []E, flags func(E) (add, drop scenario.Arg)) {
	var drops scenario.Args
	kept, isKept := 0, map[string]bool{}
	for _, e := range from {
		add, drop := flags(e)
		if kept < len(to) {
			if next, _ := flags(to[kept]); next.String() == add.String() {
				kept, isKept[drop.String()] = kept+1, true
				continue
			}
		}
		drops = append(drops, drop)
	}
	if slices.ContainsFunc(drops, func(drop scenario.Arg) bool { return isKept[drop.String()] }) {
		changeList(c, from, nil, flags)
		kept, drops = 0, nil
	}
	c.args = append(c.args, drops...)
	for _, e := range to[kept:] {
		add, _ := flags(e)
		c.args = append(c.args, add)
	}
}

func (c *changes) endpoint(from, to spec.EndpointSpec) {
	set(c, scenario.EndpointMode, from.Mode, to.Mode)
	changeList(c, from.Ports, to.Ports, func(p spec.Port) (add, drop scenario.Arg) {
		return scenario.Publish.Is(scenario.Port(p)), scenario.PublishDrop.Is(scenario.Port(p).Bare())
	})
}

func (c *changes) networks(
	add, again *scenario.Option[scenario.Attachment], drop *scenario.Option[scenario.Text], from, to []spec.NetworkRef,
) {
	name := func(r spec.NetworkRef) string {
		return c.name(spec.Ref{Kind: spec.KindNetwork, ID: spec.ID(r.Network)})
	}
	start := len(c.args)
	changeList(c, from, to, func(r spec.NetworkRef) (scenario.Arg, scenario.Arg) {
		return add.Is(scenario.Attachment{Network: name(r), Aliases: r.Aliases, Address: r.Address}), drop.Is(scenario.Text(name(r)))
	})
	// The flags end with those that add, one for each of the last networks.
	for i, j := len(c.args)-1, len(to)-1; i >= start; i, j = i-1, j-1 {
		added, ok := add.Of(c.args[i])
		if !ok {
			break
		}
		if slices.ContainsFunc(to[:j], func(r spec.NetworkRef) bool { return r.Network == to[j].Network }) {
			c.args[i] = again.Is(added)
		}
	}
}

func (c *changes) files(from, to *spec.TaskSpec) {
	file := func(source, target string) scenario.File {
		if target == source {
			target = ""
		}
		return scenario.File{Source: source, Target: target}
	}
	changeList(c, from.Secrets, to.Secrets, func(r spec.SecretRef) (add, drop scenario.Arg) {
		return scenario.Secret.Is(file(r.Name, r.File)), scenario.SecretDrop.Is(scenario.Text(r.Name))
	})
	changeList(c, from.Configs, to.Configs, func(r spec.ConfigRef) (add, drop scenario.Arg) {
		return scenario.Config.Is(file(r.Name, r.File)), scenario.ConfigDrop.Is(scenario.Text(r.Name))
	})
	changeList(c, from.Resources, to.Resources, func(r spec.Ref) (add, drop scenario.Arg) {
		name := scenario.Text(c.name(r))
		if r.Kind == spec.KindConfig {
			return scenario.ConfigResource.Is(name), scenario.ConfigResourceDrop.Is(name)
		}
		return scenario.SecretResource.Is(name), scenario.SecretResourceDrop.Is(name)
	})
}

func (c *changes) placement(from, to spec.Placement) {
	changeList(c, from.Constraints, to.Constraints, func(s string) (add, drop scenario.Arg) {
		return scenario.Constraint.Is(scenario.Text(s)), scenario.ConstraintDrop.Is(scenario.Text(s))
	})
	changeList(c, from.Spread, to.Spread, func(s string) (add, drop scenario.Arg) {
		return scenario.Spread.Is(scenario.Preference(s)), scenario.SpreadDrop.Is(scenario.Preference(s))
	})
	changeList(c, from.Platforms, to.Platforms, func(p spec.Platform) (add, drop scenario.Arg) {
		return scenario.OnPlatform.Is(scenario.Platform(p)), scenario.OnPlatformDrop.Is(scenario.Platform(p))
	})
	set(c, scenario.MaxPerNode, scenario.Count(from.MaxPerNode), scenario.Count(to.MaxPerNode))
}

func (c *changes) restart(from, to spec.RestartPolicy) {
	// No flag unsets a single field.
	if from.Delay != nil && to.Delay == nil {
		c.add(true, scenario.Empty.Is(scenario.RestartBlock))
		from = spec.RestartPolicy{}
	}
	set(c, scenario.RestartCondition, from.Condition, to.Condition)
	c.optional(scenario.RestartDelay, from.Delay, to.Delay)
	set(c, scenario.RestartAttempts, scenario.Count(from.MaxAttempts), scenario.Count(to.MaxAttempts))
	set(c, scenario.RestartWindow, from.Window, to.Window)
}

func (c *changes) rollout(name scenario.Text, flags scenario.Rollout) func(from, to spec.UpdateConfig) {
	return func(from, to spec.UpdateConfig) {
		if from.Monitor != nil && to.Monitor == nil {
			c.add(true, scenario.Empty.Is(name))
			from = spec.UpdateConfig{}
		}
		set(c, flags.Parallelism, scenario.Count(from.Parallelism), scenario.Count(to.Parallelism))
		set(c, flags.Delay, from.Delay, to.Delay)
		c.optional(flags.Monitor, from.Monitor, to.Monitor)
		set(c, flags.FailureAction, from.FailureAction, to.FailureAction)
		set(c, flags.FailureRatio, scenario.Ratio(from.MaxFailureRatio), scenario.Ratio(to.MaxFailureRatio))
		set(c, flags.Order, from.Order, to.Order)
	}
}

func (c *changes) optional(flag *scenario.Option[time.Duration], from, to *time.Duration) {
	if to != nil {
		c.add(from == nil || *from != *to, flag.Is(*to))
	}
}
