package model_test

import (
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

func grace(d time.Duration) option { return func(s *spec.ServiceSpec) { s.Task.StopGrace = &d } }

// unless has a restart told to run early, with an excuse only in the near miss.
func unless(given, excuse func(*history), id string) func(*history) {
	return func(h *history) {
		given(h)
		if h.excused() {
			excuse(h)
		}
		h.tell(id, running)
	}
}

func relabel(h *history) { h.update("web", labelled) }

func beginsWeb1(h *history) {
	h.roll("n1")
	h.begin("web.1")
}

// paceClauses are about restarts and updates that meet other changes.
var paceClauses = clauses{
	spec.RuleTasksRestart: {
		{"the delay holds whatever happens to other services", func(h *history) {
			h.deploy("n1")
			h.create("api")
			h.join("n2")
			h.end("web.1", failed)
			h.update("api", labelled)
			h.restartAfter(pick(h, 0, 5*time.Second), "web.1", "n1")
		}},
		{"a write of the service may end it", unless((*history).awaitsRestart, relabel, "web.1'")},
	},
	spec.RuleTasksDelay: {
		{"a write of the service may end a delay under a new leader, too", unless(func(h *history) {
			h.awaitsRestart()
			h.changeLeader()
		}, relabel, "web.1'")},
	},
	spec.RuleTasksHandover: {
		{"a write of the service may end the wait", unless((*history).drains, relabel, "web.1'")},
		{"so may a new leader", unless((*history).drains, (*history).changeLeader, "web.1'")},
		{"so may a moment in which the node was down", unless((*history).drains, func(h *history) {
			h.lose("n1")
			h.join("n1")
		}, "web.1'")},
		{"the new task may be a start-first update's", func(h *history) {
			if h.deploy("n1 n2", startFirst); h.excused() {
				h.update("web", image("v2"))
			}
			h.availability("n1", spec.Drain)
			h.place("web.1'", "n2", running)
		}},
	},
	spec.RuleTasksSpent: {
		{"an update that is still under way may refill the slot", func(h *history) {
			if h.deploy("n1 n1", noRestarts); h.excused() {
				h.update("web", image("v2"))
				h.settle()
			}
			h.end("web.2", failed)
			h.changeLeader()
			h.make("web.2'", running)
		}},
	},
	spec.RuleTasksAttempts: {
		{"scale-down may have emptied the slot", func(h *history) {
			h.roll("n1", onFailure(1, 0))
			h.replace("web.1")
			h.convergeAs(spec.UpdateCompleted)
			if h.end("web.1'", failed); h.excused() {
				h.update("web", replicas(0))
			}
			h.converge()
		}},
	},
	spec.RuleUpdateParallelism: {
		{"an update is judged while other things happen", func(h *history) {
			h.roll("n1 n1")
			pick(h, h.begin, h.replace)("web.1")
			h.join("n2")
			h.create("api")
			h.begin("web.2")
		}},
		{"a node's new label is no cause to replace its global task", func(h *history) {
			h.deployGlobal("n1 n2")
			h.update("agent", image("v2"))
			h.begin("agent.n1")
			if h.errs() {
				h.label("n2", "a=b")
			} else {
				h.availability("n2", spec.Pause)
				h.availability("n2", spec.Active)
			}
			h.begin("agent.n2")
		}},
		{"an automatic rollback keeps to the rollback settings", func(h *history) {
			h.roll("n1 n1 n1", failing(rollsBack), rollbackConfig(spec.UpdateConfig{Parallelism: pick[uint64](h, 1, 2)}))
			h.replace("web.1")
			h.replace("web.2")
			h.settle()
			h.botch("web.3")
			h.rollBack("web")
			h.begin("web.1'")
			h.begin("web.2'")
		}},
		{"a restart takes no lane", func(h *history) {
			h.roll("n1 n1")
			if h.begin("web.1"); h.excused() {
				h.report("web.2", failed)
			}
			h.begin("web.2")
		}},
		{"nor does the last move of an update that the same spec has overtaken", func(h *history) {
			h.roll("n1 n1")
			if h.update("web"); !h.excused() {
				h.settle()
			}
			h.begin("web.1")
			h.begin("web.2")
		}},
		{"a new leader has all its lanes", func(h *history) {
			h.roll("n1 n1")
			if h.begin("web.1"); !h.errs() {
				h.changeLeader()
			}
			h.begin("web.2")
		}},
	},
	spec.RuleUpdateOrder: {
		{"stop-first need not wait for a node that was away", unless(beginsWeb1, func(h *history) {
			h.lose("n1")
			h.join("n1")
		}, "web.1'")},
		{"a new leader need not wait for the whole minute", unless(beginsWeb1, func(h *history) {
			h.changeLeader()
			h.wait(10 * time.Second)
		}, "web.1'")},
	},
	spec.RuleUpdateGrace: {
		{"stop-first waits out a grace period of over a minute", func(h *history) {
			h.roll("n1", grace(5*time.Minute))
			h.begin("web.1")
			h.wait(pick(h, time.Minute, 5*time.Minute))
			h.tell("web.1'", running)
		}},
		{"a new leader waits out the default one", func(h *history) {
			beginsWeb1(h)
			h.changeLeader()
			h.wait(pick(h, 9*time.Second, 10*time.Second))
			h.tell("web.1'", running)
		}},
	},
	spec.RuleUpdateFailureAction: {
		{"a new leader may count the failures from before", func(h *history) {
			h.roll("n1", noRestarts)
			if h.settle(); h.excused() {
				h.botch("web.1")
				h.changeLeader()
				h.settle()
			}
			h.status("web", spec.UpdatePaused)
		}},
	},
	spec.RuleUpdateFinishes: {
		{"an update need not try a slot that it scales away", func(h *history) {
			h.deploy("n1 n1")
			h.update("web", image("v2"), replicas(pickExcused[uint64](h, 2, 1)))
			h.status("web", spec.Updating)
			h.replace("web.1")
			h.status("web", spec.UpdateCompleted)
		}},
		{"an update does not say that it has completed before it has", func(h *history) {
			h.roll("n1 n1")
			if h.replace("web.1"); !h.errs() {
				h.replace("web.2")
			}
			h.status("web", spec.UpdateCompleted)
		}},
		{"unless it is the update to an older spec that has", func(h *history) {
			h.roll("n1")
			if h.excused() {
				h.replace("web.1")
				h.accept(h.rollbackOf("web"))
			}
			h.status("web", pick(h, spec.UpdateCompleted, spec.RollbackCompleted))
		}},
	},
}
