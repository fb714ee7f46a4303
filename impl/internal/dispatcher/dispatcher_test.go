package dispatcher

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

type fixture struct {
	*testing.T
	*Dispatcher
	store *store.Store
	watch store.Watch
}

func setUp(t *testing.T, nodes ...spec.NodeID) *fixture {
	f := &fixture{T: t, Dispatcher: New(nil), store: store.New(func(*spec.Commit) {})}
	f.store.Watch(&f.watch)
	f.commit(func(tx *store.Tx) { tx.Create(&store.Secret{Secret: spec.Secret{ID: "db"}}) })
	for _, node := range nodes {
		f.commit(func(tx *store.Tx) { require.NoError(t, Join(tx, &spec.Request{Node: node})) })
		f.store.View(func(v *store.View) { require.NoError(t, f.Connect(v, node, 1)) })
		require.Equal(t, spec.Complete, f.message(node).Type)
	}
	return f
}

func (f *fixture) commit(write func(*store.Tx)) {
	require.NoError(f, f.store.Update(0, func(tx *store.Tx) error { write(tx); return nil }))
	f.store.View(func(v *store.View) { f.watch.CatchUp(v, f.Observe) })
}

func (f *fixture) message(node spec.NodeID) (m *spec.Message) {
	f.store.View(func(v *store.View) { m = f.Read(v, node) })
	return m
}

func (f *fixture) changes(node spec.NodeID) (changes []string) {
	for _, a := range f.message(node).Assignments {
		sign := "+"
		if a.Removed {
			sign = "-"
		}
		changes = append(changes, sign+string(a.Ref().ID))
	}
	return changes
}

// replace gives a node a new task that needs the secret, in place of an old one.
func (f *fixture) replace(old *store.Task, node spec.NodeID) *store.Task {
	task := &store.Task{Task: spec.Task{
		Node: node, State: spec.TaskAssigned, Spec: &spec.TaskSpec{Secrets: []spec.SecretRef{{Secret: "db"}}},
	}}
	f.commit(func(tx *store.Tx) {
		task.ID = spec.TaskID(tx.NewID(spec.KindTask))
		if tx.Create(task); old != nil {
			tx.Delete(old)
		}
	})
	return task
}

func TestAStalledReaderCostsBoundedMemoryAndBlocksNobody(t *testing.T) {
	f := setUp(t, "stalled", "brisk")
	first := f.replace(nil, "stalled")
	require.Equal(t, []string{"+db", "+" + string(first.ID)}, f.changes("stalled"))

	last := first
	var other *store.Task
	for range 1000 {
		last, other = f.replace(last, "stalled"), f.replace(other, "brisk")
		require.Contains(t, f.changes("brisk"), "+"+string(other.ID))
	}
	assert.Equal(t, 2, f.streams["stalled"].due.Len())
	assert.Equal(t, []string{"-" + string(first.ID), "+" + string(last.ID)}, f.changes("stalled"))
}

func TestReportsAreNotEchoed(t *testing.T) {
	f := setUp(t, "n")
	task := f.replace(nil, "n")
	f.message("n")
	report := func(state spec.TaskState) {
		f.commit(func(tx *store.Tx) {
			require.NoError(t, Report(tx, &spec.Request{Node: "n", Object: spec.ID(task.ID), State: state}))
		})
	}
	report(spec.TaskRunning)
	assert.Nil(t, f.message("n"))
	report(spec.TaskFailed)
	assert.Equal(t, []string{"-db"}, f.changes("n"))
}
