package evidence

import (
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/store"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// Rest is the last time that the cluster had settled with no failed commit left
// to retry, and what has happened since. A loop may be acting on any state from
// then on, and on none from before. What those states had is called recent.
type Rest struct {
	*store.Store
	Tick Tick
	// Began is when the cluster first rested in this state. Interrupted says
	// that a commit has failed since, or the leader was stopped.
	Began       time.Duration
	Interrupted bool
	// Written has the services that were written since, in any way.
	Written tree.Set[spec.ServiceID]
	// Lost has the nodes that went down or were removed since.
	Lost tree.Set[spec.NodeID]
	// Joining and Leaving have the nodes that the tester has had join, or be lost.
	Joining, Leaving tree.Set[spec.NodeID]

	// specs has each spec of the services whose spec changed, oldest first.
	specs tree.Map[spec.ServiceID, []*spec.ServiceSpec]
	// nodes and volumes have what each has been, and is no longer.
	nodes   tree.Map[spec.NodeID, []*spec.Node]
	volumes tree.Map[spec.VolumeID, []*spec.Volume]
}

// RecentSpecs lists the specs that a loop may believe a service to have. The
// present one is the last.
func (e *Evidence) RecentSpecs(s *spec.Service) []*spec.ServiceSpec {
	if specs, ok := e.Rest.specs.Lookup(s.ID); ok {
		return specs
	}
	return []*spec.ServiceSpec{&s.Spec}
}

// OlderSpecs is [Evidence.RecentSpecs] without the present one.
func (e *Evidence) OlderSpecs(id spec.ServiceID) []*spec.ServiceSpec {
	specs := e.Rest.specs.Get(id)
	return specs[:max(len(specs)-1, 0)]
}

// NodeWas says whether a loop may still believe of a node what has stopped being so.
func (e *Evidence) NodeWas(id spec.NodeID, holds func(*spec.Node) bool) bool {
	return slices.ContainsFunc(e.Rest.nodes.Get(id), holds)
}

// NodeIsOrWas says whether a loop may believe something of a node. The function
// gets nil if the node does not exist.
func (e *Evidence) NodeIsOrWas(id spec.NodeID, holds func(*spec.Node) bool) bool {
	return holds(e.Node(id)) || e.NodeWas(id, holds)
}

// NodeChanged says whether a node has been written at all since the last rest.
func (e *Evidence) NodeChanged(id spec.NodeID) bool {
	now, then := e.Node(id), e.Rest.Node(id)
	return now == nil || then == nil || now.Version != then.Version
}

// VolumeWas says whether a loop may still believe a volume to have an
// availability that has since changed, or been overtaken by its removal.
func (e *Evidence) VolumeWas(id spec.VolumeID, a spec.Availability) bool {
	return slices.ContainsFunc(e.Rest.volumes.Get(id), func(v *spec.Volume) bool { return v.Spec.Availability == a })
}

// SpecChanged reports whether a service may have a new spec. Old may be nil.
func (e *Evidence) SpecChanged(old, next *spec.Service) bool {
	return old == nil || e.SpecsUnknown || !old.Spec.Equal(&next.Spec)
}

// AtRest reports whether an event shows the cluster to be at rest.
func (e *Evidence) AtRest(shown *Shown) bool { return shown.Settled() && !e.RetryPending }

// Resting reports whether nothing at all has happened since the last rest.
func (e *Evidence) Resting() bool { return e.calm != busy }

func (e *Evidence) noteSinceRest(c *Commit) {
	r := &e.Rest
	for _, s := range c.Services {
		switch {
		case s.New == nil:
			continue
		case s.Old == nil:
			r.specs = r.specs.With(s.New.ID, []*spec.ServiceSpec{&s.New.Spec})
		case e.SpecChanged(s.Old, s.New):
			r.specs = r.specs.With(s.New.ID, lists.With(e.RecentSpecs(s.Old), &s.New.Spec))
		}
		r.Written = r.Written.Including(s.New.ID)
	}
	for _, n := range c.Nodes {
		id := n.Latest().ID
		if n.New == nil || n.New.State == spec.NodeDown {
			r.Lost = r.Lost.Including(id)
		}
		if n.Old != nil && ChangesFit(n) {
			r.nodes = r.nodes.With(id, lists.With(r.nodes.Get(id), n.Old))
		}
	}
	for _, v := range c.Volumes {
		if v.Old != nil && changesOffer(v) {
			r.volumes = r.volumes.With(v.Old.ID, lists.With(r.volumes.Get(v.Old.ID), v.Old))
		}
	}
}

func changesOffer(v VolumeChange) bool {
	return v.New == nil || v.Old.Spec.Availability != v.New.Spec.Availability || v.Old.Removing != v.New.Removing
}

// calm is the strongest barrier since which nothing has happened.
type calm uint8

const (
	busy calm = iota
	settled
	converged
)

// disturb notes a change from outside.
func (e *Evidence) disturb(shown *Shown) { shown.Disturbed, e.calm = true, busy }

// interrupt notes that the leader was stopped, or that a commit failed.
func (e *Evidence) interrupt(shown *Shown) {
	e.disturb(shown)
	shown.Interrupts, e.Rest.Interrupted, e.Interrupted = true, true, e.Tick
}

func (e *Evidence) settle(b spec.Barrier) {
	if e.RetryPending {
		return
	}
	if e.calm == busy {
		e.Rest, e.calm = Rest{Store: e.Store, Began: e.Now}, settled
	}
	e.Rest.Tick = e.Tick
	e.settleSettings()
	if b == spec.Converged {
		e.calm, e.Probing = converged, false
	}
}

// FitChanged says whether a node is new, or may take other tasks than at the last rest.
func (e *Evidence) FitChanged(id spec.NodeID) bool {
	return !e.Rest.Nodes.Has(id) || e.Rest.nodes.Has(id)
}

// AnyFitChanged says whether that goes for any node.
func (e *Evidence) AnyFitChanged() bool {
	return e.Rest.nodes.Len() > 0 || e.Nodes.Len() != e.Rest.Nodes.Len()
}
