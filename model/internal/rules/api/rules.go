package api

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/refusals"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// Most rules of the API are reasons to refuse a call. [refusals.Of] lists
// them, each under its rule; here a reply is held to that list. It is right if any
// state between the call and its return explains it.
var apiRules = []Row[facts]{
	OneOf(append(refusalRules, spec.RuleAPIAccept, spec.RuleAddrSubnets), refusedCalls, refusalHasAReason, Past),
	OneOf(refusalRules, ignoredReasons, reasonMayBeIgnored, Past),
	Rule(spec.RuleAPIAccept, acceptedWrites, apiAccept, Past),
	Rule(spec.RuleAPINotFound, acceptedCalls, apiNotFound, Past),
	Rule(spec.RuleAPIVersion, edits, apiVersion, Past),
	Rule(spec.RuleAPIPortConflictAtomic, acceptedWrites, apiPortConflictAtomic, Past),
	Rule(spec.RuleAPIUpdateEffect, commits, apiUpdateEffect, Past),
}

// refusalRules can demand a refusal.
var refusalRules = []spec.RuleID{
	spec.RuleAPIValidate, spec.RuleAPIUnservable, spec.RuleAPINames, spec.RuleAPINotFound, spec.RuleAPIVersion,
	spec.RuleAPIImmutable, spec.RuleAPIPortConflict, spec.RuleAPIIngress, spec.RuleAPIInUse,
	spec.RuleAPIUpdateEffect, spec.RuleAPIRollbackChecked, spec.RuleAPIManagers,
}

var (
	// refusedCalls and acceptedCalls are the control calls that have just been
	// answered, if the specs are known and the log has caught up.
	refusedCalls  = At(spec.OnReply, func(f facts) []*evidence.Call { return f.controlCall(false) })
	acceptedCalls = At(spec.OnReply, func(f facts) []*evidence.Call { return f.controlCall(true) })

	// acceptedWrites are those that take effect now: at their commit or,
	// without a log, at their reply.
	acceptedWrites = At(spec.OnCommit, func(f facts) []*evidence.Call {
		return OneIf(f.Accepted != nil, f.Accepted)
	})
	// ignoredReasons demanded, just before it, that such a write be refused.
	ignoredReasons = At(spec.OnCommit, func(f facts) []refusals.Refusal {
		if f.Accepted == nil {
			return nil
		}
		return f.demands(f.Before.Store, f.Accepted)
	})
)

func (f facts) controlCall(accepted bool) []*evidence.Call {
	c := f.Answer.Call
	known := c != nil && (c.Writes() || c.Reads()) && !f.Answer.AheadOfLog && !f.SpecsUnknown
	return OneIf(known && f.Answer.Accepted() == accepted, c)
}

// demands lists the first reason for which each rule demands a refusal. Where
// loops may have worked unseen, a reason that rests on their work is unknown.
func (f facts) demands(state *store.Store, c *evidence.Call) (demands []refusals.Refusal) {
	for _, r := range refusals.Of(f.Hello, state, c.Request) {
		if !r.Optional && (!r.Background || !f.Stale) && !slices.ContainsFunc(demands, sameRuleAs(r)) {
			demands = append(demands, r)
		}
	}
	return demands
}

func (f facts) judges(id spec.RuleID) bool {
	r, _ := spec.LookupRule(id)
	return r.AppliesTo(*f.Hello)
}

// ruleOfCode is the rule that a baseless refusal breaks, where its code says.
var ruleOfCode = map[spec.Code]spec.RuleID{
	spec.OutOfSequence: spec.RuleAPIVersion,
	spec.NotFound:      spec.RuleAPINotFound,
	spec.AlreadyExists: spec.RuleAPINames,
}

// A refusal has a reason, and the code that goes with it.
func refusalHasAReason(f facts, c *evidence.Call) Result {
	if c.Written != 0 {
		return None // It breaks api.log.
	}
	code := f.Answer.Reply.Code
	var miscoded *refusals.Refusal
	for _, state := range f.StatesDuring(c) {
		for _, reason := range refusals.Of(f.Hello, state, c.Request) {
			if reason.Permits(code) {
				return Held.Under(reason.Rule)
			}
			if miscoded == nil && !reason.Optional && f.judges(reason.Rule) {
				miscoded = &reason
			}
		}
	}
	switch {
	case c.Writes() && f.CommitMayHaveFailed(c):
		return Excused("commit-failed").Under(spec.RuleAPIAccept)
	case f.UnseenWorkExplains(c, code):
		return Excused("unseen-work").Under(spec.RuleAPIAccept)
	case miscoded != nil:
		return Broken(kindOf(c, "wrong-code"), "%s was refused as %s; %s, which is %s",
			f.title(c), code, miscoded.Reason, miscoded.Code).Under(miscoded.Rule)
	case ruleOfCode[code] != "":
		return Broken(kindOf(c, "untrue-code"), "%s was refused as %s, which it is not", f.title(c), code).Under(ruleOfCode[code])
	}
	return Broken(kindOf(c, "refused"), "%s was refused as %s, and no rule is against it",
		f.title(c), code).Under(spec.RuleAPIAccept)
}

// A write is accepted against a rule only if the rule did not object at some
// point of the call. The store itself keeps names, existence and versions, so
// those hold at the very commit.
func reasonMayBeIgnored(f facts, reason refusals.Refusal) Result {
	atCommit := reason.Rule == spec.RuleAPINames || reason.Rule == spec.RuleAPINotFound || reason.Rule == spec.RuleAPIVersion
	if !atCommit && !f.stoodThroughout(reason) {
		return Held.Under(reason.Rule)
	}
	return f.acceptedDespite(reason).Under(reason.Rule)
}

func (f facts) stoodThroughout(reason refusals.Refusal) bool {
	return lists.Every(f.StatesBefore(f.Accepted, &f.Commit), func(state *store.Store) bool {
		return slices.ContainsFunc(f.demands(state, f.Accepted), sameRuleAs(reason))
	})
}

func (f facts) acceptedDespite(reason refusals.Refusal) Result {
	c := f.Accepted
	r := Broken(kindOf(c, "accepted"), "%s was accepted, though %s", f.title(c), reason.Reason)
	if reason.Rule != spec.RuleAPIPortConflict {
		return r
	}
	for _, p := range PortsOf(c.Service) {
		for _, user := range f.Before.Ports.Get(NumberOf(p)) {
			if Clash(p, spec.ServiceID(c.Object), user) {
				return r.About(ServiceRef(user.Service)).Against(user.Since)
			}
		}
	}
	return r
}

// Only a refusal can break api.accept: see refusalHasAReason.
func apiAccept(facts, *evidence.Call) Result { return Held }

// A call on what does not exist is not answered as if it did.
func apiNotFound(f facts, c *evidence.Call) Result {
	switch {
	case !f.answersForNothing(c):
		return None
	case c.Op == spec.OpGet:
		return Broken("answered", "%s was answered, though there is no such %s", f.title(c), c.Kind)
	}
	return Broken("accepted-for-nothing", "%s was accepted, though there is no such %s", f.title(c), c.Kind)
}

// answersForNothing says that a get, or a write that left no commit, was
// accepted for an object that did not exist at any point of the call.
func (f facts) answersForNothing(c *evidence.Call) bool {
	unwritten := (c.Op == spec.OpUpdate || c.Op == spec.OpRemove) && f.Answer.Logged && c.Written == 0
	return (unwritten || c.Op == spec.OpGet && !f.Stale) &&
		lists.Every(f.StatesDuring(c), func(state *store.Store) bool { return !state.Exists(SubjectOf(c.Request)) })
}

// An object's version rises with each write of it.
func apiVersion(f facts, e store.Edit) Result {
	switch {
	case f.Commit.Source != evidence.Logged || e.Created() || e.Deleted():
		return None
	case e.New.Version() > e.Old.Version():
		return Held
	}
	return Broken("not-risen", "%s was written, and its version went from %d to %d",
		f.Describe(e.Ref), e.Old.Version(), e.New.Version()).About(e.Ref)
}

// Of two overlapping writes that name one port, the later one is refused.
func apiPortConflictAtomic(f facts, c *evidence.Call) Result {
	namesPort := c.Service != nil && slices.ContainsFunc(PortsOf(c.Service), func(p spec.Port) bool { return p.Published != 0 })
	if !namesPort || !f.Overlapped(c) {
		return None
	}
	for _, reason := range f.demands(f.Before.Store, c) {
		// A conflict that stood throughout the call breaks api.port-conflict.
		if reason.Rule == spec.RuleAPIPortConflict && !reason.Background && !f.stoodThroughout(reason) {
			return f.acceptedDespite(reason)
		}
	}
	return Held
}

// An update stores the spec and keeps the old one; a rollback swaps the two.
func apiUpdateEffect(f facts, commit *evidence.Commit) Result {
	c, e := commit.Cause, commit.Subject
	if e == nil || e.Old.Service == nil || e.New.Service == nil {
		return None
	}
	old, next := e.Old.Service, e.New.Service
	want, status := c.Service, spec.NoUpdate
	if c.Rollback {
		want, status = old.Previous, spec.RollbackStarted
	}
	switch {
	case want == nil:
		return None // It should have been refused: see reasonMayBeIgnored.
	case !next.Spec.Equal(want):
		return Broken("wrong-spec", "%s stored the wrong spec", f.title(c)).About(e.Ref)
	case !next.Previous.Equal(&old.Spec) && f.Hello.Has(spec.FeatureRollback):
		return Broken("previous-lost", "%s did not keep the old spec as previous", f.title(c)).About(e.Ref)
	case next.Update != status && commit.Source == evidence.Logged:
		return Broken("wrong-status", "%s left the update status %s, not %s", f.title(c), next.Update, status).About(e.Ref)
	}
	return Held
}

// kindOf tells faults apart by their call, as in service-update-refused.
func kindOf(c *evidence.Call, flaw string) ViolationKind {
	return ViolationKind(string(c.Kind) + "-" + string(c.Op) + "-" + flaw)
}

// title names a call for people.
func (f facts) title(c *evidence.Call) string {
	name := Requested(c.Request).Name()
	if c.Op != spec.OpCreate {
		states := f.StatesDuring(c)
		name = states[len(states)-1].Name(SubjectOf(c.Request))
	}
	title := string(c.Kind) + " " + string(c.Op)
	if c.Rollback {
		title = string(c.Kind) + " rollback"
	}
	if name == "" {
		return title
	}
	return title + " " + name
}

func sameRuleAs(r refusals.Refusal) func(refusals.Refusal) bool {
	return func(o refusals.Refusal) bool { return r.Rule == o.Rule }
}
