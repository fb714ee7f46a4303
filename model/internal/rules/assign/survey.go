package assign

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/plans"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// holding sets what a connected node holds beside what is due to it.
type holding struct {
	node   spec.NodeID
	stream *stream
	tasks  []dueTask
	// needs has one entry for a secret or config whose one copy serves all, and
	// needed each ID that the node may hold one under.
	needs  []plans.Need
	needed map[spec.Ref]bool
	// others is what it holds besides the tasks that are due.
	others []spec.Assignment
}

func (f facts) surveyHoldings() (holdings []*holding) {
	if f.streams.touched.Len() == 0 {
		return nil
	}
	touched := map[spec.NodeID][]spec.TaskID{}
	for t := f.streams.touchedTasks; t != nil; t = t.earlier {
		touched[t.node] = append(touched[t.node], t.id)
	}
	for node := range f.streams.touched.All {
		h := &holding{node: node, stream: f.streams.byNode.Get(node)}
		switch {
		case !h.stream.begun || h.stream.ended:
			continue
		case f.streams.touchedAll.Has(node):
			due := plans.DueTo(f.Store, node)
			h.compareAll(f, due.Tasks)
			h.listNeeds(f, due.Needs)
		default:
			slices.Sort(touched[node])
			h.compareSome(f, slices.Compact(touched[node]))
		}
		holdings = append(holdings, h)
	}
	return holdings
}

func (h *holding) compareSome(f facts, ids []spec.TaskID) {
	for _, id := range ids {
		copied, holds := h.stream.held.Lookup(TaskRef(id))
		if t := f.Task(id); plans.IsDue(t, h.node) {
			h.tasks = append(h.tasks, dueTask{t, copied.Task})
		} else if holds {
			h.others = append(h.others, copied)
		}
	}
}

func (h *holding) compareAll(f facts, tasks []*spec.Task) {
	unmatched := h.stream.held.Len()
	h.tasks = make([]dueTask, len(tasks))
	for i, t := range tasks {
		copied, holds := h.stream.held.Lookup(TaskRef(t.ID))
		if holds {
			unmatched--
		}
		h.tasks[i] = dueTask{t, copied.Task}
	}
	for a := range h.stream.held.All() {
		if len(h.others) == unmatched {
			break
		}
		if a.Ref().Kind != spec.KindTask || !plans.IsDue(f.Task(a.Task.ID), h.node) {
			h.others = append(h.others, a)
		}
	}
}

func (h *holding) listNeeds(f facts, needs []plans.Need) {
	if len(needs) == 0 {
		return
	}
	h.needed = map[spec.Ref]bool{}
	shared := map[spec.Ref]bool{}
	for _, n := range needs {
		if shared[n.Ref] {
			continue
		}
		h.needs, h.needed[n.Ref] = append(h.needs, n), true
		shared[n.Ref] = f.Exists(n.Ref) && plans.DriverOf(f.Store, n.Ref) == ""
		if !shared[n.Ref] && n.Ref.Kind == spec.KindSecret {
			h.needed[n.OwnCopy()] = true
		}
	}
}
