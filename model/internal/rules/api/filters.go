package api

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

var filterRules = []Row[facts]{
	Rule(spec.RuleAPIFilter, acceptedCalls, listIsTheMatchingPart, Past),
}

// A filtered list has what matched at one point of the call, and nothing else.
func listIsTheMatchingPart(f facts, c *evidence.Call) Result {
	if c.Op != spec.OpList || c.Filter == nil || f.Stale {
		return None
	}
	got, states := f.Answer.Reply.Objects, f.StatesDuring(c)
	if twice, found := lists.Repeated(got, spec.Object.Ref); found {
		return Broken("surplus", "a filtered list has %s twice", f.Describe(twice)).About(twice)
	}
	if slices.ContainsFunc(states, func(s *store.Store) bool { return !against(s, c.Request, got).IsBroken() }) {
		return Held
	}
	return against(states[0], c.Request, got)
}

// against compares a list with one state.
func against(s *store.Store, req *spec.Request, got []spec.Object) Result {
	listed := map[spec.Ref]bool{}
	for _, o := range got {
		listed[o.Ref()] = true
		switch _, may := PassesFilter(req.Filter, o); {
		case o.Ref().Kind != req.Kind || !s.Shows(o):
			return Broken("wrong-read", "a filtered list has %s as the store never held it", s.Describe(o.Ref())).About(o.Ref())
		case !may:
			return Broken("surplus", "a filtered list has %s, which does not match", s.Describe(o.Ref())).About(o.Ref())
		}
	}
	for _, o := range s.List(req.Kind) {
		if must, _ := PassesFilter(req.Filter, o); must && !listed[o.Ref()] {
			return Broken("missing", "a filtered list leaves out %s, which matches", s.Describe(o.Ref())).About(o.Ref())
		}
	}
	return Held
}
