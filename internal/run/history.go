package run

import (
	"context"
	"slices"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// history puts events in the order that [spec.Event] describes, and judges
// them. A commit belongs before the first reply that can have seen it, but is
// learned only when the log is read, so calls and replies wait until then.
type history struct {
	opts  Options
	judge *Judge
	// interrupted lets Ctrl-C cut a long list of notices short.
	interrupted func() bool
	// noticed is told of each commit and message once it is judged.
	noticed func(spec.Notice)

	// step is the index of the step being taken.
	step    int
	waiting []stepEvent
	digest  digester
	// revision is that of the last commit judged.
	revision spec.Revision

	events     []spec.Event
	violations []Violation
}

type stepEvent struct {
	spec.Event
	step int
}

func newHistory(ctx context.Context, opts Options, noticed func(spec.Notice)) *history {
	tolerate := opts.Tolerate
	if opts.Endless {
		tolerate = func(model.Violation) bool { return true }
	}
	return &history{
		opts: opts, judge: NewJudge(tolerate), noticed: noticed, step: -1,
		interrupted: func() bool { return ctx.Err() != nil },
		events:      make([]spec.Event, 0, 512),
	}
}

func (h *history) add(e spec.Event) { h.waiting = append(h.waiting, stepEvent{e, h.step}) }

// merge judges the waiting events with the notices among them. The last event
// is the reply that carried the notices.
func (h *history) merge(notices []spec.Notice) {
	for i, e := range h.waiting {
		if e.Reply != nil {
			n := len(notices)
			if i < len(h.waiting)-1 {
				n = seenBy(e.Reply, notices)
			}
			for _, notice := range notices[:n] {
				h.judgeNotice(h.digest.notice(notice), e.step)
			}
			notices = notices[n:]
		}
		h.enter(e.Event, e.step)
	}
	h.clearWaiting()
}

func (h *history) clearWaiting() {
	clear(h.waiting)
	h.waiting = h.waiting[:0]
}

// seenBy counts the notices up to the last commit that a reply includes. A
// failed commit has no revision, and is included by the call that it refused.
func seenBy(reply *spec.Reply, notices []spec.Notice) int {
	seen := 0
	for i, notice := range notices {
		switch c := notice.Commit; {
		case c == nil:
		case c.Failed:
			if c.Cause == reply.ID {
				seen = i + 1
			}
		case c.Revision > reply.Revision:
			return seen
		default:
			seen = i + 1
		}
	}
	return seen
}

// abandon judges the waiting events although the log will not be read again.
// A reply that rests on unknown commits is left out, as if it had been lost.
func (h *history) abandon() {
	for _, e := range h.waiting {
		if e.Reply == nil || e.Reply.Revision <= h.revision && e.Reply.Code != spec.Unavailable {
			h.enter(e.Event, e.step)
		}
	}
}

// failedAt is the step of the last call made.
func (h *history) failedAt() int {
	if n := len(h.waiting); n > 0 {
		return h.waiting[n-1].step
	}
	return h.step
}

func (h *history) judgeNotice(n spec.Notice, step int) {
	if n.Commit != nil {
		h.revision = max(h.revision, n.Commit.Revision)
	}
	h.enter(spec.Event{Commit: n.Commit, Message: n.Message, Log: n.Log}, step)
	if n.Log == nil && !h.interrupted() {
		h.noticed(n)
	}
}

// enter makes an event part of the history, unless a violation or the user has
// ended it.
func (h *history) enter(e spec.Event, step int) {
	if h.judge.Done() || h.interrupted() {
		return
	}
	if h.opts.Record != nil {
		h.opts.Record(e)
	}
	if !h.opts.Endless {
		h.events = append(h.events, e)
	}
	for _, v := range h.judge.Add(e) {
		h.keep(Violation{Violation: v, Step: step, Event: h.judge.Judged - 1})
	}
}

// violate reports what the history alone does not show.
func (h *history) violate(v Violation) {
	v.Event = h.judge.Judged - 1
	h.judge.stopFor(v.Violation)
	h.keep(v)
}

func (h *history) keep(v Violation) {
	if h.opts.Violated != nil {
		h.opts.Violated(v)
	}
	if !h.opts.Endless {
		h.violations = append(h.violations, v)
	}
}

// lastEventOf finds the last call or reply of some requests.
func (h *history) lastEventOf(requests []spec.RequestID) int {
	for i, e := range slices.Backward(h.events) {
		if e.Call != nil && slices.Contains(requests, e.Call.ID) || e.Reply != nil && slices.Contains(requests, e.Reply.ID) {
			return i
		}
	}
	return len(h.events) - 1
}

// mark judges an event of the tester's own, right after the log was read. Only
// reads can be waiting then, and they are judged as far as the log is known.
func (h *history) mark(e spec.Event) {
	h.abandon()
	h.clearWaiting()
	h.enter(e, h.step)
}
