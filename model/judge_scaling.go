package model

import (
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// scaling follows a service from a write until its tasks change for any other
// reason than its replicas.
type scaling struct {
	service spec.ServiceID
	// A write may refill a spent slot, so there are two ways to count: with
	// only the live slots, and with the spent ones too.
	live, all SlotPlan
	highest   uint64
	// unsure says that some slot may or may not be spent.
	unsure  bool
	victims set[uint64]
}

func (j *judge) newScaling(s *spec.Service) *scaling {
	sc := scaling{service: s.ID}
	var alive, spent []Slot
	for slot, ids := range j.cluster.slots.get(s.ID).all {
		tasks := liveAmong(j.cluster.resolve(ids))
		if len(tasks) > 0 {
			filled := Slot{Number: slot.number}
			filled.Running = slices.ContainsFunc(tasks, func(t *spec.Task) bool { return t.State == spec.TaskRunning })
			if len(tasks) == 1 {
				filled.Node = tasks[0].Node
			}
			alive = append(alive, filled)
		} else if end := j.slot(s.ID, slot).end; end != nil {
			spent = append(spent, Slot{Number: slot.number, Node: end.task.Node})
			// One that lost its node may still be seen to run there.
			sc.unsure = sc.unsure || end.replace != never || !ended(end.task)
		}
	}
	sc.live = PlanSlots(s.Spec.Replicas, alive)
	sc.all, sc.highest = sc.live, sc.live.highestAdded()
	if len(spent) > 0 {
		sc.all = PlanSlots(s.Spec.Replicas, append(alive, spent...))
	}
	if sc.highest == 0 && sc.all.Drop() == 0 {
		return nil
	}
	return &sc
}

func (j *judge) scaleStep(edits []edit) {
	if j.window.scaling == nil {
		return
	}
	sc, disturbed, dropped := *j.window.scaling, false, false
	for _, e := range edits {
		old, new := e.old.Task, e.new.Task
		t := either(new, old)
		if t == nil || t.Service != sc.service || sc.victims.has(t.Slot) {
			continue
		}
		_, filled := sc.all.find(t.Slot)
		switch {
		case old == nil:
			if !filled && sc.highest > 0 && j.broken(spec.RuleSlotsLowest, t.Slot >= 1 && t.Slot <= sc.highest) {
				j.violate(spec.RuleSlotsLowest, "scale-up made %s, though slots up to %d would have done",
					j.cluster.taskName(t), sc.highest).about(taskRef(t.ID))
			}
			disturbed = disturbed || sc.highest == 0
		case !filled:
			disturbed = disturbed || new != nil && live(old) && ended(new)
		case new == nil || new.Desired == spec.TaskRemove:
			if j.emptied(t) {
				sc.victims, dropped = sc.victims.including(t.Slot), true
			}
		case live(old):
			disturbed = disturbed || !live(new) || ended(new) ||
				sc.highest == 0 && (old.Node != new.Node || old.State != new.State)
		}
	}
	if dropped && !sc.unsure && sc.all.Drop() > 0 && sc.victims.len() >= sc.all.Drop() {
		j.victimsChosen(&sc)
		disturbed = true
	}
	if j.window.scaling = &sc; disturbed {
		j.window.scaling = nil
	}
}

// emptied says whether nothing is left to fill a task's slot.
func (j *judge) emptied(t *spec.Task) bool {
	end := j.slot(t.Service, slotOf(t)).end
	return len(liveAmong(j.cluster.tasksIn(t.Service, slotOf(t)))) == 0 && (end == nil || end.task.ID == t.ID)
}

func (j *judge) victimsChosen(sc *scaling) {
	var victims, liveVictims []uint64
	for number := range sc.victims.all {
		victims = append(victims, number)
		if _, alive := sc.live.find(number); alive {
			liveVictims = append(liveVictims, number)
		}
	}
	if len(victims) > sc.all.Drop() {
		return // Whether the count ends right is judged later.
	}
	// A system that counts only live slots clears the spent ones as well.
	mayCountLive := len(sc.live.filled) < len(sc.all.filled) && len(liveVictims) == sc.live.Drop()
	name, ref := j.cluster.Name(serviceRef(sc.service)), serviceRef(sc.service)
	switch {
	case j.broken(spec.RuleSlotsBalance, sc.all.Balanced(victims) || mayCountLive && sc.live.Balanced(liveVictims)):
		_, kept := sc.all.split(victims)
		j.violate(spec.RuleSlotsBalance, "scale-down dropped slots %v of %s, which leaves copies per node at %v",
			victims, name, copies(kept)).about(ref)
	case every(sc.all.filled, func(s Slot) bool { return s.Running }):
	case j.broken(spec.RuleSlotsPreferRunning, sc.all.Preferred(victims) || mayCountLive && sc.live.Preferred(liveVictims)):
		j.violate(spec.RuleSlotsPreferRunning, "scale-down dropped slots %v of %s, and kept one that is not running", victims, name).about(ref)
	}
}
