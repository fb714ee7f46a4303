package linearizability_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/linearizability"
	"github.com/swarmspec/swarmspec/spec"
)

// drawing is the data in porcupine's page.
type drawing struct {
	Partitions []struct {
		History               []struct{ Description string }
		PartialLinearizations [][]struct{ StateDescription string }
	}
	Annotations []struct{ Description, Details string }
}

func requirePageShowsAFault(t *testing.T, r linearizability.Result) drawing {
	t.Helper()
	var page strings.Builder
	require.NoError(t, r.WritePage(&page))
	var d drawing
	require.NoError(t, json.Unmarshal([]byte(regexp.MustCompile(`(?m)\{"Partitions":.*\}`).FindString(page.String())), &d))
	for _, order := range d.Partitions[0].PartialLinearizations {
		require.Less(t, len(order), len(d.Partitions[0].History), "porcupine found an order for the page")
	}
	return d
}

func TestThePageShowsAWindowWithItsBackgroundCommits(t *testing.T) {
	s := newScript()
	first := s.web()
	web := first
	for range 1000 {
		web = s.background(*web)
		s.accept(s.get(web), web)
	}
	s.accept(s.get(web), first)
	for check, opts := range bothChecks {
		got := linearizability.Check(t.Context(), s.events, opts)
		require.Equal(t, linearizability.Illegal, got.Outcome, check)
		assert.Equal(t, s.calls, got.Requests[0])
		d := requirePageShowsAFault(t, got)
		assert.Less(t, len(d.Partitions[0].History), 40)
		assert.Contains(t, d.Annotations, struct{ Description, Details string }{"commit 1000", "writes web v1000; deletes none"})
	}
}

func TestNamesStayText(t *testing.T) {
	const name = "<img src=x>\x1b[2J"
	s := newScript()
	create := s.call(spec.Request{Op: spec.OpCreate, Kind: spec.KindVolume, Volume: &spec.VolumeSpec{Name: name, Driver: "d"}})
	volume := spec.Object{Volume: &spec.Volume{ID: "v", Version: 1, Spec: *create.Volume}}
	s.log(create.ID, spec.Change{Object: volume})
	s.events = append(s.events, spec.Event{Reply: &spec.Reply{ID: create.ID, Revision: 1, Objects: []spec.Object{volume}}})
	s.accept(s.call(spec.Request{Op: spec.OpList, Kind: spec.KindVolume}))
	for _, opts := range bothChecks {
		got := linearizability.Check(t.Context(), s.events, opts)
		assert.Contains(t, got.Reason, `it leaves out volume <img src=x>\x1b[2J`)
		assert.NotContains(t, got.Reason, "\x1b")
		states := ""
		for _, step := range slices.Concat(requirePageShowsAFault(t, got).Partitions[0].PartialLinearizations...) {
			states += step.StateDescription
		}
		assert.Contains(t, states, "&lt;img src=x&gt;")
		assert.NotContains(t, states, "<img")
	}
}

func TestASearchThatCannotFinishIsInconclusive(t *testing.T) {
	events := slices.Collect(simulation{clients: 8, calls: 200}.events())
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for reason, got := range map[string]linearizability.Result{
		"was interrupted":           linearizability.Check(cancelled, events, linearizability.Options{IgnoreLog: true}),
		"too many calls":            linearizability.Check(t.Context(), events, linearizability.Options{IgnoreLog: true, Budget: 100}),
		"needs more than 210 steps": linearizability.Check(t.Context(), events, linearizability.Options{IgnoreLog: true, Budget: 210}),
		"has no hello":              linearizability.Check(t.Context(), events[1:], linearizability.Options{}),
	} {
		assert.Equal(t, linearizability.Inconclusive, got.Outcome)
		assert.Contains(t, got.Reason, reason)
		assert.Error(t, got.WritePage(io.Discard))
	}
}

func opinions(r linearizability.Result) string {
	return fmt.Sprintf("search %s, log %s: %s", r.Search, r.Log, r.Outcome)
}

func TestTheLogDecidesWhatTheSearchCannotAfford(t *testing.T) {
	legal, poor := simulation{clients: 8, calls: 200}.events(), linearizability.Options{Budget: 210}
	got := linearizability.Check(t.Context(), slices.Collect(legal), poor)
	assert.Equal(t, "search inconclusive, log linearizable: linearizable", opinions(got))

	got = linearizability.Check(t.Context(), slices.Collect(endingStale(legal)), poor)
	assert.Equal(t, "search inconclusive, log illegal: illegal", opinions(got))
	requirePageShowsAFault(t, got)
}

func TestTheLogConvictsOfWhatNoClientSaw(t *testing.T) {
	s := newScript()
	web := s.web()
	s.do(s.update(web, service("web", "two")), web)
	s.background(*web)
	got := linearizability.Check(t.Context(), s.events, linearizability.Options{})
	assert.Equal(t, "search linearizable, log illegal: illegal", opinions(got))
	assert.False(t, got.Disputed())
	assert.Contains(t, got.Reason, "Only the log shows this.")
}

func TestADisagreementAccusesNobody(t *testing.T) {
	// The search knows that a version never falls. The log check leaves that to api.version.
	s := newScript()
	web := s.web()
	s.accept(s.get(web), s.background(*web))
	s.log(0, spec.Change{Object: spec.Object{Service: web}})
	s.accept(s.get(web), web)

	got := linearizability.Check(t.Context(), s.events, linearizability.Options{})
	assert.Equal(t, "search illegal, log linearizable: inconclusive", opinions(got))
	assert.True(t, got.Disputed())
	assert.Contains(t, got.Reason, "a bug in swarmspec")
	assert.Contains(t, got.Reason, "request 3 (get service web: version 1) cannot follow")
	assert.Empty(t, got.Requests)
}

func TestALogWithAGapLeavesTheVerdictToTheSearch(t *testing.T) {
	s := newScript()
	web := s.web()
	s.revision++
	s.accept(s.get(web), s.background(*web))
	got := linearizability.Check(t.Context(), s.events, linearizability.Options{})
	assert.Equal(t, "search linearizable, log inconclusive: linearizable", opinions(got))

	got = linearizability.Check(t.Context(), s.events, linearizability.Options{Budget: 1})
	assert.Equal(t, "search inconclusive, log inconclusive: inconclusive", opinions(got))
	assert.Contains(t, got.Reason, ", and the log goes from revision 1 to 3")

	s.accept(s.get(web), web)
	got = linearizability.Check(t.Context(), s.events, linearizability.Options{})
	assert.Equal(t, "search illegal, log inconclusive: illegal", opinions(got))
}

func TestACallThatOutlastsWhatIsKeptIsNotAccused(t *testing.T) {
	for commits, want := range map[int]linearizability.Outcome{5000: linearizability.Linearizable, 10_000: linearizability.Inconclusive} {
		s := newScript()
		web := s.web()
		slow := s.get(web)
		for range commits {
			s.background(*web)
		}
		s.accept(slow, web)
		assert.Equal(t, want, linearizability.Check(t.Context(), s.events, linearizability.Options{}).Log)
	}
}

func TestAReplyPastTheEndOfTheLogIsLeftToTheSearch(t *testing.T) {
	s := newScript()
	s.web()
	s.events = slices.DeleteFunc(s.events, func(e spec.Event) bool { return e.Commit != nil })
	got := linearizability.Check(t.Context(), s.events, linearizability.Options{})
	assert.Equal(t, "search linearizable, log inconclusive: linearizable", opinions(got))
}
