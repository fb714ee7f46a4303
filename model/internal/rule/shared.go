package rule

import (
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// These conditions are judged by several topics, each under a rule of its own.

// LeavesLostNode holds that no live task stays on a node that is drained, down or gone.
func LeavesLostNode(f *lifecycle.Facts, t lifecycle.LiveTask) Result {
	if !t.Evicted {
		return Held
	}
	return Broken("on-lost-node", "task %s is live on node %s, which is drained, down or gone", f.TaskName(t.Task), t.Node).
		About(TaskRef(t.ID))
}

// ProgressRule is the rule that a task breaks by waiting for no cause.
func ProgressRule(hello *spec.Hello, t *spec.TaskSpec) spec.RuleID {
	switch {
	case len(t.Mounts) > 0:
		return spec.RuleMountsProgress
	case hello.Covers(spec.AreaPlacement) && (t.Placement != nil || Reserves(t)):
		return spec.RulePlacementProgress
	}
	return spec.RuleTasksScheduled
}

// IsPlacedIfItFits holds that a task is pending only if no node can take it.
func IsPlacedIfItFits(f *lifecycle.Facts, t lifecycle.LiveTask) Result {
	switch {
	case t.State < spec.TaskPending || t.Evicted:
		return None
	case t.State > spec.TaskPending, f.Converged.Why.PendingCause(t.Task) != nil:
		return Held
	}
	return Broken("still-pending", "task %s is still pending, though a node could take it", f.TaskName(t.Task)).
		About(TaskRef(t.ID))
}

// GlobalSlotIsFilled holds that a node has its global task, restart policy permitting.
func GlobalSlotIsFilled(f *lifecycle.Facts, slot lifecycle.ConvergedSlot) Result {
	s := slot.Service
	switch end := f.EndingIn(s.ID, slot.SlotID); {
	case len(slot.Live) > 0, end != nil && end.Demand == lifecycle.Forbidden:
		return Held
	case end != nil && end.Demand == lifecycle.Unsure:
		return Excused("slot-may-be-spent")
	case f.MayHaveSpentSlots(s):
		return Excused("past-unknown")
	}
	return Broken("node-left-out", "global service %s has no live task on node %s", s.Spec.Name, slot.Node).
		About(ServiceRef(s.ID), NodeRef(slot.Node))
}
