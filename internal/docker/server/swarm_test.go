package server

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/api/types/system"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/docker/simulator"
	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/model"
)

func TestASwarmIsLeftAndMadeAgain(t *testing.T) {
	e := onReference(t)
	e.must("POST /services/create", service("web", "app"))
	e.must("POST /networks/create", `{"Name": "local"}`)
	before, old := get[swarm.Swarm](e, "/swarm"), get[translate.Service](e, "/services/web")

	e.must("POST /swarm/leave?force=1", "")
	for _, request := range []string{"GET /swarm", "GET /services", "GET /nodes/node1", "POST /secrets/create"} {
		assert.Contains(t, e.refused(request, "{}"), `503 {"message":"This node is not a swarm manager.`, request)
	}
	assert.Contains(t, e.refused("POST /swarm/leave?force=1", ""), "not part of a swarm")
	assert.Contains(t, e.refused("POST /networks/create", `{"Name": "n", "Driver": "overlay"}`), "403")
	assert.Contains(t, e.refused("POST /swarm/init", `{"ListenAddr": "a", "DataPathPort": 1}`), "not in valid range")
	assert.Equal(t, swarm.LocalNodeStateInactive, get[system.Info](e, "/info").Swarm.LocalNodeState)
	assert.Len(t, get[[]network.Summary](e, "/networks"), 4)
	require.ErrorIs(t, e.sim.Do("node down node1"), simulator.ErrNoSwarm)

	assert.JSONEq(t, `"node1"`, e.must("POST /swarm/init", `{"ListenAddr": "a", "DefaultAddrPool": ["2.0.0.0/16", "3.0.0.0/16"],
		"SubnetSize": 28, "AutoLockManagers": true, "Spec": {"Raft": {"ElectionTick": 7}}}`))
	after := get[swarm.Swarm](e, "/swarm")
	assert.NotEqual(t, before.ID, after.ID)
	assert.Len(t, after.DefaultAddrPool, 2)
	assert.Equal(t, 7, after.Spec.Raft.ElectionTick)
	assert.NotEmpty(t, get[swarm.UnlockKeyResponse](e, "/swarm/unlockkey").UnlockKey)
	assert.Equal(t, "2.0.0.0/28", get[network.Inspect](e, "/networks/ingress").IPAM.Config[0].Subnet.String())
	assert.Len(t, get[[]swarm.Node](e, "/nodes"), 1)
	e.must("POST /services/create", service("web", "app"))
	assert.NotEqual(t, old.ID, get[translate.Service](e, "/services/web").ID)
}

func TestANewHistoryLimitReachesTheTarget(t *testing.T) {
	e := onReference(t)
	e.must("POST /swarm/update?version=1", `{"Orchestration": {"TaskHistoryRetentionLimit": 1}, "Raft": {"HeartbeatTick": 2}}`)
	e.do("service create web && service update web --force && converge")
	assert.Len(t, get[[]swarm.Task](e, "/tasks"), 1)
	e.do("swarm update --task-history-limit 3")
	shown := get[swarm.Swarm](e, "/swarm").Spec
	assert.EqualValues(t, 3, *shown.Orchestration.TaskHistoryRetentionLimit)
	assert.Equal(t, 2, shown.Raft.HeartbeatTick)
}

func (e engine) leaders() (ids []string) {
	for _, n := range get[[]swarm.Node](e, "/nodes") {
		if n.ManagerStatus != nil && n.ManagerStatus.Leader {
			ids = append(ids, n.ID)
		}
	}
	return ids
}

func (e engine) demote(name string) string {
	version := get[swarm.Node](e, "/nodes/"+name).Version.Index
	return e.refused(fmt.Sprintf("POST /nodes/%s/update?version=%d", name, version),
		`{"Role": "worker", "Availability": "active"}`)
}

func TestTheLeaderMovesUntilTheQuorumIsLost(t *testing.T) {
	var recording strings.Builder
	sim, err := simulator.Start(context.WithoutCancel(t.Context()), impl.New(), simulator.Options{
		Nodes: 4, Managers: 3, Speed: frozen, Record: &recording, Violated: func(v model.Violation) { t.Error(v.Rule, v.Detail) },
	})
	require.NoError(t, err)
	e := engine{t, sim, Handler(sim)}
	e.must("POST /services/create", service("web", "app", `"Mode": {"Replicated": {"Replicas": 4}}`))
	assert.Equal(t, []string{"node1"}, e.leaders())

	e.do("node down node1")
	assert.Equal(t, []string{"node2"}, e.leaders())
	assert.Equal(t, "node2", get[system.Info](e, "/info").Swarm.NodeID)
	assert.Contains(t, e.demote("node3"), "loss of quorum")
	require.ErrorContains(t, e.sim.Do("docker node demote node3"), "loss of quorum")
	assert.Contains(t, e.refused("DELETE /nodes/node1?force=1", ""), "must be demoted")

	e.do("advance 1m")
	tasks := len(sim.Snapshot().List("task"))
	e.do("node down node2 && advance 1m")
	assert.Len(t, sim.Snapshot().List("task"), tasks, "nobody is there to replace a task")
	for _, request := range []string{"GET /nodes", "DELETE /services/web", "POST /networks/create"} {
		assert.Contains(t, e.refused(request, `{"Name": "n", "Driver": "overlay"}`),
			"500 {\"message\":\"rpc error: code = Unknown desc = The swarm does not have a leader.")
	}
	assert.Contains(t, get[system.Info](e, "/info").Swarm.Error, "does not have a leader")
	require.ErrorIs(t, e.sim.Do("service rm web"), simulator.ErrNoLeader)

	e.do("node join node1")
	assert.Equal(t, []string{"node1"}, e.leaders())
	assert.Greater(t, len(sim.Snapshot().List("task")), tasks)
	e.do("node down node1")
	e.must("POST /swarm/init", `{"ListenAddr": "a", "ForceNewCluster": true}`)
	assert.Equal(t, []string{"node3"}, e.leaders())

	require.NoError(t, sim.Close())
	recorded, err := scenario.Parse("recorded", []byte(recording.String()))
	require.NoError(t, err)
	result, err := run.Scenario(t.Context(), impl.New(), sim.Hello, recorded, run.Options{})
	require.NoError(t, err)
	assert.Empty(t, result.Violations)
}

func TestStepsArePostedAsText(t *testing.T) {
	e := onReference(t)
	e.must("POST /swarmspec/steps", "\ufeff# Faults.\r\nservice create web \\\r\n --replicas 2\r\n\r\nNode Down node2\r\n")
	assert.Equal(t, swarm.NodeStateDown, get[swarm.Node](e, "/nodes/node2").Status.State)

	assert.Contains(t, e.refused("POST /swarmspec/steps", "service rm web\n\nnode dwon node2"),
		`400 {"message":"line 3: node must be`)
	e.must("GET /services/web", "")
	assert.Contains(t, e.refused("POST /swarmspec/steps", "settle\nservice create web"),
		`400 {"message":"line 2: service create: refused`)

	r, w := httptest.NewRequest(http.MethodPost, "/swarmspec/steps", strings.NewReader("service rm web")), httptest.NewRecorder()
	r.Header.Set("Origin", "https://elsewhere.example")
	e.handler.ServeHTTP(w, r)
	assert.Equal(t, http.StatusForbidden, w.Code)
}

func TestTheLimitOfTasksIsOfTheWholeSwarm(t *testing.T) {
	e := onReference(t)
	// Completions count, though the job runs none at a time.
	e.do(fmt.Sprint("service create job --mode replicated-job --max-concurrent 0 --replicas ", simulator.MaxTasks-1))
	assert.Contains(t, e.refused("POST /services/create", service("a", "app", `"Mode": {"Global": {}}`)), "for a simulated swarm")
	require.ErrorContains(t, e.sim.Do("service create b --replicas 2"), "for a simulated swarm")
	e.do("service create b && service rm job && service scale b=2")
}
