package model

import (
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

func (j *judge) reply(reply *spec.Reply) {
	j.exercise(spec.RuleSystemAlive)
	j.now = max(j.now, reply.Time)
	c := j.calls.find(reply.ID)
	if c == nil {
		return
	}
	j.request = c.ID
	accepted := reply.Code == spec.Accepted
	if losesReports(c.Request) {
		j.excuseReports()
	}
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
	name := requested(c.Request).Name()
	if c.Op != spec.OpCreate {
		views := j.viewsOf(c)
		name = views[len(views)-1].Name(spec.Ref{Kind: c.Kind, ID: c.Object})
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
			if miscoded == nil && !reason.Optional && !j.target.skipped[reason.Rule] {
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
		c.Op == spec.OpCreate && objects[0].Ref().Kind == c.Kind && objects[0].Name() == requested(c.Request).Name())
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
