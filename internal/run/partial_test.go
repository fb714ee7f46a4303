package run_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario/generate"
	"github.com/swarmspec/swarmspec/spec"
	"github.com/swarmspec/swarmspec/testdata/scenarios"
)

var combinations = flag.Int("combinations", 100, "how many sets of areas and abilities to try")

// partial is a correct target that declares only so much. Without a clock it
// waits out its timers when it settles, and without addresses it still has the
// ingress network that the reference implementation needs.
func partial(t *testing.T, hello spec.Hello) spec.System {
	sys := modest(t, hello.Areas, append(slices.Clip(hello.Abilities), spec.Clock)...)
	return systemFunc(func(ctx context.Context, req spec.Request) (spec.Reply, error) {
		if req.Op == spec.OpSettle && !hello.Can(spec.Clock) {
			req.Op, req.Duration = spec.OpAdvance, 2000*time.Hour
		}
		reply, err := sys.Call(ctx, req)
		if req.Op == spec.OpReset && !hello.Covers(spec.AreaAddr) {
			ingress := &spec.NetworkSpec{Name: "ingress", Ingress: true}
			_, err = sys.Call(ctx, spec.Request{Op: spec.OpCreate, Kind: spec.KindNetwork, Network: ingress})
		}
		if !hello.Can(spec.Clock) {
			reply.Time = 0
		}
		return reply, err
	})
}

func TestACorrectTargetWithoutAClockPassesTheBundledScenarios(t *testing.T) {
	hello, err := run.Hello(t.Context(), reference(t))
	require.NoError(t, err)
	hello.Abilities = slices.DeleteFunc(slices.Clone(hello.Abilities), func(a spec.Ability) bool { return a == spec.Clock })
	judged := 0
	for _, sc := range scenarios.All() {
		result, err := run.Scenario(t.Context(), partial(t, hello), hello, sc, run.Options{})
		require.NoError(t, err)
		assert.Empty(t, result.Violations, sc.Name)
		if result.Inconclusive == "" {
			judged++
		}
	}
	assert.Greater(t, judged, len(scenarios.All())/2)
}

func some[T any](random *rand.Rand, all []T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(T) bool { return random.IntN(3) == 0 })
}

func TestNoSetOfAreasAndAbilitiesGetsACorrectTargetAccused(t *testing.T) {
	full, err := run.Hello(t.Context(), reference(t))
	require.NoError(t, err)
	deniable := slices.DeleteFunc(spec.Features(), func(f spec.Feature) bool { return f == spec.FeatureVIPs })
	random := rand.New(rand.NewPCG(1, 1))
	for tried := 0; tried < *combinations; {
		hello := full
		hello.Areas, hello.Abilities = some(random, full.Areas), some(random, full.Abilities)
		hello.Without = some(random, some(random, deniable))
		// The reference implementation cannot help giving VIPs, scheduling tasks, or
		// logging its ingress network.
		canPose := hello.Covers(spec.AreaTasks) && (hello.Covers(spec.AreaAddr) || !hello.Can(spec.Log))
		if !canPose || wire.CheckEvent(&spec.Event{Hello: &hello}) != nil {
			continue
		}
		tried++
		source := generate.New(generate.Seeded(uint64(tried)), generate.Options{Hello: hello, Clients: 1})
		result, err := run.Generated(t.Context(), partial(t, hello), hello, source, run.Options{})
		require.NoError(t, err)
		for _, v := range result.Violations {
			assert.Fail(t, fmt.Sprintf("%s: %s", v.Rule, v.Detail), "%v %v %v\n%s", hello.Areas, hello.Abilities,
				hello.Without, result.Scenario)
		}
	}
}
