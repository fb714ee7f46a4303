package model_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// attachable makes a network "open" for plain containers, and has n1 join.
func (h *history) attachable(subnet string) {
	req := newNetwork("open", subnet)
	req.Network.Attachable = true
	h.accept(req)
	h.subnets("open", subnet)
	h.join("n1")
	h.settle()
}

func attachTo(network spec.NetworkID) spec.Request {
	return spec.Request{Op: spec.OpAttach, Node: "n1", Container: &spec.Container{Name: "shell", Network: network}}
}

func detachBy(node spec.NodeID) spec.Request {
	return spec.Request{Op: spec.OpDetach, Node: node, Object: "shell"}
}

func containerTask(network string) spec.Object {
	return spec.Object{Task: &spec.Task{
		ID: "shell", Node: "n1", Desired: running, Spec: &spec.TaskSpec{Container: "shell", Networks: networkRefs(network)},
	}}
}

// attachContainer has n1 ask for one network, and get a task on another or the same.
func (h *history) attachContainer(asked spec.NetworkID, given string) {
	req := h.call(attachTo(asked))
	h.reply(req, spec.Accepted, h.write(req.ID, containerTask(given)))
}

// container converges on a container "shell" that runs on n1.
func (h *history) container() {
	h.attachable("10.1.0.0/29")
	h.attachContainer("open", "open")
	h.serveContainer()
	h.attach("n1", "open=10.1.0.3")
	h.report("shell", running)
	h.converge()
}

func (h *history) serveContainer() {
	h.rewrite("task:shell", func(o spec.Object) {
		o.Task.State, o.Task.Attachments = spec.TaskPending, attachments("open=10.1.0.2")
	})
	h.schedule("shell", "n1")
}

func (h *history) detachContainer(node spec.NodeID) {
	req := h.call(detachBy(node))
	h.commit(req.ID, spec.Change{Object: h.stored("task:shell"), Deleted: true})
	h.reply(req, spec.Accepted)
}

var containerClauses = clauses{
	spec.RuleAPIAttach: {
		{"a network must be attachable", func(h *history) {
			h.attachable("10.1.0.0/29")
			h.network("closed", "10.2.0.0/29")
			network := pick(h, "closed", "open")
			h.attachContainer(spec.NetworkID(network), network)
		}},
		{"one that does not exist is not found", func(h *history) {
			h.attachable("10.1.0.0/29")
			h.refuse(attachTo("missing"), pick(h, spec.PermissionDenied, spec.NotFound))
		}},
		{"a node with a session is not refused", func(h *history) {
			h.attachable("10.1.0.0/29")
			if h.excused() {
				h.lose("n1")
			}
			h.refuse(attachTo("open"), spec.PermissionDenied)
		}},
		{"a node detaches only its own containers", func(h *history) {
			h.container()
			h.join("n2")
			h.detachContainer(pick[spec.NodeID](h, "n2", "n1"))
		}},
	},
	spec.RuleAddrContainers: {
		{"a container gets the task that it asks for", func(h *history) {
			h.attachable("10.1.0.0/29")
			h.attachContainer("open", pick(h, "open=10.1.0.5", "open"))
		}},
		{"a detach deletes it", func(h *history) {
			h.container()
			if h.errs() {
				h.accept(detachBy("n1"))
			} else {
				h.detachContainer("n1")
			}
		}},
		{"no loop makes one", func(h *history) {
			h.attachable("10.1.0.0/29")
			if h.errs() {
				h.write(0, containerTask("open"))
			} else {
				h.attachContainer("open", "open")
			}
		}},
		{"a new leader leaves it alone while its node is up", func(h *history) {
			h.container()
			if !h.errs() {
				h.lose("n1")
			}
			h.changeLeader()
			h.erase("task:shell")
		}},
		{"it is served", func(h *history) {
			h.attachable("10.1.0.0/29")
			h.attachContainer("open", "open")
			if !h.errs() {
				h.serveContainer()
				h.attach("n1", "open=10.1.0.3")
			}
			h.converge()
		}},
		{"it goes with its node", func(h *history) {
			h.container()
			h.remove("node:n1")
			if !h.errs() {
				h.erase("task:shell")
			}
			h.converge()
		}},
	},
	spec.RuleAddrNodeJoins: {
		{"a node gets an address where there is room", func(h *history) {
			h.attachable(pick(h, "10.1.0.0/29", "10.1.0.0/30"))
			h.attachContainer("open", "open")
			h.serveContainer()
			h.converge()
		}},
	},
}

func TestATaskWaitsForItsNodesAddress(t *testing.T) {
	got := written(complete(), false, func(h *history) {
		h.can(spec.NodeAddresses)
		h.join("n1")
		h.network("tiny", "10.2.0.0/30")
		h.create("web", on("tiny"), dnsrr, replicas(1))
		h.place("web.1", "n1", running, "tiny=10.2.0.2")
		h.converge()
	}).judged()
	assert.Empty(t, got.String())
	waits := model.Waiting(got.state)
	require.Len(t, waits, 1)
	assert.Equal(t, model.NoNodeAddress, waits[0].Kind)
}
