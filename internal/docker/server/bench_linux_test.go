package server

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/docker/simulator"
	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/internal/scenario"
)

func usage() (cpu time.Duration, peakMiB float64) {
	var u syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u)
	return time.Duration(u.Utime.Nano() + u.Stime.Nano()), float64(u.Maxrss) / 1024
}

// BenchmarkStart starts 100 tasks a node through the API, judged, in services of
// 1,000 replicas, and then lists them. The peak is the process's, so give each
// size a process of its own.
func BenchmarkStart(b *testing.B) {
	defer simulator.TuneCollector()()
	for _, nodes := range []int{100, 1000} {
		b.Run(fmt.Sprint("nodes=", nodes), func(b *testing.B) {
			const replicas = 1000
			tasks := 100 * nodes
			for b.Loop() {
				e := start(b, impl.New(), nodes)
				began, _ := usage()
				wall := time.Now()
				for i := range tasks / replicas {
					e.must("POST /services/create",
						service(fmt.Sprint("s", i), "app", fmt.Sprintf(`"Mode": {"Replicated": {"Replicas": %d}}`, replicas)))
				}
				started, _ := usage()
				b.ReportMetric(float64(tasks)/time.Since(wall).Seconds(), "started/s")
				e.handler.ServeHTTP(discard{httptest.NewRecorder()}, httptest.NewRequest(http.MethodGet, "/tasks", nil))
				listed, _ := usage()
				for _, s := range get[[]translate.Service](e, "/services?status=1") {
					require.EqualValues(b, replicas, s.ServiceStatus.RunningTasks)
				}
				b.ReportMetric(float64(tasks)/(started-began).Seconds(), "started/cpu-s")
				b.ReportMetric(float64(tasks)/(listed-started).Seconds(), "listed/cpu-s")
			}
			_, peak := usage()
			b.ReportMetric(peak, "peak-MiB")
		})
	}
}

type discard struct{ http.ResponseWriter }

func (discard) Write(p []byte) (int, error) { return io.Discard.Write(p) }

func liveMiB() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / (1 << 20)
}

// BenchmarkChurn creates and removes 20,000 services, each with a name, a secret
// and 20 KiB of environment of its own. It fails if the memory in use grows once
// the list of recent events is full.
func BenchmarkChurn(b *testing.B) {
	const rounds, warm = 20_000, 4000
	for b.Loop() {
		e := onReference(b)
		var early float64
		for i := range rounds {
			name := fmt.Sprint("s", i)
			secret := get[swarm.Secret](e, "/secrets/"+e.created("secrets", `{"Name": "`+name+`", "Data": "eA=="}`)).ID
			e.must("DELETE /services/"+e.created("services",
				fmt.Sprintf(`{"Name": %q, "TaskTemplate": {"ContainerSpec": {"Image": "app",
				"Env": ["%[1]s=%[2]s"], "Secrets": [{"SecretID": %[3]q, "SecretName": %[1]q, "File": {"Name": "f"}}]}}}`,
					name, strings.Repeat("x", 20<<10), secret)), "")
			e.must("DELETE /secrets/"+secret, "")
			if i == warm {
				early = liveMiB()
			}
		}
		late := liveMiB()
		b.ReportMetric(early, "MiB-after-4000")
		b.ReportMetric(late, "MiB-after-20000")
		require.Less(b, late, early+3)
	}
}

func (e engine) created(kind, body string) string {
	var made struct{ ID string }
	require.NoError(e, json.Unmarshal([]byte(e.must("POST /"+kind+"/create", body)), &made))
	return made.ID
}

// BenchmarkLimit starts as many tasks as a swarm may have, and replaces them all
// until each slot has its full history. Give it a process of its own.
func BenchmarkLimit(b *testing.B) {
	defer simulator.TuneCollector()()
	for b.Loop() {
		e := start(b, impl.New(), simulator.DefaultNodes)
		e.do(fmt.Sprint("service create web --update-parallelism 0 --replicas ", simulator.MaxTasks))
		_, peak := usage()
		b.ReportMetric(peak, "peak-MiB-started")
		for range scenario.DefaultHistoryLimit {
			e.do("service update web --force")
		}
		_, peak = usage()
		b.ReportMetric(peak, "peak-MiB-replaced")
		b.ReportMetric(liveMiB(), "live-MiB")
	}
}
