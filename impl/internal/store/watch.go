package store

import "slices"

// Watch is one reader's place in the order of commits.
type Watch struct {
	// Wake, unless it is nil, gets a token after every commit, if it has room.
	Wake chan struct{}
	seen *link
}

// link is one commit in the chain that all watches share. The store holds only
// its end, so what every watch has passed is garbage.
type link struct {
	changes []Change
	next    *link
}

// Watch replaces all watches by the given ones. Each first reports every object
// as if it had just been created, so a reader starts up the way it keeps up.
func (s *Store) Watch(watches ...*Watch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watches, s.newest = watches, &link{}
	if len(watches) == 0 {
		return
	}
	for _, w := range watches {
		w.seen = s.newest
	}
	var existing []Change
	for _, kind := range kinds {
		objects := s.view.List(kind)
		existing = slices.Grow(existing, len(objects))
		for _, object := range objects {
			existing = append(existing, Change{New: object})
		}
	}
	s.publish(existing)
}

func (s *Store) publish(changes []Change) {
	s.newest.next = &link{changes: changes}
	s.newest = s.newest.next
	for _, w := range s.watches {
		select {
		case w.Wake <- struct{}{}:
		default:
		}
	}
}

// CatchUp shows observe all changes up to the view, which the caller holds.
func (w *Watch) CatchUp(_ *View, observe func(Change)) {
	for w.seen.next != nil {
		w.seen = w.seen.next
		for _, c := range w.seen.changes {
			observe(c)
		}
	}
}
