package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/spec"
)

// managerFunction returns the source of a method of SwarmKit's Manager.
func managerFunction(t *testing.T, name string) string {
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/moby/swarmkit/v2").Output()
	require.NoError(t, err)
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "manager", "manager.go"))
	require.NoError(t, err)
	return regexp.MustCompile(`(?ms)^func \(m \*Manager\) ` + name + `\(.*?^}`).FindString(string(source))
}

func fieldsIn(source, pattern string) (names []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(source, -1) {
		names = append(names, match[1])
	}
	return names
}

func TestADeposedLeaderStopsWhatTheManagerStops(t *testing.T) {
	assert.Equal(t, fieldsIn(managerFunction(t, "becomeFollower"), `m\.(\w+)\.Stop\(`), strings.Split(deposedLoops, ","))
}

func TestALeaderRunsWhatTheManagerRuns(t *testing.T) {
	running := []string{"keyManager", "caserver", "roleManager", "volumeManager"} // These are left out on purpose.
	inBubble(func() {
		c, err := newCluster(spec.ClusterConfig{Pool: testPool, SubnetBits: 26}, false)
		if assert.NoError(t, err) {
			for name := range c.leader.loops {
				running = append(running, name)
			}
			c.close()
		}
	})
	assert.ElementsMatch(t, fieldsIn(managerFunction(t, "becomeLeader"), `}\(m\.(\w+)\)`), running)
}

func TestALoopThatIsNotStoppedWritesInTheNextTerm(tt *testing.T) {
	tasksOfAJob := func() int {
		t := newTester(tt)
		defer t.system.close()
		t.op(spec.OpStop)
		t.op(spec.OpStart)
		t.op(spec.OpSettle)
		job := createService("once", 0)
		job.Service.Mode, job.Service.Completions, job.Service.MaxConcurrent = spec.ReplicatedJob, 1, 1
		t.do(job)
		return len(t.settled(spec.KindTask))
	}
	assert.Equal(tt, 2, tasksOfAJob())

	defer func(loops string) { deposedLoops = loops }(deposedLoops)
	deposedLoops += ",jobsOrchestrator"
	assert.Equal(tt, 1, tasksOfAJob())
}

func TestAFailedCommitEndsItsLeadersWrites(tt *testing.T) {
	t := newTester(tt)
	t.do(spec.Request{Op: spec.OpFail, Count: 1})
	assert.Equal(t, spec.Unavailable, t.try(createService("web", 1)).Code)
	t.do(createService("web", 1))
	assert.Empty(t, t.settled(spec.KindTask))
	t.op(spec.OpStop)
	t.op(spec.OpStart)
	assert.Len(t, t.settled(spec.KindTask), 1)
}

func TestTopologyHoldsForADriverOfAnyName(tt *testing.T) {
	for site, want := range map[string]spec.TaskState{"north": spec.TaskAssigned, "south": spec.TaskPending} {
		t := newTester(tt)
		t.do(spec.Request{Op: spec.OpJoin, Node: "n1", Description: &spec.NodeDescription{Topology: spec.Topology{"site": "north"}}})
		volume := t.do(spec.Request{Op: spec.OpCreate, Kind: spec.KindVolume, Volume: &spec.VolumeSpec{
			Name: "data", Driver: "acme", Access: spec.MultiNodeReadOnly,
		}}).Objects[0].Volume
		assert.Equal(t, "acme", volume.Spec.Driver)
		info := &spec.VolumeInfo{PluginID: "vol-1", Topology: []spec.Topology{{"site": site}}}
		t.do(spec.Request{Op: spec.OpPublish, Object: spec.ID(volume.ID), Info: info})
		db := createService("db", 1)
		db.Service.Task.Mounts = []spec.Mount{{Source: "data", Target: "/data", ReadOnly: true}}
		t.do(db)
		assert.Equal(t, want, t.settled(spec.KindTask)[0].Task.State, site)
		t.system.close()
	}
}
