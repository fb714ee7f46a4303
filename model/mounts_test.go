package model_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/swarmspec/swarmspec/spec"
)

func mounting(source string, readOnly bool) option {
	return func(s *spec.ServiceSpec) {
		s.Task.Mounts = []spec.Mount{{Source: source, Target: "/data", ReadOnly: readOnly}}
	}
}

// disk makes a volume in the group "disks", which its plugin has created.
func (h *history) disk(name string, access spec.AccessMode, places ...spec.Topology) {
	req := newVolume(name)
	req.Volume.Access, req.Volume.Group = access, "disks"
	h.accept(req)
	h.rewrite("volume:"+name, func(o spec.Object) { o.Volume.Info = &spec.VolumeInfo{PluginID: name, Topology: places} })
}

func (h *history) volumeUpdate(name string, change func(*spec.VolumeSpec)) spec.Request {
	req, v := about(spec.OpUpdate, "volume:"+name), h.stored("volume:"+name).Volume
	req.Version, req.Volume = v.Version, new(v.Spec)
	change(req.Volume)
	return req
}

func (h *history) offer(name string, to spec.Availability) {
	h.accept(h.volumeUpdate(name, func(v *spec.VolumeSpec) { v.Availability = to }))
}

// stage is the control plane's own write of a publication.
func (h *history) stage(volume string, node spec.NodeID, state spec.PublishState) {
	h.rewrite("volume:"+volume, func(o spec.Object) {
		others := slices.DeleteFunc(slices.Clone(o.Volume.Publications), func(p spec.Publication) bool { return p.Node == node })
		o.Volume.Publications = others
		o.Volume.Publications = append(o.Volume.Publications, spec.Publication{Node: node, State: state})
	})
}

// assignWith takes a task from nothing to assigned, with a volume for its mount.
func (h *history) assignWith(id, node, volume string) {
	h.pend(id)
	h.rewrite("task:"+id, func(o spec.Object) {
		m := o.Task.Spec.Mounts[0]
		o.Task.State, o.Task.Node = spec.TaskAssigned, spec.NodeID(node)
		o.Task.Volumes = []spec.VolumeUse{{Volume: spec.VolumeID(volume), Source: m.Source, Target: m.Target}}
	})
}

// mounted converges on web.1, which runs on n1 with the volume "data".
func (h *history) mounted(access spec.AccessMode) {
	h.join("n1", "n2")
	h.disk("data", access)
	h.create("web", replicas(1), mounting("data", false), noRestarts)
	h.assignWith("web.1", "n1", "data")
	h.stage("data", "n1", spec.Published)
	h.report("web.1", running)
	h.converge()
}

// secondUser gives the volume of [history.mounted] to another task.
func secondUser(wrong, right spec.AccessMode, node string, readOnly bool) func(*history) {
	return func(h *history) {
		h.mounted(pick(h, wrong, right))
		h.create("api", replicas(1), mounting("data", readOnly))
		h.assignWith("api.1", node, "data")
	}
}

// chooses gives web.1 the volume "data" after something has happened.
func chooses(meanwhile func(*history)) func(*history) {
	return func(h *history) {
		h.describe("n1", spec.NodeDescription{Topology: spec.Topology{"zone": "a"}})
		h.disk("data", spec.SingleNode, spec.Topology{"zone": "a"}, spec.Topology{"zone": "b"})
		h.settle()
		meanwhile(h)
		h.create("web", replicas(1), mounting("group:disks", false))
		h.assignWith("web.1", "n1", "data")
	}
}

func (h *history) moveTo(zone string) {
	h.describe("n1", spec.NodeDescription{Topology: spec.Topology{"zone": zone}})
}

var mountClauses = clauses{
	spec.RuleMountsChosen: {
		{"each mount has a volume", func(h *history) {
			h.mounted(spec.MultiNodeWriter)
			h.create("api", replicas(1), mounting("data", false))
			if h.errs() {
				h.place("api.1", "n1", running)
			} else {
				h.assignWith("api.1", "n1", "data")
			}
		}},
		{"it is the one named", func(h *history) {
			h.mounted(spec.MultiNodeWriter)
			h.create("api", replicas(1), mounting(pick(h, "Data", "data"), false))
			h.assignWith("api.1", "n1", "data")
		}},
		{"it is active", chooses(func(h *history) {
			h.offer("data", pick(h, spec.Pause, spec.Active))
			h.settle()
		})},
		{"it reaches the node", chooses(func(h *history) {
			h.moveTo(pick(h, "c", "b"))
			h.settle()
		})},
		{"a volume may be taken for what it was", chooses(func(h *history) {
			h.offer("data", spec.Pause)
			if !h.excused() {
				h.settle()
			}
		})},
		{"and so may a node", chooses(func(h *history) {
			h.moveTo("c")
			if !h.excused() {
				h.settle()
			}
		})},
	},
	spec.RuleMountsAccess: {
		{"a volume for one node stays on one", secondUser(spec.SingleNode, spec.MultiNodeWriter, "n2", false)},
		{"one that is not shared has one task", secondUser(spec.SingleNodeExclusive, spec.SingleNodeOneWriter, "n1", true)},
		{"one with one writer has no second", secondUser(spec.MultiNodeOneWriter, spec.MultiNodeWriter, "n2", false)},
		{"one for readers has no writer", func(h *history) {
			h.join("n1")
			h.disk("data", spec.MultiNodeReadOnly)
			h.create("web", replicas(1), mounting("data", !h.errs()))
			h.assignWith("web.1", "n1", "data")
		}},
		{"a task on a node that is away need not count", func(h *history) {
			h.mounted(spec.SingleNode)
			if h.excused() {
				h.lose("n1")
			}
			h.create("api", replicas(1), mounting("data", false))
			h.assignWith("api.1", "n2", "data")
		}},
	},
	spec.RuleMountsProgress: {
		{"a task whose volume is free is assigned", func(h *history) {
			h.mounted(pick(h, spec.SingleNode, spec.SingleNodeExclusive))
			h.create("api", replicas(1), mounting("group:disks", false))
			h.pend("api.1")
			h.converge()
		}},
	},
	spec.RuleMountsPublished: {
		{"the publication comes before the task is sent", func(h *history) {
			h.join("n1")
			h.disk("data", spec.SingleNode)
			h.create("web", replicas(1), mounting("data", false))
			h.assignWith("web.1", "n1", "data")
			if !h.errs() {
				h.stage("data", "n1", spec.PendingPublish)
			}
			h.connect("n1", "+task:web.1")
		}},
		{"it is there in the end", func(h *history) {
			h.join("n1", "n2")
			h.disk("data", spec.MultiNodeWriter)
			h.create("web", replicas(1), mounting("data", false))
			h.assignWith("web.1", "n1", "data")
			if !h.errs() {
				h.stage("data", "n1", spec.PendingPublish)
			}
			h.converge()
		}},
		{"it is not withdrawn under the task", func(h *history) {
			h.mounted(spec.SingleNode)
			h.retire("web.1")
			if !h.errs() {
				h.report("web.1", shutdown)
			}
			h.stage("data", "n1", spec.PendingNodeUnpublish)
		}},
		{"unless its node is away", func(h *history) {
			h.mounted(spec.SingleNode)
			if h.excused() {
				h.lose("n1")
			}
			h.stage("data", "n1", spec.PendingNodeUnpublish)
		}},
		{"or the controller does it", func(h *history) {
			h.mounted(spec.MultiNodeWriter)
			if h.excused() {
				h.publication("data", "n2", spec.PendingPublish)
			} else {
				h.stage("data", "n1", spec.PendingNodeUnpublish)
			}
			h.converge()
		}},
	},
	spec.RuleMountsWithdrawn: {
		{"a volume goes when its last task has ended", func(h *history) {
			h.mounted(spec.SingleNode)
			if h.errs() {
				h.end("web.1", failed)
			}
			h.converge()
		}},
		{"one that no task has used may stay", func(h *history) {
			if h.excused() {
				h.join("n1")
				h.disk("data", spec.SingleNode)
				h.publication("data", "n1", spec.Published)
			} else {
				h.mounted(spec.SingleNode)
				h.end("web.1", failed)
			}
			h.converge()
		}},
	},
	spec.RuleMountsDrained: {
		{"a drained volume loses its tasks", func(h *history) {
			h.mounted(spec.SingleNode)
			h.offer("data", pick(h, spec.Drain, spec.Pause))
			h.converge()
		}},
	},
}

func TestAWaitNamesTheVolumeAndWhatItLacks(t *testing.T) {
	h := newHistory(complete())
	h.mounted(spec.MultiNodeOneWriter)
	assert.Equal(t, "no suitable node: cannot fulfill requested volume mounts on 2 nodes (volume data has its one writer)",
		h.waitOf(mounting("data", false)))
}
