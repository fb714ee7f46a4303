package slots

import (
	"github.com/swarmspec/swarmspec/model/internal/plans"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// Scaling is judged if the change of replicas met a cluster at rest, and for as
// long as nothing else happens to the service's tasks or to any node.
var scalingRules = []Row[facts]{
	Rule(spec.RuleSlotsLowest, addedSlots, slotsLowest, Past),
	Rule(spec.RuleSlotsBalance, scaleDowns, slotsBalance, Past),
	Rule(spec.RuleSlotsPreferRunning, scaleDowns, slotsPreferRunning, Past),
	Rule(spec.RuleSlotsHighest, scaleDowns, slotsHighest, Past),
}

var (
	// addedSlots had no live task before scale-up made one.
	addedSlots = At(spec.OnLoneChange, func(f facts) []addedSlot { return f.added })
	// scaleDowns have just emptied the last of as many slots as they must.
	scaleDowns = At(spec.OnLoneChange, func(f facts) []scaleDown { return f.scaleDowns })
)

type addedSlot struct {
	task *spec.Task
	// appended says that it lies past all the service's slots and within its
	// replicas, which any plan allows. Otherwise there is a plan.
	appended bool
	plan     plans.SlotPlan
	// wasSpent says that a task had ended there, and not been replaced.
	wasSpent bool
}

type scaleDown struct {
	service *spec.Service
	*slotPlans
	// victims are the slots whose tasks were deleted, or are desired remove.
	victims, liveVictims []uint64
}

// slotPlans are the two ways to count, since a write may refill a spent slot:
// with only the live slots, and with the spent ones too.
type slotPlans struct {
	live, all plans.SlotPlan
	// unsure says that some slot may or may not be spent: its attempts are not
	// known exactly, or its last task lost its node and may be taken to run there.
	unsure bool
	// allRun says that every filled slot has a running task.
	allRun bool
}

// allowedBy says whether either way to count allows the victims. A system that
// counts only live slots may clear the spent ones as well.
func (d scaleDown) allowedBy(allows func(plans.SlotPlan, []uint64) bool) bool {
	return allows(d.all, d.victims) || len(d.liveVictims) < len(d.victims) && allows(d.live, d.liveVictims)
}

// Scale-up takes the slots that its plan [plans.Adds].
func slotsLowest(f facts, a addedSlot) Result {
	switch {
	case a.appended, plans.Adds(a.plan, a.task.Slot):
		return Held
	case a.wasSpent:
		return Excused("spent-slot-refilled")
	}
	return Broken("not-lowest", "scale-up made %s, which is not among the lowest slots that were not filled",
		f.TaskName(a.task)).About(TaskRef(a.task.ID))
}

// Scale-down drops slots that are [plans.SlotPlan.Balanced].
func slotsBalance(_ facts, d scaleDown) Result {
	switch {
	case d.allowedBy(plans.SlotPlan.Balanced):
		return Held
	case d.unsure:
		return Excused("slot-may-be-spent")
	}
	_, kept := plans.Split(d.all, d.victims)
	return Broken("unbalanced", "scale-down dropped slots %v of %s, which leaves copies per node at %v",
		d.victims, d.service.Spec.Name, plans.Copies(kept)).
		About(ServiceRef(d.service.ID))
}

// Of those, it drops slots that are [plans.SlotPlan.Preferred].
func slotsPreferRunning(_ facts, d scaleDown) Result {
	switch {
	case !d.allowedBy(plans.SlotPlan.Balanced), d.allRun:
		return None
	case d.allowedBy(plans.SlotPlan.Preferred):
		return Held
	case d.unsure:
		return Excused("slot-may-be-spent")
	}
	return Broken("idle-kept", "scale-down dropped slots %v of %s, and kept one that is not running",
		d.victims, d.service.Spec.Name).
		About(ServiceRef(d.service.ID))
}

// Of the slots that run on one node, it drops the highest.
func slotsHighest(_ facts, d scaleDown) Result {
	dropped, kept := plans.Split(d.live, d.liveVictims)
	highestKept := map[spec.NodeID]uint64{}
	for _, s := range kept {
		if s.Running && s.Node != "" {
			highestKept[s.Node] = s.Number
		}
	}
	return ForAll(dropped, func(s plans.Slot) Result {
		switch other := highestKept[s.Node]; {
		case !s.Running || other == 0:
			return None
		case other < s.Number:
			return Held
		default:
			return Broken("not-highest", "scale-down dropped slot %d of %s, and kept slot %d on the same node",
				s.Number, d.service.Spec.Name, other).
				About(ServiceRef(d.service.ID))
		}
	})
}
