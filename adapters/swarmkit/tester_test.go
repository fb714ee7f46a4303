package main

import (
	"net/netip"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/spec"
)

var testPool = netip.MustParsePrefix("10.8.0.0/16")

func TestMain(m *testing.M) {
	runtime.GOMAXPROCS(1)
	m.Run()
}

// A tester drives one system, and keeps its notices.
type tester struct {
	testing.TB
	system   *system
	lastID   atomic.Uint64
	commits  []*spec.Commit
	messages []*spec.Message
	lines    []*spec.LogLine
}

func newTester(tb testing.TB) *tester {
	t := &tester{TB: tb, system: new(system)}
	tb.Cleanup(t.system.close)
	t.reset(spec.ClusterConfig{})
	return t
}

func (t *tester) reset(config spec.ClusterConfig) {
	t.commits, t.messages, t.lines = nil, nil, nil
	config.Pool, config.SubnetBits, config.HistoryLimit = testPool, 26, 5
	t.do(spec.Request{Op: spec.OpReset, Cluster: &config})
}

func (t *tester) try(req spec.Request) spec.Reply {
	req.ID = spec.RequestID(t.lastID.Add(1))
	reply, err := t.system.Call(t.Context(), req)
	assert.NoError(t, err)
	for _, n := range reply.Notices {
		switch {
		case n.Commit != nil:
			t.commits = append(t.commits, n.Commit)
		case n.Message != nil:
			t.messages = append(t.messages, n.Message)
		default:
			t.lines = append(t.lines, n.Log)
		}
	}
	return reply
}

func (t *tester) do(req spec.Request) spec.Reply {
	t.Helper()
	reply := t.try(req)
	require.Equal(t, spec.Accepted, reply.Code, "%s: %s", req.Op, reply.Error)
	return reply
}

func (t *tester) op(op spec.Op) spec.Reply { return t.do(spec.Request{Op: op}) }

func (t *tester) onNode(op spec.Op, node spec.NodeID) spec.Reply {
	return t.do(spec.Request{Op: op, Node: node})
}

// settled settles, and lists a kind.
func (t *tester) settled(kind spec.Kind) []spec.Object {
	t.op(spec.OpSettle)
	return t.do(spec.Request{Op: spec.OpList, Kind: kind}).Objects
}

func (t *tester) nodeStates() (states []spec.NodeState) {
	for _, o := range t.settled(spec.KindNode) {
		states = append(states, o.Node.State)
	}
	return states
}

func createService(name string, replicas uint64) spec.Request {
	return spec.Request{Op: spec.OpCreate, Kind: spec.KindService, Service: &spec.ServiceSpec{
		Name: name, Mode: spec.Replicated, Replicas: replicas, Task: spec.TaskSpec{Image: "nginx"},
	}}
}

func createNetwork(name string) spec.Request {
	return spec.Request{Op: spec.OpCreate, Kind: spec.KindNetwork, Network: &spec.NetworkSpec{Name: name}}
}
