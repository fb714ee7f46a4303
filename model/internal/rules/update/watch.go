package update

import (
	"time"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// watch follows an update of a real cluster from one snapshot to the next, if
// it met a steady service, until anything else is written or any node changes.
type watch struct {
	// update is nil if none is watched.
	update *watchedUpdate
	// unsteady has the services that, until the cluster converges, may have an
	// updater at work or tasks whose hidden endpoints are outdated.
	unsteady tree.Set[spec.ServiceID]
}

type watchedUpdate struct {
	service *spec.Service
	config  spec.UpdateConfig
	before  *store.Store
	since   time.Duration
	// slots are as the last snapshot showed them.
	slots []watchedSlot
}

type watchedSlot struct {
	// old is the task that ran there, as it is now, and age how it stands to the update.
	old *spec.Task
	age evidence.Age
	// made are the tasks that have come since.
	made []*spec.Task
}

func (w *watch) noteCommit(f *lifecycle.Facts) {
	switch subject := f.Commit.Subject; {
	case !f.SkipsStates():
	case subject != nil && subject.Old.Service != nil && subject.New.Service != nil:
		w.noteWrite(f, subject.Old.Service, subject.New.Service)
	case w.update != nil && f.Commit.Source == evidence.Listed:
		w.update = w.update.seen(f)
	}
}

func (w *watch) noteWrite(f *lifecycle.Facts, old, s *spec.Service) {
	watchable := !w.unsteady.Has(s.ID) && steady(f, old)
	if watchable && HasSlots(&s.Spec) && OrEmpty(f.Config).HistoryLimit >= LeastHistory {
		w.update = &watchedUpdate{service: s, config: RolloutConfig(s), before: f.Commit.Before, since: f.Now}
	}
	if !watchable || !old.Spec.Endpoint.Equal(s.Spec.Endpoint) {
		w.unsteady = w.unsteady.Including(s.ID)
	}
}

// steady says that each live task of a service runs, alone in its slot and up to
// date, and that no update is under way.
func steady(f *lifecycle.Facts, s *spec.Service) bool {
	return !InProgress(s) && !Paused(s) && lists.Every(LiveAmong(f.TasksOf(s.ID)), func(t *spec.Task) bool {
		alone := len(LiveAmong(f.TasksIn(s.ID, store.SlotOf(t)))) == 1
		return alone && t.State == spec.TaskRunning && t.Spec.Equal(&s.Spec.Task) && Available(f.Node(t.Node))
	})
}

// seen is the update as a snapshot shows it, or nil if more than it is at work.
func (u *watchedUpdate) seen(f *lifecycle.Facts) *watchedUpdate {
	// A node may have been lost and come back unseen, but not without a new version.
	rewritten := func(n *spec.Node) bool { return OrEmpty(f.Node(n.ID)).Version != n.Version }
	if s := f.Service(u.service.ID); s == nil || !s.Spec.Equal(&u.service.Spec) || u.before.Nodes.First(rewritten) != nil {
		return nil
	}
	u = new(*u)
	u.slots = nil
	for _, was := range LiveAmong(u.before.TasksOf(u.service.ID)) {
		old := f.Task(was.ID)
		if old == nil || old.Desired == spec.TaskRemove || old.State != spec.TaskRunning && old.State != spec.TaskShutdown {
			continue
		}
		existed := func(t *spec.Task) bool { return u.before.Task(t.ID) != nil }
		made := lists.Without(f.TasksIn(old.Service, store.SlotOf(old)), existed)
		u.slots = append(u.slots, watchedSlot{old, f.AgeOf(was, &u.service.Spec), made})
	}
	return u
}
