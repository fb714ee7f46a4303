// Package mounts has the rules on the cluster volumes that tasks use.
package mounts

import (
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/spec"
)

// Topic judges them.
var Topic = NewTable(fold, mountRules)

type facts struct {
	*lifecycle.Facts
	Memory
}

func fold(shared *lifecycle.Facts, m Memory) (Memory, facts) {
	m.noteAnswer(shared)
	m.noteCommit(shared)
	return m, facts{shared, m}
}

var (
	assignedTasks = At(spec.OnCommit, func(f facts) []*spec.Task { return f.Commit.Assigned() })
	placedTasks   = At(spec.OnCommit, func(f facts) []*spec.Task { return f.Commit.Placed() })
	liveTasks     = At(spec.OnConverged, func(f facts) []lifecycle.LiveTask { return f.Converged.Tasks })
)
