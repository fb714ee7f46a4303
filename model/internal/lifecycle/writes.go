package lifecycle

import (
	"time"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// Act is one thing that a loop does to a task.
type Act string

// Values of [Act].
const (
	Make     Act = "make"
	Allocate Act = "allocate"
	Assign   Act = "assign"
	Start    Act = "start"
	Stop     Act = "stop"
	// Mark says that the task runs, or has ended.
	Mark   Act = "mark"
	Delete Act = "delete"
)

// Write is an act, with the causes that permit it. One change of a task may be
// several writes.
type Write struct {
	Act Act
	// Task is as the commit left it or, if that deleted it, as it was.
	Task   *spec.Task
	Causes Cause
	// Birth is set for a task of a slot, as it is made and as it is started.
	Birth *Birth
}

// Birth is how a slot's new task came to be.
type Birth struct {
	Task   *spec.Task
	Tick   evidence.Tick
	Time   time.Duration
	Causes Cause
	// After is the ending that it follows, or nil.
	After *Ending
	// Old is the one task whose place it takes, or nil. It has been on its way
	// out from Since on.
	Old   *spec.Task
	Since time.Duration

	// onlyDrained says that nothing but a drain can have caused it, so that it has no delay.
	onlyDrained bool
}

// noteWrites keeps the slots' memories with or without a log. Only a log shows
// single writes, and so their causes.
func (f *Facts) noteWrites() {
	for _, t := range f.Commit.Tasks {
		if t.Old != nil && t.Old.Service != "" {
			f.noteChange(t.Old, t.New)
		}
	}
	for _, t := range f.Commit.Tasks {
		if t.Old == nil && t.New.Service != "" {
			f.noteNewTask(t.New)
		}
	}
}

func (f *Facts) showsWrites() bool { return f.Commit.Source == evidence.Logged }

func (f *Facts) write(act Act, t *spec.Task, causes Cause, b *Birth) {
	if f.showsWrites() {
		f.Writes = append(f.Writes, Write{act, t, causes, b})
	}
}

func (f *Facts) noteNewTask(t *spec.Task) {
	s := f.slotted(t)
	if s == nil {
		f.write(Make, t, f.causesWithoutSlot(t), nil)
		return
	}
	b := &Birth{Task: t, Tick: f.Tick, Time: f.Now}
	if f.showsWrites() {
		b = f.birthOf(s, t)
	}
	f.write(Make, t, b.Causes, b)
	f.noteMade(s, b)
	switch {
	case t.Desired == spec.TaskRunning:
		f.write(Start, t, Waited, b)
	case t.Desired < spec.TaskRunning && f.showsWrites():
		f.waiting = f.waiting.With(t.ID, b)
	}
}

func (f *Facts) noteChange(old, next *spec.Task) {
	if !f.showsWrites() {
		return
	}
	t := Either(next, old)
	var b *Birth
	if old.Desired < spec.TaskRunning && (next == nil || next.Desired >= spec.TaskRunning) {
		b, f.waiting = f.waiting.Get(t.ID), f.waiting.Without(t.ID)
	}
	if next != nil {
		f.noteProgress(old, next)
	}
	switch {
	case Live(old) && (next == nil || !Live(next)):
		f.write(Stop, t, f.causesToStop(old, next), nil)
	case next == nil:
		f.write(Delete, t, Stopped, nil)
	case old.Desired < spec.TaskRunning && next.Desired >= spec.TaskRunning:
		f.write(Start, t, Waited, b)
	}
}

func (f *Facts) noteProgress(old, next *spec.Task) {
	switch {
	case next.State <= old.State:
	case next.State >= spec.TaskRunning:
		f.write(Mark, next, f.causesToMark(old, next), nil)
	case old.State < spec.TaskAssigned && next.State >= spec.TaskAssigned:
		f.write(Assign, next, Pending, nil)
	case next.State == spec.TaskPending:
		f.write(Allocate, next, Unallocated, nil)
	}
}
