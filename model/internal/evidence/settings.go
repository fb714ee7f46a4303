package evidence

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// settings are the cluster's, which no object shows. They are known from the calls.
type settings struct {
	// recent has the others that a loop may go by.
	recent []spec.Settings
	// present is nil before the first change.
	present *spec.Settings
	// lowered has the history limits that were higher than all later ones.
	lowered []earlierLimit
}

// earlierLimit is a history limit, and the first state at rest under a lower one.
type earlierLimit struct {
	limit int
	until *store.Store
}

// PresentSettings are those that the cluster has, as far as the accepted calls tell.
func (e *Evidence) PresentSettings() spec.Settings {
	switch {
	case e.settings.present != nil:
		return *e.settings.present
	case e.Config != nil:
		return spec.Settings{HistoryLimit: e.Config.HistoryLimit}
	}
	return spec.Settings{}
}

// RecentSettings lists all that the cluster has had, or was being given, since the last rest.
func (e *Evidence) RecentSettings() []spec.Settings {
	return lists.With(e.settings.recent, e.PresentSettings())
}

// HistoryLimits lists the limits that a slot with these tasks may still go by. One
// that has been lowered counts until the slot gets a new task.
func (e *Evidence) HistoryLimits(tasks []*spec.Task) []int {
	limits := e.HistoryLimitsSinceRest()
	for _, earlier := range e.settings.lowered {
		if lists.Every(tasks, func(t *spec.Task) bool { return earlier.until.Tasks.Has(t.ID) }) {
			limits = append(limits, earlier.limit)
		}
	}
	return limits
}

func (e *Evidence) noteConfigure(req *spec.Request) {
	if req.Settings != nil {
		e.settings.recent = lists.With(e.RecentSettings(), *req.Settings)
		e.calm = busy
	}
}

func (e *Evidence) settleSettings() {
	if len(e.settings.recent) == 0 {
		return
	}
	highest := slices.Max(e.HistoryLimitsSinceRest())
	e.settings.recent = nil
	e.settings.lowered = lists.Without(e.settings.lowered, func(l earlierLimit) bool { return l.limit <= highest })
	if highest > e.PresentSettings().HistoryLimit {
		e.settings.lowered = lists.With(e.settings.lowered, earlierLimit{highest, e.Store})
	}
}

// HistoryLimitsSinceRest lists the limits by which a loop may be trimming.
func (e *Evidence) HistoryLimitsSinceRest() (limits []int) {
	for _, s := range e.RecentSettings() {
		limits = append(limits, s.HistoryLimit)
	}
	return limits
}
