package simulator

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

type systemFunc func(context.Context, spec.Request) (spec.Reply, error)

func (f systemFunc) Call(ctx context.Context, req spec.Request) (spec.Reply, error) {
	return f(ctx, req)
}

func mustStart(t *testing.T, sys spec.System, opts Options) *Simulator {
	t.Helper()
	s, err := Start(t.Context(), sys, opts)
	require.NoError(t, err)
	return s
}

func TestTimeFollowsTheWallClockAlsoAfterAJump(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := mustStart(t, impl.New(), Options{Nodes: 1, Speed: 10})
		require.NoError(t, s.Do("advance 1h && service create web --restart-delay 20s && task report web.1 failed"))
		newest := func() spec.TaskState {
			tasks := s.Snapshot().List(spec.KindTask)
			require.Len(t, tasks, 2)
			return min(tasks[0].Task.State, tasks[1].Task.State)
		}
		time.Sleep(1900 * time.Millisecond)
		assert.Equal(t, spec.TaskReady, newest())
		time.Sleep(200 * time.Millisecond)
		assert.Equal(t, spec.TaskRunning, newest())
		require.NoError(t, s.Close())
	})
}

func TestWhatIsWrittenAfterAJumpIsNotOld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := mustStart(t, impl.New(), Options{Nodes: 1, Speed: 1})
		require.NoError(t, s.Do("service create old && advance 1h && service create new"))
		age := func(name string) time.Duration {
			now := s.Snapshot()
			o, _ := now.Named(spec.KindService, name)
			return now.Now.Sub(now.Times(o.Ref()).Updated)
		}
		assert.Equal(t, time.Hour, age("old"))
		assert.Zero(t, age("new"))
		require.NoError(t, s.Close())
	})
}

func TestTheRecordingReplaysAndHoldsNoValue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var recording strings.Builder
		s := mustStart(t, impl.New(), Options{Nodes: 2, Speed: 1, Record: &recording})
		write := func(req spec.Request) spec.Reply {
			reply, err := s.Write(req, nil)
			require.NoError(t, err)
			return reply
		}
		withEnv := func(env string) *spec.ServiceSpec {
			web := scenario.NewService("web")
			web.Task = *s.Translator.ReadTaskSpec(swarm.TaskSpec{
				ContainerSpec: &swarm.ContainerSpec{Image: "app", Env: []string{env}},
			})
			return &web
		}
		write(spec.Request{
			Op: spec.OpCreate, Kind: spec.KindSecret,
			Secret: &spec.SecretSpec{Name: "key", Data: spec.Payload{Bytes: []byte("hunter2")}},
		})
		write(spec.Request{Op: spec.OpCreate, Kind: spec.KindService, Service: withEnv("PASSWORD=hunter2")})
		time.Sleep(3100 * time.Millisecond)
		web, _ := s.Snapshot().Named(spec.KindService, "web")
		update := spec.Request{
			Op: spec.OpUpdate, Kind: spec.KindService, Object: web.Ref().ID, Version: web.Version(),
			Service: withEnv("PASSWORD=hunter3"),
		}
		write(update)
		assert.Equal(t, spec.OutOfSequence, write(update).Code)
		require.NoError(t,
			s.Do("node down node2 && docker service create --name db -e PASSWORD=hunter2 redis --requirepass hunter2"))
		require.NoError(t, s.Close())

		assert.Equal(t, `# Recorded by swarmspec simulate.
swarm init --nodes 2
secret create key --size 7
service create web --opaque rest-1
advance 3s
service update web --opaque rest-2
service update web --version future
# refused: out-of-sequence
node down node2
service create db --image redis --as-docker --opaque typed-7
`, recording.String())
		sc, err := scenario.Parse("recorded.swarm", []byte(recording.String()))
		require.NoError(t, err)
		result, err := run.Scenario(t.Context(), impl.New(), s.Hello, sc, run.Options{})
		require.NoError(t, err)
		assert.Empty(t, result.Violations)
		assert.Empty(t, result.Inconclusive)
	})
}

func TestARecordingEndsWhileItCanStillBeRead(t *testing.T) {
	var recording strings.Builder
	r := newRecorder(&recording, scenario.Args{scenario.Nodes.Is(1)})
	r.passed = 2500 * time.Hour
	for range scenario.MaxSteps {
		r.step(scenario.Step{Verb: scenario.Settle})
	}
	require.ErrorContains(t, r.err, "the recording ends early")
	_, err := scenario.Parse("recorded.swarm", []byte(recording.String()))
	require.NoError(t, err)
}

func TestARequestThatNoScenarioCanMakeDoesNotSpoilTheRecording(t *testing.T) {
	var recording strings.Builder
	s := mustStart(t, impl.New(), Options{Nodes: 1, Speed: 1, Record: &recording})
	for _, req := range []spec.Request{
		{
			Op: spec.OpCreate, Kind: spec.KindSecret,
			Secret: &spec.SecretSpec{Name: "huge", Data: spec.Payload{Bytes: make([]byte, 3<<20)}},
		},
		{Op: spec.OpCreate, Kind: spec.KindService, Service: new(scenario.NewService("team/app:1"))},
	} {
		_, err := s.Write(req, nil)
		require.NoError(t, err)
	}
	require.NoError(t, s.Close())
	assert.Contains(t, recording.String(), "cannot say it: secret create")
	_, err := scenario.Parse("recorded.swarm", []byte(recording.String()))
	require.NoError(t, err)
}

func TestAFaultIsToldOnceAndTheSwarmGoesOn(t *testing.T) {
	reference := impl.New()
	deaf := systemFunc(func(ctx context.Context, req spec.Request) (spec.Reply, error) {
		if req.Op == spec.OpRemove {
			return spec.Reply{Code: spec.NotFound}, nil
		}
		return reference.Call(ctx, req)
	})
	var told []model.Violation
	s := mustStart(t, deaf, Options{Nodes: 1, Speed: 1, Violated: func(v model.Violation) { told = append(told, v) }})
	require.NoError(t, s.Do("service create web"))
	require.ErrorContains(t, s.Do("service rm web"), "refused as not-found")
	require.NoError(t, s.Do("service create api && advance 1m"))
	require.NoError(t, s.Close())
	require.Len(t, told, 1)
	assert.True(t, Fails(told[0]))
}

func TestATargetThatDiesStopsTheSwarmAndIsInTheRecording(t *testing.T) {
	reference := impl.New()
	fragile := systemFunc(func(ctx context.Context, req spec.Request) (spec.Reply, error) {
		if req.Service != nil {
			return spec.Reply{}, errors.New("fell over")
		}
		return reference.Call(ctx, req)
	})
	var recording strings.Builder
	s := mustStart(t, fragile, Options{Nodes: 1, Speed: 1, Record: &recording})
	require.ErrorContains(t, s.Do("service create web"), "fell over")
	<-s.Done()
	require.ErrorContains(t, s.Close(), "fell over")
	assert.Contains(t, recording.String(), "service create web")
}
