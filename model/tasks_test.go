package model_test

import (
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// rewritten writes a running task again, with a slip in the faulty history.
func rewritten(slip func(*spec.Task)) func(*history) {
	return func(h *history) {
		h.deploy("n1")
		h.join("n2")
		h.rewrite("task:web.1", func(o spec.Object) {
			if h.errs() {
				slip(o.Task)
			}
		})
	}
}

// evicted takes web.1's node away, and moves the task only in the near miss.
func evicted(takeAway func(*history)) func(*history) {
	return func(h *history) {
		h.deploy("n1 n2", noRestarts)
		if takeAway(h); !h.errs() {
			h.tell("web.1", shutdown)
		}
		h.converge()
	}
}

// unwrittenReport never stores a report, and has an excuse in the near miss.
func unwrittenReport(excuse func(*history)) func(*history) {
	return func(h *history) {
		h.deploy("n1")
		h.accept(reportBy("n1", "web.1", failed))
		if h.excused() {
			excuse(h)
		}
		h.settle()
	}
}

// ends has the only task end, and be replaced exactly if it is due.
func ends(state spec.TaskState, policy option, due bool) func(*history) {
	return func(h *history) {
		h.deploy("n1", policy)
		h.end("web.1", state)
		h.replacedIf(due, "web.1")
	}
}

// replacedIf does the opposite in the faulty history.
func (h *history) replacedIf(due bool, id string) {
	if h.errs() != due {
		h.restartAfter(5*time.Second, id, "n1")
	} else if due {
		h.alsoBreaks(spec.RuleSlotsCount)
	}
	if id != "web.1" {
		h.erase("task:web.1") // It is past the history limit.
	}
	h.converge()
}

func onFailure(attempts uint64, window time.Duration) option {
	return restart(spec.RestartPolicy{Condition: spec.RestartOnFailure, MaxAttempts: attempts, Window: window})
}

func (h *history) orphan(id string) {
	h.rewrite("task:"+id, func(o spec.Object) { o.Task.State = spec.TaskOrphaned })
}

// awaitsRestart has web.1 fail, and its successor wait out the default delay.
func (h *history) awaitsRestart() {
	h.deploy("n1")
	h.end("web.1", failed)
	h.place("web.1'", "n1", ready)
}

// drains moves web.1 off its node, and leaves its successor waiting.
func (h *history) drains() {
	h.deploy("n1 n2")
	h.availability("n1", spec.Drain)
	h.tell("web.1", shutdown)
	h.place("web.1'", "n2", ready)
}

var taskClauses = clauses{
	spec.RuleTasksMonotonic: {
		{"the observed state never goes back", rewritten(func(t *spec.Task) { t.State = spec.TaskStarting })},
		{"the desired state never goes back", rewritten(func(t *spec.Task) { t.Desired = ready })},
		{"remove is never observed", rewritten(func(t *spec.Task) { t.State = removed })},
		{"the spec never changes", rewritten(func(t *spec.Task) { t.Spec = &spec.TaskSpec{Image: "v2"} })},
		{"the service never changes", rewritten(func(t *spec.Task) { t.Service = "api" })},
		{"the slot never changes", rewritten(func(t *spec.Task) { t.Slot = 2 })},
		{"the node never changes", rewritten(func(t *spec.Task) { t.Node = "n2" })},
		{"a report from another node is refused", func(h *history) {
			h.deploy("n1 n2")
			h.refuse(reportBy("n2", "web.1", failed), pick(h, spec.Accepted, spec.PermissionDenied))
		}},
	},
	spec.RuleTasksReported: {
		{"an accepted report reaches the store", func(h *history) {
			h.deploy("n1")
			h.accept(reportBy("n1", "web.1", failed))
			if !h.errs() {
				h.rewrite("task:web.1", func(o spec.Object) { o.Task.State = failed })
			}
			h.settle()
		}},
		{"a stale report need not", func(h *history) {
			h.deploy("n1")
			h.accept(reportBy("n1", "web.1", pick(h, exited, spec.TaskStarting)))
			h.settle()
		}},
		{"a refused report need not", func(h *history) {
			h.deploy("n1")
			h.refuse(reportBy("n1", "web.1", failed), pickExcused(h, spec.Accepted, spec.Unavailable))
			h.settle()
		}},
		{"a leader change may lose it", unwrittenReport((*history).changeLeader)},
		{"so may the loss of its node", unwrittenReport(func(h *history) { h.lose("n1") })},
		{"so may a failed commit", unwrittenReport(func(h *history) {
			h.failNext()
			h.failed(0)
		})},
	},
	spec.RuleTasksScheduled: {
		{"a task is assigned if a node is active", func(h *history) {
			h.join("n1")
			h.availability("n1", pick(h, spec.Active, spec.Pause))
			h.create("web", replicas(1))
			h.make("web.1", running)
			h.allocate("web.1", "")
			h.converge()
		}},
		{"a task is assigned if a node is free of its named host ports", func(h *history) {
			h.join("n1")
			host := pick(h, ":80/host", "80:80/host")
			h.create("web", publish(host), replicas(2))
			h.serve("web", host)
			h.run("web.1", "n1")
			h.make("web.2", running)
			h.allocate("web.2", "")
			h.converge()
		}},
		{"a task does not stay new in a system that gives no addresses", func(h *history) {
			h.lacks(spec.AreaAddr)
			h.create("web", replicas(1))
			if h.make("web.1", running); !h.errs() {
				h.allocate("web.1", "")
			}
			h.converge()
		}},
		{"a task is not assigned to a node that was paused before the last settle", func(h *history) {
			h.join("n1")
			if h.availability("n1", spec.Pause); h.errs() {
				h.settle()
			}
			h.create("web", replicas(1))
			h.place("web.1", "n1", running)
		}},
		{"a task is not assigned beside one with its host port", func(h *history) {
			h.join("n1", "n2")
			h.create("web", publish("80:80/host"), replicas(2))
			h.serve("web", "80:80/host")
			h.run("web.1", "n1")
			h.run("web.2", pick(h, "n1", "n2"))
		}},
		{"no live task stays on a drained node", evicted(func(h *history) { h.availability("n1", spec.Drain) })},
		{"no live task stays on a node that is down", evicted(func(h *history) { h.lose("n1") })},
		{"no live task stays on a node that is gone", func(h *history) {
			h.deploy("n1 n2", noRestarts)
			if h.remove("node:n1"); !h.errs() {
				h.erase("task:web.1")
			}
			h.converge()
		}},
	},
	spec.RuleTasksHandover: {
		{"a replacement waits for the drained task to stop", func(h *history) {
			if h.drains(); !h.errs() {
				h.report("web.1", shutdown)
			}
			h.start("web.1'")
		}},
		{"or for a minute", func(h *history) {
			h.drains()
			h.wait(pick(h, 59*time.Second, time.Minute))
			h.start("web.1'")
		}},
	},
	spec.RuleTasksAttempts: {
		{"a new spec has all its attempts", func(h *history) {
			h.roll("n1", onFailure(1, 0))
			h.replace("web.1")
			h.status("web", spec.UpdateCompleted)
			h.converge()
			if h.end("web.1'", failed); !h.errs() {
				h.restartAfter(5*time.Second, "web.1'", "n1")
				h.erase("task:web.1")
			}
			h.converge()
		}},
	},
	spec.RuleTasksSpent: {
		{"a new leader leaves a spent slot empty", func(h *history) {
			h.deploy("n1", noRestarts)
			h.end("web.1", failed)
			if h.converge(); h.errs() {
				h.changeLeader()
			} else {
				h.update("web", image("v2"))
			}
			h.make("web.1'", running)
		}},
	},
	spec.RuleTasksDelay: {
		{"a new leader keeps to the delay", func(h *history) {
			h.awaitsRestart()
			h.changeLeader()
			h.wait(pick(h, time.Second, 5*time.Second))
			h.start("web.1'")
		}},
		{"a global task for a node that is back has no delay to keep", func(h *history) {
			if h.deployGlobal("n1"); h.excused() {
				h.lose("n1")
				h.tell("agent.n1", shutdown)
				h.join("n1")
			} else {
				h.end("agent.n1", failed)
			}
			h.make("agent.n1'", ready)
			h.changeLeader()
			h.start("agent.n1'")
		}},
		{"the wait ends with the delay", func(h *history) {
			h.awaitsRestart()
			h.wait(pick(h, 6*time.Second, 4*time.Second))
			h.settle()
		}},
		{"but a new leader may begin it again", func(h *history) {
			if h.awaitsRestart(); h.excused() {
				h.changeLeader()
			}
			h.wait(6 * time.Second)
			h.settle()
		}},
		{"stop-first may wait for an earlier task that is slow to stop", func(h *history) {
			h.roll("n1", startFirst)
			h.run("web.1'", "n1")
			if h.tell("web.1", shutdown); h.errs() {
				h.report("web.1", shutdown)
			}
			h.status("web", spec.UpdateCompleted)
			h.settle()
			h.update("web", image("v3"), updateConfig(spec.UpdateConfig{}))
			h.begin("web.1'")
			h.report("web.1'", shutdown)
			h.wait(time.Second)
			h.settle()
		}},
		{"stop-first does not wait for a task whose node is down", func(h *history) {
			h.join("n2")
			h.roll("n1")
			h.make("web.1'", ready)
			if h.tell("web.1", shutdown); h.errs() {
				h.lose("n1")
			}
			h.wait(10 * time.Second)
			h.settle()
		}},
	},
	spec.RuleTasksOrphaned: {
		{"a task on a ready node is not orphaned", func(h *history) {
			if h.deploy("n1", noRestarts); !h.errs() {
				h.lose("n1")
			}
			h.orphan("web.1")
		}},
		{"unless the node has only just come back", func(h *history) {
			h.deploy("n1", noRestarts)
			h.lose("n1")
			if h.join("n1"); !h.excused() {
				h.settle()
			}
			h.orphan("web.1")
		}},
		{"a task that has ended is not orphaned", func(h *history) {
			if h.deploy("n1", noRestarts); h.errs() {
				h.end("web.1", failed)
			}
			h.lose("n1")
			h.settle()
			h.orphan("web.1")
		}},
		{"a node that is down for days keeps no unended task", func(h *history) {
			h.deploy("n1", noRestarts)
			h.lose("n1")
			if h.tell("web.1", shutdown); !h.errs() {
				h.orphan("web.1")
			}
			h.settle()
			h.wait(72 * time.Hour)
			h.settle()
		}},
		{"but a new leader may count the days anew", func(h *history) {
			h.deploy("n1", noRestarts)
			h.lose("n1")
			h.tell("web.1", shutdown)
			h.settle()
			if h.wait(71 * time.Hour); h.excused() {
				h.changeLeader()
			}
			h.wait(time.Hour)
			h.settle()
		}},
		{"a removed node's task does not stay unended", func(h *history) {
			h.deploy("n1 n2", noRestarts)
			h.remove("node:n1")
			if h.tell("web.1", shutdown); !h.errs() {
				h.orphan("web.1")
			}
			h.converge()
		}},
	},
	spec.RuleTasksRestart: {
		{"with no policy, a task that completes is replaced", ends(exited, labelled, true)},
		{"with condition any, a task that completes is replaced", ends(exited, restart(spec.RestartPolicy{Condition: spec.RestartAny}), true)},
		{"with an empty policy, a task that fails is not", ends(failed, noRestarts, false)},
		{"on failure, a task that fails is replaced", ends(failed, onFailure(0, 0), true)},
		{"on failure, a task that is rejected is replaced", ends(spec.TaskRejected, onFailure(0, 0), true)},
		{"on failure, a task that completes is not", ends(exited, onFailure(0, 0), false)},
		{"a task that loses its node is replaced", func(h *history) {
			h.deploy("n2 n1", onFailure(0, 0))
			h.lose("n2")
			h.tell("web.1", shutdown)
			h.replacedIf(true, "web.1")
		}},
		{"a task is replaced while attempts remain", func(h *history) {
			h.deploy("n1", onFailure(2, 0))
			h.end(h.crashLoop(1), failed)
			h.replacedIf(true, "web.1'")
		}},
		{"a task is not replaced once attempts are spent", func(h *history) {
			h.deploy("n1", onFailure(2, 0))
			h.end(h.crashLoop(2), failed)
			h.replacedIf(false, "web.1''")
		}},
		{"attempts within the window count", func(h *history) {
			h.deploy("n1", onFailure(1, time.Minute))
			h.crashLoop(1)
			h.wait(50 * time.Second)
			h.end("web.1'", failed)
			h.replacedIf(false, "web.1'")
		}},
		{"attempts before the window do not count", func(h *history) {
			h.deploy("n1", onFailure(1, time.Minute))
			h.crashLoop(1)
			h.wait(time.Minute)
			h.end("web.1'", failed)
			h.replacedIf(true, "web.1'")
		}},
		{"any update may reset attempts", func(h *history) {
			h.deploy("n1", onFailure(1, 0))
			if h.crashLoop(1); !h.errs() {
				h.update("web", labelled)
			}
			h.converge()
			h.end("web.1'", failed)
			h.restartAfter(5*time.Second, "web.1'", "n1")
		}},
		{"an update may refill a spent slot", func(h *history) {
			h.deploy("n1", noRestarts)
			if h.end("web.1", exited); h.excused() {
				h.update("web", labelled)
			}
			h.restartAfter(5*time.Second, "web.1", "n1")
			h.converge()
		}},
		{"the replacement is in the same slot", func(h *history) {
			h.deploy("n1")
			h.end("web.1", failed)
			h.wait(5 * time.Second)
			h.run(pick(h, "web.2", "web.1'"), "n1")
			h.converge()
		}},
		{"the replacement has the current spec, and the policy is the old task's", func(h *history) {
			h.deploy("n1")
			h.update("web", image("v2"), noRestarts)
			h.changeLeader()
			h.status("web", spec.UpdatePaused)
			h.converge()
			h.end("web.1", failed)
			h.make("web.1'", ready, image(pick(h, "v1", "v2")))
		}},
		{"the replacement waits 5 s by default", func(h *history) {
			h.deploy("n1")
			h.end("web.1", failed)
			h.restartAfter(pick(h, 4*time.Second, 5*time.Second), "web.1", "n1")
		}},
		{"the replacement waits the policy's delay, even if it is made late", func(h *history) {
			h.deploy("n1", restart(spec.RestartPolicy{Condition: spec.RestartAny, Delay: new(time.Minute)}))
			h.end("web.1", failed)
			h.wait(pick(h, 59*time.Second, time.Minute))
			h.run("web.1'", "n1")
		}},
		{"there is no delay after a drain, but there is after a loss", func(h *history) {
			if h.deploy("n1 n2"); h.errs() {
				h.lose("n1")
			} else {
				h.availability("n1", spec.Drain)
			}
			h.stop("web.1")
			h.restartAfter(0, "web.1", "n2")
		}},
		{"the replacement is told to run in the end", func(h *history) {
			h.alsoBreaks(spec.RuleTasksDelay)
			h.deploy("n1")
			h.end("web.1", failed)
			h.place("web.1'", "n1", ready)
			if h.wait(time.Hour); !h.errs() {
				h.start("web.1'")
			}
			h.converge()
		}},
		{"a global task is replaced only on an active node", func(h *history) {
			h.deployGlobal("n1")
			h.availability("n1", pick(h, spec.Pause, spec.Active))
			h.converge()
			h.end("agent.n1", failed)
			h.make("agent.n1'", ready)
		}},
		{"it may be replaced on an active node that has not been heard from", func(h *history) {
			h.deployGlobal("n1")
			h.availability("n1", pick(h, spec.Pause, spec.Active))
			h.changeLeader()
			h.nodeState("n1", spec.NodeUnknown)
			h.converge()
			h.end("agent.n1", spec.TaskRejected)
			h.make("agent.n1'", ready)
		}},
	},
}
