package simulator

import (
	"cmp"
	"errors"
	"slices"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// A target has one control plane and no Raft. The simulator counts the managers
// for it, and stops its loops for as long as they would have no leader.

// ErrNoLeader is the answer of a swarm that has lost its quorum, in Docker's words.
var ErrNoLeader = errors.New("The swarm does not have a leader. " + //nolint:staticcheck // They are sentences.
	"It's possible that too few managers are online. Make sure more than half of the managers are online.")

// Managers are those of a swarm, in the order in which they joined it.
type Managers struct {
	All, Reachable []spec.NodeID
	// Leader is empty without a quorum.
	Leader spec.NodeID
}

// Quorum is how many managers must be reachable.
func (m Managers) Quorum() int { return len(m.All)/2 + 1 }

// Lost reports whether too few managers are reachable. A swarm that shows no
// manager, as some dumps do, is taken to have enough.
func (m Managers) Lost() bool { return len(m.All) > 0 && len(m.Reachable) < m.Quorum() }

// Self is the manager that answers the API.
func (m Managers) Self() spec.NodeID {
	return slices.Concat(m.Reachable, m.All, []spec.NodeID{""})[0]
}

// Has reports whether a node is a manager.
func (m Managers) Has(id spec.NodeID) bool { return slices.Contains(m.All, id) }

// led keeps the leader while it is reachable, and otherwise takes the next that is.
func (m Managers) led(by spec.NodeID) Managers {
	switch {
	case m.Lost() || len(m.Reachable) == 0:
		m.Leader = ""
	case slices.Contains(m.Reachable, by):
		m.Leader = by
	default:
		m.Leader = m.Reachable[0]
	}
	return m
}

func (m Managers) afterLossOf(id spec.NodeID) Managers {
	m.Reachable = without(m.Reachable, id)
	return m.led(m.Leader)
}

func without(ids []spec.NodeID, id spec.NodeID) []spec.NodeID {
	return slices.DeleteFunc(slices.Clone(ids), func(other spec.NodeID) bool { return other == id })
}

// whyNeeded says, in Docker's words, why a node must stay a manager.
func (m Managers) whyNeeded(id spec.NodeID, removal bool) string {
	rest := Managers{All: without(m.All, id), Reachable: without(m.Reachable, id)}
	switch {
	case !m.Has(id):
	case removal:
		return "node " + string(id) + " is a cluster manager and is a member of the raft cluster. " +
			"It must be demoted to worker before removal"
	case len(rest.All) == 0:
		return "attempting to demote the last manager of the swarm"
	case rest.Lost():
		return "can't remove member from the raft: this would result in a loss of quorum"
	}
	return ""
}

// countManagers reads the nodes. In a copy, a manager may be ready and yet cut off from the others.
func (s *Simulator) countManagers() (m Managers) {
	var nodes []*spec.Node
	for n := range s.run.View().State().Cluster().Nodes() {
		// The first node stands for the manager on a target whose nodes have no roles.
		if n.Spec.Role == spec.Manager || n.ID == scenario.FirstNode && !s.Hello.Covers(spec.AreaPlacement) {
			nodes = append(nodes, n)
		}
	}
	joined := func(n *spec.Node) int64 { return s.journal.find(spec.Object{Node: n}.Ref()).Created.UnixNano() }
	slices.SortFunc(nodes, func(a, b *spec.Node) int { return cmp.Or(cmp.Compare(joined(a), joined(b)), cmp.Compare(a.ID, b.ID)) })
	for _, n := range nodes {
		m.All = append(m.All, n.ID)
		if n.State != spec.NodeDown && !s.cutOff[n.ID] {
			m.Reachable = append(m.Reachable, n.ID)
		}
	}
	return m.led(s.managers.Leader)
}

// copyManagers takes the leader, and who is unreachable, from the swarm that was copied.
func (s *Simulator) copyManagers(objects []spec.Object) {
	for _, o := range objects {
		if o.Node == nil {
			continue
		}
		status := s.Translator.ManagerStatus(o.Node.ID)
		s.cutOff[o.Node.ID] = status.Reachability == swarm.ReachabilityUnreachable
		if status.Leader {
			s.managers.Leader = o.Node.ID
		}
	}
}

// elect follows a change of the nodes with the change of leader that it brings.
func (s *Simulator) elect() {
	next := s.countManagers()
	if next.Lost() || s.managers.Leader != "" && next.Leader != s.managers.Leader {
		s.lead(false)
	}
	s.managers = next
	s.lead(!next.Lost())
}

// lead starts or stops the target's loops, where it can do that.
func (s *Simulator) lead(on bool) {
	if s.leaderless != on || !s.Hello.Can(spec.LeaderChange) {
		return
	}
	s.leaderless = !on
	if on {
		s.step(scenario.Step{Verb: scenario.LeaderStart})
	} else {
		s.step(scenario.Step{Verb: scenario.LeaderStop})
	}
}

// manager is the one that a step names, if it names one.
func (s *Simulator) manager(step scenario.Step) spec.NodeID {
	for _, id := range s.managers.All {
		if step.Verb.Kind() == spec.KindNode && s.nodeName(id) == step.Name {
			return id
		}
	}
	return ""
}

func (s *Simulator) nodeName(id spec.NodeID) string {
	return s.run.View().Name(spec.Ref{Kind: spec.KindNode, ID: spec.ID(id)})
}

// prepareManagers comes before a step, so that a leader that is lost does nothing about its own loss.
func (s *Simulator) prepareManagers(step scenario.Step) {
	switch id, m := s.manager(step), s.managers; {
	case step.Verb == scenario.NodeDown && m.afterLossOf(id).Leader != m.Leader:
		s.lead(false)
	case step.Verb == scenario.NodeJoin:
		delete(s.cutOff, id)
	case step.Verb == scenario.LeaderChange && m.Leader != "":
		s.managers.Leader = m.Reachable[(slices.Index(m.Reachable, m.Leader)+1)%len(m.Reachable)]
	}
}

// ForceNewCluster makes the manager that answers the only one, which is the way
// back from a lost quorum.
func (s *Simulator) ForceNewCluster() error {
	return s.inTurn(func() {
		self := s.managers.Self()
		delete(s.cutOff, self)
		s.step(scenario.Step{Verb: scenario.NodeJoin, Name: s.nodeName(self)})
		for _, id := range without(s.managers.All, self) {
			s.step(scenario.Step{Verb: scenario.NodeUpdate, Name: s.nodeName(id), Args: scenario.Args{scenario.Role.Is(spec.Worker)}})
		}
		s.elect()
	})
}
