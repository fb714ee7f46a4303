package dispatcher

import (
	"github.com/swarmspec/swarmspec/impl/internal/refusal"
	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// Attach makes the task through which a plain container gets its address.
func Attach(tx *store.Tx, req *spec.Request) error {
	c := req.Container
	if c == nil || c.Name == "" {
		return refusal.Invalid("a container needs a name")
	}
	if err := requireReady(tx.View, req.Node); err != nil {
		return err
	}
	switch network := tx.Network(c.Network); {
	case network == nil:
		return refusal.NotFound(spec.KindNetwork, c.Network)
	case !network.Spec.Attachable:
		return refusal.New(spec.PermissionDenied, "network %q is not attachable", network.Spec.Name)
	}
	tx.Create(&store.Task{Created: tx.Now, Task: spec.Task{
		ID:      spec.TaskID(tx.NewID(spec.KindTask)),
		Node:    req.Node,
		Desired: spec.TaskRunning,
		Spec: &spec.TaskSpec{
			Container: c.Name,
			Networks:  []spec.NetworkRef{{Network: c.Network, Address: c.Address}},
		},
	}})
	return nil
}

// Detach deletes the task of a plain container that is gone.
func Detach(tx *store.Tx, req *spec.Request) error {
	if err := requireReady(tx.View, req.Node); err != nil {
		return err
	}
	t := tx.Task(spec.TaskID(req.Object))
	switch {
	case t == nil:
		return refusal.NotFound(spec.KindTask, req.Object)
	case t.Service != "" || t.Node != req.Node:
		return refusal.New(spec.PermissionDenied, "task %q is no container of node %q", t.ID, req.Node)
	}
	tx.Delete(t)
	return nil
}
