package campaign

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/protocol/stdio"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/internal/search/known"
	"github.com/swarmspec/swarmspec/internal/testkit/meddle"
	"github.com/swarmspec/swarmspec/spec"
)

func removesService(req spec.Request) bool {
	return req.Op == spec.OpRemove && req.Kind == spec.KindService
}

func rollsBack(req spec.Request) bool { return req.Rollback }

const (
	create   = "service create web\n"
	removal  = create + "service rm web\n"
	rollback = create + "service scale web=2\nservice rollback web\n"
)

func findingsOf(r *report.Report, rule spec.RuleID) []report.Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f report.Finding) bool { return f.Rule != rule })
}

func TestAPassLeavesNoFiles(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out")
	r := Check(t.Context(), search.Options{Target: meddle.Refusing(), Runs: 5, Clients: 3, Strict: true, Out: out})
	assert.Equal(t, report.Pass, r.Verdict, meddle.Text(t, r))
	assert.Equal(t, 5, r.Runs)
	assert.NoDirExists(t, out)
}

func TestTheReportIsTheSameWithAnyNumberOfWorkers(t *testing.T) {
	for _, opts := range []search.Options{
		{Target: meddle.Refusing(), Runs: 20},
		{Target: meddle.Refusing(removesService, rollsBack), Runs: 12, Clients: 1},
		{Target: meddle.Refusing(removesService), Runs: 20, Clients: 1, StopAt: func(spec.RuleID) bool { return true }},
	} {
		alone := meddle.Text(t, Check(t.Context(), opts))
		opts.Workers = 5
		assert.Equal(t, alone, meddle.Text(t, Check(t.Context(), opts)))
	}
}

func TestAnotherSeedMakesOtherRuns(t *testing.T) {
	rules := func(seed uint64) []report.Rule {
		return Check(t.Context(), search.Options{Target: meddle.Refusing(), Runs: 2, Clients: 1, Seed: seed}).Rules
	}
	assert.NotEqual(t, rules(1), rules(2))
}

func TestShardsMakeEachRunOnce(t *testing.T) {
	opts := search.Options{Target: meddle.Refusing(), Suite: meddle.Suite(t, create, removal, rollback, create), Runs: 11, Clients: 1}
	whole := Check(t.Context(), opts)
	var runs, steps, accepts int
	var names []string
	for i := range 3 {
		opts.Shard = search.Shard{Index: i + 1, Count: 3}
		part := Check(t.Context(), opts)
		runs, steps, accepts = runs+part.Runs, steps+part.Steps, accepts+part.Rule(spec.RuleAPIAccept).Exercised
		for _, s := range part.Scenarios {
			names = append(names, s.Name)
		}
	}
	assert.Equal(t, []int{15, whole.Steps, whole.Rule(spec.RuleAPIAccept).Exercised}, []int{runs, steps, accepts})
	assert.ElementsMatch(t, []string{"s1", "s2", "s3", "s4"}, names)
}

func TestManySightingsAreOneShrunkFindingWithItsFiles(t *testing.T) {
	opts := search.Options{Target: meddle.Refusing(rollsBack), Areas: []spec.Area{spec.AreaUpdate}, Runs: 40, Clients: 1, Out: t.TempDir()}
	r := Check(t.Context(), opts)
	assert.Equal(t, report.Fail, r.Verdict)
	assert.Equal(t, 40, r.Runs)
	found := findingsOf(r, spec.RuleAPIAccept)
	require.Len(t, found, 1, meddle.Text(t, r))
	f := found[0]
	assert.Equal(t, []string{"service-create", "service-rollback", "service-update"}, f.Features)
	assert.Equal(t, []int{3, 10, 10}, []int{f.Steps, f.Reproduced, f.Replays})
	assert.Greater(t, f.Seen, 1)
	assert.Equal(t, r.Rule(f.Rule).Violated, f.Seen)
	files, err := os.ReadDir(opts.Out)
	require.NoError(t, err)
	assert.Len(t, files, 2*len(r.Findings))

	verified, err := search.Verify(t.Context(), search.Options{}, []string{f.History})
	require.NoError(t, err)
	require.Len(t, verified.Findings, 1)
	assert.Equal(t, f.Detail, verified.Findings[0].Detail)
	assert.Equal(t, f.Timeline, verified.Findings[0].Timeline)
}

func TestACommonFaultDoesNotMaskARareOneOfTheSameRule(t *testing.T) {
	// The last has all the features of the first, and a different fault.
	masked := "service create api\nservice create web\nservice scale web=2\nservice rm nothing\nservice rollback web\n"
	onlyThatExist := func(req spec.Request) bool {
		return removesService(req) && !strings.Contains(string(req.Object), "nothing")
	}
	r := Check(t.Context(), search.Options{Target: meddle.Refusing(onlyThatExist, rollsBack), Suite: meddle.Suite(t, removal, removal, masked)})
	found := findingsOf(r, spec.RuleAPIAccept)
	require.Len(t, found, 2, meddle.Text(t, r))
	assert.Equal(t, 2, found[0].Seen)
	assert.Contains(t, found[1].Features, "service-rollback")
	assert.NotContains(t, found[1].Features, "service-rm")
}

func TestASimplerFindingTakesThePlaceOfOneThatItExplains(t *testing.T) {
	// A create is refused if it has two ports, or is for a service named odd.
	fault := func(req spec.Request) bool {
		return req.Service != nil && (req.Service.Name == "odd" || req.Service.Endpoint != nil && len(req.Service.Endpoint.Ports) == 2)
	}
	out := t.TempDir()
	suite := meddle.Suite(t, "service create web -p 80 -p 81", "service create odd")
	r := Check(t.Context(), search.Options{Target: meddle.Refusing(fault), Out: out, Suite: suite, Listing: true})
	require.Len(t, r.Findings, 1)
	assert.Equal(t, "service create odd\n", r.Findings[0].Script)
	assert.Equal(t, 2, r.Findings[0].Seen)
	files, err := os.ReadDir(out)
	require.NoError(t, err)
	assert.Len(t, files, 2)
}

func TestShrinkingACommonFaultIsRationed(t *testing.T) {
	var resets atomic.Int64
	r := Check(t.Context(), search.Options{Runs: 200, Clients: 1, Target: meddle.Refusing(func(req spec.Request) bool {
		if req.Op == spec.OpReset {
			resets.Add(1)
		}
		return req.Op == spec.OpCreate && req.Kind == spec.KindService
	})})
	require.Greater(t, r.Rule(spec.RuleAPIAccept).Violated, 130)
	assert.Less(t, resets.Load(), int64(200+300))
}

func TestAnUnmetExpectationIsNotShrunk(t *testing.T) {
	wrong := "network create unrelated\n" + create + "expect reply already-exists\n"
	r := Check(t.Context(), search.Options{Target: meddle.Refusing(), Suite: meddle.Suite(t, wrong)})
	require.Len(t, r.Findings, 1)
	assert.Equal(t, wrong, r.Findings[0].Script)
}

func TestKnownFailures(t *testing.T) {
	opts := search.Options{Target: meddle.Refusing(removesService), Suite: meddle.Suite(t, removal, rollback), Runs: 4, Clients: 1}
	first := Check(t.Context(), opts)
	require.Equal(t, report.Fail, first.Verdict)

	var err error
	opts.Known, err = known.Parse("written", []byte(search.Accept(nil, first).String()), known.VocabularyOf(opts.Suite))
	require.NoError(t, err)
	accepted := Check(t.Context(), opts)
	assert.Equal(t, report.Pass, accepted.Verdict, meddle.Text(t, accepted))
	assert.Equal(t, report.Known, accepted.Scenarios[0].Verdict)
	assert.Equal(t, opts.Known, search.Accept(opts.Known, accepted))

	opts.Target = meddle.Refusing(removesService, rollsBack)
	assert.Equal(t, report.Fail, Check(t.Context(), opts).Verdict, "a new fault of the same rule")

	opts.Target = meddle.Refusing()
	mended := Check(t.Context(), opts)
	assert.Equal(t, report.Pass, mended.Verdict)
	assert.Contains(t, mended.Notes, "s1 is listed as a known failure, but now passes")
}

func TestStoppingAtAFindingPassesOverKnownOnes(t *testing.T) {
	r := Check(t.Context(), search.Options{
		Target: meddle.Refusing(removesService, rollsBack), Suite: meddle.Suite(t, create, removal, rollback, create), Workers: 3,
		Known:  known.List{{Scenario: "s2", Reason: "old"}},
		StopAt: func(spec.RuleID) bool { return true },
	})
	assert.Equal(t, report.Fail, r.Verdict)
	assert.Equal(t, 3, r.Runs)
	assert.Equal(t, report.Known, r.Scenarios[1].Verdict)
}

func TestATargetThatCrashesOrHangsIsRestarted(t *testing.T) {
	for name, die := range map[string]func(release chan struct{}) error{
		"panicked":       func(chan struct{}) error { panic("out of luck") },
		"out of luck":    func(chan struct{}) error { return errors.New("out of luck") },
		"did not answer": func(release chan struct{}) error { <-release; return errors.New("late") },
	} {
		synctest.Test(t, func(t *testing.T) {
			release := make(chan struct{})
			defer close(release)
			target := search.Guarded(func() spec.System {
				var dead atomic.Bool
				return meddle.System{System: impl.New(), Meddle: func(req spec.Request) (spec.Code, error) {
					if dead.Load() || removesService(req) {
						dead.Store(true)
						return spec.Accepted, die(release)
					}
					return spec.Accepted, nil
				}}
			})
			r := Check(t.Context(), search.Options{Target: target, Suite: meddle.Suite(t, "network create other\n"+removal, rollback)})
			require.Len(t, r.Findings, 1, name)
			assert.Equal(t, spec.RuleSystemAlive, r.Findings[0].Rule)
			assert.Less(t, r.Findings[0].Steps, 3, meddle.Text(t, r))
			assert.Contains(t, meddle.Text(t, r), name)
			assert.Equal(t, report.Pass, r.Scenarios[1].Verdict)
		})
	}
}

func TestATargetThatAlwaysHangsIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := Check(t.Context(), search.Options{Runs: 1000, Target: meddle.With(func(req spec.Request) (spec.Code, error) {
			if req.Op == spec.OpSettle {
				<-t.Context().Done()
			}
			return spec.Accepted, nil
		})})
		assert.Equal(t, report.Fail, r.Verdict)
		assert.Equal(t, 3, r.Runs)
	})
}

func TestATargetThatCannotStartFailsOnce(t *testing.T) {
	var starts atomic.Int64
	r := Check(t.Context(), search.Options{Runs: 100, Workers: 4, Target: func(context.Context, time.Duration) (spec.System, error) {
		starts.Add(1)
		return nil, errors.New("no such program")
	}})
	assert.Equal(t, report.Inconclusive, r.Verdict)
	assert.Equal(t, []string{"no such program"}, r.Doubts)
	assert.EqualValues(t, 1, starts.Load())
}

func TestWhatWasFoundOutlivesAnEarlyEnd(t *testing.T) {
	for want, end := range map[string]func(context.CancelFunc) error{
		"interrupted":        func(cancel context.CancelFunc) error { cancel(); return nil },
		"the target babbled": func(context.CancelFunc) error { return &stdio.ProtocolError{Problem: "babbled"} },
	} {
		// The second reset is the shrinker's first.
		for _, lastReset := range []int{2, 8, 60} {
			ctx, cancel := context.WithCancel(t.Context())
			resets := 0
			r := Check(ctx, search.Options{Suite: append(meddle.Suite(t, rollback+"service rm web"), slices.Repeat(meddle.Suite(t, create), 60)...), Out: t.TempDir(),
				Target: meddle.With(func(req spec.Request) (spec.Code, error) {
					if req.Op == spec.OpReset {
						if resets++; resets == lastReset {
							return spec.Accepted, end(cancel)
						}
					}
					if removesService(req) {
						return spec.Internal, nil
					}
					return spec.Accepted, nil
				})})
			cancel()
			assert.Equal(t, report.Fail, r.Verdict)
			assert.Equal(t, []string{want}, r.Doubts)
			found := findingsOf(r, spec.RuleAPIAccept)
			require.Len(t, found, 1)
			assert.Equal(t, lastReset < 60, found[0].Unfinished)
			assert.FileExists(t, found[0].Scenario)
			assert.FileExists(t, found[0].History)
		}
	}
}

func TestTheDurationCoversShrinking(t *testing.T) {
	slow := func(faulty bool) search.Target {
		return meddle.With(func(req spec.Request) (spec.Code, error) {
			if req.Op == spec.OpReset {
				time.Sleep(2 * time.Second)
			}
			if faulty && removesService(req) {
				return spec.Internal, nil
			}
			return spec.Accepted, nil
		})
	}
	for _, c := range []struct {
		faulty bool
		suite  int
		want   report.Verdict
	}{{false, 1, report.Inconclusive}, {true, 1, report.Fail}, {false, 50, report.Inconclusive}} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			suite := slices.Repeat(meddle.Suite(t, removal), c.suite)
			r := Check(t.Context(), search.Options{Target: slow(c.faulty), Suite: suite, Runs: search.Unlimited, Clients: 1, Duration: 15 * time.Second})
			assert.InDelta(t, 15.5, time.Since(start).Seconds(), 0.5)
			assert.Equal(t, c.want, r.Verdict, meddle.Text(t, r))
			time.Sleep(time.Minute) // for the call that was left behind
		})
	}
}

func TestAFindingIsReportedThoughItsFilesCannotBeSaved(t *testing.T) {
	r := Check(t.Context(), search.Options{Target: meddle.Refusing(removesService), Suite: meddle.Suite(t, removal), Out: filepath.Join(os.DevNull, "out")})
	assert.Equal(t, report.Fail, r.Verdict)
	assert.Contains(t, meddle.Text(t, r), "service rm web")
	assert.Contains(t, meddle.Text(t, r), "not all files could be saved")
}

func TestReplayCountsHowOftenARuleBreaks(t *testing.T) {
	removals := 0
	target := meddle.Refusing(func(req spec.Request) bool {
		if removesService(req) {
			removals++
		}
		return removesService(req) && removals%3 == 0
	})
	var shown strings.Builder
	r := search.Replay(t.Context(), search.Options{Target: target, Suite: meddle.Suite(t, removal)}, 7, func(s scenario.Scenario) func(run.Progress) {
		return report.Transcript{}.Follow(&shown, s)
	})
	require.Len(t, r.Findings, 1)
	assert.Equal(t, []int{2, 7}, []int{r.Findings[0].Reproduced, r.Findings[0].Replays})
	assert.Equal(t, 1, strings.Count(shown.String(), "$ service rm web"))
	assert.Contains(t, shown.String(), "BREAKS api.accept")
}
