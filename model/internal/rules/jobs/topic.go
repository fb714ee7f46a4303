// Package jobs has the rules on services that run to completion.
package jobs

import (
	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/spec"
)

// Topic judges them.
var Topic = NewTable(fold, jobRules)

type facts struct {
	*lifecycle.Facts
	Memory
}

func fold(shared *lifecycle.Facts, m Memory) (Memory, facts) {
	if shared.Commit.Source != evidence.NoCommit && shared.Sees(Past) {
		m.noteCommit(shared)
	}
	return m, facts{shared, m}
}

var (
	taskChanges = At(spec.OnCommit, func(f facts) []evidence.TaskChange { return f.Commit.Tasks })
	liveTasks   = At(spec.OnConverged, func(f facts) []lifecycle.LiveTask { return f.Converged.Tasks })
)
