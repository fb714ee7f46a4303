package spec

import (
	"context"
	"slices"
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
}

// Covers reports whether the system is judged in an area. Every system is in
// [AreaSystem].
func (h Hello) Covers(a Area) bool { return a == AreaSystem || slices.Contains(h.Areas, a) }

// Can reports whether the system declares an ability.
func (h Hello) Can(a Ability) bool { return slices.Contains(h.Abilities, a) }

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
	// AreaSystem: the system stays up and comes to rest.
	AreaSystem Area = "system"
)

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
)
