package run

import (
	"slices"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// watch is a task or a volume that an agent may have to report on.
type watch struct {
	ref spec.Ref
	// object is empty once it is deleted.
	object spec.Object
	// willEnd marks a task that was started from an image that does not last.
	willEnd bool
}

func (as *playedAgents) watch(change spec.Change) {
	ref := change.Ref()
	w := as.byRef[ref]
	switch {
	case w != nil && change.Deleted:
		w.object = spec.Object{}
	case w != nil:
		w.object = change.Object
	case !change.Deleted && (change.Volume != nil || awaitsAgent(change.Task)):
		w = &watch{ref: ref, object: change.Object}
		as.watched, as.byRef[ref] = append(as.watched, w), w
	}
}

func awaitsAgent(t *spec.Task) bool {
	return spec.TaskAssigned <= t.State && t.State <= spec.TaskRunning && t.State < t.Desired
}

func (as *playedAgents) work(mayFail bool) (did round) {
	if as.run.stopped {
		return did
	}
	as.watched = slices.DeleteFunc(as.watched, func(w *watch) bool {
		var again bool
		switch o := w.object; {
		case o.Task != nil && as.run.hello.Covers(spec.AreaTasks):
			again = as.reportTask(w, mayFail, &did)
		case o.Volume != nil:
			again = as.releaseVolume(o.Volume, &did)
		}
		if !again {
			delete(as.byRef, w.ref)
		}
		return !again
	})
	return did
}

// reportTask reports on a task if that is due, and says whether to look again.
func (as *playedAgents) reportTask(w *watch, mayFail bool, did *round) (again bool) {
	t := w.object.Task
	fate := spec.TaskRunning
	if !as.imagesHealed {
		fate = scenario.Fate(t.Spec.Image)
	}
	if t.State == spec.TaskRunning && !w.willEnd {
		fate = spec.TaskRunning
	}
	if !awaitsAgent(t) && (t.State != spec.TaskRunning || fate == spec.TaskRunning) {
		return false
	}
	state := as.agent(t.Node).nextState(t, fate)
	if state == t.State || t.Desired <= spec.TaskComplete && as.awaitsAddress(t) {
		return true
	}
	// The end of a task that was not to end brings on a restart.
	if state > max(t.Desired, spec.TaskRunning) {
		if !mayFail {
			return true
		}
		did.failed = true
	}
	did.reported, w.willEnd = true, fate != spec.TaskRunning
	as.report(t, spec.Request{Op: spec.OpReport, Node: t.Node, Object: w.ref.ID, State: state})
	return true
}

// awaitsAddress reports whether a task cannot start because its node has no
// address of its own on one of the task's overlay networks.
func (as *playedAgents) awaitsAddress(t *spec.Task) bool {
	hello, cluster := as.run.hello, as.run.judge.State.Cluster()
	node := cluster.Node(t.Node)
	if !hello.Can(spec.NodeAddresses) || t.State >= spec.TaskRunning || node == nil {
		return false
	}
	return slices.ContainsFunc(t.Attachments, func(on spec.Attachment) bool {
		network := cluster.Network(on.Network)
		return network != nil && network.Spec.Driver == "" &&
			!slices.ContainsFunc(node.Attachments, func(own spec.Attachment) bool { return own.Network == on.Network })
	})
}

// agentError is what Docker's agent says of the commonest failures.
func agentError(t *spec.Task, state spec.TaskState) string {
	switch {
	case state == spec.TaskFailed:
		return "task: non-zero exit (1)"
	case state == spec.TaskRejected && t.Spec != nil:
		return "No such image: " + t.Spec.Image
	}
	return ""
}

func (as *playedAgents) report(t *spec.Task, req spec.Request) spec.Reply {
	if as.run.hello.Can(spec.StatusMessages) {
		req.Error = agentError(t, req.State)
	}
	return as.run.call(req)
}

// nextState is where the agent takes a task whose image would leave it in the
// state fate. It is the task's own state if the agent holds back.
func (a *agent) nextState(t *spec.Task, fate spec.TaskState) spec.TaskState {
	toStop, running := t.Desired > spec.TaskComplete, t.State == spec.TaskRunning
	switch {
	case !a.up, toStop && a.slowStop:
		return t.State
	case toStop:
		return spec.TaskShutdown
	case running && fate != spec.TaskRunning:
		return fate
	// What is left of running tasks are those of jobs, which end by themselves.
	case running && a.slowStop:
		return t.State
	case running:
		return spec.TaskComplete
	case a.slowStart:
		return t.State
	case fate == spec.TaskRejected:
		return fate
	case t.Desired >= spec.TaskRunning && a.failing && t.Service != "":
		return spec.TaskFailed
	}
	return min(t.Desired, spec.TaskRunning)
}

// releaseVolume lets go of a volume where asked to, and says whether to look again.
func (as *playedAgents) releaseVolume(v *spec.Volume, did *round) (again bool) {
	for _, p := range v.Publications {
		if p.State != spec.PendingNodeUnpublish {
			continue
		}
		again = true
		if a := as.agent(p.Node); a.up && !a.slowStop {
			did.reported = true
			as.run.call(spec.Request{Op: spec.OpUnpublished, Node: p.Node, Object: spec.ID(v.ID)})
		}
	}
	return again
}

// reportOnRequest makes the report of a step. It may come from the wrong node,
// but it is never one that the right node's agent could not make.
func (as *playedAgents) reportOnRequest(step scenario.Step) Outcome {
	r := as.run
	task := r.taskNamed(step)
	req := spec.Request{Op: spec.OpReport, Object: spec.ID(task.ID), Node: task.Node, State: scenario.State.Get(step.Args)}
	if scenario.From.In(step.Args) {
		req.Node = r.names.nodeID(string(scenario.From.Get(step.Args)))
	}
	switch {
	case req.State < spec.TaskAssigned || req.State > spec.TaskRejected:
		return Outcome{Skipped: "no agent reports a task as " + req.State.String()}
	case req.Node == task.Node && task.State < spec.TaskAssigned:
		return Outcome{Skipped: "no agent knows of a task that is " + task.State.String()}
	case req.Node == task.Node && task.State == spec.TaskComplete && req.State > task.State:
		return Outcome{Skipped: "no agent reports another end of a task that is complete"}
	}
	return outcomeOf(as.report(task, req))
}
