package run_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/linearizability"
	"github.com/swarmspec/swarmspec/spec"
)

func TestTheSearchGetsTheRepliesThatFollowAViolation(t *testing.T) {
	system := reference(t)
	ignoresVersions := systemFunc(func(ctx context.Context, req spec.Request) (spec.Reply, error) {
		if req.Op == spec.OpUpdate {
			current, _ := system.Call(ctx, spec.Request{Op: spec.OpGet, Kind: req.Kind, Object: req.Object})
			req.Version = current.Objects[0].Version()
		}
		return system.Call(ctx, req)
	})
	result := play(t, ignoresVersions, `
		swarm init --concurrent
		service create web --replicas 0
		service update web --image app:2
		service update web --image app:3 --version stale`, run.Options{})

	require.Equal(t, []spec.RuleID{spec.RuleAPIVersion, spec.RuleAPILinearizable}, rules(result.Violations))
	assert.Equal(t, linearizability.Illegal, result.Order.Search)
	assert.NotContains(t, result.Order.Reason, "no reply")
}

func TestAnotherBrokenRuleExplainsADisagreement(t *testing.T) {
	// The allocator's write keeps the version, so one version has two contents.
	var first spec.Version
	freeze := func(o *spec.Object) {
		if o.Service != nil {
			o.Service = new(*o.Service)
			o.Service.Version = first
		}
	}
	system := tampered(t, func(req spec.Request, reply *spec.Reply) error {
		if req.Op == spec.OpCreate {
			first = reply.Objects[0].Version()
		}
		for i := range reply.Objects {
			freeze(&reply.Objects[i])
		}
		for _, n := range reply.Notices {
			for i := 0; n.Commit != nil && i < len(n.Commit.Changes); i++ {
				freeze(&n.Commit.Changes[i].Object)
			}
		}
		return nil
	})
	result := play(t, system, `
		swarm init --concurrent
		service create web --replicas 0 --publish 80
		service inspect web`, run.Options{Endless: true})

	require.True(t, result.Order.Disputed())
	assert.Equal(t, linearizability.Linearizable, result.Order.Outcome)
	assert.Empty(t, result.Inconclusive)
}
