package jobs

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// Each create or update of a job begins a run. A run has a slot for each of its
// completions or, if it is global, for each node. A task is working while it is
// live and has not ended. A slot is spent if its task failed, and the restart
// policy forbids another.
var jobRules = []Row[facts]{
	Rule(spec.RuleJobsConcurrency, jobTasksMade, jobsConcurrency, Past),
	Rule(spec.RuleJobsConcurrency, jobsFound, stateKeepsConcurrency, evidence.Services|evidence.Tasks),
	Rule(spec.RuleJobsOnce, jobTasksMade, jobsOnce, Past),
	Rule(spec.RuleJobsRestart, jobTasksMade, jobsRestart, Past),
	Rule(spec.RuleJobsRestart, taskChanges, failedTaskWasAllowed, Past).OnlyLive(),
	Rule(spec.RuleJobsDelay, startedRestarts, jobsDelay, Past),
	Rule(spec.RuleJobsProgress, jobRuns, jobsProgress, Past),
	Rule(spec.RuleJobsRerun, jobChanges, updateBeginsARun, Past),
	Rule(spec.RuleJobsRerun, liveTasks, earlierRunIsStopped, evidence.Services|evidence.Tasks),
}

var (
	// jobTasksMade are the new, working tasks of current runs. The run counts them.
	jobTasksMade = At(spec.OnCommit, func(f facts) (made []jobTask) {
		for _, t := range f.Commit.Tasks {
			if t.Old != nil || !Working(t.New) {
				continue
			}
			if run := f.runOf(t.New); run != nil {
				made = append(made, jobTask{t.New, run, run.slots.Get(JobSlot(run.Service, t.New))})
			}
		}
		return made
	})
	// jobsFound are those that are first seen with their tasks, as in one state alone.
	jobsFound = At(spec.OnCommit, func(f facts) (jobs []*spec.Service) {
		for _, s := range f.Commit.Services {
			if s.Old == nil && s.New.Spec.Mode.IsJob() && !f.runs.Has(s.New.ID) {
				jobs = append(jobs, s.New)
			}
		}
		return jobs
	})
	// startedRestarts follow a task that failed by itself, and have just been told to run.
	startedRestarts = At(spec.OnCommit, func(f facts) (started []jobTask) {
		for _, c := range f.Commit.Tasks {
			run := f.runOf(c.Latest())
			wasStarted := c.Old != nil && c.Old.Desired >= spec.TaskRunning
			if run == nil || !Working(c.New) || c.New.Desired < spec.TaskRunning || wasStarted {
				continue
			}
			if slot := run.slots.Get(JobSlot(run.Service, c.New)); slot.failedAt != 0 && slot.restarted == c.New.ID {
				started = append(started, jobTask{c.New, run, slot})
			}
		}
		return started
	})
	jobRuns = At(spec.OnConverged, func(f facts) (runs []*jobRun) {
		for _, s := range f.Converged.Services {
			if run := f.runs.Get(s.ID); run != nil {
				runs = append(runs, run)
			}
		}
		return runs
	})
	jobChanges = At(spec.OnCommit, func(f facts) (jobs []evidence.ServiceChange) {
		for _, s := range f.Commit.Services {
			if s.Old != nil && s.New != nil && s.New.Spec.Mode.IsJob() {
				jobs = append(jobs, s)
			}
		}
		return jobs
	})
)

type jobTask struct {
	*spec.Task
	run  *jobRun
	slot jobSlot
}

func (r *jobRun) replicated() bool { return r.Spec.Mode == spec.ReplicatedJob }

// No more tasks work at once than the job allows, and in a slot only one.
func jobsConcurrency(f facts, t jobTask) Result {
	switch run := t.run; {
	case t.slot.working > 1:
		return Broken("two-in-a-slot", "task %s was made beside another that still works", f.TaskName(t.Task)).
			About(TaskRef(t.ID))
	case run.replicated() && run.working > run.Spec.MaxConcurrent:
		return Broken("too-many", "job %s has %d tasks at work, and allows %d at once",
			run.Spec.Name, run.working, run.Spec.MaxConcurrent).About(TaskRef(t.ID))
	}
	return Held
}

// One state shows as much.
func stateKeepsConcurrency(f facts, s *spec.Service) Result {
	working := lists.Without(f.TasksOf(s.ID), func(t *spec.Task) bool { return !Working(t) || t.Iteration != s.Iteration })
	slot, twice := lists.Repeated(working, func(t *spec.Task) store.SlotID { return JobSlot(s, t) })
	switch {
	case twice:
		return Broken("two-in-a-slot", "slot %s has several tasks at work in one run", f.SlotName(s.ID, slot)).
			About(ServiceRef(s.ID))
	case s.Spec.Mode == spec.ReplicatedJob && uint64(len(working)) > s.Spec.MaxConcurrent:
		return Broken("too-many", "job %s has %d tasks at work, and allows %d at once",
			s.Spec.Name, len(working), s.Spec.MaxConcurrent).
			About(ServiceRef(s.ID))
	}
	return Held
}

// The task that follows a failed one is told to run no sooner than the restart delay.
func jobsDelay(f facts, t jobTask) Result {
	switch early := t.slot.restartAt - f.Now; {
	case early <= Slack:
		return Held
	case f.NodeIsOrWas(t.slot.failedOn, Drained):
		return Excused("node-drained")
	case f.Interrupted > t.slot.failedAt || f.Rest.Interrupted:
		return Excused("interrupted")
	default:
		return Broken("too-early", "task %s was told to run %s before its restart delay was over", f.TaskName(t.Task), early).
			About(TaskRef(t.ID))
	}
}

// What has completed is not run again.
func jobsOnce(f facts, t jobTask) Result {
	switch run := t.run; {
	case t.slot.completed:
		return Broken("ran-again", "task %s was made, though its slot has completed", f.TaskName(t.Task)).About(TaskRef(t.ID))
	case run.replicated() && run.completed+run.working > run.Spec.Completions:
		return Broken("too-many", "job %s has %d tasks completed and %d at work, and needs %d completions",
			run.Spec.Name, run.completed, run.working, run.Spec.Completions).About(TaskRef(t.ID))
	case t.slot.perhapsCompleted:
		return Excused("completed-when-given-up")
	}
	return Held
}

// A spent slot gets no other task, and is not made up for in another.
func jobsRestart(f facts, t jobTask) Result {
	run := t.run
	needed := run.completed+run.working <= run.Spec.Completions
	switch {
	case run.isSpent(t.slot):
		return Broken("forbidden", "task %s was replaced, though its restart policy forbids that", f.TaskName(t.Task)).
			About(TaskRef(t.ID))
	case run.replicated() && needed && run.completed+run.working+run.spent > run.Spec.Completions:
		return Broken("made-up-for", "task %s makes up for one that its restart policy forbids to replace",
			f.TaskName(t.Task)).About(TaskRef(t.ID))
	case run.exhausts(t.slot.failures + t.slot.perhapsFailures):
		return Excused("attempts-unknown")
	case t.slot.failures == 0:
		return None
	}
	return Held
}

// In the end a run has as many tasks at work as it may.
func jobsProgress(f facts, run *jobRun) Result {
	if !run.replicated() {
		return ForAll(slices.Collect(f.Nodes.Values), func(n *spec.Node) Result { return nodeRunsGlobalJob(f, run, n) })
	}
	due := func(done uint64) uint64 {
		return min(run.Spec.MaxConcurrent, run.Spec.Completions-min(done, run.Spec.Completions))
	}
	switch done := run.completed + run.spent; {
	case run.working >= due(done):
		return Held
	case run.working >= due(done+run.doubtful):
		return Excused("slot-may-be-spent")
	}
	return Broken("idle", "job %s has %d of %d completions and %d tasks at work, and could start another",
		run.Spec.Name, run.completed, run.Spec.Completions, run.working).About(ServiceRef(run.ID))
}

func nodeRunsGlobalJob(f facts, run *jobRun, n *spec.Node) Result {
	switch slot := run.slots.Get(store.SlotID{Node: n.ID}); {
	case !Takes(n, &run.Spec.Task) || !SupportsPlatform(&run.Spec.Task, n):
		return None
	case slot.working > 0, slot.completed, run.isSpent(slot):
		return Held
	case run.isDoubtful(slot):
		return Excused("slot-may-be-spent")
	}
	return Broken("node-left-out", "global job %s does not run on node %s, and has not completed there",
		run.Spec.Name, f.Name(NodeRef(n.ID))).
		About(ServiceRef(run.ID), NodeRef(n.ID))
}

// An update begins a new run, and nothing else does.
func updateBeginsARun(f facts, s evidence.ServiceChange) Result {
	updated := f.Commit.Subject != nil && f.Commit.Subject.New.Service == s.New
	switch {
	case updated && s.New.Iteration <= s.Old.Iteration:
		return Broken("not-begun", "job %s was updated, and is still at iteration %d", s.New.Spec.Name, s.New.Iteration).
			About(ServiceRef(s.New.ID))
	case updated:
		return Held
	case s.New.Iteration != s.Old.Iteration && !f.SpecsUnknown:
		return Broken("begun-unasked", "job %s was begun again, and no call updated it", s.New.Spec.Name).
			About(ServiceRef(s.New.ID))
	}
	return None
}

// In the end no task of an earlier run still works.
func earlierRunIsStopped(f facts, t lifecycle.LiveTask) Result {
	switch {
	case !t.Service.Spec.Mode.IsJob():
		return None
	case t.Iteration == t.Service.Iteration:
		return Held
	}
	return Broken("earlier-run", "task %s belongs to an earlier run of its job, and was not stopped", f.TaskName(t.Task)).
		About(TaskRef(t.ID))
}

// A job's task that is first seen when it has failed was not made for a spent slot.
func failedTaskWasAllowed(f facts, t evidence.TaskChange) Result {
	run := f.runOf(t.Latest())
	if run == nil || t.Old != nil || t.New.State != spec.TaskFailed || !endedByItself(f.Facts, t.New) {
		return None
	}
	earlier := run.slots.Get(JobSlot(run.Service, t.New))
	earlier.failures--
	if run.isSpent(earlier) {
		return Broken("forbidden", "task %s was replaced, though its restart policy forbids that", f.TaskName(t.New)).
			About(TaskRef(t.New.ID))
	}
	return Held
}
