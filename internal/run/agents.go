package run

import (
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

const noAgentsToPlay = "the target has no agents for the tester to play"

// playsAgents is false for a target that has no nodes, or whose agents are its
// own. The tester's agents then hear of nothing, and so do nothing.
func (r *Run) playsAgents() bool { return r.hello.Live == nil && scenario.HasNodes(r.hello) }

// playNode takes a step about nodes, their agents or their reports.
func (r *Run) playNode(step scenario.Step) Outcome {
	switch {
	case r.hello.Live != nil:
		// A step that names one of a real cluster's nodes finds it there already,
		// and containers stop slowly from the reset on, or not at all.
		return Outcome{}
	case !r.playsAgents():
		return Outcome{Skipped: noAgentsToPlay}
	}
	switch step.Verb {
	case scenario.Agents:
		r.instruct(step.Args)
		return Outcome{}
	case scenario.TaskReport:
		return r.reportOnRequest(step)
	case scenario.NodeJoin:
		return r.joinOnRequest(step)
	case scenario.ContainerRun, scenario.ContainerRemove:
		return r.serveContainer(step)
	case scenario.NodeConnect:
		return outcomeOf(r.agents.Connect(r.names.nodeID(step.Name)))
	}
	return outcomeOf(r.agents.Leave(r.names.nodeID(step.Name), step.Verb.Op()))
}

// instruct carries out the step "agents".
func (r *Run) instruct(args scenario.Args) {
	if how := scenario.Behaviour.Get(args); scenario.Node.In(args) {
		r.agents.Instruct(r.names.nodeID(string(scenario.Node.Get(args))), how)
	} else {
		r.agents.InstructAll(how)
	}
	r.catchUp()
	if !r.stopped {
		r.agents.Work(true)
	}
}

func (r *Run) joinOnRequest(step scenario.Step) Outcome {
	req := r.agents.JoinRequest(r.names.joining(step.Name), step.Name, r.managers)
	describeNode(&req, step.Args)
	if why := r.offer.Undeclared(&req); why != "" {
		return Outcome{Skipped: why}
	}
	return outcomeOf(r.agents.Join(req))
}

// serveContainer plays a node's engine, which knows its containers by name and
// asks the manager only for their addresses.
func (r *Run) serveContainer(step scenario.Step) Outcome {
	r.catchUp()
	task := r.findContainer(step.Name)
	switch run := step.Verb == scenario.ContainerRun; {
	case run && task != nil:
		return Outcome{Code: spec.AlreadyExists, Error: "a container has that name", answered: true}
	case run && !scenario.ContainerNetwork.In(step.Args):
		return Outcome{Skipped: "the container is on none of the swarm's networks"}
	case run:
		node := r.names.nodeID(string(scenario.Node.Or(step.Args, scenario.FirstNode)))
		container := step.Args.Container(step.Name, r.names.resolve)
		return outcomeOf(r.call(spec.Request{Op: spec.OpAttach, Node: node, Container: container}))
	case task == nil:
		return Outcome{Code: spec.NotFound, Error: "there is no such container", answered: true}
	}
	return outcomeOf(r.call(spec.Request{Op: spec.OpDetach, Node: task.Node, Object: spec.ID(task.ID)}))
}

// reportOnRequest makes the report of a step. It may come from the wrong node,
// but it is never one that the right node's agent could not make.
func (r *Run) reportOnRequest(step scenario.Step) Outcome {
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
	return outcomeOf(r.agents.Report(task, req))
}
