package dispatcher

import (
	"maps"
	"slices"

	"github.com/swarmspec/swarmspec/impl/internal/control"
	"github.com/swarmspec/swarmspec/impl/internal/refusal"
	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// Join makes a node ready, and creates it if it is new.
func Join(tx *store.Tx, req *spec.Request) error {
	if err := control.ValidJoin(req); err != nil {
		return err
	}
	before := tx.Node(req.Node)
	after := store.Node{Node: spec.Node{ID: req.Node}}
	if before != nil {
		after = *before
	} else if req.NodeSpec != nil {
		after.Spec = *req.NodeSpec
		after.Spec.Labels = maps.Clone(req.NodeSpec.Labels)
	}
	if !before.Ready() {
		after.State, after.Since = spec.NodeReady, tx.Now
	}
	if req.Description != nil && !req.Description.Equal(after.Description) {
		after.Description, after.DescribedAt = control.CloneDescription(req.Description), 0
	}
	if before == nil {
		tx.Create(&after)
	} else if after.Differs(before) {
		tx.Update(before, &after)
	}
	return nil
}

// Lose makes a node down.
func Lose(tx *store.Tx, req *spec.Request) error {
	node := tx.Node(req.Node)
	if node == nil {
		return refusal.NotFound(spec.KindNode, req.Node)
	}
	if node.State != spec.NodeDown {
		after := *node
		after.State, after.Since = spec.NodeDown, tx.Now
		tx.Update(node, &after)
	}
	return nil
}

// Report records an agent's word on one of its tasks, unless it is stale.
func Report(tx *store.Tx, req *spec.Request) error {
	if err := requireReady(tx.View, req.Node); err != nil {
		return err
	}
	switch t := tx.Task(spec.TaskID(req.Object)); {
	case t == nil:
		return refusal.NotFound(spec.KindTask, req.Object)
	case t.Node != req.Node || !t.Dispatched():
		return refusal.New(spec.PermissionDenied, "task %q is not assigned to node %q", t.ID, req.Node)
	case req.State > spec.TaskRejected:
		return refusal.Invalid("an agent cannot report the state %s", req.State)
	case req.State > t.State && t.Unended():
		tx.Update(t, t.WithState(req.State, tx.Now).WithError(req.Error))
	}
	return nil
}

// Unpublished records that a node has let go of a volume, if it was asked to.
func Unpublished(tx *store.Tx, req *spec.Request) error {
	if err := requireReady(tx.View, req.Node); err != nil {
		return err
	}
	before := tx.Volume(spec.VolumeID(req.Object))
	if before == nil {
		return refusal.NotFound(spec.KindVolume, req.Object)
	}
	if p := before.PublicationOn(req.Node); p != nil && p.State == spec.PendingNodeUnpublish {
		after := *before
		after.Publications = slices.Clone(before.Publications)
		after.PublicationOn(req.Node).State = spec.PendingUnpublish
		tx.Update(before, &after)
	}
	return nil
}
