package run_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/protocol/stdio"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
	"github.com/swarmspec/swarmspec/testdata/scenarios"
)

// tampered is the reference implementation, with its replies tampered with.
func tampered(t *testing.T, tamper func(spec.Request, *spec.Reply) error) spec.System {
	system := impl.New()
	t.Cleanup(func() { system.Close() })
	return systemFunc(func(ctx context.Context, req spec.Request) (spec.Reply, error) {
		reply, err := system.Call(ctx, req)
		if err == nil && tamper != nil {
			err = tamper(req, &reply)
		}
		return reply, err
	})
}

func reference(t *testing.T) spec.System { return tampered(t, nil) }

func attempt(ctx context.Context, t *testing.T, sys spec.System, text string, opts run.Options) (run.Result, error) {
	t.Helper()
	sc, err := scenario.Parse("test.swarm", []byte(text))
	require.NoError(t, err)
	hello, err := run.Hello(ctx, sys)
	require.NoError(t, err)
	return run.Scenario(ctx, sys, hello, sc, opts)
}

func play(t *testing.T, sys spec.System, text string, opts run.Options) run.Result {
	t.Helper()
	result, err := attempt(t.Context(), t, sys, text, opts)
	require.NoError(t, err)
	return result
}

// passes runs a scenario on the reference implementation, and returns what each
// of its own steps did.
func passes(t *testing.T, text string) (steps []run.Progress) {
	t.Helper()
	result := play(t, reference(t), text, run.Options{Observe: func(p run.Progress) { steps = append(steps, p) }})
	require.Empty(t, result.Violations)
	require.Empty(t, result.Inconclusive)
	return steps[1 : len(steps)-1]
}

func calls(events []spec.Event, op spec.Op) (found []*spec.Request) {
	for _, e := range events {
		if e.Call != nil && e.Call.Op == op {
			found = append(found, e.Call)
		}
	}
	return found
}

func rules(violations []run.Violation) (ids []spec.RuleID) {
	for _, v := range violations {
		ids = append(ids, v.Rule)
	}
	return slices.Compact(ids)
}

func TestTheReferenceImplementationPassesTheBundledScenarios(t *testing.T) {
	for _, sc := range scenarios.All() {
		t.Run(sc.Name, func(t *testing.T) {
			assert.NotEmpty(t, sc.Comment)
			for _, step := range passes(t, sc.String()) {
				assert.Empty(t, step.Skipped, step.Step)
			}
		})
	}
}

func TestObserverAndRecorderSeeTheWholeHistory(t *testing.T) {
	var recorded, observed []spec.Event
	var indexes []int
	result := play(t, reference(t),
		"service create web &\nservice create web\nclient 1: service ls\nclient 2: node ls", run.Options{
			Record: func(e spec.Event) { recorded = append(recorded, e) },
			Observe: func(p run.Progress) {
				observed, indexes = append(observed, p.Events...), append(indexes, p.Index)
				assert.Equal(t, p.Index == 1, p.Code == spec.AlreadyExists)
			},
		})
	assert.Equal(t, []int{-1, 0, 1, 2, 3, 4}, indexes)
	assert.Equal(t, result.Events, recorded)
	assert.Equal(t, result.Events, observed)
	assert.Equal(t, spec.OpReset, result.Events[1].Call.Op)
	assert.Equal(t, spec.Converged, result.Events[len(result.Events)-1].Barrier)
}

func TestNoValueOfASecretEntersTheHistory(t *testing.T) {
	var sent [][]byte
	sys := tampered(t, func(req spec.Request, _ *spec.Reply) error {
		if req.Secret != nil && req.Secret.Driver == "" {
			sent = append(sent, req.Secret.Data.Bytes)
		}
		return nil
	})
	result := play(t, sys, `
		driver set vault
		secret create key --size 40
		secret create token --driver vault
		config create conf
		service create web --secret key --secret token --config conf
		config ls`, run.Options{})
	require.Empty(t, result.Violations)
	require.Len(t, sent, 1)
	assert.Len(t, sent[0], 40)
	history, err := json.Marshal(result.Events)
	require.NoError(t, err)
	assert.NotContains(t, string(history), `"bytes"`)
	assert.Contains(t, string(history), `"size":40,"digest":"`)
}

func TestAMustViolationEndsTheRunUnlessItIsTolerated(t *testing.T) {
	const text = "service ls\nservice inspect web\nservice create web"
	wrongCode := func(_ spec.Request, reply *spec.Reply) error {
		if reply.Code == spec.NotFound {
			reply.Code = spec.AlreadyExists
		}
		return nil
	}
	ended := play(t, tampered(t, wrongCode), text, run.Options{})
	require.Len(t, ended.Violations, 1)
	assert.Equal(t, 1, ended.Violations[0].Step)
	assert.Len(t, ended.Events, ended.Violations[0].Event+1)
	assert.Len(t, ended.Scenario.Steps, 2)

	tolerated := play(t, tampered(t, wrongCode), text, run.Options{Tolerate: func(model.Violation) bool { return true }})
	assert.Equal(t, ended.Violations, tolerated.Violations)
	assert.Len(t, tolerated.Scenario.Steps, 3)
}

func TestAShouldViolationDoesNotEndTheRun(t *testing.T) {
	sys := tampered(t, func(_ spec.Request, reply *spec.Reply) error {
		for i, n := range reply.Notices {
			if m := n.Message; m != nil && m.Type == spec.Incremental {
				needless := spec.Assignment{Secret: &spec.Secret{ID: "unheld"}, Removed: true}
				reply.Notices[i].Message = new(*m)
				reply.Notices[i].Message.Assignments = append(slices.Clip(m.Assignments), needless)
			}
		}
		return nil
	})
	result := play(t, sys, "service create web\nservice create api", run.Options{})
	assert.Equal(t, []spec.RuleID{spec.RuleAssignMinimal}, rules(result.Violations))
	assert.Len(t, result.Scenario.Steps, 2)
}

// afterRemoval tampers with the call that follows the first removal.
func afterRemoval(t *testing.T, tamper func(*spec.Reply) error) spec.System {
	removed := false
	return tampered(t, func(req spec.Request, reply *spec.Reply) error {
		if removed {
			return tamper(reply)
		}
		removed = req.Op == spec.OpRemove
		return nil
	})
}

const removal = "service create web\nservice rm web\nservice ls"

func TestAnErrorOrPanicIsACrashAndNothingElse(t *testing.T) {
	for reason, tamper := range map[string]func(*spec.Reply) error{
		"out of memory":                func(*spec.Reply) error { return errors.New("out of memory") },
		"hung":                         func(*spec.Reply) error { return &stdio.CrashError{Reason: "hung", Hung: true} },
		"panicked during settle: oops": func(*spec.Reply) error { panic("oops") },
	} {
		result := play(t, afterRemoval(t, tamper), removal, run.Options{})
		assert.Equal(t, reason, result.Crash.Reason)
		require.Equal(t, []spec.RuleID{spec.RuleSystemAlive}, rules(result.Violations))
		assert.Equal(t, 1, result.Violations[0].Step)
	}
}

func TestAMalformedReplyIsAProtocolError(t *testing.T) {
	changing := func(c spec.Change) func(*spec.Reply) {
		return func(r *spec.Reply) {
			r.Notices = []spec.Notice{{Commit: &spec.Commit{Revision: 99, Changes: []spec.Change{c}}}}
		}
	}
	for problem, tamper := range map[string]func(*spec.Reply){
		"either a commit or a message": func(r *spec.Reply) { r.Notices = []spec.Notice{{}} },
		"no object":                    changing(spec.Change{}),
		"the task has no spec":         changing(spec.Change{Object: spec.Object{Task: &spec.Task{ID: "t"}}}),
		"refused settle":               func(r *spec.Reply) { r.Code = spec.Unimplemented },
	} {
		sys := afterRemoval(t, func(r *spec.Reply) error { tamper(r); return nil })
		result, err := attempt(t.Context(), t, sys, removal, run.Options{})
		require.ErrorAs(t, err, new(*stdio.ProtocolError))
		assert.ErrorContains(t, err, problem)
		assert.Nil(t, result.Crash)
		assert.NotEmpty(t, result.Exercised)
	}
}

func TestACancelledRunIsNoCrash(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	sys := afterRemoval(t, func(*spec.Reply) error { cancel(); return errors.New("killed") })
	result, err := attempt(ctx, t, sys, removal, run.Options{})
	require.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, result.Violations)
}

func TestASystemThatNeverStopsCommittingIsRestless(t *testing.T) {
	sys := tampered(t, func(req spec.Request, reply *spec.Reply) error {
		// A failed commit is the one kind that can be made up without a revision.
		if req.Op == spec.OpAdvance {
			reply.Notices = append(reply.Notices, spec.Notice{Commit: &spec.Commit{Failed: true}})
		}
		return nil
	})
	assert.Equal(t, []spec.RuleID{spec.RuleSystemQuiet}, rules(play(t, sys, "service create web", run.Options{}).Violations))
}

func TestConvergeOutwaitsLongDelays(t *testing.T) {
	passes(t, `
		service create web --replicas 3 --update-delay 2h
		service update web --image app:2
		expect service web --update-state updating
		converge
		expect service web --update-state completed --running 3`)
	result := play(t, reference(t), "service create web --restart-delay 2000h", run.Options{})
	assert.Contains(t, result.Inconclusive, "too long")
}

func TestAgents(t *testing.T) {
	passes(t, `
		swarm init --nodes 2
		agents slow-start --node node2
		service create agent --mode global --restart-condition none
		expect task agent.node1 --state running
		expect task agent.node2 --state assigned
		agents failing
		agents obey --node node2
		expect task agent.node2 --state running
		agents slow-stop
		service update agent --force --update-parallelism 0
		expect task agent.node1 --old --state running --desired shutdown
		expect task agent.node1 --state ready
		task report agent.node1 shutdown --old
		expect task agent.node1 --state failed`)
	passes(t, `
		service create a --image broken --restart-condition none
		service create b --image crashing:2 --restart-condition none
		service create c --image exiting --restart-condition none
		service create d --image crashing --restart-delay 0s
		expect task a.1 --state rejected
		expect task b.1 --state failed
		expect task c.1 --state complete
		converge
		advance 1m
		expect task d.1 --state running`)
}

func TestAnExpectationCanFail(t *testing.T) {
	for expectation, found := range map[string]string{
		"expect reply refused":                     "the reply was accepted",
		"expect service web --running 2":           "it has 1 running",
		"expect service web --update-state paused": "its update state is none",
		"expect service web --waiting pool":        "it waits for nothing",
		"expect service api":                       "there is no such service",
		"expect task web.1 --state new":            "its state is running",
		"expect task web.1 --desired remove":       "its desired state is running",
		"expect task web.1 --old":                  "there is no such task",
	} {
		result := play(t, reference(t), "service create web\n"+expectation+" --rule slots.count", run.Options{})
		require.Len(t, result.Violations, 1, expectation)
		v := result.Violations[0]
		assert.True(t, v.Unmet && v.Rule == spec.RuleSlotsCount && strings.HasSuffix(v.Detail, "but "+found), "%+v", v)
	}
}

func TestStepsThatNameNothingAreStillValid(t *testing.T) {
	steps := passes(t, `
		service update web
		node update node9
		task inspect web.1
		task report web.1 running
		volume publish data node1
		volume create data
		volume detach data node1
		node rm node1 --force
		node join node1
		node inspect node1`)
	for _, step := range steps[:3] {
		assert.Equal(t, spec.NotFound, step.Code, step.Step)
	}
	assert.Equal(t, "there is no such volume", steps[4].Skipped)
	assert.Equal(t, "the volume is not on that node", steps[6].Skipped)
	assert.NotEqual(t, spec.NodeID("node1"), calls(steps[8].Events, spec.OpJoin)[0].Node, "no ID is used twice")
	assert.Equal(t, spec.Accepted, steps[9].Code)
}

func TestALostReplyIsNotInTheHistory(t *testing.T) {
	steps := passes(t, "service create web --lose-reply\nservice rm web\nexpect reply accepted")
	lost := calls(steps[0].Events, spec.OpCreate)[0].ID
	assert.False(t, slices.ContainsFunc(steps[0].Events, func(e spec.Event) bool { return e.Reply != nil && e.Reply.ID == lost }))
}

func TestClientsOverlapAndTheirOrderIsChecked(t *testing.T) {
	result := play(t, reference(t), `
		client 1: service create web
		client 2: service create web
		client 3: service create web
		client 3: leader change`, run.Options{})
	require.Empty(t, result.Violations)
	first := slices.IndexFunc(result.Events, func(e spec.Event) bool { return e.Call != nil && e.Call.Service != nil })
	assert.Len(t, calls(result.Events[first:first+3], spec.OpCreate), 3)
	assert.GreaterOrEqual(t, result.Exercised[spec.RuleAPILinearizable], 3)
}

func TestOrderIsCheckedThoughNoClientHasActed(t *testing.T) {
	assert.NotNil(t, play(t, reference(t), "swarm init --concurrent\nservice create web", run.Options{}).Order)
	assert.Nil(t, play(t, reference(t), "service create web", run.Options{}).Order)
}

// modest declares only some areas and abilities, and holds the runner to them.
func modest(t *testing.T, areas []spec.Area, abilities ...spec.Ability) spec.System {
	hello := spec.Hello{Protocol: spec.ProtocolVersion, Areas: areas, Abilities: abilities}
	allowed := map[spec.Op]bool{
		spec.OpAdvance: hello.Can(spec.Clock), spec.OpTouch: hello.Can(spec.Clock), spec.OpStep: hello.Can(spec.Stepping),
		spec.OpJoin: scenario.HasNodes(hello), spec.OpConnect: hello.Covers(spec.AreaAssign),
	}
	return tampered(t, func(req spec.Request, reply *spec.Reply) error {
		if ok, limited := allowed[req.Op]; limited {
			assert.True(t, ok, "an undeclared %s", req.Op)
		}
		if req.Op == spec.OpHello {
			reply.Hello = &hello
		}
		if !hello.Can(spec.Log) {
			reply.Revision = 0
			reply.Notices = slices.DeleteFunc(slices.Clone(reply.Notices), func(n spec.Notice) bool { return n.Commit != nil })
		}
		return nil
	})
}

func TestATargetWithoutALogIsJudgedBySnapshots(t *testing.T) {
	full, err := run.Hello(t.Context(), reference(t))
	require.NoError(t, err)
	ran := 0
	for _, sc := range scenarios.All() {
		result := play(t, modest(t, full.Areas, spec.Clock, spec.LeaderChange, spec.Volumes), sc.String(), run.Options{})
		assert.Empty(t, result.Violations, sc.Name)
		if result.Inconclusive == "" {
			ran++
			assert.True(t, slices.ContainsFunc(result.Events, func(e spec.Event) bool { return e.Snapshot != nil }))
		}
	}
	assert.Greater(t, ran, 35)
}

func TestATargetIsAskedForNothingThatItDoesNotDeclare(t *testing.T) {
	sys := modest(t, []spec.Area{spec.AreaPorts, spec.AreaAddr})
	var skipped []bool
	result := play(t, sys, "service create web -p 80 --replicas 0 &\nstep\nadvance 1h\nservice create web", run.Options{
		Observe: func(p run.Progress) { skipped = append(skipped, p.Skipped != "") },
	})
	assert.Empty(t, result.Violations)
	assert.Positive(t, result.Exercised[spec.RulePortsMatch])
	assert.Equal(t, []bool{false, false, false, false, true, false}, skipped)

	assert.Contains(t, play(t, sys, "leader change", run.Options{}).Inconclusive, "leader-change")
	assert.Equal(t, "every step was skipped", play(t, sys, "service create web --replicas 99999999", run.Options{}).Inconclusive)
}

func TestAHalfBuiltTargetDoesNotPass(t *testing.T) {
	whole := modest(t, []spec.Area{spec.AreaPorts, spec.AreaAddr})
	without := func(op spec.Op, code spec.Code) spec.System {
		return systemFunc(func(ctx context.Context, req spec.Request) (spec.Reply, error) {
			if req.Op == op {
				return spec.Reply{Code: code}, nil
			}
			return whole.Call(ctx, req)
		})
	}
	const text = "service create web --replicas 0\nservice update web"
	assert.Empty(t, play(t, whole, text, run.Options{}).Inconclusive)
	assert.Contains(t, play(t, without(spec.OpUpdate, spec.Unimplemented), text, run.Options{}).Inconclusive,
		"refused to update a service")
	assert.Contains(t, play(t, without(spec.OpUpdate, spec.OutOfSequence), text, run.Options{}).Inconclusive, "out-of-sequence")
	neverRemoves := play(t, without(spec.OpRemove, spec.Accepted), text+"\nservice rm web", run.Options{})
	assert.Equal(t, []spec.RuleID{spec.RuleAPILog}, rules(neverRemoves.Violations))

	_, err := attempt(t.Context(), t, without(spec.OpReset, spec.Accepted), text, run.Options{})
	require.ErrorContains(t, err, `still has service "web" after a reset`)
	_, err = attempt(t.Context(), t, without(spec.OpSettle, spec.Unimplemented), text, run.Options{})
	assert.ErrorContains(t, err, "every target must accept settle")
}

type systemFunc func(context.Context, spec.Request) (spec.Reply, error)

func (f systemFunc) Call(ctx context.Context, req spec.Request) (spec.Reply, error) {
	return f(ctx, req)
}

func TestAnExpectationMeansNothingAfterASkippedStep(t *testing.T) {
	result := play(t, reference(t), "volume publish data node1\nexpect reply refused", run.Options{})
	assert.Empty(t, result.Violations)
	assert.Contains(t, result.Inconclusive, "skipped")
}

func TestAReplyCannotBeExpectedOfAStepThatGotNone(t *testing.T) {
	for _, before := range []string{"settle", "service create web --lose-reply"} {
		assert.Contains(t, play(t, reference(t), before+"\nexpect reply accepted", run.Options{}).Inconclusive, "got none")
	}
}

func TestNoAgentReportsACompletedTaskAsFailed(t *testing.T) {
	steps := passes(t, "service create once --mode replicated-job\ntask report once.0 failed")
	assert.Contains(t, steps[1].Skipped, "complete")
}
