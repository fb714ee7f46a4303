package run

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// world is what the runner knows of the cluster and its surroundings.
type world struct {
	names    *directory
	payloads atomic.Uint64

	// outside lets one client at a time inject a fault or play the outside
	// world, and guards the fields below while clients run.
	outside sync.Mutex
	agents
	stopped bool
	// armed says that commits may be about to fail.
	armed bool
	// longest is the longest wait that any spec has asked for.
	longest time.Duration
	// doubts are the kinds of object about which a reply was lost.
	doubts []spec.Kind

	// commits counts what the system has written or tried to, as far as seen.
	commits int
	// listed is the last snapshot of a target without a log.
	listed map[spec.Ref]spec.Object
}

func newWorld() world {
	return world{names: newDirectory(), agents: newAgents()}
}

// notice keeps up with the log.
func (w *world) notice(n spec.Notice) {
	if m := n.Message; m != nil {
		if m.Type == spec.Closed {
			w.streamClosed(m.Node, m.Stream)
		}
		return
	}
	// A commit with no changes is a touch, or another that no rule looks at.
	if len(n.Commit.Changes) > 0 || n.Commit.Failed {
		w.commits++
	}
	for _, change := range n.Commit.Changes {
		switch {
		case change.Task != nil:
		case change.Deleted:
			w.names.forget(change.Ref())
		default:
			w.names.learn(change.Object)
		}
		w.consider(change)
	}
}

// play takes a step that is a fault, or a move of the outside world.
func (r *Run) play(step scenario.Step) Outcome {
	r.start.pass()
	r.outside.Lock()
	defer r.outside.Unlock()
	req := spec.Request{Op: step.Verb.Op()}
	switch step.Verb {
	case scenario.LeaderStop:
		r.stopLeader()
	case scenario.LeaderStart:
		r.startLeader()
	case scenario.LeaderChange:
		r.stopLeader()
		r.startLeader()
	case scenario.CommitFail:
		req.Skip, req.Count = uint32(scenario.Skip.Get(step.Args)), uint32(scenario.Times.Or(step.Args, 1))
		r.demand(req)
		r.armed = true
	case scenario.DriverSet:
		req.Answer = &spec.DriverAnswer{
			Driver: step.Name, Value: r.payload(step),
			DoNotReuse: scenario.DoNotReuse.In(step.Args), Fail: scenario.Fail.In(step.Args),
		}
		return outcomeOf(r.call(req))
	case scenario.Agents:
		r.instruct(step.Args)
		r.catchUp()
		r.work(true)
	case scenario.TaskReport:
		return r.reportTask(step)
	default:
		if step.Verb.Kind() == spec.KindVolume {
			return r.moveVolume(step)
		}
		return r.moveNode(step)
	}
	return Outcome{}
}

// taskNamed finds a step's task, or makes up one that does not exist.
func (r *Run) taskNamed(step scenario.Step) *spec.Task {
	r.catchUp()
	if task := r.findTask(step.Name, scenario.Old.In(step.Args)); task != nil {
		return task
	}
	return &spec.Task{ID: "no-such-task", Node: r.names.nodeID("node1"), State: spec.TaskAssigned}
}

// reportTask makes one report. It may come from the wrong node, but it is never
// one that the right node's agent could not make.
func (r *Run) reportTask(step scenario.Step) Outcome {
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
	}
	return outcomeOf(r.call(req))
}

func (r *Run) stopLeader() {
	r.demand(spec.Request{Op: spec.OpStop})
	r.stopped = true
	for _, a := range r.all {
		a.stream = 0
	}
	r.redial = true
}

func (r *Run) startLeader() {
	r.demand(spec.Request{Op: spec.OpStart})
	r.stopped = false
}

func (r *Run) moveNode(step scenario.Step) Outcome {
	if step.Verb == scenario.NodeJoin {
		return r.join(step.Name)
	}
	a := r.agent(r.names.nodeID(step.Name))
	if step.Verb == scenario.NodeConnect {
		a.offline = false
		return r.connect(a)
	}
	reply := r.call(spec.Request{Op: step.Verb.Op(), Node: a.node})
	if reply.Code == spec.Accepted {
		a.stream = 0
		if step.Verb == scenario.NodeDown {
			a.up = false
		} else {
			a.offline = true
		}
	}
	return outcomeOf(reply)
}

func (r *Run) join(text string) Outcome {
	a := r.agent(r.names.joining(text))
	reply := r.call(spec.Request{Op: spec.OpJoin, Node: a.node})
	if reply.Code == spec.Accepted {
		a.up, r.redial = true, true
	}
	return outcomeOf(reply)
}
