package slots

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/plans"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// scaling follows a change of replicas that met a cluster at rest, until the
// service's tasks change for any other reason. Scaling depends on no timer, so
// the cluster need not have converged. Nil follows nothing.
type scaling struct {
	service *spec.Service
	grows   bool
	// cluster and past are as they were at the write.
	cluster *store.Store
	past    *lifecycle.Knowledge
	// plans are made when they are first needed.
	plans   *slotPlans
	victims tree.NumberSet[uint64]
}

func (sc *scaling) after(f *facts) *scaling {
	if started := startScaling(f); started != nil {
		sc = started
	}
	if sc == nil || f.Commit.ChangesAnyFit() {
		return nil
	}
	sc = new(*sc)
	goesOn := true
	for _, t := range f.Commit.Tasks {
		switch task := t.Latest(); {
		case task.Service != sc.service.ID || sc.victims.Has(task.Slot):
		case sc.grows:
			goesOn = sc.noteGrowth(f, t) && goesOn
		default:
			goesOn = sc.noteShrinking(f, t) && goesOn
		}
	}
	if !sc.grows && sc.plans.all.Drop() > 0 && sc.victims.Len() >= sc.plans.all.Drop() {
		sc.finish(f)
		return nil
	}
	if !goesOn {
		return nil
	}
	return sc
}

func startScaling(f *facts) *scaling {
	if !f.Commit.AfterRest {
		return nil
	}
	old, s := OrEmpty(f.Commit.Subject.Old.Service), f.Commit.Subject.New.Service
	if s == nil || s.Spec.Mode != spec.Replicated || s.Spec.Replicas == old.Spec.Replicas {
		return nil
	}
	sc := &scaling{service: s, grows: s.Spec.Replicas > old.Spec.Replicas, cluster: f.Store, past: f.Before}
	if !sc.grows {
		sc.plan()
	}
	return sc
}

func (sc *scaling) plan() {
	if sc.plans != nil {
		return
	}
	sc.plans = &slotPlans{}
	var alive, spent []plans.Slot
	for slot, ids := range sc.cluster.Slots.Get(sc.service.ID).All {
		if tasks := LiveAmong(sc.cluster.Resolve(ids)); len(tasks) > 0 {
			alive = append(alive, liveSlot(slot.Number, tasks))
		} else if end := sc.past.EndingIn(sc.service.ID, slot); end != nil {
			spent = append(spent, plans.Slot{Number: slot.Number, Node: end.Task.Node})
			// One that lost its node may still be seen to run there.
			sc.plans.unsure = sc.plans.unsure || end.Demand != lifecycle.Forbidden || !Ended(end.Task)
		} else {
			sc.plans.unsure = sc.plans.unsure || sc.past.PastUnknown
		}
	}
	sc.plans.live = plans.PlanSlots(sc.service.Spec.Replicas, alive)
	sc.plans.all = sc.plans.live
	sc.plans.allRun = len(spent) == 0 && lists.Every(alive, func(s plans.Slot) bool { return s.Running })
	if len(spent) > 0 {
		sc.plans.all = plans.PlanSlots(sc.service.Spec.Replicas, append(alive, spent...))
	}
}

func liveSlot(number uint64, tasks []*spec.Task) plans.Slot {
	runs := func(t *spec.Task) bool { return t.State == spec.TaskRunning }
	s := plans.Slot{Number: number, Running: slices.ContainsFunc(tasks, runs)}
	if len(tasks) == 1 {
		s.Node = tasks[0].Node
	}
	return s
}

// noteGrowth reports whether scale-up is still all that happens.
func (sc *scaling) noteGrowth(f *facts, t evidence.TaskChange) bool {
	if t.Old != nil {
		return !Live(t.Old) || t.New != nil && Live(t.New) && !Ended(t.New)
	}
	id, slot := sc.service.ID, store.SlotOf(t.New)
	if slices.ContainsFunc(sc.cluster.TasksIn(id, slot), Live) {
		return true // It replaces a task.
	}
	added := addedSlot{task: t.New, wasSpent: sc.past.EndingIn(id, slot) != nil}
	// This spares a large service the count of its slots.
	added.appended = t.New.Slot > sc.cluster.Slots.Get(id).Last().Number && t.New.Slot <= sc.service.Spec.Replicas
	if !added.appended {
		sc.plan()
		added.plan = sc.plans.live
	}
	f.added = append(f.added, added)
	return true
}

// noteShrinking reports whether the slots are still as scale-down found them.
func (sc *scaling) noteShrinking(f *facts, t evidence.TaskChange) bool {
	switch {
	case t.Old == nil:
		return false
	case t.New == nil || t.New.Desired == spec.TaskRemove:
		if plans.Fills(sc.plans.all, t.Old.Slot) && f.emptiesSlot(t.Latest()) {
			sc.victims = sc.victims.Including(t.Old.Slot)
		}
		return true
	}
	return !Live(t.Old) || Live(t.New) && t.Old.Node == t.New.Node && t.Old.State == t.New.State
}

// emptiesSlot says whether nothing but this task is left to fill its slot.
func (f facts) emptiesSlot(t *spec.Task) bool {
	end := f.EndingIn(t.Service, store.SlotOf(t))
	return !slices.ContainsFunc(f.TasksIn(t.Service, store.SlotOf(t)), Live) && (end == nil || end.Task.ID == t.ID)
}

// finish hands the victims to the rules. If there are too many, slots.count
// will say so once the cluster has converged.
func (sc *scaling) finish(f *facts) {
	if sc.victims.Len() > sc.plans.all.Drop() {
		return
	}
	down := scaleDown{service: sc.service, slotPlans: sc.plans}
	for number := range sc.victims.All {
		down.victims = append(down.victims, number)
		if plans.Fills(sc.plans.live, number) {
			down.liveVictims = append(down.liveVictims, number)
		}
	}
	f.scaleDowns = append(f.scaleDowns, down)
}
