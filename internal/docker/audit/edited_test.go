package audit

import (
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"
	"github.com/stretchr/testify/assert"

	"github.com/swarmspec/swarmspec/internal/docker/dump"
	"github.com/swarmspec/swarmspec/internal/docker/translate"
)

// edited is the healthy dump, an hour on. It has web, with three replicas on
// back and ingress; agent, a global service; and plain, with one replica.
type edited struct{ *dump.Dump }

func (e edited) service(name string) *translate.Service {
	return &e.Services[slices.IndexFunc(e.Services, func(s translate.Service) bool { return s.Spec.Name == name })]
}

func (e edited) network(name string) *network.Inspect {
	return &e.Networks[slices.IndexFunc(e.Networks, func(n network.Inspect) bool { return n.Name == name })]
}

func (e edited) task(service string, slot int) *swarm.Task {
	id := e.service(service).ID
	return &e.Tasks[slices.IndexFunc(e.Tasks, func(t swarm.Task) bool { return t.ServiceID == id && t.Slot == slot })]
}

func (e edited) drop(service string, slot int) {
	id := e.task(service, slot).ID
	e.Tasks = slices.DeleteFunc(e.Tasks, func(t swarm.Task) bool { return t.ID == id })
}

func (e edited) unplace(t *swarm.Task, state swarm.TaskState) *swarm.Task {
	t.Status, t.NodeID = swarm.TaskStatus{State: state}, ""
	if state == swarm.TaskStateNew {
		t.NetworksAttachments = nil
	}
	return t
}

// update starts an update of web, which has touched no task yet.
func (e edited) update(state swarm.UpdateState) *translate.Service {
	s := e.service("web")
	s.Spec.TaskTemplate.ForceUpdate++
	s.UpdateStatus = &swarm.UpdateStatus{State: state}
	return s
}

// count gives back an engine's count of its addresses. Twelve of 253 have owners.
func (e edited) count(free uint64) {
	n := e.network("back")
	n.Status = &network.Status{
		IPAM: network.IPAMStatus{Subnets: network.SubnetStatuses{n.IPAM.Config[0].Subnet: {DynamicIPsAvailable: free}}},
	}
}

func (e edited) standalone(address string) {
	on := e.task("web", 1).NetworksAttachments[1]
	on.Addresses = []netip.Prefix{netip.MustParsePrefix(address)}
	e.Standalone, e.network("back").Attachable = true, true
	e.Tasks = append(e.Tasks, swarm.Task{
		ID: "standalone", NodeID: e.Nodes[0].ID, DesiredState: swarm.TaskStateRunning,
		Status:              swarm.TaskStatus{State: swarm.TaskStateRunning},
		NetworksAttachments: []swarm.NetworkAttachment{on},
	})
}

func TestWhatIsSaidOfEachFaultAndItsNearMisses(t *testing.T) {
	const free = 253 - 12
	for _, test := range []struct {
		name string
		edit func(edited)
		says []string
	}{
		{"a replica is missing", func(e edited) { e.drop("web", 2) }, []string{`^slots.count, certain: .*web`}},
		{"since a moment ago", func(e edited) {
			e.drop("web", 2)
			e.service("web").UpdatedAt = e.Time
		}, []string{`^slots.count, possibly passing`}},
		{"while another starts", func(e edited) {
			e.drop("web", 2)
			e.task("web", 1).Status.State, e.task("web", 1).UpdatedAt = swarm.TaskStateStarting, e.Time
		}, nil},
		{"while it was read", func(e edited) {
			e.drop("web", 2)
			e.Changed = []string{e.service("web").ID}
		}, nil},
		{"a service has no task", func(e edited) { e.drop("plain", 1) }, []string{`^slots.count, certain: .*plain`}},
		{"in a person's choice of tasks", func(e edited) {
			e.drop("plain", 1)
			e.Unfiltered = false
		}, nil},
		{"a replica is surplus", func(e edited) {
			*e.service("web").Spec.Mode.Replicated.Replicas = 2
		}, []string{`^slots.count, certain`}},
		{"a replica may not restart", func(e edited) {
			task := e.task("plain", 1)
			task.Spec.RestartPolicy = &swarm.RestartPolicy{Condition: swarm.RestartPolicyConditionNone}
			e.service("plain").Spec.TaskTemplate.RestartPolicy = task.Spec.RestartPolicy
			task.DesiredState, task.Status.State, task.Status.ContainerStatus.ExitCode = swarm.TaskStateShutdown,
				swarm.TaskStateFailed, 7
		}, []string{`^task plain.1: the restart policy allows no other, after it exited with 7`}},
		{"a task is slow to start", func(e edited) { e.task("web", 1).Status.State = swarm.TaskStatePreparing },
			[]string{`^task web.1: node node1 has yet to start it`}},

		{"a task could run", func(e edited) { e.unplace(e.task("plain", 1), swarm.TaskStatePending) },
			[]string{`^(tasks.scheduled|placement.progress), certain: .*plain.1`}},
		{"but for a plugin", func(e edited) {
			e.unplace(e.task("plain", 1), swarm.TaskStatePending).Status.Err = "no suitable node (missing plugin on 3 nodes)"
		}, []string{`^task plain.1: no suitable node \(missing plugin`}},
		{"but for the port of an older task", func(e edited) {
			agent := e.task("agent", 0)
			e.task("plain", 1).Status.PortStatus = agent.Status.PortStatus
			agent.Status = swarm.TaskStatus{State: swarm.TaskStatePending}
		}, []string{`^task agent.node.: host port 8081/tcp is still bound by task plain.1`}},
		{"a task stays on a node that is down", func(e edited) {
			lost := e.Nodes[0]
			lost.ID, lost.Description.Hostname, lost.Status.State = "k3j4", "lost", swarm.NodeStateDown
			e.Nodes, e.task("plain", 1).NodeID = append(e.Nodes, lost), lost.ID
		}, []string{`^tasks.scheduled, certain: task plain.1 is live on node lost,`}},
		{"two tasks have one address",
			func(e edited) { e.task("web", 2).NetworksAttachments[1] = e.task("web", 1).NetworksAttachments[1] },
			[]string{`^addr.unique, certain: .*web.[12].*web.[12]`}},
		{"an endpoint lacks its port", func(e edited) { e.service("pub").Endpoint.Ports[0].PublishedPort++ },
			[]string{`certain: .*pub`}},
		{"ended tasks outlast their service", func(e edited) {
			task := *e.task("plain", 1)
			task.ID, task.ServiceID, task.DesiredState, task.Status.State = "old", "gone", swarm.TaskStateShutdown,
				swarm.TaskStateShutdown
			e.Tasks = append(e.Tasks, task)
		}, nil},

		{"an update hangs", func(e edited) { e.update(swarm.UpdateStateUpdating) }, []string{`^update.finishes, certain: .*web`}},
		{"or has a long delay", func(e edited) {
			e.update(swarm.UpdateStateUpdating).Spec.UpdateConfig = &swarm.UpdateConfig{Delay: 2 * time.Hour}
		}, []string{`^update of web: .*waits out its delay`}},
		{"or monitors after its last delay", func(e edited) {
			s := e.service("web")
			s.UpdateStatus, s.Spec.UpdateConfig = &swarm.UpdateStatus{
				State: swarm.UpdateStateUpdating,
			}, &swarm.UpdateConfig{Delay: 40 * time.Minute}
		}, nil},
		{"or is paused", func(e edited) { e.update(swarm.UpdateStatePaused) }, []string{`^update of web: it was paused`}},

		{"the engine's count adds up", func(e edited) { e.count(free) }, nil},
		{"or does not", func(e edited) {
			e.count(free - 2)
		}, []string{`^addr.no-leak, certain: .*back has 2 addresses`, `^leak on back`}},
		{"while a task stops", func(e edited) {
			e.count(free - 2)
			e.Changed = []string{e.task("web", 1).ID}
		}, nil},
		{"in files of one service and its network", func(e edited) {
			e.count(free)
			net := *e.service("net")
			e.Tasks, e.Networks = []swarm.Task{*e.task("net", 1)}, []network.Inspect{*e.network("back")}
			e.Services, e.Unfiltered = []translate.Service{net}, false
		}, nil},
		{"on an attachable network", func(e edited) {
			e.count(free - 2)
			e.network("back").Attachable = true
		}, nil},
		{"whose containers are known", func(e edited) {
			e.count(free - 2)
			e.standalone("10.0.1.200/24")
		}, []string{`^addr.no-leak, certain: .*back has 1 address`, `^leak on back`}},
		{"a task stays new", func(e edited) { e.unplace(e.task("web", 1), swarm.TaskStateNew) },
			[]string{`^addr.progress, certain: task web.1 .*probably a leak`, `^leak on`}},
		{"on a network with unknown containers", func(e edited) {
			e.unplace(e.task("web", 1), swarm.TaskStateNew)
			e.network("back").Attachable = true
		}, []string{`^task web.1: network back may be full`}},
	} {
		t.Run(test.name, func(t *testing.T) {
			e := anHourOn(t)
			test.edit(e)
			assertSays(t, Run(e.Dump), test.says...)
		})
	}
}

func TestOneNodesCountIsNotTakenForTheSwarms(t *testing.T) {
	for free, counted := range map[uint64]bool{253 - 12: true, 253 - 3: false} {
		e := edited{read(t, "healthy/api")}
		e.count(free)
		assert.Equal(t, counted, Run(e.Dump).Room[0].Counted, free)
	}
}

func TestRoomAllowsForNodesAndASurge(t *testing.T) {
	e := edited{read(t, "healthy/api")}
	e.service("web").Spec.UpdateConfig = &swarm.UpdateConfig{Order: swarm.UpdateOrderStartFirst, Parallelism: 2}
	e.service("agent").Spec.UpdateConfig = &swarm.UpdateConfig{Order: swarm.UpdateOrderStartFirst}
	rooms := Run(e.Dump).Room
	assert.Equal(t, "241 of 253 free (2 VIPs, 7 tasks, 3 nodes); start-first updates take up to 5", rooms[0].Sentence())
	assert.Equal(t, "244 of 253 free (2 VIPs, 4 tasks, 3 nodes); start-first updates take up to 2", rooms[1].Sentence())
}
