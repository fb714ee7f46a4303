package gate

import (
	"context"
	"errors"
	"math/rand/v2"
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
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/internal/search/campaign"
	"github.com/swarmspec/swarmspec/internal/testkit/meddle"
	"github.com/swarmspec/swarmspec/spec"
)

const (
	create   = "service create web\n"
	removal  = create + "service rm web\n"
	rollback = create + "service scale web=2\nservice rollback web\n"
)

func against(baseline search.Target, opts search.Options) Options {
	return Options{Options: opts, Baseline: baseline}
}

func removesService(req spec.Request) bool {
	return req.Op == spec.OpRemove && req.Kind == spec.KindService
}

func rollsBack(req spec.Request) bool { return req.Rollback }

// creates is a fault in making the service of that name.
func creates(name string) func(spec.Request) bool {
	return func(req spec.Request) bool {
		return req.Op == spec.OpCreate && req.Service != nil && req.Service.Name == name
	}
}

// sometimes makes a fault racy: it strikes with a chance that no seed decides.
func sometimes(chance float64, seed uint64, fault func(spec.Request) bool) func(spec.Request) bool {
	source := rand.New(rand.NewPCG(seed, 0))
	return func(req spec.Request) bool { return fault(req) && source.Float64() < chance }
}

// counting counts the runs of a target.
func counting(runs *atomic.Int64) func(spec.Request) bool {
	return func(req spec.Request) bool {
		if req.Op == spec.OpReset {
			runs.Add(1)
		}
		return false
	}
}

func scripts(findings []report.Finding) (all []string) {
	for _, f := range findings {
		all = append(all, f.Script)
	}
	return all
}

func TestAnOldFaultCostsOneRunOfTheBaselineAndOneLine(t *testing.T) {
	var runs atomic.Int64
	faulty := meddle.Refusing(counting(&runs), removesService)
	r := Check(t.Context(), against(faulty, search.Options{Target: faulty, Suite: meddle.Suite(t, removal, rollback), Runs: 20, Clients: 1, Areas: spec.Areas()}))
	require.Equal(t, report.Pass, r.Verdict, meddle.Text(t, r))
	assert.Empty(t, r.Findings)
	old := r.Rule(spec.RuleAPIAccept)
	assert.Greater(t, old.Old, 3)
	assert.Equal(t, old.Violated, old.Old)
	assert.LessOrEqual(t, runs.Load(), int64(2*22+1))
	assert.Equal(t, []report.Verdict{report.Known, report.Pass}, []report.Verdict{r.Scenarios[0].Verdict, r.Scenarios[1].Verdict})
	assert.Equal(t, 1, strings.Count(meddle.Text(t, r), "Old faults"))
	assert.Contains(t, meddle.Text(t, r), "false alarm is under 1 in 1000")
}

func TestAGateVariesWrittenScenarios(t *testing.T) {
	// No random run has a service of that name, and the written one is not global.
	faulty := meddle.Refusing(func(req spec.Request) bool { return creates("shop")(req) && req.Service.Mode == spec.Global })
	opts := search.Options{Target: faulty, Suite: meddle.Suite(t, "service create shop\n"), Runs: 60, Clients: 1, Partial: true}
	assert.Empty(t, campaign.Check(t.Context(), opts).Findings)

	r := Check(t.Context(), against(meddle.Refusing(), opts))
	require.Equal(t, []string{"service create shop --mode global\n"}, scripts(r.Findings))
	assert.Contains(t, r.Findings[0].Origin, "a variation of")
}

func TestAnOldFaultHidesNoNewOne(t *testing.T) {
	for name, c := range map[string]struct {
		fault          func(spec.Request) bool
		scenario, want string
	}{
		"later in the run":      {rollsBack, "service create old\n" + rollback, "service create web\nservice scale web=0\nservice rollback web\n"},
		"with the same symptom": {creates("new"), "service create old\nservice create new\nservice create web\n", "service create new\n"},
		// Shrinking with no regard to the baseline would end at the old one.
		"earlier in the run": {creates("new"), "service create new\nservice create old\n", "service create new\n"},
	} {
		r := Check(t.Context(), against(meddle.Refusing(creates("old")), search.Options{
			Target: meddle.Refusing(creates("old"), c.fault),
			Suite:  meddle.Suite(t, "service create old", c.scenario),
		}))
		require.Equal(t, []string{c.want}, scripts(r.Findings), name)
		assert.Equal(t, []report.Verdict{report.Fail, report.Known, report.Fail}, []report.Verdict{r.Verdict, r.Scenarios[0].Verdict, r.Scenarios[1].Verdict}, name)
		rates := r.Findings[0].Compared
		assert.Equal(t, report.Comparison{Target: report.Rate{Broke: rates.Target.Runs, Runs: rates.Target.Runs}, Baseline: report.Rate{Runs: rates.Target.Runs}}, *rates, name)
	}
}

func TestTheReportHasWhatIsNewThenWhatIsMendedThenWhatIsOld(t *testing.T) {
	opts := against(meddle.Refusing(creates("old"), removesService), search.Options{
		Target: meddle.Refusing(creates("old"), rollsBack),
		Suite:  meddle.Suite(t, removal, "service create old", rollback),
	})
	for _, r := range []*report.Report{Check(t.Context(), opts), Replay(t.Context(), opts, 1, nil)} {
		assert.Regexp(t, `(?s)^FAIL api.accept.*service rollback web.*\nMENDED api.accept \(must\): service remove web.*the baseline in \d\d of.*\nOld faults.*1 new failure`, meddle.Text(t, r))
		assert.Len(t, r.Findings, 1)
		assert.Len(t, r.Baseline.Mended, 1)
	}
}

func TestRacyFaultsAreComparedByTheirRates(t *testing.T) {
	for _, c := range []struct {
		target, baseline float64
		want             report.Verdict
	}{{0.5, 0.5, report.Pass}, {0.1, 0.1, report.Pass}, {0.3, 0, report.Fail}, {1, 0.1, report.Fail}} {
		r := Check(t.Context(), against(meddle.Refusing(sometimes(c.baseline, 2, creates("web"))), search.Options{
			Target: meddle.Refusing(sometimes(c.target, 1, creates("web"))),
			Suite:  slices.Repeat(meddle.Suite(t, create), 40),
		}))
		assert.Equal(t, c.want, r.Verdict, "%v\n%s", c, meddle.Text(t, r))
	}
}

// The bound on false alarms rests on two sums.
func TestTheChancesOfAFalseAlarmAddUp(t *testing.T) {
	assert.LessOrEqual(t, (targetFirst+baselineFirst)/2, 1.0)
	assert.LessOrEqual(t, bothAtOnce, 1.0)
	chance := 0.0
	for n := 1; n < 2000; n++ {
		chance += float64(len(spec.Rules())) / oddsForFinding(n)
	}
	assert.InEpsilon(t, falseAlarm, chance, 0.01)
	assert.Less(t, chance, falseAlarm)
}

// bySchedule has its fault only under one schedule in four.
func bySchedule(remainder uint64) search.Target {
	return underSeeds(func(seed uint64, _ bool) bool { return seed%4 == remainder })
}

func TestAnOldRaceThatMovesToOtherSchedulesIsNotNew(t *testing.T) {
	opts := against(bySchedule(1), search.Options{Target: bySchedule(0), Suite: meddle.Suite(t, create)})
	assert.Equal(t, report.Pass, Check(t.Context(), opts).Verdict)
	assert.Equal(t, report.Pass, Replay(t.Context(), opts, 1, nil).Verdict)
}

// underSeeds is a fault in making the service web, under the schedules that it picks.
func underSeeds(picks func(seed uint64, afterOther bool) bool) search.Target {
	var seed uint64
	var afterOther bool
	return meddle.Refusing(func(req spec.Request) bool {
		if req.Op == spec.OpReset {
			seed, afterOther = req.Cluster.Seed, false
		}
		afterOther = afterOther || creates("other")(req)
		return creates("web")(req) && picks(seed, afterOther)
	})
}

func TestARareRaceIsNotTakenForLuckIfItsScheduleRepeatsIt(t *testing.T) {
	rare := underSeeds(func(seed uint64, _ bool) bool { return seed%20 == 7 })
	r := Check(t.Context(), against(meddle.Refusing(), search.Options{Target: rare, Suite: meddle.Suite(t, "swarm init --seed 7\n"+create)}))
	assert.Equal(t, report.Fail, r.Verdict, meddle.Text(t, r))
}

func TestADifferenceIsNotShrunkToOneThatNeedsItsOwnSchedule(t *testing.T) {
	faulty := underSeeds(func(seed uint64, afterOther bool) bool { return afterOther || seed == 7 })
	suite := meddle.Suite(t, "swarm init --seed 7\nnetwork create spare\nservice create other\n"+create)
	r := Check(t.Context(), against(meddle.Refusing(), search.Options{Target: faulty, Suite: suite}))
	assert.Equal(t, []string{"service create other\n" + create}, scripts(r.Findings))
}

func TestStoppingAtAFindingSpendsNothingOnWhatIsMended(t *testing.T) {
	var runs atomic.Int64
	r := Check(t.Context(), against(meddle.Refusing(counting(&runs), removesService), search.Options{
		Target: meddle.Refusing(),
		Suite:  meddle.Suite(t, removal, rollback), StopAt: func(spec.RuleID) bool { return true },
	}))
	assert.Equal(t, report.Pass, r.Verdict, meddle.Text(t, r))
	assert.EqualValues(t, 1, runs.Load(), "only to see that it works")
}

func TestAFindingKeepsTheScheduleThatShowedIt(t *testing.T) {
	racy := meddle.Suite(t, "swarm init --seed 5\nnetwork create other\n"+create)
	for _, r := range []*report.Report{
		campaign.Check(t.Context(), search.Options{Target: bySchedule(1), Suite: racy}),
		Check(t.Context(), against(meddle.Refusing(), search.Options{Target: bySchedule(1), Suite: racy})),
	} {
		require.Len(t, r.Findings, 1, meddle.Text(t, r))
		assert.Regexp(t, `^swarm init --seed \d+\nservice create web\n$`, r.Findings[0].Script)
		assert.Equal(t, []int{10, 10}, []int{r.Findings[0].Reproduced, r.Findings[0].Replays})
	}

	r := search.Replay(t.Context(), search.Options{Target: bySchedule(1), Suite: meddle.Suite(t, create), Out: t.TempDir()}, 40, nil)
	require.Len(t, r.Findings, 1)
	assert.InDelta(t, 10, r.Findings[0].Reproduced, 7)
	saved, err := scenario.Load(r.Findings[0].Scenario)
	require.NoError(t, err)
	assert.EqualValues(t, 1, scenario.Seed.Get(saved.Settings)%4)
}

func TestMendingACrashDoesNotMakeWhatFollowedItNew(t *testing.T) {
	crashing := meddle.With(func(req spec.Request) (spec.Code, error) {
		if creates("fatal")(req) {
			return spec.Accepted, errors.New("out of luck")
		}
		if creates("old")(req) {
			return spec.Internal, nil
		}
		return spec.Accepted, nil
	})
	r := Check(t.Context(), against(crashing, search.Options{Target: meddle.Refusing(creates("old")), Suite: meddle.Suite(t, "service create fatal\nservice create old")}))
	assert.Equal(t, report.Pass, r.Verdict, meddle.Text(t, r))
	assert.Equal(t, []string{"service create fatal\n"}, scripts(r.Baseline.Mended))
}

func TestANewHangIsFound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hanging := meddle.With(func(req spec.Request) (spec.Code, error) {
			if removesService(req) {
				<-t.Context().Done()
			}
			return spec.Accepted, nil
		})
		r := Check(t.Context(), against(meddle.Refusing(), search.Options{Target: hanging, Suite: meddle.Suite(t, "network create other\n"+removal), Duration: time.Minute}))
		assert.Equal(t, []string{"service rm web\n"}, scripts(r.Findings), meddle.Text(t, r))
	})
}

func TestWhatTheBaselineCannotRunCountsAsNew(t *testing.T) {
	baseline := search.Trusted(func() spec.System {
		return meddle.Declaring{System: meddle.System{System: impl.New(), Meddle: func(req spec.Request) (spec.Code, error) {
			if creates("old")(req) {
				return spec.Internal, nil
			}
			return spec.Accepted, nil
		}}, Edit: func(h *spec.Hello) { h.Without = []spec.Feature{spec.FeatureRollback} }}
	})
	opts := against(baseline, search.Options{Target: meddle.Refusing(creates("old"), rollsBack), Suite: meddle.Suite(t, rollback)})
	for _, r := range []*report.Report{Check(t.Context(), opts), Replay(t.Context(), opts, 1, nil)} {
		assert.Equal(t, report.Fail, r.Verdict)
		assert.Contains(t, meddle.Text(t, r), "Counted as new, since the baseline is without rollback.")
	}

	// Unless the part that it cannot run has nothing to do with it.
	opts.Target, opts.Suite = meddle.Refusing(creates("old")), meddle.Suite(t, rollback+"service create old")
	r := Check(t.Context(), opts)
	assert.Equal(t, report.Pass, r.Verdict, meddle.Text(t, r))
}

func TestABaselineThatCannotBeDrivenIsNoPass(t *testing.T) {
	for want, baseline := range map[string]search.Target{
		"the baseline: no such program":        func(context.Context, time.Duration) (spec.System, error) { return nil, errors.New("no such program") },
		"the baseline cannot set up a cluster": meddle.DyingAtReset(),
		"the baseline gave a malformed reply": search.Trusted(func() spec.System {
			return meddle.Declaring{System: impl.New(), Edit: func(h *spec.Hello) { h.Protocol++ }}
		}),
	} {
		opts := against(baseline, search.Options{Target: meddle.Refusing(), Suite: meddle.Suite(t, create)})
		for _, r := range []*report.Report{Check(t.Context(), opts), Replay(t.Context(), opts, 1, nil)} {
			assert.Equal(t, report.Inconclusive, r.Verdict)
			assert.Contains(t, meddle.Text(t, r), want)
		}
	}
}

func TestADifferenceWithNoTimeToConfirmItIsNoPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := meddle.Refusing(creates("web"), func(req spec.Request) bool {
			if req.Op == spec.OpReset {
				time.Sleep(time.Second)
			}
			return false
		})
		r := Check(t.Context(), against(meddle.Refusing(), search.Options{Target: slow, Suite: meddle.Suite(t, create), Duration: 4 * time.Second}))
		assert.Equal(t, report.Inconclusive, r.Verdict, meddle.Text(t, r))
	})
}

func TestAnOldHangCostsLittleTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hanging := meddle.With(func(req spec.Request) (spec.Code, error) {
			if removesService(req) {
				<-t.Context().Done()
			}
			return spec.Accepted, nil
		})
		start := time.Now()
		r := Check(t.Context(), against(hanging, search.Options{Target: hanging, Suite: slices.Repeat(meddle.Suite(t, create), 20), Runs: 30, Clients: 1, Areas: spec.Areas()}))
		assert.Equal(t, report.Pass, r.Verdict, meddle.Text(t, r))
		require.GreaterOrEqual(t, r.Rule(spec.RuleSystemAlive).Old, 2)
		assert.Less(t, time.Since(start), 2*stdio.DefaultTimeout)
	})
}
