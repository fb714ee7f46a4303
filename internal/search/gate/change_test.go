package gate

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/internal/testkit/meddle"
	"github.com/swarmspec/swarmspec/spec"
)

// changed is the reference implementation with a change, whose n'th block runs in
// each call that the n'th function picks.
type changed struct {
	spec.System
	diff  spec.Diff
	picks []func(spec.Request) bool
}

func (c changed) Call(ctx context.Context, req spec.Request) (spec.Reply, error) {
	for i, picks := range c.picks {
		if picks(req) {
			c.diff.Blocks[i].Count++
		}
	}
	reply, err := c.System.Call(ctx, req)
	if reply.Hello != nil {
		reply.Change = new(c.diff)
		reply.Change.Blocks = slices.Clone(c.diff.Blocks)
	}
	return reply, err
}

func withChange(diff spec.Diff, picks ...func(spec.Request) bool) search.Target {
	return search.Trusted(func() spec.System {
		own := diff
		own.Blocks = slices.Clone(diff.Blocks)
		return changed{impl.New(), own, picks}
	})
}

var twoBlocks = spec.Diff{Blocks: []spec.Block{{File: "a.go", First: 3, Last: 4}, {File: "a.go", First: 4, Last: 6}}}

func TestTheReportSaysWhichChangedLinesRan(t *testing.T) {
	suite := meddle.Suite(t, removal+removal, create, removal)
	r := Check(t.Context(), against(meddle.Refusing(), search.Options{Target: withChange(twoBlocks, removesService, rollsBack), Suite: suite}))
	assert.Equal(t, report.Pass, r.Verdict)
	assert.Contains(t, meddle.Text(t, r), "Changed lines: 2 of 4 ran.\n  a.go:3-4: 3 times, in 2 runs\n\nChanged lines that never ran:\n  a.go:5-6\n")
}

func TestBlocksOnOneLineAreListedOnce(t *testing.T) {
	line := spec.Block{File: "a.go", First: 3, Last: 3}
	target := withChange(spec.Diff{Blocks: []spec.Block{line, line}}, removesService, removesService)
	r := Check(t.Context(), against(meddle.Refusing(), search.Options{Target: target, Suite: meddle.Suite(t, removal)}))
	assert.Contains(t, meddle.Text(t, r), "Changed lines: 1 of 1 ran.\n  a.go:3: 1 time, in 1 run\n\n")
}

func TestAChangeThatNeverRanIsNoPass(t *testing.T) {
	r := Check(t.Context(), against(meddle.Refusing(), search.Options{Target: withChange(twoBlocks, rollsBack), Suite: meddle.Suite(t, create)}))
	assert.Equal(t, report.Inconclusive, r.Verdict)
	assert.Equal(t, []string{"a.go:3-6"}, r.Change.Missed)
}

func TestAChangeWithNothingToRunIsToldSo(t *testing.T) {
	for want, diff := range map[string]spec.Diff{
		"wholly outside what the target runs": {Outside: []string{"README.md"}},
		"no statement to aim at:\n  go.mod":   {Outside: []string{"README.md"}, Unmeasured: []string{"go.mod"}},
		"Nothing was changed":                 {},
	} {
		r := Check(t.Context(), against(meddle.Refusing(), search.Options{Target: withChange(diff), Suite: meddle.Suite(t, create)}))
		assert.Equal(t, report.Pass, r.Verdict)
		assert.Contains(t, meddle.Text(t, r), want)
	}
}

func TestAMalformedChangeIsNoPass(t *testing.T) {
	for _, b := range []spec.Block{{First: 1, Last: 1}, {File: "a"}, {File: "a", First: 2, Last: 1}, {File: "a", First: 1, Last: 1 << 30}} {
		target := withChange(spec.Diff{Blocks: []spec.Block{b}})
		r := Check(t.Context(), against(meddle.Refusing(), search.Options{Target: target, Suite: meddle.Suite(t, create)}))
		assert.Equal(t, report.Inconclusive, r.Verdict)
		assert.Contains(t, meddle.Text(t, r), "inconclusive: the target names")
	}
}

func TestRunsAreAimedAtARareBlockWhateverTheWorkers(t *testing.T) {
	// Unaimed, about one run in fifty sets a platform.
	platform := func(req spec.Request) bool {
		return req.Service != nil && req.Service.Task.Placement != nil && len(req.Service.Task.Placement.Platforms) > 0
	}
	opts := against(meddle.Refusing(), search.Options{
		Target: withChange(twoBlocks, platform), Runs: 100, Clients: 1,
		Suite: meddle.Suite(t, "service create web --platform linux/amd64"),
	})
	r := Check(t.Context(), opts)
	require.Equal(t, report.Pass, r.Verdict, meddle.Text(t, r))
	assert.Greater(t, r.Change.Blocks[0].Runs, r.Runs/10)

	opts.Workers = 3
	assert.Equal(t, meddle.Text(t, r), meddle.Text(t, Check(t.Context(), opts)))
}

func TestAValueThatSharesAWordWithOneThatReachedABlockIsLikelyToReachIt(t *testing.T) {
	const reached, alike, unlike, mode, event, shared, other = 0, 1, 2, 3, 4, 5, 6
	table := &caseTable{
		cases: []caseFactors{{reached, mode, event}, {alike, mode, event}, {unlike, mode, event}},
		words: map[factor][]factor{reached: {shared}, alike: {shared}, unlike: {other}},
		tried: make([]int, 7),
	}
	hits := map[factor]int{}
	for _, f := range table.try(reached) {
		hits[f]++
	}
	chanceOf := table.chances(hits, 0.01)
	assert.Greater(t, chanceOf(alike), 10*chanceOf(unlike))
}

func TestAGateThatHasNotDoneItsLeastAmountIsNoPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := meddle.Refusing(func(req spec.Request) bool {
			if req.Op == spec.OpReset {
				time.Sleep(time.Second)
			}
			return false
		})
		opts := search.Options{Target: slow, Suite: meddle.Suite(t, create), Runs: search.Unlimited, Duration: 10 * time.Second}
		r := Check(t.Context(), against(meddle.Refusing(), opts))
		assert.Equal(t, report.Inconclusive, r.Verdict)
		assert.Contains(t, meddle.Text(t, r), "a pass takes 300 random runs, and only 0 were run")
	})
}
