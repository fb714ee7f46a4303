package evidence

import (
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// stateSet has a bit for each [spec.TaskState].
type stateSet uint16

// WasReported says whether an agent has ever said that a task is in a state.
func (e *Evidence) WasReported(id spec.TaskID, state spec.TaskState) bool {
	return e.reported.Get(id)&(1<<state) != 0
}

// MayHaveStarted says whether a node was ever asked to run the task, or says
// that it does.
func (e *Evidence) MayHaveStarted(t *spec.Task) bool {
	return Assigned(t) && (t.State > spec.TaskAssigned || !e.stoppedBeforeSent.Has(t.ID))
}

// noteReport keeps only the states that rules ask about: running and the ends.
func (e *Evidence) noteReport(req *spec.Request) {
	if id := spec.TaskID(req.Object); req.State >= spec.TaskRunning {
		e.reported = e.reported.With(id, e.reported.Get(id)|1<<req.State)
	}
}

func (e *Evidence) noteTasks(c *Commit) {
	for _, t := range c.Tasks {
		switch {
		case t.New == nil:
			e.reported, e.stoppedBeforeSent = e.reported.Without(t.Old.ID), e.stoppedBeforeSent.Without(t.Old.ID)
		case c.assigns(t) && !Live(t.New):
			e.stoppedBeforeSent = e.stoppedBeforeSent.Including(t.New.ID)
		}
	}
}
