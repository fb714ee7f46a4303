package tasks

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// What a task says of itself besides its state.
var statusRules = []Row[facts]{
	Rule(spec.RuleTasksLogDriver, taskChanges, taskHasItsLogDriver, Past),
	Rule(spec.RuleTasksError, taskChanges, failureHasItsError, Past),
}

// reportedErrors has what agents have said of the tasks that have yet to end.
type reportedErrors struct {
	byTask tree.Map[spec.TaskID, []*spec.Request]
}

func (r *reportedErrors) noteCall(f *lifecycle.Facts) {
	if c := f.Call; c != nil && c.Op == spec.OpReport && c.Error != "" {
		if t := f.Task(spec.TaskID(c.Object)); t != nil && !Ended(t) {
			r.byTask = r.byTask.With(t.ID, append(slices.Clip(r.byTask.Get(t.ID)), c))
		}
	}
}

func (r *reportedErrors) forgetEnded(f *lifecycle.Facts) {
	for _, t := range f.Commit.Tasks {
		if t.New == nil || Ended(t.New) {
			r.byTask = r.byTask.Without(t.Latest().ID)
		}
	}
}

func taskHasItsLogDriver(f facts, c evidence.TaskChange) Result {
	t := c.New
	wouldGive := func(s spec.Settings) bool { return t.Spec.LogDriver == "" && t.LogDriver == s.LogDriver }
	switch {
	case t == nil || t.Service == "":
		return None
	case c.Old != nil && c.Old.LogDriver != t.LogDriver:
		return Broken("changed", "the log driver of task %s changed to %q", f.TaskName(t), t.LogDriver).About(TaskRef(t.ID))
	case c.Old != nil, t.LogDriver+t.Spec.LogDriver+f.PresentSettings().LogDriver == "":
		return None
	case t.Spec.LogDriver != "" && t.LogDriver == t.Spec.LogDriver, wouldGive(f.PresentSettings()):
		return Held
	case slices.ContainsFunc(f.RecentSettings(), wouldGive):
		return Excused("settings-changed")
	}
	return Broken("wrong-driver", "task %s was made with the log driver %q, where its spec has %q and the cluster %q",
		f.TaskName(t), t.LogDriver, t.Spec.LogDriver, f.PresentSettings().LogDriver).About(TaskRef(t.ID))
}

// A task that the control plane may have rejected itself can have any error.
func failureHasItsError(f facts, c evidence.TaskChange) Result {
	t := c.New
	if t == nil || t.State != spec.TaskFailed && t.State != spec.TaskRejected || c.Old != nil && c.Old.State == t.State {
		return None
	}
	var said []string
	for _, report := range f.errors.byTask.Get(t.ID) {
		if report.State == t.State {
			said = append(said, report.Error)
		}
	}
	s := f.Service(t.Service)
	switch {
	case len(said) == 0 && f.WasReported(t.ID, t.State):
		return None // The agent gave no error, or came after the task's end.
	case t.Error == "":
		return Broken("no-error", "task %s is %s, and has no error", f.TaskName(t), t.State).About(TaskRef(t.ID))
	case len(said) == 0, slices.Contains(said, t.Error):
		return Held
	case t.State == spec.TaskRejected && (s == nil || f.MayMisfit(c.Old, s)):
		return Excused("may-be-own-word")
	}
	return Broken("other-error", "task %s is %s with another error than its agent reported", f.TaskName(t), t.State).
		About(TaskRef(t.ID))
}
