package impl

import (
	"errors"
	"sync"
	"time"

	"github.com/swarmspec/swarmspec/impl/internal/store"
)

// loop is a part of the leader, as a pure state machine.
type loop interface {
	// Observe is shown every change to the store, in order.
	Observe(store.Change)
	// Plan adds to the transaction what it can of the work that is due, and
	// reports whether any was. The loop has observed all that the transaction
	// can read. Work stays due until the loop observes it done.
	Plan(*store.Tx) bool
	// Alarm reports when more work falls due by itself.
	Alarm() (at time.Duration, set bool)
}

// maxFailures is how many commits in a row a worker sees fail before it leaves
// its work to the next settle, rather than spin for as long as the store is down.
const maxFailures = 100

// worker runs a loop against the store, in two kinds of step: read and decide,
// then commit.
type worker struct {
	mu    sync.Mutex
	loop  loop
	store *store.Store
	watch store.Watch
	// tx has writes while the worker is between the two steps.
	tx       store.Tx
	planned  bool
	failures int
}

// step takes the next step, and reports whether there was one.
func (w *worker) step() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.commit() || w.plan()
}

// turn takes steps up to the next commit, and reports whether there were any.
func (w *worker) turn() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.commit() || w.plan() && w.commit()
}

func (w *worker) plan() bool {
	for due := w.failures < maxFailures; due && !w.planned; w.planned = w.tx.Len() > 0 {
		w.store.Read(&w.tx, func(tx *store.Tx) {
			w.watch.CatchUp(tx.View, w.loop.Observe)
			due = w.loop.Plan(tx)
		})
	}
	return w.planned
}

func (w *worker) commit() bool {
	if !w.planned {
		return false
	}
	w.planned = false
	if errors.Is(w.store.Commit(&w.tx), store.ErrFailed) {
		w.failures++
	} else {
		w.failures = 0
	}
	return true
}

func (w *worker) forgive() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.failures = 0
}

func (w *worker) alarm() (time.Duration, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.loop.Alarm()
}

// visit calls look while the loop is at rest and up to date with the view.
func (w *worker) visit(look func(*store.View)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.store.View(func(v *store.View) {
		w.watch.CatchUp(v, w.loop.Observe)
		look(v)
	})
}
