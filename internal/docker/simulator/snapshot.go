package simulator

import (
	"iter"
	"time"

	"github.com/benbjohnson/immutable"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// Snapshot is the swarm at one moment. It never changes.
type Snapshot struct {
	model.Cluster
	// State is all that the model knows.
	State model.State
	// Now is the time on the swarm's own clock.
	Now      time.Time
	Config   spec.ClusterConfig
	Settings spec.Settings
	Managers Managers
	// Left says that there is no swarm.
	Left bool

	entries *immutable.Map[spec.Ref, *entry]
	names   *immutable.Map[name, spec.ID]
	waits   func() map[spec.Ref]*model.Blocker
	// changes are the latest of all changeCount.
	changes     []Change
	changeCount int
	replaced    chan struct{}
}

// Unavailable says why the swarm answers no request, if so.
func (s *Snapshot) Unavailable() error {
	switch {
	case s.Left:
		return ErrNoSwarm
	case s.Managers.Lost():
		return ErrNoLeader
	}
	return nil
}

func objectsIn(entries *immutable.Map[spec.Ref, *entry]) iter.Seq[spec.Object] {
	return func(yield func(spec.Object) bool) {
		for all := entries.Iterator(); !all.Done(); {
			if _, e, _ := all.Next(); !yield(e.object) {
				return
			}
		}
	}
}

// Times are when things happened to an object, by the swarm's clock.
type Times struct {
	Created, Updated time.Time
	// Began is when a task entered its state, or a service's last update or run
	// began.
	Began time.Time
	// Ended is when a service's last update ended, if it has.
	Ended time.Time
}

// Change is a write to any object but a task. Before is empty if the object is
// new, and After if it is gone.
type Change struct {
	// Time is the wall clock's, since clients ask for changes by their own.
	Time          time.Time
	Before, After spec.Object
}

// Times are those of an object, or zero if there is no such object.
func (s *Snapshot) Times(ref spec.Ref) Times {
	if e, ok := s.entries.Get(ref); ok {
		return e.Times
	}
	return Times{}
}

// HostPort is the number that a task's node picked for the nth of its host ports that have none.
func (s *Snapshot) HostPort(task spec.Ref, n int) uint32 {
	// This is the range from which Linux picks.
	const first, last = 32768, 60999
	if e, ok := s.entries.Get(task); ok {
		n += e.portsBefore
	}
	return uint32(first + n%(last-first+1))
}

// Named finds an object other than a task by its name, and a node by its
// hostname.
func (s *Snapshot) Named(kind spec.Kind, text string) (spec.Object, bool) {
	id, _ := s.names.Get(name{kind, text})
	return s.Get(spec.Ref{Kind: kind, ID: id})
}

// WhyWaiting is the cause that the model gives for an object's wait, if any.
func (s *Snapshot) WhyWaiting(ref spec.Ref) *model.Blocker { return s.waits()[ref] }

// Changes lists the changes after the first few, as far as they are still
// known, and says how many there have been in all.
func (s *Snapshot) Changes(skip int) (changes []Change, count int) {
	forgotten := s.changeCount - len(s.changes)
	return s.changes[max(0, skip-forgotten):], s.changeCount
}

// Replaced is closed once there is a later snapshot.
func (s *Snapshot) Replaced() <-chan struct{} { return s.replaced }

// Hostname is what a node calls itself. Where the target keeps no descriptions,
// that is its ID.
func Hostname(n *spec.Node) string {
	if n.Description != nil && n.Description.Hostname != "" {
		return n.Description.Hostname
	}
	return string(n.ID)
}

// NameOf is the name by which [Snapshot.Named] finds an object.
func NameOf(o spec.Object) string {
	if o.Node != nil {
		return Hostname(o.Node)
	}
	return o.Name()
}
