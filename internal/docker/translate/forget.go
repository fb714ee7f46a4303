package translate

import (
	"iter"
	"maps"

	"github.com/swarmspec/swarmspec/spec"
)

// Forget drops what was kept of an object that is gone.
func (t *Translator) Forget(ref spec.Ref) {
	switch ref.Kind {
	case spec.KindTask:
		// Only here may the ID go too: a previous spec can refer to the other kinds.
		t.dropID(ref)
	case spec.KindNode:
		t.nodes.drop(spec.NodeID(ref.ID))
	case spec.KindNetwork:
		t.networks.drop(spec.NetworkID(ref.ID))
	case spec.KindSecret:
		t.secrets.drop(spec.SecretID(ref.ID))
		t.secretSums.drop(spec.SecretID(ref.ID))
	case spec.KindConfig:
		t.configs.drop(spec.ConfigID(ref.ID))
	case spec.KindVolume:
		t.volumes.drop(spec.VolumeID(ref.ID))
	}
}

func (t *Translator) dropID(ref spec.Ref) {
	t.shortIDs.drop(t.longIDs.get(ref))
	t.longIDs.drop(ref)
}

// Reset forgets every object, for a new swarm.
func (t *Translator) Reset() {
	t.resets.Add(1)
	for _, kept := range []interface{ clear() }{
		&t.longIDs, &t.shortIDs, &t.rests.read, &t.networks, &t.nodes, &t.secrets, &t.secretSums, &t.configs, &t.volumes,
	} {
		kept.clear()
	}
}

const (
	// sweepAfter is the growth, in bytes, that is worth a pass over every object.
	sweepAfter = 1 << 20
	// idCost is about what the two tables of IDs take for one.
	idCost = 300
)

// unused has rests, by their opaque values, and IDs.
type unused struct {
	rests map[string]bool
	ids   map[spec.Ref]bool
}

// Sweep drops the rests and IDs that none of the objects has, once enough has been
// read since the last sweep. Each goes only when two sweeps in a row find it
// unused, so that a client that is still reading an older state gets it whole.
// Only one goroutine may sweep, and no spec that it has read may be still to be stored.
func (t *Translator) Sweep(objects iter.Seq[spec.Object]) {
	if t.grown.Load() < sweepAfter {
		return
	}
	t.grown.Store(0)
	t.rests.read.clear()
	now := t.unusedBy(objects)
	for opaque := range now.rests {
		if t.idle.rests[opaque] {
			t.rests.byOpaque.drop(opaque)
		}
	}
	for ref := range now.ids {
		if t.idle.ids[ref] {
			t.dropID(ref)
		}
	}
	t.rests.mu.Lock()
	defer t.rests.mu.Unlock()
	maps.DeleteFunc(t.rests.numbers, func(_ string, number uint64) bool {
		return now.rests[opaqueOf(number)] && t.idle.rests[opaqueOf(number)]
	})
	t.idle = now
}

func (t *Translator) unusedBy(objects iter.Seq[spec.Object]) unused {
	u := unused{map[string]bool{}, map[spec.Ref]bool{}}
	for opaque := range t.rests.byOpaque.all {
		u.rests[opaque] = true
	}
	for ref := range t.longIDs.all {
		u.ids[ref] = true
	}
	for o := range objects {
		delete(u.ids, o.Ref())
		switch {
		case o.Service != nil:
			u.spare(t.withOpaque(&o.Service.Spec.Task))
			u.spare(t.withOpaque(new(orZero(o.Service.Previous).Task)))
		case o.Task != nil && o.Task.Spec != nil:
			u.spare(t.withOpaque(o.Task.Spec))
		}
	}
	return u
}

func (u unused) spare(s *spec.TaskSpec) {
	delete(u.rests, s.Opaque)
	for _, ref := range s.Networks {
		delete(u.ids, spec.Ref{Kind: spec.KindNetwork, ID: spec.ID(ref.Network)})
	}
	for _, ref := range s.Secrets {
		delete(u.ids, spec.Ref{Kind: spec.KindSecret, ID: spec.ID(ref.Secret)})
	}
	for _, ref := range s.Configs {
		delete(u.ids, spec.Ref{Kind: spec.KindConfig, ID: spec.ID(ref.Config)})
	}
	for _, ref := range s.Resources {
		delete(u.ids, ref)
	}
}
