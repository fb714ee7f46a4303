package fuzz

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// One service is scaled on three nodes, while its tasks crash. Each scaling must
// fill and empty the slots that model.PlanSlots says.
func TestMachineOfSlots(t *testing.T) {
	checkMachine(t, func(t *rapid.T, s *swarm) actions {
		s.start(t, nil, run.Options{})
		s.do(t, "node join node2\nnode join node3\nservice create web --replicas 2")
		m := slotsMachine{s}
		return actions{
			"scale": m.scale, "scale twice": m.scaleTwice, "crash": m.crash,
			"pause or resume a node": m.pauseOrResume, "wait": m.wait,
		}
	})
}

type slotsMachine struct{ *swarm }

var (
	anyNode     = rapid.SampledFrom([]string{"node1", "node2", "node3"})
	anyReplicas = rapid.Uint64Range(0, 6)
)

func (m slotsMachine) scale(t *rapid.T) {
	replicas := anyReplicas.Draw(t, "replicas")
	before := filledSlots(m.cluster(), m.service("web"))
	m.change(t, "service scale web=%d", replicas)
	requirePlannedSlots(t, replicas, before, filledSlots(m.cluster(), m.service("web")))
}

// scaleTwice may or may not be seen as one change, so only the rules judge it.
func (m slotsMachine) scaleTwice(t *rapid.T) {
	to := func(label string) string { return fmt.Sprint("service scale web=", anyReplicas.Draw(t, label)) }
	m.race(t, to("first"), to("second"))
}

func (m slotsMachine) crash(t *rapid.T) {
	m.change(t, "task report web.%d failed", rapid.IntRange(1, 3).Draw(t, "slot"))
}

// pauseOrResume makes the spread uneven, so that scaling down has a choice to make.
func (m slotsMachine) pauseOrResume(t *rapid.T) {
	m.change(t, "node update %s --availability %s", anyNode.Draw(t, "node"),
		rapid.SampledFrom([]string{"pause", "active"}).Draw(t, "availability"))
}

// wait lets the restart delay of 5 s pass, or a part of it.
func (m slotsMachine) wait(t *rapid.T) {
	m.do(t, "advance %ds", rapid.IntRange(1, 6).Draw(t, "seconds"))
}

func filledSlots(cluster model.Cluster, service *spec.Service) (slots []model.Slot) {
	for t := range cluster.TasksOf(service.ID) {
		if t.Desired <= spec.TaskRunning {
			slots = append(slots, model.Slot{Number: t.Slot, Node: t.Node, Running: t.State == spec.TaskRunning})
		}
	}
	return slots
}

func requirePlannedSlots(t tester, replicas uint64, before, after []model.Slot) {
	plan, victims := model.PlanSlots(replicas, before), numbersOnlyIn(before, after)
	require.ElementsMatch(t, slices.Collect(plan.Add()), numbersOnlyIn(after, before), "PlanSlots: the slots to fill")
	require.Len(t, victims, plan.Drop(), "PlanSlots: how many to empty")
	require.True(t, plan.Preferred(victims), "PlanSlots: of %+v it dropped %v", before, victims)
}

func numbersOnlyIn(these, others []model.Slot) (numbers []uint64) {
	for _, slot := range these {
		if !slices.ContainsFunc(others, func(o model.Slot) bool { return o.Number == slot.Number }) {
			numbers = append(numbers, slot.Number)
		}
	}
	return numbers
}
