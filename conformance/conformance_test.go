package conformance_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/conformance"
	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// unreachable counts how many of its kind are open.
type unreachable struct{ open *atomic.Int64 }

func (unreachable) Call(context.Context, spec.Request) (spec.Reply, error) {
	return spec.Reply{}, errors.New("connection refused")
}

func (u unreachable) Close() error {
	u.open.Add(-1)
	return nil
}

func TestASystemThatCannotBeReachedIsInconclusiveAndClosed(t *testing.T) {
	var open atomic.Int64
	err := conformance.Check(t.Context(), func() unreachable {
		open.Add(1)
		return unreachable{&open}
	}, conformance.Options{})
	require.ErrorIs(t, err, conformance.ErrInconclusive)
	assert.ErrorContains(t, err, "connection refused")
	assert.Zero(t, open.Load())
}

func TestACancelledCheckIsNoPass(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, conformance.Check(ctx, impl.New, conformance.Options{}), conformance.ErrInconclusive)
}

func TestBadOptionsAreRefused(t *testing.T) {
	assert.ErrorContains(t, conformance.Check(t.Context(), impl.New, conformance.Options{Known: "\nrule nice: x"}),
		`Options.Known:2: unknown rule "nice"`)
	assert.ErrorContains(t, conformance.Check(t.Context(), impl.New, conformance.Options{Workers: -1}),
		"Options.Workers is negative")
	assert.ErrorContains(t, conformance.Check(t.Context(), impl.New, conformance.Options{Timeout: -1}),
		"Options.Timeout is negative")
	assert.ErrorContains(t, conformance.Check[spec.System](t.Context(), nil, conformance.Options{}), "newSystem is nil")
}

// Users keep such files, so these samples are never edited, only added to.
func TestFilesOfEarlierVersionsStillLoad(t *testing.T) {
	s, err := scenario.Load("testdata/v1.swarm")
	require.NoError(t, err)
	assert.NotEmpty(t, s.Steps)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, path := range []string{"testdata/v1.known", "testdata/v1-names.known"} {
		list, err := os.ReadFile(path)
		require.NoError(t, err)
		// A list that did not load would be reported before the check began.
		assert.ErrorIs(t, conformance.Check(ctx, impl.New, conformance.Options{Known: string(list)}),
			conformance.ErrInconclusive, path)
	}
}

func TestRunTakesFilesAndFolders(t *testing.T) {
	dir := t.TempDir()
	require.ErrorContains(t, conformance.Run(t.Context(), impl.New, conformance.Options{}, dir), "has no .swarm file")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "Back.swarm"),
		[]byte("service create web\nservice scale web=2\nservice rollback web\n"), 0o666))

	assert.NoError(t, conformance.Run(t.Context(), impl.New, conformance.Options{}, dir, "testdata/v1.swarm"))
	assert.ErrorIs(t, conformance.Run(t.Context(), newNoRollback, conformance.Options{}, dir), conformance.ErrViolation)
	assert.NoError(t, conformance.Run(t.Context(), newNoRollback, conformance.Options{Known: "scenario Back: later"}, dir))
	assert.ErrorIs(t, conformance.Run(t.Context(), impl.New, conformance.Options{}, "missing.swarm"), os.ErrNotExist)
}

func TestCompareFailsForWhatIsNew(t *testing.T) {
	err := conformance.Compare(t.Context(), newNoRollback, impl.New, conformance.Options{Runs: -1})
	require.ErrorIs(t, err, conformance.ErrViolation)
	assert.ErrorContains(t, err, "and the baseline in 0 of")
}
