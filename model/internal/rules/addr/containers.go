package addr

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// A plain container has a task without a service. Calls make and delete that task,
// and loops only move it along.
var containerRules = []Row[facts]{
	Rule(spec.RuleAddrContainers, acceptedContainerCalls, callTakesEffect, Past),
	Rule(spec.RuleAddrContainers, taskChanges, onlyItsNodeEndsAContainer, Past),
	Rule(spec.RuleAddrContainers, containers, containerIsServed, Past),
}

var (
	acceptedContainerCalls = At(spec.OnReply, func(f facts) []*evidence.Call {
		c := f.Answer.Call
		asks := c != nil && (c.Op == spec.OpAttach && c.Container != nil || c.Op == spec.OpDetach)
		return OneIf(asks && f.Answer.Accepted() && !f.Answer.AheadOfLog, c)
	})
	containers = At(spec.OnConverged, func(f facts) []*spec.Task {
		if f.Barrier != spec.Converged {
			return nil
		}
		return f.TasksOf("")
	})
)

// An attach makes one task, as it was asked for, and a detach deletes it.
func callTakesEffect(f facts, c *evidence.Call) Result {
	if c.Op == spec.OpDetach {
		if t := f.Task(spec.TaskID(c.Object)); t != nil {
			return Broken("kept", "container %s was detached, and keeps its task", t.Spec.Container).About(TaskRef(t.ID))
		}
		return Held
	}
	states := f.StatesDuring(c)
	before, asked := states[len(states)-1], spec.TaskSpec{
		Container: c.Container.Name,
		Networks:  []spec.NetworkRef{{Network: c.Container.Network, Address: c.Container.Address}},
	}
	gotOne := func(s *store.Store) bool {
		made := slices.DeleteFunc(s.TasksIn("", store.SlotID{Node: c.Node}), func(t *spec.Task) bool {
			return before.Tasks.Has(t.ID)
		})
		return len(made) == 1 && made[0].Spec.Equal(&asked) && made[0].Desired == spec.TaskRunning
	}
	if slices.ContainsFunc(states, gotOne) {
		return Held
	}
	return Broken("not-as-asked", "container %s was attached, and did not get the one task that it asked for", c.Container.Name).
		About(NodeRef(c.Node))
}

// A container's task comes with an attach. It is stopped, ended or deleted only on
// its node's word, or once that node is lost.
func onlyItsNodeEndsAContainer(f facts, c evidence.TaskChange) Result {
	t := c.Latest()
	nodeIsGone := func(n *spec.Node) bool { return n == nil || Away(n) }
	switch {
	case t.Service != "":
		return None
	case c.Old == nil && f.InFlight(spec.OpAttach, ""):
		return Held
	case c.Old == nil:
		return Broken("unasked", "task %s has no service, and no node asked for it", t.ID).About(TaskRef(t.ID))
	case Ended(c.Old), nodeIsGone(f.Node(t.Node)), c.New == nil && f.InFlight(spec.OpDetach, spec.ID(t.ID)):
		return Held
	case c.New != nil && t.Desired == c.Old.Desired && (!Ended(t) || f.WasReported(t.ID, t.State)):
		return Held
	case f.NodeWas(t.Node, nodeIsGone):
		return Excused("node-changed")
	}
	return Broken("taken-away", "container %s lost its task, though its node is up and did not detach it", t.Spec.Container).
		About(TaskRef(t.ID))
}

// In the end a container is assigned unless something blocks it, and has ended if its node is gone.
func containerIsServed(f facts, t *spec.Task) Result {
	switch {
	case Ended(t):
		return Held
	case f.Node(t.Node) == nil:
		return Broken("node-removed", "container %s keeps its task on node %s, which was removed", t.Spec.Container, t.Node).
			About(TaskRef(t.ID))
	case t.State > spec.TaskPending, f.Converged.Why.ContainerCause(t) != nil:
		return Held
	}
	return Broken("waits", "container %s is still %s, and nothing blocks it", t.Spec.Container, t.State).About(TaskRef(t.ID))
}
