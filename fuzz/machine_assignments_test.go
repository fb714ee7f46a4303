package fuzz

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// Services that share secrets come and go on three nodes. After every action, the
// messages to each node must add up to what model.Assignments says that it needs.
func TestMachineOfAssignments(t *testing.T) {
	checkMachine(t, func(t *rapid.T, s *swarm) actions {
		m := assignmentsMachine{s, holdings{}}
		s.start(t, nil, run.Options{Record: m.held.hear})
		s.do(t, "node join node2\nnode join node3\nsecret create key\nsecret create cert")
		return actions{
			"create": m.create, "remove": m.remove, "rotate": m.rotate, "crash": m.crash, "reconnect": m.reconnect,
			"": func(t *rapid.T) { m.held.requireAssigned(t, m.cluster()) },
		}
	})
}

type assignmentsMachine struct {
	*swarm
	held holdings
}

var anySecret = rapid.SampledFrom([]string{"key", "cert"})

func (m assignmentsMachine) create(t *rapid.T) {
	m.change(t, "service create %s --replicas %d --secret %s", anyService.Draw(t, "service"),
		rapid.IntRange(1, 3).Draw(t, "replicas"), anySecret.Draw(t, "secret"))
}

func (m assignmentsMachine) remove(t *rapid.T) {
	m.change(t, "service rm %s", anyService.Draw(t, "service"))
}

// rotate replaces a service's tasks twice, the second time before the first is done.
func (m assignmentsMachine) rotate(t *rapid.T) {
	update := "service update " + anyService.Draw(t, "service")
	m.race(t, update+" --secret-add "+anySecret.Draw(t, "new"), update+" --secret-rm "+anySecret.Draw(t, "old"))
}

func (m assignmentsMachine) crash(t *rapid.T) {
	m.change(t, "task report %s.1 failed", anyService.Draw(t, "service"))
}

func (m assignmentsMachine) reconnect(t *rapid.T) {
	m.change(t, "node connect %s", anyNode.Draw(t, "node"))
}

// holdings are what each node has been told to keep.
type holdings map[spec.NodeID]model.Holding

func (h holdings) hear(e spec.Event) {
	m := e.Message
	if m == nil {
		return
	}
	if m.Type == spec.Complete {
		delete(h, m.Node)
	}
	h[m.Node] = h[m.Node].Apply(withoutValues(m.Assignments))
}

func (h holdings) requireAssigned(t tester, cluster model.Cluster) {
	for node := range cluster.Nodes() {
		require.Empty(t, model.Diff(h[node.ID], model.Assignments(cluster, node.ID)), "what %s lacks, or has too much", node.ID)
	}
}

// withoutValues makes secrets look as they do in the log.
func withoutValues(assignments []spec.Assignment) []spec.Assignment {
	assignments = slices.Clone(assignments)
	for i, a := range assignments {
		if a.Secret != nil {
			assignments[i].Secret = new(*a.Secret)
			assignments[i].Secret.Spec.Data = spec.Payload{}
		}
	}
	return assignments
}
