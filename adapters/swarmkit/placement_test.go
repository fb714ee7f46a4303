package main

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/spec"
)

func TestATaskGoesWhereItFitsAndLeavesWithTheRole(tt *testing.T) {
	t := newTester(tt)
	description := &spec.NodeDescription{
		Hostname: "big", Address: netip.MustParseAddr("192.0.2.1"), Platform: spec.Platform{OS: "linux"},
		Capacity: spec.Resources{Memory: 1 << 30}, EngineLabels: map[string]string{"disk": "ssd"},
	}
	labels := map[string]string{"zone": "a"}
	t.onNode(spec.OpJoin, "n1")
	t.do(spec.Request{Op: spec.OpJoin, Node: "n2", Description: description, NodeSpec: &spec.NodeSpec{Role: spec.Manager, Labels: labels}})
	t.do(createNetwork("net"))
	web := createService("web", 1)
	web.Service.Task.Networks = []spec.NetworkRef{{Network: t.settled(spec.KindNetwork)[0].Network.ID}}
	web.Service.Task.Restart = &spec.RestartPolicy{Condition: spec.RestartNone}
	web.Service.Task.Reservations.Memory = 1 << 30
	web.Service.Task.Placement = &spec.Placement{Constraints: []string{
		"node.role==manager", "node.labels.zone==a", "engine.labels.disk==ssd", "node.ip==192.0.2.0/24", "node.hostname==big",
	}}
	t.do(web)
	require.Equal(t, spec.NodeID("n2"), t.settled(spec.KindTask)[0].Task.Node)

	t.onNode(spec.OpLose, "n2")
	t.onNode(spec.OpJoin, "n2")
	nodes := t.settled(spec.KindNode)
	assert.Nil(t, nodes[0].Node.Description)
	assert.Equal(t, description, nodes[1].Node.Description, "a node that says nothing new keeps its description")

	// The last manager cannot be demoted.
	t.do(spec.Request{Op: spec.OpJoin, Node: "n3", NodeSpec: &spec.NodeSpec{Role: spec.Manager}})
	demote := spec.Request{Op: spec.OpUpdate, Kind: spec.KindNode, Object: "n2", Version: 1, NodeSpec: &spec.NodeSpec{Labels: labels}}
	assert.Equal(t, spec.OutOfSequence, t.try(demote).Code)
	demote.Version = nodes[1].Version()
	assert.Equal(t, *demote.NodeSpec, t.do(demote).Objects[0].Node.Spec)
	assert.Equal(t, spec.TaskRejected, t.settled(spec.KindTask)[0].Task.State)
}

func TestAJobRunsItsTasksInTurn(tt *testing.T) {
	t := newTester(tt)
	t.onNode(spec.OpJoin, "n1")
	create := createService("backup", 0)
	create.Service.Mode, create.Service.Completions, create.Service.MaxConcurrent = spec.ReplicatedJob, 2, 1
	job := t.do(create).Objects[0].Service
	tasks := t.settled(spec.KindTask)
	require.Len(t, tasks, 1)
	assert.Equal(t, []uint64{1, 1}, []uint64{job.Iteration, tasks[0].Task.Iteration})

	t.do(spec.Request{Op: spec.OpReport, Node: "n1", Object: tasks[0].Ref().ID, State: spec.TaskComplete})
	assert.Len(t, t.settled(spec.KindTask), 2)
}

func TestAMountedVolumeIsPublishedAndCanBeDrained(tt *testing.T) {
	t := newTester(tt)
	for _, zone := range []string{"a", "b", "c"} {
		t.do(spec.Request{Op: spec.OpJoin, Node: spec.NodeID(zone), Description: &spec.NodeDescription{Topology: spec.Topology{"zone": zone}}})
	}
	volume := &spec.VolumeSpec{Name: "data", Driver: storagePlugin, Group: "disks"}
	id := t.do(spec.Request{Op: spec.OpCreate, Kind: spec.KindVolume, Volume: volume}).Objects[0].Ref().ID
	t.do(spec.Request{Op: spec.OpPublish, Object: id, Info: &spec.VolumeInfo{PluginID: "vol-1", Topology: []spec.Topology{{"zone": "b"}}}})
	db := createService("db", 1)
	db.Service.Task.Restart = &spec.RestartPolicy{Condition: spec.RestartNone}
	db.Service.Task.Mounts = []spec.Mount{{Source: "group:disks", Target: "/data"}}
	t.do(db)
	assert.Equal(t, []spec.VolumeUse{{Volume: spec.VolumeID(id), Source: "group:disks", Target: "/data"}}, t.settled(spec.KindTask)[0].Task.Volumes)
	stored := t.settled(spec.KindVolume)[0]
	assert.Equal(t, []spec.Publication{{Node: "b", State: spec.PendingPublish}}, stored.Volume.Publications)
	assert.Equal(t, spec.FailedPrecondition, t.try(spec.Request{Op: spec.OpRemove, Kind: spec.KindVolume, Object: id}).Code)

	volume.Availability = spec.Drain
	t.do(spec.Request{Op: spec.OpUpdate, Kind: spec.KindVolume, Object: id, Version: stored.Version(), Volume: volume})
	assert.Equal(t, spec.TaskRejected, t.settled(spec.KindTask)[0].Task.State)
}
