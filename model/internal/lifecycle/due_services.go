package lifecycle

import (
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// ofScaling says that a service has too few tasks, or too many. It counts only
// what is sure: a slot with any task at all may be spent.
func (l Ledger) ofScaling(s *spec.Service) []Owed {
	if !l.Hello.Covers(spec.AreaSlots) || !l.Sees(evidence.Tasks) {
		return nil
	}
	fill := Owed{Object: ServiceRef(s.ID), Duty: ToFill}
	switch s.Spec.Mode {
	case spec.Replicated:
		if l.liveSlots(s) > s.Spec.Replicas {
			return []Owed{{Object: ServiceRef(s.ID), Duty: ToStop}}
		}
		return OneIf(l.usedSlots(s) < s.Spec.Replicas, fill)
	case spec.ReplicatedJob:
		return OneIf(l.jobHasRoom(s), fill)
	default:
		lacks := func(n *spec.Node) bool {
			slot := store.SlotID{Node: n.ID}
			suits := Takes(n, &s.Spec.Task) && SupportsPlatform(&s.Spec.Task, n)
			return suits && !l.Slots.Get(s.ID).Has(slot) && l.EndingIn(s.ID, slot) == nil
		}
		return OneIf(l.Nodes.First(lacks) != nil, fill)
	}
}

// usedSlots counts the slots that have a task which is not to be removed, or an ending.
func (l Ledger) usedSlots(s *spec.Service) (count uint64) {
	for ids := range l.Slots.Get(s.ID).Values {
		if slices.ContainsFunc(l.Resolve(ids), isKept) {
			count++
		}
	}
	for slot, m := range l.SlotsPast(s.ID).All {
		if m.Ending != nil && !l.Slots.Get(s.ID).Has(slot) {
			count++
		}
	}
	return count
}

// jobHasRoom says that a replicated job has a slot that it has not begun, and
// fewer begun and unfinished than may work at once.
func (l Ledger) jobHasRoom(s *spec.Service) bool {
	completed := map[uint64]bool{}
	for _, t := range l.TasksOf(s.ID) {
		if t.Iteration == s.Iteration {
			completed[t.Slot] = completed[t.Slot] || t.State == spec.TaskComplete
		}
	}
	var unfinished uint64
	for _, done := range completed {
		if !done {
			unfinished++
		}
	}
	return uint64(len(completed)) < s.Spec.Completions && unfinished < s.Spec.MaxConcurrent
}

// OfUpdate is the next move of an update that is not paused: to begin on another
// slot if it has a free lane, or to finish once no slot is left or under way.
func (l Ledger) OfUpdate(s *spec.Service) []Owed {
	if !HasSlots(&s.Spec) || Paused(s) || !l.Hello.Covers(spec.AreaUpdate) || l.PastOf(s.ID).SettingsUnsure {
		return nil
	}
	var left, tried, underWay uint64
	for slot, ids := range l.Slots.Get(s.ID).All {
		switch tasks := l.Resolve(ids); {
		case isUnderWay(tasks):
			underWay++
		case slot.Node != "" && !Takes(l.Node(slot.Node), &s.Spec.Task):
		case slices.ContainsFunc(tasks, func(t *spec.Task) bool { return Live(t) && l.AgeOf(t, &s.Spec) == evidence.Outdated }):
			left++
			if end := l.EndingIn(s.ID, slot); end != nil && l.AgeOf(end.Task, &s.Spec) != evidence.Outdated {
				tried++
			}
		}
	}
	config := RolloutConfig(s)
	next := Owed{Object: ServiceRef(s.ID), Duty: ToUpdate, Within: config.Delay}
	if s.Spec.Mode == spec.Global || !InProgress(s) || tried == left {
		// The slot may have fallen due while an earlier updater was watching its last
		// task. Nor need a slot whose new task failed be tried again at once.
		next.Within = l.Watch(config)
	}
	switch {
	case l.Gap(s).Open():
		return nil
	case left > 0:
		return OneIf(config.Parallelism == 0 || underWay < config.Parallelism, next)
	}
	return OneIf(InProgress(s) && underWay == 0, Owed{Object: next.Object, Duty: ToFinish, Within: l.Watch(config)})
}

// isUnderWay says that a slot may be holding a lane: a task of it has yet to run
// or to stop, or it has several.
func isUnderWay(tasks []*spec.Task) bool {
	moving := func(t *spec.Task) bool { return t.State < spec.TaskRunning || Live(t) == Ended(t) }
	return len(LiveAmong(tasks)) > 1 || slices.ContainsFunc(tasks, moving)
}

// Watch is how long an update may go on after its last task has run. It waits out
// the delay, and then monitors for the longer of the monitor period and the delay
// and a second.
func (k *Knowledge) Watch(c spec.UpdateConfig) time.Duration {
	return After(c.Delay, max(k.MonitorOf(c), After(c.Delay, time.Second)))
}
