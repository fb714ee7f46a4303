package model

import (
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// failures bounds what an updater may have counted. The failure action is
// allowed once the upper bound passes the ratio, and due once the lower does.
type failures struct {
	sure, possible int
	// fewest and most bound the number of slots to update. They are counted
	// at the first failure.
	fewest, most int
	// startedSince counts the slots started since the action became due.
	startedSince uint64
	acted        bool
}

func (r *rollout) exceeds(failed, slots int) bool {
	return r.config.FailureAction != spec.FailureContinue &&
		float32(failed)/float32(max(slots, 1)) > r.config.MaxFailureRatio
}

func (r *rollout) actionDue() bool     { return !r.resumed && r.exceeds(r.failures.sure, r.failures.most) }
func (r *rollout) actionAllowed() bool { return r.exceeds(r.failures.possible, r.failures.fewest) }

func (r *rollout) countSlots() (fewest, most int) {
	want := &r.service.Spec
	slots := r.before.slots.get(r.service.ID)
	for slot, ids := range slots.all {
		alive := liveAmong(r.before.resolve(ids))
		if len(alive) != 1 || !current(alive[0], want) {
			most++
		}
		if len(alive) == 1 && outdated(alive[0], want) && (slot.number != 0 || eligible(r.before.Node(slot.node))) {
			fewest++
		}
	}
	if r.shrinks {
		fewest -= slots.len() - int(min(want.Replicas, uint64(slots.len())))
	}
	return fewest, most
}

// countFailure notes that a task ended. The updater's own is the first that it
// made in a slot; others come from restarts and scale-up.
func (j *judge) countFailure(r *rollout, t *spec.Task, made newTask, isNew, updatersOwn bool) {
	f := &r.failures
	if !isNew && !live(t) {
		return
	}
	if f.most == 0 {
		f.fewest, f.most = r.countSlots()
	}
	if outdated(t, &r.service.Spec) && !isNew {
		f.fewest-- // A restart may bring the slot up to date first.
		return
	}
	monitor := durationOr(r.config.Monitor, defaultMonitor)
	longest := monitor
	if r.config.Delay >= monitor {
		longest = r.config.Delay + time.Second
	}
	early := t.State < spec.TaskRunning
	if early || made.ran && j.now-made.ranAt <= longest+slack {
		f.possible++
	}
	if updatersOwn && live(t) && (early || j.now-made.ranAt < monitor-slack) {
		f.sure++
	}
}

func (j *judge) startedAfterFailures(r *rollout, old *spec.Task) {
	if !r.actionDue() || r.config.Parallelism == 0 {
		return
	}
	if r.failures.startedSince++; r.failures.startedSince > r.config.Parallelism {
		j.violate(spec.RuleUpdateFailureAction, "the update went on to %s, though %d new tasks had failed and it was to %s",
			j.cluster.taskName(old), r.failures.sure, r.config.FailureAction).about(taskRef(old.ID))
	}
}

// failureActionTaken is judged once the cluster has converged.
func (j *judge) failureActionTaken() {
	r := j.window.rollout
	if r == nil {
		return
	}
	if s := j.cluster.Service(r.service.ID); s != nil && first(j.cluster.tasksOf(s.ID), live) != nil {
		j.exercise(spec.RuleUpdateMinimal)
	}
	if r.failures.possible > 0 && j.broken(spec.RuleUpdateFailureAction, r.failures.acted || !r.actionDue()) {
		j.violate(spec.RuleUpdateFailureAction, "%d new tasks of %s failed, of %d slots to update, and the update did not %s",
			r.failures.sure, r.service.Spec.Name, r.failures.most, r.config.FailureAction).about(serviceRef(r.service.ID))
	}
}

// rolledBack says whether a background commit is meant as a rollback.
func rolledBack(old, next *spec.Service) bool {
	if old.Spec.Equal(&next.Spec) && old.Previous.Equal(next.Previous) {
		return false
	}
	return next.Update >= spec.RollbackStarted && old.Update < spec.RollbackStarted ||
		// Without the failure action, this is a stale write that undoes an update.
		updateConfig(old.Spec.Update).FailureAction == spec.FailureRollback && next.Spec.Equal(old.Previous) && next.Previous == nil ||
		next.Update == spec.RollbackStarted && next.Spec.Equal(old.Previous)
}

// updateStateWritten judges a pause or a rollback that nobody asked for.
func (j *judge) updateStateWritten(old, next *spec.Service) {
	action := spec.FailurePause
	switch {
	case rolledBack(old, next):
		action = spec.FailureRollback
		j.automaticRollback(old, next)
		defer func() { j.window = window{} }()
	case paused(old):
		j.pauseKept(next)
		return
	case !paused(next):
		return
	case next.Update == spec.RollbackPaused:
		j.rollbackPaused(next)
	}
	r := j.window.rollout
	if r == nil || r.service.ID != next.ID || r.resumed {
		return
	}
	if j.broken(spec.RuleUpdateFailureAction, action == r.config.FailureAction && r.actionAllowed()) {
		j.violate(spec.RuleUpdateFailureAction,
			"service %s is %s after %d failures in %d slots; its action is %s, at a ratio above %v",
			next.Spec.Name, next.Update, r.failures.possible, r.failures.most, r.config.FailureAction, r.config.MaxFailureRatio).
			about(serviceRef(next.ID))
	}
	acted := *r
	acted.failures.acted, j.window.rollout = true, &acted
}

// pauseKept judges only a pause that the rollout has earned: another may be a
// late word on an older spec.
func (j *judge) pauseKept(s *spec.Service) {
	r := j.window.rollout
	if r != nil && r.service.ID == s.ID && r.failures.acted && j.broken(spec.RuleUpdateFailureAction, paused(s)) {
		j.violate(spec.RuleUpdateFailureAction, "service %s was paused, and is now %s, though nobody updated it",
			s.Spec.Name, s.Update).about(serviceRef(s.ID))
	}
}

func (j *judge) automaticRollback(old, next *spec.Service) {
	asked := func(s *spec.ServiceSpec) bool { return updateConfig(s.Update).FailureAction == spec.FailureRollback }
	flaw := ""
	switch {
	case old.Update >= spec.RollbackStarted && old.Update != spec.RollbackCompleted:
		flaw = "was rolling back, and was rolled back again"
	case !asked(&old.Spec) && !slices.ContainsFunc(j.recentSpecs(next), asked):
		flaw = "was rolled back, though its failure action is not rollback"
	case !next.Spec.Equal(old.Previous):
		flaw = "was rolled back to something else than its previous spec"
	case next.Previous != nil:
		flaw = "was rolled back, and still has a previous spec"
	case next.Update != spec.RollbackStarted:
		flaw = "was rolled back, and its status is " + next.Update.String()
	}
	if j.broken(spec.RuleUpdateRollback, flaw == "") {
		j.violate(spec.RuleUpdateRollback, "service %s %s", next.Spec.Name, flaw).about(serviceRef(next.ID))
	}
}

func (j *judge) rollbackPaused(s *spec.Service) {
	// With an older spec in view, it may be that spec's update that paused.
	allowed := len(j.recentSpecs(s)) > 1 || updateConfig(s.Spec.Rollback).FailureAction != spec.FailureContinue
	if j.broken(spec.RuleUpdateRollback, allowed) {
		j.violate(spec.RuleUpdateRollback, "the rollback of service %s paused, though its failure action is continue", s.Spec.Name).about(serviceRef(s.ID))
	}
}
