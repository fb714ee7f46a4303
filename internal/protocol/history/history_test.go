package history_test

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/protocol/history"
	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/spec"
)

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// sample is a stored history. It must load for good: never edit it.
func sample(t *testing.T) string {
	t.Helper()
	return contentOf(t, "testdata/v1.jsonl")
}

func read(text string) ([]spec.Event, *history.Reader) {
	r := history.NewReader(strings.NewReader(text))
	return slices.Collect(r.Events()), r
}

func TestTheStoredSampleLoadsAndIsWrittenBackAsItWas(t *testing.T) {
	events, r := read(sample(t))
	require.NoError(t, r.Err())
	assert.False(t, r.Truncated())

	path := filepath.Join(t.TempDir(), "again.jsonl")
	require.NoError(t, history.Save(path, events))
	assert.Equal(t, sample(t), contentOf(t, path))
}

func TestAHistoryAsEditorsSaveItReadsTheSame(t *testing.T) {
	want, _ := read(sample(t))
	got, r := read("\uFEFF" + strings.TrimSpace(strings.ReplaceAll(sample(t), "\n", " \r\n\r\n")))
	require.NoError(t, r.Err())
	assert.False(t, r.Truncated())
	assert.Equal(t, want, got)
}

func TestAHistoryCutAnywhereIsReadAsFarAsItGoes(t *testing.T) {
	text := strings.TrimSpace(sample(t))
	all, _ := read(text)
	for cut := strings.Index(text, "\n"); cut < len(text); cut++ {
		events, r := read(text[:cut])
		require.NoError(t, r.Err(), "cut at byte %d", cut)
		require.True(t, r.Truncated())
		require.Len(t, events, min(len(all), strings.Count(text[:cut+1], "\n")-1))
	}
}

func TestACorruptHistoryNamesTheLine(t *testing.T) {
	for _, tc := range []struct{ old, replacement, want string }{
		{`"version":1}`, `"version":2,"zipped":true}`, "line 1: the history has version 2"},
		{`"format":"swarmspec-history"`, `"name":"notes"`, "line 1: not a history"},
		{`"protocol":1`, `"protocol":3`, "line 2: protocol version 3"},
		{`{"reply":{"id":1}}`, `{"reply":{"id":1`, "line 4: the JSON object is cut short"},
		{`{"reply":{"id":1}}`, "\x1b[2J", `line 4: not a JSON object: \x1b[2J`},
		{`{"reply":{"id":1}}`, `{}`, "line 4: an event has exactly one field"},
		{`{"reply":{"id":1}}`, `{"hello":{"protocol":1}}`, "line 4: a history has one hello"},
		{`{"reply":{"id":1}}`, `{"reply":{"id":8}}`, "line 4: a reply to request 8, which is not in flight"},
		{`"id":3,"op":"get"`, `"id":2,"op":"get"`, "line 6: request 2 is already in flight"},
		{`"id":3,"op":"get"`, `"id":3,"op":"fetch"`, `line 6: unknown op "fetch"`},
		{`,"code":"not-found"`, ``, "line 7: the reply has an error and no code"},
		{`,"code":"not-found","error":"no such service"`, ``, "line 7: an accepted get has one object"},
		{`"revision":1,"cause"`, `"cause"`, "line 8: the commit has no revision"},
		{`"settled"`, `"calm"`, `line 14: unknown barrier "calm"`},
		{"{\"barrier\":\"settled\"}\n", ``, "line 16: the history was saved with 15 events and now has 14"},
		{`{"end":15}`, "{\"end\":15}\nmore", "line 18: text follows the end"},
		{"{\"end\":15}\n", `oops`, "line 17: not a JSON object"},
		{sample(t), ``, "line 1: not a history: the file is empty"},
	} {
		_, r := read(strings.Replace(sample(t), tc.old, tc.replacement, 1))
		var corrupt *history.Error
		require.ErrorAs(t, r.Err(), &corrupt, tc.want)
		assert.Contains(t, corrupt.Error(), tc.want)
		assert.False(t, r.Truncated())
	}
}

func TestALinePastTheLimitIsRefused(t *testing.T) {
	_, r := read(strings.Repeat("x", wire.MaxLine+1))
	assert.ErrorContains(t, r.Err(), "line 1: the line is longer than 64 MiB")
}

func TestAFailedReadIsNoTruncation(t *testing.T) {
	r := history.NewReader(io.MultiReader(strings.NewReader(sample(t)[:200]), iotest.ErrReader(os.ErrPermission)))
	assert.Len(t, slices.Collect(r.Events()), 1)
	require.ErrorIs(t, r.Err(), os.ErrPermission)
	assert.False(t, r.Truncated())
}

func TestTheManualsExampleLoads(t *testing.T) {
	_, rest, _ := strings.Cut(contentOf(t, "../../../docs/histories.md"), "```json")
	example, _, _ := strings.Cut(rest, "```")
	events, r := read(example)
	require.NoError(t, r.Err())
	assert.False(t, r.Truncated())
	assert.NotEmpty(t, events)
}
