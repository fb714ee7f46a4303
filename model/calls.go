package model

import "github.com/swarmspec/swarmspec/spec"

// calls are those in flight, and every state of the store that one of them
// can have seen.
type calls struct {
	pending numbered[spec.RequestID, *call]
	// views has the cluster after each commit from oldest to height.
	views          numbered[uint64, *Cluster]
	oldest, height uint64
	// lastWrite is when a write was last called or answered.
	lastWrite tick
	// promised is the highest revision that a reply has told of.
	promised spec.Revision
	// failures counts the commits that were made to fail.
	failures int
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
	if c.pending.len() == 0 {
		cluster := j.cluster
		c.views, c.oldest = numbered[uint64, *Cluster]{}.with(c.height, &cluster), c.height
	}
	overlaps := first(c.pending.values, func(other *call) bool { return isWrite(other.Op) }) != nil
	if isWrite(req.Op) {
		c.lastWrite = j.tick
	}
	if !j.target.Can(spec.Log) && (overlaps || isWrite(req.Op) && c.pending.len() > 0) {
		j.sight.blind = true
	}
	c.pending = c.pending.with(req.ID,
		&call{Request: req, tick: j.tick, from: c.height, failures: c.failures, overlaps: overlaps})
}

// addView lets the calls in flight see the present cluster.
func (j *judge) addView() {
	j.calls.height++
	if j.calls.pending.len() > 0 {
		cluster := j.cluster
		j.calls.views = j.calls.views.with(j.calls.height, &cluster)
	}
}

// viewsOf lists the states that a call can have seen so far, newest first.
func (j *judge) viewsOf(c *call) []*Cluster {
	views := make([]*Cluster, 0, j.calls.height-c.from+1)
	for h := j.calls.height + 1; h > c.from; h-- {
		views = append(views, j.calls.views.get(h-1))
	}
	return views
}

func (j *judge) finish(id spec.RequestID) {
	c := &j.calls
	if c.pending = c.pending.without(id); c.pending.len() == 0 {
		c.views = numbered[uint64, *Cluster]{}
		return
	}
	needed := c.height
	for other := range c.pending.values {
		needed = min(needed, other.from)
	}
	for ; c.oldest < needed; c.oldest++ {
		c.views = c.views.without(c.oldest)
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
