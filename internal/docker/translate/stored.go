package translate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client/pkg/versions"
)

// Tasks are replaced when the spec that the manager stores changes. The daemon
// does not pass on all that a client sends, so what it drops replaces nothing.

// ForVersion drops the fields that a version of the API does not have. It
// modifies what the spec points to.
func ForVersion(d ServiceSpec, version string) ServiceSpec {
	before := func(since string) bool { return versions.LessThan(version, since) }
	task := &d.TaskTemplate
	c, resources := cmp.Or(task.ContainerSpec, &swarm.ContainerSpec{}), cmp.Or(task.Resources, &swarm.ResourceRequirements{})
	if before("1.52") {
		resources.SwapBytes, resources.MemorySwappiness = nil, nil
	}
	if before("1.46") {
		c.OomScoreAdj = 0
		for _, m := range c.Mounts {
			cmp.Or(m.TmpfsOptions, &mount.TmpfsOptions{}).Options = nil
		}
	}
	if before("1.44") {
		privileges := cmp.Or(c.Privileges, &swarm.Privileges{})
		privileges.Seccomp, privileges.AppArmor, privileges.NoNewPrivileges = nil, nil, false
		cmp.Or(c.Healthcheck, &container.HealthConfig{}).StartInterval = 0
		if len(task.Networks) == 0 {
			task.Networks = d.Networks
		}
	}
	d.Networks = nil
	return d
}

// AsStored is a spec as the daemon passes it on. It modifies what the spec points to.
func AsStored(d ServiceSpec) ServiceSpec {
	task := &d.TaskTemplate
	task.PluginSpec, task.NetworkAttachmentSpec = nil, nil
	c := task.ContainerSpec
	if c == nil {
		return d
	}
	switch {
	case c.Isolation.IsHyperV():
		c.Isolation = container.IsolationHyperV
	case c.Isolation.IsProcess():
		c.Isolation = container.IsolationProcess
	default:
		c.Isolation = container.IsolationDefault
	}
	c.Mounts = each(c.Mounts, storedMount)
	if seccomp := orZero(c.Privileges).Seccomp; seccomp != nil {
		seccomp.Mode = knownOrFirst(seccomp.Mode, swarm.SeccompModeDefault, swarm.SeccompModeUnconfined, swarm.SeccompModeCustom)
	}
	if apparmor := orZero(c.Privileges).AppArmor; apparmor != nil {
		apparmor.Mode = knownOrFirst(apparmor.Mode, swarm.AppArmorModeDefault, swarm.AppArmorModeDisabled)
	}
	if reserved := orZero(task.Resources).Reservations; reserved != nil {
		for i, r := range reserved.GenericResources {
			if r.DiscreteResourceSpec != nil {
				reserved.GenericResources[i].NamedResourceSpec = nil
			}
		}
	}
	return d
}

func knownOrFirst[W ~string](word W, known ...W) W { return known[max(0, slices.Index(known, word))] }

func storedMount(m mount.Mount) mount.Mount {
	m.Type = cmp.Or(mount.Type(strings.ToLower(string(m.Type))), mount.TypeBind)
	m.Consistency, m.ImageOptions, m.ClusterOptions = "", nil, nil
	bind := orZero(m.BindOptions)
	m.BindOptions = nil
	if bind.Propagation != "" || bind.NonRecursive {
		propagation := mount.Propagation(strings.ToLower(string(bind.Propagation)))
		m.BindOptions = &mount.BindOptions{Propagation: cmp.Or(propagation, mount.PropagationRPrivate), NonRecursive: bind.NonRecursive}
	}
	return m
}
