package history_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/swarmspec/swarmspec/internal/protocol/history"
	"github.com/swarmspec/swarmspec/spec"
)

func TestChangesAreTheWritesAndThenTheDeletionsInOrder(t *testing.T) {
	node := func(id spec.NodeID, version spec.Version) spec.Object {
		return spec.Object{Node: &spec.Node{ID: id, Version: version}}
	}
	before := history.ByRef(slices.Values([]spec.Object{node("z", 1), node("kept", 1), node("written", 1), node("a", 1)}))
	snapshot := &spec.Snapshot{Objects: []spec.Object{node("written", 2), node("kept", 1), node("new", 1)}}
	assert.Equal(t, []spec.Change{
		{Object: node("written", 2)}, {Object: node("new", 1)},
		{Object: node("a", 1), Deleted: true}, {Object: node("z", 1), Deleted: true},
	}, history.Changes(before, snapshot))
	assert.Len(t, before, 4)
}
