package scenario

import (
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

func (c *changes) service(from, to *serviceSpec) {
	set(c, Image, Text(from.Task.Image), Text(to.Task.Image))
	set(c, Mode, from.Mode, to.Mode)
	switch newMode := from.Mode != to.Mode; to.Mode {
	case spec.Replicated:
		set(c, Replicas, Count(from.Replicas), Count(to.Replicas))
	case spec.ReplicatedJob:
		c.add(newMode || from.Completions != to.Completions, Replicas.Is(Count(to.Completions)))
		c.add(newMode || from.MaxConcurrent != to.MaxConcurrent, MaxConcurrent.Is(Count(to.MaxConcurrent)))
	}
	c.labels(Label, LabelDrop, from.Labels, to.Labels)

	block(c, EndpointBlock, from.Endpoint, to.Endpoint, spec.EndpointSpec{}, c.endpoint)
	c.networks(Network, NetworkAgain, NetworkDrop, from.Task.Networks, to.Task.Networks)
	c.networks(LegacyNetwork, LegacyNetwork, LegacyNetworkDrop, from.LegacyNetworks, to.LegacyNetworks)
	c.files(&from.Task, &to.Task)
	changeList(c, from.Task.Mounts, to.Task.Mounts, func(m spec.Mount) (add, drop Arg) {
		return Mounted.Is(Mount(m)), MountDrop.Is(Text(m.Target))
	})
	block(c, PlacementBlock, from.Task.Placement, to.Task.Placement, spec.Placement{}, c.placement)
	set(c, ReserveCPU, CPUs(from.Task.Reservations.NanoCPUs), CPUs(to.Task.Reservations.NanoCPUs))
	set(c, ReserveMemory, Bytes(from.Task.Reservations.Memory), Bytes(to.Task.Reservations.Memory))

	changeList(c, from.Task.Generic, to.Task.Generic, func(r spec.GenericResource) (add, drop Arg) {
		return ReserveGeneric.Is(Generic(r)), ReserveGenericDrop.Is(Text(r.Kind))
	})
	changeList(c, from.Task.VolumeDrivers, to.Task.VolumeDrivers, func(name string) (add, drop Arg) {
		return NeededVolumeDriver.Is(Text(name)), NeededVolumeDriverDrop.Is(Text(name))
	})

	block(c, RestartBlock, from.Task.Restart, to.Task.Restart, spec.RestartPolicy{Condition: spec.RestartAny}, c.restart)
	block(c, UpdateBlock, from.Update, to.Update, spec.UpdateConfig{Parallelism: 1}, c.rollout(UpdateBlock, Update))
	block(c, RollbackBlock, from.Rollback, to.Rollback, spec.UpdateConfig{Parallelism: 1}, c.rollout(RollbackBlock, Rollback))

	// These flags write the opaque value too, so that comes after them.
	before := len(c.args)
	set(c, LogDriver, Text(from.Task.LogDriver), Text(to.Task.LogDriver))
	c.optional(StopGrace, from.Task.StopGrace, to.Task.StopGrace)
	c.add(from.Task.StopGrace != nil && to.Task.StopGrace == nil, Absent.Is(StopGraceBlock))
	c.add(len(c.args) > before || from.Task.Opaque != to.Task.Opaque, Opaque.Is(Text(to.Task.Opaque)))
}

// block changes an optional block. Fresh is what a flag makes of an absent one.
func block[B any](c *changes, name Text, from, to *B, fresh B, change func(from, to B)) {
	switch before := len(c.args); {
	case to == nil:
		c.add(from != nil, Absent.Is(name))
	case from != nil:
		change(*from, *to)
	default:
		// If no flag differs from the defaults, none would bring the block about.
		if change(fresh, *to); len(c.args) == before {
			c.add(true, Empty.Is(name))
			change(*new(B), *to)
		}
	}
}

// changeList turns one list into another. It keeps the elements that are in
// order at the front, unless a flag that drops another would drop one of them too.
func changeList[E any](c *changes, from, to []E, flags func(E) (add, drop Arg)) {
	type key struct {
		option *option
		value  string
	}
	keyOf := func(a Arg) key { return key{a.option, a.value.String()} }
	var drops Args
	kept, isKept := 0, map[key]bool{}
	for _, e := range from {
		add, drop := flags(e)
		if kept < len(to) {
			if next, _ := flags(to[kept]); keyOf(next) == keyOf(add) {
				kept, isKept[keyOf(drop)] = kept+1, true
				continue
			}
		}
		drops = append(drops, drop)
	}
	if slices.ContainsFunc(drops, func(drop Arg) bool { return isKept[keyOf(drop)] }) {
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
	set(c, EndpointMode, from.Mode, to.Mode)
	changeList(c, from.Ports, to.Ports, func(p spec.Port) (add, drop Arg) {
		return Publish.Is(Port(p)), PublishDrop.Is(Port(p).bare())
	})
}

func (c *changes) networks(add, again *Option[Attachment], drop *Option[Text], from, to []spec.NetworkRef) {
	name := func(r spec.NetworkRef) string {
		return c.name(spec.Ref{Kind: spec.KindNetwork, ID: spec.ID(r.Network)})
	}
	start := len(c.args)
	changeList(c, from, to, func(r spec.NetworkRef) (Arg, Arg) {
		return add.Is(Attachment{name(r), r.Aliases, r.Address}), drop.Is(Text(name(r)))
	})
	// The flags end with those that add, one for each of the last networks.
	for i, j := len(c.args)-1, len(to)-1; i >= start && c.args[i].option == add.option; i, j = i-1, j-1 {
		if slices.ContainsFunc(to[:j], func(r spec.NetworkRef) bool { return r.Network == to[j].Network }) {
			c.args[i].option = again.option
		}
	}
}

func (c *changes) files(from, to *spec.TaskSpec) {
	file := func(source, target string) File {
		if target == source {
			target = ""
		}
		return File{source, target}
	}
	changeList(c, from.Secrets, to.Secrets, func(r spec.SecretRef) (add, drop Arg) {
		return Secret.Is(file(r.Name, r.File)), SecretDrop.Is(Text(r.Name))
	})
	changeList(c, from.Configs, to.Configs, func(r spec.ConfigRef) (add, drop Arg) {
		return Config.Is(file(r.Name, r.File)), ConfigDrop.Is(Text(r.Name))
	})
	changeList(c, from.Resources, to.Resources, func(r spec.Ref) (add, drop Arg) {
		name := Text(c.name(r))
		if r.Kind == spec.KindConfig {
			return ConfigResource.Is(name), ConfigResourceDrop.Is(name)
		}
		return SecretResource.Is(name), SecretResourceDrop.Is(name)
	})
}

func (c *changes) placement(from, to spec.Placement) {
	changeList(c, from.Constraints, to.Constraints, func(s string) (add, drop Arg) {
		return Constraint.Is(Text(s)), ConstraintDrop.Is(Text(s))
	})
	changeList(c, from.Spread, to.Spread, func(s string) (add, drop Arg) {
		return Spread.Is(Preference(s)), SpreadDrop.Is(Preference(s))
	})
	changeList(c, from.Platforms, to.Platforms, func(p spec.Platform) (add, drop Arg) {
		return OnPlatform.Is(Platform(p)), OnPlatformDrop.Is(Platform(p))
	})
	set(c, MaxPerNode, Count(from.MaxPerNode), Count(to.MaxPerNode))
}

func (c *changes) restart(from, to spec.RestartPolicy) {
	// No flag unsets a single field.
	if from.Delay != nil && to.Delay == nil {
		c.add(true, Empty.Is(RestartBlock))
		from = spec.RestartPolicy{}
	}
	set(c, RestartCondition, from.Condition, to.Condition)
	c.optional(RestartDelay, from.Delay, to.Delay)
	set(c, RestartAttempts, Count(from.MaxAttempts), Count(to.MaxAttempts))
	set(c, RestartWindow, from.Window, to.Window)
}

func (c *changes) rollout(name Text, flags Rollout) func(from, to spec.UpdateConfig) {
	return func(from, to spec.UpdateConfig) {
		if from.Monitor != nil && to.Monitor == nil {
			c.add(true, Empty.Is(name))
			from = spec.UpdateConfig{}
		}
		set(c, flags.Parallelism, Count(from.Parallelism), Count(to.Parallelism))
		set(c, flags.Delay, from.Delay, to.Delay)
		c.optional(flags.Monitor, from.Monitor, to.Monitor)
		set(c, flags.FailureAction, from.FailureAction, to.FailureAction)
		set(c, flags.FailureRatio, Ratio(from.MaxFailureRatio), Ratio(to.MaxFailureRatio))
		set(c, flags.Order, from.Order, to.Order)
	}
}

func (c *changes) optional(flag *Option[time.Duration], from, to *time.Duration) {
	if to != nil {
		c.add(from == nil || *from != *to, flag.Is(*to))
	}
}
