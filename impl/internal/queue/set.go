// Package queue has the containers in which the loops keep their work. Unlike
// a map's, their order depends only on what was done to them.
package queue

import "iter"

// Set is a first-in, first-out queue that holds each item once. Every
// operation takes amortised constant time. The zero value is empty.
type Set[T comparable] struct {
	// line also has items that have left: an entry counts only if tickets
	// holds its number.
	line    []entry[T]
	tickets map[T]uint64
	issued  uint64
}

type entry[T any] struct {
	item   T
	ticket uint64
}

// Len is the number of items.
func (s *Set[T]) Len() int { return len(s.tickets) }

// Add puts an item at the back, unless it is in the queue already.
func (s *Set[T]) Add(item T) {
	if s.tickets[item] != 0 {
		return
	}
	if s.tickets == nil {
		s.tickets = map[T]uint64{}
	}
	s.issued++
	s.tickets[item] = s.issued
	s.line = append(s.line, entry[T]{item, s.issued})
}

// Remove takes an item out, if it is there.
func (s *Set[T]) Remove(item T) {
	delete(s.tickets, item)
	const slack = 32
	if len(s.line) > 2*len(s.tickets)+slack {
		var compact Set[T]
		for item := range s.All() {
			compact.Add(item)
		}
		*s = compact
	}
}

// First is the item at the front. The queue must not be empty.
func (s *Set[T]) First() T {
	for s.tickets[s.line[0].item] != s.line[0].ticket {
		s.line = s.line[1:]
	}
	return s.line[0].item
}

// Take removes up to n items from the front, and returns them.
func (s *Set[T]) Take(n int) []T {
	items := make([]T, min(n, s.Len()))
	for i := range items {
		items[i] = s.First()
		delete(s.tickets, items[i])
		s.line = s.line[1:]
	}
	return items
}

// Drain removes all items, and returns them.
func (s *Set[T]) Drain() []T { return s.Take(s.Len()) }

// All yields the items from front to back. The queue must not change meanwhile.
func (s *Set[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, e := range s.line {
			if s.tickets[e.item] == e.ticket && !yield(e.item) {
				return
			}
		}
	}
}
