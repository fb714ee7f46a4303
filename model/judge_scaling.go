package model

import (
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// scaling follows a change of replicas until the service's tasks change for
// any other reason.
type scaling struct {
	service *spec.Service
	// before is the state at the write.
	before *State
	grows  bool
	// highest is the last slot that scale-up may take, or zero until needed.
	highest uint64
	victims numberSet[uint64]
	plans   slotPlans
}

// slotPlans are the two ways to count, since a write may refill a spent slot:
// with only the live slots, and with the spent ones too.
type slotPlans struct {
	live, all SlotPlan
	// unsure says that some slot may or may not be spent.
	unsure bool
}

func (j *judge) newScaling(old, s *spec.Service) *scaling {
	was := orEmpty(old).Spec.Replicas
	if s.Spec.Replicas == was {
		return nil
	}
	sc := scaling{service: s, before: &State{cluster: j.cluster, slots: j.slots}, grows: s.Spec.Replicas > was}
	if !sc.grows {
		sc.plans = sc.before.slotPlans(s)
	}
	return &sc
}

func (s *State) slotPlans(service *spec.Service) (plans slotPlans) {
	var alive, spent []Slot
	for slot, ids := range s.cluster.slots.get(service.ID).all {
		tasks := liveAmong(s.cluster.resolve(ids))
		if len(tasks) > 0 {
			filled := Slot{Number: slot.number}
			filled.Running = slices.ContainsFunc(tasks, func(t *spec.Task) bool { return t.State == spec.TaskRunning })
			if len(tasks) == 1 {
				filled.Node = tasks[0].Node
			}
			alive = append(alive, filled)
		} else if end := s.slot(service.ID, slot).end; end != nil {
			spent = append(spent, Slot{Number: slot.number, Node: end.task.Node})
			// One that lost its node may still be seen to run there.
			plans.unsure = plans.unsure || end.replace != never || !ended(end.task)
		}
	}
	plans.live = PlanSlots(service.Spec.Replicas, alive)
	if plans.all = plans.live; len(spent) > 0 {
		plans.all = PlanSlots(service.Spec.Replicas, append(alive, spent...))
	}
	return plans
}

func (j *judge) scaleStep(edits []edit) {
	if j.window.scaling == nil {
		return
	}
	sc, over := *j.window.scaling, false
	for _, e := range edits {
		old, next := e.old.Task, e.new.Task
		switch t := either(next, old); {
		case t == nil || t.Service != sc.service.ID || sc.victims.has(t.Slot):
		case sc.grows && old == nil:
			j.slotTaken(&sc, t)
		case sc.grows:
			over = over || live(old) && (next == nil || !live(next) || ended(next))
		case old == nil:
			over = true
		case next == nil || next.Desired == spec.TaskRemove:
			if _, filled := sc.plans.all.find(t.Slot); filled && j.emptied(t) {
				sc.victims = sc.victims.including(t.Slot)
			}
		case live(old):
			over = over || !live(next) || old.Node != next.Node || old.State != next.State
		}
	}
	if drop := sc.plans.all.Drop(); drop > 0 && sc.victims.len() >= drop {
		// Whether the count ends right is judged once converged.
		if over = true; sc.victims.len() == drop && !sc.plans.unsure {
			j.victimsChosen(&sc)
		}
	}
	if j.window.scaling = &sc; over {
		j.window.scaling = nil
	}
}

func (j *judge) slotTaken(sc *scaling, t *spec.Task) {
	slot := slotOf(t)
	if slices.ContainsFunc(sc.before.cluster.tasksIn(t.Service, slot), live) || sc.before.slot(t.Service, slot).end != nil {
		return
	}
	// Past the last slot, it is low enough if it is within the replicas. That
	// spares a large service the count of its slots.
	low := t.Slot > sc.before.cluster.slots.get(t.Service).last().number && t.Slot <= sc.service.Spec.Replicas
	if !low && sc.highest == 0 {
		sc.highest = sc.before.slotPlans(sc.service).live.highestAdded()
	}
	if j.broken(spec.RuleSlotsLowest, low || 1 <= t.Slot && t.Slot <= sc.highest) {
		j.violate(spec.RuleSlotsLowest, "scale-up made %s, which is not among the lowest slots that were not filled",
			j.cluster.taskName(t)).about(taskRef(t.ID))
	}
}

// emptied says whether nothing is left to fill a task's slot.
func (j *judge) emptied(t *spec.Task) bool {
	end := j.slot(t.Service, slotOf(t)).end
	return !slices.ContainsFunc(j.cluster.tasksIn(t.Service, slotOf(t)), live) && (end == nil || end.task.ID == t.ID)
}

func (j *judge) victimsChosen(sc *scaling) {
	alive, all := sc.plans.live, sc.plans.all
	var victims, liveVictims []uint64
	for number := range sc.victims.all {
		victims = append(victims, number)
		if _, ok := alive.find(number); ok {
			liveVictims = append(liveVictims, number)
		}
	}
	// A system that counts only live slots may clear the spent ones as well.
	countsLive := len(liveVictims) < len(victims)
	name, ref := sc.service.Spec.Name, serviceRef(sc.service.ID)
	switch {
	case j.broken(spec.RuleSlotsBalance, all.Balanced(victims) || countsLive && alive.Balanced(liveVictims)):
		_, kept := all.split(victims)
		j.violate(spec.RuleSlotsBalance, "scale-down dropped slots %v of %s, which leaves copies per node at %v",
			victims, name, copies(kept)).about(ref)
	case every(all.filled, func(s Slot) bool { return s.Running }):
	case j.broken(spec.RuleSlotsPreferRunning, all.Preferred(victims) || countsLive && alive.Preferred(liveVictims)):
		j.violate(spec.RuleSlotsPreferRunning, "scale-down dropped slots %v of %s, and kept one that is not running", victims, name).about(ref)
	}
}
