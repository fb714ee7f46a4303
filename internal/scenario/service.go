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
	EndpointBlock Text = "endpoint"
	RestartBlock  Text = "restart"
	UpdateBlock   Text = "update"
	RollbackBlock Text = "rollback"
)

type serviceSpec = spec.ServiceSpec

// Flags that set one field of a service.
var (
	Rename   = valued("name", parseText).needing(needAPI).editing(func(s *serviceSpec, v Text) { s.Name = string(v) })
	Image    = valued("image", parseText).editing(func(s *serviceSpec, v Text) { s.Task.Image = string(v) })
	Replicas = counted("replicas", 0, unbounded).editing(func(s *serviceSpec, v Count) { s.Replicas = uint64(v) })
	Mode     = oneOf("mode", spec.Replicated, spec.Global, spec.NoMode).
			editing(func(s *serviceSpec, v spec.ServiceMode) { s.Mode = v })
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

// Flags that add to a service's lists, and remove from them.
var (
	Label = valued("label", parseText).adding("", func(s *serviceSpec, v Text, _ Resolver) {
		s.Labels = withLabel(s.Labels, v)
	})
	LabelDrop = valued("label-rm", parseText).editing(func(s *serviceSpec, key Text) {
		s.Labels = maps.Clone(s.Labels)
		delete(s.Labels, string(key))
	})

	Publish = valued("publish", parsePort).adding("", func(s *serviceSpec, v Port, _ Resolver) {
		endpoint := own(&s.Endpoint, spec.EndpointSpec{})
		endpoint.Ports = with(endpoint.Ports, spec.Port(v))
	})
	PublishRange = valued("publish-range", parsePortRange).needing(needPorts).editing(func(s *serviceSpec, v PortRange) {
		endpoint := own(&s.Endpoint, spec.EndpointSpec{})
		endpoint.Ports = slices.Clip(endpoint.Ports)
		for n := v.First; n <= v.Last; n++ {
			endpoint.Ports = append(endpoint.Ports, spec.Port{Target: n, Published: n})
		}
	})
	PublishDrop = valued("publish-rm", parsePort).editing(func(s *serviceSpec, v Port) {
		if s.Endpoint != nil {
			endpoint := own(&s.Endpoint, spec.EndpointSpec{})
			endpoint.Ports = without(endpoint.Ports, v.matches)
		}
	})

	Network           = networkAddition("network", taskNetworks)
	NetworkDrop       = networkRemoval("network", taskNetworks)
	LegacyNetwork     = networkAddition("legacy-network", legacyNetworks)
	LegacyNetworkDrop = networkRemoval("legacy-network", legacyNetworks)

	Secret = valued("secret", parseMount).adding(spec.KindSecret, func(s *serviceSpec, v Mount, id Resolver) {
		ref := spec.SecretRef{Secret: spec.SecretID(id(spec.KindSecret, v.Source)), Name: v.Source, File: v.File()}
		s.Task.Secrets = with(s.Task.Secrets, ref)
	})
	SecretDrop = removal("secret", spec.KindSecret, func(s *serviceSpec, id spec.ID) {
		s.Task.Secrets = without(s.Task.Secrets, func(r spec.SecretRef) bool { return spec.ID(r.Secret) == id })
	})
	Config = valued("config", parseMount).adding(spec.KindConfig, func(s *serviceSpec, v Mount, id Resolver) {
		ref := spec.ConfigRef{Config: spec.ConfigID(id(spec.KindConfig, v.Source)), Name: v.Source, File: v.File()}
		s.Task.Configs = with(s.Task.Configs, ref)
	})
	ConfigDrop = removal("config", spec.KindConfig, func(s *serviceSpec, id spec.ID) {
		s.Task.Configs = without(s.Task.Configs, func(r spec.ConfigRef) bool { return spec.ID(r.Config) == id })
	})

	SecretResource     = resourceAddition(spec.KindSecret)
	SecretResourceDrop = resourceRemoval(spec.KindSecret)
	ConfigResource     = resourceAddition(spec.KindConfig)
	ConfigResourceDrop = resourceRemoval(spec.KindConfig)
)

var (
	createFlags = slices.Concat(
		options(Image, Replicas, Mode, EndpointMode, Label, Publish, PublishRange, Network, LegacyNetwork, Secret, Config,
			SecretResource, ConfigResource, RestartCondition, RestartDelay, RestartAttempts, RestartWindow, Absent, Empty),
		Update.all(), Rollback.all())
	updateFlags = slices.Concat(createFlags,
		options(Rename, Force, Version, LabelDrop, PublishDrop, NetworkDrop, LegacyNetworkDrop,
			SecretDrop, ConfigDrop, SecretResourceDrop, ConfigResourceDrop))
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

// Service applies the flags to a spec, in order. The result shares what it
// left alone with base, and base is not modified.
func (a Args) Service(base spec.ServiceSpec, resolve Resolver) *spec.ServiceSpec {
	for _, arg := range a {
		if arg.option.edit != nil {
			arg.option.edit(&base, arg.value, resolve)
		}
	}
	if base.Mode != spec.Replicated {
		base.Replicas = 0
	}
	return &base
}

// Rollout is the flags of an update or rollback block.
type Rollout struct {
	Parallelism   Option[Count]
	Delay         Option[time.Duration]
	Monitor       Option[time.Duration]
	FailureAction Option[spec.FailureAction]
	FailureRatio  Option[Ratio]
	Order         Option[spec.UpdateOrder]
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

func restart(s *serviceSpec) *spec.RestartPolicy {
	return own(&s.Task.Restart, spec.RestartPolicy{Condition: spec.RestartAny})
}

func blockFlag(name string, present bool) Option[Text] {
	return oneOf(name, EndpointBlock, RestartBlock, UpdateBlock, RollbackBlock).editing(func(s *serviceSpec, block Text) {
		switch block {
		case EndpointBlock:
			blank(&s.Endpoint, present)
		case RestartBlock:
			blank(&s.Task.Restart, present)
		case UpdateBlock:
			blank(&s.Update, present)
		case RollbackBlock:
			blank(&s.Rollback, present)
		}
	})
}

type networkList func(*serviceSpec) *[]spec.NetworkRef

func taskNetworks(s *serviceSpec) *[]spec.NetworkRef   { return &s.Task.Networks }
func legacyNetworks(s *serviceSpec) *[]spec.NetworkRef { return &s.LegacyNetworks }

func (list networkList) drop(s *serviceSpec, id spec.ID) {
	*list(s) = without(*list(s), func(r spec.NetworkRef) bool { return spec.ID(r.Network) == id })
}

func networkAddition(name string, list networkList) Option[Attachment] {
	return valued(name, parseAttachment).adding(spec.KindNetwork, func(s *serviceSpec, v Attachment, resolve Resolver) {
		// As in Docker's client, a service is never on one network twice.
		id := resolve(spec.KindNetwork, v.Network)
		list.drop(s, id)
		*list(s) = append(*list(s), spec.NetworkRef{Network: spec.NetworkID(id), Aliases: v.Aliases, Address: v.Address})
	})
}

func networkRemoval(name string, list networkList) Option[Text] {
	return removal(name, spec.KindNetwork, list.drop)
}

func resourceAddition(kind spec.Kind) Option[Text] {
	return valued(string(kind)+"-resource", parseText).adding(kind, func(s *serviceSpec, v Text, id Resolver) {
		s.Task.Resources = with(s.Task.Resources, spec.Ref{Kind: kind, ID: id(kind, string(v))})
	})
}

func resourceRemoval(kind spec.Kind) Option[Text] {
	return removal(string(kind)+"-resource", kind, func(s *serviceSpec, id spec.ID) {
		s.Task.Resources = without(s.Task.Resources, func(r spec.Ref) bool { return r == spec.Ref{Kind: kind, ID: id} })
	})
}

func removal(name string, kind spec.Kind, remove func(*serviceSpec, spec.ID)) Option[Text] {
	o := valued(name+"-rm", parseText).naming(kind)
	o.edit = func(s *serviceSpec, v Value, id Resolver) { remove(s, id(kind, v.String())) }
	return o
}

func (o Option[T]) editing(edit func(*serviceSpec, T)) Option[T] {
	o.edit = func(s *serviceSpec, v Value, _ Resolver) { edit(s, v.(T)) }
	return o
}

func (o Option[T]) adding(kind spec.Kind, add func(*serviceSpec, T, Resolver)) Option[T] {
	o.adds = true
	o.edit = func(s *serviceSpec, v Value, id Resolver) { add(s, v.(T), id) }
	return o.naming(kind)
}

// matches says whether --publish-rm removes a port. As in Docker, target,
// protocol and mode must agree; a number or name narrows it further.
func (p Port) matches(o spec.Port) bool {
	return p.Target == o.Target && p.Protocol == o.Protocol && p.Mode == o.Mode &&
		(p.Published == 0 || p.Published == o.Published) && (p.Name == "" || p.Name == o.Name)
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

func with[E any](list []E, e E) []E { return append(slices.Clip(list), e) }

func without[E any](list []E, drop func(E) bool) []E {
	return slices.DeleteFunc(slices.Clone(list), drop)
}

func withLabel(labels map[string]string, label Text) map[string]string {
	key, value, _ := strings.Cut(string(label), "=")
	all := make(map[string]string, len(labels)+1)
	maps.Copy(all, labels)
	all[key] = value
	return all
}
