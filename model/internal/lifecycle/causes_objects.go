package lifecycle

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// Part is a part of an object that loops write.
type Part string

// Values of [Part].
const (
	EndpointPart     Part = "endpoint"
	StatusPart       Part = "update status"
	AllocationPart   Part = "allocation"
	StatePart        Part = "state"
	DescriptionPart  Part = "description"
	AttachmentsPart  Part = "addresses"
	PublicationsPart Part = "publications"
)

// Uncaused names the part of a background edit that no cause permits, or is
// empty. The edit is to anything but a task, and deletes nothing.
func (f *Facts) Uncaused(e *store.Edit) Part {
	switch old, next := e.Old, e.New; {
	case next.Node != nil:
		return f.uncausedInNode(old.Node, next.Node)
	case e.Created():
	case both(old.Service, next.Service) && !f.endpointMayChange(old.Service, next.Service):
		return EndpointPart
	case both(old.Service, next.Service) && !f.statusMayChange(old.Service, next.Service):
		return StatusPart
	case both(old.Network, next.Network) && Allocated(old.Network) && !lists.SameMultiset(old.Network.VXLANs, next.Network.VXLANs):
		return AllocationPart
	case both(old.Volume, next.Volume) && !f.publicationsMayChange(old.Volume, next.Volume):
		return PublicationsPart
	}
	return ""
}

func both[T any](old, next *T) bool { return old != nil && next != nil }

// endpointMayChange says that what an endpoint holds stays as it is, or differed
// from what a recent spec calls for.
func (f *Facts) endpointMayChange(old, next *spec.Service) bool {
	had := EndpointOf(old)
	differs := func(want *spec.ServiceSpec) bool {
		return f.GapOf(want, had).Open() || !SameEndpointSpec(had.Spec, want.Endpoint)
	}
	return SameAllocation(had, EndpointOf(next)) || f.Ingress != f.Rest.Ingress || slices.ContainsFunc(f.RecentSpecs(next), differs)
}

// statusMayChange says that an update begins because a task may be outdated or
// the service was written, and ends only if it had begun. The rules on updates
// say more closely when it may pause, roll back or complete.
func (f *Facts) statusMayChange(old, next *spec.Service) bool {
	switch {
	case old.Update == next.Update || f.PastOf(next.ID).Written > f.Rest.Tick:
		return true
	case next.Update == spec.NoUpdate:
		return false
	case !InProgress(next):
		return InProgress(old) || old.Update == spec.NoUpdate && (old.Previous != nil || !f.Hello.Has(spec.FeatureRollback))
	}
	hasWork := func(t *spec.Task) bool {
		return f.mayBeOutdated(t, &next.Spec) || Live(t) && f.hasSuccessor(t)
	}
	return slices.ContainsFunc(slices.Concat(f.TasksOf(next.ID), f.Rest.TasksOf(next.ID)), hasWork)
}

// uncausedInNode takes nil for a node that is new. A node changes its state on
// the tester's word, or because a new leader has or has not heard from it.
func (f *Facts) uncausedInNode(old, next *spec.Node) Part {
	joined, newLeader := f.Rest.Joining.Has(next.ID), f.Rest.Interrupted || old != nil && old.State == spec.NodeUnknown
	switch {
	case old == nil && !joined:
		return StatePart
	case old == nil:
		return ""
	case old.State != next.State && !newLeader && !joined && (next.State != spec.NodeDown || !f.Rest.Leaving.Has(next.ID)):
		return StatePart
	case !old.Description.Equal(next.Description) && !joined:
		return DescriptionPart
	}
	for _, a := range next.Attachments {
		had := slices.ContainsFunc(old.Attachments, func(b spec.Attachment) bool { return b.Network == a.Network })
		if !had && !f.mayNeedAddress(next.ID, a.Network) {
			return AttachmentsPart
		}
	}
	return ""
}

// mayNeedAddress says that a network is an ingress network, or that a task of the
// node is on it. A task that has come and gone since the last rest leaves no trace,
// so the network of any service that was written since will do too, as will
// one that plain containers may join.
func (f *Facts) mayNeedAddress(node spec.NodeID, network spec.NetworkID) bool {
	if n := f.Network(network); n == nil || store.IsIngress(&n.Spec) || n.Spec.Attachable || f.Rest.Written.Len() > 0 {
		return true
	}
	return slices.ContainsFunc(slices.Concat(f.TasksOn(node), f.Rest.TasksOn(node)), func(t *spec.Task) bool {
		return Attached(t, network) || t.State == spec.TaskNew
	})
}

// publicationsMayChange says that each new publication is for a task on its node,
// unless the volume controller is writing.
func (f *Facts) publicationsMayChange(old, next *spec.Volume) bool {
	return f.InFlight(spec.OpPublish, spec.ID(next.ID)) || lists.Every(next.Publications, func(p spec.Publication) bool {
		uses := func(t *spec.Task) bool {
			return slices.ContainsFunc(t.Volumes, func(use spec.VolumeUse) bool { return use.Volume == next.ID })
		}
		// The publication may be written just before the task that it is for.
		awaits := func(t *spec.Task) bool { return t.State == spec.TaskPending && len(t.Spec.Mounts) > 0 }
		return ListedOn(old, p.Node) || slices.ContainsFunc(slices.Concat(f.TasksOn(p.Node), f.Rest.TasksOn(p.Node)), uses) ||
			f.Tasks.First(awaits) != nil
	})
}
