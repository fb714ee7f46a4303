// Package tasks has the rules on one task's life: that each write to it has a
// cause (causes.go) and comes in time (deadlines.go), how it is restarted
// (restarts.go), where it goes (spread.go), and that it only moves on (rules.go).
// Package lifecycle says what the causes and the deadlines are.
package tasks

import (
	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// Topic judges them.
var Topic = NewTable(fold, taskRules, restartRules, spreadRules, deadlineRules, statusRules, causeRules)

// Memory is what these rules need of the past.
type Memory struct {
	reports reports
	shares  shares
	errors  reportedErrors
}

type facts struct {
	*lifecycle.Facts
	Memory
	// debts are what was owed for the objects that this commit writes.
	debts []lifecycle.Debt
}

func fold(shared *lifecycle.Facts, m Memory) (Memory, facts) {
	m.reports.note(shared)
	m.shares.note(shared)
	m.errors.noteCall(shared)
	f := facts{shared, m, shared.Debts()}
	m.errors.forgetEnded(shared)
	if shared.Settled() {
		m.reports.accepted = tree.Map[spec.TaskID, report]{}
	}
	if shared.AtRest(&shared.Shown) {
		m.shares.sinceRest = sinceRest{}
	}
	return m, f
}

var (
	taskChanges = At(spec.OnCommit, func(f facts) []evidence.TaskChange { return f.Commit.Tasks })
	services    = At(spec.OnConverged, func(f facts) []*lifecycle.ConvergedService { return f.Converged.Services })
	liveTasks   = At(spec.OnConverged, func(f facts) []lifecycle.LiveTask { return f.Converged.Tasks })
)
