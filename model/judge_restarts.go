package model

import (
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// slack is how far a loop's idea of when something happened may lie from the
// time of its commit.
const slack = 500 * time.Millisecond

// slotMemory is what the store does not show of a slot's past.
type slotMemory struct {
	// end is how a task last ended by itself or lost its node. A new task in
	// the slot clears it, and so does scale-down.
	end *ending
	// A system's count of attempts lies between two records: every task made
	// after the slot's first, and the sure restarts since a write of the service.
	made, restarted attempts
	restartedSince  tick
}

type ending struct {
	task    *spec.Task
	tick    tick
	time    time.Duration
	drained bool
	replace duty
	// clear says that it happened in a window and that no update is involved,
	// so that whatever comes next in the slot is the restart policy's doing.
	clear bool
}

// duty is what the restart policy demands.
type duty uint8

const (
	perhaps duty = iota
	always
	never
)

// attempts counts events, and keeps the times of the latest.
type attempts struct {
	count  uint64
	latest []time.Duration
}

func (a attempts) and(t time.Duration) attempts {
	const kept = 8
	return attempts{a.count + 1, plus(a.latest[max(0, len(a.latest)-kept+1):], t)}
}

// since bounds the number of events after a time.
func (a attempts) since(t time.Duration) (least, most uint64) {
	for _, at := range a.latest {
		if at > t {
			least++
		}
	}
	if least == uint64(len(a.latest)) {
		return least, a.count
	}
	return least, least
}

func (s *State) slot(service spec.ServiceID, slot slotID) slotMemory {
	return orEmpty(s.slots.get(service).get(slot))
}

func (j *judge) setSlot(t *spec.Task, m slotMemory) {
	if j.cluster.Service(t.Service) != nil {
		j.slots = j.slots.with(t.Service, j.slots.get(t.Service).with(slotOf(t), &m))
	}
}

func (j *judge) taskMoved(old, next *spec.Task) {
	switch {
	case next.Desired == spec.TaskRemove && old.Desired != spec.TaskRemove:
		if m := j.slot(next.Service, slotOf(next)); m.end != nil && (live(old) || m.end.task.ID == next.ID) {
			m.end = nil
			j.setSlot(next, m)
		}
	case !live(old):
	case ended(next) && !ended(old), old.Node == "" && next.Node != "" && unfit(j.cluster.Node(next.Node)):
		j.taskEnded(next)
	case !live(next):
		j.leftLostNode(next)
	}
	if earliest, delayed := j.window.delayed.lookup(next.ID); delayed && next.Desired >= spec.TaskRunning {
		j.window.delayed = j.window.delayed.without(next.ID)
		j.toldToRun(next, earliest)
	}
}

// leftLostNode is for a task that stops being live in the very commit that
// shows its node lost.
func (j *judge) leftLostNode(t *spec.Task) {
	end := j.slot(t.Service, slotOf(t)).end
	if t.Node != "" && unfit(j.cluster.Node(t.Node)) && (end == nil || end.task.ID != t.ID) {
		j.taskEnded(t)
	}
}

// taskGone notes a deletion. Without its last task, a system may take a spent
// slot for an empty one.
func (j *judge) taskGone(t *spec.Task) {
	if live(t) {
		j.leftLostNode(t)
	}
	if m := j.slot(t.Service, slotOf(t)); m.end != nil && m.end.task.ID == t.ID && m.end.replace == never {
		end := *m.end
		end.replace, m.end = perhaps, &end
		j.setSlot(t, m)
	}
}

// taskEnded notes that a live task ended by itself or lost its node.
func (j *judge) taskEnded(t *spec.Task) {
	s := j.cluster.Service(t.Service)
	if s == nil {
		return
	}
	m, node := j.slot(s.ID, slotOf(t)), j.cluster.Node(t.Node)
	end := ending{task: t, tick: j.tick, time: j.now, replace: j.dutyTo(t, m)}
	end.drained = node != nil && node.Spec.Availability == spec.Drain
	alone := every(liveAmong(j.cluster.tasksIn(s.ID, slotOf(t))), func(o *spec.Task) bool { return o.ID == t.ID })
	end.clear = j.window.opened != 0 && j.window.updated != s.ID && alone &&
		!inProgress(s) && (paused(s) || current(t, &s.Spec)) && (live(t) || t.State != spec.TaskShutdown)

	if earlier := m.end; earlier != nil {
		if earlier.replace != end.replace {
			end.replace = perhaps
		}
		end.time, end.drained = earlier.time, end.drained || earlier.drained
		end.clear = end.clear && earlier.clear && earlier.tick > j.window.opened
	}
	m.end = &end
	j.setSlot(t, m)
}

func (j *judge) dutyTo(t *spec.Task, m slotMemory) duty {
	policy := restartPolicy(t)
	if policy.Condition == spec.RestartNone || policy.Condition == spec.RestartOnFailure && t.State == spec.TaskComplete {
		return never
	}
	if policy.MaxAttempts == 0 {
		return always
	}
	least, most := m.restarted.count, m.made.count
	if policy.Window > 0 {
		least, _ = m.restarted.since(j.now - policy.Window + slack)
		// A task that lost its node may be dated by its last report.
		if ended(t) {
			_, most = m.made.since(j.now - policy.Window - slack)
		}
	}
	switch {
	case most < policy.MaxAttempts:
		return always
	case least >= policy.MaxAttempts && m.restartedSince == j.services.get(t.Service).written:
		return never
	}
	return perhaps
}

// taskMade judges a new task as a restart, if it is clear that it is one.
func (j *judge) taskMade(t *spec.Task) {
	s := j.cluster.Service(t.Service)
	if s == nil {
		return
	}
	known := j.slots.get(s.ID).has(slotOf(t))
	m := j.slot(s.ID, slotOf(t))
	end := m.end
	if m.end = nil; known {
		m.made = m.made.and(j.now)
	}
	if j.inWindow(end) {
		if written := j.services.get(s.ID).written; m.restartedSince != written {
			m.restarted, m.restartedSince = attempts{}, written
		}
		if !paused(s) && end.task.Spec.Equal(t.Spec) {
			m.restarted = m.restarted.and(j.now)
		}
		j.restarted(s, end, t)
	}
	j.setSlot(t, m)
	// A snapshot may first show a task when it has already been told to stop.
	if t.Node != "" && t.Desired < spec.TaskRemove && unfit(j.cluster.Node(t.Node)) {
		j.taskEnded(t)
	}
}

func (j *judge) inWindow(end *ending) bool {
	return end != nil && end.clear && j.window.opened != 0 && end.tick > j.window.opened
}

func (j *judge) restarted(s *spec.Service, end *ending, t *spec.Task) {
	flaw := ""
	switch {
	case end.replace == never:
		flaw = "though its restart policy forbids that"
	case !t.Spec.Equal(&s.Spec.Task):
		flaw = "from a spec that is not the current one"
	case t.Slot == 0 && !eligible(j.cluster.Node(t.Node)) && !eligible(j.rest.cluster.Node(t.Node)):
		flaw = "on a node that is not ready and active"
	}
	if j.broken(spec.RuleTasksRestart, flaw == "") {
		j.violate(spec.RuleTasksRestart, "task %s was replaced %s", j.cluster.taskName(t), flaw).about(taskRef(t.ID), taskRef(end.task.ID))
	}
	if end.drained {
		return
	}
	earliest := end.time + durationOr(restartPolicy(end.task).Delay, defaultRestartDelay)
	if t.Desired < spec.TaskRunning {
		j.window.delayed = j.window.delayed.with(t.ID, earliest)
	} else {
		j.toldToRun(t, earliest)
	}
}

func (j *judge) toldToRun(t *spec.Task, earliest time.Duration) {
	if live(t) && j.broken(spec.RuleTasksRestart, j.now >= earliest-slack) {
		j.violate(spec.RuleTasksRestart, "task %s was told to run %s before its restart delay was over",
			j.cluster.taskName(t), earliest-j.now).about(taskRef(t.ID))
	}
}
