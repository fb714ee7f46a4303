package model

import (
	"cmp"
	"iter"
	"slices"

	"github.com/benbjohnson/immutable"
)

// tree is a persistent sorted map whose zero value is empty. Being sorted, it
// makes every verdict repeatable.
type tree[K, V any, C immutable.Comparer[K]] struct {
	// The values are Vs. To say so would have the compiler build the library
	// anew for each of some thirty tables, in every package that uses the model.
	m *immutable.SortedMap[K, any]
}

type (
	// table is a tree for keys that have a natural order.
	table[K cmp.Ordered, V any] = tree[K, V, naturally[K]]
	// keyed is a tree for keys that compare themselves.
	keyed[K comparer[K], V any] = tree[K, V, byMethod[K]]
	set[K cmp.Ordered]          = table[K, struct{}]

	comparer[K any]          interface{ Compare(K) int }
	naturally[K cmp.Ordered] struct{}
	byMethod[K comparer[K]]  struct{}
)

func (naturally[K]) Compare(a, b K) int { return cmp.Compare(a, b) }
func (byMethod[K]) Compare(a, b K) int  { return a.Compare(b) }

func (t tree[K, V, C]) len() int {
	if t.m == nil {
		return 0
	}
	return t.m.Len()
}

func (t tree[K, V, C]) lookup(k K) (v V, ok bool) {
	if t.m == nil {
		return v, false
	}
	value, ok := t.m.Get(k)
	v, _ = value.(V)
	return v, ok
}

// get returns the zero value for a key that is absent.
func (t tree[K, V, C]) get(k K) V {
	v, _ := t.lookup(k)
	return v
}

func (t tree[K, V, C]) has(k K) bool {
	_, ok := t.lookup(k)
	return ok
}

func (t tree[K, V, C]) with(k K, v V) tree[K, V, C] {
	if t.m == nil {
		var order C
		t.m = immutable.NewSortedMap[K, any](order)
	}
	return tree[K, V, C]{t.m.Set(k, v)}
}

// including adds a key with the zero value, unless it is there.
func (t tree[K, V, C]) including(k K) tree[K, V, C] {
	if t.has(k) {
		return t
	}
	var zero V
	return t.with(k, zero)
}

func (t tree[K, V, C]) without(k K) tree[K, V, C] {
	switch {
	case !t.has(k):
		return t
	case t.len() == 1:
		return tree[K, V, C]{}
	}
	return tree[K, V, C]{t.m.Delete(k)}
}

// withIf stores the value or, if it is not to be kept, removes the key.
func (t tree[K, V, C]) withIf(keep bool, k K, v V) tree[K, V, C] {
	if keep {
		return t.with(k, v)
	}
	return t.without(k)
}

func (t tree[K, V, C]) all(yield func(K, V) bool) {
	if t.m == nil {
		return
	}
	for it := t.m.Iterator(); !it.Done(); {
		k, value, _ := it.Next()
		if v, _ := value.(V); !yield(k, v) {
			return
		}
	}
}

// last returns the greatest key, or the zero one.
func (t tree[K, V, C]) last() (k K) {
	if t.m != nil {
		it := t.m.Iterator()
		it.Last()
		k, _, _ = it.Prev()
	}
	return k
}

func (t tree[K, V, C]) values(yield func(V) bool) {
	t.all(func(_ K, v V) bool { return yield(v) })
}

// plus and minus change a slice without touching the original.

func plus[E any](s []E, e E) []E { return append(slices.Clip(s), e) }

func minus[E any](s []E, drop func(E) bool) []E { return slices.DeleteFunc(slices.Clone(s), drop) }

func every[E any](s []E, holds func(E) bool) bool {
	return !slices.ContainsFunc(s, func(e E) bool { return !holds(e) })
}

func first[E any](seq iter.Seq[*E], holds func(*E) bool) *E {
	for e := range seq {
		if holds(e) {
			return e
		}
	}
	return nil
}
