package store

import (
	"cmp"
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// kinds is ordered so that an object comes after those that it refers to.
var kinds = [...]spec.Kind{
	spec.KindNetwork, spec.KindNode, spec.KindSecret, spec.KindConfig, spec.KindVolume, spec.KindService, spec.KindTask,
}

// KnownKind reports whether the store has a table for a kind.
func KnownKind(kind spec.Kind) bool { return slices.Contains(kinds[:], kind) }

// View is the content of the store. It holds still, and may be read, only
// inside the function that was given it.
type View struct {
	Now      time.Duration
	Revision spec.Revision
	Settings spec.Settings

	tables [len(kinds)]map[spec.ID]*row
	born   uint64
	indexes
}

// row is the place of one object through all its versions.
type row struct {
	object Object
	born   uint64
}

func (v *View) table(kind spec.Kind) map[spec.ID]*row {
	if i := slices.Index(kinds[:], kind); i >= 0 {
		return v.tables[i]
	}
	return nil
}

// Get returns an object, or nil.
func (v *View) Get(ref spec.Ref) Object {
	if r := v.table(ref.Kind)[ref.ID]; r != nil {
		return r.object
	}
	return nil
}

// List returns all objects of a kind, oldest first.
func (v *View) List(kind spec.Kind) []Object { return oldestFirst(v.table(kind)) }

func oldestFirst(table map[spec.ID]*row) []Object {
	rows := make([]row, 0, len(table))
	for _, r := range table {
		rows = append(rows, *r)
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(a.born, b.born) })
	objects := make([]Object, len(rows))
	for i, r := range rows {
		objects[i] = r.object
	}
	return objects
}

func (v *View) apply(c Change) {
	ref := c.Object().Ref()
	table := &v.tables[slices.Index(kinds[:], ref.Kind)]
	r := (*table)[ref.ID]
	switch {
	case c.Old == nil:
		v.born++
		r = &row{born: v.born}
		put(table, ref.ID, r)
	case c.New == nil:
		delete(*table, ref.ID)
	}
	r.object = c.New
	v.reindex(c, r)
}

// put makes maps on first use, which keeps a new store nearly free.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

// Counts counts things, and forgets those that are back at zero. The zero value
// is empty.
type Counts[K comparable] map[K]int

// Add adds to the count of a key, and returns the new count.
func (c *Counts[K]) Add(key K, delta int) int {
	n := (*c)[key] + delta
	if n == 0 {
		delete(*c, key)
	} else {
		put((*map[K]int)(c), key, n)
	}
	return n
}
