package dispatcher

import (
	"slices"

	"github.com/swarmspec/swarmspec/impl/internal/refusal"
	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// Join makes a node ready, and creates it if it is new.
func Join(tx *store.Tx, req *spec.Request) error {
	if req.Node == "" {
		return refusal.Invalid("a node must bring an ID")
	}
	if node := tx.Node(req.Node); node != nil {
		setState(tx, node, spec.NodeReady)
	} else {
		tx.Create(&store.Node{Node: spec.Node{ID: req.Node, State: spec.NodeReady}, Since: tx.Now})
	}
	return nil
}

// Lose makes a node down.
func Lose(tx *store.Tx, req *spec.Request) error {
	node := tx.Node(req.Node)
	if node == nil {
		return refusal.NotFound(spec.KindNode, req.Node)
	}
	setState(tx, node, spec.NodeDown)
	return nil
}

func setState(tx *store.Tx, node *store.Node, state spec.NodeState) {
	if node.State != state {
		after := *node
		after.State, after.Since = state, tx.Now
		tx.Update(node, &after)
	}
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
		tx.Update(t, t.WithState(req.State, tx.Now))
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
	if p := publicationOn(before, req.Node); p != nil && p.State == spec.PendingNodeUnpublish {
		after := *before
		after.Publications = slices.Clone(before.Publications)
		publicationOn(&after, req.Node).State = spec.PendingUnpublish
		tx.Update(before, &after)
	}
	return nil
}
