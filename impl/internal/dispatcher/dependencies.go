package dispatcher

import (
	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// dependencies are the secrets and configs that one node's tasks and volumes
// need.
type dependencies struct {
	drivers Drivers
	byRef   map[spec.Ref]*dependency
	// touched are those that the next message may have to give or take away.
	touched []*dependency
}

type dependency struct {
	ref   spec.Ref
	users int
	held  bool
	// content is zero while there is nothing to give.
	content spec.Assignment
}

func (d *dependencies) acquireForTask(v *store.View, t *store.Task) []*dependency {
	s := t.Spec
	needs := make([]*dependency, 0, len(s.Secrets)+len(s.Configs)+len(s.Resources))
	for _, ref := range s.Secrets {
		needs = append(needs, d.acquire(v, store.RefTo(spec.KindSecret, ref.Secret), t.ID))
	}
	for _, ref := range s.Configs {
		needs = append(needs, d.acquire(v, store.RefTo(spec.KindConfig, ref.Config), t.ID))
	}
	for _, ref := range s.Resources {
		needs = append(needs, d.acquire(v, ref, t.ID))
	}
	return needs
}

// acquireForVolume leaves out driver secrets: a driver answers only for a task.
func (d *dependencies) acquireForVolume(v *store.View, volume *store.Volume) []*dependency {
	var needs []*dependency
	for _, s := range volume.Spec.Secrets {
		ref := store.RefTo(spec.KindSecret, s.Secret)
		if secret, ok := v.Get(ref).(*store.Secret); ok && secret.Spec.Driver == "" {
			needs = append(needs, d.acquire(v, ref, ""))
		}
	}
	return needs
}

func (d *dependencies) acquire(v *store.View, ref spec.Ref, task spec.TaskID) *dependency {
	var content spec.Assignment
	switch object := v.Get(ref).(type) {
	case *store.Config:
		content.Config = &object.Config
	case *store.Secret:
		if content.Secret = d.fetch(object, task); content.Secret != nil {
			ref.ID = spec.ID(content.Secret.ID)
		}
	}
	dep := d.byRef[ref]
	if dep == nil {
		dep = &dependency{ref: ref}
		d.byRef[ref] = dep
	}
	dep.users++
	if !dep.held && content != (spec.Assignment{}) {
		dep.content = content
		d.touched = append(d.touched, dep)
	}
	return dep
}

// fetch returns a secret as a task is to get it, or nil if it is withheld.
func (d *dependencies) fetch(stored *store.Secret, task spec.TaskID) *spec.Secret {
	if stored.Spec.Driver == "" {
		return &stored.Secret
	}
	answer := d.drivers(stored.Spec.Driver)
	if size := len(answer.Value.Bytes); answer.Fail || size == 0 || size >= spec.SecretSizeLimit {
		return nil
	}
	secret := stored.Secret
	secret.Spec.Data = spec.Payload{Bytes: answer.ValueFor(task)}
	if answer.DoNotReuse {
		secret.ID, secret.Internal = secret.ID+"."+spec.SecretID(task), true
	}
	return &secret
}

func (d *dependencies) release(needs []*dependency) {
	for _, dep := range needs {
		if dep.users--; dep.users == 0 {
			d.touched = append(d.touched, dep)
		}
	}
}

// changes returns the net effect since the last call, so what passed from one
// user to another in between stays where it is.
func (d *dependencies) changes() (assignments []spec.Assignment) {
	for _, dep := range d.touched {
		if dep.users == 0 {
			delete(d.byRef, dep.ref)
		}
		switch wanted := dep.users > 0 && dep.content != (spec.Assignment{}); {
		case wanted && !dep.held:
			assignments, dep.held = append(assignments, dep.content), true
		case dep.held && !wanted:
			assignments, dep.held = append(assignments, removal(dep.ref)), false
		}
	}
	d.touched = nil
	return assignments
}

func removal(ref spec.Ref) spec.Assignment {
	if ref.Kind == spec.KindConfig {
		return spec.Assignment{Config: &spec.Config{ID: spec.ConfigID(ref.ID)}, Removed: true}
	}
	return spec.Assignment{Secret: &spec.Secret{ID: spec.SecretID(ref.ID)}, Removed: true}
}
