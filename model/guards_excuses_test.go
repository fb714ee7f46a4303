package model_test

import (
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// restartAfterDrain starts a task at once, whose predecessor failed on a node
// that was then drained.
func restartAfterDrain(meanwhile func(*history)) func(*history) {
	return func(h *history) {
		h.deploy("n1 n2")
		h.end("web.1", failed)
		h.availability("n1", spec.Drain)
		meanwhile(h)
		h.place("web.1'", "n2", running)
	}
}

var excuses = []excuse{
	{
		"a loop gives out a subnet in which an older task has just got an address", spec.RuleAddrSubnetReuse, "task-came-lately",
		func(h *history) {
			h.newOnFront()
			h.update("web", on(""))
			h.tell("web.1", shutdown)
			h.remove("network:front")
			h.allocate("web.1", "front=10.1.0.3")
			h.network("back", "10.1.0.0/24")
		},
	},
	{"a loop orphans a container just as its node is back", spec.RuleAddrContainers, "node-changed", func(h *history) {
		h.can(spec.Containers)
		h.container()
		h.lose("n1")
		h.join("n1")
		h.orphan("shell")
	}},
	{"a port comes from one of two overlapping writes", spec.RulePortsRange, "specs-unknown", withoutLog(func(h *history) {
		h.lacks(spec.AreaAddr)
		h.race(newService("web", publish("80:80")), newService("api"))
		h.serve("web", "80:80")
	})},
	{"a fresh stream leaves out a secret that was deleted", spec.RuleAssignResync, "held-or-absent", func(h *history) {
		h.files("n1", mounts("secret:db"))
		h.connect("n1", "+secret:db +task:web.1")
		h.update("web", mounts(""))
		h.remove("secret:db")
		h.settle()
		h.connect("n1", "+task:web.1")
	}},
	{"a global job's task completes after its node was lost", spec.RuleJobsProgress, "slot-may-be-spent", func(h *history) {
		h.join("n1")
		h.create("job", globalJob)
		h.work("job.n1", "n1")
		h.lose("n1")
		h.tell("job.n1", shutdown)
		h.join("n1")
		h.report("job.n1", exited)
		h.converge()
	}},
	{"a task from before a write goes to a failing node", spec.RuleTasksFailingNode, "count-unsure", func(h *history) {
		h.join("n1", "n2")
		h.create("web", replicas(2), restart(spec.RestartPolicy{Condition: spec.RestartAny, Delay: new(time.Duration(0))}))
		h.pend("web.2")
		h.update("web", labelled)
		h.availability("n2", spec.Pause)
		for i := range 5 {
			id := "web.1" + strings.Repeat("'", i)
			h.run(id, "n1")
			h.end(id, failed)
		}
		h.settle()
		h.availability("n2", spec.Active)
		h.settle()
		h.schedule("web.2", "n1")
		h.settle()
	}},
	{"a task that was told to stop is rejected", spec.RulePlacementKept, "not-working", func(h *history) {
		h.deploy("n1")
		h.retire("web.1")
		h.reject("web.1")
	}},
	{"a volume is withdrawn from a node that is gone", spec.RuleMountsPublished, "node-away", func(h *history) {
		h.mounted(spec.SingleNode)
		h.remove("node:n1")
		h.stage("data", "n1", spec.PendingNodeUnpublish)
	}},
	{"a task is sent while the controller writes its volume", spec.RuleMountsPublished, "controller-overruled", func(h *history) {
		h.mounted(spec.SingleNode)
		h.call(spec.Request{Op: spec.OpPublish, Object: "data"})
		h.rewrite("volume:data", func(o spec.Object) { o.Volume.Publications = nil })
		h.connect("n1", "+task:web.1")
	}},
	{"the node of a job's failed task is then drained", spec.RuleJobsDelay, "node-drained", func(h *history) {
		h.startJob(job(1, 1))
		h.end("job.0", failed)
		h.availability("n1", spec.Drain)
		h.make("job.0'", exited)
	}},
	{"a new leader finds a job's failed task", spec.RuleJobsDelay, "interrupted", func(h *history) {
		h.startJob(job(1, 1))
		h.changeLeader()
		h.end("job.0", failed)
		h.make("job.0'", exited)
	}},
	{"a new leader has rested before it restarts a job's task", spec.RuleJobsDelay, "interrupted", func(h *history) {
		h.startJob(job(1, 1))
		h.end("job.0", failed)
		h.changeLeader()
		h.settle()
		h.make("job.0'", exited)
	}},
	{"a deleted task's node was down at the last rest", spec.RuleSlotsStopBeforeDelete, "node-was-down", func(h *history) {
		h.deploy("n1")
		h.lose("n1")
		h.settle()
		h.join("n1")
		h.erase("task:web.1")
	}},
	{"or has been down since", spec.RuleSlotsStopBeforeDelete, "node-was-down", func(h *history) {
		h.deploy("n1")
		h.lose("n1")
		h.join("n1")
		h.erase("task:web.1")
	}},
	{"an engine hides the endpoint of the second task in a slot", spec.RuleSlotsOverlap, "endpoint-unseen", func(h *history) {
		h.onEngine()
		h.pausedStartFirst()
		h.unseen("web.1'", running)
		h.converge()
	}},
	{"an engine replaces a task whose endpoint spec went from empty to absent", spec.RuleUpdateMinimal, "arguable-difference",
		func(h *history) {
			h.onEngine()
			h.deploy("n1")
			h.update("web", noEndpoint)
			h.begin("web.1")
		},
	},
	{"a failed task's node is then drained", spec.RuleTasksRestart, "node-drained", restartAfterDrain(func(*history) {})},
	{"and a new leader answers it", spec.RuleTasksDelay, "node-drained", restartAfterDrain((*history).changeLeader)},
	{"an update refills a slot that its policy had spent", spec.RuleTasksRestart, "other-cause", func(h *history) {
		h.deploy("n1", noRestarts)
		h.end("web.1", exited)
		h.update("web", labelled)
		h.make("web.1'", ready)
	}},
	{"a restart is made from the spec that has just been replaced", spec.RuleTasksRestart, "older-state", func(h *history) {
		h.deploy("n1")
		h.end("web.1", failed)
		h.update("web", image("v2"))
		h.make("web.1'", ready, image("v1"))
	}},
	{"an update with a lane for each slot goes on after a failure", spec.RuleUpdateFailureAction, "one-more-per-lane",
		func(h *history) {
			h.roll("n1 n1", failing(spec.UpdateConfig{}))
			h.botch("web.1")
			h.begin("web.2")
		},
	},
	{"an updater reaches a node that has just been paused", spec.RuleUpdateMinimal, "older-state", func(h *history) {
		h.deployGlobal("n1")
		h.update("agent", image("v2"))
		h.availability("n1", spec.Pause)
		h.make("agent.n1'", ready)
	}},
	{"a drained node is away for a moment", spec.RuleTasksHandover, "older-state", func(h *history) {
		h.drains()
		h.lose("n1")
		h.join("n1")
		h.tell("web.1'", running)
	}},
	{"a task is told to stop before its drained node is sent it", spec.RuleTasksHandover, "older-state", func(h *history) {
		h.join("n1", "n2")
		h.create("web", replicas(1))
		h.pend("web.1")
		h.settle()
		h.availability("n1", spec.Drain)
		h.rewrite("task:web.1", func(o spec.Object) {
			o.Task.State, o.Task.Node, o.Task.Desired = spec.TaskAssigned, "n1", shutdown
		})
		h.place("web.1'", "n2", running)
	}},
	{"a report comes while a failed commit is still to be retried", spec.RuleTasksReported, "report-lost", func(h *history) {
		h.deploy("n1")
		h.failNext()
		h.failed(0)
		h.accept(reportBy("n1", "web.1", failed))
		h.settle()
	}},
	{"a stopped task goes where its host port is taken", spec.RuleTasksScheduled, "told-to-stop", func(h *history) {
		h.join("n1")
		h.create("web", publish("80:80/host"), replicas(2))
		h.serve("web", "80:80/host")
		h.run("web.1", "n1")
		h.pend("web.2")
		h.retire("web.2")
		h.schedule("web.2", "n1")
	}},
	{"the control plane rejects a task just as its agent does", spec.RuleTasksError, "may-be-own-word", func(h *history) {
		h.can(spec.StatusMessages)
		h.zones()
		h.deploy("n1", inZoneA)
		h.label("n1", "zone=c")
		req := reportBy("n1", "web.1", spec.TaskRejected)
		req.Error = "no such image"
		h.accept(req)
		h.rewrite("task:web.1", func(o spec.Object) { o.Task.State, o.Task.Error = spec.TaskRejected, "node does not suit" })
	}},
	{"a new leader chooses a failing node", spec.RuleTasksFailingNode, "count-unsure", func(h *history) {
		next := h.keepsFailing()
		h.changeLeader()
		h.schedule(next, "n1")
		h.settle()
	}},
	{"the chosen node has changed since", spec.RuleTasksSpread, "older-state", func(h *history) {
		h.join("n2")
		h.deploy("n1")
		h.update("web", replicas(2))
		h.place("web.2", "n1", running)
		h.label("n1", "a=b")
		h.settle()
	}},
	{"the other node has only just got room", spec.RuleTasksSpread, "older-state", func(h *history) {
		h.size("n1", 2<<30)
		h.size("n2", 1<<30)
		h.create("api", replicas(1), reserving(1<<30), noRestarts)
		h.run("api.1", "n2")
		h.deploy("n1", reserving(1<<30))
		h.update("web", replicas(2))
		h.place("web.2", "n1", running)
		h.end("api.1", exited)
		h.settle()
	}},
	{"a node gets tasks of two specs", spec.RuleTasksSpread, "older-state", func(h *history) {
		h.join("n1", "n2")
		h.settle()
		h.create("web", replicas(1))
		h.place("web.1", "n1", running)
		h.update("web", image("v2"), replicas(2))
		h.place("web.2", "n1", running)
		h.settle()
	}},
}
