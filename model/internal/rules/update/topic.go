// Package update has the rules on rolling updates and rollbacks: their pace and
// order (rules.go), and what they do about tasks that fail (failures.go). A real
// cluster is judged by what its snapshots prove (live.go).
//
// These rules judge the writes whose cause is the update to a service's present
// spec: see package lifecycle. That goes on whatever else happens in the cluster,
// and an automatic rollback is an update like any other.
package update

import (
	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// Topic judges them.
var Topic = NewTable(fold, updateRules, failureRules, liveRules, messageRules)

// Memory is what these rules need of the past.
type Memory struct {
	// rollouts has the services that were written since the cluster converged,
	// or that an updater was seen to work on.
	rollouts tree.Map[spec.ServiceID, *rollout]
	watch    watch
}

type facts struct {
	*lifecycle.Facts
	Memory
	*found
}

// found has the cases that the fold comes upon in a commit.
type found struct {
	// begun has the outdated task of each slot that an updater starts on, and
	// stopped each such task as it is told to stop.
	begun, stopped []step
	statuses       []statusChange
}

var nothingFound = &found{}

func fold(shared *lifecycle.Facts, m Memory) (Memory, facts) {
	f := facts{shared, m, nothingFound}
	if f.Disturbed {
		f.watch.update = nil
	}
	if f.Interrupts {
		f.beginAllAnew()
	}
	if f.Commit.Source != evidence.NoCommit {
		f.watch.noteCommit(shared)
	}
	if f.Commit.Source == evidence.Logged {
		f.noteCommit()
	}
	m = f.Memory
	if f.Commit.RollsBack {
		m.watch.update = nil
	}
	if f.Barrier == spec.Converged {
		m = Memory{}
	}
	return m, f
}

var (
	slottedServices = At(spec.OnConverged, func(f facts) []*lifecycle.ConvergedService { return f.Converged.Slotted })
	liveTasks       = At(spec.OnConverged, func(f facts) []lifecycle.LiveTask { return f.Converged.Tasks })
)
