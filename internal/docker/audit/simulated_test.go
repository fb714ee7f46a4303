package audit

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/docker/dump"
	"github.com/swarmspec/swarmspec/internal/docker/server"
	"github.com/swarmspec/swarmspec/internal/docker/simulator"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/spec"
)

// simulated is a swarm whose time moves only by its steps.
type simulated struct {
	*testing.T
	*rand.Rand
	sim  *simulator.Simulator
	done []string
}

func newSimulated(t *testing.T, seed uint64) *simulated {
	sim, err := simulator.Start(t.Context(), impl.New(), simulator.Options{Nodes: 3, Speed: 1e-9})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sim.Close()) })
	return &simulated{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), sim: sim}
}

func (s *simulated) pick(options ...string) string { return options[s.IntN(len(options))] }

func (s *simulated) do(steps ...string) {
	for _, step := range steps {
		s.done = append(s.done, step)
		require.NoError(s, s.sim.Do(step), strings.Join(s.done, "\n"))
	}
}

// expect audits the swarm through its API, and holds it to failing or not.
func (s *simulated) expect(fails bool) {
	var bodies bytes.Buffer
	for _, path := range []string{"/info", "/nodes", "/networks", "/services", "/tasks"} {
		reply := httptest.NewRecorder()
		server.Handler(s.sim).ServeHTTP(reply, httptest.NewRequestWithContext(s.Context(), http.MethodGet, path, nil))
		bodies.Write(reply.Body.Bytes())
	}
	d, err := dump.ReadFiles([]string{dump.Stdin}, &bodies)
	require.NoError(s, err)
	r := Run(d)
	require.Equal(s, fails, r.Verdict == report.Fail, "%s\n%s", strings.Join(s.done, "\n"), written(s, r.WriteText))
}

// short counts running tasks, and knows nothing of why they are missing.
func (s *simulated) short() bool {
	now := s.sim.Snapshot()
	for service := range now.Services() {
		running := uint64(0)
		for t := range now.TasksOf(service.ID) {
			if t.State == spec.TaskRunning && t.Desired == spec.TaskRunning {
				running++
			}
		}
		if running < service.Spec.Replicas {
			return true
		}
	}
	return false
}

func TestAServiceFailsTheAuditWhileItIsStuckShort(t *testing.T) {
	faults := []struct{ cause, mend []string }{
		{[]string{"service update web --image crashing"}, []string{"service update web --image app:3"}},
		{[]string{"service update web --image broken"}, []string{"service update web --image app:3"}},
		{[]string{"service update web --constraint-add node.labels.a==b"}, []string{"node update node2 --label-add a=b"}},
		{[]string{"service update web --replicas 20"}, []string{"service update web --replicas 2"}},
		{[]string{"agents slow-start", "service update web --replicas 5"}, []string{"agents obey"}},
		{[]string{"agents failing", "service update web --replicas 5"}, []string{"agents obey", "service update web --force"}},
		{[]string{"node down node2"}, []string{"node update node3 --availability drain"}},
		{[]string{"task report web.1 failed"}, []string{"service update web --force"}},
	}
	var short int
	for seed := *firstSeed; seed < *firstSeed+*runs; seed++ {
		s := newSimulated(t, seed)
		s.do("network create back --subnet 10.1.0.0/28", fmt.Sprintf(
			"service create web --network back --replicas %d --update-order %s --update-failure-action %s %s",
			1+s.IntN(3), s.pick("stop-first", "start-first"), s.pick("pause", "continue", "rollback"),
			s.pick("", "", "--restart-condition none", "--restart-max-attempts 2", "--restart-delay 30s"),
		))
		fault := faults[seed%uint64(len(faults))]
		for _, steps := range [][]string{fault.cause, fault.mend} {
			s.do(steps...)
			s.do(s.pick("advance 10m", "advance 30m"), s.pick("advance 1s", "advance 3m"))
			if s.short() {
				short++
			}
			s.expect(s.short())
		}
	}
	t.Logf("%d of %d states were short", short, 2**runs)
	require.Positive(t, short)
}

func TestAHealthyRolloutNeverFailsTheAudit(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*runs/5; seed++ {
		s := newSimulated(t, seed)
		order, delay := s.pick("stop-first", "start-first"), s.pick("0s", "10s", "2m")
		s.do(fmt.Sprintf("service create web %s --update-order %s --update-delay %s --rollback-delay %[3]s",
			s.pick("--replicas 1", "--replicas 3", "--mode global", "--replicas 3 --reserve-cpu 1"), order, delay))
		for _, change := range []string{"service update web --image app:2", "service rollback web"} {
			s.do("agents "+s.pick("slow-start", "slow-stop"), change)
			for range 5 {
				s.do("advance " + s.pick("5s", "50s"))
				s.expect(false)
				s.do("agents obey", "advance "+s.pick("1s", "2m"))
				s.expect(false)
				s.do("agents " + s.pick("slow-start", "slow-stop"))
			}
		}
	}
}
