package generate_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario/generate"
	"github.com/swarmspec/swarmspec/spec"
)

// A finding that holds a step which the target cannot take cannot be replayed.
func TestARealEngineIsDrawnOnlyWhatItCanTake(t *testing.T) {
	sys, hello := reference(t)
	engine := hello
	engine.Live, engine.Abilities = &spec.Live{Nodes: 2}, []spec.Ability{spec.OpaqueSpecs, spec.LeaderChange}
	for seed := range uint64(150) {
		source := generate.New(generate.Seeded(seed), generate.Options{Hello: engine})
		result, err := run.Generated(t.Context(), sys, hello, source, run.Options{})
		require.NoError(t, err)
		require.Empty(t, result.Scenario.Impossible(engine), "seed %d", seed)
	}
}
