package model

import (
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/probes"
	"github.com/swarmspec/swarmspec/model/internal/rule"
)

// State is all that the model remembers of a history: the store, and what the
// store no longer shows. Its size follows the cluster, not the history.
type State struct {
	known sealed
}

// New returns the state before the first event of a history.
func New() State { return State{} }

// Cluster is the store as of the last event.
//
//go:noinline
func (s State) Cluster() Cluster { return Cluster{knowledgeOf(s).Store} }

// knowledge is the inside of a [State]. Once the event that made it has been
// judged, it is never changed.
type knowledge struct {
	*lifecycle.Knowledge
	memories memories
	probes   probes.Memory
	target   *rule.Target
}
