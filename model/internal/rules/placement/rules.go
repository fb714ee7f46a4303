package placement

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// A task takes room on its node from being assigned until it has ended, and is
// staying if, besides, it is live. Rules on what must not be placed count the
// staying tasks; those on what must be count all that take room.
var placementRules = []Row[facts]{
	Rule(spec.RulePlacementFits, assignedTasks, placementFits, Past).NotLive(),
	Rule(spec.RulePlacementFits, placedTasks, placementFits, Past).OnlyLive(),
	Rule(spec.RulePlacementCap, placedTasks, placementCap, evidence.Tasks),
	Rule(spec.RulePlacementCapacity, assignedTasks, reservationFits, Past),
	Rule(spec.RulePlacementCapacity, nodes, nodeIsNotOverbooked, TasksAndNodes),
	Rule(spec.RulePlacementProgress, liveTasks, placementProgress, TasksAndNodes),
	Rule(spec.RulePlacementEvicted, liveTasks, placementEvicted, TasksAndNodes),
	Rule(spec.RulePlacementKept, rejections, placementKept, Past),
	Rule(spec.RulePlacementGlobal, liveTasks, globalTaskMeetsConstraints, TasksAndNodes),
	Rule(spec.RulePlacementGlobal, globalSlots, eachMatchingNodeHasItsTask, TasksAndNodes),
}

var (
	// rejections have each task, as it was before, that the control plane marks
	// as rejected with no word from its agent.
	rejections = At(spec.OnCommit, func(f facts) (tasks []*spec.Task) {
		for _, t := range f.Commit.Tasks {
			marked := t.Old != nil && t.New != nil && t.Old.State < spec.TaskRejected && t.New.State == spec.TaskRejected
			if marked && !f.WasReported(t.Old.ID, spec.TaskRejected) {
				tasks = append(tasks, t.Old)
			}
		}
		return tasks
	})
)

// A task is assigned only to a node that meets its constraints and platforms.
func placementFits(f facts, t *spec.Task) Result {
	suits := func(n *spec.Node) bool { return MeetsConstraints(t.Spec, n) && SupportsPlatform(t.Spec, n) }
	switch n := f.Node(t.Node); {
	case n == nil, !Constrained(t.Spec) && len(OrEmpty(t.Spec.Placement).Platforms) == 0:
		return None
	case suits(n):
		return Held
	case f.NodeWas(n.ID, suits):
		return Excused("node-changed")
	case !SupportsPlatform(t.Spec, n):
		return f.misplaced(t, "has none of its platforms")
	default:
		return f.misplaced(t, "does not meet "+UnmetConstraint(t.Spec, n))
	}
}

func (f facts) misplaced(t *spec.Task, flaw string) Result {
	return Broken("misplaced", "task %s is on node %s, which %s", f.TaskName(t), f.Name(NodeRef(t.Node)), flaw).
		About(TaskRef(t.ID), NodeRef(t.Node))
}

// A task is not placed beside as many of its service as its cap allows. Of those
// that are first seen with it, one with another cap may have come after it.
func placementCap(f facts, t *spec.Task) Result {
	limit := OrEmpty(t.Spec.Placement).MaxPerNode
	if limit == 0 {
		return None
	}
	var copies uint64
	for _, o := range f.TasksOn(t.Node) {
		if o.Service != t.Service || !Staying(o) {
			continue
		}
		if was := f.Commit.Before.Task(o.ID); was != nil && Assigned(was) || OrEmpty(o.Spec.Placement).MaxPerNode == limit {
			copies++
		}
	}
	if copies <= limit {
		return Held
	}
	return Broken("over-cap", "task %s makes %d of its service on node %s, where the limit is %d",
		f.TaskName(t), copies, f.Name(NodeRef(t.Node)), limit).
		About(TaskRef(t.ID), NodeRef(t.Node))
}

// A task is assigned only to a node that has what it reserves left.
func reservationFits(f facts, t *spec.Task) Result {
	n, wanted := f.Node(t.Node), t.Spec.Reservations
	if n == nil || !Reserves(t.Spec) || !Live(t) {
		return None
	}
	hasRoom := func(n *spec.Node) bool {
		free := LoadOf(f.Store, n, Staying).Free
		return (wanted.NanoCPUs == 0 || free.NanoCPUs >= 0) && (wanted.Memory == 0 || free.Memory >= 0)
	}
	switch {
	case hasRoom(n):
		return Held
	case f.NodeWas(n.ID, hasRoom):
		return Excused("node-changed")
	}
	return f.misplaced(t, "has too little "+LoadOf(f.Store, n, Staying).Overbooked()+" left for it")
}

// In the end an available node has what its tasks reserve, also if it has shrunk.
func nodeIsNotOverbooked(f facts, n *spec.Node) Result {
	if !Available(n) || !slices.ContainsFunc(f.TasksOn(n.ID), func(t *spec.Task) bool { return Staying(t) && Reserves(t.Spec) }) {
		return None
	}
	if what := LoadOf(f.Store, n, Staying).Overbooked(); what != "" {
		return Broken("overbooked", "the tasks of node %s reserve more %s than it has", f.Name(NodeRef(n.ID)), what).
			About(NodeRef(n.ID))
	}
	return Held
}

// In the end a task with a placement or a reservation is assigned, unless it
// fits nowhere.
func placementProgress(f facts, t lifecycle.LiveTask) Result {
	if ProgressRule(f.Hello, t.Spec) != spec.RulePlacementProgress {
		return None
	}
	return IsPlacedIfItFits(f.Facts, t)
}

// In the end no task stays on an available node that has stopped meeting its
// constraints. A task outlives a change of them, so the service's will do too.
func placementEvicted(f facts, t lifecycle.LiveTask) Result {
	n, want := f.Node(t.Node), &t.Service.Spec
	switch {
	case !Assigned(t.Task) || !Available(n) || !Constrained(t.Spec) || want.Mode == spec.Global:
		return None
	case MeetsConstraints(t.Spec, n), MeetsConstraints(&want.Task, n):
		return Held
	case !t.Spec.Placement.Equal(want.Task.Placement) && (Paused(t.Service.Service) || t.Service.Waits()):
		return Excused("update-stuck")
	}
	return f.misplaced(t.Task, "no longer meets "+UnmetConstraint(t.Spec, n))
}

// The control plane rejects a task only for a cause, and never a completed job's.
func placementKept(f facts, t *spec.Task) Result {
	n, s := f.Node(t.Node), f.Service(t.Service)
	switch {
	case n == nil || s == nil:
		return None
	case t.State == spec.TaskComplete && s.Spec.Mode.IsJob():
		return Broken("completed-rejected", "task %s had completed, and was then marked as rejected", f.TaskName(t)).
			About(TaskRef(t.ID))
	case Lost(n), f.Misfits(t, s, n), f.LostVolume(t):
		return Held
	case !Working(t):
		return Excused("not-working")
	case f.NodeWas(n.ID, func(was *spec.Node) bool { return Lost(was) || f.Misfits(t, s, was) }):
		return Excused("node-changed")
	}
	return Broken("still-fits", "task %s was rejected, though it still fits node %s", f.TaskName(t), f.Name(NodeRef(n.ID))).
		About(TaskRef(t.ID), NodeRef(n.ID))
}

// A global service has no task on an available node that fails its constraints.
func globalTaskMeetsConstraints(f facts, t lifecycle.LiveTask) Result {
	n, s := f.Node(t.Node), t.Service
	switch {
	case s.Spec.Mode != spec.Global || !Constrained(&s.Spec.Task) || !Available(n):
		return None
	case MeetsConstraints(&s.Spec.Task, n):
		return Held
	}
	return f.misplaced(t.Task, "does not meet "+UnmetConstraint(&s.Spec.Task, n))
}

// It has one on each that meets them.
func eachMatchingNodeHasItsTask(f facts, slot lifecycle.ConvergedSlot) Result {
	if !Constrained(&slot.Service.Spec.Task) {
		return None // It is left to slots.global.
	}
	return GlobalSlotIsFilled(f.Facts, slot)
}
