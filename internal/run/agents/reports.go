package agents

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

func (as *Agents) watch(change spec.Change) {
	ref := change.Ref()
	w := as.byRef[ref]
	switch {
	case w != nil && change.Deleted:
		w.object = spec.Object{}
	case w != nil:
		w.object = change.Object
	case !change.Deleted && (change.Volume != nil || Awaited(change.Task)):
		w = &watch{ref: ref, object: change.Object}
		as.watched, as.byRef[ref] = append(as.watched, w), w
	}
}

// Awaited reports whether a task waits for its agent to take it further.
func Awaited(t *spec.Task) bool {
	return spec.TaskAssigned <= t.State && t.State <= spec.TaskRunning && t.State < t.Desired
}

// Round is what the agents did when they last worked.
type Round struct{ Reported, Failed bool }

// Work makes the reports that are due. Unless mayFail, a task that is to fail
// is left for later.
func (as *Agents) Work(mayFail bool) (did Round) {

	as.watched = slices.DeleteFunc(as.watched, func(w *watch) bool {
		var again bool
		switch o := w.object; {
		case o.Task != nil && as.manager.Hello.Covers(spec.AreaTasks):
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
func (as *Agents) reportTask(w *watch, mayFail bool, did *Round) (again bool) {
	t := w.object.Task
	fate := spec.TaskRunning
	if !as.imagesHealed {
		fate = scenario.Fate(t.Spec.Image)
	}
	if t.State == spec.TaskRunning && !w.willEnd {
		fate = spec.TaskRunning
	}
	if !Awaited(t) && (t.State != spec.TaskRunning || fate == spec.TaskRunning) {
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
		did.Failed = true
	}
	did.Reported, w.willEnd = true, fate != spec.TaskRunning
	as.Report(t, spec.Request{Op: spec.OpReport, Node: t.Node, Object: w.ref.ID, State: state})
	return true
}

// awaitsAddress reports whether a task cannot start because its node has no
// address of its own on one of the task's overlay networks.
func (as *Agents) awaitsAddress(t *spec.Task) bool {
	hello, cluster := as.manager.Hello, as.manager.Cluster()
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

// Report sends a task's new state, with the message that Docker's agent would add.
func (as *Agents) Report(t *spec.Task, req spec.Request) spec.Reply {
	if as.manager.Hello.Can(spec.StatusMessages) {
		req.Error = agentError(t, req.State)
	}
	return as.manager.Call(req)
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
func (as *Agents) releaseVolume(v *spec.Volume, did *Round) (again bool) {
	for _, p := range v.Publications {
		if p.State != spec.PendingNodeUnpublish {
			continue
		}
		again = true
		if a := as.agent(p.Node); a.up && !a.slowStop {
			did.Reported = true
			as.manager.Call(spec.Request{Op: spec.OpUnpublished, Node: p.Node, Object: spec.ID(v.ID)})
		}
	}
	return again
}
