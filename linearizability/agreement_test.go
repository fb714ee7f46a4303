package linearizability_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/linearizability"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// freeSearch has porcupine order a history on the same specification as the
// log check, with no places or blame. Its state is the cluster.
// Commits are operations too: each must be the next, and be over by its event.
func freeSearch(events []spec.Event) bool {
	type operation struct {
		req    *spec.Request
		reply  *spec.Reply
		commit *spec.Commit
		began  spec.Revision
		start  int64
		end    int64
	}
	var (
		ops      []*operation
		calls    = map[spec.RequestID]*operation{}
		revision spec.Revision
	)
	for now, e := range events {
		switch {
		case e.Call != nil:
			calls[e.Call.ID] = &operation{req: e.Call, began: revision, start: int64(now)}
		case e.Commit != nil:
			op := calls[e.Commit.Cause]
			if op == nil {
				op = &operation{}
			}
			op.commit, op.end, revision = e.Commit, int64(now), e.Commit.Revision
			ops = append(ops, op)
		case e.Reply != nil:
			op := calls[e.Reply.ID]
			delete(calls, e.Reply.ID)
			if op.reply = e.Reply; op.commit == nil {
				op.end, ops = int64(now), append(ops, op)
			}
		}
	}
	step := func(c model.Cluster, op *operation) (bool, model.Cluster) {
		allowed := func(reply *spec.Reply) bool { return model.Objection(hello, c, op.req, reply, op.began) == "" }
		if op.commit == nil {
			read := op.req.Op == spec.OpGet || op.req.Op == spec.OpList
			// A read cannot see a commit that its own reply does not know of.
			known := c.Revision() <= logEnd(events[:op.end])
			return known && (read || op.reply.Code != spec.Accepted) && allowed(op.reply), c
		}
		written := []spec.Object{op.commit.Changes[0].Object}
		var asked spec.Ref
		if op.req != nil {
			asked = written[0].Ref()
			truthful := op.reply == nil || op.reply.Code == spec.Accepted && (op.req.Op == spec.OpRemove || slices.Equal(op.reply.Objects, written))
			if !truthful || !allowed(&spec.Reply{Objects: written}) {
				return false, c
			}
		}
		after, objection := model.Replay(c, op.commit, asked)
		return objection == "" && op.commit.Revision == c.Revision()+1, after
	}
	history := make([]porcupine.Operation, len(ops))
	for i, op := range ops {
		history[i] = porcupine.Operation{Input: op, Call: op.start, Return: op.end}
	}
	return porcupine.CheckOperations(porcupine.Model{
		Init:  func() any { return model.Cluster{} },
		Step:  func(state, input, _ any) (bool, any) { return step(state.(model.Cluster), input.(*operation)) },
		Equal: func(a, b any) bool { return a.(model.Cluster).Revision() == b.(model.Cluster).Revision() },
	}, history)
}

func logEnd(events []spec.Event) spec.Revision {
	for _, e := range slices.Backward(events) {
		if e.Commit != nil {
			return e.Commit.Revision
		}
	}
	return 0
}

// corrupt changes one thing in a history. The result may still be legal.
func corrupt(events []spec.Event, r *rand.Rand) {
	pick := func(fits func(spec.Event) bool) (at int, ok bool) {
		for _, i := range r.Perm(len(events)) {
			if fits(events[i]) {
				return i, true
			}
		}
		return 0, false
	}
	at, _ := pick(func(e spec.Event) bool { return e.Reply != nil })
	reply := *events[at].Reply
	called, _ := pick(func(e spec.Event) bool { return e.Call != nil && e.Call.ID == reply.ID })
	switch way := r.IntN(4); {
	case way == 0: // The call is made later than it was.
		call := events[called]
		copy(events[called:], events[called+1:at])
		events[at-1] = call
	case way == 1 && len(reply.Objects) > 0: // An object is of another time.
		reply.Objects = slices.Clone(reply.Objects)
		shown := &reply.Objects[r.IntN(len(reply.Objects))]
		other, _ := pick(func(e spec.Event) bool { return e.Commit != nil && e.Commit.Changes[0].Ref() == shown.Ref() })
		*shown = events[other].Commit.Changes[0].Object
	case way == 2 && events[called].Call.Op == spec.OpList && len(reply.Objects) > 0:
		reply.Objects = reply.Objects[1:]
	default:
		codes := []spec.Code{spec.NotFound, spec.AlreadyExists, spec.OutOfSequence, spec.InvalidArgument}
		reply.Code, reply.Objects = codes[r.IntN(len(codes))], nil
	}
	events[at].Reply = &reply
}

func TestTheLogCheckAgreesWithAFreeSearch(t *testing.T) {
	const histories = 2000
	var illegal, illegalWithoutLog int
	for seed := range uint64(histories) {
		events := slices.Collect(simulation{seed: seed, clients: 3, calls: 16, background: 10, lost: 5}.events())
		corrupted := seed%3 > 0
		if corrupted {
			corrupt(events, rand.New(rand.NewPCG(seed, 1)))
		}
		got := linearizability.Check(t.Context(), events, linearizability.Options{})
		require.NotEqual(t, linearizability.Inconclusive, got.Log)
		require.NotEqual(t, linearizability.Inconclusive, got.Search)

		legal := got.Log == linearizability.Linearizable
		require.Equal(t, freeSearch(events), legal, "seed %d: %s", seed, got.Reason)
		require.True(t, legal || corrupted, "seed %d: %s", seed, got.Reason)
		if !legal {
			illegal++
		}
		// Knowing less, the search without a log may miss a fault, but adds none.
		if got.Search == linearizability.Illegal {
			require.False(t, legal, "seed %d: %s", seed, got.Reason)
			illegalWithoutLog++
		}
	}
	t.Logf("%d illegal, %d of them also without the log", illegal, illegalWithoutLog)
	assert.Greater(t, illegal, histories/4)
	assert.Greater(t, illegalWithoutLog, illegal*3/4)
}

func TestLongLegalHistoriesPass(t *testing.T) {
	for seed := range uint64(10) {
		events := slices.Collect(simulation{seed: seed, clients: 32, calls: 2000, background: 5, lost: 2}.events())
		got := linearizability.Check(t.Context(), events, linearizability.Options{})
		require.Equal(t, linearizability.Linearizable, got.Outcome, "seed %d: %s", seed, got.Reason)

		events = slices.Collect(simulation{seed: seed, clients: 8, calls: 200, background: 5, lost: 5}.events())
		got = linearizability.Check(t.Context(), events, linearizability.Options{IgnoreLog: true})
		require.Equal(t, linearizability.Linearizable, got.Outcome, "seed %d: %s", seed, got.Reason)
	}
}
