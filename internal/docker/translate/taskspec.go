package translate

import (
	"cmp"
	"slices"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/spec"
)

// readKnown reads the parts of a task's spec that package spec has fields for.
func (t *Translator) readKnown(d swarm.TaskSpec) *spec.TaskSpec {
	c := orZero(d.ContainerSpec)
	reserved := orZero(orZero(d.Resources).Reservations)
	s := &spec.TaskSpec{
		Image:        c.Image,
		ForceUpdate:  d.ForceUpdate,
		Networks:     t.readNetworkRefs(d.Networks),
		Restart:      readRestart(d.RestartPolicy),
		Placement:    readPlacement(d.Placement),
		Reservations: spec.Resources{NanoCPUs: reserved.NanoCPUs, Memory: reserved.MemoryBytes},
		Secrets:      each(c.Secrets, t.readSecretRef),

		Generic:       readReserved(reserved.GenericResources),
		VolumeDrivers: readVolumeDrivers(c.Mounts),
		LogDriver:     orZero(d.LogDriver).Name,
		StopGrace:     c.StopGracePeriod,
		Container:     orZero(d.NetworkAttachmentSpec).ContainerID,
	}
	for _, ref := range c.Configs {
		// A config for the runtime is no file, but the node needs it all the same.
		if config := t.readConfigRef(ref); orZero(ref).Runtime != nil {
			s.Resources = append(s.Resources, spec.Ref{Kind: spec.KindConfig, ID: spec.ID(config.Config)})
		} else {
			s.Configs = append(s.Configs, config)
		}
	}
	for _, m := range c.Mounts {
		if isClusterMount(m) {
			s.Mounts = append(s.Mounts, readMount(m))
		}
	}
	return s
}

// writeKnown writes a spec over its rest. Of each list it leaves the rest's
// own, which has more detail, if that says the same.
func (t *Translator) writeKnown(s *spec.TaskSpec, rest swarm.TaskSpec) swarm.TaskSpec {
	was := t.readKnown(rest)
	d, c := rest, orZero(rest.ContainerSpec)
	d.ContainerSpec = &c
	c.Image, c.Isolation = s.Image, cmp.Or(c.Isolation, container.IsolationDefault)
	d.ForceUpdate, d.RestartPolicy, d.Placement = s.ForceUpdate, writeRestart(s.Restart), writePlacement(s.Placement)
	if d.RestartPolicy != nil {
		d.RestartPolicy.Window = cmp.Or(d.RestartPolicy.Window, orZero(rest.RestartPolicy).Window)
	}
	if !slices.EqualFunc(was.Networks, s.Networks, spec.NetworkRef.Equal) {
		d.Networks = each(s.Networks, t.writeNetworkRef)
	}
	if !slices.Equal(was.Secrets, s.Secrets) {
		c.Secrets = each(s.Secrets, t.writeSecretRef)
	}
	if !slices.Equal(was.Configs, s.Configs) {
		c.Configs = each(s.Configs, t.writeConfigRef)
	}
	if !slices.Equal(was.Mounts, s.Mounts) {
		c.Mounts = append(slices.DeleteFunc(slices.Clone(c.Mounts), isClusterMount), each(s.Mounts, writeMount)...)
	}
	if was.Reservations != s.Reservations || !slices.Equal(was.Generic, s.Generic) {
		d.Resources = new(orZero(d.Resources))
		d.Resources.Reservations = &swarm.Resources{
			NanoCPUs: s.Reservations.NanoCPUs, MemoryBytes: s.Reservations.Memory,
			GenericResources: each(s.Generic, writeGeneric),
		}
	}
	// A target may do without these three fields, so the rest has the last word.
	if was.VolumeDrivers == nil {
		c.Mounts = append(slices.Clip(c.Mounts), writeVolumeDrivers(s.VolumeDrivers)...)
	}
	if d.LogDriver == nil && s.LogDriver != "" {
		d.LogDriver = &swarm.Driver{Name: s.LogDriver}
	}
	c.StopGracePeriod = cmp.Or(c.StopGracePeriod, s.StopGrace)
	if s.Container != "" {
		d.NetworkAttachmentSpec = &swarm.NetworkAttachmentSpec{ContainerID: s.Container}
	}
	return d
}

func (t *Translator) readNetworkRefs(list []swarm.NetworkAttachmentConfig) (refs []spec.NetworkRef) {
	for _, d := range list {
		if !t.nodeLocal.get(d.Target) {
			refs = append(refs, spec.NetworkRef{Network: spec.NetworkID(t.ReadID(d.Target)), Aliases: d.Aliases})
		}
	}
	return refs
}

func (t *Translator) writeNetworkRef(ref spec.NetworkRef) swarm.NetworkAttachmentConfig {
	return swarm.NetworkAttachmentConfig{Target: writeID(t, spec.KindNetwork, ref.Network), Aliases: ref.Aliases}
}

// The owner and mode that Docker's client gives the file of a secret or config.
const (
	fileOwner = "0"
	fileMode  = 0o444
)

func (t *Translator) readSecretRef(ref *swarm.SecretReference) spec.SecretRef {
	d := orZero(ref)
	return spec.SecretRef{Secret: spec.SecretID(t.ReadID(d.SecretID)), Name: d.SecretName, File: orZero(d.File).Name}
}

func (t *Translator) writeSecretRef(ref spec.SecretRef) *swarm.SecretReference {
	return &swarm.SecretReference{
		SecretID: writeID(t, spec.KindSecret, ref.Secret), SecretName: ref.Name,
		File: &swarm.SecretReferenceFileTarget{Name: ref.File, UID: fileOwner, GID: fileOwner, Mode: fileMode},
	}
}

func (t *Translator) readConfigRef(ref *swarm.ConfigReference) spec.ConfigRef {
	d := orZero(ref)
	return spec.ConfigRef{Config: spec.ConfigID(t.ReadID(d.ConfigID)), Name: d.ConfigName, File: orZero(d.File).Name}
}

func (t *Translator) writeConfigRef(ref spec.ConfigRef) *swarm.ConfigReference {
	return &swarm.ConfigReference{
		ConfigID: writeID(t, spec.KindConfig, ref.Config), ConfigName: ref.Name,
		File: &swarm.ConfigReferenceFileTarget{Name: ref.File, UID: fileOwner, GID: fileOwner, Mode: fileMode},
	}
}

func isClusterMount(m mount.Mount) bool { return m.Type == mount.TypeCluster }

func readMount(m mount.Mount) spec.Mount {
	return spec.Mount{Source: m.Source, Target: m.Target, ReadOnly: m.ReadOnly}
}

func writeMount(m spec.Mount) mount.Mount {
	return mount.Mount{Type: mount.TypeCluster, Source: m.Source, Target: m.Target, ReadOnly: m.ReadOnly}
}

func readRestart(d *swarm.RestartPolicy) *spec.RestartPolicy {
	if d == nil {
		return nil
	}
	return &spec.RestartPolicy{
		Condition: restartConditions.read(cmp.Or(d.Condition, swarm.RestartPolicyConditionAny)),
		Delay:     d.Delay, MaxAttempts: orZero(d.MaxAttempts), Window: orZero(d.Window),
	}
}

func writeRestart(p *spec.RestartPolicy) *swarm.RestartPolicy {
	if p == nil {
		return nil
	}
	d := &swarm.RestartPolicy{Condition: restartConditions.write(p.Condition), Delay: p.Delay, MaxAttempts: new(p.MaxAttempts)}
	if p.Window != 0 {
		d.Window = new(p.Window)
	}
	return d
}

func readPlacement(d *swarm.Placement) *spec.Placement {
	if d == nil {
		return nil
	}
	p := &spec.Placement{Constraints: d.Constraints, MaxPerNode: d.MaxReplicas, Platforms: each(d.Platforms, readPlatform)}
	for _, preference := range d.Preferences {
		if preference.Spread != nil {
			p.Spread = append(p.Spread, preference.Spread.SpreadDescriptor)
		}
	}
	return p
}

func writePlacement(p *spec.Placement) *swarm.Placement {
	if p == nil {
		return nil
	}
	return &swarm.Placement{
		Constraints: p.Constraints, MaxReplicas: p.MaxPerNode, Platforms: each(p.Platforms, writePlatform),
		Preferences: each(p.Spread, func(label string) swarm.PlacementPreference {
			return swarm.PlacementPreference{Spread: &swarm.SpreadOver{SpreadDescriptor: label}}
		}),
	}
}

func readPlatform(d swarm.Platform) spec.Platform {
	return spec.Platform{OS: d.OS, Arch: d.Architecture}
}

func writePlatform(p spec.Platform) swarm.Platform {
	return swarm.Platform{OS: p.OS, Architecture: p.Arch}
}
