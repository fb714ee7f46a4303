package generate_test

import (
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/scenario/generate"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

func reference(t testing.TB) (spec.System, spec.Hello) {
	sys := impl.New()
	t.Cleanup(func() { sys.Close() })
	hello, err := run.Hello(t.Context(), sys)
	require.NoError(t, err)
	return sys, hello
}

func draw(t testing.TB, sys spec.System, choices generate.Choices, opts generate.Options) run.Result {
	result, err := run.Generated(t.Context(), sys, opts.Hello, generate.New(choices, opts), run.Options{})
	require.NoError(t, err)
	return result
}

func TestASeedGivesOneRunAndItsScenarioRepeatsIt(t *testing.T) {
	sys, hello := reference(t)
	for seed := range uint64(30) {
		opts := generate.Options{Hello: hello, Clients: 1}
		first := draw(t, sys, generate.Seeded(seed), opts)
		require.Equal(t, first.Scenario, draw(t, sys, generate.Seeded(seed), opts).Scenario)

		written, err := scenario.Parse("drawn", []byte(first.Scenario.String()))
		require.NoError(t, err)
		written.Name = "" // A named one gets more probes.
		again, err := run.Scenario(t.Context(), sys, hello, written, run.Options{})
		require.NoError(t, err)
		require.True(t, assert.ObjectsAreEqual(first.Events, again.Events), "seed %d:\n%s", seed, written)
	}
}

func TestRandomRunsExerciseEveryRule(t *testing.T) {
	sys, hello := reference(t)
	exercised := map[spec.RuleID]int{}
	edges := []string{"huge-value", "network-again", "absent=placement", "empty=restart", "ipv6-subnet", "volume-group"}
	for seed := range uint64(600) {
		// What clients meet varies from run to run, so few runs have any.
		opts := generate.Options{Hello: hello, Clients: 1}
		if seed < 20 {
			opts.Clients = 4
		}
		result := draw(t, sys, generate.Seeded(seed), opts)
		require.Empty(t, result.Violations, "seed %d:\n%s", seed, result.Scenario)
		for rule, n := range result.Exercised {
			exercised[rule] += n
		}
		drawn := result.Scenario.Features()
		edges = slices.DeleteFunc(edges, func(edge string) bool { return slices.Contains(drawn, edge) })
	}
	assert.Empty(t, edges, "never drawn")
	for _, rule := range spec.Rules() {
		assert.Positive(t, exercised[rule.ID], rule.ID)
	}
}

func TestRandomRunsBreakEveryClauseOfValidation(t *testing.T) {
	clauses := []string{
		`^"" is no valid name`, `^"n{64}" is no valid name`, `^"n{65}" is no valid name`, `^"a b" is no valid name`,
		`^"" is no image`, `^"App" is no image`, "no mode", "quotes no version", "ingress port in dnsrr", "names port .* twice",
		"joins the ingress network", "update delay or monitor", "restart delay or window", "update failure ratio",
		"there is no secret", "there is no config", "two secrets go to", "two configs go to",
		"subnet", "gateway", "range", "has 0 bytes", "has 512000 bytes", "has 1024000 bytes",
	}
	sys, hello := reference(t)
	opts := generate.Options{Hello: hello, Clients: 1, Areas: []spec.Area{spec.AreaAPI}}
	for seed := uint64(0); seed < 3000 && len(clauses) > 0; seed++ {
		var cluster model.Cluster
		for _, e := range draw(t, sys, generate.Seeded(seed), opts).Events {
			if e.Commit != nil {
				cluster = cluster.Apply(e.Commit)
			}
			if e.Call == nil {
				continue
			}
			// A clause counts only where nothing else would have refused the call.
			if refusals := model.Refusals(hello, cluster, e.Call); len(refusals) == 1 &&
				refusals[0].Rule == spec.RuleAPIValidate {
				clauses = slices.DeleteFunc(clauses, func(c string) bool {
					return regexp.MustCompile(c).MatchString(refusals[0].Reason)
				})
			}
		}
	}
	assert.Empty(t, clauses)
}

func TestNoStepNeedsMoreThanTheTargetDeclares(t *testing.T) {
	sys, full := reference(t)
	for seed := range uint64(150) {
		choices, hello := generate.Seeded(seed), spec.Hello{Protocol: full.Protocol}
		hello.Areas = slices.DeleteFunc(slices.Clone(full.Areas), func(spec.Area) bool { return choices.IntN(2) == 0 })
		hello.Abilities = slices.DeleteFunc(slices.Clone(full.Abilities), func(a spec.Ability) bool {
			return a != spec.Log && choices.IntN(2) == 0
		})
		hello.Without = slices.DeleteFunc(spec.Features(), func(spec.Feature) bool { return choices.IntN(4) != 0 })
		// The system does more than it declares here, so its verdicts mean nothing.
		lenient := run.Options{Tolerate: func(model.Violation) bool { return true }}
		result, err := run.Generated(t.Context(), sys, hello, generate.New(choices, generate.Options{Hello: hello}), lenient)
		require.NoError(t, err)
		areas, abilities := result.Scenario.Lacks(hello)
		require.Empty(t, areas, "%v:\n%s", hello, result.Scenario)
		require.Empty(t, result.Scenario.Denied(hello), "%v:\n%s", hello, result.Scenario)
		require.Empty(t, abilities, "%v:\n%s", hello, result.Scenario)
	}
}

func TestAreasAimTheRuns(t *testing.T) {
	sys, hello := reference(t)
	count := func(area spec.Area) (n int) {
		for seed := range uint64(25) {
			opts := generate.Options{Hello: hello, Clients: 1, Areas: []spec.Area{area}}
			n += draw(t, sys, generate.Seeded(seed), opts).Exercised[spec.RuleAssignNeeded]
		}
		return n
	}
	assert.Greater(t, count(spec.AreaAssign), 5*count(spec.AreaPorts))
}

func TestConcurrentRunsHaveTheirClientsAndTheirLength(t *testing.T) {
	sys, hello := reference(t)
	for seed := range uint64(20) {
		result := draw(t, sys, generate.Seeded(seed), generate.Options{Hello: hello, Clients: 8, Steps: 50})
		require.Empty(t, result.Violations, result.Scenario.String())
		assert.InDelta(t, 50, len(result.Scenario.Steps), 8)
		assert.True(t, slices.ContainsFunc(result.Scenario.Steps, func(s scenario.Step) bool { return s.Client == 8 }))
	}
}

func TestARunEndsWithItsBytes(t *testing.T) {
	sys, hello := reference(t)
	steps := func(data []byte) []scenario.Step {
		return draw(t, sys, generate.Bytes(data), generate.Options{Hello: hello, Steps: 1000}).Scenario.Steps
	}
	assert.Empty(t, steps(nil))
	short, long := steps(make([]byte, 120)), steps(make([]byte, 200))
	require.NotEmpty(t, short)
	assert.Greater(t, len(long), len(short))
	assert.Equal(t, short, long[:len(short)])
}

// BenchmarkRandomRuns measures drawing, running and judging together.
func BenchmarkRandomRuns(b *testing.B) {
	sys, hello := reference(b)
	var seed uint64
	steps := 0
	for b.Loop() {
		seed++
		steps += len(draw(b, sys, generate.Seeded(seed), generate.Options{Hello: hello, Clients: 1}).Scenario.Steps)
	}
	b.ReportMetric(float64(steps)/b.Elapsed().Seconds(), "steps/s")
}

func TestMostRacingRunsWriteInTheMiddleOfAWrite(t *testing.T) {
	sys, hello := reference(t)
	raced := 0
	for seed := range uint64(40) {
		steps := draw(t, sys, generate.Seeded(seed),
			generate.Options{Hello: hello, Clients: 1, Steps: 5, Racing: true}).Scenario.Steps
		if i := slices.IndexFunc(steps, func(s scenario.Step) bool { return s.Race }); i >= 0 &&
			slices.ContainsFunc(steps[i+1:], func(s scenario.Step) bool { return !s.Verb.Alone() }) {
			raced++
		}
	}
	assert.Greater(t, raced, 30)
}
