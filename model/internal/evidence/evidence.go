// Package evidence says what can be known of a cluster, and how surely. It is
// the only part of the model that knows where that knowledge comes from: a log
// of commits (commit.go), replies and snapshots (snapshots.go), or one state with
// no past (state.go). Each source turns what it sees into a [Shown], which is
// all that rules and memories read.
package evidence

import (
	"time"

	"github.com/swarmspec/swarmspec/model/internal/store"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// Tick orders the events of a history.
type Tick uint64

// Evidence is what is known after some events. A copy is independent of its
// original: whatever it points to is replaced, never changed.
type Evidence struct {
	// Store is the cluster as last seen.
	*store.Store
	// Hello is the system's account of itself, and Config, if it is known,
	// what the cluster started from.
	Hello  *spec.Hello
	Config *spec.ClusterConfig
	// Now is the system's clock.
	Now  time.Duration
	Tick Tick

	Rest Rest
	// Interrupted is when the leader was last stopped, or a commit failed. Loops
	// may forget their timers and counts then.
	Interrupted Tick
	// Probing lasts from a probing barrier until the cluster converges.
	Probing bool
	// RetryPending lasts from a failed commit until the cluster converges.
	// Until then a settled cluster may still have work to do.
	RetryPending bool

	// Stale says that loops may have changed the store unseen.
	Stale bool
	// SpecsUnknown says that writes may have done so too: they overlapped, or
	// were never answered.
	SpecsUnknown bool
	// Hidden is what the source never shows.
	Hidden Need

	logged   bool
	calm     calm
	calls    calls
	settings settings

	services tree.Map[spec.ServiceID, *ServicePast]
	reported tree.Map[spec.TaskID, stateSet]
	// stoppedBeforeSent has the tasks that were told to stop before their node
	// knew of them.
	stoppedBeforeSent tree.Set[spec.TaskID]
}

// Shown is what one event adds to the evidence. Most of it is zero.
type Shown struct {
	// Call has just been made, and Answer has just come.
	Call   *spec.Request
	Answer Answer
	// Accepted is a write, at the moment at which it is seen to take effect.
	Accepted *Call
	Commit   Commit
	// CommitFailed says that an attempt to commit was defeated.
	CommitFailed bool
	Message      *spec.Message
	Crash        *spec.Crash

	Barrier spec.Barrier
	// Promised is, at a barrier, the highest revision that a reply told of
	// before the log had reached it.
	Promised spec.Revision

	// Disturbed says that the cluster was changed from outside, so that what
	// its loops do next need not be the answer to an earlier change.
	Disturbed bool
	// Interrupts says that the leader is being stopped, or that a commit failed.
	Interrupts bool
}

// Settled reports whether all work that was due has been done.
func (s *Shown) Settled() bool { return s.Barrier == spec.Settled || s.Barrier == spec.Converged }

// New is the evidence before the first event.
func New() Evidence {
	empty := &store.Store{}
	return Evidence{Store: empty, Hello: &spec.Hello{}, Rest: Rest{Store: empty}}
}

// Ignores reports whether an event shows nothing: a line of the system's own
// logging or, where each commit is seen, a call that only lets loops work.
func (e *Evidence) Ignores(event *spec.Event) bool {
	return event.Log != nil || event.Call != nil && e.logged && letsLoopsWork(event.Call.Op)
}

// Observe takes in an event, and says what it shows. Once that has been judged,
// [Evidence.Conclude] must follow.
func (e *Evidence) Observe(event *spec.Event, shown *Shown) {
	e.Tick++
	switch {
	case event.Hello != nil:
		e.Hello, e.logged = new(*event.Hello), event.Hello.Can(spec.Log)
		e.Hidden = HiddenBy(e.Hello)
	case event.Call != nil:
		e.call(event.Call, shown)
	case event.Reply != nil:
		e.reply(event.Reply, shown)
	case event.Commit != nil:
		e.logEntry(event.Commit, shown)
	case event.Snapshot != nil:
		e.snapshot(event.Snapshot, shown)
	case event.Message != nil:
		shown.Message = event.Message
	case event.Barrier != "":
		// The calls whose replies were lost are over.
		shown.Barrier, shown.Promised = event.Barrier, e.calls.promised
		e.calls = calls{height: e.calls.height}
		e.RetryPending = e.RetryPending && event.Barrier != spec.Converged
		e.Probing = e.Probing || event.Barrier == spec.Probing
	case event.Crash != nil:
		shown.Crash = event.Crash
	}
}

// Conclude lets go of what only the judging of the last event needed.
func (e *Evidence) Conclude(shown *Shown) {
	switch {
	case shown.Answer.Call != nil:
		e.answered(shown)
	case shown.Settled():
		e.settle(shown.Barrier)
	case shown.Commit.Source == Listed:
		e.afterSnapshot()
	}
}

func (e *Evidence) reset(req *spec.Request) {
	fresh := New()
	fresh.Hello, fresh.logged, fresh.Hidden, fresh.Config = e.Hello, e.logged, e.Hidden, req.Cluster
	*e = fresh
	if len(req.Objects) > 0 {
		e.load(req.Objects)
	}
}

// Resets reports whether the event begins a new cluster.
func (s *Shown) Resets() bool { return s.Call != nil && s.Call.Op == spec.OpReset }
