package run_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/spec"
)

// reported lists the states that agents have reported, in order.
func reported(events []spec.Event) (states []spec.TaskState) {
	for _, call := range calls(events, spec.OpReport) {
		states = append(states, call.State)
	}
	return states
}

func TestAgentsRunAJobsTaskToItsEnd(t *testing.T) {
	const job = "service create job --mode replicated-job --restart-condition none"
	for text, want := range map[string][]spec.TaskState{
		job:                         {spec.TaskRunning, spec.TaskComplete},
		job + " --image exiting":    {spec.TaskRunning, spec.TaskComplete},
		job + " --image crashing":   {spec.TaskRunning, spec.TaskFailed},
		job + " --image broken":     {spec.TaskRejected},
		"agents failing\n" + job:    {spec.TaskFailed},
		"agents slow-stop\n" + job:  {spec.TaskRunning},
		"agents slow-start\n" + job: nil,
	} {
		steps := passes(t, text)
		assert.Equal(t, want, reported(steps[len(steps)-1].Events), text)
	}
	passes(t, "service create job --mode replicated-job --replicas 60 --max-concurrent 1\nexpect service job --completed 60")
}

func TestTheControllerTakesAMountedVolumeThroughItsLife(t *testing.T) {
	steps := passes(t, `
		node join far --topology zone=z2
		volume create data --topology-required zone=z2
		service create db --mount type=cluster,source=data,target=/data --constraint node.hostname==far
		expect task db.1 --state running
		service rm db
		volume rm data --force=false`)
	volumes := func(step int) []spec.Object { return steps[step].State.Cluster().List(spec.KindVolume) }
	assert.Equal(t, []spec.Topology{{"zone": "z2"}}, volumes(1)[0].Volume.Info.Topology)
	require.Len(t, volumes(2)[0].Volume.Publications, 1)
	assert.Equal(t, spec.Published, volumes(2)[0].Volume.Publications[0].State)
	assert.Empty(t, volumes(4)[0].Volume.Publications)
	assert.Empty(t, volumes(5))
}

func TestTheControllerLeavesStepsTheirOwnStages(t *testing.T) {
	steps := passes(t, "volume create data\nvolume attach data node1\nconverge\nvolume publish data node1")
	assert.Empty(t, steps[3].Skipped)
}

func TestATargetOfTheFirstAreasIsSentNothingOfTheOthers(t *testing.T) {
	areas := []spec.Area{spec.AreaAPI, spec.AreaAddr, spec.AreaSlots, spec.AreaTasks, spec.AreaAssign}
	result := play(t, modest(t, areas, spec.Log, spec.Volumes),
		"node join node4\nvolume create data\nvolume rm data", run.Options{})
	require.Empty(t, result.Inconclusive)
	assert.Empty(t, calls(result.Events, spec.OpPublish))
	for _, join := range calls(result.Events, spec.OpJoin) {
		assert.Equal(t, &spec.Request{ID: join.ID, Op: spec.OpJoin, Node: join.Node}, join)
	}
}

func TestNoRequestAsksForWhatATargetLacks(t *testing.T) {
	hello := spec.Hello{Protocol: spec.ProtocolVersion, Areas: []spec.Area{spec.AreaAPI, spec.AreaAddr}, Without: spec.Features()}
	r := run.Start(t.Context(), reference(t), hello, nil, run.Options{Endless: true})
	for lacking, s := range map[string]spec.ServiceSpec{
		"placement":     {Task: spec.TaskSpec{Reservations: spec.Resources{Memory: 1 << 30}}},
		"jobs":          {Mode: spec.ReplicatedJob},
		"mounts":        {Task: spec.TaskSpec{Mounts: []spec.Mount{{}}}},
		"opaque":        {Task: spec.TaskSpec{Opaque: "x"}},
		"global":        {Mode: spec.Global},
		"start-first":   {Rollback: &spec.UpdateConfig{Order: spec.StartFirst}},
		"rollback":      {Update: &spec.UpdateConfig{FailureAction: spec.FailureRollback}},
		"dnsrr":         {Endpoint: &spec.EndpointSpec{Mode: spec.EndpointDNSRR}},
		"ingress-ports": {Endpoint: &spec.EndpointSpec{Ports: []spec.Port{{}}}},
		"host-ports":    {Endpoint: &spec.EndpointSpec{Ports: []spec.Port{{Mode: spec.PublishHost}}}},
	} {
		reply := r.Call(spec.Request{Op: spec.OpCreate, Kind: spec.KindService, Service: &s})
		assert.Equal(t, spec.Unimplemented, reply.Code)
		assert.Contains(t, reply.Error, lacking)
	}
	assert.Equal(t, spec.Accepted, createWeb(r, "app").Code)
	assert.Contains(t, r.Step(stepOf(t, "service rollback web")).Skipped, "without rollback")
}

func TestAFailedCommitIsFollowedByANewLeaderWhereItDeposes(t *testing.T) {
	for deposes, want := range map[bool]int{false: 0, true: 1} {
		sys := tampered(t, func(_ spec.Request, reply *spec.Reply) error {
			if reply.Hello != nil {
				reply.Hello.FailureDeposes = deposes
			}
			return nil
		})
		result := play(t, sys, "commit fail --skip 1\nservice create web", run.Options{})
		assert.Empty(t, result.Violations)
		assert.Len(t, calls(result.Events, spec.OpStart), want)
	}
}
