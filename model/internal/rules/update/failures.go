package update

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// What an update does about new tasks that fail. The model bounds both the
// failures that an updater has counted and the slots that it divides them by:
// the action is allowed once the highest ratio passes the limit, and due once
// the lowest does.
var failureRules = []Row[facts]{
	Rule(spec.RuleUpdateFailureAction, statusChanges, actionIsAllowed, Past),
	Rule(spec.RuleUpdateFailureAction, statusChanges, pauseLasts, Past),
	Rule(spec.RuleUpdateFailureAction, begunSlots, updateStopsOnceActionIsDue, Past),
	Rule(spec.RuleUpdateFailureAction, lastRollouts, actionIsTaken, Past),
	Rule(spec.RuleUpdateRollback, statusChanges, rollbackRestoresPreviousSpec, Past),
	Rule(spec.RuleUpdateRollback, statusChanges, rollbackFollowsItsSettings, Past),
	Rule(spec.RuleUpdateRollback, statusChanges, endsAsItBegan, Past),
	Rule(spec.RuleUpdateRefill, slottedServices, updateRefill, Past),
}

var (
	// statusChanges are all writes of a service that no call asked for. Those that
	// only allocate its endpoint take no action.
	statusChanges = At(spec.OnCommit, func(f facts) []statusChange { return f.statuses })

	lastRollouts = At(spec.OnConverged, func(f facts) []*rollout { return slices.Collect(f.rollouts.Values) })
)

// An update pauses or rolls back only as its settings say, after enough failures.
func actionIsAllowed(f facts, s statusChange) Result {
	r, action := s.rollout, s.action()
	switch {
	case action == spec.FailureContinue:
		return None
	case r == nil:
		return Broken("no-update", "service %s is %s, though no update was under way", s.New.Spec.Name, s.New.Update).
			About(ServiceRef(s.New.ID))
	case action == r.config.FailureAction && r.actionAllowed():
		return Held
	case r.inherits && (r.began > f.Rest.Tick || f.Before.PastOf(s.New.ID).SettingsUnsure):
		return Excused("older-state") // The updater of an older spec goes by its own settings.
	case r.inherits && action == r.config.FailureAction:
		return Excused("earlier-failures")
	}
	return Broken("not-called-for", "service %s is %s after %d failures; its action is %s, at a ratio above %v",
		s.New.Spec.Name, s.New.Update, r.failures.possible, r.config.FailureAction, r.config.MaxFailureRatio).
		About(ServiceRef(s.New.ID))
}

// A pause lasts until the next update.
func pauseLasts(f facts, s statusChange) Result {
	if !Paused(s.Old) || s.action() == spec.FailureRollback {
		return None
	}
	r, then := s.rollout, f.Rest.Service(s.New.ID)
	thisUpdatePaused := r != nil && r.failures.acted && !f.Before.PastOf(s.New.ID).PauseUnsure
	pausedAtRest := then != nil && Paused(then) && f.PastOf(s.New.ID).Written < f.Rest.Tick
	switch {
	case Paused(s.New):
		return Held
	case !thisUpdatePaused && !pausedAtRest:
		return Excused("older-update-paused") // The update to an older spec may have paused after the last write.
	}
	return Broken("resumed", "service %s was paused, and is now %s, though nobody updated it",
		s.New.Spec.Name, s.New.Update).About(ServiceRef(s.New.ID))
}

// Once the action is due, at most as many further slots are begun as there are
// lanes, which may not have heard of it yet. Beginning none is no case.
func updateStopsOnceActionIsDue(f facts, s step) Result {
	switch {
	case s.failures.begunSince == 0:
		return None
	case s.config.Parallelism == 0, s.failures.begunSince <= s.config.Parallelism:
		return Excused("one-more-per-lane")
	}
	return Broken("went-on", "the update went on to %s, though %d new tasks had failed and it was to %s",
		f.TaskName(s.task), s.failures.sure, s.config.FailureAction).About(TaskRef(s.task.ID))
}

// In the end, an action that is due has been taken.
func actionIsTaken(_ facts, r *rollout) Result {
	switch {
	case r.failures.possible == 0:
		return None
	case r.failures.acted, !r.actionAllowed():
		return Held
	case !r.actionDue():
		return Excused("failures-unsure")
	}
	return Broken("not-taken", "%d new tasks of %s failed, and the update did not %s",
		r.failures.sure, r.service.Spec.Name, r.config.FailureAction).About(ServiceRef(r.service.ID))
}

// An automatic rollback happens once, where it is asked for, and restores the
// previous spec.
func rollbackRestoresPreviousSpec(f facts, s statusChange) Result {
	old, next := s.Old, s.New
	asks := func(s *spec.ServiceSpec) bool { return UpdateConfig(s.Update).FailureAction == spec.FailureRollback }
	var flaw string
	switch {
	case s.action() != spec.FailureRollback:
		return None
	case old.Update == spec.RollbackStarted || old.Update == spec.RollbackPaused:
		flaw = "was rolling back, and was rolled back again"
	case !asks(&old.Spec) && !slices.ContainsFunc(f.RecentSpecs(next), asks):
		flaw = "was rolled back, though its failure action is not rollback"
	case !next.Spec.Equal(old.Previous):
		flaw = "was rolled back to something else than its previous spec"
	case next.Previous != nil:
		flaw = "was rolled back, and still has a previous spec"
	case next.Update != spec.RollbackStarted:
		flaw = "was rolled back, and its status is " + next.Update.String()
	case !asks(&old.Spec):
		return Excused("older-spec")
	default:
		return Held
	}
	return Broken("wrong-rollback", "service %s %s", next.Spec.Name, flaw).About(ServiceRef(next.ID))
}

// A rollback pauses only if the restored spec's rollback settings allow it.
func rollbackFollowsItsSettings(f facts, c statusChange) Result {
	switch s := c.New; {
	case c.action() != spec.FailurePause || s.Update != spec.RollbackPaused:
		return None
	case UpdateConfig(s.Spec.Rollback).FailureAction != spec.FailureContinue:
		return Held
	case len(f.RecentSpecs(s)) > 1:
		return Excused("older-update-paused") // That update goes by its own spec's settings.
	default:
		return Broken("paused", "the rollback of service %s paused, though its failure action is continue", s.Spec.Name).
			About(ServiceRef(s.ID))
	}
}

// The status tells a rollback from an update to the end. Tools read "completed" as
// a deploy that worked.
func endsAsItBegan(_ facts, c statusChange) Result {
	rollsBack := func(s *spec.Service) bool {
		return s.Update == spec.RollbackStarted || s.Update == spec.RollbackPaused || s.Update == spec.RollbackCompleted
	}
	switch {
	case !InProgress(c.Old) || InProgress(c.New), !rollsBack(c.Old) && !rollsBack(c.New):
		return None
	case rollsBack(c.Old) == rollsBack(c.New):
		return Held
	}
	return Broken("wrong-ending", "service %s went from %s to %s", c.New.Spec.Name, c.Old.Update, c.New.Update).
		About(ServiceRef(c.New.ID))
}

// A rollback that has completed has refilled the slots that the failed spec's
// tasks had left spent.
func updateRefill(f facts, s *lifecycle.ConvergedService) Result {
	if s.Update != spec.RollbackCompleted || s.Spec.Mode != spec.Replicated || f.PastUnknown {
		return None
	}
	filled := uint64(len(lists.Without(s.Slots, func(slot lifecycle.ConvergedSlot) bool { return len(slot.Live) == 0 })))
	var left *spec.Task
	for slot, m := range f.SlotsPast(s.ID).All {
		switch {
		case m.Ending == nil || slices.ContainsFunc(f.TasksIn(s.ID, slot), Live):
		case m.Ending.Tick < f.PastOf(s.ID).Written && f.AgeOf(m.Ending.Task, &s.Spec) == evidence.Outdated:
			left = m.Ending.Task
		default:
			filled++ // It may be spent under the restored spec.
		}
	}
	if left == nil || filled >= s.Spec.Replicas {
		return Held
	}
	return Broken("left-empty", "the rollback of service %s completed, and left slot %s empty",
		s.Spec.Name, f.TaskName(left)).About(ServiceRef(s.ID))
}
