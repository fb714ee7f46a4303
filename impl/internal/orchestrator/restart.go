package orchestrator

import (
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

const (
	defaultRestartDelay = 5 * time.Second
	// stopPatience is how long a task waits for one before it to stop, unless
	// that one has a longer grace period.
	stopPatience = time.Minute
)

// tend makes the next move in a slot, and reports whether there was one.
func (t *turn) tend(sl *slot) bool {
	var moved bool
	// A job keeps the slot of a node that is gone, and so does not run again if
	// the node comes back.
	if t.stored == nil || sl.node != "" && !t.job() && t.tx.Node(sl.node) == nil {
		moved = t.vacate(sl) || t.reap(sl)
	} else {
		moved = t.tendJob(sl) || t.restart(sl) || t.fillGlobal(sl) || t.handOver(sl) || t.reap(sl) || t.start(sl)
	}
	if moved {
		t.assume(sl)
	}
	return moved
}

// assume rests a move on those of a slot's tasks that others may still write.
func (t *turn) assume(sl *slot) {
	for _, task := range sl.tasks {
		if task.Unended() {
			t.tx.Assume(task)
		}
	}
}

func restartPolicy(s *spec.TaskSpec) spec.RestartPolicy {
	if s.Restart == nil {
		return spec.RestartPolicy{Condition: spec.RestartAny}
	}
	return *s.Restart
}

// restart retires a live task that has ended or lost its node, and replaces it
// in the same commit. No state in between could be taken for an empty slot.
func (t *turn) restart(sl *slot) bool {
	i := slices.IndexFunc(sl.tasks, func(task *store.Task) bool {
		return task.Live() && !t.completes(task) && (!task.Unended() || t.displaced(task))
	})
	if i < 0 {
		return false
	}
	task := sl.tasks[i]
	retired := task.WithDesired(spec.TaskShutdown)
	retired.NotBefore = after(t.tx.Now, t.restartDelay(task))
	switch head, live := t.head(sl); {
	case task != head:
		// A start-first update has already made its successor.
	case !t.mayRestart(task):
		if live == 1 {
			retired.Succession = store.Final
		}
	case sl.node != "" && !t.wantedOn(sl.node):
		if live == 1 {
			retired.Succession = store.Owed
		}
	default:
		t.tx.Update(task, retired)
		t.tx.Create(t.successor(retired))
		return true
	}
	t.tx.Update(task, retired)
	return true
}

// displaced reports whether a task's node will not keep it.
func (t *turn) displaced(task *store.Task) bool {
	if task.Node == "" {
		return false
	}
	node := t.tx.Node(task.Node)
	return !node.Hospitable() || task.Global && node.Eligible() && !t.allows(node)
}

func (t *turn) restartDelay(task *store.Task) time.Duration {
	if task.Unended() {
		if node := t.tx.Node(task.Node); node != nil && node.Spec.Availability == spec.Drain {
			return 0
		}
	}
	if delay := restartPolicy(task.Spec).Delay; delay != nil {
		return *delay
	}
	return defaultRestartDelay
}

func (t *turn) mayRestart(task *store.Task) bool { return restartable(task, len(t.attempts(task))) }

// restartable reports whether a task's policy allows one more attempt.
func restartable(task *store.Task, attempts int) bool {
	policy := restartPolicy(task.Spec)
	wanted := policy.Condition == spec.RestartAny ||
		policy.Condition == spec.RestartOnFailure && task.State != spec.TaskComplete
	return wanted && (policy.MaxAttempts == 0 || uint64(attempts) < policy.MaxAttempts)
}

// attempts returns the restarts that still count against a task's policy.
func (t *turn) attempts(task *store.Task) []time.Duration {
	window, attempts := restartPolicy(task.Spec).Window, task.Restarts
	for window > 0 && len(attempts) > 0 && t.tx.Now-attempts[0] >= window {
		attempts = attempts[1:]
	}
	return attempts
}

func (t *turn) successor(retired *store.Task) *store.Task {
	task := t.newTask(keyOf(retired), spec.TaskReady)
	task.NotBefore = retired.NotBefore
	// The task whose failure caused a rollback is replaced here, not by the
	// rollback, which must still notice if the restored spec fails too.
	if t.stored.Update == spec.RollbackStarted && !t.upToDate(retired) {
		task.Generation = t.stored.Generation
	}
	if restartPolicy(task.Spec).MaxAttempts > 0 {
		task.Restarts = append(slices.Clone(t.attempts(retired)), t.tx.Now)
	}
	return task
}

// fillGlobal gives a node the task of a global service that it lacks.
func (t *turn) fillGlobal(sl *slot) bool {
	if sl.node == "" || !t.wantedOn(sl.node) {
		return false
	}
	switch head, _ := t.head(sl); {
	case head == nil:
		t.tx.Create(t.newTask(sl.slotKey, t.goal()))
	case head.Succession == store.Owed && !t.completes(head):
		t.tx.Create(t.successor(head))
	default:
		return false
	}
	return true
}

// start tells a task to run once its delay is over and the tasks that it
// replaces have stopped, or have had their time.
func (t *turn) start(sl *slot) bool {
	return t.tell(sl, t.goal(), func(task *store.Task) bool {
		return t.reached(task.NotBefore) && t.reached(after(task.Created, t.patience(sl)))
	})
}

// patience is how long a slot's new task waits for the tasks that are stopping.
func (t *turn) patience(sl *slot) (longest time.Duration) {
	for _, task := range sl.tasks {
		if task.Live() || !task.Unended() || !t.tx.Node(task.Node).Ready() {
			continue
		}
		longest = max(longest, stopPatience)
		if grace := task.Spec.StopGrace; grace != nil {
			longest = max(longest, *grace)
		}
	}
	return longest
}
