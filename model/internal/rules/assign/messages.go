package assign

import (
	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/plans"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// What a node may be sent.
var messageRules = []Row[facts]{
	Rule(spec.RuleAssignSequence, deliveries, messageFollowsTheLast, Past),
	Rule(spec.RuleAssignSequence, silentStreams, streamOpensWithACompleteSet, Past),
	Rule(spec.RuleAssignPrivate, sentChanges, assignPrivate, Past),
	Rule(spec.RuleAssignMinimal, deliveredChanges, assignMinimal, Past),
	Rule(spec.RuleAssignNeeded, deliveredChanges, needsArriveFirst, Past),
	Rule(spec.RuleAssignNeeded, deliveredChanges, dataIsAsCreated, Past),
	Rule(spec.RuleAssignDriver, deliveredChanges, assignDriver, Past),
	Rule(spec.RuleAssignOwnValue, deliveredChanges, copyHasItsTasksValue, Past),
	Rule(spec.RuleAssignResync, deliveries, assignResync, Past),
}

var (
	// sentChanges are those of any message, even on a stream that was dropped.
	sentChanges = At(spec.OnMessage, func(f facts) []spec.Assignment { return f.Message.Assignments })
	// deliveries are the messages on a node's present stream.
	deliveries       = At(spec.OnMessage, func(f facts) []*delivery { return OneIf(f.delivery != nil, f.delivery) })
	deliveredChanges = At(spec.OnMessage, func(f facts) []spec.Assignment {
		if f.delivery == nil {
			return nil
		}
		return f.Message.Assignments
	})
	// silentStreams are open, and have had no message by the next settle.
	silentStreams = At(spec.OnSettled, func(f facts) []spec.NodeID {
		if !f.Settled() {
			return nil
		}
		return f.silentStreams()
	})
)

// delivery is a stream before and after a message.
type delivery struct {
	old, new *stream
	// base is what the message applies to: nothing, if it is a complete set.
	base plans.Holding
	// resyncs says that it opens a stream, and that nothing has changed for the
	// node since its last one settled.
	resyncs bool
}

// A stream has one complete set, and then changes that each build on the last.
func messageFollowsTheLast(f facts, d *delivery) Result {
	var flaw string
	m := f.Message
	_, twice := lists.Repeated(m.Assignments, spec.Assignment.Ref)
	switch {
	case !d.old.begun && m.Type != spec.Complete:
		flaw = "changes before any complete set"
	case d.old.begun && m.Type != spec.Incremental:
		flaw = "a second complete set on one stream"
	case d.old.begun && m.AppliesTo != d.old.resultsIn:
		flaw = "changes that do not apply to the result of the message before"
	case twice:
		flaw = "two changes to one object in one message"
	default:
		return Held
	}
	return Broken("out-of-sequence", "node %s was sent %s", m.Node, flaw).About(NodeRef(m.Node))
}

func streamOpensWithACompleteSet(_ facts, node spec.NodeID) Result {
	return Broken("no-complete-set", "node %s opened a stream, and was sent no complete set", node).About(NodeRef(node))
}

// A node is sent only its own tasks, and what something there has needed.
func assignPrivate(f facts, a spec.Assignment) Result {
	node, ref := f.Message.Node, a.Ref()
	switch {
	case a.Removed || a.Volume != nil:
		return None
	case a.Task != nil && a.Task.Node == node && Either(f.Task(a.Task.ID), a.Task).Node == node:
		return Held
	case a.Task == nil && f.original(node, ref) != spec.Ref{}:
		return Held
	}
	return Broken("foreign", "node %s was sent %s, which is none of its business", node, f.describeHeld(node, ref)).
		About(ref, NodeRef(node))
}

// original finds the secret or config that a node is entitled to under an ID,
// which may be that of a task's own copy. It is zero if there is none.
func (f facts) original(node spec.NodeID, ref spec.Ref) spec.Ref {
	entitled := f.streams.entitled.Get(node)
	if entitled.Has(ref) {
		return ref
	}
	for i := range len(ref.ID) {
		if ref.Kind != spec.KindSecret || ref.ID[i] != '.' {
			continue
		}
		secret, user := SecretRef(spec.SecretID(ref.ID[:i])), f.Task(spec.TaskID(ref.ID[i+1:]))
		if entitled.Has(secret) && (user == nil || user.Node == node) {
			return secret
		}
	}
	return spec.Ref{}
}

func (f facts) describeHeld(node spec.NodeID, ref spec.Ref) string {
	if original := f.original(node, ref); original != (spec.Ref{}) && original != ref {
		return "a task's copy of " + f.Describe(original)
	}
	return f.Describe(ref)
}

// Nothing is removed that is not held, and no secret or config is sent again unchanged.
func assignMinimal(f facts, a spec.Assignment) Result {
	if a.Volume != nil || a.Task != nil && !a.Removed {
		return None
	}
	node, ref := f.Message.Node, a.Ref()
	switch old, had := f.delivery.base.Lookup(ref); {
	case a.Removed && !had:
		return Broken("not-held", "node %s was told to remove %s, which it does not hold", node, f.describeHeld(node, ref)).
			About(ref, NodeRef(node))
	case !a.Removed && had && plans.SameAssignment(old, a):
		return Broken("resent", "node %s was sent %s again, unchanged", node, f.describeHeld(node, ref)).About(ref, NodeRef(node))
	}
	return Held
}

// What a task or volume needs is there when it arrives. Its needs are read from
// the store: if that has moved on, the system may know that they are over.
func needsArriveFirst(f facts, a spec.Assignment) Result {
	node, ref, d := f.Message.Node, a.Ref(), f.delivery
	if a.Removed || d.base.Has(ref) {
		return None
	}
	var needs []plans.Need
	if stored, _ := f.Get(ref); stored.Task != nil {
		needs = plans.TaskNeeds(stored.Task)
	} else if stored.Volume != nil {
		needs = plans.VolumeNeeds(f.Store, stored.Volume, node)
	}
	return ForAll(needs, func(n plans.Need) Result {
		if r, decided := f.needIsMet(d.new, n); decided {
			return r
		}
		return Broken("sent-without", "node %s was sent %s without %s", node, f.Describe(ref), f.Describe(n.Ref)).
			About(ref, n.Ref)
	})
}

// needIsMet is undecided if the node lacks what it needs, and has no excuse.
func (f facts) needIsMet(s *stream, n plans.Need) (r Result, decided bool) {
	switch {
	case n.Optional:
		return None, true
	case s.held.Has(n.Ref) || s.held.Has(n.OwnCopy()):
		return Held, true
	case !f.Exists(n.Ref):
		return Excused("deleted"), true
	}
	name := plans.DriverOf(f.Store, n.Ref)
	if name != "" && f.drivers.byName.Get(name).answered(withholds, f.streams.askedSince(s, n.Ref)) {
		return Excused("driver-withheld"), true
	}
	return None, false
}

// storedOriginal is the secret or config in the store that a change sends.
func (f facts) storedOriginal(a spec.Assignment) (stored spec.Object) {
	if !a.Removed && (a.Secret != nil || a.Config != nil) && a.Task == nil && a.Volume == nil {
		stored, _ = f.Get(f.original(f.Message.Node, a.Ref()))
	}
	return stored
}

// A config, or a secret without a driver, arrives with the data that it was given.
func dataIsAsCreated(f facts, a spec.Assignment) Result {
	stored := f.storedOriginal(a)
	if stored.Config != nil {
		return f.valueIsRight(stored, a.Config.Spec.Data.Equal(stored.Config.Spec.Data))
	}
	if stored.Secret != nil && stored.Secret.Spec.Driver == "" {
		if value, known := f.streams.values.Lookup(stored.Secret.ID); known {
			return f.valueIsRight(stored, a.Secret.Spec.Data.Equal(value))
		}
	}
	return None
}

// A driver secret arrives with a value that its driver gave, and that may be passed on.
func assignDriver(f facts, a spec.Assignment) Result {
	stored := f.storedOriginal(a)
	if stored.Secret == nil || stored.Secret.Spec.Driver == "" {
		return None
	}
	return f.valueIsRight(stored, f.drivers.byName.Get(stored.Secret.Spec.Driver).given.Has(a.Secret.Spec.Data.Digest))
}

// A value that a driver made for one task names that task, and is in no other's own copy.
func copyHasItsTasksValue(f facts, a spec.Assignment) Result {
	stored := f.storedOriginal(a).Secret
	if stored == nil {
		return None
	}
	d, value, node := f.drivers.byName.Get(stored.Spec.Driver), a.Secret.Spec.Data, f.Message.Node
	switch {
	case !d.given.Has(value.Digest), value.For == "" && d.forAll.Has(value.Digest):
		return None
	case value.For == "":
		return Broken("no-task", "node %s was sent a value of secret %s for which the driver was told no task",
			node, stored.Spec.Name).
			About(SecretRef(stored.ID), NodeRef(node))
	case a.Secret.ID == stored.ID, a.Secret.ID == stored.ID+"."+spec.SecretID(value.For):
		return Held
	}
	return Broken("other-task", "node %s was sent, as another task's copy of secret %s, the value for task %s",
		node, stored.Spec.Name, f.Name(TaskRef(value.For))).About(SecretRef(stored.ID), NodeRef(node))
}

func (f facts) valueIsRight(stored spec.Object, right bool) Result {
	if right {
		return Held
	}
	node, ref := f.Message.Node, stored.Ref()
	return Broken("wrong-value", "node %s was sent %s with a value that it must not have", node, f.Describe(ref)).
		About(ref, NodeRef(node))
}

// A fresh stream's complete set is what the old stream added up to.
func assignResync(f facts, d *delivery) Result {
	if !d.resyncs {
		return None
	}
	node, differences := f.Message.Node, plans.Diff(d.old.held, d.new.held)
	if len(differences) == 0 {
		return Held
	}
	want := plans.Assignments(f.Store, node)
	return ForAll(differences, func(a spec.Assignment) Result {
		ref, isFile := a.Ref(), a.Secret != nil || a.Config != nil
		old, had := d.old.held.Lookup(ref)
		due, wanted := want.Lookup(ref)
		switch {
		case isFile && !f.Exists(ref), plans.DriverOf(f.Store, ref) != "":
			return Excused("held-or-absent") // It was deleted, or comes from a driver.
		case had != wanted, had && !isFile && !plans.SameAssignment(old, due):
			return None // The old stream was wrong, and has been blamed.
		}
		return Broken("differs", "a fresh stream of node %s differs from the old one in %s", node, f.Describe(ref)).
			About(ref, NodeRef(node))
	})
}
