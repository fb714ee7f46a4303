package spec

import (
	"context"
	"slices"
	"time"
)

// ProtocolVersion is the version of the calls that this package describes.
const ProtocolVersion = 1

// System is a control plane under test. It has one method so that new
// operations never break an implementation.
type System interface {
	// Call performs one request. A refusal is a [Reply] with an error code; a
	// Go error means that the system crashed, hung or cannot be reached.
	// Calls overlap only if the system declares [Concurrent].
	Call(ctx context.Context, req Request) (Reply, error)
}

// Hello is a system's account of itself. The tester makes no call, and judges
// no rule, outside of what it declares.
type Hello struct {
	Protocol  int       `json:"protocol"`
	Name      string    `json:"name,omitempty"`
	Areas     []Area    `json:"areas"`
	Abilities []Ability `json:"abilities,omitempty"`
	Limits    Limits    `json:"limits,omitzero"`
	Defaults  Defaults  `json:"defaults,omitzero"`
	// Without is what the system lacks within its areas.
	Without []Feature `json:"without,omitempty"`
	// FailureDeposes says that a commit which [OpFail] defeats costs the leader its
	// place, as under raft. The tester then changes the leader. It takes [Log]
	// and [LeaderChange].
	FailureDeposes bool `json:"failure_deposes,omitempty"`
	// Live is set only by the tester's own client of a Docker Engine.
	Live *Live `json:"live,omitempty"`
}

// Covers reports whether the system is judged in an area. Every system is in
// [AreaSystem].
func (h Hello) Covers(a Area) bool { return a == AreaSystem || slices.Contains(h.Areas, a) }

// Can reports whether the system declares an ability.
func (h Hello) Can(a Ability) bool { return slices.Contains(h.Abilities, a) }

// Has reports whether the system has a feature, as all do that do not deny it.
func (h Hello) Has(f Feature) bool { return !slices.Contains(h.Without, f) }

// Defaults are a system's own values where Docker's docs and SwarmKit differ.
type Defaults struct {
	// Monitor is that of an update that names none. Zero means SwarmKit's 5 s;
	// Docker's docs say 30 s.
	Monitor time.Duration `json:"monitor,omitempty"`
	// Reaction is how long after a write is due the system may make it. Zero
	// means 2 s.
	Reaction time.Duration `json:"reaction,omitempty"`
}

// Limits are the largest values that a system accepts. Zero is no limit.
type Limits struct {
	Replicas    uint64 `json:"replicas,omitempty"`
	Parallelism uint64 `json:"parallelism,omitempty"`
}

// Area is a part of the control plane, and the prefix of its rules' IDs.
// Every system has services.
type Area string

// Values of [Area].
const (
	// AreaAPI: invalid requests are refused, each with the right code.
	AreaAPI Area = "api"
	// AreaPorts: endpoints get their published ports.
	AreaPorts Area = "ports"
	// AreaAddr: there are networks and nodes, and they, services and tasks
	// get addresses. Without it, ingress ports need no ingress network.
	AreaAddr Area = "addr"
	// AreaSlots: there are nodes, and services have tasks.
	AreaSlots Area = "slots"
	// AreaTasks: tasks are scheduled, reported on and restarted.
	AreaTasks Area = "tasks"
	// AreaUpdate: a changed spec replaces tasks.
	AreaUpdate Area = "update"
	// AreaAssign: there are secrets and configs, and nodes have streams.
	AreaAssign Area = "assign"
	// AreaPlacement: nodes have descriptions, roles and labels, and task specs
	// have placements and reservations.
	AreaPlacement Area = "placement"
	// AreaJobs: services may be jobs.
	AreaJobs Area = "jobs"
	// AreaMounts: tasks mount cluster volumes, which can be updated, and
	// removed without force.
	AreaMounts Area = "mounts"
	// AreaSystem: the system stays up and comes to rest.
	AreaSystem Area = "system"
)

// Areas returns every [Area], in the order of the catalogue.
func Areas() []Area {
	return []Area{
		AreaAPI, AreaPorts, AreaAddr, AreaSlots, AreaTasks, AreaUpdate, AreaAssign,
		AreaPlacement, AreaJobs, AreaMounts, AreaSystem,
	}
}

// Needs is what a system must also declare if it declares the area.
func (a Area) Needs() ([]Area, []Ability) {
	switch a {
	case AreaTasks, AreaUpdate:
		return []Area{AreaSlots}, nil
	case AreaPlacement, AreaJobs:
		return []Area{AreaSlots, AreaTasks}, nil
	case AreaMounts:
		return []Area{AreaSlots, AreaTasks, AreaAssign}, []Ability{Volumes}
	}
	return nil, nil
}

// Ability is something optional that lets the tester see or do more.
type Ability string

// Values of [Ability].
const (
	// Log: commits are reported as notices, and replies carry a revision.
	// Without it the tester settles and lists all objects after every step.
	Log Ability = "log"
	// Clock: time is virtual, and [OpAdvance] and [OpTouch] work. Without it,
	// [OpSettle] must also wait out every timer and retry.
	Clock Ability = "clock"
	// Concurrent: control calls may overlap each other, and the calls that
	// inject faults or play the outside world.
	Concurrent Ability = "concurrent"
	// Stepping: [OpStep] works.
	Stepping Ability = "step"
	// LeaderChange: [OpStop] and [OpStart] work.
	LeaderChange Ability = "leader-change"
	// CommitFailure: [OpFail] works.
	CommitFailure Ability = "commit-failure"
	// SecretDrivers: secrets may name a driver, and [OpDriver] works.
	SecretDrivers Ability = "secret-drivers"
	// Volumes: there are volumes, and [OpPublish] and [OpUnpublished] work.
	Volumes Ability = "volumes"
	// OpaqueSpecs: [TaskSpec.Opaque] is stored, and a change of it noticed.
	OpaqueSpecs Ability = "opaque"
	// AnySubnet: random runs may also ask for IPv6 subnets, and for a size
	// alone, as in 0.0.0.0/26. Each is to be allocated or refused.
	AnySubnet Ability = "any-subnet"
	// Restore: [OpReset] may bring objects.
	Restore Ability = "restore"
	// Containers: networks may be attachable, and [OpAttach] and [OpDetach] work.
	Containers Ability = "containers"
	// TaskSecrets: a secret driver may answer each task differently. See
	// [DriverAnswer.ValueFor].
	TaskSecrets Ability = "task-secrets"
	// ClusterSettings: [OpConfigure] works, and tasks have a [Task.LogDriver].
	ClusterSettings Ability = "settings"
	// StatusMessages: there are [Service.UpdateMessage] and [Task.Error], and an
	// agent's report may bring an error.
	StatusMessages Ability = "status-messages"
	// GenericResources: nodes offer, and tasks reserve, a [GenericResource].
	GenericResources Ability = "generic-resources"
	// Plugins: nodes list their plugins, and task specs and networks name the
	// drivers that they need.
	Plugins Ability = "plugins"
	// NodeAddresses: agents wait, as Docker's do, until their node has an
	// address on each overlay network of a task before they start it.
	NodeAddresses Ability = "node-addresses"
	// Managers: a manager cannot be removed, and the last cannot be demoted.
	Managers Ability = "managers"
	// Filters: [OpList] takes a [Filter].
	Filters Ability = "filters"
	// StopGrace: task specs have a [TaskSpec.StopGrace].
	StopGrace Ability = "stop-grace"
)

// Abilities returns every [Ability].
func Abilities() []Ability {
	return []Ability{
		Log, Clock, Concurrent, Stepping, LeaderChange, CommitFailure,
		SecretDrivers, Volumes, OpaqueSpecs, AnySubnet, Restore,
		Containers, TaskSecrets, ClusterSettings, StatusMessages, GenericResources,
		Plugins, NodeAddresses, Managers, Filters, StopGrace,
	}
}
