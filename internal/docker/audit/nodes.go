package audit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/spec"
)

// Node is a row of `docker node ls`.
type Node struct {
	Object
	// Role is "leader", "manager" or "worker".
	Role         string                 `json:"role"`
	State        swarm.NodeState        `json:"state"`
	Availability swarm.NodeAvailability `json:"availability"`
	Reachability swarm.Reachability     `json:"reachability,omitempty"`
	// Running counts its tasks.
	Running int `json:"running"`
}

func (c *cluster) nodes() []Node {
	running := map[spec.NodeID]int{}
	for _, o := range c.objects {
		if o.Task != nil && c.serves(o.Task) {
			running[o.Task.Node]++
		}
	}
	rows := []Node{}
	for _, n := range c.dump.Nodes {
		id := spec.NodeID(n.ID)
		row := Node{c.object(nodeRef(id)), "worker", n.Status.State, n.Spec.Availability, "", running[id]}
		if n.ManagerStatus != nil {
			row.Role, row.Reachability = "manager", n.ManagerStatus.Reachability
		}
		if leads(n) {
			row.Role = "leader"
		}
		rows = append(rows, row)
	}
	slices.SortFunc(rows, func(a, b Node) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	return rows
}

func manages(n swarm.Node) bool { return n.ManagerStatus != nil }
func leads(n swarm.Node) bool   { return manages(n) && n.ManagerStatus.Leader }

// lost says that a node is a manager which the others do not hear from.
func lost(n swarm.Node) bool {
	return manages(n) && (n.ManagerStatus.Reachability == swarm.ReachabilityUnreachable || n.Status.State == swarm.NodeStateDown)
}

// quorum counts the managers.
type quorum struct{ all, left int }

func (c *cluster) quorum() quorum {
	all := count(c.dump.Nodes, manages)
	return quorum{all, all - count(c.dump.Nodes, lost)}
}

// spare is how many more managers may be lost.
func (q quorum) spare() int { return q.left - (q.all/2 + 1) }

func (c *cluster) nodeProblems() (list []Problem) {
	q, ready := c.quorum(), map[string]bool{}
	for _, n := range c.dump.Nodes {
		if n.Status.State == swarm.NodeStateReady {
			ready[n.Description.Hostname] = true
		}
	}
	// A list with no leader in it is a person's choice of nodes.
	allKnown := c.dump.Unfiltered || c.knows(spec.KindNode) && slices.ContainsFunc(c.dump.Nodes, leads)
	for _, n := range c.dump.Nodes {
		if n.Status.State != swarm.NodeStateDown && !lost(n) {
			continue
		}
		p := c.problem(Warn, NodeDown, nodeRef(spec.NodeID(n.ID)), n.UpdatedAt)
		p.State, p.Cause = "is down", "the managers do not hear from it"
		p.Steps = []string{"See that its machine and Docker run, and that it reaches the managers on port 2377."}
		remove := "If it is gone for good: `docker node rm " + n.ID + "`"
		switch {
		case manages(n):
			p.State = "is an unreachable manager"
			p.Steps = append(p.Steps, "If it is gone for good, promote another node, and then `docker node demote "+n.ID+"`")
			if allKnown {
				q.weigh(&p)
			}
		case ready[n.Description.Hostname]:
			p.Level, p.Kind, p.Cause, p.Steps = Note, Leftover, "a node of the same name has joined since", []string{remove}
		case n.Spec.Availability == swarm.NodeAvailabilityDrain:
			p.Level, p.Cause, p.Steps = Note, "it was drained, so it is not missed", []string{remove}
		default:
			p.Steps = append(p.Steps, remove)
		}
		list = append(list, p)
	}
	return list
}

// weigh says what the loss of a manager means for the rest.
func (q quorum) weigh(p *Problem) {
	p.Cause = fmt.Sprintf("with %d of %d managers left, ", q.left, q.all)
	switch spare := q.spare(); {
	case spare < 0:
		p.Level, p.Kind, p.Cause = Fail, QuorumAtRisk, p.Cause+"the quorum is lost"
	case spare == 0:
		p.Level, p.Kind, p.Cause = Fail, QuorumAtRisk, p.Cause+"one more loss ends the quorum"
	default:
		p.Cause += fmt.Sprintf("the quorum outlasts the loss of %d more", spare)
	}
}
