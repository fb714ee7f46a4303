package model_test

import "github.com/swarmspec/swarmspec/spec"

// assignAll gives a pending task its node, a GPU and the volume "data".
func (h *history) assignAll(id string) {
	h.rewrite("task:"+id, func(o spec.Object) {
		o.Task.State, o.Task.Node, o.Task.Generic = spec.TaskAssigned, "n1", gpus("a")
		o.Task.Volumes = []spec.VolumeUse{{Volume: "data", Source: "data", Target: "/data"}}
	})
}

// demanding settles on a pending task that asks all it can of n1, which has it all.
func (h *history) demanding() {
	h.can(spec.GenericResources, spec.Plugins)
	h.describe("n1", spec.NodeDescription{
		Capacity: spec.Resources{Memory: 1 << 30}, Generic: gpus("a"),
		Plugins: append(spec.BuiltinPlugins(), spec.Plugin{Type: spec.VolumePlugin, Name: "nfs"}),
	})
	h.disk("data", spec.SingleNode)
	h.create("web", replicas(1), onNode("n1"), reserving(1<<29), reservingGPUs("1"), nfs, mounting("data", false))
	h.pend("web.1")
	h.settle()
}

var placementOutsiders = []outsider{
	{
		"a service that asks for nothing",
		`addr.vips addr.progress addr.node-joins addr.node-retry addr.containers ports.match placement.fits placement.cap
		placement.capacity placement.progress placement.evicted placement.global placement.generic placement.plugins
		mounts.progress jobs.rerun slots.global slots.history slots.overlap slots.stop-before-delete tasks.log-driver
		tasks.error tasks.failing-node tasks.orphaned update.finishes update.refill update.message`,
		func(h *history) {
			h.can(spec.Containers, spec.NodeAddresses, spec.GenericResources, spec.Plugins)
			h.can(spec.ClusterSettings, spec.StatusMessages)
			h.deploy("n1")
		},
	},
	{"a replicated service with constraints", "placement.global", func(h *history) { h.deploy("n1", onNode("n1")) }},
	{"a global service without them", "placement.global", func(h *history) { h.deployGlobal("n1") }},
	{"a global service with them", "placement.evicted", func(h *history) { h.deployGlobal("n1", onNode("n1")) }},
	{"a global task on a paused node", "placement.global", func(h *history) {
		h.deployGlobal("n1", onNode("n1"))
		h.availability("n1", spec.Pause)
		h.fromHere()
		h.converge()
	}},
	{"a task on a paused node", "placement.evicted placement.capacity placement.generic", func(h *history) {
		h.demanding()
		h.assignAll("web.1")
		h.stage("data", "n1", spec.Published)
		h.availability("n1", spec.Pause)
		h.fromHere()
		h.converge()
	}},
	{"a global job's task that waits for room", "placement.evicted", func(h *history) {
		h.join("n1")
		h.create("job", globalJob, onNode("n1"), reserving(1<<30))
		h.make("job.n1", exited)
		h.allocate("job.n1", "")
		h.converge()
	}},
	{
		"a task that goes to a node which has just been removed",
		"placement.fits placement.capacity placement.plugins mounts.chosen",
		func(h *history) {
			h.demanding()
			h.remove("node:n1")
			h.assignAll("web.1")
		},
	},
	{"a task that was told to stop before it is assigned", "placement.capacity", func(h *history) {
		h.demanding()
		h.retire("web.1")
		h.assignAll("web.1")
	}},
	{"a task that ends, and is deleted", "placement.generic", func(h *history) {
		h.can(spec.GenericResources)
		h.wantGPUs("a", 1)
		h.give("web.1", "a")
		h.fromHere()
		h.end("web.1", failed)
		h.erase("task:web.1")
	}},
	{"a service with preferences that has no task yet", "placement.spread", func(h *history) {
		h.zones()
		h.create("web", replicas(2), placed(spec.Placement{Spread: []string{"node.labels.zone"}}))
		h.settle()
	}},
	{"a rejection on a node that is gone", "placement.kept", func(h *history) {
		h.deploy("n1")
		h.remove("node:n1")
		h.reject("web.1")
	}},
	{"a rejection of a task whose service is gone", "placement.kept", func(h *history) {
		h.deploy("n1")
		h.remove("service:web")
		h.reject("web.1")
	}},
	{"a volume that was removed under its task", "mounts.published mounts.drained", func(h *history) {
		h.mounted(spec.SingleNode)
		h.remove("volume:data")
		h.fromHere()
		h.converge()
	}},
	{"one that is removed as its task is assigned", "mounts.access", func(h *history) {
		h.demanding()
		h.remove("volume:data")
		h.assignAll("web.1")
	}},
	{"a task that is sent only to be stopped", "mounts.published", func(h *history) {
		h.mounted(spec.SingleNode)
		h.retire("web.1")
		h.fromHere()
		h.connect("n1", "+task:web.1")
	}},
	{"a job's first task", "jobs.restart", func(h *history) { h.startJob(job(1, 1)) }},
	{"a node that a global job's constraints rule out", "jobs.progress", func(h *history) {
		h.join("n1")
		h.create("job", globalJob, onNode("n2"))
		h.converge()
	}},
	{"a node of another platform than a global job's", "jobs.progress", func(h *history) {
		h.describe("n1", spec.NodeDescription{Platform: spec.Platform{OS: "linux"}})
		h.create("job", globalJob, placed(spec.Placement{Platforms: []spec.Platform{{OS: "windows"}}}))
		h.converge()
	}},
	{"a job's task that an engine shows before it fails", "jobs.restart", func(h *history) {
		h.onEngine()
		h.startJob(job(1, 1))
		h.failUnseen("job.0")
	}},
	{"one that it first shows when it has failed on a lost node", "jobs.restart", func(h *history) {
		h.onEngine()
		h.join("n1")
		h.create("job", job(1, 1))
		h.make("job.0", exited)
		h.lose("n1")
		h.failUnseen("job.0")
	}},
}
