package orchestrator

import (
	"math"
	"time"

	"github.com/swarmspec/swarmspec/impl/internal/queue"
	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

const defaultMonitor = 5 * time.Second

// phase is where a slot stands in an update.
type phase uint8

const (
	done phase = iota
	outdated
	// replacing takes up a lane: the slot's new task is yet to run.
	replacing
	// overlapping: a new task has failed, and an old one stays until one runs.
	overlapping
	// working: the slot of a job has a task that may yet complete.
	working
	phases
)

// rollout is the progress of a service toward its current spec.
type rollout struct {
	outdated queue.Set[*slot]
	slotsIn  [phases]int

	// The rest concerns one generation of the spec.
	failures   int
	lastFailed spec.TaskID
	// resting holds, in order, when each lane that is waiting out the delay
	// is free again.
	resting      []time.Duration
	monitorUntil time.Duration
}

func (r *rollout) begin() { r.failures, r.resting, r.monitorUntil = 0, nil, 0 }

func (r *rollout) file(sl *slot, p phase) {
	r.slotsIn[sl.phase]--
	r.slotsIn[p]++
	if sl.phase = p; p == outdated {
		r.outdated.Add(sl)
	} else {
		r.outdated.Remove(sl)
	}
}

// observe follows a live task that this rollout made. A new leader sees no
// earlier state, and so forgets failures.
func (r *rollout) observe(before, current *store.Task, config spec.UpdateConfig) {
	monitor := defaultMonitor
	if config.Monitor != nil {
		monitor = *config.Monitor
	}
	if current.State == spec.TaskRunning {
		r.monitorUntil = max(r.monitorUntil, after(current.Since, monitor))
	}
	if !before.Unended() || current.State < spec.TaskRunning {
		return
	}
	starting := before.State < spec.TaskRunning
	if starting && config.Delay > 0 {
		r.resting = append(r.resting, after(current.Since, config.Delay))
	}
	if !current.Unended() && (starting || current.Since < after(before.Since, monitor)) {
		r.failures++
		r.lastFailed = current.ID
	}
}

func rollingBack(s *store.Service) bool { return s.Update >= spec.RollbackStarted }

func underWay(s *store.Service) bool {
	return s.Update == spec.Updating || s.Update == spec.RollbackStarted
}

// settings returns the update or the rollback settings, whichever apply.
func settings(s *store.Service) spec.UpdateConfig {
	config := s.Spec.Update
	if rollingBack(s) {
		config = s.Spec.Rollback
	}
	if config == nil {
		return spec.UpdateConfig{Parallelism: 1}
	}
	return *config
}

func (t *turn) phaseOf(sl *slot, head *store.Task, live int) phase {
	switch {
	case head == nil:
		return done
	case t.job():
		if head.Unended() && head.Live() {
			return working
		}
	case !t.upToDate(head):
		if sl.node != "" && !t.wantedOn(sl.node) {
			return done
		}
		return outdated
	case head.Live() && head.Generation != 0 && head.State < spec.TaskRunning:
		return replacing
	case live > 1:
		return overlapping
	}
	return done
}

// actOnFailures pauses or rolls back an update in which too many tasks failed.
func (t *turn) actOnFailures() bool {
	s := t.stored
	if t.rollout.failures == 0 || s == nil || !underWay(s) {
		return false
	}
	config := settings(s)
	ratio := float32(t.rollout.failures) / float32(max(s.SlotsToUpdate, 1))
	switch {
	case ratio <= config.MaxFailureRatio || config.FailureAction == spec.FailureContinue:
		return false
	case config.FailureAction == spec.FailureRollback && !rollingBack(s) && s.Previous != nil:
		next := s.WithSpec(s.Previous, nil, spec.RollbackStarted)
		next.UpdateMessage = "update rolled back" + t.rollout.blame()
		t.tx.Update(s, next)
	default:
		t.setState(spec.UpdatePaused, spec.RollbackPaused)
	}
	return true
}

// setState writes whichever of two states fits the direction of the update.
func (t *turn) setState(forward, backward spec.UpdateState) *store.Service {
	next := *t.stored
	next.Update = forward
	if rollingBack(t.stored) {
		next.Update = backward
	}
	if next.Update != t.stored.Update {
		next.UpdateMessage = t.rollout.describe(next.Update)
	}
	t.tx.Update(t.stored, &next)
	return &next
}

// roll makes the next move of an update. Slots that fall due after it is
// complete, on a node that was paused, are replaced without reopening it.
func (t *turn) roll() bool {
	s, r := t.stored, &t.rollout
	switch {
	case s.Update == spec.UpdatePaused || s.Update == spec.RollbackPaused:
		return false
	case r.outdated.Len() == 0:
		finished := underWay(s) && r.slotsIn[replacing]+r.slotsIn[overlapping] == 0 && t.reached(r.monitorUntil)
		if finished {
			t.setState(spec.UpdateCompleted, spec.RollbackCompleted)
		}
		return finished
	case s.SlotsToUpdate == 0 && s.Update != spec.RollbackCompleted:
		t.setState(spec.Updating, spec.RollbackStarted).SlotsToUpdate = r.outdated.Len() + r.slotsIn[replacing]
		return true
	}
	batch := r.outdated.Take(min(t.freeLanes(), store.BatchSize))
	for _, sl := range batch {
		t.replace(sl)
		t.due.Add(sl)
	}
	return len(batch) > 0
}

func (t *turn) freeLanes() int {
	r := &t.rollout
	for len(r.resting) > 0 && t.reached(r.resting[0]) {
		r.resting = r.resting[1:]
	}
	lanes := int(min(settings(t.stored).Parallelism, math.MaxInt))
	if lanes == 0 {
		return r.outdated.Len()
	}
	return max(0, lanes-r.slotsIn[replacing]-len(r.resting))
}

func (t *turn) replace(sl *slot) {
	t.assume(sl)
	if sl.node != "" {
		t.tx.Node(sl.node) // It was eligible when the slot was filed.
	}
	desired := spec.TaskRunning
	if settings(t.stored).Order != spec.StartFirst {
		desired = spec.TaskReady
		t.tell(sl, spec.TaskShutdown, (*store.Task).Live)
	}
	task := t.newTask(sl.slotKey, desired)
	task.Generation = t.stored.Generation
	t.tx.Create(task)
}

// handOver stops the live tasks that another has taken the slot from. Until
// that one runs, one of them may stay, so updates that fail do not pile up.
func (t *turn) handOver(sl *slot) bool {
	head, live := t.head(sl)
	if live < 2 {
		return false
	}
	startFirst := settings(t.stored).Order == spec.StartFirst
	var kept *store.Task
	if !running(head) && (startFirst || !t.upToDate(head)) {
		kept = standIn(sl, head)
	}
	return t.tell(sl, spec.TaskShutdown, func(task *store.Task) bool { return task != head && task != kept })
}

// standIn is the live task that serves while a slot's head starts: the newest
// that runs, or else the oldest.
func standIn(sl *slot, head *store.Task) (best *store.Task) {
	for _, task := range sl.tasks {
		if task != head && task.Live() && (best == nil || running(task)) {
			best = task
		}
	}
	return best
}
