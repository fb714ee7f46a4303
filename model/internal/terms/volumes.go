package terms

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// PublicationOn finds a volume's stage on a node.
func PublicationOn(v *spec.Volume, node spec.NodeID) (spec.Publication, bool) {
	i := slices.IndexFunc(v.Publications, func(p spec.Publication) bool { return p.Node == node })
	if i < 0 {
		return spec.Publication{}, false
	}
	return v.Publications[i], true
}

// What a volume can serve. Each flaw is a clause that follows its name.

// AnswersTo says whether a mount's source names a volume, or its group.
func AnswersTo(v *spec.Volume, source string) bool {
	return source == v.Spec.Name || source == spec.GroupPrefix+v.Spec.Group
}

// OfferFlaw says why a volume is offered to no task on a node, or is empty.
func OfferFlaw(v *spec.Volume, n *spec.Node) string {
	switch {
	case v.Info == nil:
		return "is pending creation"
	case v.Removing:
		return "is being removed"
	case v.Spec.Availability != spec.Active:
		return "is set to " + v.Spec.Availability.String()
	case !reaches(OrEmpty(n.Description).Topology, v.Info.Topology):
		return "is outside the node's topology"
	}
	return ""
}

func reaches(node spec.Topology, places []spec.Topology) bool {
	elsewhere := 0
	for _, place := range places {
		for key, value := range place {
			if node[key] != value {
				elsewhere++
				break
			}
		}
	}
	return len(node) == 0 || elsewhere == 0 || elsewhere < len(places)
}

// VolumeUser is one mount of a volume.
type VolumeUser struct {
	task     spec.TaskID
	Node     spec.NodeID
	ReadOnly bool
}

// UserOf is one of a task's mounts.
func UserOf(t *spec.Task, use spec.VolumeUse) VolumeUser {
	return VolumeUser{t.ID, t.Node, slices.Contains(t.Spec.Mounts, spec.Mount{Source: use.Source, Target: use.Target, ReadOnly: true})}
}

// UsersOf lists the mounts of a volume by the unended tasks that count.
func UsersOf(s *store.Store, id spec.VolumeID, counts func(*spec.Task) bool) (users []VolumeUser) {
	for _, t := range s.TasksUsing(id) {
		for _, use := range t.Volumes {
			if use.Volume == id && counts(t) {
				users = append(users, UserOf(t, use))
			}
		}
	}
	return users
}

// AccessFlaw says why an access mode has no room for one more user, or is empty.
func AccessFlaw(access spec.AccessMode, next VolumeUser, users []VolumeUser) string {
	writes := func(u VolumeUser) bool { return !u.ReadOnly }
	elsewhere := func(u VolumeUser) bool { return u.Node != next.Node }
	switch sharing := access.Sharing(); {
	case sharing == spec.ShareReadOnly && writes(next):
		return "is read-only"
	case sharing == spec.ShareNone && len(users) > 0:
		return "is in use, and not to be shared"
	case sharing == spec.ShareOneWriter && writes(next) && slices.ContainsFunc(users, writes):
		return "has its one writer"
	case !access.MultiNode() && slices.ContainsFunc(users, elsewhere):
		return "is for one node, and in use on another"
	}
	return ""
}

// ListedOn says that a volume, which may be nil, is at any stage on a node.
func ListedOn(v *spec.Volume, node spec.NodeID) bool {
	return slices.ContainsFunc(OrEmpty(v).Publications, func(p spec.Publication) bool { return p.Node == node })
}

// StandsOn says that a volume is published on a node, or is about to be.
func StandsOn(v *spec.Volume, node spec.NodeID) bool {
	p, listed := PublicationOn(v, node)
	return listed && p.State <= spec.Published
}
