package update

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// A real cluster is seen only at moments, with any number of commits between
// them. For it these rows stand in for those that need a log: they judge what
// one state proves, whatever led to it.
var liveRules = []Row[facts]{
	OneOf([]spec.RuleID{spec.RuleUpdateMinimal, spec.RulePlacementMinimal}, slotsSeen, currentTaskIsSeenToStay, Past).OnlyLive(),
	Rule(spec.RuleUpdateOrder, slotsSeen, orderIsSeenKept, Past).OnlyLive(),
	Rule(spec.RuleUpdateParallelism, updatesSeen, parallelismIsSeenKept, Past).OnlyLive(),
}

var (
	// updatesSeen is the watched update, as a snapshot shows it.
	updatesSeen = At(spec.OnCommit, func(f facts) []*watchedUpdate {
		return OneIf(f.watch.update != nil && len(f.watch.update.slots) > 0, f.watch.update)
	})
	// slotsSeen are its slots whose old task has not ended by itself.
	slotsSeen = At(spec.OnCommit, func(f facts) []watchedSlot { return OrEmpty(f.watch.update).slots })
)

// A task that is current is neither told to stop nor given a successor.
func currentTaskIsSeenToStay(f facts, s watchedSlot) Result {
	id := spec.RuleUpdateMinimal
	if evidence.OnlyPlacementDiffers(s.old.Spec, &f.watch.update.service.Spec.Task) {
		id = spec.RulePlacementMinimal
	}
	switch {
	case s.age == evidence.Outdated, len(s.made) == 0 && Live(s.old):
		return Held.Under(id)
	case s.age == evidence.Arguable:
		return Excused("arguable-difference").Under(id)
	}
	return Broken("up-to-date", "the update replaced %s, which was up to date", f.TaskName(s.old)).
		About(TaskRef(s.old.ID)).Under(id)
}

// No state has the first new task of a slot, and its old one, in the wrong order.
func orderIsSeenKept(f facts, s watchedSlot) Result {
	u := f.watch.update
	mayHaveRun := func(t *spec.Task) bool { return t.State >= spec.TaskRunning }
	started := len(s.made) == 1 && s.made[0].Desired == spec.TaskRunning
	switch {
	case s.age != evidence.Outdated, len(s.made) == 0 && Live(s.old):
		return None
	case !MeetsConstraints(&u.service.Spec.Task, f.Node(s.old.Node)):
		return None // It has to leave its node, with or without a successor.
	case u.config.Order == spec.StartFirst && !Live(s.old) && !slices.ContainsFunc(s.made, mayHaveRun):
		return Broken("stopped-early", "start-first: the old task of %s was told to stop before a new one had run",
			f.TaskName(s.old)).About(TaskRef(s.old.ID))
	case u.config.Order == spec.StopFirst && !Ended(s.old) && started && f.Now < u.since+StopTimeout-Slack:
		return Broken("started-early", "stop-first: the new task of %s was told to run with the old one still running",
			f.TaskName(s.old)).
			About(TaskRef(s.made[0].ID), TaskRef(s.old.ID))
	}
	return Held
}

// No state has more slots waiting for their first new task than the parallelism.
func parallelismIsSeenKept(_ facts, u *watchedUpdate) Result {
	var begun, underWay uint64
	for _, s := range u.slots {
		if s.age == evidence.Outdated && len(s.made) == 1 {
			begun++
			if t := s.made[0]; Live(t) && t.State < spec.TaskRunning {
				underWay++
			}
		}
	}
	switch lanes := u.config.Parallelism; {
	case lanes == 0 || begun == 0:
		return None
	case underWay <= lanes:
		return Held
	default:
		return Broken("too-many", "the update of %s has %d slots under way; its parallelism is %d",
			u.service.Spec.Name, underWay, lanes).
			About(ServiceRef(u.service.ID))
	}
}
