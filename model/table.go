package model

import "github.com/benbjohnson/immutable"

// tree is a persistent sorted map whose zero value is empty. Being sorted, it
// makes every verdict repeatable.
//
// All trees share one type of key and of value underneath. Otherwise the
// compiler would build the library anew for each of some thirty of them, in
// every package that uses the model.
type tree[K, V any, C codec[K]] struct {
	m *immutable.SortedMap[key, any]
}

func (tree[K, V, C]) encode(k K) key { return (*new(C)).encode(k) }
func (tree[K, V, C]) decode(k key) K { return (*new(C)).decode(k) }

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
	value, ok := t.m.Get(t.encode(k))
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
		t.m = immutable.NewSortedMap[key, any](keyOrder{})
	}
	return tree[K, V, C]{t.m.Set(t.encode(k), v)}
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
	return tree[K, V, C]{t.m.Delete(t.encode(k))}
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
		if v, _ := value.(V); !yield(t.decode(k), v) {
			return
		}
	}
}

// last returns the greatest key, or the zero one.
func (t tree[K, V, C]) last() (k K) {
	if t.m != nil {
		it := t.m.Iterator()
		it.Last()
		greatest, _, _ := it.Prev()
		k = t.decode(greatest)
	}
	return k
}

func (t tree[K, V, C]) values(yield func(V) bool) {
	t.all(func(_ K, v V) bool { return yield(v) })
}

// first returns the first value for which holds is true, or the zero one.
func (t tree[K, V, C]) first(holds func(V) bool) (found V) {
	for v := range t.values {
		if holds(v) {
			return v
		}
	}
	return found
}
