package scenario

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// Resolver gives the ID that a name stands for.
type Resolver func(spec.Kind, string) spec.ID

// Images that mean something to the agents, whatever their tag. Any other runs.
const (
	DefaultImage Text = "app"
	// BrokenImage is rejected before it runs.
	BrokenImage Text = "broken"
	// CrashingImage runs, and then fails.
	CrashingImage Text = "crashing"
	// ExitingImage runs, and then completes.
	ExitingImage Text = "exiting"
)

// Fate is the state in which an agent leaves a task of the image.
func Fate(image string) spec.TaskState {
	switch name, _, _ := strings.Cut(image, ":"); Text(name) {
	case BrokenImage:
		return spec.TaskRejected
	case CrashingImage:
		return spec.TaskFailed
	case ExitingImage:
		return spec.TaskComplete
	}
	return spec.TaskRunning
}

// The optional blocks of a service's spec: values of [Absent] and [Empty].
const (
	EndpointBlock  Text = "endpoint"
	RestartBlock   Text = "restart"
	UpdateBlock    Text = "update"
	RollbackBlock  Text = "rollback"
	PlacementBlock Text = "placement"
	StopGraceBlock Text = "stop-grace-period"
)

type serviceSpec = spec.ServiceSpec

// Flags that set one field of a service.
var (
	Rename   = valued("name", parseText).needing(needAPI).editing(func(s *serviceSpec, v Text) { s.Name = string(v) })
	Image    = valued("image", parseText).editing(func(s *serviceSpec, v Text) { s.Task.Image = string(v) })
	Replicas = counted("replicas", 0, unbounded).editing(func(s *serviceSpec, v Count) { s.Replicas = uint64(v) })
	Mode     = oneOf("mode", spec.Replicated, spec.Global, spec.ReplicatedJob, spec.GlobalJob, spec.NoMode).
			editing(func(s *serviceSpec, v spec.ServiceMode) { s.Mode = v })
	MaxConcurrent = counted("max-concurrent", 0, unbounded).needing(needJobs).
			editing(func(s *serviceSpec, v Count) { s.MaxConcurrent = uint64(v) })
	EndpointMode = oneOf("endpoint-mode", spec.EndpointVIP, spec.EndpointDNSRR).
			editing(func(s *serviceSpec, v spec.EndpointMode) { own(&s.Endpoint, spec.EndpointSpec{}).Mode = v })

	RestartCondition = oneOf("restart-condition", upTo(spec.RestartAny)...).
				editing(func(s *serviceSpec, v spec.RestartCondition) { restart(s).Condition = v })
	RestartDelay = valued("restart-delay", parseDuration).
			editing(func(s *serviceSpec, v time.Duration) { restart(s).Delay = &v })
	RestartAttempts = counted("restart-max-attempts", 0, unbounded).
			editing(func(s *serviceSpec, v Count) { restart(s).MaxAttempts = uint64(v) })
	RestartWindow = valued("restart-window", parseDuration).
			editing(func(s *serviceSpec, v time.Duration) { restart(s).Window = v })

	Update   = rolloutFlags("update", func(s *serviceSpec) **spec.UpdateConfig { return &s.Update })
	Rollback = rolloutFlags("rollback", func(s *serviceSpec) **spec.UpdateConfig { return &s.Rollback })

	Absent = blockFlag("absent", false)
	Empty  = blockFlag("empty", true)
)

var (
	createFlags = slices.Concat(
		options(Image, Replicas, Mode, MaxConcurrent, EndpointMode, Label, Publish, PublishRange, Network, NetworkAgain,
			LegacyNetwork, Secret, Config, SecretResource, ConfigResource, Constraint, Spread, MaxPerNode, OnPlatform,
			ReserveCPU, ReserveMemory, ReserveGeneric, NeededVolumeDriver, Mounted,
			RestartCondition, RestartDelay, RestartAttempts, RestartWindow, Absent, Empty),
		Update.all(), Rollback.all(), opaqueFlags, ignoredByServices)
	updateFlags = slices.Concat(createFlags,
		options(Rename, Force, Version, LabelDrop, PublishDrop, NetworkDrop, LegacyNetworkDrop, SecretDrop, ConfigDrop,
			SecretResourceDrop, ConfigResourceDrop, ConstraintDrop, SpreadDrop, OnPlatformDrop, MountDrop,
			ReserveGenericDrop, NeededVolumeDriverDrop),
		opaqueRemovals)
)

// NewService is the spec that "service create" starts from. As in Docker's
// client, it has an explicit endpoint spec.
func NewService(name string) spec.ServiceSpec {
	return spec.ServiceSpec{
		Name: name, Mode: spec.Replicated, Replicas: 1,
		Task:     spec.TaskSpec{Image: string(DefaultImage)},
		Endpoint: &spec.EndpointSpec{},
	}
}

// Service applies the flags to a spec, in order. Base is not modified.
func (a Args) Service(base spec.ServiceSpec, resolve Resolver) *spec.ServiceSpec {
	if a.asDocker() {
		return a.clientService(base, resolve)
	}
	s := detached(base)
	a.dropReplacedMounts(s)
	for _, arg := range a {
		if arg.option.edit != nil {
			arg.option.edit(s, arg.value, resolve)
		}
	}
	a.size(s, base.Mode)
	return s
}

// size keeps the counts that the mode has. A job's replicas are its completions,
// and in a new job either count defaults to the other, as in Docker.
func (a Args) size(s *serviceSpec, was spec.ServiceMode) {
	switch {
	case s.Mode != spec.ReplicatedJob:
		s.Completions, s.MaxConcurrent = 0, 0
	case was == spec.ReplicatedJob:
		s.Completions = uint64(Replicas.Or(a, Count(s.Completions)))
	default:
		completions := Replicas.Or(a, MaxConcurrent.Or(a, 1))
		s.Completions, s.MaxConcurrent = uint64(completions), uint64(MaxConcurrent.Or(a, completions))
	}
	if s.Mode != spec.Replicated {
		s.Replicas = 0
	}
}

// detached copies a spec so that flags may append to its lists and write its labels.
func detached(s serviceSpec) *serviceSpec {
	task := &s.Task
	s.Labels, s.LegacyNetworks = maps.Clone(s.Labels), slices.Clip(s.LegacyNetworks)
	task.Networks, task.Resources, task.Mounts = slices.Clip(task.Networks), slices.Clip(task.Resources), slices.Clip(task.Mounts)
	task.Secrets, task.Configs = slices.Clip(task.Secrets), slices.Clip(task.Configs)
	if s.Endpoint != nil {
		s.Endpoint = &spec.EndpointSpec{Mode: s.Endpoint.Mode, Ports: slices.Clip(s.Endpoint.Ports)}
	}
	if task.Placement != nil {
		p := placement(&s)
		p.Constraints, p.Spread, p.Platforms = slices.Clip(p.Constraints), slices.Clip(p.Spread), slices.Clip(p.Platforms)
	}
	return &s
}

func restart(s *serviceSpec) *spec.RestartPolicy {
	return own(&s.Task.Restart, spec.RestartPolicy{Condition: spec.RestartAny})
}

func blockFlag(name string, present bool) *Option[Text] {
	return oneOf(name, EndpointBlock, RestartBlock, UpdateBlock, RollbackBlock, PlacementBlock, StopGraceBlock).editing(func(s *serviceSpec, block Text) {
		switch block {
		case EndpointBlock:
			blank(&s.Endpoint, present)
		case RestartBlock:
			blank(&s.Task.Restart, present)
		case UpdateBlock:
			blank(&s.Update, present)
		case RollbackBlock:
			blank(&s.Rollback, present)
		case PlacementBlock:
			blank(&s.Task.Placement, present)
		case StopGraceBlock:
			blank(&s.Task.StopGrace, present)
		}
	})
}

func (o *Option[T]) resolving(edit func(*serviceSpec, T, Resolver)) *Option[T] {
	o.edit = func(s *serviceSpec, v Value, id Resolver) { edit(s, v.(T), id) }
	return o
}

func (o *Option[T]) editing(edit func(*serviceSpec, T)) *Option[T] {
	return o.resolving(func(s *serviceSpec, v T, _ Resolver) { edit(s, v) })
}

func (o *Option[T]) adding(kind spec.Kind, add func(*serviceSpec, T, Resolver)) *Option[T] {
	return o.listed().naming(kind).resolving(add)
}

// own replaces a block with a copy that may be written, or with fresh if it is
// absent.
func own[B any](block **B, fresh B) *B {
	if *block != nil {
		fresh = **block
	}
	*block = &fresh
	return &fresh
}

func blank[B any](block **B, present bool) {
	*block = nil
	if present {
		*block = new(B)
	}
}

func without[E any](list []E, drop func(E) bool) []E {
	if !slices.ContainsFunc(list, drop) {
		return list
	}
	return slices.DeleteFunc(slices.Clone(list), drop)
}

// withLabel writes KEY=VALUE into a map that may be nil.
func withLabel(labels map[string]string, label Text) map[string]string {
	if labels == nil {
		labels = map[string]string{}
	}
	key, value, _ := strings.Cut(string(label), "=")
	labels[key] = value
	return labels
}

// Rollout is the flags of an update or rollback block.
type Rollout struct {
	Parallelism   *Option[Count]
	Delay         *Option[time.Duration]
	Monitor       *Option[time.Duration]
	FailureAction *Option[spec.FailureAction]
	FailureRatio  *Option[Ratio]
	Order         *Option[spec.UpdateOrder]
}

func rolloutFlags(prefix string, field func(*serviceSpec) **spec.UpdateConfig) Rollout {
	block := func(s *serviceSpec) *spec.UpdateConfig { return own(field(s), spec.UpdateConfig{Parallelism: 1}) }
	return Rollout{
		Parallelism: counted(prefix+"-parallelism", 0, unbounded).
			editing(func(s *serviceSpec, v Count) { block(s).Parallelism = uint64(v) }),
		Delay: valued(prefix+"-delay", parseDuration).
			editing(func(s *serviceSpec, v time.Duration) { block(s).Delay = v }),
		Monitor: valued(prefix+"-monitor", parseDuration).
			editing(func(s *serviceSpec, v time.Duration) { block(s).Monitor = &v }),
		FailureAction: oneOf(prefix+"-failure-action", upTo(spec.FailureRollback)...).
			editing(func(s *serviceSpec, v spec.FailureAction) { block(s).FailureAction = v }),
		FailureRatio: valued(prefix+"-max-failure-ratio", parseRatio).
			editing(func(s *serviceSpec, v Ratio) { block(s).MaxFailureRatio = float32(v) }),
		Order: oneOf(prefix+"-order", spec.StopFirst, spec.StartFirst).
			editing(func(s *serviceSpec, v spec.UpdateOrder) { block(s).Order = v }),
	}
}

func (r Rollout) all() []*option {
	return options(r.Parallelism, r.Delay, r.Monitor, r.FailureAction, r.FailureRatio, r.Order)
}
