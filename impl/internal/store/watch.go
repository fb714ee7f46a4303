package store

// Watch is one reader's place in the order of commits.
type Watch struct {
	// Wake, unless it is nil, gets a token after every commit, if it has room.
	Wake    chan struct{}
	backlog [][]Change
}

// Watch replaces all watches by the given ones. Each first reports every object
// as if it had just been created, so a reader starts up the way it keeps up.
func (s *Store) Watch(watches ...*Watch) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watches = watches
	if len(watches) == 0 {
		return
	}
	var existing []Change
	for _, kind := range kinds {
		for _, object := range s.view.List(kind) {
			existing = append(existing, Change{New: object})
		}
	}
	for _, w := range watches {
		w.post(existing)
	}
}

func (w *Watch) post(changes []Change) {
	w.backlog = append(w.backlog, changes)
	select {
	case w.Wake <- struct{}{}:
	default:
	}
}

// CatchUp shows observe all changes up to the view, which the caller holds.
func (w *Watch) CatchUp(_ *View, observe func(Change)) {
	for _, changes := range w.backlog {
		for _, c := range changes {
			observe(c)
		}
	}
	clear(w.backlog)
	w.backlog = w.backlog[:0]
}
