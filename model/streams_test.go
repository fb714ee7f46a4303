package model_test

import "github.com/swarmspec/swarmspec/spec"

// files makes a secret "db" and a config "site", and runs replicas on nodes.
func (h *history) files(nodes string, options ...option) {
	h.secret("db")
	h.config("site")
	h.deploy(nodes, options...)
}

// vault runs two tasks on n1 that need the driver secret "db".
func (h *history) vault(answer spec.DriverAnswer) {
	h.driver(answer)
	h.accept(newDriverSecret("db"))
	h.deploy("n1 n1", mounts("secret:db"))
}

// volume has "data", which needs the secret "db", at a stage on n1.
func (h *history) volume(state spec.PublishState) {
	h.join("n1", "n2")
	h.secret("db")
	h.accept(newVolume("data", "db"))
	h.publication("data", "n1", state)
}

// opens has n1's stream start with the wrong or the right set.
func opens(given func(*history), wrong, right string) func(*history) {
	return func(h *history) {
		given(h)
		h.connect("n1", pick(h, wrong, right))
		h.settle()
	}
}

// follows has n1's stream, which holds web.1 and its files, answer a change
// with the wrong or the right message.
func follows(change func(*history), wrong, right string) func(*history) {
	return func(h *history) {
		h.files("n1", mounts("secret:db config:site"))
		h.connect("n1", "+task:web.1 +secret:db +config:site")
		h.settle()
		change(h)
		h.send("n1", pick(h, wrong, right))
		h.settle()
	}
}

// spoilt sends n1 the right set, with a slip in its first assignment.
func spoilt(given func(*history), set string, slip func(spec.Assignment)) func(*history) {
	return func(h *history) {
		given(h)
		h.open("n1")
		if h.errs() {
			slip(h.send("n1", set).Assignments[0])
		} else {
			h.send("n1", set)
		}
		h.settle()
	}
}

func using(nodes string, o option) func(*history)     { return func(h *history) { h.files(nodes, o) } }
func answering(a spec.DriverAnswer) func(*history)    { return func(h *history) { h.vault(a) } }
func volumeAt(state spec.PublishState) func(*history) { return func(h *history) { h.volume(state) } }

func volumeWith(slip func(*spec.VolumeAssignment)) func(*history) {
	return spoilt(volumeAt(spec.Published), "+volume:data +secret:db", func(a spec.Assignment) { slip(a.Volume) })
}

func scaleUp(h *history) {
	h.update("web", replicas(2))
	h.place("web.2", "n1", running)
}

func taskFails(h *history) { h.report("web.1", failed) }

const (
	twoTasks  = "+task:web.1 +task:web.2 "
	twoCopies = "+secret:db.web.1 +secret:db.web.2 "
)

var (
	reusable = spec.DriverAnswer{Value: value("first")}
	perTask  = spec.DriverAnswer{Value: value("first"), DoNotReuse: true}
)

var assignClauses = clauses{
	spec.RuleAssignSequence: {
		{"a stream opens with a complete set", func(h *history) {
			h.join("n1")
			h.open("n1")
			kind := pick(h, spec.Incremental, spec.Complete)
			h.send("n1", "").Type = kind
		}},
		{"it is sent even if it is empty", func(h *history) {
			h.join("n1")
			if h.open("n1"); !h.errs() {
				h.send("n1", "")
			}
			h.settle()
		}},
		{"each later message is incremental", func(h *history) {
			h.join("n1")
			h.connect("n1", "")
			kind := pick(h, spec.Complete, spec.Incremental)
			h.send("n1", "").Type = kind
		}},
		{"each applies to the result of the one before", func(h *history) {
			h.join("n1")
			h.connect("n1", "")
			second, third := h.send("n1", ""), h.send("n1", "")
			appliesTo := pick(h, second.AppliesTo, third.ResultsIn)
			h.send("n1", "").AppliesTo = appliesTo
		}},
		{"a message has one change per object", follows(scaleUp, "+task:web.2 +task:web.2", "+task:web.2")},
	},
	spec.RuleAssignTasks: {
		{"a node holds a task once it is assigned", follows(scaleUp, "", "+task:web.2")},
		{"a node holds no task before that", opens(func(h *history) {
			h.deploy("n1")
			h.create("agent", global)
			h.make("agent.n1", running)
			h.allocate("agent.n1", "")
		}, "+task:web.1 +task:agent.n1", "+task:web.1")},
		{"a node holds an ended task, and its report needs no echo",
			follows(taskFails, "-task:web.1 -secret:db -config:site", "-secret:db -config:site")},
		{"a node is told of a new desired state", follows(func(h *history) { h.retire("web.1") }, "", "+task:web.1")},
		{"a node holds no deleted task", follows(func(h *history) {
			scaleUp(h)
			h.drop("web.1")
		}, "+task:web.2", "+task:web.2 -task:web.1")},
		{"a task comes with all that is stored", spoilt(using("n1", labelled), "+task:web.1", func(a spec.Assignment) { a.Task.Endpoint = nil })},
		{"a node that is not connected is owed nothing", func(h *history) {
			h.deploy("n1")
			if h.connect("n1", "+task:web.1"); h.excused() {
				h.accept(spec.Request{Op: spec.OpDisconnect, Node: "n1"})
			}
			scaleUp(h)
			h.settle()
		}},
	},
	spec.RuleAssignNeeded: {
		{"a task's secret is held", opens(using("n1", mounts("secret:db")), "+task:web.1", "+task:web.1 +secret:db")},
		{"a task's config is held", opens(using("n1", mounts("config:site")), "+task:web.1", "+config:site +task:web.1")},
		{"a task's resource is held", opens(using("n1", resource("config:site")), "+task:web.1", "+task:web.1 +config:site")},
		{"a volume's secret is held", opens(volumeAt(spec.Published), "+volume:data", "+volume:data +secret:db")},
		{"a volume's secret is held until the node confirms the unpublish",
			opens(volumeAt(spec.PendingNodeUnpublish), "-volume:data", "-volume:data +secret:db")},
		{"a secret arrives no later than its task", func(h *history) {
			h.files("n1", mounts("secret:db"))
			h.connect("n1", pick(h, "+task:web.1", "+secret:db"))
			h.send("n1", pick(h, "+secret:db", "+task:web.1"))
			h.settle()
		}},
		{"a shared secret outlasts its first task", follows(func(h *history) {
			scaleUp(h)
			taskFails(h)
		}, "+task:web.2 -secret:db", "+task:web.2")},
		{"a task that is told to stop still needs its secret", follows(func(h *history) {
			h.exempt = true // Where no need changes, none is judged again.
			h.retire("web.1")
		}, "+task:web.1 -secret:db", "+task:web.1")},
		{"a secret has the data that it was created with", spoilt(using("n1", mounts("secret:db")), "+secret:db +task:web.1",
			func(a spec.Assignment) { a.Secret.Spec.Data = spec.Payload{} })},
		{"a config has the data that it was created with", spoilt(using("n1", mounts("config:site")), "+config:site +task:web.1",
			func(a spec.Assignment) { a.Config.Spec.Data = value("other") })},
		{"what was deleted may be absent", func(h *history) {
			if h.files("n1", resource("secret:db")); h.excused() {
				h.remove("secret:db")
			}
			h.connect("n1", "+task:web.1")
			h.settle()
		}},
		{"what a failing driver would not give may be absent", func(h *history) {
			h.vault(spec.DriverAnswer{Value: value("first"), Fail: h.excused()})
			h.connect("n1", twoTasks)
			h.settle()
		}},
	},
	spec.RuleAssignReleased: {
		{"a secret goes when its last task ends", follows(func(h *history) {
			h.create("api", mounts("config:site"), replicas(1))
			h.place("api.1", "n1", running)
			taskFails(h)
		}, "+task:api.1", "+task:api.1 -secret:db")},
		{"a config goes when its last task ends", func(h *history) {
			follows(taskFails, "-secret:db", "-secret:db -config:site")(h)
			h.excused()
		}},
		{"a task's own copy goes with that task", func(h *history) {
			h.vault(perTask)
			h.connect("n1", twoTasks+twoCopies)
			taskFails(h)
			h.send("n1", pick(h, "", "-secret:db.web.1"))
			h.settle()
		}},
		{"a volume's secret goes once the node confirms the unpublish", func(h *history) {
			h.volume(spec.PendingNodeUnpublish)
			if h.connect("n1", "-volume:data +secret:db"); h.errs() {
				h.unpublish(true)
			}
			h.settle()
		}},
	},
	spec.RuleAssignPrivate: {
		{"a node is never sent another's task", func(h *history) {
			h.deploy("n1 n2")
			h.connect("n1", pick(h, twoTasks, "+task:web.1"))
		}},
		{"a node is never sent a secret that nothing there has needed", func(h *history) {
			h.files(pick(h, "n2 n2", "n2 n1"), mounts("secret:db"))
			h.join("n1")
			h.connect("n1", "+secret:db")
		}},
		{"nor such a config, even for a moment", func(h *history) {
			h.files("n1", mounts(pick(h, "", "config:site")))
			taskFails(h)
			h.connect("n1", "+task:web.1 +config:site")
			h.send("n1", "-config:site")
			h.settle()
		}},
		{"nor the copy of another node's task", func(h *history) {
			h.vault(perTask)
			h.update("web", replicas(3))
			h.join("n2")
			h.place("web.3", "n2", running)
			h.connect("n2", pick(h, "+secret:db.web.1", "+secret:db.web.3"))
		}},
	},
	spec.RuleAssignPerTask: {
		{"a do-not-reuse secret is not shared", opens(answering(perTask), twoTasks+"+secret:db", twoTasks+twoCopies)},
		{"a copy is marked internal", spoilt(answering(perTask), twoCopies+twoTasks, func(a spec.Assignment) { a.Secret.Internal = false })},
		{"a value that was given for reuse may stay", func(h *history) {
			h.vault(pick(h, perTask, reusable))
			h.connect("n1", twoTasks+"+secret:db")
			h.driver(perTask)
			h.settle()
		}},
	},
	spec.RuleAssignDriver: {
		{"a driver secret has a value that the driver gave", spoilt(answering(reusable), "+secret:db "+twoTasks,
			func(a spec.Assignment) { a.Secret.Spec.Data = value("made up") })},
		{"an empty value is withheld", func(h *history) {
			h.vault(spec.DriverAnswer{Value: value(pick(h, "", "1"))})
			h.connect("n1", twoTasks+"+secret:db")
		}},
		{"a value of 500 KiB is withheld", func(h *history) {
			h.vault(spec.DriverAnswer{Value: spec.Payload{Size: pick(h, 500*kib, 500*kib-1), Digest: "large"}})
			h.connect("n1", twoTasks+"+secret:db")
		}},
		{"the task of a withheld value is still sent", func(h *history) {
			h.vault(spec.DriverAnswer{})
			h.connect("n1", twoTasks+pickExcused(h, "+secret:db", ""))
			h.settle()
		}},
	},
	spec.RuleAssignVolumes: {
		{"a published volume is held", opens(volumeAt(spec.Published), "+secret:db", "+volume:data +secret:db")},
		{"it is not held while pending publish", opens(volumeAt(spec.PendingPublish), "+volume:data", "")},
		{"it is not held on another node", func(h *history) {
			h.volume(spec.Published)
			h.connect("n1", "+volume:data +secret:db")
			h.connect("n2", pick(h, "+volume:data", ""))
			h.settle()
		}},
		{"it has the plugin's ID", volumeWith(func(v *spec.VolumeAssignment) { v.PluginID = "data" })},
		{"it has the driver", volumeWith(func(v *spec.VolumeAssignment) { v.Driver = "" })},
		{"it has the volume context", volumeWith(func(v *spec.VolumeAssignment) { v.Context = nil })},
		{"it has the access mode", volumeWith(func(v *spec.VolumeAssignment) { v.Access = spec.MultiNodeWriter })},
		{"it has the secret references", volumeWith(func(v *spec.VolumeAssignment) { v.Secrets = nil })},
		{"it has that node's publish context", volumeWith(func(v *spec.VolumeAssignment) { v.PublishContext = publishContext("n2") })},
		{"pending node unpublish takes it away", func(h *history) {
			h.volume(spec.Published)
			h.connect("n1", "+volume:data +secret:db")
			h.publication("data", "n1", spec.PendingNodeUnpublish)
			h.send("n1", pick(h, "", "-volume:data"))
			h.settle()
		}},
		{"that removal goes even to a stream that never had it", opens(volumeAt(spec.PendingNodeUnpublish), "+secret:db", "+secret:db -volume:data")},
		{"a removed volume is not held", func(h *history) {
			h.volume(spec.Published)
			h.connect("n1", "+volume:data +secret:db")
			h.remove("volume:data")
			h.send("n1", pickExcused(h, "-secret:db", "-secret:db -volume:data"))
			h.settle()
		}},
		{"it moves to pending unpublish only on the node's word", func(h *history) {
			h.volume(spec.PendingNodeUnpublish)
			h.unpublish(!h.errs())
		}},
		{"that word moves it from no other state", func(h *history) {
			h.volume(pick(h, spec.Published, spec.PendingNodeUnpublish))
			h.unpublish(true)
		}},
	},
	spec.RuleAssignResync: {
		{"a fresh stream has all that the old one added up to", func(h *history) {
			h.deploy("n1 n1")
			h.connect("n1", "+task:web.1")
			h.send("n1", "+task:web.2")
			h.settle()
			h.connect("n1", pick(h, "+task:web.1", twoTasks))
		}},
		{"it may differ in driver values, and in nothing else", func(h *history) {
			h.vault(reusable)
			h.connect("n1", twoTasks+"+secret:db")
			h.settle()
			h.driver(spec.DriverAnswer{Value: value("second")})
			h.changeLeader()
			h.open("n1")
			desired := pick(h, ready, running)
			h.send("n1", twoTasks+"+secret:db").Assignments[0].Task.Desired = desired
		}},
	},
	spec.RuleAssignMinimal: {
		{"nothing is removed that is not held", follows(taskFails, "-secret:db -config:site -task:web.2", "-secret:db -config:site")},
		{"no secret is sent again unchanged", func(h *history) {
			h.vault(reusable)
			if h.connect("n1", twoTasks+"+secret:db"); !h.errs() {
				h.driver(spec.DriverAnswer{Value: value("second")})
			}
			h.send("n1", "+secret:db")
		}},
		{"no config is sent again unchanged, though a task may be", func(h *history) {
			follows(scaleUp, "+task:web.2 +config:site", twoTasks)(h)
			h.excused()
		}},
	},
}

// unpublish moves the volume on in the background, with or without n1's word.
func (h *history) unpublish(confirmed bool) {
	if confirmed {
		h.accept(spec.Request{Op: spec.OpUnpublished, Node: "n1", Object: "data"})
	}
	h.rewrite("volume:data", func(o spec.Object) {
		o.Volume.Publications = []spec.Publication{{Node: "n1", State: spec.PendingUnpublish}}
	})
}
