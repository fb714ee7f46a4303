package linearizability

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// search has porcupine look for an order of the calls. It knows nothing of the
// log, so its state is a [model.View]: what a client can know of the cluster.
type search struct {
	start    model.View
	ops      []*operation
	inFlight map[spec.RequestID]*operation
	// candidates are the IDs that each lost create may have been given.
	candidates map[*operation][]spec.ID
	// background is only ever drawn on the page.
	background []revision

	// budget is how many steps may be taken, and spent how many were.
	budget, spent int
	// deepest ends the longest order that was found.
	deepest *node
}

// node is a state of the search: all the views that an order leaves possible.
type node struct {
	views  []model.View
	op     *operation
	parent *node
	depth  int
}

func newSearch(hello spec.Hello, budget int) *search {
	return &search{start: model.NewView(hello), budget: budget, inFlight: map[spec.RequestID]*operation{}}
}

func (s *search) add(now int64, e spec.Event) {
	switch {
	case s.tooLong():
	case e.Call != nil && (reads(e.Call) || writes(e.Call)) && s.start.Sees(e.Call.Kind):
		op := &operation{start: now, req: e.Call}
		s.inFlight[e.Call.ID], s.ops = op, append(s.ops, op)
	case e.Reply != nil && s.inFlight[e.Reply.ID] != nil:
		op := s.inFlight[e.Reply.ID]
		op.end, op.reply = now, e.Reply
		delete(s.inFlight, e.Reply.ID)
	case e.Commit != nil && e.Commit.Cause == 0 && !e.Commit.Failed && len(s.background) < longestCall:
		s.background = append(s.background, revision{commit: e.Commit, at: now})
	case e.Barrier != "":
		s.abandon(now)
	}
}

// surcharge is added to each step in a long history. With every state porcupine
// keeps a bit for each call, and 8,192 of those weigh as much as a view.
func (s *search) surcharge() int { return len(s.ops) / 8192 }

// tooLong says that the budget would not do even if every first try were right.
// No more calls are kept then, so a history of any length takes bounded memory.
func (s *search) tooLong() bool { return len(s.ops)*(1+s.surcharge()) > s.budget }

func (s *search) abandon(now int64) {
	for _, op := range s.inFlight {
		op.end = now
	}
	clear(s.inFlight)
}

func (s *search) finish(ctx context.Context, now int64) Result {
	if s.tooLong() {
		reason := fmt.Sprintf("the history has too many calls for a search of %d steps", s.budget)
		return Result{Outcome: Inconclusive, Reason: reason}
	}
	s.abandon(now)
	s.ops = slices.DeleteFunc(s.ops, func(op *operation) bool {
		return op.reply == nil && reads(op.req) || op.reply != nil && !telling(op.reply)
	})
	s.ops = closeLost(s.ops)
	s.candidates = identify(s.ops)

	switch {
	case porcupine.CheckOperations(s.model(ctx), asHistory(s.ops)):
		return Result{Outcome: Linearizable, Calls: len(s.ops)}
	case s.spent > s.budget:
		return s.unfinished(fmt.Sprintf("needs more than %d steps", s.budget))
	case ctx.Err() != nil:
		return s.unfinished("was interrupted")
	}
	return s.explain()
}

func (s *search) unfinished(why string) Result {
	placed := s.deepest.depth
	reason := fmt.Sprintf("the search for an order %s; it had placed %d of %d calls", why, placed, len(s.ops))
	return Result{Outcome: Inconclusive, Calls: placed, Reason: reason}
}

func asHistory(ops []*operation) []porcupine.Operation {
	history := make([]porcupine.Operation, len(ops))
	for i, op := range ops {
		history[i] = porcupine.Operation{Input: op, Call: op.start, Return: op.end}
	}
	return history
}

// model is the specification for porcupine. Once the budget is spent it refuses
// every step, which ends the search quickly.
func (s *search) model(ctx context.Context) porcupine.Model {
	root := &node{views: []model.View{s.start}}
	s.deepest = root
	return porcupine.Model{
		Init: func() any { return root },
		Step: func(state, input, _ any) (bool, any) {
			from := state.(*node)
			s.spent += len(from.views) + s.surcharge()
			if s.spent > s.budget || ctx.Err() != nil {
				return false, nil
			}
			next, _ := s.step(from, input.(*operation))
			if next != nil && next.depth > s.deepest.depth {
				s.deepest = next
			}
			return next != nil, next
		},
		Equal: func(a, b any) bool { return a.(*node).sameViews(b.(*node)) },
		Hash:  func(state any) uint64 { return state.(*node).hash() },
	}
}

func (n *node) sameViews(other *node) bool {
	missing := func(v model.View) bool { return !slices.ContainsFunc(other.views, v.Equal) }
	return len(n.views) == len(other.views) && !slices.ContainsFunc(n.views, missing)
}

func (n *node) hash() (sum uint64) {
	for _, v := range n.views {
		sum += v.Hash()
	}
	return sum
}

// step returns nil, and an objection, if no view lets the operation come next.
func (s *search) step(from *node, op *operation) (next *node, objection string) {
	call := model.Call{Request: op.req, Reply: op.reply, Start: uint64(op.start), End: uint64(op.end), IDs: s.candidates[op]}
	var views []model.View
	if op.reply == nil {
		views = slices.Clone(from.views) // It may have had no effect.
	}
	for _, view := range from.views {
		after, why := view.After(call)
		objection = cmp.Or(objection, why)
		for _, v := range after {
			if !slices.ContainsFunc(views, v.Equal) {
				views = append(views, v)
			}
		}
	}
	if len(views) == 0 {
		return nil, objection
	}
	return &node{views: views, op: op, parent: from, depth: from.depth + 1}, ""
}

// explain takes the longest order that was found. The call that ends first
// among the rest is what stopped it.
func (s *search) explain() Result {
	deepest := s.deepest
	placed := map[*operation]bool{}
	for n := deepest; n != nil; n = n.parent {
		placed[n.op] = true
	}
	rest := slices.DeleteFunc(slices.Clone(s.ops), func(op *operation) bool { return placed[op] })
	v := violation{culprit: slices.MinFunc(rest, func(a, b *operation) int { return cmp.Compare(a.end, b.end) })}
	_, v.objection = s.step(deepest, v.culprit)
	for n, objection := deepest, v.objection; n.parent != nil; n = n.parent {
		fits, why := s.step(n.parent, v.culprit)
		if fits != nil {
			v.rival, v.objection = n.op, objection
			break
		}
		objection = why
	}

	p := &page{misfits: slices.DeleteFunc(rest, func(op *operation) bool { return op.start > v.culprit.end })}
	for n := deepest; n.parent != nil && len(p.order) < pageSize; n = n.parent {
		p.order = append(p.order, stop{n.op, n.views[0].Cluster()})
	}
	slices.Reverse(p.order)
	for _, rev := range s.background {
		p.annotate(rev.at, rev.commit)
	}
	return v.result(deepest.depth+1, p)
}
