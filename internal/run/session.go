package run

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/swarmspec/swarmspec/internal/protocol/stdio"
	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/spec"
)

// session makes calls on a system and writes them into a history.
type session struct {
	ctx   context.Context
	sys   spec.System
	hello spec.Hello
	// start is nil unless clients are running.
	start *gate

	// mu puts the calls and replies of concurrent clients in the order of real
	// time. It guards the fields below while clients run.
	mu sync.Mutex
	*history
	lastID spec.RequestID
	// now is the latest time that a reply has given.
	now time.Duration
	// stale says that the system may have committed since the log was read.
	stale bool
	// converged says that nothing was written since a Converged barrier.
	converged bool
	crash     *spec.Crash
	err       error
	// unsent is why the last request could not be made, and the others why no more are.
	unsent Unsendable
	unsure Unsure
	unseen Unseen
}

func newSession(ctx context.Context, sys spec.System, hello spec.Hello, h *history) *session {
	h.add(spec.Event{Hello: &hello})
	return &session{ctx: ctx, sys: sys, hello: hello, history: h}
}

// Hello asks a system what it offers.
func Hello(ctx context.Context, sys spec.System) (spec.Hello, error) {
	reply, err := exchange(ctx, sys, spec.Request{ID: 1, Op: spec.OpHello})
	switch {
	case err != nil:
		return spec.Hello{}, err
	case reply.Hello == nil:
		return spec.Hello{}, &stdio.ProtocolError{Problem: "answered hello without a hello"}
	}
	return *reply.Hello, nil
}

// exchange makes one call, and returns only a reply that is well formed.
func exchange(ctx context.Context, sys spec.System, req spec.Request) (reply spec.Reply, err error) {
	if err := ctx.Err(); err != nil {
		return reply, err
	}
	defer func() {
		if p := recover(); p != nil {
			err = &stdio.CrashError{Reason: wire.Printable(fmt.Sprintf("panicked during %s: %v", req.Op, p)), Stderr: string(debug.Stack())}
		}
	}()
	if reply, err = sys.Call(ctx, req); err != nil {
		return reply, err
	}
	reply.ID = req.ID
	if err = wire.CheckReply(&reply); err == nil {
		err = wire.CheckAnswer(req.Op, req.Kind, &reply)
	}
	if err == nil && (len(reply.Notices) > 0 || reply.More) && !readsLog(req.Op) {
		err = errors.New("only poll, step, settle and advance carry notices")
	}
	if err != nil {
		return reply, &stdio.ProtocolError{Problem: fmt.Sprintf("gave a malformed reply to %s: %v", req.Op, err)}
	}
	return reply, nil
}

func readsLog(op spec.Op) bool {
	return op == spec.OpPoll || op == spec.OpStep || op == spec.OpSettle || op == spec.OpAdvance
}

// recording says how much of a call goes into the history.
type recording int

const (
	callAndReply recording = iota
	callOnly
	unrecorded
)

// unanswered stands in for the reply to a call that was not made or not
// answered.
var unanswered = spec.Reply{Code: spec.Unavailable, Error: "no reply"}

func (s *session) call(req spec.Request) spec.Reply { return s.send(req, callAndReply) }

func (s *session) send(req spec.Request, how recording) spec.Reply {
	s.mu.Lock()
	if s.ended() {
		s.mu.Unlock()
		return unanswered
	}
	s.lastID++
	req.ID = s.lastID
	if req.Op != spec.OpGet && req.Op != spec.OpList {
		s.stale, s.converged = true, false
	}
	if how != unrecorded {
		s.add(spec.Event{Call: s.digest.request(req)})
	}
	s.mu.Unlock()

	s.start.pass()
	reply, err := exchange(s.ctx, s.sys, req)
	if err == nil && reply.More {
		err = s.fetchRest(&reply)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.fail(err)
		return unanswered
	}
	s.now = max(s.now, reply.Time)
	notices := reply.Notices
	reply.Notices, reply.Objects = nil, s.digest.objects(reply.Objects)
	switch how {
	case callOnly:
		return unanswered
	case callAndReply:
		s.add(spec.Event{Reply: &reply})
	}
	if readsLog(req.Op) {
		s.merge(notices)
	}
	return reply
}

// mostParts keeps a target that always has more from filling the tester's memory.
const mostParts = 10_000

// fetchRest polls for the notices that a reply held back. The history gets one
// reply, as if they had all been in it.
func (s *session) fetchRest(reply *spec.Reply) error {
	reply.Notices = slices.Clip(reply.Notices)
	for parts := 1; reply.More; parts++ {
		if parts == mostParts {
			return &stdio.ProtocolError{Problem: fmt.Sprintf("still has more notices after %d replies", parts)}
		}
		s.mu.Lock()
		s.lastID++
		poll := spec.Request{ID: s.lastID, Op: spec.OpPoll}
		s.mu.Unlock()
		part, err := exchange(s.ctx, s.sys, poll)
		if err != nil {
			return err
		}
		if part.Code != spec.Accepted {
			return &stdio.ProtocolError{Problem: fmt.Sprintf("said that it had more notices, and refused poll as %s", part.Code)}
		}
		reply.Notices = append(reply.Notices, part.Notices...)
		reply.More, reply.Time, reply.Revision = part.More, part.Time, part.Revision
	}
	return nil
}

// demand makes a call that a system has no ground to refuse.
func (s *session) demand(req spec.Request) {
	reply := s.call(req)
	s.mu.Lock()
	defer s.mu.Unlock()
	if reply.Code != spec.Accepted && !s.ended() {
		hint := "its hello declares an ability that it does not have"
		if req.Op == spec.OpReset || req.Op == spec.OpSettle {
			hint = "every target must accept " + string(req.Op) + ", whatever it declares"
		}
		s.fail(&stdio.ProtocolError{
			Problem: fmt.Sprintf("refused %s as %s: %.200s", req.Op, reply.Code, wire.Printable(reply.Error)),
			Hint:    hint,
		})
	}
}

// fail notes the first error. Any that is not the tester's or the protocol's
// is a crash.
func (s *session) fail(err error) {
	var protocol *stdio.ProtocolError
	var crash *stdio.CrashError
	switch {
	case s.err != nil || s.crash != nil:
	case s.ctx.Err() != nil:
		s.err = s.ctx.Err()
	case errors.As(err, &s.unsent), errors.As(err, &s.unsure), errors.As(err, &s.unseen):
	case errors.As(err, &protocol), errors.As(err, new(Unreachable)):
		s.err = err
	case errors.As(err, &crash):
		s.crash = &spec.Crash{Reason: crash.Reason, Stderr: crash.Stderr}
	default:
		s.crash = &spec.Crash{Reason: wire.Printable(err.Error())}
	}
}

func (s *session) ended() bool {
	return s.judge.Stopped || s.crash != nil || s.err != nil || s.unsure != "" || s.unseen != ""
}

func (s *session) over() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ended()
}

// close judges what can still be judged of a session that was cut short.
func (s *session) close() {
	s.abandon()
	if s.interrupted() && !s.judge.Stopped {
		// The history may lack its end.
		s.err = s.ctx.Err()
	}
	if s.crash != nil {
		s.enter(spec.Event{Crash: s.crash}, s.failedAt())
	}
}
