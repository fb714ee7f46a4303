package main

import (
	"fmt"
	"net/netip"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/spec"
)

func TestACallBeforeResetIsRefused(t *testing.T) {
	reply, err := new(system).Call(t.Context(), spec.Request{ID: 1, Op: spec.OpSettle})
	require.NoError(t, err)
	assert.Equal(t, spec.FailedPrecondition, reply.Code)
}

func TestAFreshClusterIsAtZero(tt *testing.T) {
	t := newTester(tt)
	t.do(createService("web", 1))
	t.op(spec.OpSettle)
	t.reset(spec.ClusterConfig{})
	reply := t.op(spec.OpPoll)
	assert.Equal(t, spec.Reply{ID: reply.ID}, reply)
	assert.Empty(t, t.settled(spec.KindService))
}

func TestNetworksComeFromThePool(tt *testing.T) {
	t := newTester(tt)
	t.do(createNetwork("net"))
	network := t.settled(spec.KindNetwork)[0].Network
	assert.Equal(t, []spec.Subnet{{Prefix: netip.MustParsePrefix("10.8.0.0/26"), Gateway: netip.MustParseAddr("10.8.0.1")}}, network.Subnets)
	assert.Len(t, network.VXLANs, 1)
}

func TestPlainErrorsGetTheirCodes(tt *testing.T) {
	t := newTester(tt)
	t.do(createNetwork("net"))
	assert.Equal(t, spec.AlreadyExists, t.try(createNetwork("NET")).Code)

	update := createService("web", 0)
	web := t.do(update).Objects[0]
	update.Op, update.Object, update.Version = spec.OpUpdate, web.Ref().ID, web.Version()+1
	assert.Equal(t, spec.OutOfSequence, t.try(update).Code)
	update.Version = 0
	assert.Equal(t, spec.InvalidArgument, t.try(update).Code)

	malformed := createService("api", 0)
	malformed.Service.Task.Placement = &spec.Placement{Constraints: []string{"zone"}}
	assert.Equal(t, spec.InvalidArgument, t.try(malformed).Code)
}

func TestAFailedTaskIsRestartedOnVirtualTime(tt *testing.T) {
	t := newTester(tt)
	t.onNode(spec.OpJoin, "n1")
	t.onNode(spec.OpJoin, "n2")
	t.do(createService("web", 1))
	task := t.settled(spec.KindTask)[0].Task
	require.Equal(t, spec.TaskAssigned, task.State)

	report := spec.Request{Op: spec.OpReport, Object: spec.ID(task.ID), State: spec.TaskFailed}
	report.Node = map[spec.NodeID]spec.NodeID{"n1": "n2", "n2": "n1"}[task.Node]
	assert.Equal(t, spec.PermissionDenied, t.try(report).Code)
	report.Node = task.Node
	t.do(report)

	desired := func() (states []spec.TaskState) {
		for _, o := range t.settled(spec.KindTask) {
			states = append(states, o.Task.Desired)
		}
		return states
	}
	assert.ElementsMatch(t, []spec.TaskState{spec.TaskShutdown, spec.TaskReady}, desired())
	t.do(spec.Request{Op: spec.OpAdvance, Duration: 5 * time.Second})
	assert.ElementsMatch(t, []spec.TaskState{spec.TaskShutdown, spec.TaskRunning}, desired())
}

func TestNodesKeepTheirStateUnderANewLeader(tt *testing.T) {
	t := newTester(tt)
	for _, node := range []spec.NodeID{"n1", "n2", "n3"} {
		t.onNode(spec.OpJoin, node)
	}
	t.onNode(spec.OpLose, "n2")
	assert.Equal(t, []spec.NodeState{spec.NodeReady, spec.NodeDown, spec.NodeReady}, t.nodeStates())

	t.onNode(spec.OpLose, "n3") // The leader stops before it has written this.
	t.op(spec.OpStop)
	assert.Equal(t, spec.Unavailable, t.try(spec.Request{Op: spec.OpJoin, Node: "n2"}).Code)
	t.op(spec.OpStart)
	assert.Equal(t, []spec.NodeState{spec.NodeReady, spec.NodeDown, spec.NodeDown}, t.nodeStates())

	t.onNode(spec.OpJoin, "n2")
	t.do(spec.Request{Op: spec.OpAdvance, Duration: 10 * time.Minute})
	assert.Equal(t, []spec.NodeState{spec.NodeReady, spec.NodeReady, spec.NodeDown}, t.nodeStates())
}

func TestALostNodesTasksAreOrphanedAfterADay(tt *testing.T) {
	t := newTester(tt)
	t.onNode(spec.OpJoin, "n1")
	t.do(createService("web", 1))
	task := t.settled(spec.KindTask)[0]
	t.onNode(spec.OpLose, "n1")
	t.do(spec.Request{Op: spec.OpAdvance, Duration: 25 * time.Hour})
	orphan := t.do(spec.Request{Op: spec.OpGet, Kind: spec.KindTask, Object: task.Ref().ID}).Objects[0]
	assert.Equal(t, spec.TaskOrphaned, orphan.Task.State)
}

func TestAStoppedLeaderLeavesWritesToTheNext(tt *testing.T) {
	t := newTester(tt)
	t.op(spec.OpStop)
	t.do(createService("web", 2))
	assert.Empty(t, t.settled(spec.KindTask))
	t.op(spec.OpStart)
	assert.Len(t, t.settled(spec.KindTask), 2)
}

func TestCommitsFailAsArmed(tt *testing.T) {
	t := newTester(tt)
	t.do(spec.Request{Op: spec.OpFail, Skip: 1, Count: 1})
	first := t.op(spec.OpTouch)
	second := t.try(createService("web", 0))
	assert.Equal(t, spec.Unavailable, second.Code)
	assert.Empty(t, t.settled(spec.KindService))
	assert.Equal(t, []*spec.Commit{
		{Revision: 1, Cause: first.ID, Changes: []spec.Change{}},
		{Cause: second.ID, Failed: true},
	}, t.commits)
}

func TestStepsAloneBringATaskToItsNode(tt *testing.T) {
	t := newTester(tt)
	t.onNode(spec.OpJoin, "n1")
	t.op(spec.OpSettle)
	t.do(createService("web", 1))
	for steps := 0; ; steps++ {
		require.Less(t, steps, 100)
		t.op(spec.OpStep)
		last := t.commits[len(t.commits)-1].Changes[0]
		if last.Task != nil && last.Task.State == spec.TaskAssigned {
			break
		}
	}
}

func TestOverlappingCallsEachCauseTheirOwnCommit(tt *testing.T) {
	t := newTester(tt)
	t.reset(spec.ClusterConfig{Concurrent: true})
	replies := make([]spec.Reply, 32)
	var clients sync.WaitGroup
	for i := range replies {
		clients.Go(func() { replies[i] = t.try(createService(fmt.Sprint("s", i), 1)) })
	}
	clients.Wait()
	t.op(spec.OpSettle)

	want, got := map[spec.RequestID]spec.Object{}, map[spec.RequestID]spec.Object{}
	for _, reply := range replies {
		want[reply.ID] = reply.Objects[0]
	}
	for i, commit := range t.commits {
		assert.EqualValues(t, i+1, commit.Revision)
		if commit.Cause != 0 {
			assert.NotContains(t, got, commit.Cause)
			got[commit.Cause] = commit.Changes[0].Object
		}
	}
	assert.Equal(t, want, got)
}

func TestOfAPromotionAndAnUpdateThatOverlapOneIsOutOfSequence(tt *testing.T) {
	t := newTester(tt)
	for seed := range uint64(20) {
		t.reset(spec.ClusterConfig{Concurrent: true, Seed: seed})
		t.do(spec.Request{Op: spec.OpJoin, Node: "n0", NodeSpec: &spec.NodeSpec{Role: spec.Manager}})
		t.onNode(spec.OpJoin, "n1")
		update := spec.Request{Op: spec.OpUpdate, Kind: spec.KindNode, Object: "n1", Version: t.settled(spec.KindNode)[1].Version()}
		codes := make([]spec.Code, 2)
		var clients sync.WaitGroup
		for i, to := range []spec.NodeSpec{{}, {Role: spec.Manager}} {
			req := update
			req.NodeSpec = &to
			clients.Go(func() { codes[i] = t.try(req).Code })
		}
		clients.Wait()
		assert.ElementsMatch(t, []spec.Code{spec.Accepted, spec.OutOfSequence}, codes, "seed %d", seed)
	}
}

func TestAStreamCarriesADriversSecret(tt *testing.T) {
	t := newTester(tt)
	t.onNode(spec.OpJoin, "n1")
	stream := t.onNode(spec.OpConnect, "n1").ID
	value := spec.Payload{Bytes: []byte("value")}
	t.do(spec.Request{Op: spec.OpDriver, Answer: &spec.DriverAnswer{Driver: "vault", Value: value}})
	secret := t.do(spec.Request{Op: spec.OpCreate, Kind: spec.KindSecret, Secret: &spec.SecretSpec{Name: "db", Driver: "vault"}}).Objects[0].Secret
	web := createService("web", 1)
	web.Service.Task.Secrets = []spec.SecretRef{{Secret: secret.ID, Name: "db", File: "db"}}
	t.do(web)
	task := t.settled(spec.KindTask)[0].Task

	require.Len(t, t.messages, 2)
	assert.Equal(t, &spec.Message{Node: "n1", Stream: stream, Type: spec.Complete, ResultsIn: "1"}, t.messages[0])
	secret.Spec.Data = value
	assert.ElementsMatch(t, []spec.Assignment{{Task: task}, {Secret: secret}}, t.messages[1].Assignments)

	t.onNode(spec.OpDisconnect, "n1")
	t.do(createService("other", 1))
	t.op(spec.OpSettle)
	assert.Len(t, t.messages, 2)
}

func TestAVolumeThatNoTaskUsesIsWithdrawn(tt *testing.T) {
	t := newTester(tt)
	t.onNode(spec.OpJoin, "n1")
	t.onNode(spec.OpConnect, "n1")
	id := t.do(spec.Request{Op: spec.OpCreate, Kind: spec.KindVolume, Volume: &spec.VolumeSpec{
		Name: "data", Driver: "csi", Access: spec.MultiNodeReadOnly,
	}}).Objects[0].Volume.ID
	publish := func(state spec.PublishState) {
		t.do(spec.Request{
			Op: spec.OpPublish, Object: spec.ID(id), Info: &spec.VolumeInfo{PluginID: "vol-1"},
			Publications: []spec.Publication{{Node: "n1", State: state, Context: map[string]string{"device": "sda"}}},
		})
	}
	state := func() spec.PublishState { return t.settled(spec.KindVolume)[0].Volume.Publications[0].State }

	publish(spec.Published)
	assert.Equal(t, spec.PendingNodeUnpublish, state())
	assert.Equal(t, []spec.Assignment{{Removed: true, Volume: &spec.VolumeAssignment{
		ID: id, PluginID: "vol-1", Driver: "csi", Access: spec.MultiNodeReadOnly, PublishContext: map[string]string{"device": "sda"},
	}}}, t.messages[len(t.messages)-1].Assignments)

	t.do(spec.Request{Op: spec.OpUnpublished, Node: "n1", Object: spec.ID(id)})
	assert.Equal(t, spec.PendingUnpublish, state())
}

func TestLogLinesComeOnlyWhenAskedFor(tt *testing.T) {
	t := newTester(tt)
	overlap := func(config spec.ClusterConfig) {
		t.reset(config)
		for _, name := range []string{"a", "b"} {
			network := createNetwork(name)
			network.Network.Subnets = []spec.SubnetSpec{{Subnet: "10.1.0.0/24"}}
			t.do(network)
		}
		t.op(spec.OpSettle)
	}
	overlap(spec.ClusterConfig{Verbose: true})
	assert.True(t, slices.ContainsFunc(t.lines, func(line *spec.LogLine) bool {
		return line.Level == "error" && strings.Contains(line.Text, "overlaps")
	}))
	overlap(spec.ClusterConfig{})
	assert.Empty(t, t.lines)
}

func TestTheNameSaysWhatWasBuilt(t *testing.T) {
	swarmkit := &debug.Module{Path: "github.com/moby/swarmkit/v2", Version: "v2.1.0"}
	info := &debug.BuildInfo{Deps: []*debug.Module{swarmkit, {Path: allocatorModule, Version: "v28.4.0+incompatible"}}}
	assert.Equal(t, "SwarmKit v2.1.0 with Docker's allocator v28.4.0", name(info))
	swarmkit.Replace = &debug.Module{Path: swarmkit.Path, Version: "v2.0.0"}
	assert.Contains(t, name(info), "SwarmKit v2.0.0 with")
	swarmkit.Replace.Path = "example.com/fork"
	assert.Contains(t, name(info), "SwarmKit example.com/fork v2.0.0 with")
}

// run leaves a cluster in the middle of its work.
func (t *tester) run() {
	t.reset(spec.ClusterConfig{})
	t.onNode(spec.OpJoin, "n1")
	t.onNode(spec.OpConnect, "n1")
	t.do(createService("web", 3))
	task := t.settled(spec.KindTask)[0].Task
	t.do(spec.Request{Op: spec.OpReport, Node: "n1", Object: spec.ID(task.ID), State: spec.TaskFailed})
	t.op(spec.OpSettle)
	t.onNode(spec.OpJoin, "n2")
	t.do(createService("other", 3))
}

func TestResetsLeaveNoGoroutine(tt *testing.T) {
	t := newTester(tt)
	t.system.close()
	before := runtime.NumGoroutine()
	for range 100 {
		t.run()
	}
	t.system.close()
	assert.InDelta(t, before, runtime.NumGoroutine(), 5)
}

func BenchmarkShortRun(b *testing.B) {
	t := newTester(b)
	for b.Loop() {
		t.run()
	}
}

func BenchmarkAdvanceFiveMinutes(b *testing.B) {
	t := newTester(b)
	t.run()
	for b.Loop() {
		t.do(spec.Request{Op: spec.OpAdvance, Duration: 5 * time.Minute})
	}
}
