package model_test

import (
	"flag"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario/generate"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

var auditedRuns = flag.Uint64("audited-runs", 40, "how many random runs have their states judged alone")

// observed is a state with some inputs taken out.
func observed(hello spec.Hello, objects []spec.Object, unknown ...model.Input) model.Observation {
	o := model.Observation{Hello: hello, Unknown: unknown}
	for _, object := range objects {
		switch {
		case slices.Contains(unknown, model.KindInput(object.Ref().Kind)):
			continue
		case object.Node != nil && slices.Contains(unknown, model.NodeAttachments):
			object.Node = copyOf(object.Node)
			object.Node.Attachments = nil
		case object.Task != nil && slices.Contains(unknown, model.TaskEndpoints):
			object.Task = copyOf(object.Task)
			object.Task.Endpoint = nil
		}
		o.Objects = append(o.Objects, object)
	}
	return o
}

func TestNoStateOfACorrectRunIsAccusedAlone(t *testing.T) {
	system := impl.New()
	reply, err := system.Call(t.Context(), spec.Request{ID: 1, Op: spec.OpHello})
	require.NoError(t, err)
	hello, atRest := *reply.Hello, 0
	for seed := range *auditedRuns {
		result, err := run.Generated(t.Context(), system, hello, generate.New(generate.Seeded(seed), generate.Options{Hello: hello}), run.Options{})
		require.NoError(t, err)
		state := model.New()
		var config *spec.ClusterConfig
		for i, e := range result.Events {
			state, _ = model.Step(state, e)
			if e.Call != nil && e.Call.Op == spec.OpReset {
				config = e.Call.Cluster
			}
			if e.Barrier != spec.Converged && (e.Commit == nil || i%16 != 0) {
				continue
			}
			var objects []spec.Object
			for _, kind := range spec.Kinds() {
				objects = append(objects, state.Cluster().List(kind)...)
			}
			oneKind := model.KindInput(spec.Kinds()[i%len(spec.Kinds())])
			for _, unknown := range [][]model.Input{nil, {model.NodeAttachments, model.TaskEndpoints}, {oneKind}} {
				o := observed(hello, objects, unknown...)
				o.Config, o.AtRest = config, e.Barrier == spec.Converged
				for _, finding := range model.Judge(o).Findings {
					assert.False(t, finding.Certain, "seed %d, event %d, without %v: %s: %s", seed, i, unknown, finding.Rule, finding.Detail)
				}
			}
			if e.Barrier == spec.Converged {
				atRest++
			}
		}
	}
	assert.NotZero(t, atRest)
}

func audited(script func(*history), atRest bool, unknown ...model.Input) model.Audit {
	o := observed(complete(), written(complete(), false, script).objects(""), unknown...)
	o.AtRest = atRest
	return model.Judge(o)
}

func certainties(a model.Audit) map[spec.RuleID][]bool {
	found := map[spec.RuleID][]bool{}
	for _, f := range a.Findings {
		found[f.Rule] = append(found[f.Rule], f.Certain)
	}
	return found
}

// sharedAndShort has two services on one VIP, one of which lacks its replica.
func sharedAndShort(h *history) {
	h.front(replicas(1))
	h.create("api", on("front"))
	h.serve("api", "front=10.1.0.2")
}

func TestWhatMayPassIsCertainOnlyAtRest(t *testing.T) {
	assert.Equal(t, map[spec.RuleID][]bool{spec.RuleAddrUnique: {true}, spec.RuleSlotsCount: {false}}, certainties(audited(sharedAndShort, false)))
	assert.Equal(t, map[spec.RuleID][]bool{spec.RuleAddrUnique: {true}, spec.RuleSlotsCount: {true}}, certainties(audited(sharedAndShort, true)))
}

func TestOneStateShowsAJobThatRunsTwice(t *testing.T) {
	twice := func(h *history) {
		h.startJob(job(2, 2))
		h.work("job.0'", "n2")
	}
	assert.Equal(t, map[spec.RuleID][]bool{spec.RuleJobsConcurrency: {true}}, certainties(audited(twice, false)))
}

func TestAKindThatIsUnknownIsNotEmpty(t *testing.T) {
	tasks := model.KindInput(spec.KindTask)
	audit := audited(sharedAndShort, true, tasks, model.KindInput(spec.KindNetwork))
	assert.Equal(t, map[spec.RuleID][]bool{spec.RuleAddrUnique: {true}}, certainties(audit))
	assert.Contains(t, audit.Unjudged, model.Unjudged{Rule: spec.RuleSlotsCount, Lacks: []model.Input{tasks}})
	assert.Contains(t, audit.Unjudged, model.Unjudged{Rule: spec.RulePortsSticky, Lacks: []model.Input{model.History}})
	assert.Empty(t, model.Waiting(audit.State))
}

func TestHiddenNodeAddressesMayFillANetwork(t *testing.T) {
	waitsOn := func(subnet string) func(*history) {
		return func(h *history) {
			h.join("n1")
			h.network("ingress", subnet)
			h.create("web", publish("80:80"))
		}
	}
	assert.Empty(t, audited(waitsOn("10.255.0.0/30"), true, model.NodeAttachments).Findings)
	assert.Contains(t, certainties(audited(waitsOn("10.255.0.0/29"), true, model.NodeAttachments)), spec.RuleAddrProgress)
}
