package tasks

import (
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/spec"
)

// What a cluster at rest owes, it does by the deadline that package lifecycle
// gives. That is judged when it is done at last, and while it is left undone.
// Addresses are left to addr.retry, and an update's own moves to update.deadline.
var deadlineRules = []Row[facts]{
	Rule(spec.RuleTasksDeadline, debtsOf(promptDuties...), isOnTime, Past),
	Rule(spec.RuleTasksDeadline, standingDebts, noneIsOverdue, Past),
	Rule(spec.RuleTasksDelay, debtsOf(lifecycle.ToStart), startsOnTime, Past),
	Rule(spec.RuleTasksDelay, unstartedTasks, startsOnTime, Past),
}

var promptDuties = []lifecycle.Duty{lifecycle.ToFill, lifecycle.ToRestart, lifecycle.ToAssign, lifecycle.ToStop}

// standingDebts has those of each service, after a wait in which nothing happened.
var standingDebts = At(spec.OnSettled, func(f facts) [][]lifecycle.Debt { return f.StandingDebts() })

func noneIsOverdue(f facts, debts []lifecycle.Debt) Result {
	for _, d := range debts {
		if d.Overdue && slices.Contains(promptDuties, d.Duty) {
			return isOnTime(f, d)
		}
	}
	return Held
}

func debtsOf(duties ...lifecycle.Duty) Cases[facts, lifecycle.Debt] {
	return At(spec.OnCommit, func(f facts) []lifecycle.Debt {
		return lists.Without(f.debts, func(d lifecycle.Debt) bool { return !slices.Contains(duties, d.Duty) })
	})
}

// unstartedTasks are the new tasks that, at a rest, are still held back.
var unstartedTasks = At(spec.OnSettled, func(f facts) []lifecycle.Debt { return f.UnstartedDebts() })

var lateness = map[lifecycle.Duty]string{
	lifecycle.ToFill:    "%s lacked a task for %s, though nothing stood in the way",
	lifecycle.ToRestart: "%s had ended, and went for %s without a successor, which is longer than its restart delay",
	lifecycle.ToAssign:  "%s was pending for %s, though a node could take it",
	lifecycle.ToStop:    "%s was left to run for %s after a task was to be stopped",
}

func isOnTime(f facts, d lifecycle.Debt) Result {
	if !d.Overdue {
		return Held
	}
	kind := ViolationKind("late-to-" + d.Duty)
	return Broken(kind, lateness[d.Duty], f.Before.Describe(d.Object), d.Waited.Round(time.Second)).About(d.Object)
}

// A new task is held back for its restart delay, if it has one. While another task
// of its slot has yet to end on a node that is not down, it may be held back for a
// minute, or for that task's grace period if that is longer.
func startsOnTime(f facts, d lifecycle.Debt) Result {
	if !d.Overdue {
		return Held
	}
	return Broken("held-back", "%s is held back for longer than its delay and its wait for the old task allow",
		f.Before.Describe(d.Object)).About(d.Object)
}
