package plans

import (
	"iter"
	"maps"
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// Holding is a set of assignments: what a node holds, or must. It is
// persistent, and the zero value is empty.
type Holding struct {
	items tree.ByRef[spec.Assignment]
}

// Assignments is what a node must hold.
func Assignments(c *store.Store, node spec.NodeID) Holding {
	var all []spec.Assignment
	due := DueTo(c, node)
	for _, t := range due.Tasks {
		all = append(all, spec.Assignment{Task: t})
	}
	for v := range c.Volumes.Values {
		if a := DueVolume(v, node); a != nil {
			all = append(all, spec.Assignment{Volume: a})
		}
	}
	for _, n := range due.Needs {
		if o, ok := c.Get(n.Ref); ok && !n.Optional {
			all = append(all, spec.Assignment{Secret: o.Secret, Config: o.Config})
		}
	}
	return Holding{}.Apply(all)
}

// All yields the assignments, by kind and ID.
func (h Holding) All() iter.Seq[spec.Assignment] { return h.items.Values }

// Apply returns the holding after the changes of a message.
func (h Holding) Apply(changes []spec.Assignment) Holding {
	for _, a := range changes {
		h.items = h.items.WithIf(!a.Removed, a.Ref(), a)
	}
	return h
}

// Diff lists the fewest changes that turn one holding into another. A task's
// status and version are no difference: the node knows those best.
func Diff(from, to Holding) (changes []spec.Assignment) {
	for key, a := range from.items.All {
		if !to.items.Has(key) {
			a.Removed = true
			changes = append(changes, a)
		}
	}
	for key, a := range to.items.All {
		if held, ok := from.items.Lookup(key); !ok || !SameAssignment(held, a) {
			changes = append(changes, a)
		}
	}
	return changes
}

// Lookup finds the assignment of an object.
func (h Holding) Lookup(ref spec.Ref) (spec.Assignment, bool) { return h.items.Lookup(ref) }

// Len counts the assignments.
func (h Holding) Len() int { return h.items.Len() }

// Has reports whether an object is held.
func (h Holding) Has(ref spec.Ref) bool { return h.items.Has(ref) }

// Need is one task's or volume's use of a secret or config.
type Need struct {
	Ref, User spec.Ref
	// Optional is a volume's use of a driver secret, which no driver can serve
	// without a task to name.
	Optional bool
}

// OwnCopy is the ID under which a do-not-reuse secret reaches the user.
func (n Need) OwnCopy() spec.Ref { return SecretRef(spec.SecretID(n.Ref.ID + "." + n.User.ID)) }

// Dues are a node's tasks, and all that they and its volumes need.
type Dues struct {
	Tasks []*spec.Task
	Needs []Need
}

// IsDue says whether a node must hold a task, which may be nil.
func IsDue(t *spec.Task, node spec.NodeID) bool { return t != nil && Assigned(t) && t.Node == node }

// DueTo lists what a node must hold for its tasks and volumes.
func DueTo(c *store.Store, node spec.NodeID) Dues {
	d := Dues{Tasks: slices.DeleteFunc(c.TasksOn(node), func(t *spec.Task) bool { return !IsDue(t, node) })}
	for _, t := range d.Tasks {
		d.Needs = append(d.Needs, TaskNeeds(t)...)
	}
	for v := range c.Volumes.Values {
		d.Needs = append(d.Needs, VolumeNeeds(c, v, node)...)
	}
	return d
}

// TaskNeeds lists the secrets and configs that a task needs until it has ended.
func TaskNeeds(t *spec.Task) (needs []Need) {
	if Ended(t) {
		return nil
	}
	for _, ref := range append(ContainerRefs(t.Spec), t.Spec.Resources...) {
		if ref.Kind == spec.KindSecret || ref.Kind == spec.KindConfig {
			needs = append(needs, Need{Ref: ref, User: TaskRef(t.ID)})
		}
	}
	return needs
}

// VolumeNeeds lists the secrets that a volume needs while it is published on a node.
func VolumeNeeds(c *store.Store, v *spec.Volume, node spec.NodeID) (needs []Need) {
	if p, ok := PublicationOn(v, node); !ok || p.State != spec.Published && p.State != spec.PendingNodeUnpublish {
		return nil
	}
	for _, s := range v.Spec.Secrets {
		needs = append(needs, Need{SecretRef(s.Secret), VolumeRef(v.ID), DriverOf(c, SecretRef(s.Secret)) != ""})
	}
	return needs
}

// DriverOf is the driver of a secret, or empty.
func DriverOf(c *store.Store, ref spec.Ref) string {
	if o, _ := c.Get(ref); o.Secret != nil {
		return o.Secret.Spec.Driver
	}
	return ""
}

// DueVolume is a volume as a node must hold it, or nil if it must not.
func DueVolume(v *spec.Volume, node spec.NodeID) *spec.VolumeAssignment {
	p, there := PublicationOn(v, node)
	if !there || p.State != spec.Published {
		return nil
	}
	info := OrEmpty(v.Info)
	return &spec.VolumeAssignment{
		ID: v.ID, PluginID: info.PluginID, Driver: v.Spec.Driver, Context: info.Context,
		PublishContext: p.Context, Access: v.Spec.Access, Secrets: v.Spec.Secrets,
	}
}

// SameVolumeAssignment says whether a node that holds one need not be sent the other.
func SameVolumeAssignment(a, b *spec.VolumeAssignment) bool {
	return a.PluginID == b.PluginID && a.Driver == b.Driver && a.Access == b.Access &&
		maps.Equal(a.Context, b.Context) && maps.Equal(a.PublishContext, b.PublishContext) &&
		slices.Equal(a.Secrets, b.Secrets)
}

// SameAssignment says whether a node that holds one need not be sent the other.
func SameAssignment(a, b spec.Assignment) bool {
	switch {
	case a.Volume != nil:
		return SameVolumeAssignment(a.Volume, b.Volume)
	case a.Task != nil:
		return store.SameTask(a.Task, b.Task)
	case a.Secret != nil:
		return a.Secret.Internal == b.Secret.Internal && store.SameSpec(spec.Object{Secret: a.Secret}, spec.Object{Secret: b.Secret}) &&
			a.Secret.Spec.Data.Equal(b.Secret.Spec.Data)
	case a.Config != nil:
		return store.SameSpec(spec.Object{Config: a.Config}, spec.Object{Config: b.Config})
	}
	return true
}
