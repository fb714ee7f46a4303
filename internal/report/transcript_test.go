package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// transcribed is what is shown of each step, and of the probes after them.
func transcribed(t *testing.T, text string) []string {
	t.Helper()
	system := impl.New()
	defer system.Close()
	hello, err := run.Hello(t.Context(), system)
	require.NoError(t, err)
	s, err := scenario.Parse("test", []byte(text))
	require.NoError(t, err)
	var shown strings.Builder
	_, err = run.Scenario(t.Context(), system, hello, s, run.Options{Observe: Transcript{}.Follow(&shown, s)})
	require.NoError(t, err)
	return strings.Split(shown.String(), "\n$ ")[2:]
}

func TestAStepShowsOnlyWhatItChanged(t *testing.T) {
	steps := transcribed(t, `
		network create small --subnet 10.1.0.0/29
		service create web --network small --replicas 5
		service create api
		service rm web`)
	assert.Contains(t, steps[1], "is new: network small has 0 of 5 addresses free")
	assert.Regexp(t, `api +1/1`, steps[2])
	assert.NotContains(t, steps[2], "web")
	assert.Regexp(t, `web +\(removed\)`, steps[3])
	assert.NotContains(t, steps[4], "refused")
}

func TestAListShowsItsRows(t *testing.T) {
	steps := transcribed(t, "service create web\nservice create api\nservice ps web\nservice ls\nsettle")
	assert.Regexp(t, `web.1 .* running`, steps[2])
	assert.NotContains(t, steps[2], "api")
	assert.Regexp(t, `(?s)api +1/1.*web +1/1`, steps[3])
	assert.NotContains(t, steps[4], "web")
}

func TestARunOfNothingButRefusalsSaysSo(t *testing.T) {
	assert.Contains(t, transcribed(t, "service rm web")[1], "every write was refused")
}

func TestLogLinesStandAmongTheCommits(t *testing.T) {
	events := []spec.Event{
		{Commit: &spec.Commit{Revision: 1}},
		{Log: &spec.LogLine{Level: "error", Text: "no <port>\x1b[2J"}},
		{Commit: &spec.Commit{Revision: 2}},
	}
	for transcript, want := range map[Transcript]bool{{Logs: true}: true, {Commits: true}: false} {
		var shown strings.Builder
		transcript.Follow(&shown, scenario.Scenario{})(run.Progress{Step: scenario.Step{Verb: scenario.Settle}, Events: events})
		assert.Equal(t, want, strings.Contains(shown.String(), "background\n    log error: no <port>\\x1b[2J\n    commit 2"),
			shown.String())
	}

	r := New(false)
	r.Findings = []Finding{{Rule: spec.RulePortsUnique, Timeline: Timeline(slices.Values(events), model.Violation{Revision: 2})}}
	var page strings.Builder
	require.NoError(t, r.WriteHTML(&page))
	assert.Regexp(t, `(?s)commit 1.*log error: no &lt;port&gt;.*commit 2`, page.String())
}
