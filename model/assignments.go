package model

import (
	"iter"
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// Holding is a set of assignments: what a node holds, or must. It is
// persistent, and the zero value is empty.
type Holding struct {
	items byRef[spec.Assignment]
}

// Assignments is what a node must hold: its tasks from assigned on, the
// volumes published there, and the secrets and configs that these need, as far
// as they exist. A driver secret stands as it is stored, without a value.
func Assignments(c Cluster, node spec.NodeID) Holding {
	var all []spec.Assignment
	for _, t := range c.tasksOn(node) {
		if assigned(t) {
			all = append(all, spec.Assignment{Task: t})
		}
	}
	for v := range c.volumes.values {
		if p, ok := publicationOn(v, node); ok && p.State == spec.Published {
			all = append(all, spec.Assignment{Volume: volumeAssignment(v, p)})
		}
	}
	for _, n := range c.needs(node) {
		if o, ok := c.Get(n.ref); ok && !n.optional {
			all = append(all, spec.Assignment{Secret: o.Secret, Config: o.Config})
		}
	}
	return Holding{}.Apply(all)
}

// All yields the assignments, by kind and ID.
func (h Holding) All() iter.Seq[spec.Assignment] { return h.items.values }

// Apply returns the holding after the changes of a message.
func (h Holding) Apply(changes []spec.Assignment) Holding {
	for _, a := range changes {
		h.items = h.items.withIf(!a.Removed, a.Ref(), a)
	}
	return h
}

// Diff lists the fewest changes that turn one holding into another. A task's
// status and version are no difference: the node knows those best.
func Diff(from, to Holding) (changes []spec.Assignment) {
	for key, a := range from.items.all {
		if !to.items.has(key) {
			a.Removed = true
			changes = append(changes, a)
		}
	}
	for key, a := range to.items.all {
		if held, ok := from.items.lookup(key); !ok || !sameAssignment(held, a) {
			changes = append(changes, a)
		}
	}
	return changes
}

func (h Holding) lookup(ref spec.Ref) (spec.Assignment, bool) { return h.items.lookup(ref) }
func (h Holding) has(ref spec.Ref) bool                       { return h.items.has(ref) }

// need is one task's or volume's use of a secret or config.
type need struct {
	ref, user spec.Ref
	// optional is a volume's use of a driver secret, which no driver can serve
	// without a task to name.
	optional bool
}

// ownCopy is the ID under which a do-not-reuse secret reaches the user.
func (n need) ownCopy() spec.Ref { return secretRef(spec.SecretID(n.ref.ID + "." + n.user.ID)) }

func (c *Cluster) needs(node spec.NodeID) (needs []need) {
	for _, t := range c.tasksOn(node) {
		if assigned(t) {
			needs = append(needs, taskNeeds(t)...)
		}
	}
	for v := range c.volumes.values {
		needs = append(needs, c.volumeNeeds(v, node)...)
	}
	return needs
}

func taskNeeds(t *spec.Task) (needs []need) {
	if ended(t) {
		return nil
	}
	for _, ref := range append(containerRefs(t.Spec), t.Spec.Resources...) {
		if ref.Kind == spec.KindSecret || ref.Kind == spec.KindConfig {
			needs = append(needs, need{ref: ref, user: taskRef(t.ID)})
		}
	}
	return needs
}

func (c *Cluster) volumeNeeds(v *spec.Volume, node spec.NodeID) (needs []need) {
	if p, ok := publicationOn(v, node); !ok || p.State != spec.Published && p.State != spec.PendingNodeUnpublish {
		return nil
	}
	for _, s := range v.Spec.Secrets {
		needs = append(needs, need{secretRef(s.Secret), volumeRef(v.ID), c.driverOf(secretRef(s.Secret)) != ""})
	}
	return needs
}

func (c *Cluster) volumeNames(node spec.NodeID, secret spec.Ref) bool {
	return c.volumes.first(func(v *spec.Volume) bool {
		return slices.ContainsFunc(c.volumeNeeds(v, node), func(n need) bool { return n.ref == secret })
	}) != nil
}

func (c *Cluster) driverOf(ref spec.Ref) string {
	if o, _ := c.Get(ref); o.Secret != nil {
		return o.Secret.Spec.Driver
	}
	return ""
}

func publicationOn(v *spec.Volume, node spec.NodeID) (spec.Publication, bool) {
	i := slices.IndexFunc(v.Publications, func(p spec.Publication) bool { return p.Node == node })
	if i < 0 {
		return spec.Publication{}, false
	}
	return v.Publications[i], true
}

func volumeAssignment(v *spec.Volume, p spec.Publication) *spec.VolumeAssignment {
	info := orEmpty(v.Info)
	return &spec.VolumeAssignment{
		ID: v.ID, PluginID: info.PluginID, Driver: v.Spec.Driver, Context: info.Context,
		PublishContext: p.Context, Access: v.Spec.Access, Secrets: v.Spec.Secrets,
	}
}
