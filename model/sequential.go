package model

import (
	"fmt"
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/refusals"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// This file is the control API as a sequential specification: what one call may
// answer and write at one point. Package linearizability finds the points.

// Objection says why a control call cannot have had its reply on a cluster, or
// is empty if it can. An accepted write is judged on the cluster just before
// its commit. The call began at revision began: a port that was claimed later
// is no reason to refuse it.
func Objection(hello spec.Hello, c Cluster, req *spec.Request, reply *spec.Reply, began spec.Revision) string {
	return objectionTo(&hello, storeOf(c), req, reply, began)
}

func objectionTo(hello *spec.Hello, c *store.Store, req *spec.Request, reply *spec.Reply, began spec.Revision) string {
	switch {
	case reply.Code != spec.Accepted:
		return unfounded(refusals.Of(hello, c, req), reply.Code)
	case req.Op == spec.OpGet || req.Op == spec.OpList:
		return misread(c, req, reply.Objects, func(stored, read spec.Object) string {
			if store.SameObject(stored, read) {
				return ""
			}
			return mismatch(c, stored, read)
		})
	}
	if reason := binding(c, hello, req, began); reason != "" {
		return "it must be refused: " + reason
	}
	if req.Op == spec.OpRemove {
		return ""
	}
	if len(reply.Objects) != 1 {
		return "it does not return one object"
	}
	return miswritten(c, hello, req, reply.Objects[0])
}

// Replay applies a commit, and says what it does that only a control call may:
// make or remove an object, or change a spec. The object that its cause writes,
// if any, is asked.
func Replay(c Cluster, commit *spec.Commit, asked spec.Ref) (after Cluster, objection string) {
	next := *storeOf(c)
	objection = replay(&next, commit, asked)
	return Cluster{&next}, objection
}

func replay(c *store.Store, commit *spec.Commit, asked spec.Ref) (objection string) {
	c.Revision = commit.Revision
	for _, change := range commit.Changes {
		e := c.Edit(change)
		switch {
		case objection != "" || e.Ref == asked || !ownedByAPI(e.Ref.Kind) || e.Old == e.New:
		case e.Created():
			objection = fmt.Sprintf("it makes %s %s, which no call asked for", e.Ref.Kind, e.New.Name())
		case e.Deleted():
			objection = fmt.Sprintf("it removes %s, which no call asked for", c.Describe(e.Ref))
		case keepsSpec(e.Old, e.New):
		case !restored(e.Old.Service, e.New.Service) || e.New.Service.Update < spec.RollbackStarted:
			objection = fmt.Sprintf("it replaces the spec of %s, which no call asked for", c.Describe(e.Ref))
		}
		c.Write(e)
	}
	return objection
}

// ownedByAPI says whether only control calls make and remove a kind.
func ownedByAPI(kind spec.Kind) bool { return kind != spec.KindTask && kind != spec.KindNode }

func unfounded(reasons []refusals.Refusal, code spec.Code) string {
	if slices.ContainsFunc(reasons, func(r refusals.Refusal) bool { return r.Permits(code) }) {
		return ""
	}
	return fmt.Sprintf("nothing calls for %s", code)
}

// binding is a reason for which a must rule refuses a write.
func binding(c *store.Store, hello *spec.Hello, req *spec.Request, began spec.Revision) string {
	for _, r := range refusals.Of(hello, c, req) {
		if broken, _ := spec.LookupRule(r.Rule); r.Optional || broken.Level != spec.Must {
			continue
		}
		if r.Rule != spec.RuleAPIPortConflict || clashesSince(c, req, began) {
			return r.Reason
		}
	}
	return ""
}

func clashesSince(c *store.Store, req *spec.Request, began spec.Revision) bool {
	return slices.ContainsFunc(PortsOf(req.Service), func(p spec.Port) bool {
		return slices.ContainsFunc(c.Ports.Get(NumberOf(p)), func(user store.PortUser) bool {
			return user.Since <= began && Clash(p, spec.ServiceID(req.Object), user)
		})
	})
}

// misread says how the result of a get or list differs from the cluster.
func misread(c *store.Store, req *spec.Request, read []spec.Object, differs func(stored, read spec.Object) string) string {
	seen := make(map[spec.Ref]bool, len(read))
	for _, o := range read {
		stored, exists := c.Get(o.Ref())
		if !exists {
			return fmt.Sprintf("there is no %s %s", req.Kind, called(o))
		}
		if seen[o.Ref()] {
			return fmt.Sprintf("it lists %s twice", c.Describe(o.Ref()))
		}
		if _, may := PassesFilter(req.Filter, o); !may {
			return c.Describe(o.Ref()) + " does not match its filter"
		}
		if difference := differs(stored, o); difference != "" {
			return difference
		}
		seen[o.Ref()] = true
	}
	if asked := (spec.Ref{Kind: req.Kind, ID: req.Object}); req.Op == spec.OpGet {
		if !seen[asked] {
			return "it does not return " + c.Describe(asked)
		}
		return ""
	}
	for _, o := range c.List(req.Kind) {
		if must, _ := PassesFilter(req.Filter, o); must && !seen[o.Ref()] {
			return "it leaves out " + c.Describe(o.Ref())
		}
	}
	return ""
}

func called(o spec.Object) string {
	if name := o.Name(); name != "" {
		return name
	}
	return string(o.Ref().ID)
}

func mismatch(c *store.Store, stored, read spec.Object) string {
	what := c.Describe(stored.Ref())
	switch {
	case stored.Version() == read.Version():
		return fmt.Sprintf("version %d of %s is not what it shows", stored.Version(), what)
	case stored.Version() < read.Version() && !keepsSpec(stored, read):
		return fmt.Sprintf("%s has another spec than it shows", what)
	}
	return fmt.Sprintf("%s has reached version %d, and it shows version %d", what, stored.Version(), read.Version())
}

// miswritten says how the result of a create or update differs from what it
// must write.
func miswritten(c *store.Store, hello *spec.Hello, req *spec.Request, got spec.Object) string {
	old, exists := c.Get(got.Ref())
	switch {
	case req.Op == spec.OpCreate && exists:
		return fmt.Sprintf("it returns the ID of %s", c.Describe(got.Ref()))
	case req.Op == spec.OpUpdate && got.Ref() != spec.Ref{Kind: req.Kind, ID: req.Object}:
		return "it returns another object"
	case got.Version() <= old.Version():
		return fmt.Sprintf("it returns version %d, which is no rise from %d", got.Version(), old.Version())
	case !hello.Has(spec.FeatureRollback) && req.Service != nil && got.Service != nil && got.Service.Spec.Equal(req.Service):
		// Such a system need not keep the old spec.
	case !keepsSpec(written(req, old), got):
		return "it does not return the spec that it must store, or not the one that it replaces as previous"
	}
	return ""
}

// written is what a create or update that was not refused makes of an object,
// as far as specs go.
func written(req *spec.Request, old spec.Object) spec.Object {
	o := Requested(req)
	if s := old.Service; s != nil && o.Service != nil {
		o.Service.Previous = &s.Spec
		if req.Rollback {
			o.Service.Spec = OrEmpty(s.Previous)
		}
	}
	return o
}

// restored says whether a service went back to its previous spec by itself.
func restored(old, now *spec.Service) bool {
	return old != nil && now.Previous == nil && now.Spec.Equal(old.Previous)
}

// keepsSpec says whether a later object has the specs of an earlier one.
func keepsSpec(a, b spec.Object) bool {
	return a.Ref().Kind == b.Ref().Kind && store.SameSpec(a, b) && (a.Service == nil || a.Service.Previous.Equal(b.Service.Previous))
}
