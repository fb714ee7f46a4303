package run_test

import (
	"context"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/protocol/stdio"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

func startEndless(t *testing.T, sys spec.System, violated func(run.Violation)) *run.Run {
	t.Helper()
	hello, err := run.Hello(t.Context(), sys)
	require.NoError(t, err)
	return run.Start(t.Context(), sys, hello, nil, run.Options{Endless: true, Violated: violated})
}

func stepOf(t *testing.T, text string) scenario.Step {
	t.Helper()
	sc, err := scenario.Parse("step", []byte(text))
	require.NoError(t, err)
	return sc.Steps[0]
}

func createWeb(r *run.Run, image string) spec.Reply {
	web := &spec.ServiceSpec{Name: "web", Mode: spec.Replicated, Replicas: 1, Task: spec.TaskSpec{Image: image}}
	return r.Call(spec.Request{Op: spec.OpCreate, Kind: spec.KindService, Service: web})
}

func TestALiveRunTakesCallsStepsAndTime(t *testing.T) {
	r := startEndless(t, reference(t), func(v run.Violation) { t.Error(v.Detail) })
	web := createWeb(r, "crashing").Objects[0].Service.ID
	tasks := func() int { return len(slices.Collect(r.View().State().Cluster().TasksOf(web))) }
	r.Settle()
	assert.Equal(t, 2, tasks(), "one has failed, and the next waits out its delay")
	r.AdvanceTo(6 * time.Second)
	r.AdvanceTo(time.Second)
	assert.Equal(t, 6*time.Second, r.Now())
	assert.Equal(t, 3, tasks())
	assert.Equal(t, spec.Accepted, r.Step(stepOf(t, "service rm web")).Code)
	assert.Zero(t, tasks())
	require.NoError(t, r.Err())
}

func TestALiveRunTellsOfEachViolationAndGoesOn(t *testing.T) {
	var found []run.Violation
	r := startEndless(t, tampered(t, func(_ spec.Request, reply *spec.Reply) error {
		if reply.Code == spec.NotFound {
			reply.Code = spec.AlreadyExists
		}
		return nil
	}), func(v run.Violation) { found = append(found, v) })
	for n := range 2 {
		r.Call(spec.Request{Op: spec.OpRemove, Kind: spec.KindService, Object: "none"})
		assert.Len(t, found, n+1)
	}
}

func TestALiveRunKeepsNothingOfItsPast(t *testing.T) {
	r := startEndless(t, reference(t), func(v run.Violation) { t.Error(v.Detail) })
	remove := stepOf(t, "service rm web")
	heapAfter := func(rounds int) int64 {
		for range rounds {
			createWeb(r, "app")
			r.AdvanceTo(r.Now() + time.Minute)
			r.Step(remove)
		}
		runtime.GC()
		runtime.GC() // A sync.Pool is emptied by the second.
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		return int64(memory.HeapAlloc)
	}
	const rounds = 500
	before := heapAfter(100)
	// The events of a round take several kilobytes.
	assert.Less(t, (heapAfter(rounds)-before)/rounds, int64(200))
	runtime.KeepAlive(r)
}

func TestARunCanStartFromAnotherClustersObjects(t *testing.T) {
	steps := passes(t, "service create web --replicas 2")
	var objects []spec.Object
	for _, kind := range spec.Kinds() {
		objects = append(objects, steps[0].State.Cluster().List(kind)...)
	}
	result := play(t, reference(t), "service scale web=3\nexpect service web --running 3", run.Options{Objects: objects})
	assert.Empty(t, result.Violations)
	assert.Empty(t, result.Inconclusive)
	assert.Empty(t, calls(result.Events, spec.OpJoin))
	assert.Len(t, calls(result.Events, spec.OpReport), 1)
}

// piecemeal sends one notice a reply, and a log line before each commit.
func piecemeal(sys spec.System) spec.System {
	var held []spec.Notice
	var verbose bool
	return systemFunc(func(ctx context.Context, req spec.Request) (spec.Reply, error) {
		reply, err := sys.Call(ctx, req)
		if req.Op == spec.OpReset {
			verbose = req.Cluster.Verbose
		}
		for _, n := range reply.Notices {
			if verbose && n.Commit != nil {
				held = append(held, spec.Notice{Log: &spec.LogLine{Text: "writing"}})
			}
			held = append(held, n)
		}
		if len(held) > 0 {
			reply.Notices, reply.More, held = held[:1], len(held) > 1, held[1:]
		}
		return reply, err
	})
}

func TestSplitNoticesAndLogLinesChangeNoVerdict(t *testing.T) {
	const text = "service create web --replicas 3 &\nservice update web --image app:2"
	whole := play(t, reference(t), text, run.Options{})
	split := play(t, piecemeal(reference(t)), text, run.Options{Verbose: true})
	assert.Empty(t, split.Violations)
	assert.Equal(t, whole.Exercised, split.Exercised)
	lines := 0
	for i, e := range split.Events {
		if e.Log != nil {
			lines++
			assert.NotNil(t, split.Events[i+1].Commit, "a line stays beside its commit")
		}
	}
	assert.Positive(t, lines)
	assert.Len(t, split.Events, len(whole.Events)+lines)
}

func TestATargetThatAlwaysHasMoreBreaksTheProtocol(t *testing.T) {
	_, err := attempt(t.Context(), t, tampered(t, func(req spec.Request, reply *spec.Reply) error {
		if req.Op == spec.OpSettle || req.Op == spec.OpPoll {
			reply.Notices, reply.More = []spec.Notice{{Log: &spec.LogLine{Text: "again"}}}, true
		}
		return nil
	}), "settle", run.Options{})
	require.ErrorAs(t, err, new(*stdio.ProtocolError))
	assert.ErrorContains(t, err, "still has more notices")
}

func TestAnInterruptCutsALongListOfNoticesShort(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	result, err := attempt(ctx, t, reference(t), "service create web --replicas 50", run.Options{Record: func(e spec.Event) {
		if e.Commit != nil && e.Commit.Changes[0].Task != nil {
			cancel()
		}
	}})
	require.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, result.Violations)
	assert.NotNil(t, result.Events[len(result.Events)-1].Commit.Changes[0].Task)
}
