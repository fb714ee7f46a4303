// Package translate converts between package spec and the types of Docker's
// Engine API. Read goes from Docker to spec, and fills in and refuses what the
// daemon does; Write goes back.
//
// Docker says more of an object than spec does. A [Translator] keeps that rest
// when it reads, and puts it back when it writes. So environment values,
// commands and config data stay in the translator, and never reach an object.
package translate

import (
	"crypto/sha256"
	"fmt"
	"math/big"
	"sync"
	"sync/atomic"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/api/types/volume"

	"github.com/swarmspec/swarmspec/spec"
)

// Translator translates the objects of one cluster. The zero value is ready,
// and any number of goroutines may use it.
type Translator struct {
	// LongIDs writes each ID that is shorter than Docker's as one of Docker's
	// length, which clients cut and search by prefix. Nodes keep their own,
	// since constraints name them.
	LongIDs bool
	// NoOpaque is for a target without [spec.OpaqueSpecs]. The number of a rest
	// then travels in the upper half of [spec.TaskSpec.ForceUpdate], where a
	// change of it replaces the tasks just the same.
	NoOpaque bool

	longIDs    table[spec.Ref, string]
	shortIDs   table[string, spec.ID]
	nodeLocal  table[string, bool]
	rests      rests
	networks   table[spec.NetworkID, network.Network]
	nodes      table[spec.NodeID, swarm.Node]
	secrets    table[spec.SecretID, swarm.Secret]
	configs    table[spec.ConfigID, swarm.Config]
	volumes    table[spec.VolumeID, volume.Volume]
	secretSums table[spec.SecretID, [sha256.Size]byte]

	// resets keeps the IDs of one swarm from those of the next.
	resets atomic.Uint64
	// grown is roughly the bytes that have been kept since the last sweep, and
	// idle has what that sweep found unused.
	grown atomic.Int64
	idle  unused
}

const idLength = 25

// WriteID is the ID by which Docker's clients know an object.
func (t *Translator) WriteID(ref spec.Ref) string {
	if !t.LongIDs || ref.Kind == spec.KindNode || ref.ID == "" || len(ref.ID) >= idLength {
		return string(ref.ID)
	}
	long, known := t.longIDs.find(ref)
	if !known {
		long = LongID(fmt.Sprint(ref.Kind, " ", ref.ID, " ", t.resets.Load()))
		t.grown.Add(idCost)
		t.shortIDs.set(long, ref.ID)
		t.longIDs.set(ref, long)
	}
	return long
}

// ReadID undoes WriteID.
func (t *Translator) ReadID(id string) spec.ID {
	if short, ok := t.shortIDs.find(id); ok {
		return short
	}
	return spec.ID(id)
}

// LongID makes an ID in Docker's form. The same text gives the same ID.
func LongID(text string) string {
	sum := sha256.Sum256([]byte(text))
	sum[0] |= 0x80 // so that there are digits enough
	digits := new(big.Int).SetBytes(sum[:17]).Text(36)
	return digits[len(digits)-idLength:]
}

func writeID[ID ~string](t *Translator, kind spec.Kind, id ID) string {
	return t.WriteID(spec.Ref{Kind: kind, ID: spec.ID(id)})
}

// table is a [sync.Map] with types.
type table[K comparable, V any] struct{ entries sync.Map }

func (t *table[K, V]) set(key K, value V) { t.entries.Store(key, value) }

func (t *table[K, V]) drop(key K) { t.entries.Delete(key) }

func (t *table[K, V]) clear() { t.entries.Clear() }

func (t *table[K, V]) all(yield func(K, V) bool) {
	t.entries.Range(func(key, value any) bool { return yield(key.(K), value.(V)) })
}

func (t *table[K, V]) find(key K) (V, bool) {
	entry, _ := t.entries.Load(key)
	value, ok := entry.(V)
	return value, ok
}

func (t *table[K, V]) get(key K) V {
	value, _ := t.find(key)
	return value
}

// each converts a list. An empty one becomes nil.
func each[From, To any](list []From, convert func(From) To) []To {
	var converted []To
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}

func valueOr[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}

func orZero[T any](p *T) T { return valueOr(p, *new(T)) }

// annotations has labels even if there are none, as the daemon's replies do.
func annotations(name string, labels map[string]string) swarm.Annotations {
	if labels == nil {
		labels = map[string]string{}
	}
	return swarm.Annotations{Name: name, Labels: labels}
}

func nilIfEmpty(labels map[string]string) map[string]string {
	if len(labels) == 0 {
		return nil
	}
	return labels
}

func meta(version spec.Version) swarm.Meta {
	return swarm.Meta{Version: swarm.Version{Index: uint64(version)}}
}
