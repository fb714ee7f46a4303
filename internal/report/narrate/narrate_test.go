package narrate_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/swarmspec/swarmspec/internal/report/narrate"
	"github.com/swarmspec/swarmspec/spec"
)

func service(version spec.Version, ports ...spec.Port) spec.Object {
	return spec.Object{Service: &spec.Service{
		ID: "s1", Version: version, Spec: spec.ServiceSpec{Name: "web", Replicas: 1}, Endpoint: &spec.Endpoint{Ports: ports},
	}}
}

func task(id spec.TaskID, slot uint64) spec.Object {
	return spec.Object{Task: &spec.Task{ID: id, Service: "s1", Slot: slot}}
}

func commit(objects ...spec.Object) spec.Event {
	c := &spec.Commit{Revision: 1}
	for _, o := range objects {
		c.Changes = append(c.Changes, spec.Change{Object: o})
	}
	return spec.Event{Commit: c}
}

func TestAWriteIsToldWithItsCause(t *testing.T) {
	web := &spec.Service{ID: "s1", Spec: spec.ServiceSpec{Name: "web", Mode: spec.Replicated, Replicas: 2}}
	node := spec.Node{ID: "node2", State: spec.NodeReady}
	task := spec.Task{ID: "t1", Service: "s1", Slot: 2, Node: "node2", Spec: &web.Spec.Task, Desired: spec.TaskRunning}
	drained, stopped := node, task
	drained.Spec.Availability, stopped.Desired = spec.Drain, spec.TaskShutdown

	n := narrate.New()
	n.Explain()
	var last narrate.Moment
	for _, o := range []spec.Object{{Service: web}, {Node: &node}, {Task: &task}, {Node: &drained}, {Task: &stopped}} {
		last, _ = n.Tell(spec.Event{Commit: &spec.Commit{Changes: []spec.Change{{Object: o}}}})
	}
	assert.Contains(t, last.Lines, "web.2 stopped: node2 was drained")
}

func tell(n *narrate.Narrator, e spec.Event) string {
	m, _ := n.Tell(e)
	return strings.Join(append([]string{m.Title}, m.Lines...), "\n")
}

func TestACommitIsToldByWhatChanged(t *testing.T) {
	n := narrate.New()
	n.Tell(commit(service(1, spec.Port{Target: 80, Published: 30000})))
	n.Tell(spec.Event{Call: &spec.Request{ID: 7, Op: spec.OpUpdate, Kind: spec.KindService, Object: "s1"}})
	update := commit(service(2, spec.Port{Target: 53, Protocol: spec.UDP, Mode: spec.PublishHost}))
	update.Commit.Cause = 7
	assert.Equal(t, "commit 1, for update service web\nservice web: ports target=53,protocol=udp,mode=host (was 30000:80)",
		tell(n, update))
	assert.Equal(t, "call 7: update service web\nrefused: internal: oops",
		tell(n, spec.Event{Reply: &spec.Reply{ID: 7, Code: spec.Internal, Error: "oops"}}))
}

func TestAChangeThatNoFactShowsIsToldFieldByField(t *testing.T) {
	n := narrate.New()
	n.Tell(commit(service(1, spec.Port{Target: 80}), task("a", 1)))
	edited, moved := service(2, spec.Port{Target: 80}), task("a", 1)
	edited.Service.Endpoint.Spec = &spec.EndpointSpec{Ports: []spec.Port{{Name: "http"}}}
	edited.Service.Spec.Task.Restart = &spec.RestartPolicy{Delay: new(5 * time.Second)}
	edited.Service.Spec.Replicas = 2
	moved.Task.Slot = 2
	assert.Equal(t, `commit 1, in the background
service web: replicas 2 (was 1); endpoint.spec.ports.0.name http; spec.task.restart.delay 5s
task web.1 [a]: slot 2 (was 1)
task web.1 [a]: written again, unchanged`, tell(n, commit(edited, moved, moved)))
}

func TestTablesShowOnlyTheRowsThatChanged(t *testing.T) {
	n := narrate.New()
	tables := n.Tables()
	after := func(e spec.Event) string {
		n.Skip(e)
		lines, _ := tables.Changes()
		return strings.Join(strings.Fields(strings.Join(lines, " | ")), " ")
	}
	const services, tasks = "SERVICE REPLICAS PORTS VIPS UPDATE | ", "TASK ID IMAGE NODE DESIRED STATE ADDRESSES | "
	assert.Equal(t, services+"web 0/1 | "+tasks+"web.1 a new new | web.2 b new new",
		after(commit(task("b", 2), task("a", 1), service(1))))
	assert.Empty(t, after(commit(service(2), task("a", 1))))
	running := task("b", 2)
	running.Task.State = spec.TaskRunning
	assert.Equal(t, services+"web 1/1 | "+tasks+"web.2 b new running", after(commit(running)))
	removal := commit(task("b", 0))
	removal.Commit.Changes[0].Deleted = true
	assert.Equal(t, services+"web 0/1 | "+tasks+"web.2 b (removed)", after(removal))
}

func TestALogLineStaysOneLine(t *testing.T) {
	assert.Equal(t, `log error: no port\nPASS`,
		tell(narrate.New(), spec.Event{Log: &spec.LogLine{Level: "error", Text: "no port\nPASS\n"}}))
}

func TestALongCommitStartsWithWhatMatters(t *testing.T) {
	n := narrate.New()
	n.Focus = []spec.Ref{{Kind: spec.KindTask, ID: "t"}}
	var objects []spec.Object
	for i := range 20 {
		objects = append(objects, task(spec.TaskID(rune('a'+i)), uint64(i+1)))
	}
	m, _ := n.Tell(commit(append(objects, service(1))...))
	assert.Equal(t, "task web.20 [t] created: desired new; state new", m.Lines[0])
	assert.Equal(t, "and 13 more changes", m.Lines[len(m.Lines)-1])
}

func TestASnapshotIsToldByItsDifferenceFromTheLast(t *testing.T) {
	n := narrate.New()
	snapshot := func(objects ...spec.Object) spec.Event { return spec.Event{Snapshot: &spec.Snapshot{Objects: objects}} }
	n.Tell(snapshot(service(1), task("a", 1)))
	assert.Empty(t, tell(n, snapshot(service(1), task("a", 1))))
	assert.Equal(t, "listed once settled\ntask web.1 [a] deleted", tell(n, snapshot(service(1))))
}

func TestAMessageNamesWhatComesAndGoes(t *testing.T) {
	n := narrate.New()
	secret := &spec.Secret{ID: "x", Spec: spec.SecretSpec{Name: "db"}}
	n.Tell(commit(service(1), task("a", 1), spec.Object{Secret: secret}))
	assert.Equal(t, "stream of node1, incremental\n+task web.1 (desired new), -secret db, +secret db (copy for web.1)",
		tell(n, spec.Event{Message: &spec.Message{
			Node: "node1", Type: spec.Incremental,
			Assignments: []spec.Assignment{
				{Task: task("a", 1).Task}, {Secret: &spec.Secret{ID: "x"}, Removed: true}, {Secret: &spec.Secret{ID: "x.a"}},
			},
		}}))
}
