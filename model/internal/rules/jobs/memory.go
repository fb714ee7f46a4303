package jobs

import (
	"math"
	"time"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// Memory follows the current run of each job, since the store need not keep
// the tasks that have ended. A job without an entry has an unknown past.
type Memory struct {
	runs tree.Map[spec.ServiceID, *jobRun]
}

type jobRun struct {
	*spec.Service
	slots store.BySlot[jobSlot]
	// These count the slots' working tasks, and the slots that are surely
	// completed, surely spent, or perhaps one or the other.
	working, completed, spent, doubtful uint64
	// missesTasks says that an attempt may come and go between two looks.
	missesTasks bool
}

// jobSlot is one completion that a run is to make: a number, or a node.
type jobSlot struct {
	working uint64
	// completed and failures count what every system must count.
	completed bool
	failures  uint64
	// A system may also count a task that lost its node, or that ended after
	// it was told to stop.
	perhapsCompleted bool
	perhapsFailures  uint64
	// restartAt is when the restart delay of the task that last failed by itself is
	// over, and failedAt when it failed, on failedOn. Restarted is the task made next.
	restartAt time.Duration
	failedAt  evidence.Tick
	failedOn  spec.NodeID
	restarted spec.TaskID
}

// isSpent says that the restart policy surely forbids a slot another task.
// Attempts within a window are not counted that exactly.
func (r *jobRun) isSpent(s jobSlot) bool {
	return !s.completed && r.exhausts(s.failures) && RestartPolicy(&r.Spec.Task).Window == 0
}

func (r *jobRun) isDoubtful(s jobSlot) bool {
	return !s.completed && !r.isSpent(s) && s.working == 0 && (s.perhapsCompleted || r.exhausts(r.mostFailures(s)))
}

// mostFailures has no bound if tasks are missed, once a slot is seen to fail at all.
func (r *jobRun) mostFailures(s jobSlot) uint64 {
	seen := s.failures + s.perhapsFailures
	if r.missesTasks && seen > 0 {
		return math.MaxUint64
	}
	return seen
}

func (r *jobRun) exhausts(failures uint64) bool {
	policy := RestartPolicy(&r.Spec.Task)
	return policy.Condition == spec.RestartNone && failures > 0 || policy.MaxAttempts > 0 && failures > policy.MaxAttempts
}

// with returns the run with one slot changed.
func (r *jobRun) with(id store.SlotID, next jobSlot) *jobRun {
	old, run := r.slots.Get(id), *r
	recount := func(count *uint64, was, is bool) {
		if was {
			*count--
		}
		if is {
			*count++
		}
	}
	run.slots, run.working = r.slots.With(id, next), r.working-old.working+next.working
	recount(&run.completed, old.completed, next.completed)
	recount(&run.spent, r.isSpent(old), r.isSpent(next))
	recount(&run.doubtful, r.isDoubtful(old), r.isDoubtful(next))
	return &run
}

// runOf is the run that a task belongs to, if that is current and known.
func (m *Memory) runOf(t *spec.Task) *jobRun {
	if r := m.runs.Get(t.Service); r != nil && r.Iteration == t.Iteration {
		return r
	}
	return nil
}

func (m *Memory) noteCommit(f *lifecycle.Facts) {
	for _, s := range f.Commit.Services {
		switch {
		case s.New == nil:
			m.runs = m.runs.Without(s.Old.ID)
		case s.New.Spec.Mode.IsJob() && (s.Old == nil || s.Old.Iteration != s.New.Iteration):
			m.runs = m.runs.With(s.New.ID, &jobRun{Service: s.New, missesTasks: f.SkipsStates()})
		}
	}
	if m.runs.Len() == 0 {
		return
	}
	for _, t := range f.Commit.Tasks {
		if r := m.runOf(t.Latest()); r != nil {
			id := JobSlot(r.Service, t.Latest())
			m.runs = m.runs.With(r.ID, r.with(id, r.slots.Get(id).after(f, t)))
		}
	}
	for _, n := range f.Commit.Nodes {
		if n.New == nil {
			m.noteNodeRemoved(n.Old.ID)
		}
	}
}

func (s jobSlot) after(f *lifecycle.Facts, t evidence.TaskChange) jobSlot {
	if Working(t.New) {
		if t.Old == nil {
			s.working++
			if s.restarted == "" {
				s.restarted = t.New.ID
			}
		}
		return s
	}
	if Working(t.Old) {
		s.working--
	}
	completes := t.New != nil && t.New.State == spec.TaskComplete
	switch {
	case t.Old != nil && !Working(t.Old):
		s.perhapsCompleted = s.perhapsCompleted || completes
	case completes && endedByItself(f, t.New):
		s.completed = true
	case completes:
		s.perhapsCompleted = true
	case t.New != nil && endedByItself(f, t.New):
		s.failures++
		s.restartAt, s.failedAt, s.restarted = After(f.Now, DelayOf(t.New)), f.Tick, ""
		s.failedOn = t.New.Node
	default:
		s.perhapsFailures++
	}
	return s
}

// endedByItself says that no loop can have given up on a task before it ended.
func endedByItself(f *lifecycle.Facts, t *spec.Task) bool {
	// A real cluster is seen only once its loops have answered a failure.
	untold := Live(t) || f.SkipsStates() && t.State == spec.TaskFailed
	return untold && t.State < spec.TaskOrphaned && !Lost(f.Node(t.Node)) && !f.NodeWas(t.Node, Lost)
}

// noteNodeRemoved allows for a node that joins under the same ID to be taken
// for the old one or a new one.
func (m *Memory) noteNodeRemoved(node spec.NodeID) {
	id := store.SlotID{Node: node}
	for r := range m.runs.Values {
		if s, ok := r.slots.Lookup(id); ok {
			m.runs = m.runs.With(r.ID, r.with(id, jobSlot{
				working:          s.working,
				perhapsCompleted: s.completed || s.perhapsCompleted,
				perhapsFailures:  s.failures + s.perhapsFailures,
			}))
		}
	}
}
