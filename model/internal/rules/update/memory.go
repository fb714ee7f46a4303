package update

import (
	"time"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// rollout is one leader's work to bring a service to one spec. It is no second
// updater: it records what was seen, and counts only what is certain. A write of
// the service, a new leader or a failed commit begins another, with free lanes.
type rollout struct {
	service *spec.Service
	config  spec.UpdateConfig
	began   evidence.Tick
	// before is the cluster when it began.
	before *store.Store
	// inherits says that an earlier updater may have left it failures and slots.
	inherits bool

	slots store.BySlot[replacement]
	// busy counts the slots being replaced. Resting has the time at which each
	// lane that has finished one may start another.
	busy    uint64
	resting []time.Duration

	// ranAt has the time at which each of its new tasks reported running.
	ranAt    tree.Map[spec.TaskID, time.Duration]
	failures failures
	// copied is the event for which this copy was made, and may be written.
	copied evidence.Tick
}

// replacement is a slot on which the updater has surely started.
type replacement struct {
	old, new spec.TaskID
	// done says that it has given up its lane, and ran that a new task has run in it.
	done, ran bool
}

// step is a write by the updater, with the rollout as the commit leaves it.
type step struct {
	*rollout
	slot replacement
	task *spec.Task
}

// isNew says that a task was made during the rollout.
func (r *rollout) isNew(t *spec.Task) bool { return !r.before.Tasks.Has(t.ID) }

func (f *facts) begin(s *spec.Service, before *store.Store, inherits bool) {
	r := &rollout{service: s, config: RolloutConfig(s), began: f.Tick, before: before, inherits: inherits}
	r.failures.uncounted = inherits || f.AnyFitChanged()
	f.rollouts = f.rollouts.With(s.ID, r)
}

func (f *facts) beginAllAnew() {
	for r := range f.rollouts.Values {
		f.begin(Either(f.Service(r.service.ID), r.service), f.Store, true)
	}
}

// follow returns a service's rollout for writing, or nil.
func (f *facts) follow(id spec.ServiceID) *rollout {
	r := f.rollouts.Get(id)
	if r != nil && r.copied != f.Tick {
		r = new(*r)
		r.copied = f.Tick
		f.rollouts = f.rollouts.With(id, r)
	}
	return r
}

func (f *facts) note() *found {
	if f.found == nothingFound {
		f.found = &found{}
	}
	return f.found
}

func (f *facts) noteCommit() {
	for _, w := range f.Writes {
		if !w.Causes.Has(lifecycle.Update) || f.rollouts.Has(w.Task.Service) {
			continue
		}
		if s := f.Service(w.Task.Service); s != nil {
			f.begin(s, f.Commit.Before, true)
		}
	}
	if f.rollouts.Len() > 0 {
		f.noteNodes()
		f.noteTasks()
	}
	for _, s := range f.Commit.Services {
		f.noteService(s)
	}
}

func (f *facts) noteService(s evidence.ServiceChange) {
	switch {
	case s.New == nil:
		f.rollouts = f.rollouts.Without(s.Old.ID)
		return
	case s.Old == nil || !HasSlots(&s.New.Spec):
		return
	case f.Commit.Cause == nil:
		f.noteStatus(s)
	}
	if f.PastOf(s.New.ID).Written == f.Tick {
		f.begin(s.New, f.Store, f.mayBeAtWork(s.Old))
	}
}

// mayBeAtWork says that an updater of the service, here as it was before a write,
// may have lanes or failures of its own.
func (f *facts) mayBeAtWork(old *spec.Service) bool {
	earlier := f.rollouts.Get(old.ID)
	switch {
	case InProgress(old) || f.Before.PastOf(old.ID).Touched > f.Rest.Tick || f.Rest.Interrupted:
		return true
	case earlier == nil || old.Update == spec.UpdateCompleted || old.Update == spec.RollbackCompleted:
		return false
	}
	return earlier.inherits || earlier.slots.Len() > 0 || Paused(old)
}

// noteNodes allows for what a change of nodes does to a rollout: the slots to
// update are others, and a global slot that was begun may never get its new task.
func (f *facts) noteNodes() {
	if !f.Commit.ChangesAnyFit() {
		return
	}
	for id := range f.rollouts.All {
		r := f.follow(id)
		r.failures.uncounted = true
		for _, n := range f.Commit.Nodes {
			slot := store.SlotID{Node: n.Latest().ID}
			if rep, begun := r.slots.Lookup(slot); begun && rep.new == "" && !rep.done {
				r.busy, r.slots = r.busy-1, r.slots.Without(slot)
			}
		}
	}
}

// noteTasks takes what frees a lane before what takes one.
func (f *facts) noteTasks() {
	for _, t := range f.Commit.Tasks {
		if t.Old == nil || t.New != nil && t.New.State < spec.TaskRunning && Live(t.New) {
			continue
		}
		if r := f.follow(t.Old.Service); r != nil {
			r.noteFailure(f.Facts, t)
			r.noteProgress(f.Now, t)
		}
	}
	for _, w := range f.Writes {
		if w.Act != lifecycle.Stop && w.Act != lifecycle.Make {
			continue
		}
		switch r := f.follow(w.Task.Service); {
		case r == nil:
		case w.Act == lifecycle.Stop:
			f.noteStopped(r, w)
		default:
			f.noteMade(r, w)
		}
	}
}

// noteProgress frees a lane once its new task has reported running or later, or
// is given up.
func (r *rollout) noteProgress(now time.Duration, t evidence.TaskChange) {
	if !r.isNew(t.Old) {
		return
	}
	slot, id := store.SlotOf(t.Old), t.Old.ID
	rep, begun := r.slots.Lookup(slot)
	if t.New != nil && t.New.State == spec.TaskRunning && !r.ranAt.Has(id) {
		r.ranAt, rep.ran = r.ranAt.With(id, now), true
	}
	if rep.new == id && !rep.done {
		rep.done, r.busy = true, r.busy-1
		if t.New != nil && t.New.State >= spec.TaskRunning && r.config.Delay > 0 && r.config.Parallelism > 0 {
			r.resting = lists.With(r.resting, After(now, r.config.Delay))
		}
	}
	if begun {
		r.slots = r.slots.With(slot, rep)
	}
}

func (f *facts) noteStopped(r *rollout, w lifecycle.Write) {
	t, slot := w.Task, store.SlotOf(w.Task)
	if w.Causes == lifecycle.Update && f.AgeOf(t, &r.service.Spec) == evidence.Outdated {
		f.takeLane(r, t)
	}
	rep := r.slots.Get(slot)
	if rep.old == t.ID && w.Causes&^lifecycle.Successor == lifecycle.Update {
		f.note().stopped = append(f.note().stopped, step{r, rep, t})
	}
}

func (f *facts) noteMade(r *rollout, w lifecycle.Write) {
	old, slot := OrEmpty(w.Birth).Old, store.SlotOf(w.Task)
	if w.Causes == lifecycle.Update && old != nil && f.AgeOf(old, &r.service.Spec) == evidence.Outdated {
		f.takeLane(r, old)
	}
	if rep, begun := r.slots.Lookup(slot); begun && rep.new == "" {
		rep.new = w.Task.ID
		r.slots = r.slots.With(slot, rep)
	}
}

// takeLane notes the start on a slot, which is the first write that stops its
// outdated task or makes the successor.
func (f *facts) takeLane(r *rollout, old *spec.Task) {
	slot := store.SlotOf(old)
	if rep, begun := r.slots.Lookup(slot); begun && (rep.old == old.ID || !rep.done) {
		return
	}
	rep := replacement{old: old.ID}
	r.slots, r.busy = r.slots.With(slot, rep), r.busy+1
	for len(r.resting) > 0 && r.resting[0]-Slack <= f.Now {
		r.resting = r.resting[1:]
	}
	if r.actionDue() {
		r.failures.begunSince++
	}
	f.note().begun = append(f.note().begun, step{r, rep, old})
}
