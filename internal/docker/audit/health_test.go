package audit

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/swarm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/report"
)

func TestTheHealthOfRealSwarms(t *testing.T) {
	for files, want := range map[string]struct {
		verdict report.Verdict
		risky   bool
		says    []string
	}{
		"healthy/api": {report.Pass, false, nil},
		"crash-loop-29": {
			report.Fail, true, []string{`^FAIL service crash is at 0/3, for at least 21 s: its tasks keep exiting with 1$`},
		},
		"missing-image-29": {report.Fail, true, []string{`^FAIL service typo is at 0/3, .*the image cannot be had$`}},
		"manager-down-29": {
			report.Fail, false, []string{`^FAIL node node3 is an unreachable manager, .*one more loss ends the quorum$`},
		},
		"scaled-down-29":    {report.Pass, false, []string{`^note service sd has a leftover`}},
		"one-shot-updated*": {report.Pass, false, []string{`^note service migrate shows a paused update`}},
		"failed-job.json":   {report.Warn, true, []string{`^WARN service migrate is a job that has failed`}},
		// These lack the time.
		"crash-loop-29/api/[cnst]*": {report.Inconclusive, true, []string{`^UNSURE service crash is at 0/3.*possibly passing`}},
		"exhausted-network-running/cli": {report.Inconclusive, true, []string{
			`^UNSURE service web is at 3/6`, `^WARN network tiny is full`,
		}},
	} {
		t.Run(files, func(t *testing.T) {
			d := read(t, files)
			for _, r := range []*Report{Run(d), Run(saved(t, d))} {
				assert.Equal(t, want.verdict, r.Verdict)
				assert.Equal(t, want.risky, r.HasRisks())
				assert.Empty(t, r.Findings)
				assertLines(t, health(r), want.says...)
			}
		})
	}
}

// ended gives a task a predecessor, which lived for a while and ended some time ago.
func (e edited) ended(t swarm.Task, ago, life time.Duration, status swarm.TaskStatus) {
	t.ID, t.DesiredState, t.NetworksAttachments = fmt.Sprint("old", len(e.Tasks)), swarm.TaskStateShutdown, nil
	t.UpdatedAt, t.CreatedAt, t.Status = e.Time.Add(-ago), e.Time.Add(-ago-life), status
	e.Tasks = append(e.Tasks, t)
}

// renew makes a task one that was made, and entered a state, some time ago.
func (e edited) renew(t *swarm.Task, ago time.Duration, state swarm.TaskState) *swarm.Task {
	t.CreatedAt, t.UpdatedAt, t.Status = e.Time.Add(-ago), e.Time.Add(-ago), swarm.TaskStatus{State: state}
	if state == swarm.TaskStateReady {
		t.DesiredState = state
	}
	return t
}

// respec changes the task spec of a service and of its tasks.
func (e edited) respec(name string, change func(*swarm.TaskSpec)) {
	apply := func(s *swarm.TaskSpec) {
		s.ContainerSpec = new(*s.ContainerSpec)
		change(s)
	}
	apply(&e.service(name).Spec.TaskTemplate)
	for i := range e.Tasks {
		if e.Tasks[i].ServiceID == e.service(name).ID {
			apply(&e.Tasks[i].Spec)
		}
	}
}

func (e edited) restart(name string, policy swarm.RestartPolicy) {
	e.respec(name, func(s *swarm.TaskSpec) { s.RestartPolicy = &policy })
}

// join adds a node, which has no tasks since it is down.
func (e edited) join(name string, manager *swarm.ManagerStatus) *swarm.Node {
	n := e.Nodes[0]
	n.ID, n.Description.Hostname, n.Status.State, n.ManagerStatus = "id-"+name, name, swarm.NodeStateDown, manager
	e.Nodes = append(e.Nodes, n)
	return &e.Nodes[len(e.Nodes)-1]
}

func (e edited) promoteAll() {
	for i := range e.Nodes {
		e.Nodes[i].ManagerStatus = &swarm.ManagerStatus{Leader: i == 0, Reachability: swarm.ReachabilityReachable}
	}
}

func anHourOn(t *testing.T) edited {
	e := edited{read(t, "healthy/api")}
	e.Time, e.Clock = e.Time.Add(time.Hour), true
	return e
}

func TestEachProblemAndItsNearMisses(t *testing.T) {
	const second, minute = time.Second, time.Minute
	crash := swarm.TaskStatus{State: swarm.TaskStateFailed, ContainerStatus: &swarm.ContainerStatus{ExitCode: 7}}
	unhealthy := swarm.TaskStatus{State: swarm.TaskStateFailed, Err: "task: non-zero exit (137): dockerexec: unhealthy container"}
	completed := swarm.TaskStatus{State: swarm.TaskStateComplete}
	unreachable := &swarm.ManagerStatus{Reachability: swarm.ReachabilityUnreachable}
	// after has plain's task follow some that ended, each after the same time.
	after := func(e edited, state swarm.TaskState, times int, life time.Duration, status swarm.TaskStatus) {
		next := *e.renew(e.task("plain", 1), second, state)
		for i := range times {
			e.ended(next, second+time.Duration(i)*life, life, status)
		}
	}
	for _, test := range []struct {
		name string
		edit func(edited)
		says []string
	}{
		{"a crash loop", func(e edited) { after(e, swarm.TaskStateReady, 3, 6*second, crash) },
			[]string{`^FAIL service plain is at 0/1, for at least 13 s: its tasks keep exiting with 7$`}},
		{"that never stands still to be read", func(e edited) {
			after(e, swarm.TaskStateReady, 3, 6*second, crash)
			e.Changed = []string{e.task("plain", 1).ID, e.service("plain").ID}
		}, []string{`^FAIL service plain`}},
		{"in a rollout", func(e edited) {
			after(e, swarm.TaskStateReady, 3, 6*second, crash)
			e.service("plain").UpdateStatus = &swarm.UpdateStatus{State: swarm.UpdateStateUpdating}
		}, []string{`^FAIL service plain`}},
		{"under a short history", func(e edited) {
			after(e, swarm.TaskStateReady, 1, 6*second, crash)
			e.Settings.HistoryLimit = 2
		}, []string{`^FAIL service plain .*keep exiting`}},
		{"under none", func(e edited) {
			after(e, swarm.TaskStateReady, 0, 0, crash)
		}, []string{`^WARN service plain .*history is too short`}},
		{"caught while a task runs", func(e edited) { after(e, swarm.TaskStateRunning, 3, 6*second, crash) },
			[]string{`^WARN service plain has been restarting`}},
		{"one crash", func(e edited) {
			after(e, swarm.TaskStateReady, 1, 6*second, crash)
		}, []string{`^note service plain .*restart delay`}},
		{"three, far apart", func(e edited) {
			after(e, swarm.TaskStateReady, 3, 30*minute, crash)
		}, []string{`^note service plain`}},
		{"one, and a long delay", func(e edited) {
			e.restart("plain", swarm.RestartPolicy{Delay: new(2 * minute)})
			e.ended(*e.renew(e.task("plain", 1), 110*second, swarm.TaskStateReady), 110*second, 30*minute, crash)
		}, []string{`^WARN service plain .*restart delay of 2m0s`}},
		{"a delay that never ends", func(e edited) {
			e.ended(*e.renew(e.task("plain", 1), 5*minute, swarm.TaskStateReady), 5*minute, 30*minute, crash)
		}, []string{`^FAIL service plain .*not told to start`}},
		{"a failing health check", func(e edited) { after(e, swarm.TaskStateStarting, 2, 2*minute, unhealthy) },
			[]string{`^FAIL service plain .*keep failing their health check$`}},
		{"a command that exits at once", func(e edited) { after(e, swarm.TaskStateReady, 3, 6*second, completed) },
			[]string{`^FAIL service plain .*keep exiting with 0$`}},
		{"or is run every ten minutes", func(e edited) {
			e.restart("plain", swarm.RestartPolicy{Delay: new(10 * minute)})
			after(e, swarm.TaskStateReady, 3, 10*minute, completed)
		}, nil},

		{"a node starts nothing", func(e edited) { e.renew(e.task("web", 1), 2*minute, swarm.TaskStateAssigned) },
			[]string{`^FAIL service web is at 2/3, for at least 2 min: node node1 has yet to start`}},
		{"or has just begun", func(e edited) {
			e.renew(e.task("web", 1), 9*second, swarm.TaskStatePreparing)
		}, []string{`^note service web`}},
		{"or pulls for a rollout", func(e edited) {
			e.renew(e.task("web", 1), 2*minute, swarm.TaskStatePreparing)
			e.service("web").UpdateStatus = &swarm.UpdateStatus{State: swarm.UpdateStateUpdating}
		}, []string{`^note service web`}},
		{"or is in its start period", func(e edited) {
			e.respec("web", func(s *swarm.TaskSpec) {
				s.ContainerSpec.Healthcheck = &container.HealthConfig{StartPeriod: 20 * minute}
			})
			e.renew(e.task("web", 1), 15*minute, swarm.TaskStateStarting)
		}, []string{`^note service web`}},
		{"no node fits", func(e edited) {
			e.respec("plain", func(s *swarm.TaskSpec) {
				s.Placement = &swarm.Placement{Constraints: []string{"node.labels.gpu==yes"}}
			})
			e.unplace(e.task("plain", 1), swarm.TaskStatePending)
		}, []string{`^FAIL service plain is at 0/1, .*constraints`}},
		{"restarts are used up", func(e edited) {
			e.restart("plain", swarm.RestartPolicy{MaxAttempts: new(uint64(1))})
			after(e, swarm.TaskStateReady, 2, 6*second, crash)
			e.drop("plain", 1)
		}, []string{`^FAIL service plain is at 0/1.*allows no other task after one that exited with 7$`}},
		{"a policy of none, and a missing replica", func(e edited) {
			e.restart("web", swarm.RestartPolicy{Condition: swarm.RestartPolicyConditionNone})
			e.drop("web", 2)
		}, []string{`^FAIL service web is at 2/3.*no task for 1 replica$`}},
		{"a rollout, and a missing replica", func(e edited) {
			e.update(swarm.UpdateStateUpdating).Spec.UpdateConfig = &swarm.UpdateConfig{Delay: 2 * time.Hour}
			e.drop("web", 2)
		}, []string{`^FAIL service web is at 2/3`}},
		{"a failed task in a dropped slot", func(e edited) {
			e.restart("plain", swarm.RestartPolicy{Condition: swarm.RestartPolicyConditionNone})
			old := *e.task("plain", 1)
			old.Slot = 2
			e.ended(old, 5*second, minute, crash)
		}, nil},

		{"an update is paused by a failure", func(e edited) { e.update(swarm.UpdateStatePaused) },
			[]string{`^WARN service web has an update that does not go on.*paused`}},
		{"a global service has no node", func(e edited) {
			e.respec("agent", func(s *swarm.TaskSpec) {
				s.Placement = &swarm.Placement{Constraints: []string{"node.labels.gpu==yes"}}
			})
			e.Tasks = slices.DeleteFunc(e.Tasks, func(t swarm.Task) bool { return t.ServiceID == e.service("agent").ID })
		}, []string{`^WARN service agent runs nowhere`}},
		{"a worker is down", func(e edited) { e.join("w", nil) }, []string{`^WARN node w is down, for at least 60 min`}},
		{"after it was drained", func(e edited) {
			e.join("w", nil).Spec.Availability = swarm.NodeAvailabilityDrain
		}, []string{`^note node w`}},
		{"and has joined again", func(e edited) { e.join("node2", nil) }, []string{`^note node node2`}},
		{"one of four managers is down", func(e edited) {
			e.promoteAll()
			e.join("m", unreachable)
		}, []string{`^FAIL node m .*3 of 4 managers left, one more loss`}},
		{"one of five", func(e edited) {
			e.promoteAll()
			e.join("m", unreachable)
			e.join("n", &swarm.ManagerStatus{}).Status.State = swarm.NodeStateUnknown
			e.Nodes[4].Spec.Availability = swarm.NodeAvailabilityDrain
		}, []string{`^WARN node m .*4 of 5 managers left`}},
	} {
		t.Run(test.name, func(t *testing.T) {
			e := anHourOn(t)
			test.edit(e)
			assertLines(t, health(Run(e.Dump)), test.says...)
			assertLines(t, health(Run(saved(t, e.Dump))), test.says...)
		})
	}
}

func TestARolloutHidesNoTaskOnALostNode(t *testing.T) {
	e := anHourOn(t)
	e.service("web").UpdateStatus = &swarm.UpdateStatus{State: swarm.UpdateStateUpdating}
	e.renew(e.task("web", 1), time.Second, swarm.TaskStateStarting)
	e.task("web", 2).NodeID = e.join("lost", nil).ID
	assertSays(t, Run(e.Dump), `certain: .*web.2 .*lost`, `^update of web`)
}

func TestIgnoreLeavesOutAServiceOrANode(t *testing.T) {
	assert.Equal(t, report.Pass, Run(read(t, "crash-loop-29"), "crash").Verdict)
	assert.Equal(t, report.Pass, Run(read(t, "manager-down-29"), "node3").Verdict)
	assert.Equal(t, report.Fail, Run(read(t, "duplicate-vip/api"), "api").Verdict, "web shares the address")

	r := Run(read(t, "crash-loop-29"), "node1", "crahs")
	assert.Equal(t, report.Fail, r.Verdict)
	assert.Contains(t, r.Notes, `--ignore "crahs" names no service or node`)
}

func TestAFaultIsNamedOnlyByItsSigns(t *testing.T) {
	assert.Equal(t, "failed-update-frees-vip", Run(read(t, "duplicate-vip/api")).Findings[0].Faults[0].Name)

	e := anHourOn(t)
	e.drop("web", 2)
	assert.Empty(t, Run(e.Dump).Findings[0].Faults)
	before := e.service("web").Spec
	before.Mode.Replicated = &swarm.ReplicatedService{Replicas: new(uint64(1))}
	e.service("web").PreviousSpec = &before
	faults := Run(e.Dump).Findings[0].Faults
	require.Len(t, faults, 1)
	assert.Equal(t, "removed-slot-counts-as-filled", faults[0].Name)
}

func TestDockerIsNotRestartedForALeakThatLeavesRoom(t *testing.T) {
	e := anHourOn(t)
	e.count(200)
	assert.Equal(t, []string{bearLeak}, Run(e.Dump).Findings[0].Steps)
	e.count(1)
	assert.Contains(t, Run(e.Dump).Findings[0].Steps[1], "docker node demote")
}

func TestThePageHasTheTimeTheNodesAndTheServices(t *testing.T) {
	page := written(t, Run(read(t, "manager-down-29")).WriteHTML)
	for _, part := range []string{
		"at 2026-12-31 13:24:17 UTC", "<th>node3</th><td>manager, unreachable</td>", "<th>steady</th>", "<td>1/1</td>",
	} {
		assert.Contains(t, page, part)
	}
	assert.Equal(t, 1, strings.Count(page, "not judged"))
}
