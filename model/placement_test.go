package model_test

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

const gib = 1 << 30

var (
	linux = spec.Platform{OS: "linux", Arch: "x86_64"}
	arm   = spec.Platform{OS: "linux", Arch: "arm64"}
)

func placed(p spec.Placement) option { return func(s *spec.ServiceSpec) { s.Task.Placement = &p } }

func where(constraints ...string) option { return placed(spec.Placement{Constraints: constraints}) }

func reserving(memory int64) option {
	return func(s *spec.ServiceSpec) { s.Task.Reservations.Memory = memory }
}

// describe has a node join with a description.
func (h *history) describe(node string, d spec.NodeDescription) {
	h.join(node)
	h.rewrite("node:"+node, func(o spec.Object) { o.Node.Description = &d })
}

func (h *history) size(node string, memory int64) {
	h.describe(node, spec.NodeDescription{Capacity: spec.Resources{Memory: memory}})
}

// label gives a node the labels of words such as "zone=a", and no others.
func (h *history) label(node, words string) {
	labels := map[string]string{}
	for word := range strings.FieldsSeq(words) {
		key, value, _ := strings.Cut(word, "=")
		labels[key] = value
	}
	req := about(spec.OpUpdate, "node:"+node)
	req.Version, req.NodeSpec = h.stored("node:"+node).Version(), &spec.NodeSpec{Labels: labels}
	h.accept(req)
}

// zones has n1 join in zone a and n2 in zone b, and settles.
func (h *history) zones() {
	h.join("n1", "n2")
	h.label("n1", "zone=a")
	h.label("n2", "zone=b")
	h.settle()
}

// reject is the control plane's own verdict on a task.
func (h *history) reject(id string) {
	h.rewrite("task:"+id, func(o spec.Object) { o.Task.State = spec.TaskRejected })
}

func (h *history) pend(id string) {
	h.make(id, running)
	h.allocate(id, "")
}

var inZoneA = where("node.labels.zone==a")

var placementClauses = clauses{
	spec.RulePlacementFits: {
		{"the node meets the constraints", func(h *history) {
			h.zones()
			h.create("web", replicas(1), where("node.role!=manager", "node.labels.zone == A"))
			h.run("web.1", pick(h, "n2", "n1"))
		}},
		{"the node has one of the platforms", func(h *history) {
			h.describe("n1", spec.NodeDescription{Platform: linux})
			h.describe("n2", spec.NodeDescription{Platform: arm})
			h.settle()
			h.create("web", replicas(1), placed(spec.Placement{Platforms: []spec.Platform{{Arch: "amd64"}}}))
			h.run("web.1", pick(h, "n2", "n1"))
		}},
		{"a node may be taken for what it was", func(h *history) {
			h.zones()
			h.label("n1", "zone=c")
			if !h.excused() {
				h.settle()
			}
			h.create("web", replicas(1), inZoneA)
			h.run("web.1", "n1")
		}},
	},
	spec.RulePlacementCap: {
		{"a node has no more tasks than the cap", func(h *history) {
			h.zones()
			h.create("web", replicas(2), placed(spec.Placement{MaxPerNode: 1}))
			h.run("web.1", "n1")
			h.run("web.2", pick(h, "n1", "n2"))
		}},
		{"a task that was told to stop need not count", func(h *history) {
			h.deploy("n1", placed(spec.Placement{MaxPerNode: 1}))
			h.update("web", image("v2"), updateConfig(spec.UpdateConfig{}))
			if !h.errs() {
				h.tell("web.1", shutdown)
			}
			h.place("web.1'", "n1", ready)
		}},
	},
	spec.RulePlacementCapacity: {
		{"reservations fit the node", func(h *history) {
			h.size("n1", pick[int64](h, 2*gib-1, 2*gib))
			h.settle()
			h.create("web", replicas(2), reserving(gib))
			h.run("web.1", "n1")
			h.run("web.2", "n1")
		}},
		{"a node may be taken for as large as it was", func(h *history) {
			h.size("n1", gib)
			h.size("n1", gib/2)
			if !h.excused() {
				h.settle()
			}
			h.create("web", replicas(1), reserving(gib))
			h.place("web.1", "n1", running)
		}},
		{"a node that shrinks loses tasks", func(h *history) {
			h.size("n1", 2*gib)
			h.deploy("n1 n1", reserving(gib), noRestarts)
			h.size("n1", gib)
			if !h.errs() {
				h.reject("web.2")
				h.tell("web.2", shutdown)
			}
			h.converge()
		}},
	},
	spec.RulePlacementProgress: {
		{"a task that fits is assigned", func(h *history) {
			h.zones()
			h.create("web", replicas(1), where(pick(h, "node.labels.zone==a", "node.labels.zone==c")))
			h.pend("web.1")
			h.converge()
		}},
		{"an ended task reserves nothing", func(h *history) {
			h.size("n1", gib)
			h.deploy("n1", reserving(gib), noRestarts)
			h.create("api", replicas(1), reserving(gib))
			h.pend("api.1")
			h.converge()
			if h.errs() {
				h.end("web.1", failed)
			}
			h.converge()
		}},
	},
	spec.RulePlacementEvicted: {
		{"a task leaves a node that stops matching", func(h *history) {
			h.zones()
			h.deploy("n1", inZoneA, noRestarts)
			h.label("n1", pick(h, "zone=c", "zone=a disk=ssd"))
			h.converge()
		}},
		{"the service's constraints will do", func(h *history) {
			h.zones()
			h.deploy("n1", inZoneA)
			h.update("web", where("node.labels.zone!=b"))
			h.converge()
			h.label("n1", pick(h, "zone=b", "zone=c"))
			h.alsoBreaks(spec.RuleUpdateFinishes)
			h.converge()
		}},
	},
	spec.RulePlacementKept: {
		{"a global task that waits for room may be rejected", func(h *history) {
			h.size("n1", pick[int64](h, gib, gib/2))
			h.settle()
			h.create("agent", global, reserving(gib))
			h.pend("agent.n1")
			h.reject("agent.n1")
		}},
		{"a task that fits is not rejected", func(h *history) {
			h.zones()
			h.deploy("n1", inZoneA)
			h.label("n1", pick(h, "zone=a disk=ssd", "zone=c"))
			h.reject("web.1")
		}},
		{"a node may be taken for what it was", func(h *history) {
			h.zones()
			h.deploy("n1", inZoneA)
			h.label("n1", "zone=c")
			h.label("n1", "zone=a")
			if !h.excused() {
				h.settle()
			}
			h.reject("web.1")
		}},
		{"a job's completed task stays so", func(h *history) {
			h.zones()
			h.create("job", job(1, 1), inZoneA)
			h.work("job.0", "n1")
			if h.errs() {
				h.report("job.0", exited)
			}
			h.label("n1", "")
			h.reject("job.0")
		}},
	},
	spec.RulePlacementGlobal: {
		{"a node that fails the constraints has no task", func(h *history) {
			h.zones()
			h.create("agent", global, where("node.labels.zone!=c"))
			h.run("agent.n1", "n1")
			h.run("agent.n2", "n2")
			h.label("n2", "zone=c")
			if !h.errs() {
				h.stop("agent.n2")
			}
			h.converge()
		}},
		{"a node that meets them has one", func(h *history) {
			h.zones()
			h.create("agent", global, inZoneA)
			h.run("agent.n1", "n1")
			h.label("n2", pick(h, "zone=a", "zone=c"))
			h.converge()
		}},
		{"attempts may be used up", func(h *history) {
			h.zones()
			h.create("agent", global, inZoneA, onFailure(pickExcused[uint64](h, 5, 1), 0))
			h.run("agent.n1", "n1")
			h.end("agent.n1", failed)
			h.run("agent.n1'", "n1")
			h.end("agent.n1'", failed)
			h.converge()
		}},
	},
	spec.RulePlacementMinimal: {
		{"a task that still fits stays", replacedForPlacement(func(h *history) option {
			return where(pick(h, "node.labels.zone!=b", "node.labels.zone==b"))
		})},
		{"a new cap may replace it", replacedForPlacement(func(h *history) option {
			return placed(spec.Placement{Spread: []string{"node.labels.zone"}, MaxPerNode: pickExcused[uint64](h, 0, 1)})
		})},
	},
	spec.RulePlacementSpread: {
		{"values get their turns", func(h *history) {
			h.zones()
			h.create("web", replicas(2), placed(spec.Placement{Spread: []string{"node.labels.zone"}}))
			h.run("web.1", "n1")
			h.run("web.2", pick(h, "n1", "n2"))
			h.settle()
		}},
		{"a value without room does not count", func(h *history) {
			h.zones()
			h.size("n1", 2*gib)
			h.size("n2", pick[int64](h, gib, gib/2))
			h.settle()
			h.create("web", replicas(2), reserving(gib), placed(spec.Placement{Spread: []string{"node.labels.zone"}}))
			h.run("web.1", "n1")
			h.run("web.2", "n1")
			h.settle()
		}},
		{"the second label is spread within the first", func(h *history) {
			h.join("n1", "n2")
			h.label("n1", "zone=a rack=1")
			h.label("n2", "zone=a rack=2")
			h.settle()
			h.create("web", replicas(2), placed(spec.Placement{Spread: []string{"node.labels.zone", "node.labels.rack"}}))
			h.run("web.1", "n1")
			h.run("web.2", pick(h, "n1", "n2"))
			h.settle()
		}},
	},
}

// replacedForPlacement moves web.1 from n1 to n2 after a change of placement.
func replacedForPlacement(change func(*history) option) func(*history) {
	return func(h *history) {
		h.zones()
		h.deploy("n1")
		h.update("web", change(h))
		h.make("web.1'", ready)
		h.stop("web.1")
	}
}

// waitOf makes a task of a new service pending, and says why it waits.
func (h *history) waitOf(options ...option) string {
	h.create("late", append(options, replicas(1))...)
	h.pend("late.1")
	for _, wait := range model.Waiting(h.judged().state) {
		if wait.Object == ref("task:late.1") {
			return wait.Cause
		}
	}
	return ""
}

func TestAConstraintReadsEachAttributeOfANode(t *testing.T) {
	for constraint, holds := range map[string]bool{
		"node.id==n1": true, "node.id!=n1": false, "NODE.Hostname == ALPHA": true,
		"node.role==worker": true, "node.role==manager": false,
		"node.platform.os==linux": true, "node.platform.arch==amd64": false,
		"node.ip==10.9.0.1": true, "node.ip==10.9.0.0/24": true, "node.ip!=10.9.0.0/24": false, "node.ip!=nonsense": false,
		"node.labels.zone==a": true, "node.labels.Zone==a": false, "node.labels.unset!=a": true,
		"engine.labels.disk.kind==ssd": true, "engine.labels.zone==a": false,
		"node.colour==red": false, "node.colour!=red": false,
	} {
		h := newHistory(complete())
		h.describe("n1", spec.NodeDescription{
			Hostname: "alpha", Address: netip.MustParseAddr("10.9.0.1"), Platform: linux,
			EngineLabels: map[string]string{"disk.kind": "ssd"},
		})
		h.label("n1", "zone=a")
		assert.Equal(t, holds, h.waitOf(where(constraint)) == "", constraint)
	}
}

func TestAWaitNamesEachCauseAndItsNodes(t *testing.T) {
	h := newHistory(complete())
	h.zones()
	h.join("n3", "n4")
	h.availability("n4", spec.Pause)
	assert.Equal(t, "no suitable node: insufficient resources on 1 node (it reserves 1024 MiB of memory); "+
		"scheduling constraints not satisfied on 2 nodes (node.labels.zone==a); 1 node not available for new tasks",
		h.waitOf(inZoneA, reserving(gib)))
}
