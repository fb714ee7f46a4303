package model_test

import (
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// doublesUp has a second replica go to n1, which has the first, while n2 has none.
func doublesUp(before, after func(*history)) func(*history) {
	return func(h *history) {
		h.join("n2")
		if h.deploy("n1"); !h.errs() && before != nil {
			before(h)
			h.settle()
		}
		h.update("web", replicas(2))
		if h.place("web.2", "n1", running); !h.errs() && after != nil {
			after(h)
		}
		h.settle()
	}
}

// keepsFailing has web.1 fail five times on n1, and makes its next task.
func (h *history) keepsFailing() (next string) {
	h.join("n2")
	h.deploy("n1")
	last := h.crashLoop(4)
	h.end(last, failed)
	h.make(successor(last), ready)
	h.allocate(successor(last), "")
	h.settle()
	return successor(last)
}

var spreadClauses = clauses{
	spec.RuleTasksSpread: {
		{"a new task goes to the node with fewest", func(h *history) {
			h.join("n2")
			h.deploy("n1")
			h.update("web", replicas(2))
			h.place("web.2", pick(h, "n1", "n2"), running)
			h.settle()
		}},
		{"so does a restart", func(h *history) {
			h.join("n4")
			h.deploy("n1 n2")
			h.lose("n2")
			h.tell("web.2", shutdown)
			h.place("web.2'", pick(h, "n1", "n4"), ready)
			h.settle()
		}},
		{"a node that takes no task is no rival", doublesUp(func(h *history) { h.availability("n2", spec.Pause) }, nil)},
		{"one that has changed since may not have been one", doublesUp(nil, func(h *history) { h.label("n2", "a=b") })},
		{"one on which the service has failed may be avoided", func(h *history) {
			h.deploy("n1 n2")
			h.end("web.2", failed)
			h.settle()
			h.wait(pickExcused(h, 6*time.Minute, 5*time.Second))
			h.update("web", labelled)
			h.settle()
			h.run("web.2'", "n1")
			h.settle()
		}},
		{"a later task with a volume had no choice", func(h *history) {
			h.join("n1", "n2")
			h.disk("data", spec.SingleNode)
			h.settle()
			h.create("web", replicas(1))
			h.place("web.1", "n1", running)
			if !h.excused() {
				h.update("web", replicas(2))
				h.place("web.2", "n1", running)
			}
			h.update("web", mounting("data", false), replicas(3))
			h.assignWith("web.3", "n1", "data")
			h.settle()
		}},
		{"its task may have ended after the choice", func(h *history) {
			h.deploy("n1 n2")
			h.update("web", replicas(3))
			if h.errs() {
				h.end("web.2", exited)
				h.settle()
			}
			if h.place("web.3", "n1", running); h.excused() {
				h.end("web.2", exited)
			}
			h.settle()
		}},
	},
	spec.RuleTasksFailingNode: {
		{"a node with five failures is avoided", func(h *history) {
			h.schedule(h.keepsFailing(), pick(h, "n1", "n2"))
			h.settle()
		}},
		{"a new leader may not know of them", func(h *history) {
			next := h.keepsFailing()
			if !h.errs() {
				h.changeLeader()
			}
			h.schedule(next, "n1")
			h.settle()
		}},
		{"the other node may have changed since", func(h *history) {
			if h.schedule(h.keepsFailing(), "n1"); h.excused() {
				h.label("n2", "a=b")
			}
			h.settle()
		}},
	},
	spec.RulePlacementSpread: {
		{"a node may have changed since the choice", func(h *history) {
			h.zones()
			h.settle()
			h.create("web", replicas(2), placed(spec.Placement{Spread: []string{"node.labels.zone"}}))
			h.place("web.1", "n1", running)
			if h.place("web.2", "n1", running); h.excused() {
				h.label("n2", "zone=c")
			}
			h.settle()
		}},
	},
}
