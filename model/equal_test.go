package model

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/swarmspec/swarmspec/internal/testkit/fields"
	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/plans"
	"github.com/swarmspec/swarmspec/model/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// notices requires a comparison to tell apart values that differ in any one
// field, but for those whose paths start as listed.
func notices[T any](t *testing.T, same func(a, b *T) bool, ignored ...string) {
	t.Helper()
	assert.True(t, same(new(fields.Full[T]()), new(fields.Full[T]())), "%T", *new(T))
	for _, v := range fields.Variations[T]() {
		if !slices.ContainsFunc(ignored, func(path string) bool { return strings.HasPrefix(v.Path, path) }) {
			assert.False(t, same(new(fields.Full[T]()), &v.Value), "%T%s", v.Value, v.Path)
		}
	}
}

func TestAnObjectIsComparedInEveryField(t *testing.T) {
	same := store.SameObject
	notices(t, func(a, b *spec.Service) bool { return same(spec.Object{Service: a}, spec.Object{Service: b}) }, ".ID")
	notices(t, func(a, b *spec.Network) bool { return same(spec.Object{Network: a}, spec.Object{Network: b}) }, ".ID")
	notices(t, func(a, b *spec.Task) bool { return same(spec.Object{Task: a}, spec.Object{Task: b}) }, ".ID")
	notices(t, func(a, b *spec.Node) bool { return same(spec.Object{Node: a}, spec.Object{Node: b}) }, ".ID")
	notices(t, func(a, b *spec.Config) bool { return same(spec.Object{Config: a}, spec.Object{Config: b}) }, ".ID")
	notices(t, func(a, b *spec.Volume) bool { return same(spec.Object{Volume: a}, spec.Object{Volume: b}) }, ".ID")
	// The store may leave a secret's data out, and only a stream marks one as internal.
	notices(t, func(a, b *spec.Secret) bool { return same(spec.Object{Secret: a}, spec.Object{Secret: b}) }, ".ID", ".Spec.Data", ".Internal")
}

func TestAnAssignmentIsComparedInEveryField(t *testing.T) {
	same := plans.SameAssignment
	notices(t, func(a, b *spec.Task) bool { return same(spec.Assignment{Task: a}, spec.Assignment{Task: b}) }, ".ID", ".Version", ".State", ".Error")
	notices(t, func(a, b *spec.Config) bool { return same(spec.Assignment{Config: a}, spec.Assignment{Config: b}) }, ".ID", ".Version")
	notices(t, func(a, b *spec.Secret) bool { return same(spec.Assignment{Secret: a}, spec.Assignment{Secret: b}) }, ".ID", ".Version")
	notices(t, func(a, b *spec.VolumeAssignment) bool {
		return same(spec.Assignment{Volume: a}, spec.Assignment{Volume: b})
	}, ".ID")
}

func TestATaskIsNotCurrentIfAnyFieldOfItsSpecsDiffers(t *testing.T) {
	k := knowledgeOf(State{})
	notices(t, func(a, b *spec.TaskSpec) bool {
		return k.AgeOf(&spec.Task{Spec: a}, &spec.ServiceSpec{Task: *b}) == evidence.Current
	})
	notices(t, func(a, b *spec.EndpointSpec) bool {
		return k.AgeOf(&spec.Task{Spec: &spec.TaskSpec{}, Endpoint: &spec.Endpoint{Spec: a}}, &spec.ServiceSpec{Endpoint: b}) != evidence.Outdated
	})
}
