package slots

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

// A slot's history is its tasks that have ended. Its limit counts the live one too.
var historyRules = []Row[facts]{
	Rule(spec.RuleSlotsHistory, slots, slotsHistory, TasksAndNodes|evidence.Settings),
	Rule(spec.RuleSlotsHistoryKept, trimmedTasks, slotsHistoryKept, Past),
}

// trimmedTasks are ended ones that a commit deletes from a slot with a live task,
// though scale-down never told them to go.
var trimmedTasks = At(spec.OnCommit, func(f facts) (all []trimmed) {
	for _, c := range f.Commit.Tasks {
		if c.New != nil || !Ended(c.Old) || c.Old.Desired == spec.TaskRemove || f.Config == nil {
			continue
		}
		s, kept := f.Service(c.Old.Service), f.TasksIn(c.Old.Service, store.SlotOf(c.Old))
		if s != nil && HasSlots(&s.Spec) && slices.ContainsFunc(kept, Live) {
			all = append(all, trimmed{c.Old, s, kept})
		}
	}
	return all
})

type trimmed struct {
	*spec.Task
	service *spec.Service
	// kept are the tasks that are left in its slot.
	kept []*spec.Task
}

// historyLimits has each limit that a slot may go by: the service's, or any task's.
func (f facts) historyLimits(s *spec.Service, tasks []*spec.Task, clusterLimit int) []uint64 {
	limitOf := func(t *spec.TaskSpec) uint64 {
		if attempts := OrEmpty(t.Restart).MaxAttempts; attempts > 0 {
			return max(attempts, attempts+1)
		}
		return uint64(max(clusterLimit, 1))
	}
	limits := []uint64{limitOf(&s.Spec.Task)}
	for _, t := range tasks {
		limits = append(limits, limitOf(t.Spec))
	}
	return limits
}

// A slot keeps no more tasks than its limit, and one that scale-down emptied
// keeps none.
func slotsHistory(f facts, slot lifecycle.ConvergedSlot) Result {
	s := slot.Service
	if len(slot.Tasks) == len(slot.Live) || f.Config == nil {
		return None
	}
	limit := slices.Max(f.historyLimits(s.Service, slot.Tasks, slices.Max(f.HistoryLimits(slot.Tasks))))
	if len(slot.Live) == 0 && slot.Number != 0 && f.EndingIn(s.ID, slot.SlotID) == nil && !f.MayHaveSpentSlots(s) {
		limit = 0
	}
	allowed, reachable := max(limit, uint64(len(slot.Live))), len(lists.Without(slot.Tasks, f.Stranded))
	switch {
	case uint64(len(slot.Tasks)) <= allowed:
		return Held
	case uint64(reachable) <= allowed:
		return Excused("node-away")
	}
	return Broken("too-many", "slot %s keeps %d tasks, where it may keep %d",
		f.SlotName(s.ID, slot.SlotID), reachable, limit).About(ServiceRef(s.ID))
}

// Trimming leaves a slot as many tasks as its limit, and takes the newest last.
func slotsHistoryKept(f facts, t trimmed) Result {
	lowest := slices.Min(f.HistoryLimitsSinceRest())
	limit := min(slices.Min(f.historyLimits(t.service, lists.With(t.kept, t.Task), lowest)), uint64(lowest))
	enough := uint64(len(t.kept)) >= limit
	switch {
	case enough && !f.trimmedOutOfTurn(t):
		return Held
	case f.mayBeEmptied(t):
		return Excused("may-be-emptied")
	case !enough:
		return Broken("too-few", "slot %s was trimmed to %d tasks, where it is to keep %d",
			f.TaskName(t.Task), len(t.kept), limit).About(TaskRef(t.ID))
	case f.PastOf(t.Service).StartFirst:
		return Excused("start-first")
	}
	return Broken("newest-lost", "slot %s lost the task that had just ended, and keeps an earlier one", f.TaskName(t.Task)).
		About(TaskRef(t.ID))
}

// trimmedOutOfTurn says that the task was running at the last rest, and that
// another stays which had ended by then.
func (f facts) trimmedOutOfTurn(t trimmed) bool {
	then := f.Rest.Task(t.ID)
	return then != nil && Live(then) && then.State == spec.TaskRunning && slices.ContainsFunc(t.kept, func(o *spec.Task) bool {
		return Ended(o) && !Live(o) && OrEmpty(f.Rest.Task(o.ID)).Version == o.Version
	})
}

// mayBeEmptied says that a loop may be clearing out the slot, or going by another limit.
func (f facts) mayBeEmptied(t trimmed) bool {
	slot := store.SlotOf(t.Task)
	then := f.Rest.TasksIn(t.Service, slot)
	toGo := func(o *spec.Task) bool { return o.Desired == spec.TaskRemove }
	return !slices.ContainsFunc(then, Live) || slices.ContainsFunc(then, toGo) ||
		len(f.RecentSpecs(t.service)) > 1 || slot.Node != "" && f.Rest.Lost.Has(slot.Node)
}
