package terms_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/swarmspec/swarmspec/internal/testkit/constraints"
	"github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

func TestConstraintsAreReadAsSwarmKitReadsThem(t *testing.T) {
	wellFormed := func(text string) bool { return terms.ParseConstraint(text).WellFormed() }
	meets := func(text string, n *spec.Node) bool {
		return terms.MeetsConstraints(&spec.TaskSpec{Placement: &spec.Placement{Constraints: []string{text}}}, n)
	}
	assert.Equal(t, constraints.Answers, constraints.Answer(wellFormed, meets))
}
