package fuzz

import (
	"flag"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/scenario/sweep"
	"github.com/swarmspec/swarmspec/spec"
)

var allSchedules = flag.Bool("schedules", false, "explore the whole scope, and not a slice of it")

// subjects are those of the sweep that are explored. The sweep has each in a
// replicated and in a global service, and lets each of its events befall that.
var subjects = map[string]string{
	"service create web --publish 80":       "ports/publish",
	"service update web --publish-rm 80":    "ports/unpublish",
	"service create web --network front":    "vips/join",
	"service update web --network-rm front": "vips/leave",
	"service create web":                    "slots/create",
	"service scale web=0":                   "slots/empty",
	"service create web --secret key":       "assignments/give",
	"service update web --secret-rm key":    "assignments/withdraw",
}

// departuresFor says how far a case is explored, by the turns of its default
// schedule. Each further departure multiplies the schedules by ten or more.
func departuresFor(turns int) int {
	switch {
	case turns <= 25:
		return 3
	case turns <= 40:
		return 2
	}
	return 1
}

// The slice is one departure, in every fourth case, unless that is a long one.
const sliceOneIn = 4

func TestEverySchedule(t *testing.T) {
	_, hello := reference(t)
	// A schedule makes much garbage and keeps nothing, so collect it less often.
	usual := debug.SetGCPercent(1000)
	t.Cleanup(func() { debug.SetGCPercent(usual) })

	var total atomic.Int64
	t.Cleanup(func() { t.Logf("%d schedules in all", total.Load()) })
	for i, sc := range smallCases(t) {
		newWorld := func(t *testing.T) world { return newStepwise(t, hello, sc) }
		departures := departuresFor(turnsOf(newWorld(t)))
		switch {
		case *allSchedules:
		case i%sliceOneIn == 0 && departures > 1:
			departures = 1
		default:
			continue
		}
		t.Run(sc.Name, func(t *testing.T) {
			t.Parallel()
			judged := explore(func() world { return newWorld(t) }, departures)
			t.Logf("%d schedules with at most %d departures", judged, departures)
			total.Add(int64(judged))
		})
	}
}

// A count of schedules means something only if they differ, and a failure is of
// use only if its scenario repeats it.
func TestSchedulesDifferAndCanBeReplayed(t *testing.T) {
	system, hello := reference(t)
	sc := scenario.Scenario{Steps: stepsOf(t, "service create web --replicas 1 --publish 80\nservice rm web")}
	sc.Settings = scenario.Args{scenario.Nodes.Is(1)}
	texts, logs := map[string]bool{}, map[string]bool{}
	judged := explore(func() world {
		w := newStepwise(t, hello, sc)
		w.judged = func(result run.Result) {
			text := result.Scenario.String()
			texts[text], logs[logOf(t, result)] = true, true

			parsed, err := scenario.Parse("schedule", []byte(text))
			require.NoError(t, err)
			again, err := run.Scenario(t.Context(), system, hello, parsed, run.Options{})
			require.NoError(t, err)
			require.Equal(t, logOf(t, result), logOf(t, again), text)
		}
		return w
	}, 1)
	t.Logf("%d schedules, %d logs", judged, len(logs))
	require.Len(t, texts, judged)
	require.Greater(t, len(logs), judged/2)
}

// logOf has a run's commits and messages.
func logOf(t tester, result run.Result) string {
	other := func(e spec.Event) bool { return e.Commit == nil && e.Message == nil }
	return string(saved(t, slices.DeleteFunc(result.Events, other)))
}

func turnsOf(w world) (turns int) {
	for w.takeDefault() {
		turns++
	}
	return turns
}

// smallCases lists the sweep's cases for the subjects. Those in which the leader
// changes are left out, since the exploration changes it at every turn.
func smallCases(t *testing.T) (cases []scenario.Scenario) {
	t.Helper()
	system, hello := reference(t)
	hello.Areas = slices.DeleteFunc(hello.Areas, func(area spec.Area) bool {
		return area == spec.AreaPlacement || area == spec.AreaJobs || area == spec.AreaMounts
	})
	survey := sweep.NewSurvey(hello, 1)
	_, err := run.Generated(t.Context(), system, hello, survey, run.Options{})
	require.NoError(t, err)

	found := map[string]bool{}
	for _, c := range survey.Cases() {
		factors := c.Factors()
		name, wanted := subjects[factors[sweep.Value]]
		if wanted && factors[sweep.Event] != "leader change" {
			sc := c.Scenario()
			sc.Name = fmt.Sprintf("%s/%s/%s", name, factors[sweep.Mode], factors[sweep.Event])
			cases, found[name] = append(cases, sc), true
		}
	}
	require.Len(t, found, len(subjects), "the sweep has lost a subject")
	return cases
}
