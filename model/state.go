package model

import (
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// State is all that the model remembers of a history: the store, and what the
// store no longer shows.
type State struct {
	target  *target
	cluster Cluster
	now     time.Duration
}

// target is the system under test, as it describes itself.
type target struct{}

// New returns the state before the first event of a history.
func New() State { return State{} }

// Cluster is the store as of the last event.
func (s State) Cluster() Cluster { return s.cluster }

// Verdict is what one event showed.
type Verdict struct {
	Violations []Violation
	// Exercised lists, once each, the rules that had something to judge.
	Exercised []spec.RuleID
}

// Violation is one broken rule.
type Violation struct {
	Rule               spec.RuleID
	Detail             string
	Objects            []spec.Ref
	Request            spec.RequestID
	Revision, Conflict spec.Revision
}

// Step judges the next event of a history.
func Step(s State, e spec.Event) (State, Verdict) {
	if e.Commit != nil {
		s.cluster = s.cluster.Apply(e.Commit)
	}
	return s, Verdict{}
}

// Wait is an object that cannot go on, and why.
type Wait struct {
	Object spec.Ref
	Cause  string
}

// Waiting lists what waits.
func Waiting(State) []Wait { return nil }

// Probes lists services that ask for what nobody owns.
func Probes(State) []spec.ServiceSpec { return nil }
