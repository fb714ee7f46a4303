package linearizability

import (
	"cmp"
	"maps"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// windowSize keeps porcupine's memory, which is quadratic, small.
const windowSize = 512

// window collects ranked operations for porcupine. An order breaks with real
// time only if some operation ranks below the highest that ended before it
// began. Each brings that one along, so windows can be cut anywhere.
type window struct {
	ops []*ranked
	// confirmed is how many of ops have been checked, and stay only to be shown.
	confirmed int
	// last is the highest in rank so far.
	last *ranked
}

// byRank orders by revision, then writes before reads, then by time of call.
// An operation that has no place comes last.
func byRank(a, b *ranked) int {
	key := func(op *ranked) uint64 {
		switch {
		case op.place == nil:
			return 1 << 63
		case op.wrote:
			return 2 * uint64(op.place.cluster.Revision())
		}
		return 2*uint64(op.place.cluster.Revision()) + 1
	}
	return cmp.Or(cmp.Compare(key(a), key(b)), cmp.Compare(a.start, b.start))
}

func inOrder(ops map[spec.RequestID]*ranked) []*ranked {
	return slices.SortedFunc(maps.Values(ops), byRank)
}

func (w *window) add(op *ranked) {
	w.ops = append(w.ops, op)
	if w.last == nil || byRank(op, w.last) > 0 {
		w.last = op
	}
}

func (w *window) full() bool { return len(w.ops)-w.confirmed >= windowSize }

// confirm has porcupine check the new operations against real time, and
// returns one that is out of order.
func (w *window) confirm() *ranked {
	fresh := w.ops[w.confirmed:]
	ops := slices.Clone(fresh)
	for _, op := range fresh {
		if op.follows != nil {
			ops = append(ops, op.follows)
		}
	}
	if !porcupine.CheckOperations(inRankOrder(ops)) {
		op := fresh[slices.IndexFunc(fresh, func(op *ranked) bool { return op.follows != nil && byRank(op, op.follows) < 0 })]
		op.flaw = &violation{op.operation, op.follows.operation, "the log has them the other way round"}
		return op
	}
	for _, op := range fresh {
		op.follows = nil // Or each would keep all before it alive.
	}
	w.ops = slices.Delete(w.ops, 0, max(len(w.ops)-pageSize, 0))
	w.confirmed = len(w.ops)
	return nil
}

// inRankOrder is a model that takes the operations in the order of their ranks
// and in no other. Its state is how many it has taken.
func inRankOrder(ops []*ranked) (porcupine.Model, []porcupine.Operation) {
	slices.SortFunc(ops, byRank)
	ops = slices.Compact(ops)
	history := make([]porcupine.Operation, len(ops))
	for i, op := range ops {
		history[i] = porcupine.Operation{Input: op.operation, Call: op.start, Return: op.end}
	}
	return porcupine.Model{
		Init: func() any { return 0 },
		Step: func(state, input, _ any) (bool, any) {
			taken := state.(int)
			next := ops[taken]
			if next.operation != input || next.place == nil || next.wrote && next.flaw != nil {
				return false, nil
			}
			return true, taken + 1
		},
		DescribeState: func(state any) string {
			var c model.Cluster
			if taken := state.(int); taken > 0 {
				c = ops[taken-1].place.cluster
			}
			return describeCluster(c)
		},
	}, history
}

// around makes the page for an operation that has a flaw.
func (w *window) around(culprit *ranked, log []*revision) *page {
	end := len(w.ops)
	if i := slices.Index(w.ops, culprit); i >= 0 {
		end = i
	}
	ops := append(slices.Clone(w.ops[max(end-pageSize, 0):end]), culprit)
	rival := culprit.flaw.rival
	for _, rev := range log {
		if rival != nil && (rev.cause == rival || rival.req == nil && rev.at == rival.start) {
			shown := *rival
			shown.end = max(shown.end, rev.at) // It may still be in flight.
			ops = slices.DeleteFunc(ops, func(op *ranked) bool { return op.wrote && op.place == rev })
			ops = append(ops, &ranked{operation: &shown, place: rev, wrote: true})
		}
	}
	p := &page{}
	p.model, p.history = inRankOrder(ops)
	for _, rev := range log {
		if rev.commit != nil && rev.cause == nil {
			p.annotate(rev.at, rev.commit)
		}
	}
	return p
}
