package model_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// allowed are habits of correct systems that look like faults.
var allowed = []clause{
	{"the first task of a spec is not restarted if a start-first update has already made its successor", func(h *history) {
		h.roll("n1", onFailure(1, 0))
		h.replace("web.1")
		h.convergeAs(spec.UpdateCompleted)
		h.availability("n1", spec.Pause)
		h.update("web", image("v3"), startFirst)
		h.pend("web.1''")
		h.settle()
		h.end("web.1'", failed)
		h.erase("task:web.1")
		h.converge()
	}},
	{"a task that fails just as its node is drained is replaced after its delay", func(h *history) {
		h.deploy("n1 n2")
		h.report("web.1", failed)
		h.availability("n1", spec.Drain)
		h.tell("web.1", shutdown)
		h.place("web.1'", "n2", ready)
		h.settle()
		h.wait(5 * time.Second)
		h.start("web.1'")
	}},
	{"an updater stops a task that it found outdated, after allocation has brought it up to date", func(h *history) {
		h.join("n1")
		h.network("ingress", "10.255.0.0/30")
		h.create("web", publish("80:80"), replicas(1))
		h.serve("web", "80:80 ingress=10.255.0.2")
		h.make("web.1", running)
		h.update("web", publish(""))
		h.status("web", spec.Updating)
		h.serve("web", "")
		h.allocate("web.1", "")
		h.settle()
		h.tell("web.1", shutdown)
	}},
	{"a task that lost its node while it was held back is replaced once its wait is over", func(h *history) {
		h.awaitsRestart()
		h.lose("n1")
		h.join("n1")
		h.settle()
		h.wait(5 * time.Second)
		h.tell("web.1'", running)
		h.begin("web.1'")
	}},
	{"the old leader's last commit is shown after the call that stops it", func(h *history) {
		h.roll("n1 n1")
		stop := h.call(spec.Request{Op: spec.OpStop})
		h.begin("web.1")
		h.finish(stop)
		h.accept(spec.Request{Op: spec.OpStart})
		h.begin("web.2")
	}},
	{"a start-first update that continues past a failure completes with the old task in place", func(h *history) {
		h.roll("n1", failing(spec.UpdateConfig{Order: spec.StartFirst, FailureAction: spec.FailureContinue}))
		h.place("web.1'", "n1", running)
		h.end("web.1'", failed)
		h.status("web", spec.UpdateCompleted)
	}},
	{"a task that was told to stop is given a GPU that its node has lost", func(h *history) {
		h.can(spec.GenericResources)
		h.wantGPUs("a", 2)
		h.give("web.1", "a")
		h.offerGPUs("b")
		h.pend("web.2")
		h.retire("web.2")
		h.settle()
		h.rewrite("task:web.2", func(o spec.Object) {
			o.Task.State, o.Task.Node, o.Task.Generic = spec.TaskAssigned, "n1", gpus("a")
		})
	}},
	{"scale-up refills a slot that scale-down emptied during an update, and takes no lane", func(h *history) {
		h.roll("n1 n1")
		h.update("web", replicas(1))
		h.update("web", replicas(2))
		h.drop("web.2")
		h.make("web.2'", running)
		h.begin("web.1")
	}},
	{"an updater replaces a task that it found outdated, and that allocation has since brought up to date", func(h *history) {
		h.join("n1")
		h.network("ingress", "10.255.0.0/30")
		h.create("web", publish("80:80"), replicas(1))
		h.serve("web", "80:80 ingress=10.255.0.2")
		h.make("web.1", running)
		h.settle()
		h.update("web", publish(""))
		h.serve("web", "")
		h.allocate("web.1", "")
		h.begin("web.1")
	}},
	{"a loop serves a spec that has been replaced", func(h *history) {
		h.published("web", "80:80", "80:80")
		h.update("web", publish("81:80"))
		h.update("web", publish(":80"))
		h.serve("web", "81:80")
		h.serve("web", "30000:80")
		h.converge()
	}},
	{"a loop skips a spec, and keeps what that would have dropped", func(h *history) {
		h.front()
		h.update("web", on(""))
		h.update("web", on("front"))
		h.converge()
	}},
	{"a loop acts late on a spec that dropped a port, and then picks another number", func(h *history) {
		h.published("web", ":80", "30000:80")
		h.update("web", publish(""))
		h.update("web", publish(":80"))
		h.serve("web", "")
		h.serve("web", "30001:80")
		h.converge()
	}},
	{"a loop makes a task from a spec that has been replaced", func(h *history) {
		h.deploy("n1")
		h.update("web", replicas(2))
		h.update("web", image("v2"))
		h.make("web.2", running, image("v1"))
		h.allocate("web.2", "")
		h.schedule("web.2", "n1")
		h.replace("web.1")
		h.replace("web.2")
		h.convergeAs(spec.UpdateCompleted)
	}},
	{"a loop scales for a count that has been replaced", func(h *history) {
		h.deploy("n1 n1 n2")
		h.update("web", replicas(1))
		h.update("web", replicas(2))
		h.drop("web.3")
		h.drop("web.1")
		h.run("web.1'", "n2")
		h.converge()
	}},
	{"a slot stops running while scale-down is choosing", func(h *history) {
		h.deploy("n1 n1 n2")
		h.update("web", replicas(2))
		h.end("web.3", failed)
		h.erase("task:web.3")
		h.converge()
	}},
	{"a task waits so long that it copies an endpoint which the model has forgotten", func(h *history) {
		h.front(replicas(1))
		h.make("web.1", running)
		first := h.stored("service:web").Service.Endpoint
		for port := range 40 {
			host := fmt.Sprintf("%d:80/host", 8000+port)
			h.update("web", publish(host))
			h.serve("web", host+" front=10.1.0.2")
		}
		h.rewrite("task:web.1", func(o spec.Object) {
			o.Task.State, o.Task.Attachments, o.Task.Endpoint = spec.TaskPending, attachments("front=10.1.0.3"), first
		})
	}},
	{"a loop makes a task for a service that has been removed", func(h *history) {
		h.create("web", replicas(1))
		h.remove("service:web")
		h.write(0, spec.Object{Task: &spec.Task{ID: "web.1", Service: "web", Slot: 1, Desired: running, Spec: &spec.TaskSpec{}}})
		h.erase("task:web.1")
		h.converge()
	}},
	{"a loop assigns a task to a node that has been drained", func(h *history) {
		h.join("n1")
		h.create("web", replicas(1), noRestarts)
		h.make("web.1", running)
		h.allocate("web.1", "")
		h.availability("n1", spec.Drain)
		h.schedule("web.1", "n1")
		h.stop("web.1")
		h.converge()
	}},
	{"a loop deletes a running task on a node that has just come back", func(h *history) {
		h.deploy("n1")
		h.lose("n1")
		h.settle()
		h.remove("service:web")
		h.join("n1")
		h.erase("task:web.1")
		h.converge()
	}},
	{"a loop attaches a node to a network that has been removed", func(h *history) {
		h.ingress()
		h.join("n1")
		h.remove("network:ingress")
		h.attach("n1", "ingress=10.255.0.2")
		h.attach("n1", "")
		h.converge()
	}},
	{"ports and VIPs come in separate commits", func(h *history) {
		h.ingress()
		h.create("web", publish(":80"))
		h.serve("web", "30000:80")
		h.serve("web", "30000:80 ingress=10.255.0.2")
		h.converge()
	}},
	{"ports and VIPs are written again in another order", func(h *history) {
		h.ingress()
		h.network("front", "10.1.0.0/29")
		h.create("web", publish(":80 :81"), on("front"))
		h.serve("web", "30000:80 30001:81 ingress=10.255.0.2 front=10.1.0.2")
		h.converge()
		h.serve("web", "front=10.1.0.2 30001:81 ingress=10.255.0.2 30000:80")
		h.converge()
	}},
	{"one commit gives a port and an address before it frees them", func(h *history) {
		h.network("ingress", "10.255.0.0/30")
		h.create("web", publish(":80"))
		h.serve("web", "30000:80 ingress=10.255.0.2")
		h.create("api", publish(":80"))
		h.converge()
		h.update("web", publish(""))
		h.together(func() {
			h.serve("api", "30000:80 ingress=10.255.0.2")
			h.serve("web", "")
		})
		h.converge()
	}},
	{"one commit makes, allocates and assigns a task", func(h *history) {
		h.join("n1")
		h.front(replicas(1))
		h.together(func() { h.place("web.1", "n1", running, "front=10.1.0.3") })
		h.report("web.1", running)
		h.converge()
	}},
	{"one commit lists a task before the service whose endpoint it copies", func(h *history) {
		h.network("front", "10.1.0.0/29")
		h.create("web", on("front"), replicas(1))
		h.make("web.1", running)
		h.together(func() {
			h.serve("web", "front=10.1.0.2")
			h.allocate("web.1", "front=10.1.0.3")
			slices.Reverse(*h.merged)
		})
		h.converge()
	}},
	{"one commit marks a node down and shuts its tasks down", func(h *history) {
		h.deploy("n1", noRestarts)
		h.together(func() {
			h.lose("n1")
			h.tell("web.1", shutdown)
		})
		h.converge()
	}},
	{"one commit ends a task and makes its replacement", func(h *history) {
		h.deploy("n1")
		h.together(func() {
			h.make("web.1'", ready)
			h.end("web.1", failed)
		})
		h.allocate("web.1'", "")
		h.schedule("web.1'", "n1")
		h.wait(5 * time.Second)
		h.start("web.1'")
		h.converge()
	}},
	{"one commit finishes a start-first slot and begins the next", func(h *history) {
		h.roll("n1 n1", startFirst)
		h.place("web.2'", "n1", running)
		h.together(func() {
			h.place("web.1'", "n1", running)
			h.tell("web.2", shutdown)
			h.report("web.2'", running)
		})
	}},
	{"a loop times a restart from the report, which is committed later", func(h *history) {
		h.deploy("n1")
		h.end("web.1", failed)
		h.restartAfter(4900*time.Millisecond, "web.1", "n1")
	}},
	{"a loop times a lane's delay from the report, too", func(h *history) {
		h.roll("n1 n1", updateConfig(spec.UpdateConfig{Parallelism: 1, Delay: 10 * time.Second}))
		h.replace("web.1")
		h.wait(9900 * time.Millisecond)
		h.begin("web.2")
	}},
	{"a node gets the last address of a network before its task there does", func(h *history) {
		h.join("n1")
		h.network("tiny", "10.2.0.0/30")
		h.create("agent", global, on("tiny"), dnsrr)
		h.make("agent.n1", running)
		h.attach("n1", "tiny=10.2.0.2")
		h.converge()
	}},
	{"a background commit raises a version, and a lone client meets a conflict", func(h *history) {
		h.create("web")
		req := h.call(h.edit("web", labelled))
		h.rewrite("service:web", func(spec.Object) {})
		h.reply(req, spec.OutOfSequence)
		h.update("web", labelled)
		h.converge()
	}},
	{"where several refusals apply, any of their codes", func(h *history) {
		h.create("web")
		for _, code := range []spec.Code{invalid, spec.AlreadyExists, conflicted} {
			h.settle()
			h.refuse(newService("web", image(""), publish(":80")), code)
		}
	}},
	{"a check rests on a state from early in the call", func(h *history) {
		h.secret("db")
		h.race(removal("secret:db"), newService("web", mounts("secret:db")))
	}},
	{"a failed commit is made good only by the time the cluster converges", func(h *history) {
		h.published("web", "80:80", "80:80")
		h.failNext()
		h.update("web", publish("81:80"))
		h.failed(0)
		h.settle()
		h.update("web", publish(":80"))
		h.settle()
		h.serve("web", "81:80")
		h.converge()
	}},
	{"a write whose reply is lost takes effect, and a list shows it", func(h *history) {
		h.carryOut(h.call(newService("web")))
		h.accept(list(spec.KindService))
		h.converge()
		h.update("web", labelled)
	}},
	{"a write whose reply is lost has no effect", func(h *history) {
		h.call(newService("web"))
		h.converge()
		h.create("web")
	}},
	{"a read sees a write that has not been answered yet", func(h *history) {
		req := h.call(newService("web"))
		objects := h.carryOut(req)
		h.accept(get("service:web"))
		h.reply(req, spec.Accepted, objects...)
	}},
	{"overlapping writes are answered in another order than they took effect", func(h *history) {
		h.create("web")
		h.settle()
		first := h.call(h.edit("web", image("v2")))
		objects := h.carryOut(first)
		h.update("web", image("v3"))
		h.reply(first, spec.Accepted, objects...)
		h.converge()
	}},
	{"a read sees what a timer did", func(h *history) {
		h.deploy("n1")
		h.end("web.1", failed)
		h.place("web.1'", "n1", ready)
		h.settle()
		h.wait(5 * time.Second)
		h.tell("web.1'", running)
		h.accept(list(spec.KindTask))
	}},
	{"a driver's new value arrives before the call that set it returns", func(h *history) {
		h.vault(reusable)
		h.open("n1")
		req := h.call(h.driverCall(spec.DriverAnswer{Value: value("second")}))
		h.send("n1", twoTasks+"+secret:db")
		h.finish(req)
		h.settle()
	}},
	{"a node holds a driver secret for a volume, beside its tasks' own copies", func(h *history) {
		h.vault(perTask)
		h.accept(newVolume("data", "db"))
		h.publication("data", "n1", spec.Published)
		h.connect("n1", twoTasks+twoCopies+"+volume:data +secret:db")
		h.settle()
	}},
	{"a node keeps a secret that was deleted while a task needs it", func(h *history) {
		h.files("n1", resource("secret:db"))
		h.connect("n1", "+task:web.1 +secret:db")
		h.remove("secret:db")
		h.settle()
		h.connect("n1", "+task:web.1")
		h.settle()
	}},
	{"a dropped stream has last words", func(h *history) {
		h.deploy("n1")
		h.connect("n1", "+task:web.1")
		last := *h.streams["n1"]
		h.connect("n1", "+task:web.1")
		h.add(spec.Event{Message: &last})
		h.settle()
	}},
	{"a stream that is closed or refused is owed nothing", func(h *history) {
		h.deploy("n1 n2")
		h.refuse(spec.Request{Op: spec.OpConnect, Node: "n1"}, spec.Unavailable)
		h.open("n2")
		h.send("n2", "").Type = spec.Closed
		h.settle()
	}},
	{"a system with ports alone has no ingress network, VIPs or tasks", func(h *history) {
		h.hello.Areas = []spec.Area{spec.AreaPorts}
		h.create("web", publish(":80"), replicas(3))
		h.serve("web", "30000:80")
		h.converge()
	}},
	{"a system without ports gives a VIP and no port", func(h *history) {
		h.lacks(spec.AreaPorts)
		h.ingress()
		h.create("web", publish(":80"))
		h.serve("web", "ingress=10.255.0.2")
		h.converge()
	}},
	{"a system without tasks or updates leaves its tasks pending and outdated", func(h *history) {
		h.lacks(spec.AreaTasks, spec.AreaUpdate)
		h.join("n1")
		h.create("web", replicas(1))
		h.make("web.1", running)
		h.allocate("web.1", "")
		h.update("web", image("v2"))
		h.converge()
	}},
	{"a reset forgets the cluster", func(h *history) {
		h.deploy("n1")
		h.reset()
		h.deploy("n2")
	}},
}

func TestWhatIsAlwaysAllowedIsNotAccused(t *testing.T) {
	for _, c := range allowed {
		t.Run(c.says, func(t *testing.T) {
			assert.Empty(t, written(complete(), false, c.script).judged().String(), "with a log")
			assert.Empty(t, written(complete(), false, withoutLog(c.script)).judged().String(), "without one")
		})
	}
}

// snapshotClauses are about systems without a log. Every other near miss is
// judged without one too, by [TestNoNearMissIsAccusedWithoutALog].
var snapshotClauses = clauses{
	spec.RuleAPILog: {
		{"a snapshot shows each accepted write", withoutLog(func(h *history) {
			if h.create("web"); h.errs() {
				h.erase("service:web")
			}
		})},
		{"a snapshot shows no refused write", withoutLog(func(h *history) {
			h.failNext()
			req := h.call(newService("web"))
			if h.errs() {
				h.carryOut(req)
			}
			h.reply(req, spec.Unavailable)
		})},
		{"a snapshot may show a write that was never answered, but only the next one", withoutLog(func(h *history) {
			req := h.call(newService("web"))
			if !h.excused() {
				h.settle()
			}
			h.carryOut(req)
		})},
		{"without a log, a write must still return its object", withoutLog(func(h *history) {
			req := h.call(newService("web"))
			objects := h.carryOut(req)
			h.reply(req, spec.Accepted, pick(h, nil, objects)...)
		})},
	},
	spec.RulePortsUnique: {
		{"a snapshot after overlapping writes is still judged", withoutLog(func(h *history) {
			h.lacks(spec.AreaAddr)
			h.race(newService("web", publish(":80")), newService("api", publish(":80")))
			h.serve("web", "30000:80")
			h.serve("api", pick(h, "30000:80", "30001:80"))
		})},
	},
}

func TestANetworkThatIsGoneButStillNamedMayBeRefusedAsInUse(t *testing.T) {
	web := &spec.Service{ID: "web", Spec: spec.ServiceSpec{Task: spec.TaskSpec{Networks: []spec.NetworkRef{{Network: "named"}}}}}
	cluster := model.Cluster{}.Apply(&spec.Commit{Changes: []spec.Change{{Object: spec.Object{Service: web}}}})
	permits := func(network spec.ID, code spec.Code) bool {
		reasons := model.Refusals(spec.Hello{}, cluster, &spec.Request{Op: spec.OpRemove, Kind: spec.KindNetwork, Object: network})
		return slices.ContainsFunc(reasons, func(r model.Refusal) bool { return r.Permits(code) })
	}
	assert.True(t, permits("named", spec.NotFound))
	assert.True(t, permits("named", spec.FailedPrecondition))
	assert.False(t, permits("other", spec.FailedPrecondition))
}

func TestAPortThatTurnsDynamicMayWaitForAFullRange(t *testing.T) {
	endpoint := func(ports ...spec.Port) *spec.Endpoint {
		return &spec.Endpoint{Spec: &spec.EndpointSpec{Ports: ports}, Ports: ports}
	}
	waits := func(lastTaken uint32) []model.Wait {
		var taken []spec.Port
		for number := uint32(spec.FirstDynamicPort); number <= lastTaken; number++ {
			taken = append(taken, spec.Port{Target: 1, Published: number})
		}
		crowd := &spec.Service{ID: "crowd", Spec: spec.ServiceSpec{Endpoint: endpoint(taken...).Spec}, Endpoint: endpoint(taken...)}
		web := &spec.Service{
			ID: "web", Spec: spec.ServiceSpec{Endpoint: endpoint(spec.Port{Target: 81}).Spec},
			Endpoint: endpoint(spec.Port{Target: 81, Published: 8081}),
		}
		s, _ := model.Step(model.New(), spec.Event{Hello: &spec.Hello{Areas: []spec.Area{spec.AreaPorts}}})
		s, _ = model.Step(s, spec.Event{Snapshot: &spec.Snapshot{Objects: []spec.Object{
			{Service: crowd}, {Service: web}, {Task: &spec.Task{ID: "task", Service: "web", Slot: 1}},
		}}})
		return model.Waiting(s)
	}
	assert.Len(t, waits(spec.LastDynamicPort), 1)
	assert.Empty(t, waits(spec.LastDynamicPort-1))
}
