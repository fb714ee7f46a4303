package placement

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// What a task needs of its node besides CPU and memory.
var offerRules = []Row[facts]{
	Rule(spec.RulePlacementPlugins, assignedTasks, nodeHasThePlugins, Past),
	Rule(spec.RulePlacementGeneric, placedTasks, taskGetsWhatItReserves, Past),
	Rule(spec.RulePlacementGeneric, assignedTasks, givenResourcesAreFree, Past),
	Rule(spec.RulePlacementGeneric, taskChanges, taskKeepsItsResources, Past),
	Rule(spec.RulePlacementGeneric, nodes, nodeHasWhatItsTasksHold, TasksAndNodes),
}

var taskChanges = At(spec.OnCommit, func(f facts) []evidence.TaskChange { return f.Commit.Tasks })

func nodeHasThePlugins(f facts, t *spec.Task) Result {
	n, needed := f.Node(t.Node), PluginsNeeded(f.Store, t)
	if n == nil || len(needed) == 0 {
		return None
	}
	hadThem := func(was *spec.Node) bool {
		_, missing := MissingPlugin(was, needed)
		return !missing
	}
	switch p, missing := MissingPlugin(n, needed); {
	case !missing:
		return Held
	case f.NodeWas(n.ID, hadThem):
		return Excused("node-changed")
	default:
		return f.misplaced(t, "lacks the "+string(p.Type)+" plugin "+p.Name)
	}
}

// A task is given exactly as much of each kind as it reserves.
func taskGetsWhatItReserves(f facts, t *spec.Task) Result {
	return ForAll(slices.Concat(t.Spec.Generic, t.Generic), func(r spec.GenericResource) Result {
		given, reserved := AmountsOf(t.Generic).OfKind(r.Kind), AmountsOf(t.Spec.Generic).OfKind(r.Kind)
		if given == reserved {
			return Held
		}
		return Broken("wrong-amount", "task %s reserves %d of %s, and was given %d", f.TaskName(t), reserved, r.Kind, given).
			About(TaskRef(t.ID))
	})
}

// What a task is given is its node's, and no other task that stays there holds it.
func givenResourcesAreFree(f facts, t *spec.Task) Result {
	n, own := f.Node(t.Node), t.Generic
	if n == nil || len(own) == 0 || !Live(t) {
		return None
	}
	lacking := func(n *spec.Node) []spec.GenericResource {
		return lists.Without(Overdrawn(f.Store, n, Staying), func(r spec.GenericResource) bool { return AmountsOf(own)[r] == 0 })
	}
	switch {
	case len(lacking(n)) == 0:
		return Held
	case f.NodeWas(n.ID, func(was *spec.Node) bool { return len(lacking(was)) == 0 }):
		return Excused("node-changed")
	}
	return Broken("not-free", "task %s was given %s, which node %s does not have free",
		f.TaskName(t), words(lacking(n)[0]), f.Name(NodeRef(n.ID))).About(TaskRef(t.ID), NodeRef(n.ID))
}

func taskKeepsItsResources(f facts, t evidence.TaskChange) Result {
	switch {
	case t.Old == nil || t.New == nil || !Assigned(t.Old) || Ended(t.New) || len(t.Old.Generic)+len(t.New.Generic) == 0:
		return None
	case lists.SameMultiset(t.Old.Generic, t.New.Generic):
		return Held
	}
	return Broken("changed", "task %s held %v, and now holds %v", f.TaskName(t.New), t.Old.Generic, t.New.Generic).
		About(TaskRef(t.New.ID))
}

// In the end an available node has what its tasks hold, also if it has lost some.
func nodeHasWhatItsTasksHold(f facts, n *spec.Node) Result {
	holdsAny := func(t *spec.Task) bool { return Staying(t) && len(t.Generic) > 0 }
	if !Available(n) || !slices.ContainsFunc(f.TasksOn(n.ID), holdsAny) {
		return None
	}
	if lacking := Overdrawn(f.Store, n, Staying); len(lacking) > 0 {
		return Broken("overbooked", "the tasks of node %s hold more of %s than it has", f.Name(NodeRef(n.ID)), words(lacking[0])).
			About(NodeRef(n.ID))
	}
	return Held
}

// words names a key of [Amounts].
func words(r spec.GenericResource) string {
	if r.Name == "" {
		return r.Kind
	}
	return r.String()
}
