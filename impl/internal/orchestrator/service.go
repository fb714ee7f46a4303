package orchestrator

import (
	"cmp"
	"slices"

	"github.com/swarmspec/swarmspec/impl/internal/constraint"
	"github.com/swarmspec/swarmspec/impl/internal/pool"
	"github.com/swarmspec/swarmspec/impl/internal/queue"
	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// service is a service's tasks by slot, and the slots by what may happen to
// them next, so that no move has to look at all of them.
type service struct {
	id spec.ServiceID
	// stored is nil once the service is removed.
	stored *store.Service
	slots  slots
	due    queue.Set[*slot]
	allDue bool
	alarm  alarm

	filled  pool.Pool[uint64]
	spread  spread
	rollout rollout
}

func (s *service) job() bool { return s.stored != nil && s.stored.Spec.Mode.IsJob() }

func (s *service) slot(key slotKey) *slot {
	sl := s.slots.get(key)
	if sl == nil {
		sl = &slot{slotKey: key}
		sl.alarm, sl.seat = alarm{service: s, slot: sl}, seat{slot: sl}
		s.slots.add(sl)
	}
	return sl
}

func (s *service) observe(current *store.Service) {
	before := s.stored
	s.stored = current
	if before == nil || current == nil {
		s.allDue = true
		return
	}
	if before.Generation != current.Generation {
		s.rollout.begin()
	}
	// Scaling, the commonest change, must not cost a look at every slot.
	if !before.Spec.Task.Equal(&current.Spec.Task) || !before.Spec.Endpoint.Equal(current.Spec.Endpoint) ||
		settings(before).Order != settings(current).Order || before.Iteration != current.Iteration {
		s.allDue = true
	}
}

func (s *service) markAllDue(v *store.View) {
	s.allDue = false
	if s.stored.Global() {
		for _, node := range v.List(spec.KindNode) {
			s.slot(slotKey{node: node.(*store.Node).ID})
		}
	}
	for sl := range s.slots.all {
		s.due.Add(sl)
	}
}

func (s *service) observeTask(before, current *store.Task) {
	sl := s.slot(keyOf(cmp.Or(current, before)))
	switch i := slices.Index(sl.tasks, before); {
	case before == nil:
		sl.tasks = append(sl.tasks, current)
	case current == nil:
		sl.tasks = slices.Delete(sl.tasks, i, i+1)
	default:
		sl.tasks[i] = current
	}
	s.due.Add(sl)
	if s.stored != nil && current.Live() && current.Generation == s.stored.Generation {
		s.rollout.observe(before, current, settings(s.stored))
	}
}

// upToDate reports whether a task is as good as one that the service's spec
// would make now.
func (t *turn) upToDate(task *store.Task) bool {
	if t.job() {
		return task.Iteration == t.stored.Iteration
	}
	return (task.Spec.Equal(&t.stored.Spec.Task) || t.keepsItsPlace(task)) &&
		store.EndpointOf(task.Endpoint).Spec.Equal(t.stored.Spec.Endpoint)
}

// keepsItsPlace reports whether only the placement has changed since a task was
// made, in a way that does not move it.
func (t *turn) keepsItsPlace(task *store.Task) bool {
	replaced := *task.Spec
	replaced.Placement = t.stored.Spec.Task.Placement
	if !task.Dispatched() || !replaced.Equal(&t.stored.Spec.Task) {
		return false
	}
	node := t.tx.Node(task.Node)
	return node != nil && (t.allows(node) || node.ChangedUnder(task, t.stored))
}

func (t *turn) allows(node *store.Node) bool {
	return constraint.Met(t.stored.Spec.Task.Placement, &node.Node)
}

// wantedOn reports whether a node is to be given the task of a global service.
func (t *turn) wantedOn(id spec.NodeID) bool {
	node := t.tx.Node(id)
	return node.Eligible() && t.allows(node)
}

// head returns the task that a slot stands or falls with, and the number of its
// live tasks. That is the newest live one, one that is up to date before any
// other, or else the last to have had no successor. In a job, one that has
// completed comes before all of these. A slot with a head is filled.
func (t *turn) head(sl *slot) (head *store.Task, live int) {
	if t.id == plainContainers {
		return nil, 0
	}
	for _, task := range sl.tasks {
		switch {
		case task.Live():
			if live == 0 || t.upToDate(task) || !t.upToDate(head) {
				head = task
			}
			live++
		case live == 0 && task.Desired != spec.TaskRemove && task.Succession != store.Succeeded:
			head = task
		}
	}
	return cmp.Or(t.completion(sl), head), live
}

// file enters a slot that is in order in the service's counts.
func (t *turn) file(sl *slot) {
	head, live := t.head(sl)
	t.rollout.file(sl, t.phaseOf(sl, head, live))
	switch {
	case sl.node != "":
	case head == nil:
		t.filled.Release(sl.number)
		t.spread.remove(&sl.seat)
	default:
		t.filled.Take(sl.number)
		node := head.Node
		if live > 1 {
			node = ""
		}
		t.spread.put(&sl.seat, node, slices.ContainsFunc(sl.tasks, running))
	}
	if len(sl.tasks) == 0 {
		t.slots.remove(sl.slotKey)
	}
}

func running(t *store.Task) bool { return t.Live() && t.State == spec.TaskRunning }

// goal is the desired state of a task that may start.
func (s *service) goal() spec.TaskState {
	if s.job() {
		return spec.TaskComplete
	}
	return spec.TaskRunning
}

// newTask makes a task from the current spec.
func (t *turn) newTask(key slotKey, desired spec.TaskState) *store.Task {
	task := &store.Task{Created: t.tx.Now, Global: key.node != "", Task: spec.Task{
		ID:        spec.TaskID(t.tx.NewID(spec.KindTask)),
		Service:   t.id,
		Slot:      key.number,
		Node:      key.node,
		Spec:      &t.stored.Spec.Task,
		Desired:   desired,
		Iteration: t.stored.Iteration,
		LogDriver: cmp.Or(t.stored.Spec.Task.LogDriver, t.tx.Settings.LogDriver),
	}}
	if endpoint := t.stored.Spec.Endpoint; endpoint != nil {
		task.Endpoint = &spec.Endpoint{Spec: endpoint}
	}
	return task
}

// tell gives each chosen task of a slot a desired state, and reports whether
// there was one.
func (t *turn) tell(sl *slot, desired spec.TaskState, chosen func(*store.Task) bool) (told bool) {
	for _, task := range sl.tasks {
		if task.Desired < desired && chosen(task) {
			t.tx.Update(task, task.WithDesired(desired))
			told = true
		}
	}
	return told
}

// vacate empties a slot. Its tasks are deleted as they end.
func (t *turn) vacate(sl *slot) bool {
	return t.tell(sl, spec.TaskRemove, func(*store.Task) bool { return true })
}
