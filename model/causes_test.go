package model_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// needs has a write made in both histories, and its cause only in the near miss.
func needs(given, cause, write func(*history)) func(*history) {
	return func(h *history) {
		given(h)
		if !h.errs() {
			cause(h)
		}
		write(h)
	}
}

func twoReplicas(h *history) { h.deploy("n1 n2") }
func oneAgent(h *history)    { h.deployGlobal("n1") }
func stopsWeb2(h *history)   { h.tell("web.2", shutdown) }

var causeClauses = clauses{
	spec.RuleTasksCause: {
		{"a task is stopped because it has ended", needs(twoReplicas, func(h *history) { h.report("web.2", failed) }, stopsWeb2)},
		{"or because its node is lost", needs(twoReplicas, func(h *history) { h.lose("n2") }, stopsWeb2)},
		{"or was lost since the last rest", func(h *history) {
			twoReplicas(h)
			h.lose("n2")
			if h.join("n2"); h.errs() {
				h.settle()
			}
			stopsWeb2(h)
		}},
		{"or because it is outdated", needs(twoReplicas, func(h *history) { h.update("web", image("v2")) }, stopsWeb2)},
		{"or because its service is gone", needs(twoReplicas, func(h *history) { h.remove("service:web") }, stopsWeb2)},
		{"or because it no longer fits", needs(func(h *history) {
			h.zones()
			h.deploy("n1 n1", inZoneA)
		}, func(h *history) { h.label("n1", "zone=b") }, stopsWeb2)},
		{"a new leader is no cause", func(h *history) {
			twoReplicas(h)
			if h.changeLeader(); !h.errs() {
				h.availability("n2", spec.Drain)
			}
			stopsWeb2(h)
		}},
		{"scale-down drops no more slots than are surplus", func(h *history) {
			h.deploy("n1 n1 n1")
			h.update("web", replicas(pick[uint64](h, 2, 1)))
			h.tell("web.3", removed)
			h.tell("web.2", removed)
		}},
		{"scale-up makes no more tasks than are missing", func(h *history) {
			h.deploy("n1")
			h.changeLeader()
			h.update("web", replicas(pick[uint64](h, 2, 3)))
			h.make("web.2", running)
			h.make("web.3", running)
		}},
		{"a task is made from a spec that its service has had", func(h *history) {
			h.join("n1")
			h.create("web", replicas(1))
			h.make("web.1", running, image(pick(h, "v0", "v1")))
		}},
		{"a node gets one task of a global service", needs(oneAgent,
			func(h *history) { h.end("agent.n1", failed) }, func(h *history) { h.make("agent.n1'", ready) })},
		{"and only if it takes tasks", func(h *history) {
			h.join("n1")
			h.availability("n1", pick(h, spec.Drain, spec.Active))
			h.settle()
			h.create("agent", global)
			h.make("agent.n1", running)
		}},
		{"a paused update replaces nothing", needs(func(h *history) {
			h.roll("n1 n1", noRestarts)
			h.botch("web.1")
			h.convergeAs(spec.UpdatePaused)
		}, func(h *history) { h.update("web", labelled) }, func(h *history) { h.begin("web.2") })},
		{"a job's task is stopped because its run is over", needs(func(h *history) { h.startJob(job(1, 1)) },
			func(h *history) { h.update("job", labelled) }, func(h *history) { h.tell("job.0", removed) })},
		{"a task is marked as running on its agent's word", needs(func(h *history) {
			h.join("n1")
			h.create("web", replicas(1))
			h.place("web.1", "n1", running)
		}, func(h *history) { h.accept(reportBy("n1", "web.1", running)) }, func(h *history) { h.unseen("web.1", running) })},
	},
	spec.RuleSystemCause: {
		{"a node goes down because it was lost", needs(twoReplicas,
			func(h *history) { h.accept(spec.Request{Op: spec.OpLose, Node: "n2"}) },
			func(h *history) { h.nodeState("n2", spec.NodeDown) })},
		{"a node is unknown because the leader is new", needs(twoReplicas,
			(*history).changeLeader, func(h *history) { h.nodeState("n2", spec.NodeUnknown) })},
		{"a node appears because it joined", needs(twoReplicas,
			func(h *history) { h.accept(spec.Request{Op: spec.OpJoin, Node: "n3"}) },
			func(h *history) { h.write(0, spec.Object{Node: &spec.Node{ID: "n3", State: spec.NodeReady}}) })},
		{"its description changes because it joined again", needs(twoReplicas,
			func(h *history) { h.accept(spec.Request{Op: spec.OpJoin, Node: "n2"}) },
			func(h *history) {
				h.rewrite("node:n2", func(o spec.Object) { o.Node.Description = &spec.NodeDescription{Hostname: "b"} })
			})},
		{"it gets an address for a task", func(h *history) {
			h.join("n1", "n2")
			h.front(replicas(1))
			h.run("web.1", "n1", "front=10.1.0.3")
			h.settle()
			h.attach(pick(h, "n2", "n1"), "front=10.1.0.4")
		}},
		{"and a volume for a task", func(h *history) {
			h.join("n1", "n2")
			h.disk("data", spec.MultiNodeWriter)
			h.create("web", replicas(1), mounting("data", false))
			h.assignWith("web.1", "n1", "data")
			h.stage("data", pick[spec.NodeID](h, "n2", "n1"), spec.PendingPublish)
		}},
		{"an endpoint changes because its spec has", func(h *history) {
			h.published("web", "30000:80", "30000:80")
			if h.update("web", publish(":80")); h.errs() {
				h.serve("web", "30000:80")
				h.settle()
			}
			h.serve("web", "30001:80")
		}},
		{"an update begins because the service was written", needs(twoReplicas,
			func(h *history) { h.update("web", image("v2")) }, func(h *history) { h.status("web", spec.Updating) })},
		{"only a call clears its status", func(h *history) {
			h.roll("n1")
			h.replace("web.1")
			h.convergeAs(spec.UpdateCompleted)
			h.status("web", pick(h, spec.NoUpdate, spec.UpdateCompleted))
		}},
		{"a network keeps its VXLAN ID", func(h *history) {
			h.network("front", "10.1.0.0/24")
			ids := pick(h, []uint32{4096}, h.stored("network:front").Network.VXLANs)
			h.rewrite("network:front", func(o spec.Object) { o.Network.VXLANs = ids })
		}},
	},
}

// causesOf gives the causes of each write of a history's last commit.
func causesOf(script func(*history)) map[model.Act][]string {
	h := written(complete(), false, script)
	last := h.events[len(h.events)-1]
	h.events = h.events[:len(h.events)-1]
	causes := map[model.Act][]string{}
	for _, w := range model.Causes(h.judged().state, last.Commit) {
		causes[w.Act] = w.Causes
	}
	return causes
}

func TestCausesSayWhyATaskIsWritten(t *testing.T) {
	assert.Equal(t, map[model.Act][]string{model.Stop: {"n2 was drained"}}, causesOf(func(h *history) {
		twoReplicas(h)
		h.availability("n2", spec.Drain)
		stopsWeb2(h)
	}))
	assert.Equal(t, map[model.Act][]string{model.Make: {"the last task is failed", "the update has reached the slot"}},
		causesOf(func(h *history) {
			h.roll("n1")
			h.settle()
			h.report("web.1", failed)
			h.make("web.1'", ready)
		}))
	assert.Equal(t, map[model.Act][]string{model.Stop: nil}, causesOf(func(h *history) {
		twoReplicas(h)
		stopsWeb2(h)
	}))
}

// late has the cluster rest before a write: a second too long in the faulty history.
func late(given func(*history), allowed time.Duration, write func(*history)) func(*history) {
	return func(h *history) {
		given(h)
		h.settle()
		h.wait(pick(h, allowed+time.Second, allowed))
		write(h)
	}
}

func scalesTo(n uint64) func(*history) {
	return func(h *history) {
		h.deploy("n1 n1")
		h.update("web", replicas(n))
	}
}

func makes(id string) func(*history) { return func(h *history) { h.make(id, running) } }

// react is the time that a system has to react, unless it declares another.
const react = 2 * time.Second

var deadlineClauses = clauses{
	spec.RuleTasksDeadline: {
		{"a missing slot is filled at once", late(scalesTo(3), react, makes("web.3"))},
		{"or as soon as the system has declared", late(func(h *history) {
			h.hello.Defaults.Reaction = time.Minute
			scalesTo(3)(h)
		}, time.Minute, makes("web.3"))},
		{"what is left undone is late, too", late(func(h *history) {
			h.exempt = true // Within the time to react, there is nothing to look at.
			scalesTo(3)(h)
		}, react, (*history).settle)},
		{"a surplus slot is dropped at once", late(scalesTo(1), react, func(h *history) { h.tell("web.2", removed) })},
		{"a new node gets its global task at once", late(func(h *history) {
			oneAgent(h)
			h.join("n2")
		}, react, makes("agent.n2"))},
		{"a job goes on at once", late(func(h *history) {
			h.startJob(job(2, 1))
			h.report("job.0", exited)
		}, react, func(h *history) { h.make("job.1", exited) })},
		{"a pending task that fits is assigned at once", late(func(h *history) {
			scalesTo(3)(h)
			h.pend("web.3")
		}, react, func(h *history) { h.schedule("web.3", "n1") })},
		{"a crash is answered within the restart delay", late(func(h *history) {
			twoReplicas(h)
			h.report("web.2", failed)
		}, 5*time.Second+react, stopsWeb2)},
		{"so is a job's", late(func(h *history) {
			h.startJob(job(1, 1))
			h.report("job.0", failed)
		}, 5*time.Second+react, func(h *history) { h.tell("job.0", shutdown) })},
		{"so is a lost node", late(func(h *history) {
			twoReplicas(h)
			h.lose("n2")
		}, 5*time.Second+react, stopsWeb2)},
		{"the tasks of a removed service are stopped at once", late(func(h *history) {
			twoReplicas(h)
			h.remove("service:web")
		}, react, stopsWeb2)},
	},
	spec.RuleTasksDelay: {
		{"a restart is told to run when its delay is over", func(h *history) {
			h.awaitsRestart()
			h.settle()
			h.wait(pick(h, 6*time.Second, 5*time.Second))
			h.tell("web.1'", running)
		}},
		{"it waits for the old task for a minute at most", func(h *history) {
			h.drains()
			h.settle()
			h.wait(pick(h, 61*time.Second, time.Minute))
			h.tell("web.1'", running)
		}},
	},
	spec.RuleUpdateDeadline: {
		{"a free lane begins on the next slot after the delay", late(func(h *history) {
			h.roll("n1 n1", updateConfig(spec.UpdateConfig{Parallelism: 1, Delay: 10 * time.Second}))
			h.replace("web.1")
		}, 10*time.Second+react, func(h *history) { h.begin("web.2") })},
		{"a parallelism of zero always has a free lane", func(h *history) {
			h.roll("n1 n1", updateConfig(spec.UpdateConfig{Parallelism: pickExcused[uint64](h, 0, 1)}))
			h.begin("web.1")
			h.settle()
			h.wait(3 * time.Second)
			h.settle()
		}},
		{"a slot whose new task failed is tried again after the monitor period", late(func(h *history) {
			h.roll("n1", failing(spec.UpdateConfig{Order: spec.StartFirst, FailureAction: spec.FailureContinue}))
			h.place("web.1'", "n1", running)
			h.end("web.1'", failed)
		}, 5*time.Second+react, func(h *history) { h.make("web.1''", running) })},
		{"an update completes after its monitor period", late(func(h *history) {
			h.roll("n1")
			h.replace("web.1")
		}, 5*time.Second+react, func(h *history) { h.status("web", spec.UpdateCompleted) })},
		{"or after twice its delay and a second", late(func(h *history) {
			h.roll("n1", updateConfig(spec.UpdateConfig{Delay: 10 * time.Second}))
			h.replace("web.1")
		}, 21*time.Second+react, func(h *history) { h.status("web", spec.UpdateCompleted) })},
	},
}

func TestDueListsDeadlinesAndWaits(t *testing.T) {
	due := func(script func(*history)) []model.Owed {
		return model.Due(written(complete(), false, script).judged().state)
	}
	assert.Empty(t, due(twoReplicas))
	assert.Equal(t, []model.Owed{{Object: ref("service:web"), Duty: model.ToFill}}, due(scalesTo(3)))
	assert.Equal(t, []model.Owed{{Object: ref("task:web.1'"), Duty: model.ToStart, Within: 5 * time.Second}}, due((*history).awaitsRestart))

	spent := due(func(h *history) {
		h.deploy("n1", onFailure(1, 0))
		h.end(h.crashLoop(1), failed)
	})
	if assert.Len(t, spent, 1) {
		assert.Equal(t, ref("task:web.1'"), spent[0].Object)
		assert.Equal(t, model.RestartsSpent, spent[0].WaitsFor.Kind)
	}
	assert.Empty(t, due(func(h *history) {
		h.deploy("n1", noRestarts)
		h.end("web.1", exited)
	}), "a task that has completed, and was not to be restarted")
}
