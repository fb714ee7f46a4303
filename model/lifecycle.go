package model

import (
	"time"

	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// Write is something that a loop does to a Task: its Act, such as "stop", and the
// Causes that permit it, each a clause such as "node2 was drained".
type Write = lifecycle.Explanation

// Act is one thing that a loop does to a task.
type Act = lifecycle.Act

// Values of [Act].
const (
	Make     = lifecycle.Make
	Allocate = lifecycle.Allocate
	Assign   = lifecycle.Assign
	Start    = lifecycle.Start
	Stop     = lifecycle.Stop
	Mark     = lifecycle.Mark
	Delete   = lifecycle.Delete
)

// Causes says why a commit may make each of its writes to tasks, in the state
// before it. A write with no cause is a violation, which [Step] reports.
func Causes(s State, commit *spec.Commit) []Write {
	var f lifecycle.Facts
	f.Observe(knowledgeOf(s).Knowledge, &spec.Event{Commit: commit})
	return f.Explain()
}

// Owed is a Duty that the cluster has toward an Object. It is due Within some
// time of the cluster's last change, unless it WaitsFor something.
type Owed = lifecycle.Owed

// Duty is a kind of thing that is owed.
type Duty = lifecycle.Duty

// Values of [Duty].
const (
	ToServe   = lifecycle.ToServe
	ToFill    = lifecycle.ToFill
	ToRestart = lifecycle.ToRestart
	ToAssign  = lifecycle.ToAssign
	ToStart   = lifecycle.ToStart
	ToStop    = lifecycle.ToStop
	ToUpdate  = lifecycle.ToUpdate
	ToFinish  = lifecycle.ToFinish
)

// Due lists what the control plane must still do, each with its deadline or with
// what it waits for. What agents must do is not among it. It takes the state of a
// history, or that of an [Audit].
func Due(s State) []Owed { return knowledgeOf(s).Ledger().All() }

// DueFor is [Due] for these objects alone, in this order.
func DueFor(s State, refs []spec.Ref) (owed []Owed) {
	l := knowledgeOf(s).Ledger()
	for _, ref := range refs {
		o, _ := l.Get(ref)
		owed = append(owed, l.Of(o)...)
	}
	return owed
}

// LongestPause is how long a correct control plane may leave a service and its tasks
// unwritten, and still go on: the latest of their deadlines in [Due]. It is for those
// who must wait for a real cluster, and leaves out the allocator's retries, which
// they can prompt.
func LongestPause(s State, id spec.ServiceID) (pause time.Duration) {
	l := knowledgeOf(s).Ledger()
	service := l.Service(id)
	if service == nil {
		return 0
	}
	// Due has an update's next move only where one state makes it sure.
	if terms.InProgress(service) {
		pause = l.Watch(terms.RolloutConfig(service))
	}
	owed := l.OfUpdate(service)
	for _, t := range l.TasksOf(id) {
		// Only a task that is held back, or is to be replaced, has a timer.
		if t.Desired < spec.TaskRunning || t.State > spec.TaskPending {
			owed = append(owed, l.Of(spec.Object{Task: t})...)
		}
	}
	for _, o := range owed {
		if o.WaitsFor == nil && o.Duty != ToServe {
			pause = max(pause, o.Within)
		}
	}
	return pause
}
