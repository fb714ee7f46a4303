package model

import (
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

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

func (j *judge) reply(reply *spec.Reply) {
	j.exercise(spec.RuleSystemAlive)
	j.now = max(j.now, reply.Time)
	c := j.calls.pending.get(reply.ID)
	if c == nil {
		return
	}
	j.request = c.ID
	accepted := reply.Code == spec.Accepted
	switch {
	case j.target.Can(spec.Log) && reply.Revision > j.cluster.revision:
		// The system may have died before it could send those commits.
		j.calls.promised = max(j.calls.promised, reply.Revision)
	case c.Op == spec.OpReport:
		j.reportAnswered(c, accepted)
	case c.Op == spec.OpDriver && accepted:
		j.confirmAnswer(c.Answer)
	case c.Op == spec.OpConnect && !accepted:
		j.refuseStream(c.Request)
	case !isWrite(c.Op) && c.Op != spec.OpGet && c.Op != spec.OpList, j.sight.blind:
	case !accepted:
		j.refused(c, reply.Code)
	case isWrite(c.Op):
		j.wrote(c, reply)
	default:
		j.read(c, reply)
	}
	if isWrite(c.Op) {
		j.calls.lastWrite = j.tick
	}
	if !j.target.Can(spec.Log) && accepted && c.Op != spec.OpGet && c.Op != spec.OpList {
		j.sight.behind = true
	}
	j.finish(c.ID)
}

// title names a call for people.
func (j *judge) title(c *call) string {
	name := nameOf(requested(c.Request))
	if c.Op != spec.OpCreate {
		name = j.calls.views.get(c.from).Name(spec.Ref{Kind: c.Kind, ID: c.Object})
	}
	op := string(c.Op)
	if c.Rollback {
		op = "rollback"
	}
	if name == "" {
		return string(c.Kind) + " " + op
	}
	return string(c.Kind) + " " + op + " " + name
}

// ruleOfCode is the rule that a baseless refusal breaks, where its code says.
var ruleOfCode = map[spec.Code]spec.RuleID{
	spec.OutOfSequence: spec.RuleAPIVersion,
	spec.NotFound:      spec.RuleAPINotFound,
	spec.AlreadyExists: spec.RuleAPINames,
}

// refused looks for a reason, in any state between the call and its return.
func (j *judge) refused(c *call, code spec.Code) {
	if j.broken(spec.RuleAPILog, c.written == 0) {
		j.violate(spec.RuleAPILog, "%s was refused (%s), yet it is in the log", j.title(c), code).Revision = c.written
		return
	}
	var miscoded *Refusal
	for _, view := range j.viewsOf(c) {
		for _, reason := range Refusals(j.target.Hello, *view, c.Request) {
			if reason.Permits(code) {
				j.exercise(reason.Rule)
				return
			}
			if miscoded == nil && !reason.Optional && j.target.judged[reason.Rule] {
				miscoded = &reason
			}
		}
	}
	mayHaveFailed := j.calls.failures > c.failures || j.rest.shaken && !j.target.Can(spec.Log)
	switch rule, known := ruleOfCode[code]; {
	case mayHaveFailed && isWrite(c.Op), j.sight.behind:
	case miscoded != nil:
		j.violate(miscoded.Rule, "%s was refused as %s; %s, which is %s", j.title(c), code, miscoded.Reason, miscoded.Code)
	case known:
		j.violate(rule, "%s was refused as %s, which it is not", j.title(c), code)
	default:
		j.violate(spec.RuleAPIAccept, "%s was refused as %s, and no rule is against it", j.title(c), code)
	}
}

// storeRules are kept by the store itself, so they hold at the very commit.
// Any other check may have been made on an earlier state of the call.
var storeRules = []spec.RuleID{spec.RuleAPINames, spec.RuleAPINotFound, spec.RuleAPIVersion}

// accepted judges a write just before its commit is applied.
func (j *judge) accepted(c *call) {
	j.exercise(spec.RuleAPIAccept)
	contested := c.overlaps || j.calls.lastWrite > c.tick
	if contested && c.Service != nil && slices.ContainsFunc(portsOf(c.Service), func(p spec.Port) bool { return p.Published != 0 }) {
		j.exercise(spec.RuleAPIPortConflictAtomic)
	}
	binding := func(r Refusal) bool { return !r.Optional && (!r.Background || !j.sight.behind) }
	var reported []spec.RuleID
	for _, reason := range Refusals(j.target.Hello, j.cluster, c.Request) {
		if !binding(reason) || slices.Contains(reported, reason.Rule) {
			continue
		}
		rule := reason.Rule
		throughout := slices.Contains(storeRules, rule) || every(j.viewsOf(c), func(view *Cluster) bool {
			return slices.ContainsFunc(Refusals(j.target.Hello, *view, c.Request),
				func(r Refusal) bool { return r.Rule == rule && binding(r) })
		})
		if !throughout {
			if rule != spec.RuleAPIPortConflict || reason.Background || !contested {
				continue
			}
			rule = spec.RuleAPIPortConflictAtomic
		}
		reported = append(reported, reason.Rule)
		v := j.violate(rule, "%s was accepted, though %s", j.title(c), reason.Reason)
		if reason.Rule == spec.RuleAPIPortConflict {
			j.blamePortUser(v, c)
		}
	}
}

func (j *judge) blamePortUser(v *Violation, c *call) {
	for _, p := range portsOf(c.Service) {
		for _, user := range j.cluster.ports.get(numberOf(p)) {
			if clash(p, spec.ServiceID(c.Object), user) {
				v.about(serviceRef(user.service)).against(user.since)
				return
			}
		}
	}
}

func (j *judge) wrote(c *call, reply *spec.Reply) {
	switch {
	case !j.target.Can(spec.Log):
		j.assume(c, reply)
	case c.written == 0 && c.Op != spec.OpCreate && j.missingThroughout(c):
		j.violate(spec.RuleAPINotFound, "%s was accepted, though there is no such %s", j.title(c), c.Kind)
	case j.broken(spec.RuleAPILog, c.written != 0):
		j.violate(spec.RuleAPILog, "%s was accepted, but is not in the log", j.title(c))
	case c.Op != spec.OpRemove && !j.returnsWritten(c, reply.Objects):
		j.violate(spec.RuleAPILog, "%s did not return the object that it wrote", j.title(c)).Revision = c.written
	}
}

func (j *judge) missingThroughout(c *call) bool {
	return every(j.viewsOf(c), func(view *Cluster) bool { return !view.exists(spec.Ref{Kind: c.Kind, ID: c.Object}) })
}

func (j *judge) returnsWritten(c *call, objects []spec.Object) bool {
	return len(objects) == 1 && slices.ContainsFunc(j.viewsOf(c), func(view *Cluster) bool {
		return view.revision >= c.written && view.shows(objects[0])
	}) && (objects[0].Ref() == spec.Ref{Kind: c.Kind, ID: c.Object} ||
		c.Op == spec.OpCreate && objects[0].Ref().Kind == c.Kind && nameOf(objects[0]) == nameOf(requested(c.Request)))
}

func (j *judge) read(c *call, reply *spec.Reply) {
	if j.sight.behind {
		return
	}
	j.exercise(spec.RuleAPILog)
	ref := spec.Ref{Kind: c.Kind, ID: c.Object}
	views := j.viewsOf(c)
	if c.Op == spec.OpGet && j.missingThroughout(c) {
		j.violate(spec.RuleAPINotFound, "%s was answered, though there is no such %s", j.title(c), c.Kind)
		return
	}
	_, twice := repeated(reply.Objects, spec.Object.Ref)
	explains := func(view *Cluster) bool {
		if c.Op == spec.OpGet {
			return len(reply.Objects) == 1 && reply.Objects[0].Ref() == ref && view.shows(reply.Objects[0])
		}
		return len(reply.Objects) == len(view.List(c.Kind)) &&
			every(reply.Objects, func(o spec.Object) bool { return o.Ref().Kind == c.Kind && view.shows(o) })
	}
	if twice || !slices.ContainsFunc(views, explains) {
		j.violate(spec.RuleAPILog, "%s returned what the store never held during the call", j.title(c))
	}
}

func (j *judge) reportAnswered(c *call, accepted bool) {
	id := spec.TaskID(c.Object)
	foreign := every(j.viewsOf(c), func(view *Cluster) bool {
		t := view.Task(id)
		return t != nil && t.Node != "" && t.Node != c.Node
	})
	if foreign && !j.sight.behind && j.broken(spec.RuleTasksMonotonic, !accepted) {
		j.violate(spec.RuleTasksMonotonic, "node %s was allowed to report on %s, a task of node %s",
			c.Node, j.cluster.Name(taskRef(id)), j.cluster.Task(id).Node).about(taskRef(id))
	}
}
