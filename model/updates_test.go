package model_test

import (
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// roll converges on so many replicas, and starts an update to image v2.
func (h *history) roll(nodes string, options ...option) {
	h.deploy(nodes, options...)
	h.update("web", image("v2"))
	h.status("web", spec.Updating)
}

// midRollout changes the settings of an update that has replaced web.1.
func (h *history) midRollout(nodes string, settings option) {
	h.roll(nodes, failing(spec.UpdateConfig{Parallelism: 1, Delay: time.Hour}))
	h.replace("web.1")
	h.settle()
	h.update("web", settings)
	h.status("web", spec.Updating)
}

// begin is the first half of a stop-first replacement.
func (h *history) begin(id string) {
	h.together(func() {
		h.make(successor(id), ready)
		h.tell(id, shutdown)
	})
	h.allocate(successor(id), "")
	h.schedule(successor(id), string(h.stored("task:"+id).Task.Node))
}

// replace is the whole of it.
func (h *history) replace(id string) {
	h.begin(id)
	h.report(id, shutdown)
	h.start(successor(id))
}

// botch is a replacement whose new task fails before it runs.
func (h *history) botch(id string) {
	h.begin(id)
	h.report(id, shutdown)
	h.tell(successor(id), running)
	h.end(successor(id), failed)
}

// failing is an update that restarts nothing, so that only the updater acts.
func failing(c spec.UpdateConfig) option { return both(noRestarts, updateConfig(c)) }

// replacesAfter has web.1 replaced after an update that calls for it only in
// the near miss.
func replacesAfter(harmless, needful option) func(*history) {
	return func(h *history) {
		h.deploy("n1")
		h.update("web", pick(h, harmless, needful))
		h.make("web.1'", ready)
	}
}

// failsAfter has the new task of a lone slot fail once it has run for a time.
func (h *history) failsAfter(d time.Duration, c spec.UpdateConfig) {
	h.roll("n1", failing(c))
	h.replace("web.1")
	h.wait(d)
	h.end("web.1'", failed)
}

func (h *history) convergeAs(state spec.UpdateState) {
	h.status("web", state)
	h.converge()
}

var rollsBack = spec.UpdateConfig{Parallelism: 1, FailureAction: spec.FailureRollback}

func rollbackWith(slip func(*spec.Service)) func(*history) {
	return func(h *history) {
		h.roll("n1", failing(rollsBack))
		h.botch("web.1")
		h.rollBack("web", pick(h, slip, func(*spec.Service) {}))
	}
}

var updateClauses = clauses{
	spec.RuleUpdateMinimal: {
		{"a label replaces no task, and an image does", replacesAfter(labelled, image("v2"))},
		{"replicas replace no task, and a forced update does", replacesAfter(replicas(2), func(s *spec.ServiceSpec) { s.Task.ForceUpdate++ })},
		{"update settings replace no task, and an endpoint spec does", replacesAfter(updateConfig(spec.UpdateConfig{}), dnsrr)},
		{"an identical update replaces no task, and absent against empty may", replacesAfter(publish(""), noEndpoint)},
		{"a global task on a paused node is not replaced", func(h *history) {
			h.deployGlobal("n1 n2")
			h.availability("n1", spec.Pause)
			h.converge()
			h.update("agent", image("v2"))
			h.make(pick(h, "agent.n1'", "agent.n2'"), ready)
		}},
		{"nor is it stopped first, and then replaced", func(h *history) {
			h.deployGlobal("n1 n2")
			h.availability("n1", spec.Pause)
			h.converge()
			h.update("agent", image("v2"))
			id := pickExcused(h, "agent.n1", "agent.n2")
			h.tell(id, shutdown)
			h.make(successor(id), ready)
		}},
		{"an update that resumes a paused one leaves the finished slots alone", func(h *history) {
			h.roll("n1 n1")
			h.replace("web.1")
			h.changeLeader()
			h.convergeAs(spec.UpdatePaused)
			h.update("web", labelled)
			h.make(pick(h, "web.1''", "web.2'"), ready)
		}},
	},
	spec.RuleUpdateParallelism: {
		{"one slot at a time by default, and all in an empty block", func(h *history) {
			if h.excused() {
				h.roll("n1 n1", updateConfig(spec.UpdateConfig{}))
			} else {
				h.roll("n1 n1")
			}
			h.begin("web.1")
			h.begin("web.2")
		}},
		{"no more slots at once than the parallelism", func(h *history) {
			h.roll("n1 n1 n1", updateConfig(spec.UpdateConfig{Parallelism: 2}))
			h.begin("web.3")
			pick(h, h.begin, h.replace)("web.1")
			h.begin("web.2")
		}},
		{"a slot is done only when its new task reports running", func(h *history) {
			h.roll("n1 n1")
			h.begin("web.1")
			h.report("web.1", shutdown)
			h.tell("web.1'", running)
			h.report("web.1'", pick(h, spec.TaskStarting, running))
			h.begin("web.2")
		}},
		{"a slot is done when its new task fails, too", func(h *history) {
			h.roll("n1 n1", failing(spec.UpdateConfig{Parallelism: 1, FailureAction: spec.FailureContinue}))
			pick(h, h.begin, h.botch)("web.1")
			h.begin("web.2")
		}},
		{"stopping the old task starts on a slot", func(h *history) {
			h.roll("n1 n1")
			pick(h, h.stop, h.replace)("web.1")
			h.stop("web.2")
		}},
		{"a lane waits out the delay", func(h *history) {
			h.roll("n1 n1", updateConfig(spec.UpdateConfig{Parallelism: 1, Delay: 10 * time.Second}))
			h.replace("web.1")
			h.wait(pick(h, 9*time.Second, 10*time.Second))
			h.begin("web.2")
		}},
		{"an update during another keeps to its own parallelism", func(h *history) {
			h.midRollout("n1 n1 n1", updateConfig(spec.UpdateConfig{Parallelism: 1}))
			h.settle()
			pick(h, h.begin, h.replace)("web.2")
			h.begin("web.3")
		}},
		{"a requested rollback follows the rollback settings", func(h *history) {
			h.roll("n1 n1", updateConfig(spec.UpdateConfig{}), rollbackConfig(spec.UpdateConfig{Parallelism: pick[uint64](h, 1, 2)}))
			h.replace("web.1")
			h.replace("web.2")
			h.convergeAs(spec.UpdateCompleted)
			h.accept(h.rollbackOf("web"))
			h.begin("web.1'")
			h.begin("web.2'")
		}},
	},
	spec.RuleUpdateRefill: {
		{"a rollback refills the slot that the failed task has spent", func(h *history) {
			h.roll("n1", failing(rollsBack))
			h.botch("web.1")
			if h.rollBack("web"); !h.errs() {
				h.run("web.1''", "n1")
				h.erase("task:web.1")
			}
			h.convergeAs(spec.RollbackCompleted)
		}},
	},
	spec.RuleUpdateSettings: {
		{"a higher parallelism takes effect in mid-rollout", func(h *history) {
			h.midRollout("n1 n1 n1", updateConfig(spec.UpdateConfig{Parallelism: 2}))
			if !h.errs() {
				h.begin("web.2")
			}
			h.settle()
		}},
	},
	spec.RuleUpdateOrder: {
		{"an update during another keeps to its own order", func(h *history) {
			h.midRollout("n1 n1", startFirst)
			h.settle()
			h.place("web.2'", "n1", running)
			h.report("web.2'", pick(h, spec.TaskStarting, running))
			h.stop("web.2")
		}},
		{"stop-first: the new task runs once the old one has ended", func(h *history) {
			h.roll("n1")
			if h.begin("web.1"); !h.errs() {
				h.report("web.1", shutdown)
			}
			h.start("web.1'")
		}},
		{"stop-first: or once the old one has had 60 s", func(h *history) {
			h.roll("n1")
			h.begin("web.1")
			h.wait(pick(h, 59*time.Second, time.Minute))
			h.start("web.1'")
		}},
		{"stop-first: or once the old one has lost its node", func(h *history) {
			h.roll("n1 n2")
			h.tell("web.1", shutdown)
			if h.place("web.1'", "n2", ready); h.excused() {
				h.lose("n1")
			}
			h.start("web.1'")
		}},
		{"stop-first: the new task is not made ready to run beside the old one", func(h *history) {
			if h.roll("n1"); !h.errs() {
				h.stop("web.1")
			}
			h.run("web.1'", "n1")
		}},
		{"start-first: the old task stops once a new one has reported running", func(h *history) {
			h.roll("n1", startFirst)
			h.place("web.1'", "n1", running)
			h.report("web.1'", pick(h, spec.TaskStarting, running))
			h.stop("web.1")
		}},
		{"start-first: a new task that failed does not count, and its successor does", func(h *history) {
			h.roll("n1", updateConfig(spec.UpdateConfig{Order: spec.StartFirst, FailureAction: spec.FailureContinue}))
			h.place("web.1'", "n1", running)
			if h.end("web.1'", failed); !h.errs() {
				h.restartAfter(5*time.Second, "web.1'", "n1")
			}
			h.stop("web.1")
		}},
	},
	spec.RuleUpdateFailureAction: {
		{"a task that ends before running pauses the update by default", func(h *history) {
			h.roll("n1", noRestarts)
			h.botch("web.1")
			h.convergeAs(pick(h, spec.UpdateCompleted, spec.UpdatePaused))
		}},
		{"a pause lasts", func(h *history) {
			h.roll("n1", noRestarts)
			h.botch("web.1")
			h.status("web", spec.UpdatePaused)
			h.convergeAs(pick(h, spec.UpdateCompleted, spec.UpdatePaused))
		}},
		{"a pause lasts under a new leader, too", func(h *history) {
			h.roll("n1", noRestarts)
			h.botch("web.1")
			h.convergeAs(spec.UpdatePaused)
			h.changeLeader()
			h.convergeAs(pick(h, spec.UpdateCompleted, spec.UpdatePaused))
		}},
		{"an update during another pauses when its own task fails", func(h *history) {
			h.midRollout("n1 n1", updateConfig(spec.UpdateConfig{Parallelism: 1}))
			h.settle()
			h.botch("web.2")
			h.convergeAs(pick(h, spec.UpdateCompleted, spec.UpdatePaused))
		}},
		{"a first update is followed though the cluster has only settled", func(h *history) {
			h.join("n1")
			h.create("web", replicas(1), noRestarts)
			h.run("web.1", "n1")
			h.settle()
			h.update("web", image("v2"))
			h.botch("web.1")
			h.convergeAs(pick(h, spec.UpdateCompleted, spec.UpdatePaused))
		}},
		{"an absent monitor period is the system's own", func(h *history) {
			h.hello.Defaults.Monitor = 30 * time.Second
			h.failsAfter(20*time.Second, spec.UpdateConfig{})
			h.convergeAs(pick(h, spec.UpdateCompleted, spec.UpdatePaused))
		}},
		{"a task that ends within the monitor period counts", func(h *history) {
			h.failsAfter(4*time.Second, spec.UpdateConfig{})
			h.convergeAs(pick(h, spec.UpdateCompleted, spec.UpdatePaused))
		}},
		{"a task that ends after it does not", func(h *history) {
			h.failsAfter(pick(h, 21*time.Second, 19*time.Second), spec.UpdateConfig{Monitor: new(20 * time.Second)})
			h.convergeAs(spec.UpdatePaused)
		}},
		{"if the delay is as long as the monitor, a failure up to a second later may count", func(h *history) {
			h.failsAfter(6*time.Second, spec.UpdateConfig{Delay: pick(h, 4*time.Second, 5*time.Second)})
			h.convergeAs(spec.UpdatePaused)
		}},
		{"there is no pause without a failure", func(h *history) {
			h.roll("n1", noRestarts)
			pick(h, h.replace, h.botch)("web.1")
			h.convergeAs(spec.UpdatePaused)
		}},
		{"failures must exceed the ratio, not just reach it", func(h *history) {
			h.roll("n1 n1", failing(spec.UpdateConfig{MaxFailureRatio: 0.5}))
			h.botch("web.1")
			pick(h, h.replace, h.botch)("web.2")
			h.convergeAs(spec.UpdatePaused)
		}},
		{"slots that scale-down drops may be left out of the ratio", func(h *history) {
			h.deploy("n1 n1", failing(spec.UpdateConfig{MaxFailureRatio: 0.5}))
			h.update("web", image("v2"), replicas(pick[uint64](h, 2, 1)))
			h.botch("web.1")
			h.status("web", spec.UpdatePaused)
		}},
		{"an old task that fails does not count", func(h *history) {
			h.roll("n1 n1", noRestarts)
			h.replace("web.1")
			h.end(pick(h, "web.2", "web.1'"), failed)
			h.status("web", spec.UpdatePaused)
		}},
		{"in a requested rollback, rollback means pause", func(h *history) {
			h.roll("n1", noRestarts, rollbackConfig(rollsBack))
			h.replace("web.1")
			h.convergeAs(spec.UpdateCompleted)
			h.accept(h.rollbackOf("web"))
			h.botch("web.1'")
			h.erase("task:web.1")
			h.convergeAs(pick(h, spec.RollbackCompleted, spec.RollbackPaused))
		}},
		{"continue never pauses", func(h *history) {
			h.failsAfter(0, spec.UpdateConfig{FailureAction: spec.FailureContinue})
			h.convergeAs(pick(h, spec.UpdatePaused, spec.UpdateCompleted))
		}},
		{"rollback does not merely pause", func(h *history) {
			if h.failsAfter(0, rollsBack); h.errs() {
				h.convergeAs(spec.UpdatePaused)
			} else {
				h.rollBack("web")
			}
		}},
		{"there is no rollback without a failure", func(h *history) {
			h.roll("n1", failing(rollsBack))
			pick(h, h.replace, h.botch)("web.1")
			h.rollBack("web")
		}},
		{"one more slot per lane may start meanwhile, and no second", func(h *history) {
			h.roll("n1 n1 n1", noRestarts)
			h.botch("web.1")
			if h.replace("web.2"); h.errs() {
				h.replace("web.3")
			}
			h.convergeAs(spec.UpdatePaused)
		}},
		{"a leader change may forget failures", func(h *history) {
			if h.failsAfter(0, spec.UpdateConfig{}); h.excused() {
				h.changeLeader()
			}
			h.convergeAs(spec.UpdateCompleted)
		}},
	},
	spec.RuleUpdateRollback: {
		{"it restores the previous spec", rollbackWith(func(s *spec.Service) { s.Spec.Task.Image = "v0" })},
		{"it leaves none as previous", rollbackWith(func(s *spec.Service) { s.Previous = new(s.Spec) })},
		{"it sets rollback-started", rollbackWith(func(s *spec.Service) { s.Update = spec.Updating })},
		{"it happens only where the failure action asks for it", func(h *history) {
			h.failsAfter(0, pick(h, spec.UpdateConfig{}, rollsBack))
			h.changeLeader()
			h.rollBack("web")
		}},
		{"a rollback does not end as an update", func(h *history) {
			h.failsAfter(0, rollsBack)
			h.rollBack("web")
			h.status("web", pick(h, spec.UpdateCompleted, spec.RollbackCompleted))
		}},
		{"an update does not end as a rollback", func(h *history) {
			if h.failsAfter(0, pick(h, spec.UpdateConfig{}, rollsBack)); !h.errs() {
				h.rollBack("web")
			}
			h.status("web", pick(h, spec.RollbackPaused, spec.RollbackCompleted))
		}},
		{"a failing rollback is paused, never rolled back", func(h *history) {
			h.failsAfter(0, rollsBack)
			h.update("web", image("v3"), rollbackConfig(rollsBack))
			if h.accept(h.rollbackOf("web")); h.errs() {
				h.rollBack("web")
			} else {
				h.status("web", spec.RollbackPaused)
			}
		}},
		{"a failing rollback follows the restored spec's rollback settings", func(h *history) {
			action := pick(h, spec.FailureContinue, spec.FailurePause)
			h.roll("n1", failing(rollsBack), rollbackConfig(spec.UpdateConfig{FailureAction: action}))
			h.botch("web.1")
			h.rollBack("web")
			h.place("web.1''", "n1", running)
			h.settle()
			h.end("web.1''", failed)
			h.status("web", spec.RollbackPaused)
			h.alsoBreaks(spec.RuleUpdateFailureAction)
		}},
	},
	spec.RuleUpdateFinishes: {
		{"the status does not stay updating", func(h *history) {
			h.roll("n1")
			h.replace("web.1")
			h.convergeAs(pick(h, spec.Updating, spec.UpdateCompleted))
		}},
		{"the status does not stay rollback-started", func(h *history) {
			h.roll("n1")
			h.accept(h.rollbackOf("web"))
			h.convergeAs(pick(h, spec.RollbackStarted, spec.RollbackCompleted))
		}},
		{"every live task has the task spec", func(h *history) {
			h.roll("n1 n1")
			if h.replace("web.1"); !h.errs() {
				h.replace("web.2")
			}
			h.convergeAs(spec.UpdateCompleted)
		}},
		{"every live task has the endpoint spec, absent against empty aside", func(h *history) {
			h.deploy("n1")
			h.update("web", pick(h, dnsrr, noEndpoint))
			h.converge()
		}},
		{"a new task is told to run in the end", func(h *history) {
			h.roll("n1")
			h.begin("web.1")
			if h.report("web.1", shutdown); !h.errs() {
				h.start("web.1'")
			}
			h.convergeAs(spec.UpdateCompleted)
		}},
		{"any update resumes a paused one", func(h *history) {
			h.roll("n1 n1", noRestarts)
			h.botch("web.1")
			if h.convergeAs(spec.UpdatePaused); !h.excused() {
				h.update("web", labelled)
			}
			h.converge()
		}},
		{"an update may wait on a task that no node can take", func(h *history) {
			h.roll("n1 n1")
			h.availability("n1", spec.Pause)
			h.stop("web.1")
			h.make("web.1'", running)
			if h.allocate("web.1'", ""); !h.excused() {
				h.availability("n1", spec.Active)
				h.schedule("web.1'", "n1")
				h.report("web.1'", running)
			}
			h.converge()
		}},
		{"a global task on a paused node is updated only when the node comes back", func(h *history) {
			h.deployGlobal("n1")
			h.availability("n1", spec.Pause)
			h.update("agent", image("v2"))
			if h.converge(); !h.excused() {
				h.availability("n1", spec.Active)
			}
			h.converge()
		}},
		{"a paused node excuses no task on another", func(h *history) {
			h.deployGlobal("n1 n2")
			h.availability("n1", spec.Pause)
			if h.update("agent", image("v2")); h.excused() {
				h.replace("agent.n2")
			}
			h.converge()
		}},
	},
}
