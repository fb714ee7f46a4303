//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario/generate"
	"github.com/swarmspec/swarmspec/model"
)

func cpuTime(b *testing.B, who int) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(who, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkCheck makes the same random runs on each target. Set -cpu for the
// number of workers, and SWARMSPEC_TARGET to the path of a further target.
func BenchmarkCheck(b *testing.B) {
	for _, target := range []struct {
		name    string
		command []string
	}{
		{"in-process", nil},
		{"stdio", []string{"--", "swarmspec", "serve"}},
		{"target", []string{"--", os.Getenv("SWARMSPEC_TARGET")}},
	} {
		b.Run(target.name, func(b *testing.B) {
			if len(target.command) == 2 && target.command[1] == "" {
				b.Skip("SWARMSPEC_TARGET is not set")
			}
			own, children := cpuTime(b, syscall.RUSAGE_SELF), cpuTime(b, syscall.RUSAGE_CHILDREN)
			steps := 0.0
			for b.Loop() {
				var out bytes.Buffer
				cmd := checkCommand()
				cmd.SilenceErrors, cmd.SilenceUsage = true, true
				cmd.SetOut(&out)
				// Waiting for a rule that holds keeps the others' findings from
				// being shrunk, which would count against a faulty target.
				cmd.SetArgs(append([]string{
					"--suite=false", "--runs=300", "--stop-at=ports.range", "--json", "--out", b.TempDir(),
				}, target.command...))
				require.ErrorAs(b, cmd.Execute(), new(status))
				var r report.Report
				require.NoError(b, json.Unmarshal(out.Bytes(), &r))
				require.Equal(b, 300, r.Runs)
				steps += float64(r.Steps)
			}
			own, children = cpuTime(b, syscall.RUSAGE_SELF)-own, cpuTime(b, syscall.RUSAGE_CHILDREN)-children
			b.ReportMetric(steps/b.Elapsed().Seconds(), "steps/s")
			b.ReportMetric(steps/(own+children).Seconds(), "steps/cpu-s")
			b.ReportMetric(100*own.Seconds()/(own+children).Seconds(), "%tester")
		})
	}
}

// BenchmarkJudge gives the model's share of in-process runs, by judging each
// history a second time.
func BenchmarkJudge(b *testing.B) {
	defer runtime.KeepAlive(ballast(1))
	system := impl.New()
	defer system.Close()
	hello, err := run.Hello(b.Context(), system)
	require.NoError(b, err)
	var whole, judging time.Duration
	var seed, events uint64
	for b.Loop() {
		seed++
		start := cpuTime(b, syscall.RUSAGE_SELF)
		source := generate.New(generate.Seeded(seed), generate.Options{Hello: hello, Clients: 1})
		result, err := run.Generated(b.Context(), system, hello, source, run.Options{})
		require.NoError(b, err)
		ran := cpuTime(b, syscall.RUSAGE_SELF)
		state := model.New()
		for _, event := range result.Events {
			state, _ = model.Step(state, event)
		}
		whole, judging = whole+ran-start, judging+cpuTime(b, syscall.RUSAGE_SELF)-ran
		events += uint64(len(result.Events))
	}
	b.ReportMetric(100*judging.Seconds()/whole.Seconds(), "%judge")
	b.ReportMetric(float64(events)/judging.Seconds(), "events/cpu-s")
}
