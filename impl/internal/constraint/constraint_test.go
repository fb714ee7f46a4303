package constraint_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/swarmspec/swarmspec/impl/internal/constraint"
	"github.com/swarmspec/swarmspec/internal/testkit/constraints"
	"github.com/swarmspec/swarmspec/spec"
)

func TestConstraintsAreReadAsSwarmKitReadsThem(t *testing.T) {
	wellFormed := func(text string) bool { return constraint.Check(text) == nil }
	meets := func(text string, n *spec.Node) bool {
		return constraint.Met(&spec.Placement{Constraints: []string{text}}, n)
	}
	assert.Equal(t, constraints.Answers, constraints.Answer(wellFormed, meets))
}
