package campaign

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/internal/search/known"
	"github.com/swarmspec/swarmspec/internal/testkit/meddle"
	"github.com/swarmspec/swarmspec/spec"
)

func list(t *testing.T, text string) known.List {
	t.Helper()
	l, err := known.Parse("known", []byte(text), known.VocabularyOf(nil))
	require.NoError(t, err)
	return l
}

func TestATargetThatDiesAtEveryResetNeverPasses(t *testing.T) {
	accepted := list(t, "rule system.alive: it does that\nscenario s1: that too")
	opts := search.Options{Target: meddle.DyingAtReset(), Suite: meddle.Suite(t, create), Runs: 3, Known: accepted}
	for _, r := range []*report.Report{Check(t.Context(), opts), search.Replay(t.Context(), opts, 1, nil)} {
		assert.Equal(t, report.Inconclusive, r.Verdict, meddle.Text(t, r))
		assert.Contains(t, r.Doubts, "the target took no step in any run")
	}
}

func declaringAreas(areas ...spec.Area) search.Target {
	return search.Trusted(func() spec.System {
		return meddle.Declaring{System: impl.New(), Edit: func(h *spec.Hello) { h.Areas = areas }}
	})
}

func TestATargetThatDeclaresNoAreaIsInconclusive(t *testing.T) {
	for _, target := range []search.Target{declaringAreas(), declaringAreas(spec.AreaSystem)} {
		r := Check(t.Context(), search.Options{Target: target, Runs: 3})
		assert.Equal(t, report.Inconclusive, r.Verdict)
		assert.Contains(t, meddle.Text(t, r), "declares no area")
	}
}

func TestAnAreaThatWasHardlyJudgedIsInconclusive(t *testing.T) {
	opts := search.Options{Target: meddle.Refusing(), Suite: slices.Repeat(meddle.Suite(t, "service create web --publish 80"), 50)}
	r := Check(t.Context(), opts)
	assert.Equal(t, report.Inconclusive, r.Verdict)
	assert.Contains(t, meddle.Text(t, r), "the area update was hardly judged")

	opts.Suite = opts.Suite[:1]
	r = Check(t.Context(), opts)
	assert.Equal(t, report.Pass, r.Verdict)
	assert.Contains(t, meddle.Text(t, r), "note: the area update was hardly judged")

	opts.Areas = []spec.Area{spec.AreaUpdate}
	assert.Equal(t, report.Inconclusive, Check(t.Context(), opts).Verdict)
	opts.Areas = []spec.Area{spec.AreaPorts}
	assert.Equal(t, report.Pass, Check(t.Context(), opts).Verdict)

	opts.Target, opts.Areas = declaringAreas(spec.AreaAPI, spec.AreaPorts, spec.AreaAddr), []spec.Area{spec.AreaPorts, spec.AreaUpdate}
	assert.Equal(t, []string{"the runs were aimed at the area update, which the target does not declare"}, Check(t.Context(), opts).Doubts)
}

func TestARuleEntryAcceptsNoWrittenScenario(t *testing.T) {
	opts := search.Options{Target: meddle.Refusing(removesService), Suite: meddle.Suite(t, removal), Known: list(t, "rule api.accept: old")}
	for _, r := range []*report.Report{Check(t.Context(), opts), search.Replay(t.Context(), opts, 1, nil)} {
		assert.Equal(t, []report.Verdict{report.Fail, report.Fail}, []report.Verdict{r.Verdict, r.Scenarios[0].Verdict})
		assert.Contains(t, meddle.Text(t, r), "list `scenario s1 breaks api.accept`")
	}
	opts.Known = list(t, "scenario s1 breaks api.accept: old")
	for _, r := range []*report.Report{Check(t.Context(), opts), search.Replay(t.Context(), opts, 1, nil)} {
		assert.Equal(t, []report.Verdict{report.Pass, report.Known}, []report.Verdict{r.Verdict, r.Scenarios[0].Verdict})
	}
}

func TestARuleEntryAcceptsNoRunThatWasNotShrunk(t *testing.T) {
	struck := false
	once := func(req spec.Request) bool {
		first := !struck && req.Op == spec.OpCreate && req.Kind == spec.KindService
		struck = struck || first
		return first
	}
	r := Check(t.Context(), search.Options{Target: meddle.Refusing(once), Runs: 5, Clients: 1, Known: list(t, "rule api.accept: old")})
	assert.Equal(t, report.Fail, r.Verdict)
	assert.Contains(t, meddle.Text(t, r), "does not accept a run that could not be shrunk")
}

func TestEntriesThatMatchedNothingAreReported(t *testing.T) {
	accepted := list(t, "rule api.accept: old\nrule ports.unique needs publish: mended long ago")
	r := Check(t.Context(), search.Options{Target: meddle.Refusing(removesService), Runs: 8, Clients: 1, Known: accepted})
	require.True(t, slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Verdict == report.Known }))
	assert.Equal(t, []string{"rule ports.unique needs publish"}, r.Unmatched)
	assert.Contains(t, meddle.Text(t, r), "matched nothing:\n  rule ports.unique needs publish\n")
}

func TestAShortRaceGetsManySchedules(t *testing.T) {
	var seeds []uint64
	target := meddle.Refusing(func(req spec.Request) bool {
		if req.Op == spec.OpReset {
			seeds = append(seeds, req.Cluster.Seed)
		}
		return false
	})
	r := Check(t.Context(), search.Options{Target: target, Runs: 30})
	require.Equal(t, 30, r.Runs)
	slices.Sort(seeds)
	assert.GreaterOrEqual(t, len(slices.Compact(seeds)), 30+6)
}

func TestAShortRaceIsTriedAtEachOfItsFirstPoints(t *testing.T) {
	var steps []int
	target := meddle.Refusing(func(req spec.Request) bool {
		switch req.Op {
		case spec.OpReset:
			steps = append(steps, 0)
		case spec.OpStep:
			steps[len(steps)-1]++
		default:
		}
		return false
	})
	Check(t.Context(), search.Options{Target: target, Runs: 60})
	rising := func(i int) bool {
		return steps[i] > 0 && slices.Equal(steps[i:i+3], []int{steps[i], 2 * steps[i], 3 * steps[i]})
	}
	found := false
	for i := range len(steps) - 3 {
		found = found || rising(i)
	}
	assert.True(t, found, steps)
}

func TestADurationEndsInAPassOnlyAfterTheLeastRuns(t *testing.T) {
	slow := meddle.Refusing(func(req spec.Request) bool {
		if req.Op == spec.OpReset {
			time.Sleep(time.Second)
		}
		return false
	})
	for d, want := range map[time.Duration]report.Verdict{time.Second: report.Inconclusive, (leastRuns + 1) * time.Second: report.Pass} {
		synctest.Test(t, func(t *testing.T) {
			r := Check(t.Context(), search.Options{Target: slow, Runs: search.Unlimited, Clients: 1, Duration: d})
			assert.Equal(t, want, r.Verdict, meddle.Text(t, r))
		})
	}
}

// ignoring accepts one operation, and only reads the log in its place.
type ignoring struct {
	spec.System
	op spec.Op
}

func (i ignoring) Call(ctx context.Context, req spec.Request) (spec.Reply, error) {
	switch {
	case req.Op != i.op:
	case req.Op == spec.OpStep:
		req.Op = spec.OpPoll
	default:
		reply, err := i.System.Call(ctx, spec.Request{ID: req.ID, Op: spec.OpList, Kind: spec.KindService})
		reply.Objects = nil
		return reply, err
	}
	return i.System.Call(ctx, req)
}

func TestATargetThatIgnoresStepOrTouchDoesNotPass(t *testing.T) {
	suite := meddle.Suite(t, "service create web &\nstep --count 200")
	for op, want := range map[spec.Op]string{spec.OpStep: "none of 200 steps", spec.OpTouch: "accepted touch", "": "PASS"} {
		target := search.Trusted(func() spec.System { return ignoring{impl.New(), op} })
		r := Check(t.Context(), search.Options{Target: target, Suite: suite, Partial: true})
		assert.Contains(t, meddle.Text(t, r), want)
		assert.Equal(t, op == "", r.Verdict == report.Pass, op)
	}
}

func TestAFindingThatNeverReplayedComesLast(t *testing.T) {
	struck := false
	once := func(req spec.Request) bool {
		first := !struck && req.Op == spec.OpCreate && req.Kind == spec.KindService
		struck = struck || first
		return first
	}
	target := meddle.With(func(req spec.Request) (spec.Code, error) {
		switch {
		case once(req):
			return spec.Internal, nil
		case removesService(req):
			return spec.Accepted, errors.New("died")
		}
		return spec.Accepted, nil
	})
	r := Check(t.Context(), search.Options{Target: target, Suite: meddle.Suite(t, create, removal), Out: t.TempDir()})
	assert.Regexp(t, `(?s)^FAIL system.alive.*\nFAIL api.accept \(must\), in none of \d+ replays`, meddle.Text(t, r))
}

func TestASweepComesBeforeTheRandomRuns(t *testing.T) {
	opts := search.Options{Target: meddle.Refusing(removesService), Sweep: true, Runs: 5, StopAt: func(spec.RuleID) bool { return true }}
	r := Check(t.Context(), opts)
	require.Len(t, r.Findings, 1)
	assert.Contains(t, r.Findings[0].Origin, "small case")
}
