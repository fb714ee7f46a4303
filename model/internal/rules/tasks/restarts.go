package tasks

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// An ending is a live task that ends by itself or loses its node, and a restart
// is the next task in its slot. These rules hold a restart to the policy of the
// task that ended. A restart that has a second cause, such as an update that has
// reached the slot, is excused from them.
var restartRules = []Row[facts]{
	Rule(spec.RuleTasksRestart, restarts, restartIsAllowed, Past),
	Rule(spec.RuleTasksSpent, refills, tasksSpent, Past),
	OneOf([]spec.RuleID{spec.RuleTasksRestart, spec.RuleTasksDelay}, startedRestarts, restartWaitsItsDelay, Past),
	Rule(spec.RuleTasksHandover, startedRestarts, tasksHandover, Past),
	Rule(spec.RuleTasksRestart, lastEndings, restartIsMade, Past),
	Rule(spec.RuleTasksAttempts, firstEndings, tasksAttempts, Past),
	Rule(spec.RuleTasksRestart, liveTasks, restartIsToldToRun, Past),
}

var (
	// restarts have just been made, and startedRestarts have just been told to run.
	restarts        = At(spec.OnCommit, func(f facts) []*lifecycle.Birth { return f.restartsAt(lifecycle.Make) })
	startedRestarts = At(spec.OnCommit, func(f facts) []*lifecycle.Birth { return f.restartsAt(lifecycle.Start) })
	// refills are the restarts in a replicated slot that only a system which has
	// forgotten the ending can make.
	refills = At(spec.OnCommit, func(f facts) []*lifecycle.Birth {
		return lists.Without(restarts.List(f), func(b *lifecycle.Birth) bool {
			return b.Task.Slot == 0 || !b.Causes.Has(lifecycle.Refill) || !Ended(b.After.Task) || !ConditionForbids(b.After.Task)
		})
	})

	// lastEndings are those after which no task has been made.
	lastEndings = endingsBy(func(m *lifecycle.SlotPast) *lifecycle.Ending { return m.Ending })
	// firstEndings are those of tasks that an update made from a new spec.
	firstEndings = endingsBy(func(m *lifecycle.SlotPast) *lifecycle.Ending { return m.FirstEnding })
)

func (f facts) restartsAt(act lifecycle.Act) (births []*lifecycle.Birth) {
	for _, w := range f.Writes {
		if w.Act == act && w.Birth != nil && w.Birth.After != nil && f.Services.Has(w.Task.Service) {
			births = append(births, w.Birth)
		}
	}
	return births
}

// endingsBy leaves out the slots of a global service whose node takes no task.
func endingsBy(of func(*lifecycle.SlotPast) *lifecycle.Ending) Cases[facts, *lifecycle.Ending] {
	return At(spec.OnConverged, func(f facts) (endings []*lifecycle.Ending) {
		for _, s := range f.Converged.Slotted {
			for slot, m := range f.SlotsPast(s.ID).All {
				if end := of(m); end != nil && (slot.Number != 0 || Takes(f.Node(slot.Node), &s.Spec.Task)) {
					endings = append(endings, end)
				}
			}
		}
		return endings
	})
}

// A task is replaced only if its policy allows, from the current spec, and if
// it is global, only on a node that may take it.
func restartIsAllowed(f facts, b *lifecycle.Birth) Result {
	t, want := b.Task, &f.Service(b.Task.Service).Spec.Task
	broken := func(kind ViolationKind, flaw string) Result {
		return Broken(kind, "task %s was replaced %s", f.TaskName(t), flaw).About(TaskRef(t.ID), TaskRef(b.After.Task.ID))
	}
	mayTakeIt := func(n *spec.Node) bool { return t.Slot != 0 || MayTake(n, t.Spec) }
	switch {
	case b.Causes == 0:
		return broken("old-spec", "from a spec that is not the current one")
	case !f.NodeIsOrWas(t.Node, mayTakeIt):
		return broken("wrong-node", "on a node that is down, not active, or ruled out by its constraints")
	case b.After.Demand == lifecycle.Forbidden && b.Causes == lifecycle.Restart:
		return broken("forbidden", "though its restart policy forbids that")
	case b.After.Demand == lifecycle.Forbidden:
		return Excused("other-cause")
	case b.After.Demand == lifecycle.Unsure:
		return Excused("may-be-allowed")
	case !mayTakeIt(f.Node(t.Node)) || !t.Spec.Equal(want):
		return Excused("older-state")
	}
	return Held
}

// A replicated slot that its restart condition has spent gets no task until the
// service is written, whatever else happens.
func tasksSpent(f facts, b *lifecycle.Birth) Result {
	switch {
	case f.PastOf(b.Task.Service).Written > b.After.Rest:
		return Held
	case b.Causes.Has(lifecycle.Update | lifecycle.OlderUpdate):
		return Excused("other-cause")
	}
	return Broken("refilled", "task %s was replaced, though its restart policy forbids that and nobody updated its service",
		f.TaskName(b.Task)).About(TaskRef(b.Task.ID), TaskRef(b.After.Task.ID))
}

// A restart is told to run no sooner than the delay after the ending. There is no
// delay after a drain. A start that is too early breaks tasks.restart. If the leader
// changed or a commit failed in between, it breaks only tasks.delay, which warns.
func restartWaitsItsDelay(f facts, b *lifecycle.Birth) Result {
	end, rule := b.After, spec.RuleTasksRestart
	if f.Interrupted > end.Rest {
		rule = spec.RuleTasksDelay
	}
	early := After(end.Time, DelayOf(end.Task)) - f.Now
	switch {
	case end.Drained:
		return None
	case early <= Slack:
		return Held.Under(rule)
	case f.NodeIsOrWas(end.Task.Node, Drained):
		return Excused("node-drained").Under(rule)
	case b.Causes != lifecycle.Restart:
		return Excused("other-cause").Under(rule)
	case f.PastOf(b.Task.Service).Written > end.Tick:
		return Excused("service-written").Under(rule)
	}
	return Broken("too-early", "task %s was told to run %s before its restart delay was over", f.TaskName(b.Task), early).
		About(TaskRef(b.Task.ID)).Under(rule)
}

// After a drain, it is told only once the old task has ended or had its time.
func tasksHandover(f facts, b *lifecycle.Birth) Result {
	end, old := b.After, f.Task(b.After.Task.ID)
	switch {
	case !end.Drained || !TakesRoom(end.Task):
		return None
	case old == nil, Ended(old), f.Stranded(old), f.Now >= After(end.Time, StopTimeout)-Slack:
		return Held
	case b.Causes != lifecycle.Restart:
		return Excused("other-cause")
	case f.PastOf(b.Task.Service).Written > end.Tick:
		return Excused("service-written")
	case f.Interrupted > end.Rest:
		return Excused("interrupted")
	case f.NodeWas(old.Node, Away) || !f.MayHaveStarted(old):
		return Excused("older-state")
	}
	return Broken("too-early", "task %s was told to run after %s, with the old one still %s on its drained node",
		f.TaskName(b.Task), f.Now-end.Time, old.State).About(TaskRef(b.Task.ID), TaskRef(old.ID))
}

// In the end, a task whose policy says so has been replaced.
func restartIsMade(f facts, end *lifecycle.Ending) Result {
	t := end.Task
	alive := LiveAmong(f.TasksIn(t.Service, store.SlotOf(t)))
	switch {
	case slices.ContainsFunc(alive, Working):
		return None
	case end.Demand == lifecycle.Forbidden:
		return Held
	case end.Demand == lifecycle.Unsure:
		return Excused("may-be-forbidden")
	case len(alive) == 0 && f.MayBeForgotten(end):
		return Excused("may-be-emptied")
	}
	return Broken("not-replaced", "task %s ended or lost its node, and was not replaced though its restart policy says so",
		f.TaskName(t)).About(TaskRef(t.ID))
}

// So has the first task of a new spec, whose slot may have used up its attempts.
func tasksAttempts(f facts, end *lifecycle.Ending) Result {
	t := end.Task
	switch {
	case end.Demand != lifecycle.Unsure:
		return None
	case f.EndingIn(t.Service, store.SlotOf(t)) != end, slices.ContainsFunc(f.TasksIn(t.Service, store.SlotOf(t)), Working):
		return Held
	case f.MayBeForgotten(end):
		return Excused("may-be-emptied")
	}
	return Broken("not-replaced", "task %s was not replaced, though it was the first of its spec and had used no attempt",
		f.TaskName(t)).About(TaskRef(t.ID))
}

// In the end the new task is told to run. After an update, that is left to
// update.finishes.
func restartIsToldToRun(f facts, t lifecycle.LiveTask) Result {
	if !t.HeldBack() || t.Service.Update != spec.NoUpdate {
		return None
	}
	return Broken("never-started", "task %s was never told to run", f.TaskName(t.Task)).About(TaskRef(t.ID))
}
