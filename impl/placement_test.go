package impl_test

import (
	"fmt"
	"maps"
	"math"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/spec"
)

const cpu = 1_000_000_000

func (h *harness) join(i int, cpus int64) {
	h.do(spec.Request{Op: spec.OpJoin, Node: node(i), Description: &spec.NodeDescription{Capacity: spec.Resources{NanoCPUs: cpus * cpu}}})
}

func (h *harness) editNode(i int, edit func(*spec.NodeSpec)) {
	n := *h.get(spec.KindNode, spec.ID(node(i))).Node
	edit(&n.Spec)
	h.do(spec.Request{Op: spec.OpUpdate, Kind: spec.KindNode, Object: spec.ID(n.ID), Version: n.Version, NodeSpec: &n.Spec})
}

func (h *harness) label(i int, key, value string) {
	h.editNode(i, func(n *spec.NodeSpec) {
		labels := map[string]string{}
		maps.Copy(labels, n.Labels)
		labels[key] = value
		n.Labels = labels
	})
}

func TestANodeKeepsItsLabelsWhenTheCallerReusesItsMap(t *testing.T) {
	h, labels := start(t, defaults(), 0), map[string]string{"zone": "a"}
	stored := func() map[string]string { return h.get(spec.KindNode, spec.ID(node(1))).Node.Spec.Labels }
	h.do(spec.Request{Op: spec.OpJoin, Node: node(1), NodeSpec: &spec.NodeSpec{Labels: labels}})
	labels["zone"] = "b"
	assert.Equal(t, "a", stored()["zone"])

	h.editNode(1, func(n *spec.NodeSpec) { n.Labels = labels })
	labels["zone"] = "c"
	assert.Equal(t, "b", stored()["zone"])
}

func placed(name string, replicas uint64, p spec.Placement) *spec.ServiceSpec {
	s := replicated(name, replicas)
	s.Task.Placement = &p
	return s
}

func constrained(constraints ...string) spec.Placement {
	return spec.Placement{Constraints: constraints}
}

// census counts the live tasks by node, and those that wait under "".
type census map[spec.NodeID]int

func (h *harness) census() census {
	c := census{}
	for _, t := range h.live() {
		if t.State < spec.TaskAssigned {
			c[""]++
		} else {
			c[t.Node]++
		}
	}
	return c
}

func TestWhichPlacementsANodeMeets(t *testing.T) {
	on := func(os, arch string) spec.Placement {
		return spec.Placement{Platforms: []spec.Platform{{OS: os, Arch: arch}}}
	}
	for meets, placements := range map[bool][]spec.Placement{
		true: {
			constrained("node.id==n1", " NODE.HostName == ALPHA "), constrained("node.role==manager"),
			constrained("node.labels.Zone==east"), constrained("node.labels.zone!=east"), constrained("engine.labels.os==debian"),
			constrained("node.ip==192.0.2.0/24"), constrained("node.ip!=192.0.2.8"),
			constrained("node.platform.os==linux", "node.platform.arch==x86_64"), on("", "amd64"), on("linux", ""),
		},
		false: {
			constrained("node.id==n1", "node.role==worker"), constrained("node.labels.zone==east"), constrained("node.colour!=red"),
			constrained("node.labels.!=x"), constrained("node.ip!=nowhere"), constrained("node.platform.arch==amd64"),
			on("windows", "amd64"), on("linux", "aarch64"),
		},
	} {
		for _, p := range placements {
			h := start(t, defaults(), 0)
			h.do(spec.Request{
				Op: spec.OpJoin, Node: "n1",
				NodeSpec: &spec.NodeSpec{Role: spec.Manager, Labels: map[string]string{"Zone": "East"}},
				Description: &spec.NodeDescription{
					Hostname: "alpha", Address: netip.MustParseAddr("192.0.2.7"),
					Platform: spec.Platform{OS: "linux", Arch: "x86_64"}, EngineLabels: map[string]string{"os": "debian"},
				},
			})
			h.create(placed("web", 1, p))
			assert.Equal(t, meets, h.census()["n1"] == 1, "%+v", p)
		}
	}
}

func TestMalformedPlacementsAreRefused(t *testing.T) {
	h := start(t, defaults(), 0)
	create := func(s *spec.ServiceSpec) spec.Code {
		return h.try(spec.Request{Op: spec.OpCreate, Kind: spec.KindService, Service: s}).Code
	}
	for _, text := range []string{"", "node.id", "node.id=a", "node.id==", "==a", "x==a", "1x==a", "node.id==a,b", "node.id!=a==b"} {
		assert.Equal(t, spec.InvalidArgument, create(placed("web", 1, constrained(text))), "%q", text)
	}
	for _, r := range []spec.Resources{{NanoCPUs: -1}, {NanoCPUs: spec.LeastNanoCPUs - 1}, {Memory: spec.LeastMemory - 1}} {
		s := replicated("web", 1)
		s.Task.Reservations = r
		assert.Equal(t, spec.InvalidArgument, create(s), "%+v", r)
	}
	assert.Equal(t, spec.Accepted, create(placed("web", 1, constrained(`a.b-c_d != x :-_.*()?+[]\^$|/`))))
}

func TestTasksSpreadLevelByLevel(t *testing.T) {
	h := start(t, defaults(), 4)
	for i, place := range [][2]string{{"east", "a"}, {"west", "a"}, {"west", "b"}, {"west", "b"}} {
		h.label(i, "zone", place[0])
		h.label(i, "rack", place[1])
	}
	h.create(placed("web", 400, spec.Placement{Spread: []string{"node.labels.zone", "node.labels.rack"}}))
	assert.Equal(t, census{node(0): 200, node(1): 100, node(2): 50, node(3): 50}, h.census())
}

func TestTheCapHoldsUpStartFirstAndNotStopFirst(t *testing.T) {
	for order, want := range map[spec.UpdateOrder]census{spec.StartFirst: {node(0): 1, "": 1}, spec.StopFirst: {node(0): 1}} {
		h := start(t, defaults(), 1)
		s := placed("web", 1, spec.Placement{MaxPerNode: 1})
		s.Update = &spec.UpdateConfig{Order: order}
		web := h.create(s)
		h.answer(spec.TaskRunning)
		h.edit(web, func(s *spec.ServiceSpec) { s.Task.Opaque = "changed" })
		assert.Equal(t, want, h.census(), order)
		assert.Len(t, h.tasks(), 2)
	}
}

func TestReservationsFollowTasksAndNodes(t *testing.T) {
	h := start(t, defaults(), 0)
	h.join(0, 3)
	s := replicated("web", 4)
	s.Task.Reservations.NanoCPUs, s.Task.Restart = cpu, &spec.RestartPolicy{}
	h.create(s)
	require.Equal(t, census{node(0): 3, "": 1}, h.census())

	h.report(h.live()[0], spec.TaskFailed)
	require.Equal(t, census{node(0): 3}, h.census(), "an ended task reserves nothing")
	h.join(0, 1)
	require.Equal(t, census{node(0): 1}, h.census(), "the node has shrunk")

	s.Name, s.Task.Reservations.NanoCPUs = "huge", math.MaxInt64
	h.create(s)
	assert.Equal(t, census{node(0): 1, "": 4}, h.census())
}

func TestANewPlacementMovesOnlyTasksThatItForbids(t *testing.T) {
	h := start(t, defaults(), 2)
	h.label(0, "disk", "ssd")
	web := h.create(replicated("web", 4))
	h.answer(spec.TaskRunning)
	h.edit(web, func(s *spec.ServiceSpec) { s.Task.Placement = new(constrained("node.labels.disk==ssd")) })
	require.Equal(t, census{node(0): 3, node(1): 1}, h.census(), "one at a time")
	h.answer(spec.TaskRunning)
	require.Equal(t, census{node(0): 4}, h.census())
	require.Len(t, h.tasks(), 6)

	h.editNode(0, func(n *spec.NodeSpec) { *n = spec.NodeSpec{Availability: spec.Pause} })
	require.Equal(t, census{node(0): 4}, h.census(), "a paused node keeps its tasks")
	h.editNode(0, func(n *spec.NodeSpec) { n.Availability = spec.Active })
	assert.Equal(t, census{"": 4}, h.census(), "even those made before the constraint go")
}

func TestATaskAssignedByAnOldPlacementIsReplaced(t *testing.T) {
	h := start(t, defaults(), 1)
	web := h.create(placed("web", 1, constrained("node.labels.zone==b")))
	h.settle()
	h.edit(web, func(s *spec.ServiceSpec) { s.Task.Placement = new(constrained("node.labels.zone==c")) })
	h.label(0, "zone", "b")
	h.step(scheduler)
	h.step(scheduler)
	require.Equal(t, node(0), h.tasks()[0].Node)
	assert.Equal(t, census{"": 1}, h.census())
}

func TestGlobalServicesFollowTheirConstraints(t *testing.T) {
	h := start(t, defaults(), 2)
	s := placed("agent", 0, constrained("node.labels.watch!=no"))
	s.Mode = spec.Global
	h.create(s)
	for i, step := range []struct {
		watch string
		want  census
	}{{"no", census{node(1): 1}}, {"yes", census{node(0): 1, node(1): 1}}} {
		h.label(0, "watch", step.watch)
		assert.Equal(t, step.want, h.census(), fmt.Sprint("step ", i))
	}
}

func TestAConstraintThatComesBackEvictsFromANodeThatChangedMeanwhile(t *testing.T) {
	h := start(t, defaults(), 1)
	inZone := constrained("node.labels.zone==a")
	h.label(0, "zone", "a")
	web := h.create(placed("web", 1, inZone))
	h.answer(spec.TaskRunning)
	h.edit(web, func(s *spec.ServiceSpec) { s.Task.Placement = &spec.Placement{} })
	h.label(0, "zone", "b")
	h.answer(spec.TaskRunning)
	require.Equal(t, census{node(0): 1}, h.census())

	h.edit(web, func(s *spec.ServiceSpec) { s.Task.Placement = &inZone })
	h.answer(spec.TaskRunning)
	assert.Equal(t, census{"": 1}, h.census())
}
