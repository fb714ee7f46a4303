package update

import (
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// An update has as many lanes as its parallelism. A slot takes one with the first
// write that stops its outdated task or makes the successor, and keeps it until
// the new task reports running or later. The lane then rests for the delay.
//
// A write that may have another cause, such as a restart, a node that is back or
// the update to an older spec, takes no lane. A task made by such a write is excused.
var updateRules = []Row[facts]{
	OneOf([]spec.RuleID{spec.RuleUpdateMinimal, spec.RulePlacementMinimal}, replacements, updateMinimal, Past).NotLive(),
	Rule(spec.RuleUpdateParallelism, begunSlots, updateParallelism, Past).NotLive(),
	Rule(spec.RuleUpdateParallelism, sharedWrites, takesNoLane, Past).NotLive(),
	Rule(spec.RuleUpdateOrder, stopFirstStarts, stopFirst, Past).NotLive(),
	Rule(spec.RuleUpdateOrder, stoppedTasks, startFirst, Past).NotLive(),
	Rule(spec.RuleUpdateGrace, stopFirstStarts, updateGrace, Past),
	Rule(spec.RuleUpdateSettings, updatesDuringAnother, updateSettings, Past),
	Rule(spec.RuleUpdateDeadline, debts, updateDeadline, Past),
	Rule(spec.RuleUpdateDeadline, standingDebts, updateDeadline, Past),
	Rule(spec.RuleUpdateFinishes, statusChanges, completionIsTrue, Past),
	Rule(spec.RuleUpdateFinishes, slottedServices, updateFinishes, Addresses),
	Rule(spec.RuleUpdateFinishes, liveTasks, newTaskIsToldToRun, TasksAndNodes),
}

var (
	// replacements are made, after a write of their service, in place of a task
	// that has not ended.
	replacements = At(spec.OnCommit, func(f facts) []*lifecycle.Birth {
		return f.births(lifecycle.Make, func(b *lifecycle.Birth) bool {
			return b.Old != nil && !b.Causes.Has(lifecycle.Restart|lifecycle.Missing) && f.rollouts.Has(b.Task.Service)
		})
	})
	// begunSlots have their outdated task, as the slot takes a lane.
	begunSlots = At(spec.OnCommit, func(f facts) []step { return f.begun })
	// sharedWrites make a task for the update, or else for another cause.
	sharedWrites = At(spec.OnCommit, func(f facts) []*lifecycle.Birth {
		return f.births(lifecycle.Make, func(b *lifecycle.Birth) bool {
			return b.Causes.Has(lifecycle.Update) && b.Causes != lifecycle.Update
		})
	})
	// stoppedTasks are the outdated ones of begun slots, as they are told to stop.
	stoppedTasks = At(spec.OnCommit, func(f facts) []step { return f.stopped })
	// stopFirstStarts are the tasks that a stop-first update made, as they are told
	// to run. A later write of the service begins another update, with its own order.
	stopFirstStarts = At(spec.OnCommit, func(f facts) []*lifecycle.Birth {
		return f.births(lifecycle.Start, func(b *lifecycle.Birth) bool {
			s := f.Service(b.Task.Service)
			return b.Causes == lifecycle.Update && b.Old != nil && s != nil &&
				f.PastOf(s.ID).Written < b.Tick && RolloutConfig(s).Order == spec.StopFirst
		})
	})
	// debts are the moves that an update owed when the cluster came to rest.
	debts = At(spec.OnCommit, func(f facts) []lifecycle.Debt { return ownMoves(f.Debts()) })
	// standingDebts are those that it still owes after a wait in which nothing happened.
	standingDebts = At(spec.OnSettled, func(f facts) []lifecycle.Debt {
		if f.rollouts.Len() == 0 {
			return nil
		}
		return ownMoves(slices.Concat(f.StandingDebts()...))
	})
)

func ownMoves(debts []lifecycle.Debt) []lifecycle.Debt {
	return lists.Without(debts, func(d lifecycle.Debt) bool { return d.Duty != lifecycle.ToUpdate && d.Duty != lifecycle.ToFinish })
}

func (f facts) births(act lifecycle.Act, keep func(*lifecycle.Birth) bool) (births []*lifecycle.Birth) {
	for _, w := range f.Writes {
		if w.Act == act && w.Birth != nil && keep(w.Birth) {
			births = append(births, w.Birth)
		}
	}
	return births
}

// An update replaces no task that is current, and no global one on a paused node.
// A task is current also if only its placement differs, and it still fits its node.
func updateMinimal(f facts, b *lifecycle.Birth) Result {
	old, want, rule := b.Old, &f.Service(b.Task.Service).Spec, spec.RuleUpdateMinimal
	if evidence.OnlyPlacementDiffers(old.Spec, &want.Task) {
		rule = spec.RulePlacementMinimal
	}
	broken := func(kind ViolationKind, flaw string) Result {
		return Broken(kind, "the update replaced %s, %s", f.TaskName(old), flaw).About(TaskRef(old.ID)).Under(rule)
	}
	notPaused := func(n *spec.Node) bool { return OrEmpty(n).Spec.Availability != spec.Pause }
	switch age := f.AgeOf(old, want); {
	case age == evidence.Current && b.Causes != 0:
		return Excused("older-state").Under(rule)
	case age == evidence.Current && rule == spec.RulePlacementMinimal:
		return broken("still-fits", "which differs only in its placement and still fits node "+f.Name(NodeRef(old.Node)))
	case age == evidence.Current:
		return broken("up-to-date", "which already had the service's task spec and endpoint spec")
	case age == evidence.Arguable:
		return Excused("arguable-difference").Under(rule)
	case old.Slot != 0 || notPaused(f.Node(old.Node)):
		return Held.Under(rule)
	case f.nodeChangedDuringUpdate(old):
		return Excused("older-state").Under(rule)
	}
	return broken("paused-node", "though its node is paused")
}

// nodeChangedDuringUpdate says that an updater may have picked a task while its node was otherwise.
func (f facts) nodeChangedDuringUpdate(t *spec.Task) bool {
	r := f.rollouts.Get(t.Service)
	return r.inherits || f.NodeChanged(t.Node) || OrEmpty(r.before.Node(t.Node)).Version != f.Node(t.Node).Version
}

// A slot is begun only in a free lane. A parallelism of zero is no limit.
func updateParallelism(f facts, s step) Result {
	switch lanes := s.config.Parallelism; {
	case lanes == 0:
		return None
	case s.busy+uint64(len(s.resting)) <= lanes:
		return Held
	default:
		return Broken("no-free-lane",
			"the update started on %s with %d slots under way and %d waiting out the delay; its parallelism is %d",
			f.TaskName(s.task), s.busy-1, len(s.resting), lanes).About(TaskRef(s.task.ID))
	}
}

func takesNoLane(facts, *lifecycle.Birth) Result { return Excused("other-cause") }

// Under stop-first, the new task is told to run only once the old one has ended or
// had a minute. A leader that took over in between is held only to update.grace.
func stopFirst(f facts, b *lifecycle.Birth) Result {
	r := f.waitedForOldTask(b, StopTimeout)
	if r.IsBroken() && f.Interrupted > b.Tick {
		return Excused("interrupted")
	}
	return r
}

// Nor is it told while the old one is within its grace period, however long that is.
func updateGrace(f facts, b *lifecycle.Birth) Result {
	if stopFirst(f, b).IsBroken() {
		return None // It breaks update.order.
	}
	return f.waitedForOldTask(b, GraceOf(b.Old))
}

func (f facts) waitedForOldTask(b *lifecycle.Birth, longest time.Duration) Result {
	old := f.Task(b.Old.ID)
	switch {
	case old == nil, Ended(old), f.Now >= After(b.Since, longest)-Slack:
		return Held
	case !f.MayHaveStarted(old):
		return Excused("never-started")
	case f.Node(old.Node) == nil || f.Stranded(old) && f.Node(old.Node).State == spec.NodeDown:
		return Held
	case f.NodeIsOrWas(old.Node, Away):
		return Excused("node-away")
	}
	return Broken("started-early", "stop-first: the new task of %s was told to run after %s, with the old one still %s",
		f.TaskName(b.Task), f.Now-b.Since, old.State).About(TaskRef(b.Task.ID), TaskRef(old.ID))
}

// Under start-first, the old task is told to stop only once a new one has reported
// running. The report and the stop may share a commit.
func startFirst(f facts, s step) Result {
	switch {
	case s.config.Order != spec.StartFirst:
		return None
	case s.slot.ran:
		return Held
	}
	return Broken("stopped-early", "start-first: the old task of %s was told to stop before a new one had run",
		f.TaskName(s.task)).
		About(TaskRef(s.task.ID))
}
