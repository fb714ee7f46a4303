package run

import (
	"net/netip"
	"slices"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// playedAgents are played by the tester. They act on what the store says, not
// on their streams, so a fault in a stream stays that one fault.
type playedAgents struct {
	run    *Run
	all    []*agent
	byNode map[spec.NodeID]*agent
	// usual is the behaviour of a node that joins.
	usual behaviour
	// keepStreams says that agents keep a stream open, and streamMissing that
	// some may have none.
	keepStreams, streamMissing bool
	imagesHealed               bool
	// lastAddress is that of the node that was described last.
	lastAddress netip.Addr

	// watched are the tasks and volumes that may call for a report, so that a
	// round of reports does not look at the whole cluster.
	watched []*watch
	byRef   map[spec.Ref]*watch
}

type agent struct {
	behaviour
	node        spec.NodeID
	description *spec.NodeDescription
	up          bool
	// stream is the call that opened its stream, if it has one; offline keeps
	// it from opening another.
	stream  spec.RequestID
	offline bool
}

type behaviour struct{ slowStart, slowStop, failing bool }

func newPlayedAgents(r *Run) *playedAgents {
	return &playedAgents{
		run: r, byNode: map[spec.NodeID]*agent{}, byRef: map[spec.Ref]*watch{},
		keepStreams: r.hello.Covers(spec.AreaAssign) && !scenario.NoStreams.In(r.scenario.Settings),
		lastAddress: netip.AddrFrom4([4]byte{172, 16, 0, 0}),
	}
}

func (as *playedAgents) agent(node spec.NodeID) *agent {
	a := as.byNode[node]
	if a == nil {
		a = &agent{behaviour: as.usual, node: node}
		as.all, as.byNode[node] = append(as.all, a), a
	}
	return a
}

func (as *playedAgents) named(text string) *agent { return as.agent(as.run.names.nodeID(text)) }

func (as *playedAgents) take(step scenario.Step) Outcome {
	switch step.Verb {
	case scenario.Agents:
		as.instruct(step.Args)
		as.run.catchUp()
		as.work(true)
		return Outcome{}
	case scenario.TaskReport:
		return as.reportOnRequest(step)
	case scenario.NodeJoin:
		return as.joinOnRequest(step)
	case scenario.ContainerRun, scenario.ContainerRemove:
		return as.serveContainer(step)
	case scenario.NodeConnect:
		a := as.named(step.Name)
		a.offline = false
		return outcomeOf(as.connect(a))
	}
	a := as.named(step.Name)
	reply := as.run.call(spec.Request{Op: step.Verb.Op(), Node: a.node})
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

// serveContainer plays a node's engine, which knows its containers by name and
// asks the manager only for their addresses.
func (as *playedAgents) serveContainer(step scenario.Step) Outcome {
	r := as.run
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

// instruct carries out the step "agents".
func (as *playedAgents) instruct(args scenario.Args) {
	set := func(b *behaviour) {
		switch scenario.Behaviour.Get(args) {
		case scenario.SlowStart:
			b.slowStart = true
		case scenario.SlowStop:
			b.slowStop = true
		case scenario.Failing:
			b.failing = true
		default:
			*b = behaviour{}
		}
	}
	if scenario.Node.In(args) {
		set(&as.named(string(scenario.Node.Get(args))).behaviour)
		return
	}
	set(&as.usual)
	for _, a := range as.all {
		set(&a.behaviour)
	}
}

func (as *playedAgents) joinOnRequest(step scenario.Step) Outcome {
	r := as.run
	a := as.agent(r.names.joining(step.Name))
	req := spec.Request{Op: spec.OpJoin, Node: a.node}
	if a.description != nil {
		req.Description = new(*a.description)
	} else if r.hello.Covers(spec.AreaPlacement) {
		req.Description = as.ordinaryMachine(step.Name)
		// A swarm begins with a manager.
		if slices.Index(as.all, a) < r.managers {
			req.NodeSpec = &spec.NodeSpec{Role: spec.Manager}
		}
	}
	describeNode(&req, step.Args)
	if why := undeclared(r.hello, &req); why != "" {
		return Outcome{Skipped: why}
	}
	return outcomeOf(as.join(req))
}

// ordinaryMachine describes a node of which a scenario says nothing.
func (as *playedAgents) ordinaryMachine(hostname string) *spec.NodeDescription {
	as.lastAddress = as.lastAddress.Next()
	return &spec.NodeDescription{
		Hostname: hostname, Address: as.lastAddress,
		Platform: spec.Platform{OS: "linux", Arch: "x86_64"},
		Capacity: spec.Resources{NanoCPUs: 4e9, Memory: 8 << 30},
	}
}

func (as *playedAgents) join(req spec.Request) spec.Reply {
	reply := as.run.call(req)
	if reply.Code == spec.Accepted {
		a := as.agent(req.Node)
		a.up, a.description, as.streamMissing = true, req.Description, true
	}
	return reply
}

func (as *playedAgents) notice(n spec.Notice) {
	if m := n.Message; m != nil {
		if a := as.byNode[m.Node]; m.Type == spec.Closed && a != nil && a.stream == m.Stream {
			a.stream, as.streamMissing = 0, true
		}
		return
	}
	for _, change := range n.Commit.Changes {
		switch {
		case change.Node != nil && change.Deleted:
			as.agent(change.Node.ID).up = false
		case change.Node != nil && as.byNode[change.Node.ID] == nil:
			// It has not joined, so the cluster was restored with it.
			a := as.agent(change.Node.ID)
			a.up, a.description, as.streamMissing = change.Node.State == spec.NodeReady, change.Node.Description, true
		case change.Task != nil || change.Volume != nil:
			as.watch(change)
		}
	}
}

func (as *playedAgents) leaderStopped() {
	for _, a := range as.all {
		a.stream = 0
	}
	as.streamMissing = true
}

func (as *playedAgents) connect(a *agent) spec.Reply {
	reply := as.run.call(spec.Request{Op: spec.OpConnect, Node: a.node})
	if reply.Code == spec.Accepted {
		a.stream = reply.ID
	}
	return reply
}

func (as *playedAgents) openStreams() (opened bool) {
	if !as.keepStreams || !as.streamMissing || as.run.stopped {
		return false
	}
	as.streamMissing = false
	for _, a := range as.all {
		if a.up && !a.offline && a.stream == 0 {
			accepted := as.connect(a).Code == spec.Accepted
			opened, as.streamMissing = opened || accepted, as.streamMissing || !accepted
		}
	}
	return opened
}

func (as *playedAgents) idle() bool { return !as.streamMissing && len(as.watched) == 0 }

func (as *playedAgents) obey() {
	as.usual = behaviour{}
	for _, a := range as.all {
		as.streamMissing = as.streamMissing || a.offline
		a.behaviour, a.offline = behaviour{}, false
	}
}

func (as *playedAgents) healImages(healed bool) { as.imagesHealed = healed }
