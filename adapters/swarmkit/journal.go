package main

import (
	"bytes"
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"github.com/moby/swarmkit/v2/api"
	"github.com/moby/swarmkit/v2/manager/state"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/swarmspec/swarmspec/spec"
)

var (
	errCommitFailed = status.Error(codes.Unavailable, "the commit was made to fail")
	errNoLeader     = status.Error(codes.Unavailable, "the leader is stopped")
)

// The journal stands in for raft: it is the store's proposer. It also keeps
// the notices that the tester has yet to fetch.
type journal struct {
	epoch      time.Time
	concurrent bool
	unlogged   bool

	mu       sync.Mutex
	revision spec.Revision
	failures uint64
	notices  []spec.Notice
	latest   time.Duration // of the last commit, message or late event
	// A proposer is not given its caller's context, but does run on its
	// caller's goroutine.
	causes      map[goroutine]spec.RequestID
	leaderless  bool
	skip, count uint32
}

func newJournal(concurrent, unlogged bool) *journal {
	return &journal{
		epoch:      time.Now(),
		concurrent: concurrent,
		unlogged:   unlogged,
		causes:     make(map[goroutine]spec.RequestID),
	}
}

// ProposeValue implements [state.Proposer].
func (j *journal) ProposeValue(_ context.Context, actions []api.StoreAction, apply func()) error {
	if j.concurrent {
		// Raft takes a round trip, in which other calls arrive and read. A
		// sleep would never end: the clock stands still between calls.
		for range 4 {
			runtime.Gosched()
		}
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	commit := &spec.Commit{Time: j.now()}
	if len(j.causes) > 0 {
		commit.Cause = j.causes[currentGoroutine()]
	}
	switch {
	case j.leaderless && commit.Cause == 0:
		return errNoLeader
	case j.skip > 0:
		j.skip--
	case j.count > 0:
		j.count--
		j.failures++
		// Raft fails a proposal when its leader has lost the lead. The tester
		// starts the next one: see [spec.Hello.FailureDeposes].
		j.leaderless = true
		commit.Failed = true
		j.note(spec.Notice{Commit: commit})
		return errCommitFailed
	}

	// Under the lock, no reply can carry a revision that disagrees with what
	// its call could read.
	apply()
	j.revision++
	if !j.unlogged {
		commit.Revision, commit.Changes = j.revision, fromActions(actions)
	}
	j.note(spec.Notice{Commit: commit})
	return nil
}

// GetVersion implements [state.Proposer]. Objects get the revision of the
// commit that writes them as their version.
func (j *journal) GetVersion() *api.Version {
	j.mu.Lock()
	defer j.mu.Unlock()
	return &api.Version{Index: uint64(j.revision) + 1}
}

// ChangesBetween implements [state.Proposer]. Only the watch API calls it.
func (*journal) ChangesBetween(_, _ api.Version) ([]state.Change, error) {
	return nil, errors.ErrUnsupported
}

func (j *journal) note(n spec.Notice) {
	j.latest = j.now()
	if n.Commit == nil || !j.unlogged {
		j.notices = append(j.notices, n)
	}
}

func (j *journal) noteActivity() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.latest = j.now()
}

// log notes a line, which is no activity: to ask for lines changes no run.
func (j *journal) log(line *spec.LogLine) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.notices = append(j.notices, spec.Notice{Log: line})
}

// send notes a message, unless the tester has ended its stream.
func (j *journal) send(stream context.Context, m *spec.Message) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if err := stream.Err(); err != nil {
		return err
	}
	j.note(spec.Notice{Message: m})
	return nil
}

// drain hands over the notices so far, and the revision that they end at.
func (j *journal) drain() ([]spec.Notice, spec.Revision) {
	j.mu.Lock()
	defer j.mu.Unlock()
	notices := j.notices
	j.notices = nil
	return notices, j.revision
}

// attribute puts the calling goroutine's commits down to a request, until the
// function that it returns is called.
func (j *journal) attribute(id spec.RequestID) (done func()) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.unlogged && !j.leaderless {
		return func() {}
	}
	g := currentGoroutine()
	j.causes[g] = id
	return func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		delete(j.causes, g)
	}
}

// setLeaderless makes background commits fail, as a deposed leader's do.
func (j *journal) setLeaderless(leaderless bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.leaderless = leaderless
}

func (j *journal) fail(skip, count uint32) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.skip, j.count = skip, count
}

func (j *journal) now() time.Duration { return time.Since(j.epoch) }

func (j *journal) end() spec.Revision {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.revision
}

// attempts counts commits, failed ones included.
func (j *journal) attempts() uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return uint64(j.revision) + j.failures
}

// silence is the time since the last commit, message or late event.
func (j *journal) silence() time.Duration {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.now() - j.latest
}

// A goroutine is known by the number that heads its stack trace.
type goroutine string

func currentGoroutine() goroutine {
	var head [32]byte
	trace := head[len("goroutine "):runtime.Stack(head[:], false)]
	number, _, _ := bytes.Cut(trace, []byte(" "))
	return goroutine(number)
}
