package addr

import (
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// Who must have which addresses.
var allocationRules = []Row[facts]{
	Rule(spec.RuleAddrTasks, allocatedTasks, addrTasks, Past),
	Rule(spec.RuleAddrRequested, allocatedTasks, addrRequested, Past),
	Rule(spec.RuleAddrTaskEndpoint, allocatedTasks, addrTaskEndpoint, Past),
	Rule(spec.RuleAddrVIPs, services, addrVIPs, Addresses),
	Rule(spec.RuleAddrNodes, nodes, addrNodes, Addresses|evidence.NodeAttachments),
	Rule(spec.RuleAddrNodeJoins, nodes, nodeJoinsItsTasksNetworks, Addresses|evidence.NodeAttachments),
}

// allocatedTasks have just left the state new, and have not ended.
var allocatedTasks = At(spec.OnCommit, func(f facts) []allocatedTask { return f.allocated })

type allocatedTask struct {
	*spec.Task
	// made is the earliest time at which it can have been made.
	made evidence.Tick
}

// networksDue lists where a task must have an address: on the networks of its
// own spec, and on those that its service has asked for ever since it was made.
func (f facts) networksDue(t allocatedTask) []spec.NetworkRef {
	due, s := t.Spec.Networks, f.Service(t.Service)
	if s == nil {
		return due
	}
	m := f.of(s.ID)
	if len(due)+len(s.Spec.Task.Networks) == 0 && m.networksSince < t.made && f.AgeOf(t.Task, &s.Spec) == evidence.Current {
		due = s.Spec.LegacyNetworks
	}
	if NeedsIngress(&s.Spec) && m.ingressSince < t.made && !Names(due, f.Ingress) {
		due = lists.With(due, spec.NetworkRef{Network: f.Ingress})
	}
	return due
}

// A task goes on only with an address on each of its networks that exists.
func addrTasks(f facts, t allocatedTask) Result {
	r := ForAll(f.networksDue(t), func(due spec.NetworkRef) Result {
		switch n := f.Network(due.Network); {
		case n == nil:
			return None
		case Attached(t.Task, n.ID):
			return Held
		default:
			return Broken("no-address", "task %s is %s without an address on network %s",
				f.TaskName(t.Task), t.State, n.Spec.Name).About(TaskRef(t.ID))
		}
	})
	s := f.Service(t.Service)
	if !r.IsBroken() && s != nil && f.Ingress != "" && NeedsIngress(&s.Spec) && !Attached(t.Task, f.Ingress) {
		return Excused("older-spec") // The task may be older than the ingress port.
	}
	return r
}

// An attachment has the address and aliases that were requested.
func addrRequested(f facts, t allocatedTask) Result {
	return ForAll(f.networksDue(t), func(due spec.NetworkRef) Result {
		honours := func(a spec.Attachment) bool {
			return a.Network == due.Network && lists.SameMultiset(a.Aliases, due.Aliases) &&
				(!due.Address.IsValid() || a.Address == due.Address)
		}
		switch {
		case len(due.Aliases) == 0 && !due.Address.IsValid():
			return None
		case !Attached(t.Task, due.Network):
			return None // That is left to addr.tasks.
		case slices.ContainsFunc(t.Attachments, honours):
			return Held
		}
		return Broken("not-as-requested", "task %s did not get the address or aliases that it requested on %s",
			f.TaskName(t.Task), f.Describe(NetworkRef(due.Network))).About(TaskRef(t.ID))
	})
}

// A task goes on only with a copy of an endpoint that its service
// has had, and that served the spec from which the task was made.
func addrTaskEndpoint(f facts, t allocatedTask) Result {
	s := f.Service(t.Service)
	if s == nil {
		return None
	}
	m, copied := f.of(s.ID), OrEmpty(t.Endpoint)
	genuine, lacking := m.hadEndpoint(copied), f.GapOf(&s.Spec, copied).Lacks()
	switch {
	case !genuine && m.complete:
		return Broken("foreign-endpoint", "task %s is %s with an endpoint that its service never had",
			f.TaskName(t.Task), t.State).
			About(TaskRef(t.ID), ServiceRef(s.ID))
	case lacking && f.PastOf(s.ID).Written < t.made:
		return Broken("early-endpoint", "task %s is %s with an endpoint from before its service was allocated",
			f.TaskName(t.Task), t.State).
			About(TaskRef(t.ID), ServiceRef(s.ID))
	case !genuine:
		return Excused("endpoint-forgotten")
	case lacking:
		return Excused("older-spec")
	}
	return Held
}

// A service has the VIPs that model.PlanAddresses says, and no others.
func addrVIPs(f facts, s *lifecycle.ConvergedService) Result {
	switch {
	case f.IsProbe(s), len(NetworksOf(&s.Spec))+len(EndpointOf(s.Service).VIPs)+len(s.Gap.LackingVIPs) == 0:
		return None
	case len(s.Gap.LackingVIPs)+len(s.Gap.SurplusVIPs) == 0:
		return Held
	case s.Blocked != nil:
		return Excused("service-blocked")
	case f.NeverServed(s):
		return None // It breaks addr.progress.
	case len(s.Gap.LackingVIPs) > 0:
		return Broken("missing", "service %s has no VIP on %s", s.Spec.Name, f.Describe(NetworkRef(s.Gap.LackingVIPs[0]))).
			About(ServiceRef(s.ID))
	}
	return Broken("surplus", "service %s has a VIP too many on %s",
		s.Spec.Name, f.Describe(NetworkRef(s.Gap.SurplusVIPs[0].Network))).About(ServiceRef(s.ID))
}

// A node has one address on the ingress network, if that has room, and one on
// another only for a task there.
func addrNodes(f facts, n *spec.Node) Result {
	flawed := func(flaw string) Result {
		return Broken("wrong-attachments", "node %s has %s", n.ID, flaw).About(NodeRef(n.ID))
	}
	var seen []spec.NetworkID
	r, tasks := Held, []*spec.Task(nil)
	for _, a := range n.Attachments {
		network := f.Network(a.Network)
		if tasks == nil && a.Network != f.Ingress {
			tasks = f.TasksOn(n.ID)
		}
		switch {
		case !a.Address.IsValid():
			continue
		case network == nil:
			return flawed("an address on a network that was removed")
		case slices.Contains(seen, a.Network):
			return flawed("two addresses on network " + network.Spec.Name)
		case store.IsIngress(&network.Spec), slices.ContainsFunc(tasks, func(t *spec.Task) bool { return Uses(t, a.Network) }):
		case slices.ContainsFunc(tasks, AwaitsAddresses):
			r = Excused("task-awaits-addresses") // The node's may come first.
		default:
			return flawed("an address on network " + network.Spec.Name + ", and no unended task there")
		}
		seen = append(seen, a.Network)
	}
	if f.lacksIngressNeedlessly(n) && !f.wasCrowdedOut(n) {
		return flawed("no address on the ingress network, which has room")
	}
	return r
}

// A node that is to start a task has an address on its overlay networks, if they have room.
func nodeJoinsItsTasksNetworks(f facts, n *spec.Node) Result {
	return ForAll(f.TasksOn(n.ID), func(t *spec.Task) Result {
		if !Staying(t) || Lost(n) || len(t.Attachments) == 0 {
			return None
		}
		for _, id := range f.Converged.Why.Unjoined(t) {
			if id != f.Ingress && f.Converged.Why.Shortage(id, 1) == nil {
				return Broken("no-address", "node %s has no address on %s, which has room, so task %s cannot start",
					f.Name(NodeRef(n.ID)), f.Describe(NetworkRef(id)), f.TaskName(t)).About(NodeRef(n.ID), TaskRef(t.ID))
			}
		}
		return Held
	})
}
