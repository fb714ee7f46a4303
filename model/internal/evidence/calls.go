package evidence

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// Call is a request in flight.
type Call struct {
	*spec.Request
	Tick Tick
	// Written is the revision of its commit, once the log has shown one.
	Written spec.Revision

	// from is the first state that it can have seen, and failures the count of
	// failed commits at that time.
	from     uint64
	failures int
	// overlaps says that a write was in flight when it was made.
	overlaps bool
}

// Writes reports whether the call is a create, update or remove.
func (c *Call) Writes() bool { return isWrite(c.Op) }

// Reads reports whether the call is a get or list.
func (c *Call) Reads() bool { return c.Op == spec.OpGet || c.Op == spec.OpList }

func isWrite(op spec.Op) bool {
	return op == spec.OpCreate || op == spec.OpUpdate || op == spec.OpRemove
}

func letsLoopsWork(op spec.Op) bool {
	return op == spec.OpSettle || op == spec.OpAdvance || op == spec.OpPoll ||
		op == spec.OpStep || op == spec.OpTouch || op == spec.OpHello
}

// Answer is a reply, and the call that it ends.
type Answer struct {
	Reply *spec.Reply
	// Call is nil for those that only pass time or set the cluster up.
	Call *Call
	// AheadOfLog says that the reply rests on commits that have not been seen.
	// The system may have died before it could send them.
	AheadOfLog bool
	// Logged says that the call's commit, if it had one, has been seen.
	Logged bool
}

// Accepted reports whether the call was not refused.
func (a *Answer) Accepted() bool { return a.Reply.Code == spec.Accepted }

// calls are those in flight, and every state of the store that one of them can
// have seen.
type calls struct {
	pending []*Call
	// states has the store after each commit, from height back to oldest.
	states         *state
	oldest, height uint64
	// lastWrite is when a write was last called or answered.
	lastWrite Tick
	promised  spec.Revision
	// failures counts the commits that were made to fail.
	failures int
}

type state struct {
	*store.Store
	older *state
}

// StatesDuring lists the states that a call in flight can have seen so far,
// newest first. Its reply is right if any of them explains it.
func (e *Evidence) StatesDuring(c *Call) []*store.Store { return e.calls.statesSince(c.from) }

// Overlapped reports whether another write was in flight during a call.
func (e *Evidence) Overlapped(c *Call) bool { return c.overlaps || e.calls.lastWrite > c.Tick }

// CommitMayHaveFailed reports whether one may have been defeated during a call.
func (e *Evidence) CommitMayHaveFailed(c *Call) bool {
	return e.calls.failures > c.failures || e.RetryPending && !e.logged
}

// InFlight reports whether such a call on an object has yet to be answered.
func (e *Evidence) InFlight(op spec.Op, object spec.ID) bool {
	return slices.ContainsFunc(e.calls.pending, func(c *Call) bool { return c.Op == op && c.Object == object })
}

func (e *Evidence) call(req *spec.Request, shown *Shown) {
	shown.Call = req
	if letsLoopsWork(req.Op) {
		e.Stale = !e.logged
		return
	}
	switch req.Op {
	case spec.OpReset:
		e.reset(req)
		return
	case spec.OpStop, spec.OpStart:
		// The old leader's last commits may be shown after the call that stops it.
		e.interrupt(shown)
	case spec.OpJoin:
		e.disturb(shown)
		e.Rest.Joining = e.Rest.Joining.Including(req.Node)
	case spec.OpLose:
		e.disturb(shown)
		e.Rest.Leaving = e.Rest.Leaving.Including(req.Node)
	case spec.OpReport:
		e.calm = busy
		e.noteReport(req)
	case spec.OpConfigure:
		e.noteConfigure(req)
	case spec.OpFail:
		// Without a log, a failed commit cannot be seen.
		e.RetryPending = e.RetryPending || req.Count > 0 && !e.logged
	default:
	}

	c := &e.calls
	if len(c.pending) == 0 {
		c.states, c.oldest = &state{Store: e.Store}, c.height
	}
	overlaps := c.writing()
	if isWrite(req.Op) {
		c.lastWrite = e.Tick
	}
	if !e.logged && (overlaps || isWrite(req.Op) && len(c.pending) > 0) {
		e.SpecsUnknown = true
	}
	c.put(Call{Request: req, Tick: e.Tick, from: c.height, failures: c.failures, overlaps: overlaps})
}

func (e *Evidence) reply(reply *spec.Reply, shown *Shown) {
	e.Now = max(e.Now, reply.Time)
	a := &shown.Answer
	*a = Answer{Reply: reply, Call: e.calls.find(reply.ID), Logged: e.logged}
	switch {
	case a.Call == nil:
	case e.logged && reply.Revision > e.Revision:
		a.AheadOfLog, e.calls.promised = true, max(e.calls.promised, reply.Revision)
	case !e.logged && !e.SpecsUnknown && a.Call.Writes() && a.Accepted():
		e.assume(shown)
	}
}

func (e *Evidence) answered(shown *Shown) {
	a := &shown.Answer
	if a.Call.Writes() {
		e.calls.lastWrite = e.Tick
	}
	if a.Call.Op == spec.OpConfigure && a.Accepted() {
		e.settings.present = a.Call.Settings
	}
	if !e.logged && a.Accepted() && !a.Call.Reads() {
		e.Stale = true
		e.SpecsUnknown = e.SpecsUnknown || a.Call.Writes() && !a.ReturnsObject()
	}
	e.calls.finish(a.Call.ID)
}

func (c *calls) find(id spec.RequestID) *Call {
	return lists.First(c.pending, func(other *Call) bool { return other.ID == id })
}

func (c *calls) others(id spec.RequestID) []*Call {
	if len(c.pending) == 1 && c.pending[0].ID == id {
		return nil
	}
	return lists.Without(c.pending, func(other *Call) bool { return other.ID == id })
}

func (c *calls) put(next Call) { c.pending = append(c.others(next.ID), &next) }

func (c *calls) writing() bool { return slices.ContainsFunc(c.pending, (*Call).Writes) }

// show lets the calls in flight see a new state.
func (c *calls) show(s *store.Store) {
	c.height++
	if len(c.pending) > 0 {
		c.states = &state{s, c.states}
	}
}

func (c *calls) statesSince(from uint64) []*store.Store {
	states, s := make([]*store.Store, c.height-from+1), c.states
	for i := range states {
		states[i], s = s.Store, s.older
	}
	return states
}

func (c *calls) finish(id spec.RequestID) {
	c.pending = c.others(id)
	if len(c.pending) == 0 {
		c.states = nil
		return
	}
	needed := c.height
	for _, other := range c.pending {
		needed = min(needed, other.from)
	}
	// Dropping old states means copying the rest, so it waits until most are old.
	if needed-c.oldest > c.height-needed {
		var kept *state
		for _, s := range slices.Backward(c.statesSince(needed)) {
			kept = &state{s, kept}
		}
		c.states, c.oldest = kept, needed
	}
}
