package lifecycle

import (
	"time"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// slotMemories is what the store does not show of the slots of services that
// are no jobs.
type slotMemories struct {
	byService tree.Map[spec.ServiceID, store.BySlot[*SlotPast]]
}

// SlotPast is what is remembered of one slot.
type SlotPast struct {
	// Ending is how a task last ended by itself or lost its node. A new task in
	// the slot clears it, and so does scale-down.
	Ending *Ending
	// FirstEnding is that of the last task that an update made from a new spec.
	FirstEnding *Ending
	renewed     spec.TaskID

	// A system's count of attempts lies between two records: every task made
	// after the slot's first, and the sure restarts since a write of the service.
	made, restarted attempts
	restartedSince  evidence.Tick

	// outdated is the last task that an updater may have picked, though the
	// store no longer shows it live and outdated.
	outdated *sighting
}

// sighting is a task as it was until some time.
type sighting struct {
	task *spec.Task
	tick evidence.Tick
	time time.Duration
	// dropped says that it went as a victim of scale-down does.
	dropped bool
}

// SlotsPast lists what is remembered of a service's slots.
func (k *Knowledge) SlotsPast(id spec.ServiceID) store.BySlot[*SlotPast] {
	return k.slots.byService.Get(id)
}

// EndingIn is how a slot's last task ended, if no other has been made there since.
func (k *Knowledge) EndingIn(service spec.ServiceID, slot store.SlotID) *Ending {
	if m := k.SlotsPast(service).Get(slot); m != nil {
		return m.Ending
	}
	return nil
}

// slotOf returns a copy, which setSlot stores.
func (k *Knowledge) slotOf(t *spec.Task) SlotPast {
	return OrEmpty(k.SlotsPast(t.Service).Get(store.SlotOf(t)))
}

func (k *Knowledge) setSlot(t *spec.Task, m SlotPast) {
	k.slots.byService = k.slots.byService.With(t.Service, k.SlotsPast(t.Service).With(store.SlotOf(t), &m))
}

// slotted is the service of a task, or nil if that is gone or a job.
func (k *Knowledge) slotted(t *spec.Task) *spec.Service {
	if s := k.Service(t.Service); s != nil && HasSlots(&s.Spec) {
		return s
	}
	return nil
}

// noteOutdated is for a task, here as it was before, that stops being live or
// may be brought up to date: by another endpoint, or by a change to its node.
func (f *Facts) noteOutdated(t *spec.Task) {
	if s := f.slotted(t); s != nil && Live(t) && f.Before.AgeOf(t, &s.Spec) != evidence.Current {
		m := f.slotOf(t)
		now := f.Task(t.ID)
		m.outdated = &sighting{t, f.Tick, f.Now, now == nil || now.Desired == spec.TaskRemove}
		f.setSlot(t, m)
	}
}

// noteMade is for a new task of a slot.
func (f *Facts) noteMade(s *spec.Service, b *Birth) {
	t := b.Task
	var m SlotPast
	if earlier := f.SlotsPast(s.ID).Get(store.SlotOf(t)); earlier != nil {
		m = *earlier
		m.made = m.made.and(f.Now)
	}
	switch {
	case b.Causes == Update:
		m.outdated = nil
		if b.Old != nil && !b.Old.Spec.Equal(t.Spec) && s.Update < spec.RollbackStarted {
			m.renewed, m.FirstEnding = t.ID, nil
		}
	case b.Causes == Restart && b.After != nil:
		m.countRestart(f, s, b.After.Task.Spec.Equal(t.Spec))
	}
	m.Ending = nil
	f.setSlot(t, m)
	// A snapshot may first show a task when it has already been told to stop.
	if t.Desired < spec.TaskRemove && f.Evicted(t) {
		f.noteEnded(t)
	}
}
