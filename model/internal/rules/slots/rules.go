package slots

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// A slot is filled if it has a live task, or is spent: its last task ended, and
// the restart policy forbids another.
var slotRules = []Row[facts]{
	Rule(spec.RuleSlotsCount, slottedServices, slotsCount, evidence.Services|evidence.Tasks),
	Rule(spec.RuleSlotsSingle, slots, slotsSingle, Addresses),
	Rule(spec.RuleSlotsOverlap, slots, slotsOverlap, Addresses),
	Rule(spec.RuleSlotsGlobal, globalSlots, eachNodeHasItsTask, TasksAndNodes),
	Rule(spec.RuleSlotsGlobal, liveTasks, globalTaskLeavesLostNode, TasksAndNodes),
	Rule(spec.RuleSlotsStopBeforeDelete, taskChanges, slotsStopBeforeDelete, Past),
	Rule(spec.RuleSlotsCleanup, removedServices, slotsCleanup, TasksAndNodes),
}

// A replicated service has as many filled slots as replicas.
func slotsCount(f facts, s *lifecycle.ConvergedService) Result {
	if s.Spec.Mode == spec.Global {
		return None
	}
	var filled, maybeSpent uint64
	for _, slot := range s.Slots {
		if len(slot.Live) > 0 {
			filled++
		}
	}
	for slot, m := range f.SlotsPast(s.ID).All {
		switch {
		case m.Ending == nil || m.Ending.Demand == lifecycle.Required || slices.ContainsFunc(f.TasksIn(s.ID, slot), Live):
		case m.Ending.Demand == lifecycle.Forbidden && !f.MayBeForgotten(m.Ending):
			filled++
		default:
			maybeSpent++
		}
	}
	switch want := s.Spec.Replicas; {
	case filled == want:
		return Held
	case filled < want && want <= filled+maybeSpent:
		return Excused("slot-may-be-spent")
	case filled < want && f.MayHaveSpentSlots(s) && !f.tooFewSlotsKept(s):
		return Excused("past-unknown")
	default:
		return Broken("wrong-count", "service %s has %d replicas and %d filled slots",
			s.Spec.Name, want, min(max(filled, want), filled+maybeSpent)).
			About(ServiceRef(s.ID))
	}
}

// tooFewSlotsKept says that a service lacks replicas even if each slot that may
// have been spent unseen was: a real cluster keeps the last task of those.
func (f facts) tooFewSlotsKept(s *lifecycle.ConvergedService) bool {
	kept := lists.Without(s.Slots, func(slot lifecycle.ConvergedSlot) bool {
		return lists.Every(slot.Tasks, func(t *spec.Task) bool { return t.Desired == spec.TaskRemove })
	})
	return f.SkipsStates() && OrEmpty(f.Config).HistoryLimit >= LeastHistory && uint64(len(kept)) < s.Spec.Replicas
}

// A slot has one live task.
func slotsSingle(f facts, slot lifecycle.ConvergedSlot) Result {
	s := slot.Service
	switch {
	case len(slot.Live) == 0:
		return None
	case len(slot.Live) == 1:
		return Held
	case f.startFirstIsStuck(slot):
		return Excused("start-first-stuck")
	}
	return Broken("several-live", "slot %s has several live tasks", f.SlotName(s.ID, slot.SlotID)).About(ServiceRef(s.ID))
}

func (f facts) startFirstIsStuck(slot lifecycle.ConvergedSlot) bool {
	s := slot.Service
	return f.PastOf(s.ID).StartFirst && (Paused(s.Service) || s.Waits() || f.CannotUpdate(slot))
}

// Even then it has only two, and only until the up-to-date one runs.
func slotsOverlap(f facts, slot lifecycle.ConvergedSlot) Result {
	s := slot.Service
	if len(slot.Live) < 2 || !f.startFirstIsStuck(slot) {
		return None
	}
	wanted := lists.Without(slot.Live, func(t *spec.Task) bool { return f.AgeOf(t, &s.Spec) == evidence.Outdated })
	allRun := len(wanted) > 0 && lists.Every(wanted, func(t *spec.Task) bool { return t.State == spec.TaskRunning })
	name := f.SlotName(s.ID, slot.SlotID)
	switch {
	case len(slot.Live) > 2:
		return Broken("too-many", "slot %s has %d live tasks", name, len(slot.Live)).About(ServiceRef(s.ID))
	case !allRun:
		return Held
	case !f.Sees(evidence.TaskEndpoints):
		return Excused("endpoint-unseen")
	case lists.Every(wanted, func(t *spec.Task) bool { return f.AgeOf(t, &s.Spec) == evidence.Arguable }):
		return Excused("arguable-difference")
	case InProgress(s.Service) && !slices.ContainsFunc(slot.Live, runsBeside(wanted)):
		return Excused("slot-not-reached")
	}
	return Broken("old-stays", "slot %s keeps a second live task beside the up-to-date one that runs", name).
		About(ServiceRef(s.ID))
}

// runsBeside tests for a running task that is none of these.
func runsBeside(tasks []*spec.Task) func(*spec.Task) bool {
	return func(t *spec.Task) bool { return t.State == spec.TaskRunning && !slices.Contains(tasks, t) }
}

// A global service fills a slot on each node that takes its tasks.
func eachNodeHasItsTask(f facts, slot lifecycle.ConvergedSlot) Result {
	if f.Hello.Covers(spec.AreaPlacement) && Constrained(&slot.Service.Spec.Task) {
		return None // It is left to placement.global.
	}
	return GlobalSlotIsFilled(f.Facts, slot)
}

// It has none on a node that is drained, down or gone.
func globalTaskLeavesLostNode(f facts, t lifecycle.LiveTask) Result {
	if t.Service.Spec.Mode != spec.Global {
		return None
	}
	return LeavesLostNode(f.Facts, t)
}

// A task that its node may be running is deleted only once it has ended, and is
// marked as ended only on its agent's word. A task that is marked as rejected is
// left to placement.kept, and one that is orphaned to tasks.orphaned.
func slotsStopBeforeDelete(f facts, c evidence.TaskChange) Result {
	t, fate := c.Old, "deleted"
	if t == nil || !Assigned(t) || t.Service == "" {
		return None
	}
	if next := c.New; next != nil {
		if Ended(t) || !Ended(next) || next.State >= spec.TaskRejected || f.WasReported(t.ID, next.State) {
			return None
		}
		fate = "marked as " + next.State.String()
	}
	n, was := f.Node(t.Node), OrEmpty(f.Rest.Node(t.Node)).State
	switch {
	// A new leader holds a node unknown for a moment; one that was ready is up.
	case n == nil || n.State == spec.NodeDown || n.State == spec.NodeUnknown && was != spec.NodeReady:
		return None
	case Ended(t):
		return Held
	case !f.Before.MayHaveStarted(t):
		return Excused("stopped-before-sent")
	case was == spec.NodeDown || f.Rest.Lost.Has(n.ID):
		return Excused("node-was-down")
	}
	return Broken("not-stopped", "task %s was %s while %s on node %s", f.TaskName(t), fate, t.State, n.ID).About(TaskRef(t.ID))
}

// A removed service leaves no tasks.
func slotsCleanup(f facts, id spec.ServiceID) Result {
	left := f.TasksOf(id)
	if len(left) == 0 {
		return Held
	}
	if t := lists.First(left, func(t *spec.Task) bool { return !f.Stranded(t) }); t != nil {
		return Broken("left-behind", "task %s is still there, %s and desired %s, though its service was removed",
			f.TaskName(t), t.State, t.Desired).
			About(TaskRef(t.ID))
	}
	return Excused("node-away")
}
