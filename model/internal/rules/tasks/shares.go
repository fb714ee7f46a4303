package tasks

import (
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// A node that has failed so many of a service's tasks within so long is failing
// (SwarmKit's design/scheduler.md, and its scheduler's constants).
const (
	failuresToAvoid = 5
	failureWindow   = 5 * time.Minute
)

// shares counts each service's tasks on each node, so that judging a choice of
// node costs no look at every task.
type shares struct {
	byService tree.Map[spec.ServiceID, *serviceShares]
	sinceRest
}

type serviceShares struct {
	byNode tree.Map[spec.NodeID, *share]
	// older has the tasks that there were when the service was last written.
	older store.BySlot[[]spec.TaskID]
	// failed says that any task has.
	failed bool
}

// share is what one node has of one service.
type share struct {
	// staying counts the tasks that take room and are live, and holding all that take room.
	staying, holding int
	// left counts those that have given up their room since the rest leftSince.
	left      int
	leftSince evidence.Tick
	// failures are the latest, oldest first.
	failures []failure
}

type failure struct {
	tick evidence.Tick
	time time.Duration
	// sure says that its agent reported it, of a task made since the service was written.
	sure bool
}

// sinceRest is what a scheduler has done, or may have reckoned with, since the last rest.
type sinceRest struct {
	choices *choice
	// vacated has the nodes on which a task has given up its room.
	vacated tree.Set[spec.NodeID]
	// dropped counts the pending tasks that went before they had a node. A
	// scheduler may have chosen one for them, and counted them there.
	dropped tree.Map[spec.ServiceID, int]
}

// choice is a task for which the system chose a node, and those before it.
type choice struct {
	task    *spec.Task
	time    time.Duration
	earlier *choice
}

func (ss *shares) of(service spec.ServiceID, node spec.NodeID) share {
	return OrEmpty(OrEmpty(ss.byService.Get(service)).byNode.Get(node))
}

func (ss *shares) note(f *lifecycle.Facts) {
	if f.Resets() {
		for t := range f.Tasks.Values {
			ss.noteTask(f, evidence.TaskChange{New: t})
		}
	}
	if f.Commit.Source != evidence.Logged {
		return
	}
	for _, s := range f.Commit.Services {
		switch {
		case s.New == nil:
			ss.byService = ss.byService.Without(s.Old.ID)
		case f.PastOf(s.New.ID).Written == f.Tick:
			next := OrEmpty(ss.byService.Get(s.New.ID))
			next.older = f.Slots.Get(s.New.ID)
			ss.byService = ss.byService.With(s.New.ID, &next)
		}
	}
	for _, t := range f.Commit.Tasks {
		ss.noteTask(f, t)
		waited := t.Old != nil && t.Old.Node == "" && t.Old.State == spec.TaskPending && Live(t.Old)
		switch {
		case t.New != nil && Staying(t.New) && (t.Old == nil || t.Old.Node == "") && choosesNodes(f.Service(t.New.Service)):
			ss.choices = &choice{t.New, f.Now, ss.choices}
		case waited && !Working(t.New):
			ss.dropped = ss.dropped.With(t.Old.Service, ss.dropped.Get(t.Old.Service)+1)
		}
	}
}

// choosesNodes is false for a service, which may be nil, whose tasks are made with their node.
func choosesNodes(s *spec.Service) bool {
	return s != nil && (s.Spec.Mode == spec.Replicated || s.Spec.Mode == spec.ReplicatedJob)
}

func (ss *shares) noteTask(f *lifecycle.Facts, c evidence.TaskChange) {
	change := func(holds func(*spec.Task) bool) (delta int) {
		if c.New != nil && holds(c.New) {
			delta++
		}
		if c.Old != nil && holds(c.Old) {
			delta--
		}
		return delta
	}
	t, staying, holding := c.Latest(), change(Staying), change(TakesRoom)
	if holding < 0 {
		ss.vacated = ss.vacated.Including(t.Node)
	}
	if staying == 0 && holding == 0 || !choosesNodes(f.Service(t.Service)) {
		return
	}
	all, s := OrEmpty(ss.byService.Get(t.Service)), ss.of(t.Service, t.Node)
	s.staying, s.holding = s.staying+staying, s.holding+holding
	if holding < 0 {
		s.left, s.leftSince = s.leftAfter(f.Rest.Tick)+1, f.Rest.Tick
	}
	if holding < 0 && (t.State == spec.TaskFailed || t.State == spec.TaskRejected) {
		sure := f.WasReported(t.ID, t.State) && !all.isOlder(t)
		all.failed = true
		s.failures = lists.With(s.failures[max(0, len(s.failures)-failuresToAvoid+1):], failure{f.Tick, f.Now, sure})
	}
	all.byNode = all.byNode.With(t.Node, &s)
	ss.byService = ss.byService.With(t.Service, &all)
}

func (s share) leftAfter(rest evidence.Tick) int {
	if s.leftSince != rest {
		return 0
	}
	return s.left
}

func (all serviceShares) isOlder(t *spec.Task) bool {
	if t.Slot == 0 {
		return all.older.Len() > 0 // A job's slot 0 is filed under each task's node.
	}
	return slices.Contains(all.older.Get(store.SlotOf(t)), t.ID)
}

// failedSince says whether a task of the service has failed on the node after a time.
func (s share) failedSince(t time.Duration) bool {
	return len(s.failures) > 0 && s.failures[len(s.failures)-1].time >= t
}
