package spec

import "slices"

// Live describes a real cluster, which the tester sees as a client of the Engine
// API does. It has its own nodes, agents and time. It shows no commits, streams,
// node attachments or task endpoints, and its loops never stand still.
type Live struct {
	Nodes int `json:"nodes"`
	// Cluster has its settings, which a reset cannot change.
	Cluster ClusterConfig `json:"cluster"`
}

const (
	cannotBeSlow = "on a real cluster that cannot be told from a slow machine or a stopped daemon"
	agentsUnseen = "the Engine API does not show what agents are sent, or say"
	nodesUnseen  = "the Engine API does not show node attachments"
)

var unseenWhenLive = map[RuleID]string{
	RuleAddrNodes:      nodesUnseen,
	RuleAddrNodeRetry:  nodesUnseen,
	RuleAddrRequested:  "the Engine API neither sends a requested address nor shows a task's aliases",
	RuleTasksReported:  agentsUnseen,
	RuleSystemAlive:    cannotBeSlow,
	RuleSystemQuiet:    cannotBeSlow,
	RuleSystemDeclared: "the tester plays no part of a real cluster",
}

// Of these rules, the states of a real cluster prove a part without a log.
var provedByStates = []RuleID{
	RuleAddrTasks, RuleSlotsLowest, RuleSlotsBalance, RuleSlotsPreferRunning, RuleSlotsHighest,
	RuleUpdateMinimal, RuleUpdateParallelism, RuleUpdateOrder, RulePlacementFits, RulePlacementMinimal,
}

func (r Rule) shownByStates(h Hello) bool {
	return h.Live != nil && slices.Contains(provedByStates, r.ID)
}

// Unseen says why the rule cannot be judged on a [Live] system. It is empty if
// it can, and for any other system.
func (r Rule) Unseen(h Hello) string {
	switch {
	case h.Live == nil, r.shownByStates(h):
		return ""
	case r.ID.Area() == AreaAssign:
		return agentsUnseen
	case r.ID.Area() == AreaMounts:
		return "cluster volumes need a storage plugin"
	case slices.Contains(r.Needs, Concurrent):
		return "a write's result takes a second call to read, so overlapping calls cannot be ordered"
	case slices.Contains(r.Needs, Log), slices.Contains(r.Needs, Clock):
		return "it needs the order or time of single commits, and the Engine API shows only states"
	}
	return unseenWhenLive[r.ID]
}
