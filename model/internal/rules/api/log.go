package api

import (
	"cmp"
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// api.log ties calls, replies and commits together. All other rules rest on it.
var logRules = []Row[facts]{
	Rule(spec.RuleAPILog, commits, logHasNoGap, Past),
	Rule(spec.RuleAPILog, commits, commitCarriesOutItsCause, Past),
	Rule(spec.RuleAPILog, edits, onlyCallsWriteSpecs, Past),
	Rule(spec.RuleAPILog, refusedCalls, refusedCallIsNotLogged, Past),
	Rule(spec.RuleAPILog, acceptedCalls, acceptedWriteIsLogged, Past),
	Rule(spec.RuleAPILog, acceptedCalls, readShowsTheStore, Past),
	Rule(spec.RuleAPILog, promisedRevisions, logCatchesUp, Past),
}

// promisedRevisions has, at a barrier, the highest revision that a reply told
// of before the log had reached it.
var promisedRevisions = At(spec.OnSettled, func(f facts) []spec.Revision {
	return OneIf(f.Promised > 0, f.Promised)
})

// Revisions count up by one. A snapshot has none, and is right if it shows
// nothing new; what it does show is left to onlyCallsWriteSpecs.
func logHasNoGap(_ facts, c *evidence.Commit) Result {
	switch {
	case c.Source == evidence.Listed && len(c.Edits) == 0:
		return Held
	case c.Source != evidence.Logged:
		return None
	case c.Revision == c.Before.Revision+1:
		return Held
	}
	return Broken("gap", "revision %d follows %d", c.Revision, c.Before.Revision)
}

func logCatchesUp(f facts, promised spec.Revision) Result {
	if promised <= f.Revision {
		return Held
	}
	return Broken("log-behind", "a reply told of revision %d, but the log ends at %d", promised, f.Revision)
}

// A write's commit does what was asked, once. An update of a service is left to
// api.update-effect.
func commitCarriesOutItsCause(f facts, commit *evidence.Commit) Result {
	c, e := commit.Cause, commit.Subject
	switch {
	case c == nil:
		return None
	case c.Written != 0:
		return Broken("logged-twice", "%s is in the log twice", f.title(c)).Against(c.Written)
	case e == nil && c.Kind == spec.KindVolume && c.Op == spec.OpRemove && !c.Force:
		return Held // The volume may only be marked, for its controller to delete.
	case e == nil:
		return Broken("not-carried-out", "the commit of %s does not carry it out", f.title(c))
	case c.Op == spec.OpRemove, c.Op == spec.OpUpdate && e.Old.Service != nil:
		return Held
	}
	if asked := Requested(c.Request); asked != (spec.Object{}) && !store.SameSpec(asked, e.New) {
		return Broken("other-spec", "%s stored another spec than was sent", f.title(c)).About(e.Ref)
	}
	return Held
}

// What no call asked for makes or removes only tasks, lets nodes join, and
// changes no spec. An automatic rollback is left to update.rollback.
func onlyCallsWriteSpecs(f facts, e store.Edit) Result {
	old, next := e.Old.Service, e.New.Service
	name := func() string { return string(e.Ref.Kind) + " " + cmp.Or(e.Old.Name(), e.New.Name(), string(e.Ref.ID)) }
	switch subject := f.Commit.Subject; {
	case e.Ref.Kind == spec.KindTask, subject != nil && subject.Ref == e.Ref, f.SpecsUnknown, evidence.RolledBack(old, next):
		return None
	case e.Created() && e.Ref.Kind == spec.KindNode:
		return Held
	case e.Created():
		return Broken("appeared", "%s appeared, and no call created it", name()).About(e.Ref)
	case e.Deleted():
		return Broken("vanished", "%s vanished, and no call removed it", name()).About(e.Ref)
	case !store.SameSpec(e.Old, e.New) || next != nil && !old.Previous.Equal(next.Previous):
		return Broken("spec-changed", "the spec of %s changed, and no call updated it", f.Describe(e.Ref)).About(e.Ref)
	}
	return Held
}

func refusedCallIsNotLogged(f facts, c *evidence.Call) Result {
	if c.Written == 0 {
		return Held
	}
	return Broken("refused-but-logged", "%s was refused (%s), yet it is in the log",
		f.title(c), f.Answer.Reply.Code).At(c.Written)
}

// An accepted write is in the log, and returns the object that it wrote.
func acceptedWriteIsLogged(f facts, c *evidence.Call) Result {
	switch {
	case !c.Writes(), f.answersForNothing(c):
		return None
	case f.Answer.Logged && c.Written == 0:
		return Broken("not-logged", "%s was accepted, but is not in the log", f.title(c))
	case !f.Answer.ReturnsObject(), f.Answer.Logged && c.Op != spec.OpRemove && !f.returnsWritten(c):
		return Broken("wrong-object", "%s did not return the object that it wrote", f.title(c)).At(c.Written)
	}
	return Held
}

func (f facts) returnsWritten(c *evidence.Call) bool {
	got := f.Answer.Reply.Objects[0]
	itsOwn := got.Ref() == SubjectOf(c.Request) || c.Op == spec.OpCreate && got.Name() == Requested(c.Request).Name()
	return itsOwn && slices.ContainsFunc(f.StatesDuring(c), func(state *store.Store) bool {
		return state.Revision >= c.Written && state.Shows(got)
	})
}

// A get or list returns what the store held at one point of the call. A filtered
// list is left to api.filter.
func readShowsTheStore(f facts, c *evidence.Call) Result {
	if !c.Reads() || c.Filter != nil || f.Stale || f.answersForNothing(c) {
		return None
	}
	got := f.Answer.Reply.Objects
	explains := func(state *store.Store) bool {
		if c.Op == spec.OpGet {
			return len(got) == 1 && got[0].Ref() == SubjectOf(c.Request) && state.Shows(got[0])
		}
		return len(got) == len(state.List(c.Kind)) &&
			lists.Every(got, func(o spec.Object) bool { return o.Ref().Kind == c.Kind && state.Shows(o) })
	}
	if _, twice := lists.Repeated(got, spec.Object.Ref); !twice && slices.ContainsFunc(f.StatesDuring(c), explains) {
		return Held
	}
	return Broken("wrong-read", "%s returned what the store never held during the call", f.title(c))
}
