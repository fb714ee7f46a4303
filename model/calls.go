package model

import (
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// calls are those in flight, and every state of the store that one of them
// can have seen.
type calls struct {
	pending []*call
	// views has the cluster after each commit, from height back to oldest.
	views          *view
	oldest, height uint64
	// lastWrite is when a write was last called or answered.
	lastWrite tick
	// promised is the highest revision that a reply has told of.
	promised spec.Revision
	// failures counts the commits that were made to fail.
	failures int
}

type view struct {
	Cluster
	older *view
}

type call struct {
	*spec.Request
	tick tick
	// from is the first view that it can have seen, and failures the count of
	// failed commits at that time.
	from     uint64
	failures int
	// overlaps says that a write was in flight when it was called.
	overlaps bool
	// written is the revision of its commit.
	written spec.Revision
}

func (c *calls) find(id spec.RequestID) *call {
	return first(c.pending, func(other *call) bool { return other.ID == id })
}

func (c *calls) others(id spec.RequestID) []*call {
	if len(c.pending) == 1 && c.pending[0].ID == id {
		return nil
	}
	return minus(c.pending, func(other *call) bool { return other.ID == id })
}

func (c *calls) put(next call) { c.pending = append(c.others(next.ID), &next) }

func (c *calls) writing() bool {
	return slices.ContainsFunc(c.pending, func(other *call) bool { return isWrite(other.Op) })
}

func isWrite(op spec.Op) bool {
	return op == spec.OpCreate || op == spec.OpUpdate || op == spec.OpRemove
}

func (j *judge) call(req *spec.Request) {
	switch req.Op {
	case spec.OpReset:
		target := j.target
		j.State = New()
		j.target, j.config = target, req.Cluster
		return
	case spec.OpHello, spec.OpPoll, spec.OpStep, spec.OpSettle, spec.OpAdvance, spec.OpTouch:
		j.sight.behind = !j.target.Can(spec.Log)
		return
	case spec.OpDriver:
		j.offerAnswer(req.Answer)
	case spec.OpStop:
		j.window = window{}
		j.endStreams()
	case spec.OpJoin:
		j.disturb()
	case spec.OpLose:
		j.disturb()
		j.endStream(req.Node)
	case spec.OpReport:
		j.window.calm = astir
	case spec.OpFail:
		// Without a log, a failed commit cannot be seen.
		j.rest.shaken = j.rest.shaken || req.Count > 0 && !j.target.Can(spec.Log)
	case spec.OpConnect:
		j.openStream(req)
	case spec.OpDisconnect:
		j.endStream(req.Node)
	case spec.OpUnpublished:
		j.streams.letGo = j.streams.letGo.including(letGoKey(req.Node, spec.VolumeID(req.Object)))
	default:
	}

	if losesReports(req) {
		j.excuseReports()
	}
	c := &j.calls
	if len(c.pending) == 0 {
		c.views, c.oldest = &view{Cluster: j.cluster}, c.height
	}
	overlaps := c.writing()
	if isWrite(req.Op) {
		c.lastWrite = j.tick
	}
	if !j.target.Can(spec.Log) && (overlaps || isWrite(req.Op) && len(c.pending) > 0) {
		j.sight.blind = true
	}
	c.put(call{Request: req, tick: j.tick, from: c.height, failures: c.failures, overlaps: overlaps})
}

// addView lets the calls in flight see the present cluster.
func (j *judge) addView() {
	j.calls.height++
	if len(j.calls.pending) > 0 {
		j.calls.views = &view{j.cluster, j.calls.views}
	}
}

// viewsOf lists the states that a call can have seen so far, newest first.
func (j *judge) viewsOf(c *call) []*Cluster { return j.calls.viewsSince(c.from) }

func (c *calls) viewsSince(from uint64) []*Cluster {
	views, v := make([]*Cluster, c.height-from+1), c.views
	for i := range views {
		views[i], v = &v.Cluster, v.older
	}
	return views
}

func (j *judge) finish(id spec.RequestID) {
	c := &j.calls
	if c.pending = c.others(id); len(c.pending) == 0 {
		c.views = nil
		return
	}
	needed := c.height
	for _, other := range c.pending {
		needed = min(needed, other.from)
	}
	// Dropping old views means copying the rest, so it waits until most are old.
	if needed-c.oldest > c.height-needed {
		var kept *view
		for _, cluster := range slices.Backward(c.viewsSince(needed)) {
			kept = &view{*cluster, kept}
		}
		c.views, c.oldest = kept, needed
	}
}

// forgetCalls ends the calls whose replies were lost.
func (j *judge) forgetCalls() {
	if j.calls.promised > j.cluster.revision {
		j.violate(spec.RuleAPILog, "a reply told of revision %d, but the log ends at %d",
			j.calls.promised, j.cluster.revision)
	}
	j.calls = calls{height: j.calls.height}
}
