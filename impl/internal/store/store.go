// Package store is the cluster's only durable state: immutable, versioned
// objects that change through optimistic transactions, and watches that report
// every commit in order. It also carries the virtual clock, so that a commit
// and its time cannot disagree.
package store

import (
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/swarmspec/swarmspec/impl/internal/refusal"
	"github.com/swarmspec/swarmspec/spec"
)

// Why a transaction did not commit. Either way it had no effect.
var (
	ErrConflict = errors.New("the store changed after it was read")
	ErrFailed   = refusal.New(spec.Unavailable, "the commit failed")
)

// Store is safe for concurrent use.
type Store struct {
	mu      sync.RWMutex
	view    View
	watches []*Watch
	newest  *link
	// own is the transaction of Update, whose turns never overlap.
	own    Tx
	log    func(*spec.Commit)
	lastID atomic.Uint64
	// restored is the highest version that the store started with.
	restored spec.Version
	// configuredAt is the revision that brought the current settings.
	configuredAt spec.Revision

	// Of the commits to come, pass succeed and then fail do not.
	pass, fail uint32
}

// New returns an empty store. It calls log, in order, with every commit and
// every attempt that was made to fail.
func New(log func(*spec.Commit)) *Store { return &Store{log: log, newest: &link{}} }

// Restore fills a new store, with no commit. Later versions are higher than
// those of the objects, and new IDs differ from theirs.
func (s *Store) Restore(settings spec.Settings, objects []Object) {
	s.view.Settings = settings
	for _, object := range objects {
		s.view.apply(Change{New: object})
		s.restored = max(s.restored, object.Public().Version())
		ref := object.Ref()
		if number, err := strconv.ParseUint(strings.TrimPrefix(string(ref.ID), string(ref.Kind)), 10, 63); err == nil {
			s.lastID.Store(max(s.lastID.Load(), number))
		}
	}
}

// View calls look while no commit can happen.
func (s *Store) View(look func(*View)) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	look(&s.view)
}

// Read has decide fill tx, which it empties first, while no commit can happen.
// Other commits may come between this and [Store.Commit].
func (s *Store) Read(tx *Tx, decide func(*Tx)) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	s.begin(tx)
	decide(tx)
}

func (s *Store) begin(tx *Tx) {
	*tx = Tx{View: &s.view, store: s, readAt: s.view.Revision, readTime: s.view.Now, premises: tx.premises[:0]}
}

// Commit applies the writes of a background transaction.
func (s *Store) Commit(tx *Tx) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !tx.holds() {
		return ErrConflict
	}
	return s.commit(tx.changes, 0)
}

// Update decides and commits in one turn, so it meets no conflict. It commits
// nothing if decide refuses or writes nothing.
func (s *Store) Update(cause spec.RequestID, decide func(*Tx) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	tx := &s.own
	s.begin(tx)
	if err := decide(tx); err != nil || tx.Len() == 0 {
		return err
	}
	return s.commit(tx.changes, cause)
}

// Touch makes a commit with no changes.
func (s *Store) Touch(cause spec.RequestID) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.commit(nil, cause)
}

// Configure replaces the cluster's settings, in a commit with no changes.
func (s *Store) Configure(cause spec.RequestID, settings spec.Settings) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.commit(nil, cause)
	if err == nil {
		s.view.Settings, s.configuredAt = settings, s.view.Revision
	}
	return err
}

// Fail lets pass commits through, and fails the next count.
func (s *Store) Fail(pass, count uint32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pass, s.fail = pass, count
}

// SetClock moves the clock.
func (s *Store) SetClock(now time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.view.Now = now
}

func (s *Store) commit(changes []Change, cause spec.RequestID) error {
	commit := &spec.Commit{Time: s.view.Now, Cause: cause}
	switch {
	case s.pass > 0:
		s.pass--
	case s.fail > 0:
		s.fail--
		commit.Failed = true
		s.log(commit)
		return ErrFailed
	}
	s.view.Revision++
	commit.Revision = s.view.Revision
	commit.Changes = make([]spec.Change, len(changes))
	for i, c := range changes {
		if c.New != nil {
			c.New.stamp(s.restored + spec.Version(commit.Revision))
		}
		s.view.apply(c)
		commit.Changes[i] = spec.Change{Object: c.Object().Public(), Deleted: c.New == nil}
	}
	s.log(commit)
	s.publish(changes)
	return nil
}
