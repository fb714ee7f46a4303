package update

import (
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// An update goes on, and ends. The rows are in rules.go.

// updatesDuringAnother are, at a rest, the replicated services that have another
// spec than at the last one, when they were being updated or rolled back.
var updatesDuringAnother = At(spec.OnSettled, func(f facts) (services []*spec.Service) {
	for id := range f.Rest.Written.All {
		s, then := f.Service(id), f.Rest.Service(id)
		if f.AtRest(&f.Shown) && s != nil && then != nil && s.Spec.Mode == spec.Replicated &&
			InProgress(then) && !then.Spec.Equal(&s.Spec) {
			services = append(services, s)
		}
	}
	return services
})

// Such an update has started on as many slots as it has lanes, or on all.
func updateSettings(f facts, s *spec.Service) Result {
	var started, untouched uint64
	lanes := RolloutConfig(s).Parallelism
	for slot, ids := range f.Slots.Get(s.ID).All {
		if f.untouched(s, slot, f.Resolve(ids)) {
			untouched++
		} else {
			started++
		}
	}
	switch {
	case untouched == 0 || lanes > 0 && started >= lanes:
		return Held
	case Paused(s):
		return Excused("paused")
	case f.Gap(s).Open():
		return Excused("service-blocked")
	}
	return Broken("too-few",
		"service %s was given a parallelism of %d during an update, and has started on %d slots while %d wait",
		s.Spec.Name, lanes, started, untouched).About(ServiceRef(s.ID))
}

// untouched says that a slot has one running, outdated task, and nothing else
// but outdated ones that have ended.
func (f facts) untouched(s *spec.Service, slot store.SlotID, tasks []*spec.Task) bool {
	alive := LiveAmong(tasks)
	return len(alive) == 1 && alive[0].State == spec.TaskRunning && f.EndingIn(s.ID, slot) == nil &&
		lists.Every(tasks, func(t *spec.Task) bool {
			return f.AgeOf(t, &s.Spec) == evidence.Outdated && (t == alive[0] || Ended(t))
		})
}

// An update with a free lane begins on the next slot once its delay is over, and
// one with no slot left completes once it has watched the last.
func updateDeadline(f facts, d lifecycle.Debt) Result {
	name, waited := f.Before.Name(d.Object), d.Waited.Round(time.Second)
	switch {
	case !d.Overdue:
		return Held
	case d.Duty == lifecycle.ToUpdate:
		return Broken("late-to-update", "the update of %s stood still for %s with a lane free, where it may wait %s",
			name, waited, d.Within).
			About(d.Object)
	}
	return Broken("late-to-finish", "the update of %s took %s to complete after its last task, where it may take %s",
		name, waited, d.Within).
		About(d.Object)
}

// An update says that it has completed only once it has tried each slot that was
// outdated when it began. Under the action continue, a try may have failed.
func completionIsTrue(f facts, c statusChange) Result {
	s, r := c.New, c.rollout
	if !InProgress(c.Old) || s.Update != spec.UpdateCompleted && s.Update != spec.RollbackCompleted {
		return None
	}
	untried := func(t *spec.Task) bool {
		skipped := t.Slot == 0 && !Takes(f.Node(t.Node), &s.Spec.Task)
		tried := slices.ContainsFunc(f.TasksIn(s.ID, store.SlotOf(t)), r.isNew) || r.slots.Has(store.SlotOf(t))
		return Working(t) && !skipped && !tried && f.AgeOf(t, &s.Spec) == evidence.Outdated
	}
	left := lists.First(f.TasksOf(s.ID), untried)
	switch {
	case left == nil:
		return Held
	case r.failures.uncounted:
		return Excused("older-state")
	case s.Spec.Mode == spec.Replicated && f.slotsWithout(s, untried) >= s.Spec.Replicas:
		return Excused("surplus")
	}
	return Broken("completed-early", "service %s is %s, though task %s still has an old spec",
		s.Spec.Name, s.Update, f.TaskName(left)).
		About(ServiceRef(s.ID), TaskRef(left.ID))
}

// slotsWithout counts the slots that have a live task, and no task that passes a test.
func (f facts) slotsWithout(s *spec.Service, test func(*spec.Task) bool) (count uint64) {
	for ids := range f.Slots.Get(s.ID).Values {
		if tasks := f.Resolve(ids); slices.ContainsFunc(tasks, Live) && !slices.ContainsFunc(tasks, test) {
			count++
		}
	}
	return count
}

// In the end an update is over, and no live task is outdated.
func updateFinishes(f facts, s *lifecycle.ConvergedService) Result {
	if s.Previous == nil && s.Update == spec.NoUpdate && f.Hello.Has(spec.FeatureRollback) {
		return None // It was never updated.
	}
	var stale, putOff *spec.Task
	for _, slot := range s.Slots {
		for _, t := range slot.Live {
			switch {
			case Ended(t) || f.AgeOf(t, &s.Spec) != evidence.Outdated:
			case f.CannotUpdate(slot):
				putOff = t
			default:
				stale = t
			}
		}
	}
	switch {
	case stale == nil && putOff == nil && !InProgress(s.Service):
		return Held
	case Paused(s.Service):
		return Excused("paused")
	case s.Waits():
		return Excused("waiting")
	case stale != nil:
		return Broken("outdated-task", "task %s still runs an old spec; the update status is %s", f.TaskName(stale), s.Update).
			About(TaskRef(stale.ID), ServiceRef(s.ID))
	case putOff != nil:
		return Excused("node-takes-no-task")
	}
	return Broken("still-updating", "service %s is still %s, and waits for nothing", s.Spec.Name, s.Update).
		About(ServiceRef(s.ID))
}

// Nor does a task that an update made still wait to be told to run.
func newTaskIsToldToRun(f facts, t lifecycle.LiveTask) Result {
	switch {
	case !t.HeldBack() || t.Service.Update == spec.NoUpdate:
		return None
	case Paused(t.Service.Service):
		return Excused("paused-before-start")
	}
	return Broken("never-started", "task %s was never told to run", f.TaskName(t.Task)).About(TaskRef(t.ID))
}
