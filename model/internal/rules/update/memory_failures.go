package update

import (
	"math"
	"time"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// failures bounds what an updater may have counted. A new task fails if it ends
// before it runs, or within the monitor period after.
type failures struct {
	// sure counts the updater's own new tasks, the first that it made in each slot,
	// that failed well within that period. Possible adds those of restarts and
	// scale-up, the period's edge, and a longer delay.
	sure, possible int
	// fewest and most bound the number of slots to update. They are counted at the
	// first failure, and are unknown if they are uncounted.
	fewest, most int
	uncounted    bool
	// begunSince counts the slots begun since the action became due, the present
	// one included.
	begunSince uint64
	// acted says that the update has paused, rightly or not.
	acted bool
}

// statusChange is a write of a service that no call asked for, with the rollout
// that was under way, or nil.
type statusChange struct {
	evidence.ServiceChange
	rollout *rollout
}

// action is the failure action that the write takes. To continue is to take none.
func (s statusChange) action() spec.FailureAction {
	switch {
	case evidence.RolledBack(s.Old, s.New):
		return spec.FailureRollback
	case Paused(s.New) && !Paused(s.Old):
		return spec.FailurePause
	}
	return spec.FailureContinue
}

func (f *facts) noteStatus(s evidence.ServiceChange) {
	if !f.rollouts.Has(s.New.ID) && (InProgress(s.Old) || InProgress(s.New)) {
		f.begin(s.Old, f.Commit.Before, true)
	}
	change := statusChange{s, f.follow(s.New.ID)}
	if change.rollout != nil && change.action() == spec.FailurePause {
		change.rollout.failures.acted = true
	}
	f.note().statuses = append(f.note().statuses, change)
}

func (r *rollout) actionDue() bool {
	if r.failures.uncounted {
		return r.exceeds(r.failures.sure, math.MaxInt32)
	}
	return r.exceeds(r.failures.sure, r.failures.most)
}

func (r *rollout) actionAllowed() bool {
	if r.failures.uncounted {
		return r.exceeds(r.failures.possible, 1)
	}
	return r.exceeds(r.failures.possible, r.failures.fewest)
}

func (r *rollout) exceeds(failed, slots int) bool {
	return r.config.FailureAction != spec.FailureContinue && float32(failed)/float32(max(slots, 1)) > r.config.MaxFailureRatio
}

// noteFailure counts a task if the change ends it.
func (r *rollout) noteFailure(f *lifecycle.Facts, c evidence.TaskChange) {
	t, count := c.Old, &r.failures
	if c.New == nil || !Ended(c.New) || Ended(t) || !r.isNew(t) && !Live(t) {
		return
	}
	if count.most == 0 && !count.uncounted {
		count.fewest, count.most = r.countSlots(f)
	}
	if !r.isNew(t) && f.AgeOf(t, &r.service.Spec) == evidence.Outdated {
		count.fewest-- // A restart may bring the slot up to date first.
		return
	}
	monitor := f.MonitorOf(r.config)
	longest := monitor
	if r.config.Delay >= monitor {
		longest = After(r.config.Delay, time.Second)
	}
	ranAt, ran := r.ranAt.Lookup(t.ID)
	early, ranFor := t.State < spec.TaskRunning, f.Now-ranAt
	if early || ran && ranFor-Slack <= longest {
		count.possible++
	}
	if r.slots.Get(store.SlotOf(t)).new == t.ID && Live(t) && (early || ranFor < monitor-Slack) {
		count.sure++
	}
}

func (r *rollout) countSlots(f *lifecycle.Facts) (fewest, most int) {
	want, slots := &r.service.Spec, r.before.Slots.Get(r.service.ID)
	for slot, ids := range slots.All {
		alive := LiveAmong(r.before.Resolve(ids))
		if len(alive) != 1 || Ended(alive[0]) {
			most++
			continue
		}
		age := f.AgeOf(alive[0], want)
		if age != evidence.Current {
			most++
		}
		if age == evidence.Outdated && (slot.Number != 0 || Takes(r.before.Node(slot.Node), &want.Task)) {
			fewest++
		}
	}
	if want.Mode == spec.Replicated {
		// Scale-down may drop outdated slots before the updater counts them.
		fewest -= slots.Len() - int(min(want.Replicas, uint64(slots.Len())))
	}
	return fewest, most
}
