// Package agents plays the nodes' side of a cluster: they join, keep a stream
// open, and report on their tasks and volumes.
package agents

import (
	"net/netip"
	"slices"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// Manager is what agents talk to.
type Manager struct {
	Hello spec.Hello
	Call  func(spec.Request) spec.Reply
	// Cluster is the store, as of the last time that the log was read.
	Cluster func() model.Cluster
}

// Agents are those of all nodes. They act on what the store says, not on their
// streams, so a fault in a stream stays that one fault.
type Agents struct {
	manager Manager
	all     []*agent
	byNode  map[spec.NodeID]*agent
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

// New starts with no node. Without streams, an agent opens one only when it is told to.
func New(manager Manager, streams bool) *Agents {
	return &Agents{
		manager: manager, byNode: map[spec.NodeID]*agent{}, byRef: map[spec.Ref]*watch{},
		keepStreams: streams && manager.Hello.Covers(spec.AreaAssign),
		lastAddress: netip.AddrFrom4([4]byte{172, 16, 0, 0}),
	}
}

func (as *Agents) agent(node spec.NodeID) *agent {
	a := as.byNode[node]
	if a == nil {
		a = &agent{behaviour: as.usual, node: node}
		as.all, as.byNode[node] = append(as.all, a), a
	}
	return a
}

func (b *behaviour) add(how scenario.Text) {
	switch how {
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

// Instruct gives one agent a [scenario.Behaviour].
func (as *Agents) Instruct(node spec.NodeID, how scenario.Text) { as.agent(node).add(how) }

// InstructAll gives a behaviour to every agent, and to those that join later.
func (as *Agents) InstructAll(how scenario.Text) {
	as.usual.add(how)
	for _, a := range as.all {
		a.add(how)
	}
}

// JoinRequest is what a node joins with if nothing more is said of it. The first
// few nodes are managers.
func (as *Agents) JoinRequest(node spec.NodeID, hostname string, managers int) spec.Request {
	a := as.agent(node)
	req := spec.Request{Op: spec.OpJoin, Node: node}
	if a.description != nil {
		req.Description = new(*a.description)
	} else if as.manager.Hello.Covers(spec.AreaPlacement) {
		req.Description = as.ordinaryMachine(hostname)
		if slices.Index(as.all, a) < managers {
			req.NodeSpec = &spec.NodeSpec{Role: spec.Manager}
		}
	}
	return req
}

// ordinaryMachine describes a node of which a scenario says nothing.
func (as *Agents) ordinaryMachine(hostname string) *spec.NodeDescription {
	as.lastAddress = as.lastAddress.Next()
	return &spec.NodeDescription{
		Hostname: hostname, Address: as.lastAddress,
		Platform: spec.Platform{OS: "linux", Arch: "x86_64"},
		Capacity: spec.Resources{NanoCPUs: 4e9, Memory: 8 << 30},
	}
}

// Join brings a node in, or back.
func (as *Agents) Join(req spec.Request) spec.Reply {
	reply := as.manager.Call(req)
	if reply.Code == spec.Accepted {
		a := as.agent(req.Node)
		a.up, a.description, as.streamMissing = true, req.Description, true
	}
	return reply
}

// Notice tells them of a commit or a message.
func (as *Agents) Notice(n spec.Notice) {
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

// LeaderStopped tells them that all streams have ended.
func (as *Agents) LeaderStopped() {
	for _, a := range as.all {
		a.stream = 0
	}
	as.streamMissing = true
}

// Connect opens a node's stream, and has its agent keep one open from now on.
func (as *Agents) Connect(node spec.NodeID) spec.Reply {
	a := as.agent(node)
	a.offline = false
	reply := as.manager.Call(spec.Request{Op: spec.OpConnect, Node: node})
	if reply.Code == spec.Accepted {
		a.stream = reply.ID
	}
	return reply
}

// Leave ends a node's stream with [spec.OpDisconnect], or loses the node with [spec.OpLose].
func (as *Agents) Leave(node spec.NodeID, how spec.Op) spec.Reply {
	a := as.agent(node)
	reply := as.manager.Call(spec.Request{Op: how, Node: node})
	if reply.Code == spec.Accepted {
		a.stream = 0
		if how == spec.OpLose {
			a.up = false
		} else {
			a.offline = true
		}
	}
	return reply
}

// OpenStreams opens those that are missing, and reports whether it did.
func (as *Agents) OpenStreams() (opened bool) {
	if !as.keepStreams || !as.streamMissing {
		return false
	}
	as.streamMissing = false
	for _, a := range as.all {
		if a.up && !a.offline && a.stream == 0 {
			accepted := as.Connect(a.node).Code == spec.Accepted
			opened, as.streamMissing = opened || accepted, as.streamMissing || !accepted
		}
	}
	return opened
}

// Idle reports whether neither OpenStreams nor Work has anything to look at.
func (as *Agents) Idle() bool { return !as.streamMissing && len(as.watched) == 0 }

// Obey ends the misbehaviour that steps have asked for.
func (as *Agents) Obey() {
	as.usual = behaviour{}
	for _, a := range as.all {
		as.streamMissing = as.streamMissing || a.offline
		a.behaviour, a.offline = behaviour{}, false
	}
}

// HealImages makes every image run, or do what its name says again.
func (as *Agents) HealImages(healed bool) { as.imagesHealed = healed }
