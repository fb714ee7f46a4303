package model

import (
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// The slots and tasks of a converged cluster.

// stranded tasks cannot be stopped or cleaned up, since their node is away.
func (j *judge) stranded(t *spec.Task) bool {
	n := j.cluster.Node(t.Node)
	return n != nil && n.State != spec.NodeReady
}

func (j *judge) cleanedUp(id spec.ServiceID) {
	left := first(j.cluster.tasksOf(id), func(t *spec.Task) bool { return !j.stranded(t) })
	if j.broken(spec.RuleSlotsCleanup, left == nil) {
		j.violate(spec.RuleSlotsCleanup, "task %s is still there, %s and desired %s, though its service was removed",
			j.cluster.taskName(left), left.State, left.Desired).about(taskRef(left.ID))
	}
}

// tasksConverged judges a service's slots, and reports whether a task waits.
func (j *judge) tasksConverged(x *explainer, s *spec.Service, blocked bool) (waits bool) {
	if !j.target.Covers(spec.AreaSlots) {
		return false
	}
	var occupied uint64
	var crowded []slotID
	var stale *spec.Task
	var deferred bool
	for slot, ids := range j.cluster.slots.get(s.ID).all {
		tasks := j.cluster.resolve(ids)
		alive := liveAmong(tasks)
		for _, t := range alive {
			waits = j.liveTaskConverged(x, s, t) || waits
			if !ended(t) && outdated(t, &s.Spec) {
				// A global task is updated only where a new one could start.
				if slot.number == 0 && !eligible(j.cluster.Node(t.Node)) {
					deferred = true
				} else {
					stale = t
				}
			}
		}
		if len(alive) > 0 {
			occupied++
		}
		if len(alive) > 1 {
			crowded = append(crowded, slot)
		}
		j.historyTrimmed(s, slot, tasks, len(alive))
	}

	stuck := paused(s) || waits || blocked
	if occupied > 0 {
		j.exercise(spec.RuleSlotsSingle)
	}
	for _, slot := range crowded {
		held := stuck || slot.number == 0 && !eligible(j.cluster.Node(slot.node))
		if !held || !j.services.get(s.ID).startFirst {
			j.violate(spec.RuleSlotsSingle, "slot %s has several live tasks", j.cluster.slotName(s.ID, slot)).about(serviceRef(s.ID))
		}
	}
	if !stuck && (s.Previous != nil || s.Update != spec.NoUpdate) {
		j.updateFinished(s, stale, deferred)
	}
	j.restartsDelivered(s)
	if s.Spec.Mode == spec.Global {
		j.oneOnEachNode(s)
	} else {
		j.slotsCounted(s, occupied)
	}
	return waits
}

func (j *judge) liveTaskConverged(x *explainer, s *spec.Service, t *spec.Task) (waits bool) {
	ref := taskRef(t.ID)
	placement := spec.RuleTasksScheduled
	if s.Spec.Mode == spec.Global {
		placement = spec.RuleSlotsGlobal
	}
	switch {
	case ended(t):
	case t.Node != "" && j.broken(placement, !unfit(j.cluster.Node(t.Node))):
		j.violate(placement, "task %s is live on node %s, which is drained, down or gone", j.cluster.taskName(t), t.Node).about(ref)
	case t.State == spec.TaskNew:
		// If its service waits without a cause, that has been said.
		rule := spec.RuleAddrProgress
		if !j.target.Covers(spec.AreaAddr) {
			rule = spec.RuleTasksScheduled
		}
		if j.broken(rule, x.newTask(t, s) != "" || j.gap(s).open()) {
			j.violate(rule, "task %s is still new, and nothing blocks it", j.cluster.taskName(t)).about(ref)
		}
		return true
	case t.State == spec.TaskPending:
		if j.broken(spec.RuleTasksScheduled, x.pendingTask(t) != "") {
			j.violate(spec.RuleTasksScheduled, "task %s is still pending, though a node could take it", j.cluster.taskName(t)).about(ref)
		}
		return true
	case t.Desired < spec.TaskRunning:
		rule := spec.RuleTasksRestart
		if s.Update != spec.NoUpdate {
			rule = spec.RuleUpdateFinishes
		}
		if !paused(s) {
			j.violate(rule, "task %s was never told to run", j.cluster.taskName(t)).about(ref)
		}
	}
	return !ended(t) && j.stranded(t)
}

func (j *judge) historyTrimmed(s *spec.Service, slot slotID, tasks []*spec.Task, alive int) {
	if len(tasks) == alive || j.config == nil {
		return
	}
	// The limit may be read from the service, or from any of the tasks.
	limitOf := func(t *spec.TaskSpec) uint64 {
		if attempts := orEmpty(t.Restart).MaxAttempts; attempts > 0 {
			return max(attempts, attempts+1)
		}
		return uint64(max(j.config.HistoryLimit, 1))
	}
	limit := limitOf(&s.Spec.Task)
	for _, t := range tasks {
		limit = max(limit, limitOf(t.Spec))
	}
	if alive == 0 && slot.number != 0 && j.slot(s.ID, slot).end == nil {
		limit = 0
	}
	kept := uint64(len(minus(tasks, j.stranded)))
	if j.broken(spec.RuleSlotsHistory, kept <= max(limit, uint64(alive))) {
		j.violate(spec.RuleSlotsHistory, "slot %s keeps %d tasks, where it may keep %d",
			j.cluster.slotName(s.ID, slot), kept, limit).about(serviceRef(s.ID))
	}
}

func (j *judge) updateFinished(s *spec.Service, stale *spec.Task, deferred bool) {
	switch {
	case j.broken(spec.RuleUpdateFinishes, stale == nil):
		j.violate(spec.RuleUpdateFinishes, "task %s still runs an old spec; the update status is %s",
			j.cluster.taskName(stale), s.Update).about(taskRef(stale.ID), serviceRef(s.ID))
	case inProgress(s) && !deferred:
		j.violate(spec.RuleUpdateFinishes, "service %s is still %s, and waits for nothing", s.Spec.Name, s.Update).about(serviceRef(s.ID))
	}
}

func (j *judge) restartsDelivered(s *spec.Service) {
	for slot, m := range j.slots.get(s.ID).all {
		if m.end == nil || slot.number == 0 && !eligible(j.cluster.Node(slot.node)) {
			continue
		}
		alive := liveAmong(j.cluster.tasksIn(s.ID, slot))
		// Outside a window, an empty slot may be the work of scale-down.
		if !every(alive, ended) || !j.inWindow(m.end) && len(alive) == 0 {
			continue
		}
		if j.broken(spec.RuleTasksRestart, m.end.replace != always) {
			j.violate(spec.RuleTasksRestart, "task %s ended or lost its node, and was not replaced though its restart policy says so",
				j.cluster.slotName(s.ID, slot)).about(taskRef(m.end.task.ID))
		}
	}
}

func (j *judge) oneOnEachNode(s *spec.Service) {
	for n := range j.cluster.nodes.values {
		if !eligible(n) {
			continue
		}
		slot := slotID{node: n.ID}
		end := j.slot(s.ID, slot).end
		filled := slices.ContainsFunc(j.cluster.tasksIn(s.ID, slot), live) || end != nil && end.replace != always
		if j.broken(spec.RuleSlotsGlobal, filled) {
			j.violate(spec.RuleSlotsGlobal, "global service %s has no live task on node %s", s.Spec.Name, n.ID).about(serviceRef(s.ID), nodeRef(n.ID))
		}
	}
}

func (j *judge) slotsCounted(s *spec.Service, occupied uint64) {
	least, most := occupied, occupied
	for slot, m := range j.slots.get(s.ID).all {
		if m.end == nil || m.end.replace == always || slices.ContainsFunc(j.cluster.tasksIn(s.ID, slot), live) {
			continue
		}
		most++
		if m.end.replace == never && j.inWindow(m.end) {
			least++
		}
	}
	if j.broken(spec.RuleSlotsCount, least <= s.Spec.Replicas && s.Spec.Replicas <= most) {
		j.violate(spec.RuleSlotsCount, "service %s has %d replicas and %d filled slots",
			s.Spec.Name, s.Spec.Replicas, min(max(least, s.Spec.Replicas), most)).about(serviceRef(s.ID))
	}
}
