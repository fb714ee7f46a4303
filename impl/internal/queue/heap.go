package queue

// Place is embedded in a type whose pointers go in a [Heap], one heap at a time.
type Place[T any] struct {
	item T
	// back is the previous sibling, or else the parent.
	child, next, back *Place[T]
}

func (p *Place[T]) place() *Place[T] { return p }

// Item is what a [Heap] holds.
type Item[T any] interface {
	Before(T) bool
	place() *Place[T]
}

// Heap is a priority queue whose items can move or leave at any time. It is a
// pairing heap: adding an item looks at only one other, however many there are.
// The zero value is empty.
type Heap[T Item[T]] struct {
	root *Place[T]
	size int
}

// Len is the number of items.
func (h *Heap[T]) Len() int { return h.size }

// First is the item that is before all others. The heap must not be empty.
func (h *Heap[T]) First() T { return h.root.item }

// FirstThat finds the first item that is acceptable, without looking below any
// that is.
func (h *Heap[T]) FirstThat(acceptable func(T) bool) (first T, found bool) {
	var search func(*Place[T])
	search = func(p *Place[T]) {
		for ; p != nil; p = p.next {
			switch {
			case found && !p.item.Before(first):
			case acceptable(p.item):
				first, found = p.item, true
			default:
				search(p.child)
			}
		}
	}
	search(h.root)
	return first, found
}

// Put adds an item, or moves one whose priority has changed.
func (h *Heap[T]) Put(item T) {
	h.Remove(item)
	p := item.place()
	p.item = item
	h.root = meld(h.root, p)
	h.size++
}

// Remove takes an item out, if it is there. It never compares that item.
func (h *Heap[T]) Remove(item T) {
	p := item.place()
	switch {
	case p == h.root:
		h.root = nil
	case p.back == nil:
		return
	case p.back.child == p:
		p.back.child = p.next
	default:
		p.back.next = p.next
	}
	if p.next != nil {
		p.next.back = p.back
	}
	h.root = meld(h.root, meldSiblings(p.child))
	*p = Place[T]{}
	h.size--
}

// meld joins two trees, either of which may be nil.
func meld[T Item[T]](a, b *Place[T]) *Place[T] {
	if a == nil || b != nil && b.item.Before(a.item) {
		a, b = b, a
	}
	if b != nil {
		if a.child != nil {
			a.child.back = b
		}
		b.next, b.back, a.child = a.child, a, b
	}
	return a
}

// meldSiblings joins a list of trees in pairs, and then the pairs from the last
// to the first, which is what keeps the amortised cost logarithmic.
func meldSiblings[T Item[T]](list *Place[T]) (tree *Place[T]) {
	pop := func(list **Place[T]) *Place[T] {
		p := *list
		if p != nil {
			*list, p.next, p.back = p.next, nil, nil
		}
		return p
	}
	var pairs *Place[T]
	for list != nil {
		pair := meld(pop(&list), pop(&list))
		pair.next, pairs = pairs, pair
	}
	for pairs != nil {
		tree = meld(tree, pop(&pairs))
	}
	return tree
}
