package spec_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/testkit/fields"
	"github.com/swarmspec/swarmspec/spec"
)

// The model and the reference implementation both call Equal, so a field that
// it forgot would be hidden from both.
func TestEqualNoticesEveryField(t *testing.T) {
	noticesEveryField(t, func(a, b spec.ServiceSpec) bool { return a.Equal(&b) })
	noticesEveryField(t, func(a, b spec.VolumeSpec) bool { return a.Equal(&b) })
	noticesEveryField(t, func(a, b spec.NodeDescription) bool { return a.Equal(&b) })
	noticesEveryField(t, func(a, b spec.Endpoint) bool { return a.Equal(&b) })
	noticesEveryField(t, spec.NodeSpec.Equal)
	noticesEveryField(t, spec.Attachment.Equal)
	noticesEveryField(t, spec.Payload.Equal)
}

func noticesEveryField[T any](t *testing.T, equal func(a, b T) bool) {
	t.Helper()
	full := fields.Full[T]()
	require.True(t, equal(full, fields.Full[T]()), "%T differs from its copy", full)
	variations := fields.Variations[T]()
	require.NotEmpty(t, variations)
	for _, v := range variations {
		assert.False(t, equal(full, v.Value) || equal(v.Value, full), "%T%s goes unnoticed", full, v.Path)
	}
}
