package audit

import (
	"cmp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/swarmspec/swarmspec/spec"
)

// remedy is what to do about a broken rule.
type remedy struct {
	rule spec.RuleID
	// applies, if there is one, narrows the remedy to findings with that sign.
	applies sign
	// steps has the gentlest first. In them, SERVICE and NETWORK stand for those at fault.
	steps []string
}

// Steps that several remedies have. The leader keeps its count of addresses and
// ports in memory, so only a new one forgets a wrong count.
const (
	newLeader    = "NEWLEADER"
	lookAgain    = "Have the managers look at the service again, with its spec as it is: `docker service update --detach SERVICE`"
	undoUpdates  = "If a service waits for an address or port since an update, undo that: `docker service rollback NAME`"
	replaceTasks = "If that does not help, replace the tasks: `docker service update --force SERVICE`"
	rerunJob     = "If the whole job may run again, start it anew: `docker service update --force SERVICE`"
	leaveNetwork = "Take the service off the network: `docker service update --network-rm NETWORK SERVICE`"
	joinNetwork  = "Put it back: `docker service update --network-add NETWORK SERVICE`"
	dropPorts    = "Take the service's ports away: `docker service update --publish-rm TARGET_PORT SERVICE`"
	addPorts     = "Publish them again: `docker service update --publish-add PORT:TARGET_PORT SERVICE`"
	readLog      = `Look for "failed to allocate" in the leader's log.`
	makeRoom     = "To make room at once, scale down or remove a service on the network."
	bearLeak     = "Nothing need be done while the network has room. The next change of leader frees the addresses."
	newSubnet    = "No node can run tasks on both. Create a network with a free --subnet."
	moveServices = "Move each service: `docker service update --network-add NEW --network-rm NETWORK NAME`"
	dropNetwork  = "Remove the old one: `docker network rm NETWORK`"
)

// remedies has the most urgent first. Any other rule gets the steps for a service.
var remedies = []remedy{
	{spec.RuleAddrUnique, is(spec.KindTask), []string{undoUpdates, replaceTasks, newLeader}},
	{spec.RuleAddrUnique, isIngress, []string{undoUpdates, dropPorts, newLeader, addPorts}},
	{spec.RuleAddrUnique, nil, []string{undoUpdates, leaveNetwork, newLeader, joinNetwork}},
	{spec.RulePortsUnique, nil, []string{undoUpdates, dropPorts, newLeader, addPorts}},
	{spec.RuleAddrSubnets, nil, []string{newSubnet, moveServices, dropNetwork}},
	{spec.RuleAddrRangeOverlap, nil, []string{newSubnet, moveServices, dropNetwork}},
	{spec.RuleAddrProgress, hasDroppedNetwork, []string{lookAgain, replaceTasks}},
	{spec.RuleAddrProgress, is(spec.KindNetwork), []string{readLog, makeRoom, newLeader}},
	{spec.RuleAddrProgress, nil, []string{readLog, lookAgain, newLeader}},
	{spec.RuleAddrNoLeak, isTight, []string{makeRoom, newLeader}},
	{spec.RuleAddrNoLeak, nil, []string{bearLeak}},
	{spec.RulePortsMatch, nil, []string{lookAgain, dropPorts, addPorts}},
	{spec.RuleAddrVIPs, nil, []string{lookAgain, leaveNetwork, joinNetwork}},
}

func is(kind spec.Kind) sign { return func(_ *cluster, ref spec.Ref) bool { return ref.Kind == kind } }

func isIngress(c *cluster, ref spec.Ref) bool { return ref == networkRef(c.ingress()) }

func isTight(c *cluster, ref spec.Ref) bool { return c.tight[ref.ID] }

func urgency(rule spec.RuleID) int {
	if i := slices.IndexFunc(remedies, func(r remedy) bool { return r.rule == rule }); i >= 0 {
		return i
	}
	return len(remedies)
}

func (c *cluster) advise(f *Finding) {
	f.Faults, f.Steps = c.faultsOf(f), []string{}
	if f.Certainty == PossiblyPassing {
		f.Steps = []string{"Audit again in a minute, and go on only if this is still there."}
	}
	// Replacing tasks helps only the service that has the task.
	var service, ofTask, network string
	isJob := false
	for _, o := range f.Objects {
		s := c.Service(c.serviceAt(o.Ref))
		isJob = isJob || s != nil && s.Spec.Mode.IsJob()
		switch {
		case o.Kind == spec.KindService:
			service = cmp.Or(service, o.Name)
		case o.Kind == spec.KindTask && s != nil:
			ofTask = cmp.Or(ofTask, s.Spec.Name)
		case o.Kind == spec.KindNetwork && !isIngress(c, o.Ref):
			network = cmp.Or(network, o.Name)
		}
	}
	service = cmp.Or(ofTask, service)
	names := strings.NewReplacer(
		"SERVICE", shellescape.Quote(cmp.Or(service, "SERVICE")), "NETWORK", shellescape.Quote(cmp.Or(network, "NETWORK")),
	)
	for _, step := range c.stepsFor(f, service != "") {
		switch {
		case step == newLeader:
			f.Steps = append(f.Steps, c.newLeader())
		case step == lookAgain && isJob: // Any update runs a job again.
		case step == replaceTasks && isJob:
			f.Steps = append(f.Steps, names.Replace(rerunJob))
		default:
			f.Steps = append(f.Steps, names.Replace(step))
		}
	}
}

func (c *cluster) stepsFor(f *Finding, hasService bool) []string {
	for _, r := range remedies {
		if r.rule == f.Rule && (r.applies == nil || c.shows(f, r.applies)) {
			return r.steps
		}
	}
	if hasService {
		return []string{lookAgain, replaceTasks}
	}
	return []string{"Read the leader's log, and keep the state for a bug report: `swarmspec audit --save state.json`"}
}

// newLeader demotes where it can, since that keeps the containers.
func (c *cluster) newLeader() string {
	const afresh = "Have the managers count afresh: "
	leader := "LEADER"
	if i := slices.IndexFunc(c.dump.Nodes, leads); i >= 0 {
		leader = shellescape.Quote(c.Name(nodeRef(spec.NodeID(c.dump.Nodes[i].ID))))
	}
	demote := "run `docker node demote " + leader + "`, and then `docker node promote " + leader + "`"
	switch q := c.quorum(); {
	case q.left < q.all:
		return afresh + "bring back those that are down, and then on another manager, " + demote
	case len(c.dump.Nodes) == 1:
		return afresh + "restart Docker on the leader, " + leader + ". That stops its containers."
	case q.all == 1:
		return afresh + "promote another node, and on that one, " + demote
	}
	return afresh + "on another manager, " + demote
}
