package generate_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/scenario/generate"
	"github.com/swarmspec/swarmspec/spec"
	"github.com/swarmspec/swarmspec/testdata/scenarios"
)

func parse(t *testing.T, text string) scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse("written", []byte(text))
	require.NoError(t, err)
	return s
}

func vary(t *testing.T, sys spec.System, hello spec.Hello, s scenario.Scenario, seed uint64) run.Result {
	t.Helper()
	result, err := run.Generated(t.Context(), sys, hello, generate.Vary(generate.Seeded(seed), hello, s), run.Options{})
	require.NoError(t, err)
	return result
}

func TestVariationsOfTheSuiteAccuseNoCorrectTarget(t *testing.T) {
	sys, hello := reference(t)
	suite := slices.DeleteFunc(scenarios.All(), func(s scenario.Scenario) bool { return !generate.CanVary(s, hello) })
	require.NotEmpty(t, suite)
	for seed := range uint64(2 * len(suite)) {
		result := vary(t, sys, hello, suite[seed%uint64(len(suite))], seed)
		require.Empty(t, result.Violations, "seed %d:\n%s", seed, result.Scenario)
		_, err := scenario.Parse("drawn", []byte(result.Scenario.String()))
		require.NoError(t, err, "seed %d:\n%s", seed, result.Scenario)
	}
}

func TestAVariationKeepsTheWrittenStepsAndAddsOthers(t *testing.T) {
	const text = "swarm init --nodes 3\nservice create shop --replicas 2\ntask report shop.2 failed\n" +
		"expect service shop --running 9\n"
	sys, hello := reference(t)
	written := parse(t, text)
	var all string
	for seed := range uint64(40) {
		drawn := vary(t, sys, hello, written, seed).Scenario
		assert.Regexp(t, `(?s)^swarm init --nodes 3 --seed \d+\n.*service create shop .*task report shop\.(node)?2 `+
			`failed[^\n]*\n.`, drawn.String())
		assert.NotContains(t, drawn.String(), "expect")
		all += drawn.String()
	}
	for _, change := range []string{"shop --mode global", "shop.node2 failed", "leader change", "failed &"} {
		assert.Contains(t, all, change)
	}
	assert.Equal(t, text, written.String(), "the scenario was modified")
}

func TestOnlyAScenarioOfOneClientThatSuitsTheTargetIsVaried(t *testing.T) {
	_, hello := reference(t)
	assert.True(t, generate.CanVary(parse(t, "leader change"), hello))
	assert.False(t, generate.CanVary(parse(t, "client 1: service ls\nclient 2: service ls"), hello))
	hello.Abilities = nil
	assert.False(t, generate.CanVary(parse(t, "leader change"), hello))
}
