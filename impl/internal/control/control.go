// Package control is the control API: it checks a request against the store,
// and writes what the request asks for. Everything else is left to the loops.
package control

import (
	"cmp"
	"maps"

	"github.com/swarmspec/swarmspec/impl/internal/refusal"
	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// Get returns one object.
func Get(v *store.View, req *spec.Request) (store.Object, error) {
	if err := cmp.Or(validKind(req.Kind), require(req.Object != "", "no ID is given")); err != nil {
		return nil, err
	}
	object := v.Get(spec.Ref{Kind: req.Kind, ID: req.Object})
	if object == nil {
		return nil, refusal.NotFound(req.Kind, req.Object)
	}
	return object, nil
}

// List returns the objects of a kind that match the request's filter, if it has one.
func List(v *store.View, req *spec.Request) ([]store.Object, error) {
	if req.Filter != nil {
		return filtered(v.List(req.Kind), req.Filter), cmp.Or(validKind(req.Kind), validFilter(req.Filter, req.Kind))
	}
	return v.List(req.Kind), validKind(req.Kind)
}

// Create writes a new object, and returns it.
func Create(tx *store.Tx, req *spec.Request) (store.Object, error) {
	object, name, err := build(tx, req)
	if err != nil {
		return nil, err
	}
	if tx.NameTaken(req.Kind, name) {
		return nil, refusal.New(spec.AlreadyExists, "a %s is named %q already", req.Kind, name)
	}
	tx.Create(object)
	return object, nil
}

func build(tx *store.Tx, req *spec.Request) (object store.Object, name string, err error) {
	id := tx.NewID(req.Kind)
	switch {
	case req.Kind == spec.KindService && req.Service != nil:
		s := spec.Service{ID: spec.ServiceID(id), Spec: cloneService(*req.Service)}
		if s.Spec.Mode.IsJob() {
			s.Iteration = 1
		}
		return &store.Service{Service: s, Generation: 1}, s.Spec.Name, admitService(tx, &s.Spec, nil)
	case req.Kind == spec.KindNetwork && req.Network != nil:
		n := spec.Network{ID: spec.NetworkID(id), Spec: cloneNetwork(*req.Network)}
		return &store.Network{Network: n}, n.Spec.Name, admitNetwork(tx, &n.Spec)
	case req.Kind == spec.KindSecret && req.Secret != nil:
		s := spec.Secret{ID: spec.SecretID(id), Spec: *req.Secret}
		s.Spec.Data = ClonePayload(s.Spec.Data)
		return &store.Secret{Secret: s}, s.Spec.Name, validSecret(&s.Spec)
	case req.Kind == spec.KindConfig && req.Config != nil:
		c := spec.Config{ID: spec.ConfigID(id), Spec: *req.Config}
		c.Spec.Data = ClonePayload(c.Spec.Data)
		return &store.Config{Config: c}, c.Spec.Name, validConfig(&c.Spec)
	case req.Kind == spec.KindVolume && req.Volume != nil:
		v := spec.Volume{ID: spec.VolumeID(id), Spec: cloneVolume(*req.Volume)}
		return &store.Volume{Volume: v}, v.Spec.Name, admitVolume(tx, &v.Spec)
	}
	return nil, "", refusal.Invalid("there is no spec to create a %q from", req.Kind)
}

func admitNetwork(tx *store.Tx, n *spec.NetworkSpec) error {
	if store.IsIngress(n) && tx.Ingress() != "" {
		return refusal.New(spec.AlreadyExists, "there is an ingress network already")
	}
	return validNetwork(n)
}

func admitVolume(tx *store.Tx, v *spec.VolumeSpec) error {
	for _, s := range v.Secrets {
		if err := exists(tx, store.RefTo(spec.KindSecret, s.Secret)); err != nil {
			return err
		}
	}
	return validVolume(v)
}

func exists(tx *store.Tx, ref spec.Ref) error {
	if tx.Get(ref) == nil {
		return refusal.Invalid("the spec names %s %q, which does not exist", ref.Kind, ref.ID)
	}
	return nil
}

// Update replaces the spec of a service, node or volume, and returns it as written.
func Update(tx *store.Tx, req *spec.Request) (store.Object, error) {
	if req.Version == 0 {
		return nil, refusal.Invalid("an update must quote a version")
	}
	before, err := Get(tx.View, req)
	if err != nil {
		return nil, err
	}
	if current := before.Public().Version(); req.Version != current {
		return nil, refusal.New(spec.OutOfSequence, "the version is %d, not %d", current, req.Version)
	}
	var after store.Object
	switch before := before.(type) {
	case *store.Service:
		after, err = updateService(tx, before, req)
	case *store.Node:
		after, err = updateNode(tx, *before, req.NodeSpec)
	case *store.Volume:
		after, err = updateVolume(*before, req.Volume)
	default:
		err = refusal.New(spec.Unimplemented, "a %s cannot be updated", req.Kind)
	}
	if err != nil {
		return nil, err
	}
	tx.Update(before, after)
	return after, nil
}

func updateNode(tx *store.Tx, n store.Node, next *spec.NodeSpec) (*store.Node, error) {
	if err := validNode(next); err != nil {
		return nil, err
	}
	if n.Spec.Role == spec.Manager && next.Role != spec.Manager && managers(tx.View) == 1 {
		return nil, refusal.New(spec.FailedPrecondition, "node %q is the last manager", n.ID)
	}
	if next.Role != n.Spec.Role || !maps.Equal(next.Labels, n.Spec.Labels) {
		n.DescribedAt = 0
	}
	n.Spec = *next
	n.Spec.Labels = maps.Clone(next.Labels)
	return &n, nil
}

func managers(v *store.View) (count int) {
	for _, node := range v.List(spec.KindNode) {
		if node.(*store.Node).Spec.Role == spec.Manager {
			count++
		}
	}
	return count
}

func updateVolume(v store.Volume, next *spec.VolumeSpec) (*store.Volume, error) {
	if next == nil {
		return nil, refusal.Invalid("there is no spec to update the volume with")
	}
	v.Spec.Availability = next.Availability
	return &v, cmp.Or(validVolume(next), require(v.Spec.Equal(next), "only a volume's availability can be changed"))
}

// Remove deletes an object that nothing needs.
func Remove(tx *store.Tx, req *spec.Request) error {
	object, err := Get(tx.View, req)
	if err != nil {
		return err
	}
	switch o := object.(type) {
	case *store.Task:
		return refusal.New(spec.Unimplemented, "a task goes only with its slot")
	case *store.Network:
		if tx.InUse(o.Ref()) {
			return refusal.New(spec.FailedPrecondition, "network %q is in use", o.Spec.Name)
		}
	case *store.Secret, *store.Config:
		if tx.InUse(o.Ref()) {
			return refusal.Invalid("%s %q is in use", req.Kind, req.Object)
		}
	case *store.Volume:
		if len(o.Publications) > 0 && !req.Force {
			return refusal.New(spec.FailedPrecondition, "volume %q is published", o.Spec.Name)
		}
	case *store.Node:
		if o.Ready() && !req.Force {
			return refusal.New(spec.FailedPrecondition, "node %q is ready", o.ID)
		}
		if o.Spec.Role == spec.Manager {
			return refusal.New(spec.FailedPrecondition, "node %q is a manager, and must be demoted first", o.ID)
		}
		orphanTasks(tx, o.ID)
	}
	tx.Delete(object)
	return nil
}

// orphanTasks ends the tasks of a node that will never report on them.
func orphanTasks(tx *store.Tx, node spec.NodeID) {
	for _, t := range tx.TasksOn(node) {
		if t.Unended() {
			tx.Update(t, t.WithState(spec.TaskOrphaned, tx.Now))
		}
	}
}

// Publish is the volume controller's write.
func Publish(tx *store.Tx, req *spec.Request) error {
	before := tx.Volume(spec.VolumeID(req.Object))
	if before == nil {
		return refusal.NotFound(spec.KindVolume, req.Object)
	}
	after := *before
	after.Info, after.Publications = cloneInfo(req.Info), clonePublications(req.Publications)
	tx.Update(before, &after)
	return nil
}
