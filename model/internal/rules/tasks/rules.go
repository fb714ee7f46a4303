package tasks

import (
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

var taskRules = []Row[facts]{
	Rule(spec.RuleTasksMonotonic, taskChanges, taskOnlyMovesOn, Past),
	Rule(spec.RuleTasksMonotonic, answeredReports, onlyItsNodeReports, Past),
	Rule(spec.RuleTasksReported, acceptedReports, tasksReported, Past),
	Rule(spec.RuleTasksScheduled, assignedTasks, nodeIsAvailable, Past),
	Rule(spec.RuleTasksScheduled, assignedTasks, hostPortsAreFree, Past),
	Rule(spec.RuleTasksScheduled, liveTasks, taskIsScheduled, TasksAndNodes),
	Rule(spec.RuleTasksOrphaned, services, removedNodeLeavesNoTask, TasksAndNodes),
	Rule(spec.RuleTasksOrphaned, tasksOfLongLostNodes, longLostNodeLeavesNoTask, Past),
	Rule(spec.RuleTasksOrphaned, taskChanges, orphanHasLostItsNode, Past),
}

var (
	answeredReports = At(spec.OnReply, func(f facts) []*evidence.Call {
		c := f.Answer.Call
		return OneIf(c != nil && c.Op == spec.OpReport && !f.Answer.AheadOfLog && !f.Stale, c)
	})
	// acceptedReports are the last, since the last settle, that a ready node
	// made on each of its own tasks.
	acceptedReports = At(spec.OnSettled, func(f facts) []report {
		if !f.Settled() {
			return nil
		}
		return slices.Collect(f.reports.accepted.Values)
	})
	assignedTasks = At(spec.OnCommit, func(f facts) []*spec.Task { return f.Commit.Assigned() })
	// tasksOfLongLostNodes are on nodes that are down, in a cluster that has
	// rested for days under one leader.
	tasksOfLongLostNodes = At(spec.OnSettled, func(f facts) (tasks []*spec.Task) {
		const days = 72 * time.Hour
		if !f.Hello.Can(spec.Log) || f.Now-f.Rest.Began < days || f.Rest.Interrupted || f.Rest.Store != f.Store {
			return nil
		}
		for n := range f.Nodes.Values {
			if n.State == spec.NodeDown {
				tasks = append(tasks, lists.Without(f.TasksOn(n.ID), func(t *spec.Task) bool { return !Assigned(t) })...)
			}
		}
		return tasks
	})
)

type report struct {
	task  spec.TaskID
	state spec.TaskState
	tick  evidence.Tick
}

// A task's states never go back, and the rest of it stays as it is.
func taskOnlyMovesOn(f facts, t evidence.TaskChange) Result {
	old, next := t.Old, t.New
	var flaw string
	switch {
	case old == nil || next == nil:
		return None
	case next.State < old.State || next.State == spec.TaskRemove:
		flaw = "went from " + old.State.String() + " to " + next.State.String()
	case next.Desired < old.Desired:
		flaw = "went from desired " + old.Desired.String() + " to " + next.Desired.String()
	case next.Service != old.Service || next.Slot != old.Slot:
		flaw = "changed its service or slot"
	case old.Node != "" && next.Node != old.Node:
		flaw = "left node " + string(old.Node)
	case !next.Spec.Equal(old.Spec):
		flaw = "changed its spec"
	default:
		return Held
	}
	return Broken("went-back", "task %s %s", f.TaskName(old), flaw).About(TaskRef(old.ID))
}

// A report on a task that was another node's throughout the call is refused.
func onlyItsNodeReports(f facts, c *evidence.Call) Result {
	id := spec.TaskID(c.Object)
	foreign := func(state *store.Store) bool {
		t := state.Task(id)
		return t != nil && t.Node != "" && t.Node != c.Node
	}
	switch {
	case !lists.Every(f.StatesDuring(c), foreign):
		return None
	case !f.Answer.Accepted():
		return Held
	}
	return Broken("foreign-report", "node %s was allowed to report on %s, a task of node %s",
		c.Node, f.Name(TaskRef(id)), f.Task(id).Node).About(TaskRef(id))
}

// An accepted report reaches the store, unless the task is past it.
func tasksReported(f facts, r report) Result {
	switch t := f.Task(r.task); {
	case t == nil:
		return None
	case t.State >= r.state || Ended(t):
		return Held
	case r.tick <= f.reports.mayBeLost || f.RetryPending:
		return Excused("report-lost") // With the leader, a node or a commit.
	default:
		return Broken("report-lost", "task %s is still %s, though its agent's report of %s was accepted",
			f.TaskName(t), t.State, r.state).About(TaskRef(t.ID))
	}
}

// A task is assigned only to a node that is ready and active.
func nodeIsAvailable(f facts, t *spec.Task) Result {
	n := f.Node(t.Node)
	switch {
	case Available(n):
		return Held
	case f.NodeChanged(t.Node):
		return Excused("node-changed")
	}
	return Broken("node-unavailable", "task %s was assigned to node %s, which is %s and set to %s",
		f.TaskName(t), n.ID, n.State, n.Spec.Availability).
		About(TaskRef(t.ID), NodeRef(n.ID))
}

// A task is not assigned beside another that has one of its named host ports.
func hostPortsAreFree(f facts, t *spec.Task) Result {
	return ForAll(HostNumbers(OrEmpty(t.Endpoint).Ports), func(number store.PortNumber) Result {
		rivals := lists.Without(f.TasksOn(t.Node), func(o *spec.Task) bool {
			return o.ID == t.ID || !Assigned(o) || Ended(o) || !slices.Contains(HostNumbers(OrEmpty(o.Endpoint).Ports), number)
		})
		switch rival := lists.First(rivals, Live); {
		case len(rivals) == 0:
			return Held
		case rival == nil || !Live(t):
			return Excused("told-to-stop")
		default:
			return Broken("host-port-taken", "task %s was assigned to node %s, where %s has its host port %s",
				f.TaskName(t), t.Node, f.TaskName(rival), number).
				About(TaskRef(t.ID), TaskRef(rival.ID))
		}
	})
}

// In the end a live task is on a node where it may stay, or no node can take it.
func taskIsScheduled(f facts, t lifecycle.LiveTask) Result {
	switch {
	case t.Evicted && t.Service.Spec.Mode == spec.Global:
		return None // It breaks slots.global.
	case t.Evicted, t.State > spec.TaskPending:
		return LeavesLostNode(f.Facts, t)
	case t.State == spec.TaskNew && f.Hello.Covers(spec.AreaAddr):
		return None // It is left to addr.progress.
	case t.State == spec.TaskNew && t.Service.Blocked != nil:
		return Held
	case t.State == spec.TaskNew && t.Service.Gap.Open():
		return None // Its service waits without a cause, which breaks ports.match.
	case t.State == spec.TaskNew:
		return Broken("still-new", "task %s is still new, and nothing blocks it", f.TaskName(t.Task)).About(TaskRef(t.ID))
	case ProgressRule(f.Hello, t.Spec) != spec.RuleTasksScheduled:
		return None
	}
	return IsPlacedIfItFits(f.Facts, t)
}

// No task of a removed node is left unended. A live one breaks tasks.scheduled
// or slots.global, and one of a removed service slots.cleanup.
func removedNodeLeavesNoTask(f facts, s *lifecycle.ConvergedService) Result {
	return ForAll(s.Slots, func(slot lifecycle.ConvergedSlot) Result {
		return ForAll(slot.Tasks, func(t *spec.Task) Result {
			switch {
			case Live(t) || !Assigned(t):
				return None
			case Ended(t) || f.Node(t.Node) != nil:
				return Held
			}
			return Broken("node-removed", "task %s is still %s on node %s, which was removed",
				f.TaskName(t), t.State, t.Node).About(TaskRef(t.ID))
		})
	})
}

// Nor is any of a node that has been down for days.
func longLostNodeLeavesNoTask(f facts, t *spec.Task) Result {
	if Ended(t) {
		return Held
	}
	return Broken("node-long-down", "task %s is still %s on node %s, which has been down for days",
		f.TaskName(t), t.State, f.Name(NodeRef(t.Node))).
		About(TaskRef(t.ID), NodeRef(t.Node))
}

// On a node that exists, only an unended task is orphaned, and only while the
// node is not heard from.
func orphanHasLostItsNode(f facts, c evidence.TaskChange) Result {
	orphaned := c.Old != nil && c.New != nil && c.Old.State != spec.TaskOrphaned && c.New.State == spec.TaskOrphaned
	if !orphaned || f.Commit.Source != evidence.Logged {
		return None
	}
	switch t, n := c.Old, f.Node(c.Old.Node); {
	case n == nil, Away(n) && !Ended(t):
		return Held
	case f.NodeChanged(n.ID):
		return Excused("node-changed")
	default:
		return Broken("node-is-up", "task %s was orphaned while %s on node %s, which is %s",
			f.TaskName(t), t.State, f.Name(NodeRef(n.ID)), n.State).
			About(TaskRef(t.ID), NodeRef(n.ID))
	}
}
