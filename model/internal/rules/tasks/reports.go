package tasks

import (
	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// reports are the agents' words since the last settle. A system may accept one
// first and write it later.
type reports struct {
	accepted tree.Map[spec.TaskID, report]
	// mayBeLost is when something last happened that may lose a report.
	mayBeLost evidence.Tick
}

// losesReports has the calls during which a system may drop what it has not
// written yet.
func losesReports(req *spec.Request) bool {
	return req.Op == spec.OpStop || req.Op == spec.OpStart || req.Op == spec.OpLose ||
		req.Op == spec.OpRemove && req.Kind == spec.KindNode
}

func (r *reports) note(f *lifecycle.Facts) {
	c := f.Answer.Call
	if f.CommitFailed || f.Call != nil && losesReports(f.Call) || c != nil && losesReports(c.Request) {
		r.mayBeLost = f.Tick
	}
	if c == nil || c.Op != spec.OpReport || f.Answer.AheadOfLog || !f.Answer.Accepted() {
		return
	}
	id := spec.TaskID(c.Object)
	own := lists.Every(f.StatesDuring(c), func(s *store.Store) bool {
		t, n := s.Task(id), s.Node(c.Node)
		return t != nil && Assigned(t) && t.Node == c.Node && n != nil && n.State == spec.NodeReady
	})
	if own {
		r.accepted = r.accepted.With(id, report{id, c.State, c.Tick})
	}
}
