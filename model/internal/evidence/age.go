package evidence

import (
	"cmp"
	"time"

	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// Stranded says that a task cannot be stopped or cleaned up, since its node is away.
func (e *Evidence) Stranded(t *spec.Task) bool { return Away(e.Node(t.Node)) }

// Age says how a task stands to its service's spec.
type Age uint8

// Values of [Age].
const (
	// Current says that no system may replace it.
	Current Age = iota
	// Arguable says that a system may or may not, as when absent stands against empty.
	Arguable
	// Outdated says that every system must.
	Outdated
)

// AgeOf is the one place that says whether an update is to replace a task.
func (e *Evidence) AgeOf(t *spec.Task, s *spec.ServiceSpec) Age {
	madeFor := OrEmpty(t.Endpoint).Spec
	switch {
	case !SameEndpointSpec(madeFor, s.Endpoint):
		return Outdated
	case !madeFor.Equal(s.Endpoint):
		return max(Arguable, e.ageByTaskSpec(t, &s.Task))
	}
	return e.ageByTaskSpec(t, &s.Task)
}

// ageByTaskSpec spares a task that differs only in placement, and still fits.
func (e *Evidence) ageByTaskSpec(t *spec.Task, want *spec.TaskSpec) Age {
	if t.Spec.Equal(want) {
		return Current
	}
	n := e.Node(t.Node)
	had, limit := OrEmpty(t.Spec.Placement).MaxPerNode, OrEmpty(want.Placement).MaxPerNode
	switch {
	case !OnlyPlacementDiffers(t.Spec, want), Available(n) && !MeetsConstraints(want, n):
		return Outdated
	case !Assigned(t), !Takes(n, want), !SupportsPlatform(want, n), limit != had && limit != 0:
		return Arguable
	}
	return Current
}

// OnlyPlacementDiffers says that two task specs differ in their placement, and in nothing else.
func OnlyPlacementDiffers(have, want *spec.TaskSpec) bool {
	if have.Placement.Equal(want.Placement) {
		return false
	}
	rest := *have
	rest.Placement = want.Placement
	return rest.Equal(want)
}

// MonitorOf is how long after it runs a new task's failure counts.
func (e *Evidence) MonitorOf(c spec.UpdateConfig) time.Duration {
	return DurationOr(c.Monitor, cmp.Or(e.Hello.Defaults.Monitor, DefaultMonitor))
}

// Evicted says that a task has a node from which it may be sent away: a lost
// one, or one that its global service no longer wants.
func (e *Evidence) Evicted(t *spec.Task) bool {
	if t.Node == "" {
		return false
	}
	n, s := e.Node(t.Node), e.Service(t.Service)
	return Lost(n) || s != nil && s.Spec.Mode == spec.Global && !MeetsConstraints(&s.Spec.Task, n)
}
