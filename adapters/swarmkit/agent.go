package main

import (
	"cmp"
	"context"
	"errors"
	"testing/synctest"
	"time"

	"github.com/moby/swarmkit/v2/api"
	"github.com/moby/swarmkit/v2/ca"
	"github.com/moby/swarmkit/v2/manager/resourceapi"
	"github.com/moby/swarmkit/v2/manager/state/store"
	"github.com/moby/swarmkit/v2/protobuf/ptypes"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/swarmspec/swarmspec/spec"
)

// An agent is the dispatcher's client on a node that has joined, and has been
// neither lost nor removed since.
type agent struct {
	node        spec.NodeID
	description *spec.NodeDescription
	// identity stands in for the node's client certificate.
	identity context.Context
	// granted delivers the session's ID, or closes if there is none.
	granted chan string
	session string
	hangUp  context.CancelFunc // of the assignment stream, if any
}

func (c *cluster) actAsAgent(req *spec.Request) error {
	if c.leader == nil {
		return errNoLeader
	}
	if req.Op == spec.OpJoin {
		return c.join(req)
	}
	a := c.agents[req.Node]
	if a == nil {
		return c.withoutAgent(req)
	}
	if req.Op == spec.OpDisconnect {
		a.disconnect()
		return nil
	}
	if err := a.awaitSession(); err != nil {
		return err
	}

	var err error
	switch req.Op {
	case spec.OpLose:
		err = c.lose(a)
	case spec.OpConnect:
		c.connect(a, req.ID)
	case spec.OpAttach, spec.OpDetach:
		err = c.serveContainer(a, req)
	case spec.OpReport:
		_, err = c.leader.dispatcher.UpdateTaskStatus(a.identity, &api.UpdateTaskStatusRequest{
			SessionID: a.session,
			Updates: []*api.UpdateTaskStatusRequest_TaskStatusUpdate{{
				TaskID: string(req.Object),
				Status: &api.TaskStatus{
					State: toTaskState(req.State), Err: req.Error, Timestamp: ptypes.MustTimestampProto(time.Now()),
				},
			}},
		})
	default:
		_, err = c.leader.dispatcher.UpdateVolumeStatus(a.identity, &api.UpdateVolumeStatusRequest{
			SessionID: a.session,
			Updates:   []*api.UpdateVolumeStatusRequest_VolumeStatusUpdate{{ID: string(req.Object), Unpublished: true}},
		})
	}
	return err
}

// serveContainer makes the call of a node's engine for a plain container.
func (c *cluster) serveContainer(a *agent, req *spec.Request) (err error) {
	defer c.journal.attribute(req.ID)()
	resources := resourceapi.New(c.store)
	if req.Op == spec.OpDetach {
		_, err = resources.DetachNetwork(a.identity, &api.DetachNetworkRequest{AttachmentID: string(req.Object)})
		return err
	}
	container := cmp.Or(req.Container, new(spec.Container))
	_, err = resources.AttachNetwork(a.identity, &api.AttachNetworkRequest{
		ContainerID: container.Name,
		Config:      toNetworkRef(spec.NetworkRef{Network: container.Network, Address: container.Address}),
	})
	return err
}

// withoutAgent answers for a node that is down or does not exist.
func (c *cluster) withoutAgent(req *spec.Request) error {
	switch {
	case c.node(req.Node) == nil:
		return status.Errorf(codes.NotFound, "node %s not found", req.Node)
	case req.Op == spec.OpLose || req.Op == spec.OpDisconnect:
		return nil
	default:
		return status.Errorf(codes.FailedPrecondition, "node %s has no session", req.Node)
	}
}

func (c *cluster) node(id spec.NodeID) (n *api.Node) {
	c.store.View(func(tx store.ReadTx) { n = store.GetNode(tx, string(id)) })
	return n
}

// join creates a node, as the certificate authority would, and registers it.
func (c *cluster) join(req *spec.Request) error {
	if req.Node == "" {
		return status.Error(codes.InvalidArgument, "join needs a node")
	}
	n := c.node(req.Node)
	if n == nil {
		defer c.journal.attribute(req.ID)()
		first := cmp.Or(req.NodeSpec, new(spec.NodeSpec))
		n = &api.Node{ID: string(req.Node), Spec: *toNodeSpec(first), Role: toRole(first.Role)}
		if err := c.store.Update(func(tx store.Tx) error { return store.CreateNode(tx, n) }); err != nil {
			return err
		}
	}
	a := c.agents[req.Node]
	if a == nil {
		a = &agent{node: req.Node}
		c.agents[req.Node] = a
	} else if err := a.awaitSession(); err != nil {
		return err
	}
	a.description = cmp.Or(req.Description, a.description, fromDescription(n), new(spec.NodeDescription))
	c.register(a)
	return nil
}

// register asks for a session, or renews the one that the agent has. The
// dispatcher grants it with its next batch of writes.
func (c *cluster) register(a *agent) {
	a.identity = context.WithValue(c.leader.term, ca.LocalRequestKey, ca.RemoteNodeInfo{
		NodeID:       string(a.node),
		Organization: clusterID,
		RemoteAddr:   toRemoteAddress(a.description),
		Roles:        []string{ca.WorkerRole},
	})
	request := &api.SessionRequest{SessionID: a.session, Description: toDescription(a.description)}
	granted := make(chan string, 1)
	a.granted = granted
	session := stream[api.SessionMessage]{ctx: a.identity, send: func(m *api.SessionMessage) error {
		granted <- m.SessionID
		return errors.New("no use for further messages") // The session outlives its stream.
	}}
	go func(l *leader) {
		defer close(granted)
		_ = l.dispatcher.Session(request, session)
	}(c.leader)
}

// awaitSession moves the clock, if it must, until the agent is registered.
func (a *agent) awaitSession() error {
	if a.granted != nil {
		select {
		case a.session = <-a.granted:
		case <-time.After(settleLimit):
			a.session = ""
		}
		a.granted = nil
	}
	if a.session == "" {
		return status.Errorf(codes.Unavailable, "node %s was granted no session", a.node)
	}
	return nil
}

// lose makes one node's heartbeat run out, with no time passing: it beats once
// while the period is zero. All other nodes have for ever.
func (c *cluster) lose(a *agent) error {
	c.dismiss(a.node)
	synctest.Wait() // Or a registration under way might get that period too.
	c.setHeartbeatPeriod(0)
	defer c.setHeartbeatPeriod(forever)
	_, err := c.leader.dispatcher.Heartbeat(a.identity, &api.HeartbeatRequest{SessionID: a.session})
	return err
}

// dismiss ends a node's agent, if it has one.
func (c *cluster) dismiss(node spec.NodeID) {
	if a := c.agents[node]; a != nil {
		a.disconnect()
		delete(c.agents, node)
	}
}

func (c *cluster) connect(a *agent, id spec.RequestID) {
	a.disconnect()
	ctx, hangUp := context.WithCancel(a.identity)
	a.hangUp = hangUp
	assignments := stream[api.AssignmentsMessage]{ctx: ctx, send: func(m *api.AssignmentsMessage) error {
		return c.journal.send(ctx, fromMessage(a.node, id, m))
	}}
	go func(l *leader, request *api.AssignmentsRequest) {
		_ = l.dispatcher.Assignments(request, assignments)
		_ = c.journal.send(ctx, &spec.Message{Node: a.node, Stream: id, Type: spec.Closed})
	}(c.leader, &api.AssignmentsRequest{SessionID: a.session})
}

func (a *agent) disconnect() {
	if a.hangUp != nil {
		a.hangUp()
	}
}

// A stream is the server's end of a gRPC stream, as far as the dispatcher uses it.
type stream[M any] struct {
	grpc.ServerStream
	ctx  context.Context
	send func(*M) error
}

func (s stream[M]) Context() context.Context { return s.ctx }
func (s stream[M]) Send(m *M) error          { return s.send(m) }
