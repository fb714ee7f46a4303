package lifecycle

import (
	"time"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// Ending is a live task that ended by itself or lost its node. The restart
// policy says what follows.
type Ending struct {
	Task *spec.Task
	Tick evidence.Tick
	Time time.Duration
	// Rest is the last rest before it. A loop that answers it may go by any
	// state from then on.
	Rest evidence.Tick
	// Drained says that its node was drained.
	Drained bool
	Demand  Demand

	// node is the version that its node had, or zero if that had changed lately.
	node spec.Version
}

// Demand is what a restart policy says of an ending.
type Demand uint8

// Values of [Demand].
const (
	// Unsure says that it depends on a count of attempts which the model does not know exactly.
	Unsure Demand = iota
	Required
	Forbidden
)

// MayBeForgotten says that a system may have lost track of an ending, and take
// the slot for an empty one: its service was written, or a loop was interrupted.
func (k *Knowledge) MayBeForgotten(end *Ending) bool {
	return max(k.PastOf(end.Task.Service).Touched, k.Interrupted) > end.Rest
}

func (f *Facts) noteEndings() {
	for _, s := range f.Commit.Services {
		switch {
		case s.New == nil:
			f.slots.byService = f.slots.byService.Without(s.Old.ID)
		case s.Old != nil && s.New.Spec.Mode == spec.Global && !s.Old.Spec.Task.Placement.Equal(s.New.Spec.Task.Placement):
			f.noteEvicted(f.TasksOf(s.New.ID))
		}
	}
	for _, n := range f.Commit.Nodes {
		if evidence.ChangesFit(n) {
			tasks := f.TasksOn(n.Latest().ID)
			f.noteEvicted(tasks)
			for _, t := range tasks {
				f.noteOutdated(t)
			}
		}
	}
	for _, t := range f.Commit.Tasks {
		switch {
		case t.Old == nil:
			continue
		case t.New == nil:
			f.noteDeleted(t.Old)
		default:
			f.noteMoved(t.Old, t.New)
		}
		if t.New == nil || !Live(t.New) || t.Old.State < spec.TaskAssigned && t.Old.State != t.New.State {
			f.noteOutdated(t.Old)
		}
	}
}

func (f *Facts) noteEvicted(tasks []*spec.Task) {
	for _, t := range tasks {
		if Live(t) && f.Evicted(t) {
			f.noteEnded(t)
		}
	}
}

func (f *Facts) noteMoved(old, next *spec.Task) {
	switch {
	case next.Desired == spec.TaskRemove && old.Desired != spec.TaskRemove:
		if m := f.slotOf(next); m.Ending != nil && (Live(old) || m.Ending.Task.ID == next.ID) {
			m.Ending = nil
			f.setSlot(next, m)
		}
	case !Live(old):
	case Ended(next) && !Ended(old), old.Node == "" && f.Evicted(next):
		f.noteEnded(next)
	case !Live(next):
		f.noteLeftLostNode(next)
	}
}

// noteLeftLostNode is for a task that stops being live in the very commit that
// shows its node lost.
func (f *Facts) noteLeftLostNode(t *spec.Task) {
	if end := f.slotOf(t).Ending; f.Evicted(t) && (end == nil || end.Task.ID != t.ID) {
		f.noteEnded(t)
	}
}

// noteDeleted allows for a system that, without a spent slot's last task, takes
// it for an empty one.
func (f *Facts) noteDeleted(t *spec.Task) {
	if Live(t) {
		f.noteLeftLostNode(t)
	}
	if m := f.slotOf(t); m.Ending != nil && m.Ending.Task.ID == t.ID && m.Ending.Demand == Forbidden {
		m.Ending = new(*m.Ending)
		m.Ending.Demand = Unsure
		f.setSlot(t, m)
	}
}

func (f *Facts) noteEnded(t *spec.Task) {
	if Working(t) && !f.displaced.Has(t.ID) {
		f.displaced = f.displaced.With(t.ID, t)
	}
	if f.slotted(t) == nil {
		return
	}
	m, n := f.slotOf(t), f.Node(t.Node)
	end := Ending{Task: t, Tick: f.Tick, Time: f.Now, Rest: f.Rest.Tick, Drained: Drained(n), Demand: f.demand(t, m)}
	if !f.NodeChanged(t.Node) || n != nil && f.Evicted(t) {
		end.node = n.Version
	}
	// A loop may answer either of two endings that follow each other.
	if earlier := m.Ending; earlier != nil {
		if earlier.Demand != end.Demand {
			end.Demand = Unsure
		}
		end.Time, end.Rest, end.node = earlier.Time, earlier.Rest, earlier.node
		end.Drained = end.Drained || earlier.Drained
	}
	if t.ID == m.renewed && m.Ending == nil {
		m.FirstEnding = &end
	}
	m.Ending = &end
	f.setSlot(t, m)
}

// dropLapsedEndings forgets, at a rest, that a task lost its node, if the node was
// back before any loop had noticed. A task that was being held back then may be
// answered only once its wait is over, so that is kept until the cluster converges.
func (f *Facts) dropLapsedEndings() {
	for id, was := range f.displaced.All {
		t, m := f.Task(id), f.slotOf(was)
		if Working(t) && (f.Evicted(t) || was.Desired < spec.TaskRunning && f.Barrier != spec.Converged) {
			continue
		}
		f.displaced = f.displaced.Without(id)
		if Working(t) && m.Ending != nil && m.Ending.Task.ID == id {
			if m.FirstEnding == m.Ending {
				m.FirstEnding = nil
			}
			m.Ending = nil
			f.setSlot(t, m)
		}
	}
}

// demand reads the policy of the task that ended. A system's count of attempts
// is known only between two bounds, and any update may reset it.
func (f *Facts) demand(t *spec.Task, m SlotPast) Demand {
	policy := RestartPolicy(t.Spec)
	if ConditionForbids(t) {
		return Forbidden
	}
	if policy.MaxAttempts == 0 {
		return Required
	}
	least, most := m.restarted.count, m.made.count
	if policy.Window > 0 {
		least, _ = m.restarted.since(f.Now - policy.Window + Slack)
		// A task that lost its node may be dated by its last report.
		if Ended(t) {
			_, most = m.made.since(f.Now - After(policy.Window, Slack))
		}
	}
	switch {
	case most < policy.MaxAttempts && !f.PastUnknown:
		return Required
	case least >= policy.MaxAttempts && m.restartedSince == f.PastOf(t.Service).Written:
		return Forbidden
	}
	return Unsure
}

// countRestart counts only what every system must count as an attempt.
func (m *SlotPast) countRestart(f *Facts, s *spec.Service, sameSpec bool) {
	if written := f.PastOf(s.ID).Written; m.restartedSince != written {
		m.restarted, m.restartedSince = attempts{}, written
	}
	if sameSpec && !Paused(s) {
		m.restarted = m.restarted.and(f.Now)
	}
}

// attempts counts events, and keeps the times of the latest.
type attempts struct {
	count  uint64
	latest []time.Duration
}

func (a attempts) and(t time.Duration) attempts {
	const most = 8
	return attempts{a.count + 1, lists.With(a.latest[max(0, len(a.latest)-most+1):], t)}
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
