package fuzz

import (
	"bytes"
	"flag"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/protocol/history"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario/generate"
	"github.com/swarmspec/swarmspec/linearizability"
	"github.com/swarmspec/swarmspec/spec"
)

var histories = flag.Uint64("histories", 40, "how many concurrent histories to check")

// The goroutines' schedule differs each time, but every schedule must pass.
func TestConcurrentHistoriesPassBothChecks(t *testing.T) {
	system, hello := reference(t)
	seen := map[string]int{}
	for seed := range *histories {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			moves := generate.New(generate.Seeded(seed), generate.Options{Hello: hello, Clients: 8})
			result, err := run.Generated(t.Context(), system, hello, moves, run.Options{})
			defer keepIfFailed(t, result.Events)
			requireConforms(t, result, err)
			require.NotNil(t, result.Order)
			require.Equal(t, linearizability.Linearizable, result.Order.Outcome, result.Order.Reason)
			seen["searches found "+string(result.Order.Search)]++
			seen["histories"]++
			seen["calls"] += result.Order.Calls
			countFaults(seen, result.Events)
		})
	}
	t.Log(seen)
	assert.Greater(t, 10*seen["searches found linearizable"], 8*seen["histories"], "most searches must end within their budget")
	for _, what := range []string{"leader changes", "lost replies", "failed commits"} {
		assert.Positive(t, seen[what], what)
	}
}

// keepIfFailed saves a history, since its scenario may not fail again.
func keepIfFailed(t *testing.T, events []spec.Event) {
	t.Helper()
	if t.Failed() {
		require.NoError(t, history.Save(filepath.Join(t.ArtifactDir(), "history.jsonl"), events))
		t.Log("go test -artifacts keeps the history")
	}
}

func countFaults(seen map[string]int, events []spec.Event) {
	writes := map[spec.RequestID]bool{}
	for _, e := range events {
		switch {
		case e.Call != nil && e.Call.Op == spec.OpStop:
			seen["leader changes"]++
		case e.Call != nil && e.Call.Op == spec.OpDisconnect:
			seen["dropped streams"]++
		case e.Call != nil && (e.Call.Op == spec.OpCreate || e.Call.Op == spec.OpUpdate || e.Call.Op == spec.OpRemove):
			writes[e.Call.ID] = true
		case e.Reply != nil:
			delete(writes, e.Reply.ID)
		case e.Commit != nil && e.Commit.Failed:
			seen["failed commits"]++
		}
	}
	seen["lost replies"] += len(writes)
}

func saved(t tester, events []spec.Event) []byte {
	t.Helper()
	var file bytes.Buffer
	w := history.NewWriter(&file)
	for _, e := range events {
		require.NoError(t, w.Write(e))
	}
	require.NoError(t, w.Close())
	return file.Bytes()
}
