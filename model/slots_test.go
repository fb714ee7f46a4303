package model_test

import (
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

var (
	noRestarts = restart(spec.RestartPolicy{})
	startFirst = updateConfig(spec.UpdateConfig{Parallelism: 1, Order: spec.StartFirst})
)

// successor is the ID of the next task in a slot.
func successor(id string) string { return id + "'" }

// restartAfter replaces an ended task, and starts the new one after a delay.
func (h *history) restartAfter(delay time.Duration, id, node string) {
	h.place(successor(id), node, ready)
	h.wait(delay)
	h.start(successor(id))
}

func (h *history) start(id string) {
	h.tell(id, running)
	h.report(id, running)
}

// crashLoop has web.1 and its successors fail, and be replaced, so many times.
func (h *history) crashLoop(times int) (last string) {
	last = "web.1"
	for range times {
		h.end(last, failed)
		h.restartAfter(5*time.Second, last, "n1")
		last = successor(last)
	}
	return last
}

// failAgain has web.1 fail, and after a rest its successor.
func (h *history) failAgain() {
	last := h.crashLoop(1)
	h.settle()
	h.end(last, failed)
	h.place(successor(last), "n1", ready)
}

// pausedStartFirst leaves web.1 running, and its successor assigned.
func (h *history) pausedStartFirst() {
	h.deploy("n1", startFirst)
	h.update("web", image("v2"))
	h.changeLeader()
	h.place("web.1'", "n1", running)
	h.status("web", spec.UpdatePaused)
}

var slotClauses = clauses{
	spec.RuleSlotsCount: {
		{"there are no fewer slots than replicas", func(h *history) {
			h.deploy("n1")
			if h.update("web", replicas(2)); !h.errs() {
				h.run("web.2", "n1")
			}
			h.converge()
		}},
		{"there are no more slots than replicas", func(h *history) {
			h.deploy("n1 n1")
			if h.update("web", replicas(1)); !h.errs() {
				h.drop("web.2")
			}
			h.converge()
		}},
		{"a slot whose task may not be restarted stays filled", func(h *history) {
			h.deploy("n1", noRestarts)
			if h.end("web.1", failed); h.errs() {
				h.run("web.2", "n1")
			}
			h.converge()
		}},
		{"a slot that lost its node and may not be restarted stays filled", func(h *history) {
			h.deploy("n1", noRestarts)
			h.join("n2")
			h.converge()
			h.lose("n1")
			if h.tell("web.1", shutdown); h.errs() {
				h.run("web.2", "n2")
			}
			h.converge()
		}},
		{"a slot that scale-down emptied is not filled", func(h *history) {
			h.deploy("n1 n1", noRestarts)
			h.update("web", replicas(1))
			h.tell("web.2", removed)
			h.glance()
			h.update("web", replicas(2))
			h.report("web.2", shutdown)
			if h.erase("task:web.2"); !h.errs() {
				h.run("web.2'", "n1")
			}
			h.converge()
		}},
	},
	spec.RuleSlotsSingle: {
		{"a slot has one live task", func(h *history) {
			h.roll("n1", startFirst)
			h.alsoBreaks(spec.RuleUpdateFinishes)
			if h.run("web.1'", "n1"); !h.errs() {
				h.stop("web.1")
			}
			h.convergeAs(spec.UpdateCompleted)
		}},
		{"it may have two while a start-first update is paused", func(h *history) {
			h.deploy("n1", startFirst)
			h.update("web", image("v2"))
			h.changeLeader()
			h.place("web.1'", "n1", running)
			if h.status("web", pick(h, spec.UpdateCompleted, spec.UpdatePaused)); h.errs() {
				h.alsoBreaks(spec.RuleUpdateFinishes)
			}
			h.converge()
		}},
		{"it may have two while a start-first update is unschedulable, but not a stop-first one", func(h *history) {
			h.alsoBreaks(spec.RuleUpdateOrder)
			h.deploy("n1", pick(h, labelled, startFirst))
			h.availability("n1", spec.Pause)
			h.update("web", image("v2"))
			h.status("web", spec.Updating)
			h.make("web.1'", running)
			h.allocate("web.1'", "")
			h.converge()
		}},
	},
	spec.RuleSlotsLowest: {
		{"slots count from 1", func(h *history) {
			h.join("n1")
			h.converge()
			h.create("web", replicas(1))
			h.run(pick(h, "web.2", "web.1"), "n1")
		}},
		{"scale-up fills a hole first", func(h *history) {
			h.deploy("n1 n2 n3")
			h.update("web", replicas(2))
			h.drop("web.2")
			h.converge()
			h.update("web", replicas(3))
			h.run(pick(h, "web.4", "web.2'"), "n1")
		}},
		{"the lowest slots may come in any order", func(h *history) {
			h.deploy("n1")
			h.update("web", replicas(3))
			h.run(pick(h, "web.4", "web.3"), "n1")
			h.run("web.2", "n1")
		}},
	},
	spec.RuleSlotsBalance: {
		{"scale-down takes from the node with most copies", func(h *history) {
			h.deploy("n1 n1 n2")
			h.update("web", replicas(2))
			h.drop(pick(h, "web.3", "web.2"))
		}},
		{"all victims are judged together, in however many commits", func(h *history) {
			h.deploy("n1 n1 n2 n2")
			h.update("web", replicas(2))
			h.drop("web.4")
			h.drop(pick(h, "web.3", "web.2"))
		}},
		{"a slot with no node goes first", func(h *history) {
			h.deploy("n1 n1")
			h.availability("n1", spec.Pause)
			h.update("web", replicas(3))
			h.make("web.3", running)
			h.allocate("web.3", "")
			h.converge()
			h.update("web", replicas(2))
			h.tell(pick(h, "web.2", "web.3"), removed)
		}},
		{"a slot with several live tasks goes first", func(h *history) {
			h.deploy("n1 n1", startFirst)
			h.update("web", image("v2"))
			h.changeLeader()
			h.place("web.1'", "n1", running)
			h.status("web", spec.UpdatePaused)
			h.converge()
			if h.update("web", replicas(1)); h.errs() {
				h.tell("web.2", removed)
			} else {
				h.tell("web.1", removed)
				h.tell("web.1'", removed)
			}
		}},
		{"a filled slot with no live task counts on its last node", func(h *history) {
			h.deploy("n1 n1 n2", noRestarts)
			h.end("web.1", exited)
			h.converge()
			h.update("web", replicas(2))
			h.tell(pick(h, "web.3", "web.1"), removed)
		}},
	},
	spec.RuleSlotsPreferRunning: {
		{"the slot that is still starting goes", func(h *history) {
			h.deploy("n1 n2")
			h.update("web", replicas(3))
			h.join("n3")
			h.place("web.3", "n3", running)
			h.settle()
			h.update("web", replicas(2))
			h.tell(pick(h, "web.1", "web.3"), removed)
		}},
		{"it stays only if balance needs it", func(h *history) {
			h.deploy("n1 n1")
			h.update("web", replicas(3))
			h.join("n2")
			h.place("web.3", pick(h, "n1", "n2"), running)
			h.settle()
			h.update("web", replicas(2))
			h.tell("web.2", removed)
		}},
	},
	spec.RuleSlotsHighest: {
		{"the highest slot on a node goes", func(h *history) {
			h.deploy("n1 n1 n2")
			h.update("web", replicas(2))
			h.drop(pick(h, "web.1", "web.2"))
		}},
	},
	spec.RuleSlotsOverlap: {
		{"the old task goes once the up-to-date one runs, though the update is paused", func(h *history) {
			h.pausedStartFirst()
			h.report("web.1'", pick(h, running, spec.TaskStarting))
			h.converge()
		}},
		{"an update back to the old task's spec ends the overlap, absent against empty aside", func(h *history) {
			h.pausedStartFirst()
			if h.errs() {
				h.update("web", image("v1"))
			} else {
				h.update("web", image("v1"), noEndpoint)
			}
			h.changeLeader()
			h.convergeAs(spec.UpdatePaused)
		}},
		{"paused updates do not pile up", func(h *history) {
			h.pausedStartFirst()
			h.update("web", image("v3"))
			h.changeLeader()
			if h.place("web.1''", "n1", running); !h.errs() {
				h.stop("web.1'")
				h.erase("task:web.1'")
			}
			h.convergeAs(spec.UpdatePaused)
		}},
	},
	spec.RuleSlotsStopBeforeDelete: {
		{"only its agent says that a task has shut down", func(h *history) {
			h.deploy("n1")
			h.update("web", replicas(0))
			if h.tell("web.1", removed); !h.errs() {
				h.accept(reportBy("n1", "web.1", shutdown))
			}
			h.rewrite("task:web.1", func(o spec.Object) { o.Task.State = shutdown })
			h.erase("task:web.1")
		}},
		{"a task is deleted only after it has ended", func(h *history) {
			h.deploy("n1")
			h.remove("service:web")
			if h.tell("web.1", removed); !h.errs() {
				h.report("web.1", shutdown)
			}
			h.erase("task:web.1")
		}},
		{"it need not end if it was told to stop before it had a node", func(h *history) {
			h.join("n1")
			h.create("web", replicas(1))
			h.make("web.1", running)
			h.allocate("web.1", "")
			h.remove("service:web")
			if h.excused() {
				h.tell("web.1", removed)
			}
			h.schedule("web.1", "n1")
			h.erase("task:web.1")
		}},
		{"it need not end on a node that is down", func(h *history) {
			h.deploy("n1")
			if h.remove("service:web"); h.excused() {
				h.lose("n1")
			}
			h.erase("task:web.1")
		}},
		{"a node that a new leader has not heard from is still up", func(h *history) {
			h.deploy("n1")
			if h.remove("service:web"); !h.errs() {
				h.stop("web.1")
			}
			h.changeLeader()
			h.nodeState("n1", spec.NodeUnknown)
			h.erase("task:web.1")
		}},
		{"it need not end if its node was never told of it", func(h *history) {
			h.join("n1")
			h.create("agent", global)
			h.make("agent.n1", running)
			if h.allocate("agent.n1", ""); !h.excused() {
				h.schedule("agent.n1", "n1")
			}
			h.remove("service:agent")
			h.erase("task:agent.n1")
		}},
	},
	spec.RuleSlotsCleanup: {
		{"a removed service leaves no tasks", func(h *history) {
			h.deploy("n1")
			h.remove("service:web")
			if h.stop("web.1"); !h.errs() {
				h.erase("task:web.1")
			}
			h.converge()
		}},
		{"its tasks may stay while their node is down", func(h *history) {
			h.deploy("n1")
			h.lose("n1")
			h.remove("service:web")
			h.tell("web.1", removed)
			if h.errs() {
				h.converge()
				h.join("n1")
			}
			h.converge()
		}},
	},
	spec.RuleSlotsHistoryKept: {
		{"trimming stops at the limit", func(h *history) {
			h.deploy("n1")
			h.crashLoop(2)
			h.settle()
			if h.errs() {
				h.erase("task:web.1'")
			}
			h.erase("task:web.1")
		}},
		{"but a slot that was emptied may lose all its history", func(h *history) {
			h.deploy("n1")
			last := h.crashLoop(1)
			if h.settle(); h.excused() {
				h.update("web", replicas(0))
				h.drop(last)
				h.update("web", replicas(1))
				h.run(successor(last), "n1")
			}
			h.erase("task:web.1")
		}},
		{"the task that has just ended goes last", func(h *history) {
			h.deploy("n1")
			h.failAgain()
			h.erase(pick(h, "task:web.1'", "task:web.1"))
		}},
		{"unless start-first may have made it first", func(h *history) {
			h.deploy("n1", pickExcused(h, labelled, startFirst))
			h.failAgain()
			h.erase("task:web.1'")
		}},
	},
	spec.RuleSlotsHistory: {
		{"a slot keeps no more than the limit, the live task counted", func(h *history) {
			h.deploy("n1")
			if h.crashLoop(2); !h.errs() {
				h.erase("task:web.1")
			}
			h.converge()
		}},
		{"with max attempts, it may keep one more than those", func(h *history) {
			h.deploy("n1", restart(spec.RestartPolicy{Condition: spec.RestartAny, MaxAttempts: pick[uint64](h, 0, 2)}))
			h.crashLoop(2)
			h.converge()
		}},
		{"an emptied slot keeps none, but on a node that is down", func(h *history) {
			h.deploy("n1")
			h.update("web", replicas(0))
			if h.tell("web.1", removed); h.errs() {
				h.report("web.1", shutdown)
			} else {
				h.lose("n1")
			}
			h.converge()
		}},
	},
	spec.RuleSlotsGlobal: {
		{"a new node gets a task", func(h *history) {
			h.deployGlobal("n1")
			if h.join("n2"); !h.errs() {
				h.run("agent.n2", "n2")
			}
			h.converge()
		}},
		{"a paused node needs none", func(h *history) {
			h.deployGlobal("n1")
			h.join("n2")
			h.availability("n2", pick(h, spec.Active, spec.Pause))
			h.converge()
		}},
		{"a drained node loses its task, and a paused one does not", func(h *history) {
			h.deployGlobal("n1")
			h.availability("n1", pick(h, spec.Drain, spec.Pause))
			h.converge()
		}},
		{"a node that is down loses its task", func(h *history) {
			h.deployGlobal("n1 n2")
			if h.lose("n1"); !h.errs() {
				h.tell("agent.n1", shutdown)
			}
			h.converge()
		}},
		{"a node that is gone loses its task", func(h *history) {
			h.deployGlobal("n1 n2")
			if h.remove("node:n1"); !h.errs() {
				h.erase("task:agent.n1")
			}
			h.converge()
		}},
		{"a node that comes back gets a task, restart policy permitting", func(h *history) {
			h.alsoBreaks(spec.RuleTasksRestart)
			h.deployGlobal("n1", pick(h, labelled, noRestarts))
			h.lose("n1")
			h.tell("agent.n1", shutdown)
			h.settle()
			h.join("n1")
			h.report("agent.n1", shutdown)
			h.converge()
		}},
	},
}
