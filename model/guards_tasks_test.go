package model_test

import (
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

var taskOutsiders = []outsider{
	{"a slot whose history limit is unknown", "slots.history", func(h *history) {
		h.events = h.events[:1] // The reset would tell.
		h.deploy("n1", noRestarts)
		h.end("web.1", failed)
		h.converge()
	}},
	{"a slot with one task, in a start-first update that is paused", "slots.overlap", func(h *history) {
		h.deploy("n1", startFirst)
		h.update("web", image("v2"))
		h.changeLeader()
		h.convergeAs(spec.UpdatePaused)
	}},
	{"a task that ends on its agent's word", "slots.stop-before-delete tasks.error", func(h *history) {
		h.can(spec.StatusMessages)
		h.deploy("n1")
		h.end("web.1", failed)
	}},
	{"a global task that is deleted before it is assigned", "slots.stop-before-delete", func(h *history) {
		h.join("n1")
		h.create("agent", global)
		h.pend("agent.n1")
		h.remove("service:agent")
		h.erase("task:agent.n1")
	}},
	{"a task that is deleted from a node that is gone", "slots.stop-before-delete", func(h *history) {
		h.deploy("n1")
		h.remove("node:n1")
		h.erase("task:web.1")
	}},
	{"or down", "slots.stop-before-delete", func(h *history) {
		h.deploy("n1")
		h.lose("n1")
		h.erase("task:web.1")
	}},
	{"or was down before a new leader came", "slots.stop-before-delete", func(h *history) {
		h.deploy("n1")
		h.lose("n1")
		h.settle()
		h.changeLeader()
		h.nodeState("n1", spec.NodeUnknown)
		h.erase("task:web.1")
	}},
	{"scale-down among slots that all run, each on its own node", "slots.prefer-running slots.highest", func(h *history) {
		h.deploy("n1 n2")
		h.update("web", replicas(1))
		h.drop("web.2")
	}},
	{"scale-down of a slot that does not run", "slots.highest", func(h *history) {
		h.join("n1")
		h.create("web", replicas(2))
		h.place("web.1", "n1", running)
		h.run("web.2", "n1")
		h.settle()
		h.update("web", replicas(1))
		h.drop("web.1")
	}},
	{"scale-down that is out of balance", "slots.prefer-running", func(h *history) {
		h.deploy("n1 n1 n2")
		h.update("web", replicas(4))
		h.place("web.4", "n2", running)
		h.join("n3")
		h.update("web", replicas(5))
		h.run("web.5", "n3")
		h.settle()
		h.update("web", replicas(4))
		h.drop("web.5")
		h.alsoBreaks(spec.RuleSlotsBalance)
	}},
	{"a report on a task that is then deleted", "tasks.reported", func(h *history) {
		h.deploy("n1")
		h.update("web", replicas(0))
		h.fromHere()
		h.drop("web.1")
		h.settle()
	}},
	{"a stopped task that never had a node", "tasks.orphaned", func(h *history) {
		h.create("web", replicas(1))
		h.pend("web.1")
		h.retire("web.1")
		h.pend("web.1'")
		h.convergeAs(spec.Updating)
	}},
	{"an orphan in a snapshot, whose node may have been away unseen", "tasks.orphaned", withoutLog(func(h *history) {
		h.deploy("n1")
		h.orphan("web.1")
	})},
	{"a pending task with constraints", "tasks.scheduled", func(h *history) {
		h.create("web", replicas(1), onNode("n1"))
		h.pend("web.1")
		h.converge()
	}},
	{"a new task, where addresses are judged", "tasks.scheduled", func(h *history) {
		h.tiny()
		h.create("web", on("tiny"), replicas(1))
		h.make("web.1", running)
		h.converge()
	}},
	{"a new task of a service whose ports are wrong, where they are not", "tasks.scheduled", func(h *history) {
		h.lacks(spec.AreaAddr)
		h.create("web", publish("80:80"), replicas(1))
		h.make("web.1", running)
		h.converge()
		h.alsoBreaks(spec.RulePortsMatch)
	}},
	{"a restart after a node went down", "tasks.handover", func(h *history) {
		h.deploy("n1 n2")
		h.lose("n1")
		h.tell("web.1", shutdown)
		h.restartAfter(5*time.Second, "web.1", "n2")
	}},
	{"a restart of a task that its drained node was never sent", "tasks.handover", func(h *history) {
		h.join("n1")
		h.create("agent", global)
		h.pend("agent.n1")
		h.settle()
		h.availability("n1", spec.Drain)
		h.tell("agent.n1", shutdown)
		h.availability("n1", spec.Active)
		h.make("agent.n1'", running)
	}},
	{"the start of a task after a drain, which has no delay", "tasks.restart", func(h *history) {
		h.drains()
		h.fromHere()
		h.report("web.1", shutdown)
		h.tell("web.1'", running)
	}},
	{"an ending beside a task that goes on", "tasks.restart", func(h *history) {
		h.pausedStartFirst()
		h.end("web.1'", failed)
		h.fromHere()
		h.converge()
	}},
	{"a new spec's first ending, with no limit on attempts", "tasks.attempts", func(h *history) {
		h.roll("n1")
		h.replace("web.1")
		h.convergeAs(spec.UpdateCompleted)
		h.end("web.1'", failed)
		h.restartAfter(5*time.Second, "web.1'", "n1")
		h.erase("task:web.1")
		h.converge()
	}},
	{"a task with constraints that waits for an address", "placement.progress", func(h *history) {
		h.tiny()
		h.create("web", on("tiny"), onNode("n1"), replicas(1))
		h.make("web.1", running)
		h.converge()
	}},
	{"one that stays on a drained node", "placement.progress", func(h *history) {
		h.deploy("n1", onNode("n1"), noRestarts)
		h.availability("n1", spec.Drain)
		h.fromHere()
		h.converge()
		h.alsoBreaks(spec.RuleTasksScheduled)
	}},
	{"a container's task", "tasks.log-driver", func(h *history) {
		h.can(spec.Containers, spec.ClusterSettings)
		h.configure(spec.Settings{HistoryLimit: 2, LogDriver: "syslog"})
		h.container()
	}},
	{"a task that keeps its log driver, and is deleted", "tasks.log-driver tasks.error", func(h *history) {
		h.can(spec.ClusterSettings, spec.StatusMessages)
		h.logging()
		h.makeLogging("syslog")
		h.fromHere()
		h.allocate("web.1", "")
		h.remove("service:web")
		h.erase("task:web.1")
	}},
	{"a failed task that is written again", "tasks.error slots.stop-before-delete", func(h *history) {
		h.can(spec.StatusMessages)
		failWith("exit 1", "exit 1")(h)
		h.restore()
		h.fromHere()
		t := copyOf(h.stored("task:web.1").Task)
		t.Desired, t.Version = shutdown, t.Version+1
		h.commit(0, spec.Change{Object: spec.Object{Task: t}})
	}},
}

var updateOutsiders = []outsider{
	{"a service that is removed", "update.message", func(h *history) {
		h.can(spec.StatusMessages)
		h.create("web")
		h.remove("service:web")
	}},
	{"an update in which nothing fails", "update.failure-action update.rollback update.refill", func(h *history) {
		h.roll("n1")
		h.replace("web.1")
		h.convergeAs(spec.UpdateCompleted)
	}},
	{"an update with no limit on its lanes", "update.parallelism", func(h *history) {
		h.roll("n1", updateConfig(spec.UpdateConfig{}))
		h.replace("web.1")
	}},
	{"an update that pauses", "update.rollback", func(h *history) {
		h.roll("n1", noRestarts)
		h.botch("web.1")
		h.status("web", spec.UpdatePaused)
	}},
	{"an endpoint that is written while a rollback is paused", "update.rollback", func(h *history) {
		h.roll("n1", noRestarts)
		h.replace("web.1")
		h.convergeAs(spec.UpdateCompleted)
		h.accept(h.rollbackOf("web"))
		h.botch("web.1'")
		h.status("web", spec.RollbackPaused)
		h.fromHere()
		h.serve("web", "")
	}},
	{"a task that an engine need not have replaced", "update.order", func(h *history) {
		h.onEngine()
		h.deploy("n1")
		h.update("web", noEndpoint)
		h.begin("web.1")
	}},
	{"a rollback of a global service", "update.refill", func(h *history) {
		h.deployGlobal("n1")
		h.update("agent", labelled)
		h.accept(h.rollbackOf("agent"))
		h.status("agent", spec.RollbackCompleted)
		h.converge()
	}},
	{"a rollback from before the history", "update.refill", func(h *history) {
		h.deploy("n1")
		h.update("web", labelled)
		h.accept(h.rollbackOf("web"))
		h.status("web", spec.RollbackCompleted)
		h.restore()
		h.converge()
	}},
	{"an update that an engine has yet to begin", "update.order update.parallelism", func(h *history) {
		h.onEngine()
		h.roll("n1")
	}},
	{"one with no limit on its lanes", "update.parallelism", func(h *history) {
		h.onEngine()
		h.roll("n1", updateConfig(spec.UpdateConfig{}))
		h.begin("web.1")
	}},
}
