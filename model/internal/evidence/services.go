package evidence

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/lists"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// ServicePast is what the store does not show of a service.
type ServicePast struct {
	// Unknown says that the service is older than the history.
	Unknown bool
	// Written is when a call last wrote it, or it rolled back. Touched is when
	// anything last wrote it.
	Written, Touched Tick
	// Overtaken is when its spec was last written again, unchanged, while an updater
	// may have been at work. That updater may go on until the next rest.
	Overtaken Tick
	// Legacy has every entry that its legacy network list has had.
	Legacy []spec.NetworkRef
	// Served is false from a change of spec to the next change of endpoint.
	Served bool
	// Probe says that the tester made it, to draw out a leak.
	Probe bool
	// StartFirst says that some spec may have allowed two live tasks in a slot.
	StartFirst bool
	// PauseUnsure says that it paused while the update to an older spec may still
	// have been at work, so the pause may be that one's.
	PauseUnsure bool
	// SettingsUnsure says that a write turned an update into a rollback, or the
	// reverse, and kept the spec. The updater at work may keep its settings too.
	SettingsUnsure bool
}

var unknownService = &ServicePast{Unknown: true, StartFirst: true}

// PastOf is for reading only.
func (e *Evidence) PastOf(id spec.ServiceID) *ServicePast {
	return Either(e.services.Get(id), unknownService)
}

func (e *Evidence) noteServices(c *Commit) {
	for _, s := range c.Services {
		if s.New == nil {
			e.services = e.services.Without(s.Old.ID)
			continue
		}
		p := ServicePast{Probe: e.Probing}
		if s.Old != nil {
			p = *e.PastOf(s.New.ID)
			e.noteStatus(&p, c, s)
		}
		if e.SpecChanged(s.Old, s.New) {
			e.noteSpec(&p, &s.New.Spec)
		}
		p.Touched, p.Served = e.Tick, p.Served || ChangesEndpoint(s)
		e.services = e.services.With(s.New.ID, &p)
	}
}

func (e *Evidence) noteStatus(p *ServicePast, c *Commit, s ServiceChange) {
	switch {
	case c.Writes(s.New) || c.Cause == nil && RolledBack(s.Old, s.New):
		turns := InProgress(s.Old) && RolloutConfig(s.Old) != RolloutConfig(s.New)
		if !e.SpecChanged(s.Old, s.New) && (InProgress(s.Old) || p.Written > e.Rest.Tick) {
			p.Overtaken = e.Tick
		}
		p.Written, p.SettingsUnsure = e.Tick, p.SettingsUnsure || turns
	case s.Old.Update != s.New.Update:
		older, then := len(e.OlderSpecs(s.New.ID)), e.Rest.Service(s.New.ID)
		p.PauseUnsure = Paused(s.New) && (older > 1 || older == 1 && then != nil && InProgress(then))
	}
}

func (e *Evidence) noteSpec(p *ServicePast, s *spec.ServiceSpec) {
	p.Written, p.Served, p.SettingsUnsure = e.Tick, false, false
	for _, ref := range s.LegacyNetworks {
		if !slices.ContainsFunc(p.Legacy, ref.Equal) {
			p.Legacy = lists.With(p.Legacy, ref)
		}
	}
	p.StartFirst = p.StartFirst || e.SpecsUnknown ||
		UpdateConfig(s.Update).Order == spec.StartFirst || UpdateConfig(s.Rollback).Order == spec.StartFirst
}
