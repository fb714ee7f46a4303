package queue

import "container/heap"

// Place is embedded in a type whose pointers go in a [Heap], one heap at a time.
type Place struct {
	// index counts from 1, so that the zero value is in no heap.
	index int
}

func (p *Place) place() *Place { return p }

// Item is what a [Heap] holds.
type Item[T any] interface {
	Before(T) bool
	place() *Place
}

// Heap is a priority queue whose items can move or leave at any time. The zero
// value is empty.
type Heap[T Item[T]] struct{ items items[T] }

// Len is the number of items.
func (h *Heap[T]) Len() int { return len(h.items) }

// First is the item that is before all others. The heap must not be empty.
func (h *Heap[T]) First() T { return h.items[0] }

// FirstThat finds the first item that is acceptable, without looking below
// any that is.
func (h *Heap[T]) FirstThat(acceptable func(T) bool) (first T, found bool) {
	var search func(i int)
	search = func(i int) {
		switch {
		case i >= len(h.items) || found && !h.items[i].Before(first):
		case acceptable(h.items[i]):
			first, found = h.items[i], true
		default:
			search(2*i + 1)
			search(2*i + 2)
		}
	}
	search(0)
	return first, found
}

// Put adds an item, or moves one whose priority has changed.
func (h *Heap[T]) Put(item T) {
	if index := item.place().index; index != 0 {
		heap.Fix(&h.items, index-1)
	} else {
		heap.Push(&h.items, item)
	}
}

// Remove takes an item out, if it is there.
func (h *Heap[T]) Remove(item T) {
	if index := item.place().index; index != 0 {
		heap.Remove(&h.items, index-1)
	}
}

type items[T Item[T]] []T

func (s *items[T]) Len() int           { return len(*s) }
func (s *items[T]) Less(i, j int) bool { return (*s)[i].Before((*s)[j]) }

func (s *items[T]) Swap(i, j int) {
	a, b := (*s)[i], (*s)[j]
	(*s)[i], (*s)[j] = b, a
	a.place().index, b.place().index = j+1, i+1
}

func (s *items[T]) Push(item any) {
	*s = append(*s, item.(T))
	item.(T).place().index = len(*s)
}

func (s *items[T]) Pop() any {
	last := len(*s) - 1
	item := (*s)[last]
	item.place().index = 0
	clear((*s)[last:])
	*s = (*s)[:last]
	return item
}
