package translate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/spec"
)

// CheckServiceSpec refuses what the daemon does, before it asks the control plane.
func CheckServiceSpec(d ServiceSpec) error {
	task := d.TaskTemplate
	condition, endpointMode := orZero(task.RestartPolicy).Condition, orZero(d.EndpointSpec).Mode
	switch {
	case task.Runtime != "" && task.Runtime != swarm.RuntimeContainer:
		return invalid("unsupported runtime")
	case task.ContainerSpec == nil:
		return invalid("mismatched Runtime and *Spec fields")
	case !restartConditions.allows(condition):
		return invalid("invalid RestartCondition: %q", condition)
	case !endpointModes.allows(endpointMode):
		return invalid("invalid resolution mode: %q", endpointMode)
	case countModes(d.Mode) > 1:
		return invalid("must specify only one service mode")
	}
	return cmp.Or(
		checkUpdateConfig(orZero(d.UpdateConfig)),
		checkUpdateConfig(orZero(d.RollbackConfig)),
		checkSwap(orZero(task.Resources)),
		checkCredentials(task.ContainerSpec),
		checkConfigRefs(task.ContainerSpec.Configs),
		checkMountTypes(task.ContainerSpec.Mounts),
	)
}

// CheckRest refuses what the control plane would in the part of a spec that a
// target never sees. The spec must have passed [CheckServiceSpec].
func CheckRest(task swarm.TaskSpec) error {
	c := task.ContainerSpec
	return cmp.Or(
		checkLimits(orZero(orZero(task.Resources).Limits)),
		checkFileNames(c), checkCredentialConfig(c), checkTemplates(c), checkTargets(c.Mounts), checkHealthcheck(orZero(c.Healthcheck)),
	)
}

func countModes(mode swarm.ServiceMode) (count int) {
	for _, set := range []bool{mode.Replicated != nil, mode.Global != nil, mode.ReplicatedJob != nil, mode.GlobalJob != nil} {
		if set {
			count++
		}
	}
	return count
}

func checkUpdateConfig(c swarm.UpdateConfig) error {
	switch {
	case !failureActions.allows(c.FailureAction):
		return invalid("unrecognized update failure action %s", c.FailureAction)
	case !updateOrders.allows(c.Order):
		return invalid("unrecognized update order %s", c.Order)
	}
	return nil
}

func checkSwap(r swarm.ResourceRequirements) error {
	if r.SwapBytes != nil && orZero(r.Limits).MemoryBytes == 0 {
		return invalid("memory swap provided, but no memory-limit was set")
	}
	return nil
}

func checkCredentials(c *swarm.ContainerSpec) error {
	credentials := orZero(c.Privileges).CredentialSpec
	if credentials == nil {
		return nil
	}
	sources := []string{credentials.Config, credentials.File, credentials.Registry}
	sources = slices.DeleteFunc(sources, func(s string) bool { return s == "" })
	switch {
	case len(sources) == 0:
		return invalid(`invalid CredentialSpec: must either provide "file", "registry", or "config" for credential spec`)
	case len(sources) > 1:
		return invalid("invalid CredentialSpec: cannot specify more than one of config, file and registry credential specs")
	}
	return nil
}

func checkCredentialConfig(c *swarm.ContainerSpec) error {
	id := orZero(orZero(c.Privileges).CredentialSpec).Config
	forRuntime := func(ref *swarm.ConfigReference) bool { return ref.Runtime != nil && ref.ConfigID == id }
	if id == "" || slices.ContainsFunc(c.Configs, forRuntime) {
		return nil
	}
	return WriteRefusal(spec.InvalidArgument,
		"CredentialSpec references config '%s', but that config isn't in config references with RuntimeTarget", id)
}

func checkConfigRefs(refs []*swarm.ConfigReference) error {
	for _, ref := range refs {
		switch ref := orZero(ref); {
		case ref.File == nil && ref.Runtime == nil:
			return invalid("invalid config reference: either File or Runtime should be set")
		case ref.File != nil && ref.Runtime != nil:
			return invalid("invalid config reference: cannot specify both File and Runtime")
		}
	}
	return nil
}

func checkFileNames(c *swarm.ContainerSpec) error {
	const nameless = "malformed file %s reference, invalid target file name provided"
	for _, ref := range c.Secrets {
		if orZero(orZero(ref).File).Name == "" {
			return WriteRefusal(spec.InvalidArgument, nameless, spec.KindSecret)
		}
	}
	for _, ref := range c.Configs {
		if file := orZero(ref).File; file != nil && file.Name == "" {
			return WriteRefusal(spec.InvalidArgument, nameless, spec.KindConfig)
		}
	}
	return nil
}

var mountTypes = []mount.Type{"", mount.TypeBind, mount.TypeVolume, mount.TypeTmpfs, mount.TypeNamedPipe, mount.TypeCluster}

func checkMountTypes(mounts []mount.Mount) error {
	for _, m := range mounts {
		switch propagation := orZero(m.BindOptions).Propagation; {
		case !slices.Contains(mountTypes, m.Type):
			return invalid("invalid MountType: %q", m.Type)
		case propagation != "" && !slices.Contains(mount.Propagations, propagation):
			return invalid("invalid MountPropagation: %q", propagation)
		}
	}
	return nil
}

func checkTargets(mounts []mount.Mount) error {
	targets := map[string]bool{}
	for _, m := range mounts {
		target, _ := expand(m.Target) // It has been checked.
		if targets[target] {
			return WriteRefusal(spec.InvalidArgument, "ContainerSpec: duplicate mount point: %s", target)
		}
		targets[target] = true
	}
	return nil
}

func checkHealthcheck(c container.HealthConfig) error {
	names := []string{"Interval", "Timeout", "StartPeriod", "StartInterval"}
	for i, period := range []time.Duration{c.Interval, c.Timeout, c.StartPeriod, c.StartInterval} {
		if period != 0 && period < container.MinimumDuration {
			return WriteRefusal(spec.InvalidArgument, "ContainerSpec: %s in HealthConfig cannot be less than %s", names[i], container.MinimumDuration)
		}
	}
	if c.Retries < 0 {
		return WriteRefusal(spec.InvalidArgument, "ContainerSpec: Retries in HealthConfig cannot be negative")
	}
	return nil
}

func checkLimits(limits swarm.Limit) error {
	if problem := ResourceProblem(spec.Resources{NanoCPUs: limits.NanoCPUs, Memory: limits.MemoryBytes}); problem != "" {
		return WriteRefusal(spec.InvalidArgument, "%s", problem)
	}
	return nil
}

// ResourceProblem says in Docker's words why a limit or reservation is too
// small, if it is.
func ResourceProblem(r spec.Resources) string {
	switch {
	case r.NanoCPUs != 0 && r.NanoCPUs < spec.LeastNanoCPUs:
		return fmt.Sprintf("invalid cpu value %g: Must be at least 0.001", float64(r.NanoCPUs)/1e9)
	case r.Memory != 0 && r.Memory < spec.LeastMemory:
		return fmt.Sprintf("invalid memory value %d: Must be at least 4MiB", r.Memory)
	}
	return ""
}
