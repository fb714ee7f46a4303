package model_test

import (
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// Clauses on the cluster's settings, managers, filtered lists and messages in a status.

func (h *history) configure(s spec.Settings) {
	h.accept(spec.Request{Op: spec.OpConfigure, Settings: &s})
}

// makeLogging creates the task web.1 with a log driver.
func (h *history) makeLogging(driver string) {
	h.write(0, spec.Object{Task: &spec.Task{
		ID: "web.1", Service: "web", Slot: 1, Desired: running, LogDriver: driver,
		Spec: &h.stored("service:web").Service.Spec.Task, Endpoint: &spec.Endpoint{Spec: &spec.EndpointSpec{}},
	}})
}

// logging settles on a cluster that logs to syslog, and then creates "web".
func (h *history) logging(options ...option) {
	h.configure(spec.Settings{HistoryLimit: 2, LogDriver: "syslog"})
	h.settle()
	h.create("web", append(options, replicas(1))...)
}

var settingClauses = clauses{
	spec.RuleTasksLogDriver: {
		{"a task has the cluster's log driver", func(h *history) {
			h.logging()
			h.makeLogging(pick(h, "", "syslog"))
		}},
		{"its spec's comes first", func(h *history) {
			h.logging(logsTo("gelf"))
			h.makeLogging(pick(h, "syslog", "gelf"))
		}},
		{"a loop may go by the settings that were just replaced", func(h *history) {
			h.logging()
			h.configure(spec.Settings{HistoryLimit: 2, LogDriver: "gelf"})
			if !h.excused() {
				h.settle()
			}
			h.makeLogging("syslog")
		}},
		{"a task keeps its driver", func(h *history) {
			h.logging()
			h.makeLogging("syslog")
			h.configure(spec.Settings{HistoryLimit: 2, LogDriver: "gelf"})
			h.settle()
			h.rewrite("task:web.1", func(o spec.Object) {
				o.Task.State, o.Task.LogDriver = spec.TaskPending, pickExcused(h, "gelf", "syslog")
			})
		}},
	},
	spec.RuleSlotsHistory: {
		{"a lower limit counts from a slot's next task on", func(h *history) {
			h.deploy("n1")
			restart := func() {
				h.end("web.1", failed)
				h.restartAfter(5*time.Second, "web.1", "n1")
				h.converge()
			}
			if !h.errs() {
				restart()
			}
			h.configure(spec.Settings{HistoryLimit: 1})
			h.converge()
			if h.errs() {
				restart()
			}
		}},
	},
}

func (h *history) roleOf(node string, role spec.Role) spec.Request {
	req := about(spec.OpUpdate, "node:"+node)
	req.Version, req.NodeSpec = h.stored("node:"+node).Version(), &spec.NodeSpec{Role: role}
	return req
}

// managers has n1 and n2 join, and promotes some.
func (h *history) managers(nodes ...string) {
	h.join("n1", "n2")
	for _, node := range nodes {
		h.accept(h.roleOf(node, spec.Manager))
	}
	h.settle()
}

func (h *history) refuseUnlessFaulty(req spec.Request, code spec.Code) {
	if h.errs() {
		h.accept(req)
	} else {
		h.refuse(req, code)
	}
}

var managerClauses = clauses{
	spec.RuleAPIManagers: {
		{"a manager is not removed", func(h *history) {
			h.managers("n1", "n2")
			h.refuseUnlessFaulty(forced(removal("node:n1")), spec.FailedPrecondition)
		}},
		{"the last one is not demoted", func(h *history) {
			h.managers("n1")
			h.refuseUnlessFaulty(h.roleOf("n1", spec.Worker), spec.FailedPrecondition)
		}},
	},
}

// listing answers a filtered list with the objects of some words.
func listing(kind spec.Kind, filter spec.Filter, wrong, right []string) func(*history) {
	return func(h *history) {
		h.deploy("n1 n2", labelled)
		h.create("worker", global, where("node.id==none"))
		h.settle()
		req := h.call(spec.Request{Op: spec.OpList, Kind: kind, Filter: &filter})
		var objects []spec.Object
		for _, id := range pick(h, wrong, right) {
			objects = append(objects, h.stored(string(kind)+":"+id))
		}
		h.reply(req, spec.Accepted, objects...)
	}
}

var filterClauses = clauses{
	spec.RuleAPIFilter: {
		{"a list has all that matches", listing(spec.KindService, spec.Filter{Names: []string{"w"}},
			[]string{"web"}, []string{"web", "worker"})},
		{"and nothing else", listing(spec.KindService, spec.Filter{Labels: map[string]string{"tier": ""}},
			[]string{"web", "worker"}, []string{"web"})},
		{"every key must match", listing(spec.KindTask, spec.Filter{Services: []spec.ServiceID{"web"}, Nodes: []spec.NodeID{"n2"}},
			[]string{"web.1", "web.2"}, []string{"web.2"})},
		{"nothing is listed twice", listing(spec.KindNode, spec.Filter{IDs: []spec.ID{"n", "n1"}},
			[]string{"n1", "n2", "n1"}, []string{"n1", "n2"})},
	},
}

// failWith has an agent report an error, and the store take another or the same.
func failWith(wrong, right string) func(*history) {
	return func(h *history) {
		h.deploy("n1")
		req := reportBy("n1", "web.1", failed)
		req.Error = right
		h.accept(req)
		h.rewrite("task:web.1", func(o spec.Object) { o.Task.State, o.Task.Error = failed, pick(h, wrong, right) })
	}
}

func (h *history) announce(state spec.UpdateState, message string) {
	h.rewrite("service:web", func(o spec.Object) { o.Service.Update, o.Service.UpdateMessage = state, message })
	h.glance()
}

var statusClauses = clauses{
	spec.RuleTasksError: {
		{"a failed task has an error", failWith("", "exit 1")},
		{"it is the agent's", failWith("failed", "exit 1")},
	},
	spec.RuleUpdateMessage: {
		{"an update has a message", func(h *history) {
			h.deploy("n1")
			h.update("web", image("v2"))
			h.announce(spec.Updating, pick(h, "", "in progress"))
		}},
		{"each state has a new one", func(h *history) {
			h.deploy("n1")
			h.update("web", image("v2"))
			h.announce(spec.Updating, "in progress")
			h.replace("web.1")
			h.wait(5 * time.Second)
			h.announce(spec.UpdateCompleted, pick(h, "in progress", "completed"))
		}},
	},
}

// ownCopies sends both tasks a copy of their own. That of web.2 has the value for some task.
func ownCopies(wrong spec.TaskID) func(*history) {
	return func(h *history) {
		h.vault(spec.DriverAnswer{Value: value("1"), DoNotReuse: true, PerTask: true})
		h.open("n1")
		second := pick(h, wrong, "web.2")
		m := h.send("n1", twoCopies+twoTasks)
		m.Assignments[0].Secret.Spec.Data.For = "web.1"
		m.Assignments[1].Secret.Spec.Data.For = second
	}
}

var ownValueClauses = clauses{
	spec.RuleAssignOwnValue: {
		{"a task's copy has that task's value", ownCopies("web.1")},
		{"the driver is told which task asks", ownCopies("")},
	},
}
