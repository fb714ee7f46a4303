package model

import (
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// rollout follows an update or rollback that was a lone change. It is no
// second updater: it records what was seen, and counts only what is certain.
type rollout struct {
	service *spec.Service
	before  *Cluster
	config  spec.UpdateConfig
	// shrinks: a task may be stopped by scale-down. resumed: an earlier update
	// was still under way, with lanes and failures of its own.
	shrinks, resumed bool

	slots bySlot[replacement]
	// busy counts the slots being replaced; resting has the time at which each
	// lane that finished one may start another.
	busy    uint64
	resting []time.Duration

	tasks    table[spec.TaskID, newTask]
	failures failures
}

// replacement is one slot that the rollout has touched. It has an old task only
// if it is certain that the updater is replacing that one.
type replacement struct {
	old, new  spec.TaskID
	since     time.Duration
	done, ran bool
}

// newTask is a task made during the rollout.
type newTask struct {
	ran   bool
	ranAt time.Duration
}

func newRollout(old, s *spec.Service, rollback bool, before Cluster) *rollout {
	r := rollout{
		service: s, before: &before, config: updateConfig(s.Spec.Update),
		shrinks: s.Spec.Replicas < old.Spec.Replicas, resumed: inProgress(old),
	}
	if rollback {
		if r.config = updateConfig(s.Spec.Rollback); r.config.FailureAction == spec.FailureRollback {
			r.config.FailureAction = spec.FailurePause
		}
	}
	return &r
}

// follow returns the rollout for writing, if the task is part of it.
func (j *judge) follow(t *spec.Task) *rollout {
	if j.window.rollout == nil || j.window.rollout.service.ID != t.Service {
		return nil
	}
	r := *j.window.rollout
	j.window.rollout = &r
	return &r
}

// incumbent is the one live task that a slot had before the update, unless it
// has since ended by itself: then the restart policy may be at work.
func (j *judge) incumbent(r *rollout, slot slotID) *spec.Task {
	alive := liveAmong(r.before.tasksIn(r.service.ID, slot))
	if len(alive) != 1 || ended(alive[0]) || j.slot(r.service.ID, slot).end != nil {
		return nil
	}
	return alive[0]
}

func (j *judge) rolloutTaskMade(t *spec.Task) {
	r := j.follow(t)
	if r == nil {
		return
	}
	slot := slotOf(t)
	rep, started := r.slots.lookup(slot)
	if old := j.incumbent(r, slot); !started && old != nil {
		want := &r.service.Spec
		unchanged := current(old, want) && current(either(j.cluster.Task(old.ID), old), want)
		if j.broken(spec.RuleUpdateMinimal, !unchanged || r.resumed) {
			j.violate(spec.RuleUpdateMinimal, "the update replaced %s, which already had the service's task spec and endpoint spec",
				j.cluster.taskName(t)).about(taskRef(old.ID))
		}
		if outdated(old, want) {
			rep = j.startReplacing(r, old)
		}
	}
	if rep.new == "" {
		rep.new = t.ID
	}
	r.tasks, r.slots = r.tasks.with(t.ID, newTask{}), r.slots.with(slot, rep)
	if rep.old != "" && t.Desired == spec.TaskRunning {
		j.mayRun(r, rep, t)
	}
}

func (j *judge) startReplacing(r *rollout, old *spec.Task) replacement {
	if n := j.cluster.Node(slotOf(old).node); n != nil && n.Spec.Availability == spec.Pause && !r.resumed {
		j.violate(spec.RuleUpdateMinimal, "the update replaced %s, though its node is paused", j.cluster.taskName(old)).about(taskRef(old.ID))
	}
	r.resting = slices.Clip(r.resting)
	for len(r.resting) > 0 && r.resting[0] <= j.now+slack {
		r.resting = r.resting[1:]
	}
	r.busy++
	lanes := r.config.Parallelism
	if lanes > 0 && !r.resumed && j.broken(spec.RuleUpdateParallelism, r.busy+uint64(len(r.resting)) <= lanes) {
		j.violate(spec.RuleUpdateParallelism,
			"the update started on %s with %d slots under way and %d waiting out the delay; its parallelism is %d",
			j.cluster.taskName(old), r.busy-1, len(r.resting), lanes).about(taskRef(old.ID))
	}
	j.startedAfterFailures(r, old)
	return replacement{old: old.ID, since: j.now}
}

// rolloutTaskChanged follows a task that was there before. Next may be nil.
func (j *judge) rolloutTaskChanged(old, next *spec.Task) {
	r := j.follow(old)
	if r == nil {
		return
	}
	slot := slotOf(old)
	rep, started := r.slots.lookup(slot)
	made, isNew := r.tasks.lookup(old.ID)
	if next != nil && ended(next) && !ended(old) {
		j.countFailure(r, old, made, isNew, rep.old != "" && rep.new == old.ID)
	}
	if !isNew {
		if next != nil && live(old) && next.Desired == spec.TaskShutdown {
			j.toldToStop(r, old)
		}
		return
	}

	if next != nil && next.State == spec.TaskRunning && !made.ran {
		r.tasks, rep.ran = r.tasks.with(old.ID, newTask{true, j.now}), true
	}
	if !started || rep.old == "" {
		return
	}
	if rep.new == old.ID && !rep.done && (next == nil || next.State >= spec.TaskRunning || !live(next)) {
		rep.done, r.busy = true, r.busy-1
		if r.config.Delay > 0 && r.config.Parallelism > 0 && next != nil && next.State >= spec.TaskRunning {
			r.resting = plus(r.resting, j.now+r.config.Delay)
		}
	}
	r.slots = r.slots.with(slot, rep)
	if next != nil && old.Desired < spec.TaskRunning && next.Desired == spec.TaskRunning {
		j.mayRun(r, rep, next)
	}
}

// toldToStop judges the stop of a task from before the update.
func (j *judge) toldToStop(r *rollout, t *spec.Task) {
	slot := slotOf(t)
	rep, started := r.slots.lookup(slot)
	if !started {
		if old := j.incumbent(r, slot); old == nil || r.shrinks || !outdated(old, &r.service.Spec) {
			return
		}
		rep = j.startReplacing(r, t)
		r.slots = r.slots.with(slot, rep)
	}
	if rep.old != t.ID || r.config.Order != spec.StartFirst || r.resumed || ended(t) {
		return
	}
	// The report and the stop may share a commit.
	ran := rep.ran || slices.ContainsFunc(j.cluster.tasksIn(t.Service, slot), func(o *spec.Task) bool {
		return o.ID != t.ID && r.tasks.has(o.ID) && o.State == spec.TaskRunning
	})
	if now := j.cluster.Task(t.ID); j.broken(spec.RuleUpdateOrder, ran || ended(now)) {
		j.violate(spec.RuleUpdateOrder, "start-first: the old task of %s was told to stop before a new one had run",
			j.cluster.taskName(t)).about(taskRef(t.ID))
	}
}

func (j *judge) mayRun(r *rollout, rep replacement, t *spec.Task) {
	if r.config.Order != spec.StopFirst || r.resumed {
		return
	}
	old := j.cluster.Task(rep.old)
	stopped := old == nil || ended(old) || !j.mayHaveStarted(old) || j.stranded(old)
	if j.broken(spec.RuleUpdateOrder, stopped || j.now >= rep.since+stopTimeout-slack) {
		j.violate(spec.RuleUpdateOrder, "stop-first: the new task of %s was told to run after %s, with the old one still %s",
			j.cluster.taskName(t), j.now-rep.since, old.State).about(taskRef(t.ID), taskRef(old.ID))
	}
}
