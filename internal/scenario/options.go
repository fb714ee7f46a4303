package scenario

import (
	"net/netip"
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// Option is a flag or operand whose values have type T. Its methods take a
// pointer, which halves the code that is compiled for each T.
type Option[T Value] struct{ *option }

type option struct {
	name string
	// short is Docker's one-letter spelling, if it has one.
	short string
	// parse is nil for a flag that takes no value.
	parse func(string) (Value, error)
	// instead gives the option that reads a value of another shape, or nil.
	instead func(string) *option
	// choices lists the values of an enumeration.
	choices []string
	// least is the lowest value of a [Count].
	least Count
	// boolean marks a flag that is true unless =false follows it.
	boolean bool
	// ignored marks a flag of Docker's that decides nothing here.
	ignored bool
	// adds marks a flag that adds to a list, and so ends in -add on an update.
	adds bool
	// refers is the kind of object that the value names.
	refers spec.Kind
	needs  need
	// edit is the flag's effect on a service's spec.
	edit func(*spec.ServiceSpec, Value, Resolver)
}

type anyOption interface{ untyped() *option }

func (o *option) untyped() *option { return o }

func options(typed ...anyOption) []*option {
	all := make([]*option, len(typed))
	for i, o := range typed {
		all[i] = o.untyped()
	}
	return all
}

// Is gives the option a value.
func (o *Option[T]) Is(value T) Arg { return Arg{o.option, value} }

// In reports whether the option is given.
func (o *Option[T]) In(args Args) bool {
	return slices.ContainsFunc(args, func(a Arg) bool { return a.option == o.option })
}

// Of is the value of arg, if it is this option.
func (o *Option[T]) Of(arg Arg) (T, bool) {
	value, ok := arg.value.(T)
	return value, ok && arg.option == o.option
}

// Or is the option's last value, or fallback if it is not given.
func (o *Option[T]) Or(args Args, fallback T) T {
	for _, arg := range args {
		if value, ok := o.Of(arg); ok {
			fallback = value
		}
	}
	return fallback
}

// Get is the option's last value, or the zero value.
func (o *Option[T]) Get(args Args) T {
	var zero T
	return o.Or(args, zero)
}

// Dropped is a copy of the arguments without the option.
func (o *Option[T]) Dropped(args Args) Args {
	return slices.DeleteFunc(slices.Clone(args), func(arg Arg) bool { return arg.option == o.option })
}

func (o *Option[T]) needing(n need) *Option[T] {
	o.needs |= n
	return o
}

func (o *Option[T]) or(short string) *Option[T] {
	o.short = short
	return o
}

func (o *Option[T]) listed() *Option[T] {
	o.adds = true
	return o
}

func (o *Option[T]) naming(kind spec.Kind) *Option[T] {
	o.refers = kind
	return o
}

// Limits on what a scenario may say.
const (
	MaxClients     = 256
	MaxFileSize    = 1 << 20
	MaxSteps       = 10_000
	maxNodes       = 1000
	maxPayload     = 2 << 20
	maxPortRange   = 4096
	maxCostlyFlags = 1000
	maxTimes       = 10_000
	MaxAdvance     = 1000 * time.Hour
	unbounded      = 1<<64 - 1
)

// The cluster's settings.
var (
	Pool          = valued("default-addr-pool", parsePrefix)
	SubnetBits    = counted("default-addr-pool-mask-length", 8, 30)
	HistoryLimit  = counted("task-history-limit", 1, 1000)
	IngressSubnet = valued("ingress-subnet", parsePrefix)
	NoIngress     = toggle("no-ingress")
	Nodes         = counted("nodes", 0, maxNodes)
	Managers      = counted("managers", 0, maxNodes)
	NoStreams     = toggle("no-streams")
	FreeRunning   = toggle("concurrent").needing(needConcurrent)
	Seed          = counted("seed", 0, unbounded)
)

// DefaultLogDriver is a flag of "swarm update". An empty name unsets it.
var DefaultLogDriver = valued("log-driver", parseLogDriver)

// What a cluster has where its settings are silent.
const (
	DefaultSubnetBits   = 24
	DefaultHistoryLimit = 5
	DefaultNodes        = 1
)

// DefaultSize is that of a secret or config whose step gives none.
const DefaultSize = 24

// DefaultPool is Swarm's own address pool.
var DefaultPool = netip.MustParsePrefix("10.0.0.0/8")

// DefaultCluster has all of Swarm's own settings.
var DefaultCluster = spec.ClusterConfig{Pool: DefaultPool, SubnetBits: DefaultSubnetBits, HistoryLimit: DefaultHistoryLimit}

// Flags of writes.
var (
	LoseReply = toggle("lose-reply")
	Version   = oneOf("version", StaleVersion, FutureVersion, NoVersion).needing(needAPI)
	Force     = toggle("force").or("f").editing(func(s *spec.ServiceSpec, _ Set) { s.Task.ForceUpdate++ })
)

// Values of [Version].
const (
	StaleVersion  Text = "stale"
	FutureVersion Text = "future"
	NoVersion     Text = "none"
)

// Flags and operands of nodes, agents and tasks.
var (
	Availability = oneOf("availability", spec.Active, spec.Pause, spec.Drain)
	Node         = valued("node", parseText).naming(spec.KindNode)
	From         = valued("from", parseText).naming(spec.KindNode)
	Old          = toggle("old")
	State        = oneOf("state", upTo(spec.TaskOrphaned)...)
	Behaviour    = oneOf("behaviour", Obey, SlowStart, SlowStop, Failing)
)

// Values of [Behaviour].
const (
	Obey      Text = "obey"
	SlowStart Text = "slow-start"
	SlowStop  Text = "slow-stop"
	Failing   Text = "failing"
)

// Flags of secrets, configs and drivers.
var (
	Size       = counted("size", 0, maxPayload)
	Driver     = valued("driver", parseText).or("d").needing(needDrivers)
	DoNotReuse = toggle("do-not-reuse")
	Fail       = toggle("fail")
	PerTask    = toggle("per-task").needing(ability(spec.TaskSecrets))
)

// Flags and operands of time and faults.
var (
	Rounds = counted("rounds", 0, maxTimes)
	Time   = valued("duration", parseAdvance)
	Times  = counted("count", 1, maxTimes)
	Choice = counted("choice", 0, 1<<32-1)
	Skip   = counted("skip", 0, maxTimes)
)

// Flags and operands of expectations.
var (
	Outcome = oneOf("outcome", Accepted, Refused, Text(spec.InvalidArgument), Text(spec.NotFound),
		Text(spec.AlreadyExists), Text(spec.FailedPrecondition), Text(spec.PermissionDenied),
		Text(spec.Unimplemented), Text(spec.OutOfSequence), Text(spec.Unavailable))
	Rule        = valued("rule", parseRule)
	UpdateState = oneOf("update-state", upTo(spec.RollbackCompleted)...).needing(needUpdate)
	Running     = counted("running", 0, unbounded).needing(needSlots | needTasks)
	Completed   = counted("completed", 0, unbounded).needing(needSlots | needTasks)
	Desired     = oneOf("desired", upTo(spec.TaskOrphaned)...)
	Waiting     = valued("waiting", parseText)
)

// Values of [Outcome], besides the codes of refusals.
const (
	Accepted Text = "accepted"
	Refused  Text = "refused"
)

func upTo[E ~uint8](last E) []E {
	all := make([]E, 0, last+1)
	for e := range last + 1 {
		all = append(all, e)
	}
	return all
}
