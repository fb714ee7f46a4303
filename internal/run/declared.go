package run

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// declared judges system.declared. Most rules go by what the store shows, so a
// target that refused or ignored the outside world and the faults would leave
// them nothing to judge, and pass.
//
// Only a call that overlaps no other is judged.
type declared struct {
	hello   spec.Hello
	verdict model.Verdict

	inFlight int
	// lone is the call in flight, if it has had no company.
	lone *spec.Request
	now  time.Duration

	// atRest says that nothing was written since the cluster settled, so that it
	// is as the model last saw it.
	atRest bool
	// leading lasts from a barrier to the next stop.
	leading bool
	// mayFail lasts from the arming of a failure until the cluster converges.
	mayFail bool

	// owed has the accepted calls whose effect must show by the next barrier.
	owed map[spec.Ref]owedEffect
	// dropped has the nodes whose stream was to be dropped, and whether the
	// cluster has settled since.
	dropped map[spec.NodeID]bool
	failure armedFailure
	stop    stoppedLeader
}

type owedEffect struct {
	call *spec.Request
	// version is that of the volume before the call.
	version spec.Version
}

// add judges an event, given the cluster before and after it.
func (d *declared) add(e spec.Event, before, after *model.State) model.Verdict {
	d.verdict = model.Verdict{}
	switch {
	case e.Hello != nil:
		d.hello, d.owed, d.dropped = *e.Hello, map[spec.Ref]owedEffect{}, map[spec.NodeID]bool{}
	case e.Call != nil:
		d.call(e.Call)
	case e.Reply != nil:
		d.reply(e.Reply, after)
	case e.Commit != nil:
		d.atRest = false
		d.commitUnderFailure(e.Commit)
		d.commitUnderStop(e.Commit, before)
	case e.Message != nil && e.Message.Type != spec.Closed && d.dropped[e.Message.Node]:
		delete(d.dropped, e.Message.Node)
		d.require(false, model.Violation{Objects: []spec.Ref{nodeRef(e.Message.Node)}},
			"the target accepted disconnect for node %s, and still sends on its stream", after.Cluster().Name(nodeRef(e.Message.Node)))
	case e.Snapshot != nil:
		d.snapshotUnderStop(e.Snapshot, before)
	case e.Barrier != "":
		d.barrier(e.Barrier, after)
	}
	return d.verdict
}

// require exercises the rule, and breaks it as v says unless the condition holds.
func (d *declared) require(holds bool, v model.Violation, format string, args ...any) {
	d.verdict.Exercised = exercisedDeclared
	if !holds {
		v.Rule, v.Detail = spec.RuleSystemDeclared, fmt.Sprintf(format, args...)
		d.verdict.Violations = append(d.verdict.Violations, v)
	}
}

var exercisedDeclared = []spec.RuleID{spec.RuleSystemDeclared}

func nodeRef(id spec.NodeID) spec.Ref { return spec.Ref{Kind: spec.KindNode, ID: spec.ID(id)} }

func (d *declared) call(req *spec.Request) {
	d.inFlight++
	d.lone = req
	if d.inFlight > 1 {
		d.lone, d.atRest = nil, false
	}
	switch req.Op {
	case spec.OpReset:
		*d = declared{hello: d.hello, inFlight: 1, leading: true, owed: map[spec.Ref]owedEffect{}, dropped: map[spec.NodeID]bool{}}
	case spec.OpConnect:
		delete(d.dropped, req.Node)
	case spec.OpJoin, spec.OpLose:
		delete(d.owed, nodeRef(req.Node))
	case spec.OpRemove:
		delete(d.owed, spec.Ref{Kind: req.Kind, ID: req.Object})
	case spec.OpStop:
		// A leader may take with it what it had yet to write.
		d.leading = false
		clear(d.owed)
	case spec.OpStart:
		d.stop = stoppedLeader{}
	case spec.OpFail:
		d.failure = armedFailure{}
		clear(d.owed)
		if d.lone == nil {
			d.mayFail = true
		}
	}
}

func (d *declared) reply(reply *spec.Reply, s *model.State) {
	req, began := d.lone, d.now
	d.inFlight, d.lone, d.now = d.inFlight-1, nil, max(d.now, reply.Time)
	if req == nil {
		d.failure.exact = false
		return
	}
	accepted, where := reply.Code == spec.Accepted, model.Violation{Request: req.ID}
	if what := mustAccept(req, s); what != "" && d.atRest && !d.mayFail {
		d.require(accepted, where, "the target refused %s, as %s (%.200q)", what, reply.Code, reply.Error)
	}
	if !accepted {
		d.failure.exact = false
		return
	}
	d.replyUnderFailure(req, d.now > began)
	switch req.Op {
	case spec.OpGet, spec.OpList, spec.OpPoll:
		return
	case spec.OpAdvance:
		d.require(reply.Time-began >= req.Duration, where,
			"the clock was to move by %v from %v, and the reply has the time %v", req.Duration, began, reply.Time)
	case spec.OpDisconnect:
		d.dropped[req.Node] = false
	case spec.OpFail:
		d.arm(req)
	case spec.OpStop:
		d.stop = stoppedLeader{stopped: true, revision: reply.Revision}
	case spec.OpJoin, spec.OpLose:
		d.owe(nodeRef(req.Node), owedEffect{call: req})
	case spec.OpPublish, spec.OpUnpublished:
		if v := s.Cluster().Volume(spec.VolumeID(req.Object)); v != nil && d.atRest && changesVolume(req, v) {
			d.owe(spec.Ref{Kind: spec.KindVolume, ID: req.Object}, owedEffect{req, v.Version})
		}
	}
	d.atRest = false
}

// mustAccept describes a call from the outside world that a cluster at rest has
// no ground to refuse. It is empty for any other.
func mustAccept(req *spec.Request, s *model.State) string {
	ready := func() bool {
		node := s.Cluster().Node(req.Node)
		return node != nil && node.State == spec.NodeReady
	}
	switch req.Op {
	case spec.OpJoin:
		if req.Node != "" {
			return "the join of a node"
		}
	case spec.OpDriver:
		return "to set a secret driver's answer"
	case spec.OpConfigure:
		if req.Settings != nil && req.Settings.HistoryLimit > 0 {
			return "to change the cluster's settings"
		}
	case spec.OpLose, spec.OpConnect, spec.OpDisconnect:
		if ready() {
			return "to " + string(req.Op) + " a node that is ready"
		}
	case spec.OpReport:
		t := s.Cluster().Task(spec.TaskID(req.Object))
		own := t != nil && t.Node == req.Node && spec.TaskAssigned <= t.State && t.State <= spec.TaskRunning
		if own && t.State < req.State && req.State <= spec.TaskRejected && ready() {
			return "a ready node's news of its own task"
		}
	case spec.OpPublish:
		if s.Cluster().Volume(spec.VolumeID(req.Object)) != nil {
			return "the volume controller's write to a volume that exists"
		}
	case spec.OpUnpublished:
		if v := s.Cluster().Volume(spec.VolumeID(req.Object)); v != nil && changesVolume(req, v) && ready() {
			return "a ready node's word that it let go of a volume, as it was asked to"
		}
	}
	return ""
}

// changesVolume reports whether a publish or an unpublished has yet to show in
// a volume.
func changesVolume(req *spec.Request, v *spec.Volume) bool {
	if req.Op == spec.OpUnpublished {
		return slices.ContainsFunc(v.Publications, func(p spec.Publication) bool {
			return p.Node == req.Node && p.State == spec.PendingNodeUnpublish
		})
	}
	sameStage := func(a, b spec.Publication) bool { return a.Node == b.Node && a.State == b.State }
	return v.Info == nil && req.Info != nil || !slices.EqualFunc(req.Publications, v.Publications, sameStage)
}

func (d *declared) owe(ref spec.Ref, effect owedEffect) {
	if d.leading && !d.mayFail {
		d.owed[ref] = effect
	}
}

func (d *declared) barrier(b spec.Barrier, s *model.State) {
	if len(d.owed) > 0 {
		byCall := func(a, b spec.Ref) int { return int(d.owed[a].call.ID) - int(d.owed[b].call.ID) }
		for _, ref := range slices.SortedFunc(maps.Keys(d.owed), byCall) {
			d.requireEffect(ref, d.owed[ref], s.Cluster())
		}
		clear(d.owed)
	}
	for node := range d.dropped {
		d.dropped[node] = true
	}
	d.inFlight, d.atRest, d.leading = 0, true, true
	d.failure.counting = true
	if b == spec.Converged {
		d.mayFail = false
	}
}

func (d *declared) requireEffect(ref spec.Ref, effect owedEffect, c model.Cluster) {
	req := effect.call
	o, _ := c.Get(ref)
	var shows bool
	switch req.Op {
	case spec.OpJoin:
		shows = o.Node != nil && o.Node.State == spec.NodeReady && describes(o.Node, req.Description)
	case spec.OpLose:
		shows = o.Node == nil || o.Node.State == spec.NodeDown
	default:
		shows = o.Version() != effect.version
	}
	d.require(shows, model.Violation{Request: req.ID, Objects: []spec.Ref{ref}},
		"the target accepted %s for %s %s, which does not show it once settled", req.Op, ref.Kind, c.Name(ref))
}

func describes(node *spec.Node, sent *spec.NodeDescription) bool {
	if sent == nil {
		return true
	}
	var got spec.NodeDescription
	if node.Description != nil {
		got = *node.Description
	}
	return got.Hostname == sent.Hostname && got.Capacity == sent.Capacity &&
		len(got.Generic) == len(sent.Generic) && len(got.Plugins) >= len(sent.Plugins) &&
		maps.Equal(got.EngineLabels, sent.EngineLabels) && maps.Equal(got.Topology, sent.Topology)
}
