package model_test

import (
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// newOnFront settles on a task that has yet to get its address.
func (h *history) newOnFront(options ...option) {
	h.front(append(options, replicas(1))...)
	h.make("web.1", running)
	h.settle()
	h.fromHere()
}

// portProbe has the tester ask for ports, on a system that gives out addresses too.
func (h *history) portProbe() string {
	h.ingress()
	h.create("web", publish("80:80"))
	h.serve("web", "80:80 ingress=10.255.0.2")
	h.remove("service:web")
	names := h.probe()
	h.fromHere()
	return names[0]
}

var addressOutsiders = []outsider{
	{"a task that requests nothing", "addr.requested", func(h *history) {
		h.newOnFront()
		h.allocate("web.1", "front=10.1.0.3")
	}},
	{"a task that has no address at all", "addr.requested", func(h *history) {
		h.newOnFront(on("front=10.1.0.5"))
		h.allocate("web.1", "")
		h.alsoBreaks(spec.RuleAddrTasks)
	}},
	{"a task whose service was gone at the last rest", "addr.task-endpoint addr.retry", func(h *history) {
		h.newOnFront()
		h.remove("service:web")
		h.settle()
		h.rewrite("task:web.1", func(o spec.Object) {
			o.Task.State, o.Task.Attachments = spec.TaskPending, attachments("front=10.1.0.3")
		})
	}},
	{"a task that was told to stop while it waited", "addr.retry", func(h *history) {
		h.newOnFront()
		h.retire("web.1")
		h.settle()
		h.allocate("web.1", "front=10.1.0.3")
	}},
	{"a task whose service has been written since it waited", "addr.retry", func(h *history) {
		h.newOnFront()
		h.update("web", labelled)
		h.allocate("web.1", "front=10.1.0.3")
	}},
	{"a task that waited for its service", "addr.retry", func(h *history) {
		h.newOnFront()
		h.update("web", dnsrr)
		h.settle()
		h.serve("web", "")
		h.allocate("web.1", "front=10.1.0.3")
	}},
	{"a task that needs no address", "addr.retry", func(h *history) {
		h.create("web", replicas(1))
		h.make("web.1", running)
		h.settle()
		h.allocate("web.1", "")
	}},
	{"an endpoint for another spec than the one that waited", "addr.retry", func(h *history) {
		h.waitsForTiny()
		h.wait(5 * time.Minute)
		h.update("web", labelled)
		h.serve("web", "tiny=10.2.0.2")
	}},
	{"an endpoint that still lacks an address", "addr.retry", func(h *history) {
		h.network("front", "10.1.0.0/29")
		h.network("back", "10.2.0.0/29")
		h.create("web", on("front back"))
		h.settle()
		h.serve("web", "front=10.1.0.2")
	}},
	{"a first endpoint", "addr.sticky ports.sticky", func(h *history) { h.front() }},
	{"an attachment that has no address yet", "addr.sticky", func(h *history) {
		h.newOnFront()
		h.rewrite("task:web.1", func(o spec.Object) { o.Task.Attachments = attachments("front") })
		h.allocate("web.1", "front=10.1.0.3")
	}},
	{"an address on a removed network", "addr.sticky", func(h *history) {
		h.ingress()
		h.join("n1")
		h.attach("n1", "ingress=10.255.0.2")
		h.remove("network:ingress")
		h.attach("n1", "")
	}},
	{"a subnet that stays while its VXLAN ID changes", "addr.subnet-reuse", func(h *history) {
		h.network("front", "10.1.0.0/29")
		h.fromHere()
		h.rewrite("network:front", func(o spec.Object) { o.Network.VXLANs = []uint32{4096} })
		h.alsoBreaks(spec.RuleSystemCause)
	}},
	{"a new task on a node that is down", "addr.progress", func(h *history) {
		h.join("n1")
		h.create("agent", global)
		h.make("agent.n1", running)
		h.lose("n1")
		h.converge()
		h.alsoBreaks(spec.RuleSlotsGlobal)
	}},
	{"a new task of a service whose endpoint is wrong", "addr.progress ports.endpoint-spec", func(h *history) {
		h.newOnFront()
		h.update("web", dnsrr)
		h.converge()
		h.alsoBreaks(spec.RuleAddrVIPs)
	}},
	{"a probe for addresses", "addr.vips ports.no-leak", func(h *history) {
		h.network("tiny", "10.2.0.0/30")
		h.serve(h.probe()[0], "tiny=10.2.0.2")
		h.converge()
	}},
	{"a probe for ports", "addr.no-leak ports.match", func(h *history) {
		name := h.portProbe()
		h.rewrite("service:"+name, func(o spec.Object) {
			e := o.Service.Spec.Endpoint
			o.Service.Endpoint = &spec.Endpoint{Spec: e, Ports: e.Ports, VIPs: vips("ingress=10.255.0.3")}
		})
		h.converge()
	}},
	{"a named port", "ports.range ports.host-clear", func(h *history) { h.published("web", "30000:80", "30000:80") }},
	{"a task that is told to stop before its node has joined its network", "addr.node-joins", func(h *history) {
		h.can(spec.NodeAddresses)
		h.join("n1")
		h.newOnFront()
		h.allocate("web.1", "front=10.1.0.3")
		h.schedule("web.1", "n1")
		h.update("web", replicas(0))
		h.tell("web.1", removed)
		h.converge()
		h.alsoBreaks(spec.RuleSlotsHistory)
	}},
	{"a task on a lost node that has not joined its network", "addr.node-joins", func(h *history) {
		h.can(spec.NodeAddresses)
		h.join("n1")
		h.newOnFront()
		h.allocate("web.1", "front=10.1.0.3")
		h.schedule("web.1", "n1")
		h.lose("n1")
		h.converge()
		h.alsoBreaks(spec.RuleTasksScheduled)
	}},
}

var callOutsiders = []outsider{
	{"a lone create", "api.version api.port-conflict-atomic api.update-effect", func(h *history) {
		h.create("web", publish("80:80/host"))
	}},
	{"overlapping creates that name no port", "api.port-conflict-atomic", func(h *history) {
		h.race(newService("web"), newService("api"))
	}},
	{"an update without a spec", "api.update-effect", func(h *history) {
		h.create("web")
		edit := h.edit("web")
		edit.Service = nil
		req := h.call(edit)
		h.reply(req, spec.Accepted, h.write(req.ID, spec.Object{Service: copyOf(h.stored("service:web").Service)}))
		h.alsoBreaks(spec.RuleAPIValidate)
	}},
	{"a removal that carries a spec", "api.update-effect", func(h *history) {
		h.create("web")
		req := removal("service:web")
		req.Service = newService("web").Service
		h.accept(req)
	}},
	{"a get of what does not exist", "api.log", func(h *history) {
		h.reply(h.call(get("service:web")), spec.Accepted)
		h.alsoBreaks(spec.RuleAPINotFound)
	}},
	{"a removal of what does not exist", "api.log", func(h *history) {
		h.reply(h.call(removal("service:web")), spec.Accepted)
		h.alsoBreaks(spec.RuleAPINotFound)
	}},
	{"a list without a filter", "api.filter", func(h *history) {
		h.can(spec.Filters)
		h.accept(list(spec.KindService))
	}},
	{"a filter on a get", "api.filter", func(h *history) {
		h.can(spec.Filters)
		h.create("web")
		req := get("service:web")
		req.Filter = &spec.Filter{}
		h.accept(req)
	}},
	{"a filtered list after work that no log has shown", "api.filter", withoutLog(func(h *history) {
		h.can(spec.Filters)
		h.create("web", replicas(1))
		h.make("web.1", running)
		h.accept(spec.Request{Op: spec.OpList, Kind: spec.KindTask, Filter: &spec.Filter{}})
	})},
}

var streamOutsiders = []outsider{
	{"another node's task", "assign.tasks", func(h *history) {
		h.deploy("n2")
		h.join("n1")
		h.connect("n1", "+task:web.1")
		h.settle()
		h.alsoBreaks(spec.RuleAssignPrivate)
	}},
	{"a task that is sent", "assign.minimal assign.resync", func(h *history) {
		h.deploy("n1")
		h.connect("n1", "+task:web.1")
	}},
	{"a task that is taken away", "assign.private assign.needed", func(h *history) {
		h.files("n1", mounts("secret:db"))
		h.connect("n1", "+secret:db +task:web.1")
		h.fromHere()
		h.send("n1", "-task:web.1 -secret:db")
	}},
	{"one that was never sent", "assign.needed", func(h *history) {
		h.files("n1", mounts("secret:db"))
		h.connect("n1", "")
		h.send("n1", "-task:web.1")
		h.alsoBreaks(spec.RuleAssignMinimal)
	}},
	{"a task that is sent again", "assign.needed", func(h *history) {
		h.files("n1", mounts("secret:db"))
		h.connect("n1", "+secret:db +task:web.1")
		h.fromHere()
		h.send("n1", "+task:web.1")
	}},
	{"a volume that is published elsewhere", "assign.volumes", func(h *history) {
		h.volume(spec.Published)
		h.fromHere()
		h.connect("n2", "")
		h.settle()
	}},
	{"a volume that names a driver's secret", "assign.per-task assign.needed assign.private assign.minimal", func(h *history) {
		h.join("n1")
		h.driver(spec.DriverAnswer{Value: value("1"), DoNotReuse: true})
		h.accept(newDriverSecret("db"))
		h.accept(newVolume("data", "db"))
		h.publication("data", "n1", spec.Published)
		h.connect("n1", "+volume:data")
		h.settle()
	}},
	{"a driver's value for all tasks", "assign.own-value", func(h *history) {
		h.can(spec.TaskSecrets)
		h.vault(spec.DriverAnswer{Value: value("1")})
		h.connect("n1", "+secret:db +task:web.1 +task:web.2")
	}},
	{"a value that the driver never gave", "assign.own-value", func(h *history) {
		h.can(spec.TaskSecrets)
		h.vault(spec.DriverAnswer{Value: value("1")})
		h.answer.Value = value("2")
		h.connect("n1", "+secret:db +task:web.1 +task:web.2")
		h.alsoBreaks(spec.RuleAssignDriver)
	}},
	{"a fresh stream that brings what the old one lacked", "assign.resync", func(h *history) {
		h.deploy("n1")
		h.connect("n1", "")
		h.settle()
		h.connect("n1", "+task:web.1")
		h.alsoBreaks(spec.RuleAssignTasks)
	}},
	{"a fresh stream that mends an outdated copy", "assign.resync", func(h *history) {
		h.deploy("n1")
		h.open("n1")
		h.send("n1", "+task:web.1").Assignments[0].Task.Desired = ready
		h.settle()
		h.connect("n1", "+task:web.1")
		h.alsoBreaks(spec.RuleAssignTasks)
	}},
}
