package server

import (
	"cmp"
	"net"
	"net/http"
	"slices"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/internal/docker/simulator"
	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/spec"
)

func (c *call) showNode(o spec.Object) swarm.Node {
	d := c.tr.WriteNode(o.Node)
	c.stamp(&d.Meta, o)
	d.Description.Hostname, d.Description.TLSInfo = simulator.Hostname(o.Node), trust
	d.Description.Engine.EngineVersion = cmp.Or(d.Description.Engine.EngineVersion, engineVersion)
	if o.Node.State == spec.NodeDown {
		d.Status.Message = "heartbeat failure"
	}
	if m := c.now.Managers; m.Has(o.Node.ID) {
		d.Spec.Role = swarm.NodeRoleManager
		d.ManagerStatus = &swarm.ManagerStatus{
			Leader: o.Node.ID == m.Leader, Reachability: swarm.ReachabilityUnreachable, Addr: net.JoinHostPort(d.Status.Addr, "2377"),
		}
		if slices.Contains(m.Reachable, o.Node.ID) {
			d.ManagerStatus.Reachability = swarm.ReachabilityReachable
		}
	}
	return d
}

func (c *call) nodes() (nodes []swarm.Node) {
	for n := range c.now.Nodes() {
		nodes = append(nodes, c.showNode(spec.Object{Node: n}))
	}
	return nodes
}

func (c *call) listNodes() error {
	f, err := c.filters("name", "id", "label", "node.label", "role", "membership")
	if err = cmp.Or(err, f.words("role", "worker", "manager"), f.words("membership", "pending", "accepted")); err != nil {
		return err
	}
	return replyList(c, slices.Values(slices.DeleteFunc(c.nodes(), func(d swarm.Node) bool {
		passes := f.starts("name", d.Description.Hostname) && f.starts("id", d.ID) &&
			f.labels("label", d.Description.Engine.Labels) && f.labels("node.label", d.Spec.Labels) &&
			f.is("role", string(d.Spec.Role)) && f.is("membership", "accepted")
		return !passes
	})))
}

func (c *call) inspectNode() error { return inspect(c, spec.KindNode, c.showNode) }

func (c *call) updateNode() error {
	d, err := decode[swarm.NodeSpec](c)
	if err = cmp.Or(err, translate.CheckNodeSpec(d)); err != nil {
		return err
	}
	req, old, err := c.update(spec.KindNode)
	if err != nil {
		return err
	}
	req.NodeSpec = new(translate.ReadNodeSpec(d))
	if c.now.Managers.Has(old.Node.ID) && old.Node.Spec.Role == spec.Worker {
		// The role is only shown, since the target's nodes have none.
		if req.NodeSpec.Role == spec.Worker {
			return translate.WriteRefusal(spec.FailedPrecondition, "attempting to demote the last manager of the swarm")
		}
		req.NodeSpec.Role = spec.Worker
	}
	_, err = c.write(req, func(o spec.Object) { c.tr.KeepNodeSpec(o.Node.ID, d) })
	return err
}

func (c *call) removeNode() error { return c.remove(spec.KindNode, c.flag("force"), http.StatusOK) }
