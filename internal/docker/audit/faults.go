package audit

import (
	"cmp"
	"slices"

	"github.com/swarmspec/swarmspec/spec"
)

// Fault is a row of docs/findings.md.
type Fault struct {
	Name   string `json:"name"`
	Effect string `json:"effect"`
}

// knownFaults are named only where a state has their sign, besides breaking their
// rule: one rule can be broken in many ways. Faults that leave no sign are not here.
var knownFaults = []struct {
	Fault
	rules []spec.RuleID
	sign  sign
}{
	{
		Fault{"failed-update-frees-vip", "an update that cannot be allocated frees the VIP that its service keeps"},
		[]spec.RuleID{spec.RuleAddrUnique}, ofService(updateWaits),
	}, {
		Fault{"failed-update-frees-port", "an update that cannot be allocated frees the ports that its service keeps"},
		[]spec.RuleID{spec.RulePortsUnique}, ofService(updateWaits),
	}, {
		Fault{"leader-forgets-task-address", "a new leader forgets the task addresses of a service that waits or was removed"},
		[]spec.RuleID{spec.RuleAddrUnique}, serviceWaitsOrIsGone,
	}, {
		Fault{"range-skips-overlap-check", "a subnet with an --ip-range is not checked for overlaps (moby/moby#46756)"},
		[]spec.RuleID{spec.RuleAddrRangeOverlap}, hasRange,
	}, {
		Fault{"task-waits-for-dropped-network", "a task keeps waiting for a network that its service has dropped"},
		[]spec.RuleID{spec.RuleAddrProgress}, hasDroppedNetwork,
	}, {
		Fault{"host-port-edit-ignored", "the endpoint keeps a host port that the spec has given up"},
		[]spec.RuleID{spec.RulePortsMatch}, ofService(keepsHostPort),
	}, {
		Fault{"dnsrr-keeps-vip-under-new-leader", "a service that turns to dnsrr around a leader change keeps its VIP"},
		[]spec.RuleID{spec.RuleAddrVIPs}, ofService(isDNSRR),
	}, {
		Fault{"removed-slot-counts-as-filled", "a service that is scaled down and quickly up again stays short"},
		[]spec.RuleID{spec.RuleSlotsCount}, ofService(scaledUpAndShort),
	}, {
		Fault{"scale-down-meets-conflict", "a service that is scaled down while a task starts keeps that replica"},
		[]spec.RuleID{spec.RuleSlotsCount}, ofService(scaledDownWithSurplus),
	}, {
		Fault{"pending-task-forgotten", "a task that waited for a node while its service was scaled stays pending"},
		[]spec.RuleID{spec.RuleTasksScheduled, spec.RulePlacementProgress}, pendingSinceBeforeScaling,
	}, {
		Fault{"update-waits-for-lost-node", "an update hangs for a day if a node goes down before its new task runs"},
		[]spec.RuleID{spec.RuleUpdateFinishes, spec.RuleSlotsSingle}, ofService(lostNewTask),
	}, {
		Fault{"update-reaches-drained-node", "a start-first update of a global service hangs on a task for a drained node"},
		[]spec.RuleID{spec.RuleSlotsGlobal}, ofService(updatesDrainedNode),
	}, {
		Fault{"update-status-stuck", "after two quick updates, a service shows as updating for good"},
		[]spec.RuleID{spec.RuleUpdateFinishes}, ofService(updatedButForStatus),
	}, {
		Fault{"identical-update-stalls", "the same spec, deployed again during a failing update, leaves it half done"},
		[]spec.RuleID{spec.RuleUpdateFinishes, spec.RuleSlotsSingle}, ofService(deployedTwice),
	},
}

// sign looks at one of a finding's objects.
type sign func(*cluster, spec.Ref) bool

func (c *cluster) shows(f *Finding, s sign) bool {
	return slices.ContainsFunc(f.Objects, func(o Object) bool { return s(c, o.Ref) })
}

func (c *cluster) faultsOf(f *Finding) (faults []Fault) {
	for _, known := range knownFaults {
		if slices.Contains(known.rules, f.Rule) && c.shows(f, known.sign) {
			faults = append(faults, known.Fault)
		}
	}
	return faults
}

func ofService(shows func(*cluster, *spec.Service) bool) sign {
	return func(c *cluster, ref spec.Ref) bool {
		s := c.Service(spec.ServiceID(ref.ID))
		if ref.Kind == spec.KindTask {
			s = c.Service(c.serviceAt(ref))
		}
		return s != nil && shows(c, s)
	}
}

func (c *cluster) countTasks(s *spec.Service, counts func(*spec.Task) bool) int {
	return count(slices.Collect(c.TasksOf(s.ID)), counts)
}

func updateWaits(c *cluster, s *spec.Service) bool {
	return s.Previous != nil && c.explained[serviceRef(s.ID)] != ""
}

func serviceWaitsOrIsGone(c *cluster, ref spec.Ref) bool {
	t := c.taskAt(ref)
	return t != nil && t.Service != "" && (c.Service(t.Service) == nil || c.explained[serviceRef(t.Service)] != "")
}

func hasRange(c *cluster, ref spec.Ref) bool {
	o, _ := c.Get(ref)
	return o.Network != nil && slices.ContainsFunc(o.Network.Subnets, func(s spec.Subnet) bool { return s.Range.IsValid() })
}

func hasDroppedNetwork(c *cluster, ref spec.Ref) bool {
	t := c.taskAt(ref)
	if t == nil || c.Service(t.Service) == nil {
		return false
	}
	kept := c.taskNetworks(c.Service(t.Service))
	return slices.ContainsFunc(t.Spec.Networks, func(n spec.NetworkRef) bool { return !slices.Contains(kept, n.Network) })
}

func keepsHostPort(_ *cluster, s *spec.Service) bool {
	named := cmp.Or(s.Spec.Endpoint, &spec.EndpointSpec{}).Ports
	return slices.ContainsFunc(cmp.Or(s.Endpoint, &spec.Endpoint{}).Ports, func(p spec.Port) bool {
		return p.Mode == spec.PublishHost && !slices.Contains(named, p)
	})
}

func isDNSRR(_ *cluster, s *spec.Service) bool {
	return s.Spec.Endpoint != nil && s.Spec.Endpoint.Mode == spec.EndpointDNSRR
}

func scaledUpAndShort(c *cluster, s *spec.Service) bool {
	return s.Previous != nil && s.Previous.Replicas < s.Spec.Replicas && uint64(c.countTasks(s, wanted)) < s.Spec.Replicas
}

func scaledDownWithSurplus(c *cluster, s *spec.Service) bool {
	return s.Previous != nil && s.Previous.Replicas > s.Spec.Replicas && uint64(c.countTasks(s, wanted)) > s.Spec.Replicas
}

func pendingSinceBeforeScaling(c *cluster, ref spec.Ref) bool {
	t, s := c.taskAt(ref), c.Service(c.serviceAt(ref))
	scaled := s != nil && s.Previous != nil && s.Previous.Replicas != s.Spec.Replicas
	return scaled && t != nil && t.State == spec.TaskPending && c.created(t).Before(c.updated[spec.ID(s.ID)])
}

func lostNewTask(c *cluster, s *spec.Service) bool {
	return underUpdate(s) && c.countTasks(s, func(t *spec.Task) bool {
		return t.State < spec.TaskRunning && c.onLostNode(t) && t.Spec.Equal(&s.Spec.Task)
	}) > 0
}

func updatesDrainedNode(c *cluster, s *spec.Service) bool {
	return s.Spec.Update.Order == spec.StartFirst && c.countTasks(s, func(t *spec.Task) bool {
		return wanted(t) && cmp.Or(c.Node(t.Node), &spec.Node{}).Spec.Availability == spec.Drain
	}) > 0
}

func updatedButForStatus(c *cluster, s *spec.Service) bool {
	behind := func(t *spec.Task) bool {
		return wanted(t) && (t.State != spec.TaskRunning || !t.Spec.Equal(&s.Spec.Task))
	}
	return underUpdate(s) && c.countTasks(s, behind) == 0 && !lostNewTask(c, s)
}

func deployedTwice(_ *cluster, s *spec.Service) bool {
	return s.Previous != nil && s.Previous.Equal(&s.Spec)
}
