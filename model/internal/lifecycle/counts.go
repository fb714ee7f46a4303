package lifecycle

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// slotCounts bounds how many filled slots a loop may have counted in a service.
// It is made once for a commit, after the writes of that commit.
type slotCounts struct {
	// live has the slots with a live task. Revived are those of them that had
	// only stopped tasks at the last rest, and may have got one for another cause.
	live, revived uint64
	// kept has the slots with a task that is not to be removed. Vanished are
	// those that had one at the last rest, and now have no task at all.
	kept, vanished uint64
}

// lacksSlot says that a new task brings its service to no more slots than it
// may be believed to want.
func (f *Facts) lacksSlot(s *spec.Service, t *spec.Task) bool {
	_, most := f.recentReplicas(s)
	if uint64(f.Slots.Get(s.ID).Len()) <= most {
		return true
	}
	c := f.countSlots(s.ID)
	if isRevived(f.Rest.TasksIn(s.ID, store.SlotOf(t))) {
		return c.live-c.revived < most
	}
	return c.live-c.revived <= most
}

// isSurplus says that a service has enough slots without that of this task.
func (f *Facts) isSurplus(s *spec.Service, t, next *spec.Task) bool {
	fewest, _ := f.recentReplicas(s)
	slots := max(f.Commit.Before.Slots.Get(s.ID).Len(), f.Rest.Slots.Get(s.ID).Len())
	if uint64(slots) <= fewest {
		return false
	}
	c, left := f.countSlots(s.ID), f.TasksIn(s.ID, store.SlotOf(t))
	switch {
	case next != nil && next.Desired == spec.TaskShutdown && !f.scaledDown(s):
		// Stopped tasks may linger in slots that were emptied long ago.
		return c.live >= fewest && !slices.ContainsFunc(left, Live)
	case len(left) == 0 || slices.ContainsFunc(left, isKept):
		return c.kept+c.vanished > fewest || len(left) == 0 && c.kept >= fewest
	}
	return c.kept+c.vanished >= fewest
}

func (f *Facts) scaledDown(s *spec.Service) bool {
	fewest, most := f.recentReplicas(s)
	return fewest < most
}

func (f *Facts) recentReplicas(s *spec.Service) (fewest, most uint64) {
	fewest, most = s.Spec.Replicas, s.Spec.Replicas
	for _, older := range f.OlderSpecs(s.ID) {
		fewest, most = min(fewest, older.Replicas), max(most, older.Replicas)
	}
	return fewest, most
}

func isKept(t *spec.Task) bool { return t.Desired != spec.TaskRemove }

func isRevived(atRest []*spec.Task) bool {
	return len(atRest) > 0 && !slices.ContainsFunc(atRest, Live)
}

func (f *Facts) countSlots(id spec.ServiceID) *slotCounts {
	if c := f.counts[id]; c != nil {
		return c
	}
	c, slots := &slotCounts{}, f.Slots.Get(id)
	for slot, ids := range slots.All {
		tasks := f.Resolve(ids)
		if slices.ContainsFunc(tasks, isKept) {
			c.kept++
		}
		if slices.ContainsFunc(tasks, Live) {
			c.live++
			if isRevived(f.Rest.TasksIn(id, slot)) {
				c.revived++
			}
		}
	}
	for slot, ids := range f.Rest.Slots.Get(id).All {
		if !slots.Has(slot) && slices.ContainsFunc(f.Rest.Resolve(ids), isKept) {
			c.vanished++
		}
	}
	if f.counts == nil {
		f.counts = map[spec.ServiceID]*slotCounts{}
	}
	f.counts[id] = c
	return c
}
