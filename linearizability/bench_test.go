package linearizability_test

import (
	"fmt"
	"io"
	"iter"
	"runtime/metrics"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/protocol/history"
	"github.com/swarmspec/swarmspec/linearizability"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// endingStale adds a list that shows the first service, long since removed.
func endingStale(events iter.Seq[spec.Event]) iter.Seq[spec.Event] {
	return func(yield func(spec.Event) bool) {
		var first []spec.Object
		for e := range events {
			if first == nil && e.Commit != nil && e.Commit.Changes[0].Service != nil {
				first = []spec.Object{e.Commit.Changes[0].Object}
			}
			if !yield(e) {
				return
			}
		}
		_ = yield(spec.Event{Call: &spec.Request{ID: 1 << 40, Op: spec.OpList, Kind: spec.KindService}}) &&
			yield(spec.Event{Reply: &spec.Reply{ID: 1 << 40, Objects: first}})
	}
}

// reportMemory fails a benchmark if the process has ever held more than a
// limit. Go keeps the address space that it takes, so this is an upper bound.
func reportMemory(b *testing.B, limitMiB float64) {
	b.Helper()
	sample := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	metrics.Read(sample)
	peak := float64(sample[0].Value.Uint64()) / (1 << 20)
	b.ReportMetric(peak, "peak-MiB")
	require.Less(b, peak, limitMiB)
}

// BenchmarkLog includes making the history, which is never held whole.
func BenchmarkLog(b *testing.B) {
	for _, want := range []linearizability.Outcome{linearizability.Linearizable, linearizability.Illegal} {
		for _, calls := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("%s/%d", want, calls), func(b *testing.B) {
				events := simulation{clients: 32, calls: calls, background: 5, lost: 1}.events()
				if want == linearizability.Illegal {
					events = endingStale(events)
				}
				for b.Loop() {
					c := linearizability.NewChecker(linearizability.Options{})
					for e := range events {
						c.Add(e)
					}
					got := c.Finish(b.Context())
					require.Equal(b, want, got.Outcome, got.Reason)
					require.Greater(b, got.Calls, calls*9/10)
				}
				reportMemory(b, 300)
			})
		}
	}
}

// BenchmarkVerify includes making the history, a million commits on three services.
func BenchmarkVerify(b *testing.B) {
	for b.Loop() {
		verifyCommits(b, 1_000_000)
	}
	reportMemory(b, 256)
}

// CI runs no benchmarks, so it would not notice this history turning illegal.
func TestBenchmarkHistoryVerifies(t *testing.T) { verifyCommits(t, 1000) }

// verifyCommits does what swarmspec verify does, to a history that comes through a pipe.
func verifyCommits(tb testing.TB, commits spec.Revision) {
	tb.Helper()
	in, out := io.Pipe()
	defer in.Close()
	go func() { out.CloseWithError(writeCommits(out, commits)) }()
	r := history.NewReader(in)
	state, order := model.New(), linearizability.NewChecker(linearizability.Options{})
	for e := range r.Events() {
		var verdict model.Verdict
		if state, verdict = model.Step(state, e); len(verdict.Violations) > 0 {
			tb.Fatal(verdict.Violations)
		}
		order.Add(e)
	}
	require.NoError(tb, r.Err())
	require.GreaterOrEqual(tb, state.Cluster().Revision(), commits)
	require.Equal(tb, linearizability.Linearizable, order.Finish(tb.Context()).Outcome)
}

// writeCommits creates, updates and removes services, with no barrier at which
// the judge could forget them.
func writeCommits(out io.Writer, commits spec.Revision) error {
	w, s := history.NewWriter(out), newScript()
	reset := s.call(spec.Request{Op: spec.OpReset, Cluster: &spec.ClusterConfig{HistoryLimit: 5, Concurrent: true}})
	s.accept(reset)
	var live [3]*spec.Service
	for i := 0; s.revision < commits; i++ {
		name, old := fmt.Sprint("web", i%3), live[i%3]
		switch {
		case old == nil:
			live[i%3] = s.do(s.create(service(name, "one")), nil)
		case i%100 == 0:
			live[i%3] = s.do(s.remove(old), old)
		case i%10 == 0:
			live[i%3] = s.do(s.update(old, service(name, fmt.Sprint("image", i))), old)
		default:
			live[i%3] = s.background(*old)
		}
		for _, e := range s.events {
			if err := w.Write(e); err != nil {
				return err
			}
		}
		s.events = s.events[:0]
	}
	return w.Close()
}

func BenchmarkSearch(b *testing.B) {
	legal := simulation{clients: 8, calls: 200, background: 5, lost: 2}.events()
	for want, events := range map[linearizability.Outcome][]spec.Event{
		linearizability.Linearizable: slices.Collect(legal),
		linearizability.Illegal:      slices.Collect(endingStale(legal)),
	} {
		b.Run(string(want), func(b *testing.B) {
			for b.Loop() {
				got := linearizability.Check(b.Context(), events, linearizability.Options{IgnoreLog: true})
				require.Equal(b, want, got.Outcome, got.Reason)
			}
		})
	}
}
