package spec

import (
	"net/netip"
	"time"
)

// RequestID pairs a reply, and any commit that it causes, with a request. It
// is never zero, and is not used twice between two resets.
type RequestID uint64

// Op is what a request asks for. Each value names the fields of [Request] that
// it reads.
type Op string

// Setting up.
const (
	// OpHello replies with a [Hello].
	OpHello Op = "hello"
	// OpReset (Cluster) discards everything and starts a cluster with a
	// running leader and no objects, at time and revision zero. With [Restore]
	// it may bring Objects, which the leader finds in its store.
	OpReset Op = "reset"
)

// The control API. It works while the leader's loops are stopped, too.
const (
	// OpCreate (Kind and its spec) replies with the new service, network,
	// secret, config or volume.
	OpCreate Op = "create"
	// OpGet (Kind, Object) replies with the object.
	OpGet Op = "get"
	// OpList (Kind, Filter) replies with all objects of a kind, or with those
	// that the filter lets through, as of one moment.
	OpList Op = "list"
	// OpUpdate (Kind, Object, Version, its spec, Rollback) replaces the spec
	// of a service, node or volume, and replies with the object as written.
	OpUpdate Op = "update"
	// OpRemove (Kind, Object, Force) removes anything but a task. Without
	// force a volume must have no publications, and may be only marked as
	// [Volume.Removing]. Outside [AreaMounts] its removal is always forced.
	OpRemove Op = "remove"
	// OpConfigure (Settings) replaces the cluster's settings. It is logged as a
	// commit with no changes.
	OpConfigure Op = "configure"
)

// The outside world. While the leader is stopped these may be refused as
// [Unavailable]. Their effect may be committed later, in the background.
const (
	// OpJoin (Node) makes a node ready, and creates it if it is new. It stays
	// ready, also under a new leader, until OpLose. A Description replaces the
	// node's, and a NodeSpec is what a new node starts with.
	OpJoin Op = "join"
	// OpLose (Node) makes a node down, as if its heartbeats had stopped, and
	// ends its stream. It stays down, also under a new leader, until OpJoin.
	OpLose Op = "lose"
	// OpReport (Node, Object, State, Error) is an agent's report on a task. One on
	// another node's task is refused; one that is stale, or on a task that
	// does not exist, is refused or ignored. An agent knows nothing of its own
	// tasks before they are assigned.
	OpReport Op = "report"
	// OpConnect (Node) opens a ready node's assignment stream, in place of any
	// that it has.
	OpConnect Op = "connect"
	// OpDisconnect (Node) drops the node's stream, if any. It stays ready.
	OpDisconnect Op = "disconnect"
	// OpDriver (Answer) sets what a secret driver answers.
	OpDriver Op = "driver"
	// OpPublish (Object, Info, Publications) is the volume controller's write:
	// it replaces those two fields of a volume, at once.
	OpPublish Op = "publish"
	// OpUnpublished (Node, Object) is an agent's word that it let go of a
	// volume, which moves from pending-node-unpublish to pending-unpublish.
	// In any other state it is refused or ignored.
	OpUnpublished Op = "unpublished"
	// OpAttach (Node, Container) is a ready node's request for an address for a
	// plain container. It makes, at once, a task that has no service.
	OpAttach Op = "attach"
	// OpDetach (Node, Object) is a ready node's word that a plain container is
	// gone. It deletes the container's task, at once.
	OpDetach Op = "detach"
)

// Time. The replies to these four, and only these, carry the notices not yet
// sent. The tester never has two of them in flight.
const (
	// OpPoll does nothing else.
	OpPoll Op = "poll"
	// OpStep (Choice) does a small part of the work that is due, so that the
	// next request lands in the middle of it. Choice picks which part.
	OpStep Op = "step"
	// OpSettle finishes all work that is due, messages to nodes included. It
	// may move the clock by up to a few seconds to flush batching timers, and
	// leaves longer ones running.
	OpSettle Op = "settle"
	// OpAdvance (Duration) moves the clock, firing each timer at its time, and
	// then settles.
	OpAdvance Op = "advance"
)

// Faults and nudges.
const (
	// OpTouch commits a change that no rule looks at, for systems that retry
	// only upon a commit. It is logged as a commit with no changes.
	OpTouch Op = "touch"
	// OpStop stops the leader's loops, which lose their memory, and ends all
	// streams. It does nothing if they are stopped.
	OpStop Op = "stop"
	// OpStart starts new loops on the same store, unless some are running.
	OpStart Op = "start"
	// OpFail (Skip, Count) lets Skip commits through, whoever makes them, and
	// fails the next Count. It replaces any earlier OpFail.
	OpFail Op = "fail"
)

// Request is one call. Fields that its [Op] does not read are left out.
type Request struct {
	ID RequestID `json:"id"`
	Op Op        `json:"op"`

	Cluster *ClusterConfig `json:"cluster,omitempty"`
	Objects []Object       `json:"objects,omitempty"`

	Kind    Kind    `json:"kind,omitempty"`
	Object  ID      `json:"object,omitempty"`
	Version Version `json:"version,omitempty"`
	// Rollback restores the service's previous spec. The spec that is sent
	// must be valid all the same.
	Rollback bool `json:"rollback,omitempty"`
	Force    bool `json:"force,omitempty"`

	Filter   *Filter   `json:"filter,omitempty"`
	Settings *Settings `json:"settings,omitempty"`

	Service  *ServiceSpec `json:"service,omitempty"`
	Network  *NetworkSpec `json:"network,omitempty"`
	NodeSpec *NodeSpec    `json:"node_spec,omitempty"`
	Secret   *SecretSpec  `json:"secret,omitempty"`
	Config   *ConfigSpec  `json:"config,omitempty"`
	Volume   *VolumeSpec  `json:"volume,omitempty"`

	Node         NodeID           `json:"node,omitempty"`
	Description  *NodeDescription `json:"description,omitempty"`
	State        TaskState        `json:"state,omitempty"`
	Error        string           `json:"error,omitempty"`
	Container    *Container       `json:"container,omitempty"`
	Answer       *DriverAnswer    `json:"answer,omitempty"`
	Info         *VolumeInfo      `json:"info,omitempty"`
	Publications []Publication    `json:"publications,omitempty"`

	Choice   uint32        `json:"choice,omitempty"`
	Duration time.Duration `json:"duration,omitempty"`
	Skip     uint32        `json:"skip,omitempty"`
	Count    uint32        `json:"count,omitempty"`
}

// ClusterConfig is what a fresh cluster starts from. The tester fills in the
// pool and the history limit; Swarm's own are /24s of 10.0.0.0/8, and 5.
type ClusterConfig struct {
	// Pool is cut into subnets of SubnetBits for networks that request none.
	Pool       netip.Prefix `json:"pool"`
	SubnetBits int          `json:"subnet_bits"`
	// HistoryLimit is how many tasks a slot keeps, at least 1.
	HistoryLimit int `json:"history_limit"`
	// Seed is for a system that can make its own choices repeatable.
	Seed uint64 `json:"seed,omitempty"`
	// Concurrent announces that calls will overlap. A system that otherwise
	// works only when told to should then run its loops freely.
	Concurrent bool `json:"concurrent,omitempty"`
	// Verbose asks for the system's own log lines, as notices.
	Verbose bool `json:"verbose,omitempty"`
	// SlowStop asks a [Live] system for containers that take their time to stop.
	SlowStop bool `json:"slow_stop,omitempty"`
}

// Settings are what "docker swarm update" changes. A cluster starts with the
// history limit of its [ClusterConfig], and with no log driver.
type Settings struct {
	// HistoryLimit is at least 1. A slot is held to a lower limit only from its
	// next task on.
	HistoryLimit int `json:"history_limit"`
	// LogDriver is for new tasks whose spec names none.
	LogDriver string `json:"log_driver,omitempty"`
}
