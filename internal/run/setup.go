package run

import (
	"fmt"

	"github.com/swarmspec/swarmspec/internal/protocol/stdio"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// setUp resets the system, and gives it what every scenario starts from.
func (r *Run) setUp(s scenario.Scenario) {
	settings := s.Settings
	pool := scenario.Pool.Or(settings, scenario.DefaultPool)
	config := spec.ClusterConfig{
		Pool:         pool,
		SubnetBits:   max(pool.Bits(), int(scenario.SubnetBits.Or(settings, scenario.DefaultSubnetBits))),
		HistoryLimit: int(scenario.HistoryLimit.Or(settings, scenario.DefaultHistoryLimit)),
		Seed:         uint64(scenario.Seed.Get(settings)),
		Concurrent:   s.Concurrent(),
		Verbose:      r.opts.Verbose,
	}
	if live := r.hello.Live; live != nil {
		config = live.Cluster
		config.SlowStop = s.SlowsStops()
	}
	r.settings, r.managers = spec.Settings{HistoryLimit: config.HistoryLimit}, int(scenario.Managers.Or(settings, 1))
	if r.hello.Can(spec.Managers) {
		r.managers = int(s.Managers())
	}
	r.demand(spec.Request{Op: spec.OpReset, Objects: r.opts.Objects, Cluster: &config})
	if len(r.opts.Objects) > 0 {
		r.adopt(r.opts.Objects)
	} else {
		r.populate(settings)
	}
	r.report(-1, r.scenario.Init(), Outcome{})
}

// adopt takes in objects that the cluster has and no commit will show.
func (r *Run) adopt(objects []spec.Object) {
	var commit spec.Commit
	for _, o := range r.digest.objects(objects) {
		commit.Changes = append(commit.Changes, spec.Change{Object: o})
		if o.Service != nil {
			r.allowFor(&o.Service.Spec)
		}
	}
	r.notice(spec.Notice{Commit: &commit})
	r.settle(unlimited)
}

// populate makes the ingress network and the nodes by ordinary calls, so that
// the model judges those too.
func (r *Run) populate(settings scenario.Args) {
	if r.hello.Covers(spec.AreaAddr) && !scenario.NoIngress.In(settings) {
		ingress := &spec.NetworkSpec{Name: "ingress", Ingress: true}
		if scenario.IngressSubnet.In(settings) {
			ingress.Subnets = []spec.SubnetSpec{{Subnet: scenario.IngressSubnet.Get(settings).String()}}
		}
		r.control(spec.Request{Op: spec.OpCreate, Kind: spec.KindNetwork, Network: ingress}, nil)
	}
	if r.hello.Live != nil {
		r.nameNodes()
	} else if scenario.HasNodes(r.hello) {
		for i := range scenario.Nodes.Or(settings, scenario.DefaultNodes) {
			r.playNode(scenario.Step{Verb: scenario.NodeJoin, Name: "node" + (i + 1).String()})
		}
	}
	r.settle(unlimited)
	if left := r.names.present[spec.KindService]; len(left) > 0 {
		r.fail(&stdio.ProtocolError{
			Problem: fmt.Sprintf("still has service %q after a reset", left[0]),
			Hint:    "reset must forget every object",
		})
	}
}
