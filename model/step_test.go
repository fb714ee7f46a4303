package model_test

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"slices"
	"sync"
	"testing"

	fuzz "github.com/google/gofuzz"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// corpus is the written-out histories, but for the many short ones about
// refusals and the one that fills the dynamic range.
var corpus = sync.OnceValue(func() (histories [][]spec.Event) {
	scripts, all := slices.Clone(allowed), allClauses()
	for _, rule := range spec.Rules() {
		if rule.ID != spec.RuleAPIValidate && rule.ID != spec.RuleAPIAccept {
			scripts = append(scripts, all[rule.ID]...)
		}
	}
	for _, c := range scripts {
		for _, h := range []*history{
			written(complete(), false, c.script), written(complete(), true, c.script), written(complete(), true, withoutLog(c.script)),
		} {
			if api := h.store[ref("service:api")].Service; api == nil || len(api.Spec.Endpoint.Ports) < 100 {
				histories = append(histories, h.events)
			}
		}
	}
	return histories
})

// copied shares no memory with its original.
func copied(t require.TestingT, events []spec.Event) (clone []spec.Event) {
	text, err := json.Marshal(events)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &clone))
	return clone
}

func replay(s model.State, events []spec.Event) (model.State, []model.Verdict) {
	verdicts := make([]model.Verdict, len(events))
	for i, e := range events {
		s, verdicts[i] = model.Step(s, e)
	}
	return s, verdicts
}

// drawHistory spreads its choice evenly, where rapid would favour the first.
func drawHistory(t *rapid.T) []spec.Event {
	const spread = 2654435761
	return corpus()[rapid.Uint64().Draw(t, "history")*spread%uint64(len(corpus()))]
}

func TestStepModifiesNeitherItsEventNorAnOlderState(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original := drawHistory(t)
		events, spare := copied(t, original), copied(t, original)
		cut := len(events) - rapid.IntRange(1, len(events)).Draw(t, "events after the cut")
		older, _ := replay(model.New(), events[:cut])
		twin, _ := replay(model.New(), spare[:cut])

		// Under -race, this also shows that goroutines may share a state.
		other := drawHistory(t)[2:]
		var verdicts [2][]model.Verdict
		var wg sync.WaitGroup
		wg.Go(func() { _, verdicts[0] = replay(older, events[cut:]) })
		wg.Go(func() { _, verdicts[1] = replay(older, events[cut:]) })
		wg.Go(func() { replay(older, other) })
		wg.Go(func() { consult(older) })
		wg.Wait()

		assert.True(t, reflect.DeepEqual(twin, older), "an older state changed")
		assert.Equal(t, spare, events, "an event changed")
		assert.Equal(t, verdicts[0], verdicts[1], "one state and one history gave two verdicts")
	})
}

func TestASavedHistoryIsJudgedLikeTheOriginal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := drawHistory(t)
		_, want := replay(model.New(), events)
		_, got := replay(model.State{}, copied(t, events))
		assert.Equal(t, want, got)
	})
}

// consult asks a state all that can be asked of it.
func consult(s model.State) {
	for _, wait := range model.Waiting(s) {
		s.Cluster().Name(wait.Object)
	}
	model.Probes(s)
	model.Diff(model.Assignments(s.Cluster(), "n1"), model.Assignments(s.Cluster(), "n2"))
}

func oneOf[T any](values ...T) func(*T, fuzz.Continue) {
	return func(v *T, c fuzz.Continue) { *v = values[c.Intn(len(values))] }
}

// garbler fills values with the IDs and words of the written-out histories,
// since random ones would name nothing and be ignored.
func garbler(seed int64) *fuzz.Fuzzer {
	addr, prefix := netip.MustParseAddr, netip.MustParsePrefix
	return fuzz.NewWithSeed(seed).NilChance(0.5).NumElements(0, 2).Funcs(
		oneOf[spec.ID]("", "web", "web.1", "front", "n1", "db", "site", "data"),
		oneOf[spec.ServiceID]("", "web", "api", "agent"),
		oneOf[spec.NetworkID]("", "front", "ingress", "tiny"),
		oneOf[spec.TaskID]("", "web.1", "web.1'", "web.2", "agent.n1"),
		oneOf[spec.NodeID]("", "n1", "n2"),
		oneOf[spec.SecretID]("", "db", "db.web.1"),
		oneOf[spec.ConfigID]("", "site"),
		oneOf[spec.VolumeID]("", "data"),
		oneOf("", "web", "vault", "10.1.0.0/29", "10.1.0.1", "0.0.0.0/0", "::/0"),
		oneOf[spec.RequestID](0, 2, 3, 4, 5, 6, 7, 8),
		oneOf[uint64](0, 1, 2, 1<<63, 1<<64-1),
		oneOf[uint32](0, 80, 30000, 1<<32-1),
		oneOf(-1, 0, 2, 24, 33, 200),
		oneOf(spec.TaskNew, spec.TaskPending, spec.TaskAssigned, running, shutdown, failed, removed, 99),
		oneOf(spec.KindService, spec.KindNetwork, spec.KindTask, spec.KindNode, spec.KindSecret, spec.KindConfig, spec.KindVolume, "?"),
		oneOf(spec.OpCreate, spec.OpUpdate, spec.OpRemove, spec.OpGet, spec.OpList, spec.OpReport, spec.OpConnect, spec.OpDriver,
			spec.OpPublish, spec.OpUnpublished, spec.OpLose, spec.OpStop, spec.OpFail, "?"),
		oneOf(spec.Accepted, spec.Accepted, spec.NotFound, "?"),
		oneOf(spec.Complete, spec.Incremental, spec.Closed, "?"),
		oneOf("", spec.Settled, spec.Converged, spec.Probing, "?"),
		oneOf(netip.Addr{}, addr("10.1.0.2"), addr("255.255.255.255"), addr("fd00::1")),
		oneOf(netip.Prefix{}, prefix("10.1.0.0/29"), prefix("10.1.0.3/32"), prefix("0.0.0.0/0"), prefix("fd00::/64")),
	)
}

// parts lists a value and all that can be set inside it.
func parts(v reflect.Value) []reflect.Value {
	all := []reflect.Value{v}
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() {
			all = append(all, parts(v.Elem())...)
		}
	case reflect.Slice:
		for i := range v.Len() {
			all = append(all, parts(v.Index(i))...)
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanSet() {
				all = append(all, parts(field)...)
			}
		}
	default:
	}
	return all
}

func survives(events []spec.Event) {
	s, _ := replay(model.New(), events)
	consult(s)
	model.Step(s, spec.Event{Barrier: spec.Converged})
}

func TestStepSurvivesMalformedHistories(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events, garble := copied(t, drawHistory(t)), garbler(rapid.Int64().Draw(t, "seed"))
		// Each slip adds to those before it, and every stage is judged.
		for range 12 {
			var random [3]uint16
			garble.Fuzz(&random)
			i, j := int(random[0])%len(events), int(random[1])%len(events)
			switch random[2] % 8 {
			case 0:
				events[i] = spec.Event{}
			case 1:
				events[i], events[j] = events[j], events[i]
			case 2:
				events = slices.Insert(events, i, events[j])
			default:
				inside := parts(reflect.ValueOf(&events[i]).Elem())
				garble.Fuzz(inside[int(random[1])%len(inside)].Addr().Interface())
			}
			survives(events)
		}
	})
}

func TestStepSurvivesArbitraryEvents(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events, garble := slices.Clone(drawHistory(t)), garbler(rapid.Int64().Draw(t, "seed"))
		for range 20 {
			var e [5]spec.Event
			for _, field := range []any{&e[0].Call, &e[1].Commit, &e[2].Message, &e[3].Reply, &e[4].Barrier} {
				garble.Fuzz(field)
			}
			events = append(events, e[:]...)
		}
		var snapshot spec.Snapshot
		garble.Fuzz(&snapshot)
		survives(append(events, spec.Event{Snapshot: &snapshot}))
	})
}

func TestDiffSurvivesAnAssignmentOfTwoObjects(t *testing.T) {
	volume := &spec.VolumeAssignment{ID: "data"}
	malformed := model.Holding{}.Apply([]spec.Assignment{{Task: &spec.Task{}, Volume: volume}})
	assert.NotPanics(t, func() { model.Diff(malformed, model.Holding{}.Apply([]spec.Assignment{{Volume: volume}})) })
}

func TestApplyingTheLogGivesTheClusterThatStepSees(t *testing.T) {
	h := written(complete(), false, func(h *history) {
		h.ingress()
		h.files("n1", mounts("secret:db"))
		h.failed(0)
		h.remove("config:site")
		h.config("other")
	})
	var c model.Cluster
	for _, e := range h.events {
		if e.Commit != nil {
			c = c.Apply(e.Commit)
		}
	}
	assert.Equal(t, h.judged().state.Cluster(), c)
	assert.Equal(t, h.revision, c.Revision())
	assert.Same(t, h.stored("network:ingress").Network, c.Ingress())
	assert.Equal(t, []spec.Object{h.stored("secret:db")}, c.List(spec.KindSecret))
	assert.Equal(t, []spec.Object{h.stored("config:other")}, c.List(spec.KindConfig))
}

func TestAViolationNamesItsCommitAndTheOneThatItContradicts(t *testing.T) {
	var first, second spec.Revision
	got := written(complete(), false, func(h *history) {
		h.front()
		first = h.revision
		h.create("api", on("front"))
		h.serve("api", "front=10.1.0.2")
		second = h.revision
	}).judged()
	assert.Equal(t, []model.Violation{{
		Rule: spec.RuleAddrUnique, Kind: "shared", Detail: "service api got 10.1.0.2 on network front, which service web holds",
		Objects: []spec.Ref{ref("service:api"), ref("service:web")}, Revision: second, Conflict: first,
	}}, got.violations)
}

func TestAFaultThatHitsEveryTaskIsReportedOnlyAFewTimes(t *testing.T) {
	got := written(complete(), false, func(h *history) {
		h.deploy("n1 n1 n1 n1 n1 n1")
		h.connect("n1", "")
		h.settle()
	}).judged()
	assert.Equal(t, []spec.RuleID{spec.RuleAssignTasks}, got.broken())
	assert.Len(t, got.violations, 3)
}
