package run_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/spec"
)

// shirking answers some operations with a code, and does not carry them out.
func shirking(sys spec.System, code spec.Code, ops ...spec.Op) spec.System {
	return systemFunc(func(ctx context.Context, req spec.Request) (spec.Reply, error) {
		if !slices.Contains(ops, req.Op) {
			return sys.Call(ctx, req)
		}
		// A read has the time and the revision.
		reply, err := sys.Call(ctx, spec.Request{ID: req.ID, Op: spec.OpList, Kind: spec.KindNetwork})
		return spec.Reply{Code: code, Time: reply.Time, Revision: reply.Revision}, err
	})
}

const releasing = "volume create data\nvolume attach data node1\nvolume publish data node1\nvolume unpublish data node1"

func TestATargetIsHeldToWhatItDeclares(t *testing.T) {
	areas := []spec.Area{
		spec.AreaAPI, spec.AreaPorts, spec.AreaAddr, spec.AreaSlots, spec.AreaTasks, spec.AreaUpdate, spec.AreaAssign,
	}
	abilities := []spec.Ability{spec.Clock, spec.LeaderChange, spec.CommitFailure, spec.SecretDrivers, spec.Volumes}
	for _, tc := range []struct {
		code       spec.Code
		op         spec.Op
		text, want string
	}{
		{spec.Unimplemented, spec.OpJoin, "node join node9", "refused the join"},
		{spec.Unimplemented, spec.OpConnect, "settle", "refused to connect"},
		{spec.Internal, spec.OpDisconnect, "node disconnect node1", "refused to disconnect"},
		{spec.Unavailable, spec.OpLose, "node down node1", "refused to lose"},
		{spec.NotFound, spec.OpReport, "service create web", "its own task"},
		{spec.Unimplemented, spec.OpDriver, "driver set vault", "secret driver"},
		{spec.Unimplemented, spec.OpPublish, releasing, "volume controller"},
		{spec.Unimplemented, spec.OpUnpublished, releasing, "let go of a volume"},
		{spec.Accepted, spec.OpJoin, "settle", "accepted join for node node1"},
		{spec.Accepted, spec.OpLose, "node down node1", "accepted lose for node node1"},
		{spec.Accepted, spec.OpDisconnect, "node disconnect node1\nservice create web", "accepted disconnect for node node1"},
		{spec.Accepted, spec.OpPublish, releasing, "accepted publish for volume data"},
		{spec.Accepted, spec.OpUnpublished, releasing, "accepted unpublished for volume data"},
		{spec.Accepted, spec.OpAdvance, "advance 5s", "the clock was to move by 5s"},
		{spec.Accepted, spec.OpFail, "commit fail\nservice create web", "had agreed to fail"},
		{spec.Accepted, spec.OpStop, "leader stop\nservice create web", "while the leader was stopped"},
	} {
		for _, abilities := range [][]spec.Ability{abilities, append(slices.Clip(abilities), spec.Log)} {
			honest := play(t, modest(t, areas, abilities...), tc.text, run.Options{})
			assert.Empty(t, honest.Violations, tc.text)

			result := play(t, shirking(modest(t, areas, abilities...), tc.code, tc.op), tc.text, run.Options{})
			require.Equal(t, []spec.RuleID{spec.RuleSystemDeclared}, rules(result.Violations), "%s %v", tc.want, abilities)
			assert.Contains(t, result.Violations[0].Detail, tc.want)

			again := run.NewJudge(nil)
			for _, e := range result.Events {
				again.Add(e)
			}
			assert.True(t, again.Stopped, "the history alone shows it")
			assert.Equal(t, result.Exercised, again.Exercised)
		}
	}
}

func TestAStartThatIsIgnoredDoesNotPass(t *testing.T) {
	result := play(t, shirking(reference(t), spec.Accepted, spec.OpStart), "leader change", run.Options{})
	assert.Equal(t, []spec.RuleID{spec.RuleSystemDeclared}, rules(result.Violations))
}

func TestARefusalWithACauseBreaksNothing(t *testing.T) {
	for _, text := range []string{
		"node down node9",
		"node down node1\nnode connect node1",
		"leader stop\nnode connect node1",
		"commit fail\nnode down node1",
		"service create web --mode global\ntask report web.node1 failed --from node2",
	} {
		steps := passes(t, text)
		assert.NotEqual(t, spec.Accepted, steps[len(steps)-1].Code, text)
	}
	passes(t, "commit fail --skip 2\nservice create web\nservice create api &\ncommit fail")
}

func TestAFailureMayBeSpentBeforeItsReply(t *testing.T) {
	for _, spent := range []bool{false, true} {
		events := []spec.Event{
			{Hello: &spec.Hello{Abilities: []spec.Ability{spec.Log, spec.CommitFailure}}},
			{Call: &spec.Request{ID: 1, Op: spec.OpFail, Count: 1}},
		}
		if spent {
			events = append(events, spec.Event{Commit: &spec.Commit{Failed: true}})
		}
		events = append(events, spec.Event{Reply: &spec.Reply{ID: 1}}, spec.Event{Barrier: spec.Settled},
			spec.Event{Commit: &spec.Commit{Revision: 1}})
		judge := run.NewJudge(nil)
		for _, e := range events {
			judge.Add(e)
		}
		assert.Equal(t, !spent, judge.Stopped)
	}
}
