package orchestrator

import (
	"time"

	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// orphanAfter is how long a node is down before its tasks are given up.
const orphanAfter = 24 * time.Hour

// reap ends the stopped tasks that no agent will report on, and deletes ended
// ones that are not wanted as history. A task that may be running is never
// deleted, since its addresses would be reused under it.
func (t *turn) reap(sl *slot) bool {
	written := t.tx.Len()
	head, _ := t.head(sl)
	excess := t.excessHistory(sl)
	for _, task := range sl.tasks {
		switch {
		case task.Live():
		case task.Desired == spec.TaskRemove && (!task.Unended() || task.Node == ""):
			t.tx.Delete(task)
		case !task.Unended():
			if excess > 0 && task != head {
				t.tx.Delete(task)
				excess--
			}
		case !task.Dispatched():
			t.tx.Update(task, task.WithState(spec.TaskShutdown, t.tx.Now))
		case t.abandoned(task):
			t.tx.Update(task, task.WithState(spec.TaskOrphaned, t.tx.Now))
		}
	}
	return t.tx.Len() > written
}

// plainContainers stands in for the service of the tasks that have none. Each
// node's are one slot.
const plainContainers spec.ServiceID = ""

// reapContainers frees the addresses of plain containers that no node will detach.
func (t *turn) reapContainers(sl *slot) bool {
	written := t.tx.Len()
	for _, container := range sl.tasks {
		if container.State == spec.TaskOrphaned {
			t.tx.Delete(container)
		} else if t.abandoned(container) {
			t.tx.Update(container, container.WithState(spec.TaskOrphaned, t.tx.Now))
		}
	}
	return t.tx.Len() > written
}

func (t *turn) abandoned(task *store.Task) bool {
	node := t.tx.Node(task.Node)
	return node == nil || !node.Ready() && t.reached(after(node.Since, orphanAfter))
}

func (t *turn) excessHistory(sl *slot) int {
	if t.stored == nil {
		return 0
	}
	if attempts := restartPolicy(&t.stored.Spec.Task).MaxAttempts; attempts > 0 {
		return len(sl.tasks) - 1 - int(min(attempts, uint64(len(sl.tasks))))
	}
	return len(sl.tasks) - t.historyLimit
}
