package fuzz

import (
	"context"
	"flag"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/spec"
)

// TestMain makes rapid repeatable and quick.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"seed": "1", "checks": "200", "steps": "20", "nofailfile": "true"} {
		setRapid(name, value)
	}
	os.Exit(m.Run())
}

// setRapid sets one of rapid's flags, unless its environment variable does.
func setRapid(name, value string) (undo func()) {
	setting := flag.Lookup("rapid." + name).Value
	old := setting.String()
	if os.Getenv("RAPID_"+strings.ToUpper(name)) == "" {
		_ = setting.Set(value)
	}
	return func() { _ = setting.Set(old) }
}

// tester is what the tests of package testing and of rapid have in common.
type tester interface {
	require.TestingT
	Helper()
	Context() context.Context
	Cleanup(func())
	Logf(format string, args ...any)
	Fatal(args ...any)
}

func reference(t tester) (spec.System, spec.Hello) {
	t.Helper()
	system := impl.New()
	t.Cleanup(func() { _ = system.Close() })
	hello, err := run.Hello(t.Context(), system)
	require.NoError(t, err)
	return system, hello
}

// requireConforms logs the scenario and its violations, and fails with the first rule's ID.
func requireConforms(t tester, result run.Result, err error) {
	t.Helper()
	require.NoError(t, err)
	if len(result.Violations) == 0 {
		return
	}
	t.Logf("the scenario:\n\n%s", result.Scenario)
	for _, v := range result.Violations {
		t.Logf("step %d breaks %s: %s", v.Step+1, v.Rule, v.Detail)
	}
	if result.Crash != nil {
		t.Logf("%s", result.Crash.Stderr)
	}
	t.Fatal(result.Violations[0].Rule)
}

// addNoise starts a fuzz target off with inputs long enough to be whole runs.
func addNoise(f *testing.F, inputs, size int) {
	f.Helper()
	source := rand.NewChaCha8([32]byte{})
	for range inputs {
		data := make([]byte, size)
		_, _ = source.Read(data)
		f.Add(data)
	}
}
