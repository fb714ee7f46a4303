package store

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/swarmspec/swarmspec/spec"
)

func TestARemovedNetworkIsRememberedOnlyWhileATaskMayBeOnIt(t *testing.T) {
	var s Store
	on := []spec.NetworkRef{{Network: "used"}}
	s.Write(s.Edit(spec.Change{Object: spec.Object{Task: &spec.Task{ID: "t", Spec: &spec.TaskSpec{Networks: on}}}}))
	for _, id := range []spec.NetworkID{"used", "unused", "last"} {
		network := spec.Object{Network: &spec.Network{ID: id}}
		s.Write(s.Edit(spec.Change{Object: network}))
		s.Write(s.Edit(spec.Change{Object: network, Deleted: true}))
	}
	assert.True(t, s.Retired.Has("used"))
	assert.False(t, s.Retired.Has("unused"))
	assert.True(t, s.Retired.Has("last"))
}
