package store

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/spec"
)

type fixture struct {
	*testing.T
	*Store
	commits []*spec.Commit
}

func setUp(t *testing.T, nodes ...spec.NodeID) *fixture {
	f := &fixture{T: t}
	f.Store = New(func(c *spec.Commit) { f.commits = append(f.commits, c) })
	for _, id := range nodes {
		f.write(id)
	}
	return f
}

func write(tx *Tx, id spec.NodeID) {
	next := &Node{Node: spec.Node{ID: id}}
	tx.Update(tx.Get(next.Ref()), next)
}

func (f *fixture) plan(decide func(*Tx)) *Tx {
	var tx Tx
	f.Read(&tx, decide)
	return &tx
}

func (f *fixture) write(id spec.NodeID) {
	require.NoError(f, f.Commit(f.plan(func(tx *Tx) { write(tx, id) })))
}

func TestATransactionCommitsOnlyIfItsPremisesHold(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*fixture)
		want      error
	}{
		"nothing":                {func(*fixture) {}, nil},
		"an unrelated write":     {func(f *fixture) { f.write("other") }, nil},
		"what it writes":         {func(f *fixture) { f.write("written") }, ErrConflict},
		"what it creates":        {func(f *fixture) { f.write("created") }, ErrConflict},
		"what it read":           {func(f *fixture) { f.write("read") }, ErrConflict},
		"what it failed to find": {func(f *fixture) { f.write("absent") }, ErrConflict},
		"what it required":       {func(f *fixture) { f.write("unwanted") }, ErrConflict},
		"the time":               {func(f *fixture) { f.SetClock(1) }, ErrConflict},
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, "read", "written")
			tx := f.plan(func(tx *Tx) {
				tx.Node("read")
				tx.Node("absent")
				tx.Require(func(v *View) bool { return v.Get(RefTo(spec.KindNode, "unwanted")) == nil })
				write(tx, "created")
				write(tx, "written")
			})
			c.meanwhile(f)
			logged := len(f.commits)
			require.Equal(t, c.want, f.Commit(tx))
			assert.Equal(t, c.want == nil, len(f.commits) > logged)
		})
	}
}

func TestAFailedCommitIsLoggedAndChangesNothing(t *testing.T) {
	f := setUp(t)
	f.Fail(1, 1)
	f.write("first")
	require.Equal(t, ErrFailed, f.Update(7, func(tx *Tx) error { write(tx, "lost"); return nil }))
	f.write("second")

	assert.Equal(t, &spec.Commit{Cause: 7, Failed: true}, f.commits[1])
	assert.EqualValues(t, 2, f.commits[2].Revision)
	f.View(func(v *View) { assert.Len(t, v.List(spec.KindNode), 2) })
}

func TestAWatchReplaysWhatExistsAndThenFollows(t *testing.T) {
	f := setUp(t, "b", "a", "b")
	w := Watch{Wake: make(chan struct{}, 1)}
	f.Watch(&w)
	f.write("a")
	type sight struct {
		id      spec.ID
		version spec.Version
		created bool
	}
	var seen []sight
	for range 2 {
		f.View(func(v *View) {
			w.CatchUp(v, func(c Change) { seen = append(seen, sight{c.New.Ref().ID, c.New.Public().Version(), c.Old == nil}) })
		})
	}
	assert.Equal(t, []sight{{"b", 3, true}, {"a", 2, true}, {"a", 4, false}}, seen)
	assert.Len(t, w.Wake, 1)
}

func TestARehearsalIsRewoundInReverse(t *testing.T) {
	a, b := &Node{}, &Node{}
	var seen []Change
	setUp(t).plan(func(tx *Tx) {
		defer tx.Rehearse(func(c Change) { seen = append(seen, c) })()
		tx.Create(a)
		tx.Delete(b)
	})
	assert.True(t, [4]Change(seen) == [4]Change{{New: a}, {Old: b}, {New: b}, {Old: a}})
}

func TestASecretsDataStaysOutOfTheLog(t *testing.T) {
	f := setUp(t)
	secret := &Secret{spec.Secret{ID: "s", Spec: spec.SecretSpec{Data: spec.Payload{Bytes: []byte("value")}}}}
	require.NoError(t, f.Commit(f.plan(func(tx *Tx) { tx.Create(secret) })))
	assert.Empty(t, f.commits[0].Changes[0].Secret.Spec.Data)
	assert.NotEmpty(t, secret.Spec.Data)
}
