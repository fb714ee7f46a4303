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

var containerRules = []Row[facts]{
	Rule(spec.RuleAPIAttach, containerCalls, containerCallIsAnsweredRightly, Past),
}

var containerCalls = At(spec.OnReply, func(f facts) []*evidence.Call {
	c := f.Answer.Call
	asks := c != nil && (c.Op == spec.OpAttach && c.Container != nil || c.Op == spec.OpDetach)
	return OneIf(asks && !f.Answer.AheadOfLog && !f.Stale, c)
})

// dueCode is the answer that a ready node gets in a state.
func dueCode(s *store.Store, req *spec.Request) spec.Code {
	var exists, allowed bool
	if req.Op == spec.OpAttach {
		n := s.Network(req.Container.Network)
		exists, allowed = n != nil, OrEmpty(n).Spec.Attachable
	} else {
		t := s.Task(spec.TaskID(req.Object))
		exists, allowed = t != nil, OrEmpty(t).Node == req.Node
	}
	switch {
	case !exists:
		return spec.NotFound
	case !allowed:
		return spec.PermissionDenied
	}
	return spec.Accepted
}

// A node's call for a container gets the answer that was due at one point of the call.
func containerCallIsAnsweredRightly(f facts, c *evidence.Call) Result {
	code, states := f.Answer.Reply.Code, f.StatesDuring(c)
	ready := func(s *store.Store) bool { return OrEmpty(s.Node(c.Node)).State == spec.NodeReady }
	inSession := lists.Every(states, ready) && !f.Rest.Joining.Has(c.Node) && !f.Rest.Leaving.Has(c.Node) &&
		!f.Rest.Interrupted && !f.RetryPending
	switch due := dueCode(states[len(states)-1], c.Request); {
	case slices.ContainsFunc(states, func(s *store.Store) bool { return dueCode(s, c.Request) == code }):
		return Held
	case code == spec.Accepted:
		return Broken("accepted", "node %s was allowed to %s a container, which is to be refused as %s", c.Node, c.Op, due)
	case !inSession:
		return Excused("no-session")
	}
	return Broken("refused", "node %s was refused to %s a container, as %s, which it is not", c.Node, c.Op, code)
}
