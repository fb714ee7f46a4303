package engine

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"

	"github.com/swarmspec/swarmspec/internal/docker/dial"
)

// changeLeader demotes the leader, and promotes it again once another leads.
func (e *Engine) changeLeader(ctx context.Context) error {
	nodes, err := e.NodeList(ctx, client.NodeListOptions{})
	if err != nil {
		return err
	}
	i := slices.IndexFunc(nodes.Items, func(n swarm.Node) bool { return n.ManagerStatus != nil && n.ManagerStatus.Leader })
	if i < 0 {
		return cerrdefs.ErrUnavailable.WithMessage("the swarm has no leader")
	}
	leader := nodes.Items[i].ID
	other := e.managers[slices.IndexFunc(e.managers, func(m manager) bool { return m.node != leader })].Client

	if err := e.amendNode(ctx, other, leader, func(s *swarm.NodeSpec) { s.Role = swarm.NodeRoleWorker }); err != nil {
		return err
	}
	if err := awaitDemotion(ctx, other, leader); err != nil {
		return err
	}
	if err := e.amendNode(ctx, other, leader, func(s *swarm.NodeSpec) { s.Role = swarm.NodeRoleManager }); err != nil {
		return err
	}
	if err := e.awaitManagers(ctx); err != nil {
		return err
	}
	return e.awaitQuorum(ctx, leader)
}

// awaitQuorum writes a node as it is, until that is committed. A manager that has
// just joined answers reads before it has caught up with the log, and where the
// quorum needs it, writes time out until then.
func (e *Engine) awaitQuorum(ctx context.Context, node string) error {
	return insist(ctx, func() error {
		got, err := e.NodeInspect(ctx, node, client.NodeInspectOptions{})
		if err == nil {
			_, err = e.NodeUpdate(ctx, node, client.NodeUpdateOptions{Version: got.Node.Version, Spec: got.Node.Spec})
		}
		return err
	})
}

// renewal is about how long a demoted node takes to get a worker's certificate.
// If it is promoted before that, it waits half a minute for one.
const renewal = time.Second

// awaitDemotion waits until the node is a worker, and has found the new leader.
// Only the filter goes by the role that it has: its spec has the one asked for.
func awaitDemotion(ctx context.Context, through *client.Client, node string) error {
	err := await(ctx, func() (bool, error) {
		workers, err := through.NodeList(ctx, client.NodeListOptions{Filters: client.Filters{}.Add("id", node).Add("role", "worker")})
		return len(workers.Items) > 0 && workers.Items[0].Status.State == swarm.NodeStateReady, ifUnreachable(err)
	})
	return cmp.Or(err, dial.Sleep(ctx, renewal))
}

// awaitManagers waits until each host manages, and the leader has heard from
// every node that is not down.
func (e *Engine) awaitManagers(ctx context.Context) error {
	settling := func(n swarm.Node) bool {
		joining := n.Spec.Role == swarm.NodeRoleManager && n.ManagerStatus == nil
		return n.Status.State != swarm.NodeStateDown && (joining || n.Status.State != swarm.NodeStateReady)
	}
	for _, m := range e.managers {
		err := await(ctx, func() (bool, error) {
			nodes, err := m.NodeList(ctx, client.NodeListOptions{})
			return err == nil && !slices.ContainsFunc(nodes.Items, settling), ifUnreachable(err)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func manages(ctx context.Context, c *client.Client) bool {
	info, err := c.Info(ctx, client.InfoOptions{})
	return err == nil && info.Info.Swarm.ControlAvailable
}

// anyManager finds a host that manages, also when a change of leader was cut short.
func (e *Engine) anyManager(ctx context.Context) *client.Client {
	for _, m := range e.managers[1:] {
		if !manages(ctx, e.Client) && manages(ctx, m.Client) {
			return m.Client
		}
	}
	return e.Client
}

// amendNode changes a node's spec, unless it is as wanted or the node is gone.
func (e *Engine) amendNode(ctx context.Context, through *client.Client, id string, change func(*swarm.NodeSpec)) error {
	return insist(ctx, func() error {
		got, err := through.NodeInspect(ctx, id, client.NodeInspectOptions{})
		if cerrdefs.IsNotFound(err) {
			return nil
		} else if err != nil {
			return err
		}
		wanted := got.Node.Spec
		change(&wanted)
		if reflect.DeepEqual(wanted, got.Node.Spec) {
			return nil
		}
		_, err = through.NodeUpdate(ctx, id, client.NodeUpdateOptions{Version: got.Node.Version, Spec: wanted})
		return err
	})
}
