package spec

// The rules about slots.
const (
	RuleSlotsCount            RuleID = "slots.count"
	RuleSlotsSingle           RuleID = "slots.single"
	RuleSlotsLowest           RuleID = "slots.lowest"
	RuleSlotsBalance          RuleID = "slots.balance"
	RuleSlotsPreferRunning    RuleID = "slots.prefer-running"
	RuleSlotsStopBeforeDelete RuleID = "slots.stop-before-delete"
	RuleSlotsCleanup          RuleID = "slots.cleanup"
	RuleSlotsHistory          RuleID = "slots.history"
	RuleSlotsGlobal           RuleID = "slots.global"
	RuleSlotsOverlap          RuleID = "slots.overlap"
	RuleSlotsHighest          RuleID = "slots.highest"
	RuleSlotsHistoryKept      RuleID = "slots.history-kept"
)

var slotsRules = []Rule{
	{
		ID: RuleSlotsCount, Level: Must, When: []Moment{OnConverged},
		Text:   "A replicated service has as many filled slots as replicas.",
		Source: "SwarmKit's design/task_model.md, on slots. That a spent slot counts is only its behaviour.",
		Exemptions: []Exemption{
			{"slot-may-be-spent", "The model cannot tell whether a slot without a live task is spent, and so " +
				"still filled."},
			{"past-unknown", "The service is older than the history, and one of its restart policies may have " +
				"left a slot empty."},
		},
	},
	{
		ID: RuleSlotsSingle, Level: Must, When: []Moment{OnConverged},
		Text: "A slot has at most one live task, unless a start-first update is paused, blocked or " +
			"unschedulable there.",
		Source: "SwarmKit's design/task_model.md, on slots.",
		Exemptions: []Exemption{
			{"start-first-stuck", "The service has had a start-first order, and its update is paused, blocked " +
				"or unschedulable."},
		},
	},
	{
		ID: RuleSlotsOverlap, Level: Should, When: []Moment{OnConverged},
		Text: "Even while a start-first update is stuck, a slot has at most two live tasks, and only " +
			"until the up-to-date one runs.",
		Source: "SwarmKit's design/task_model.md says that each slot converges to one running task, but not by when if " +
			"the update is paused.",
		Exemptions: []Exemption{
			{"slot-not-reached", "The second task does not run, and the update that is to stop it waits on another slot."},
			{"arguable-difference", "The task that runs may count as outdated, as when absent stands against empty."},
			{"endpoint-unseen", "A task's endpoint is not shown, so the one that runs may only seem to be up to " +
				"date."},
		},
	},
	{
		ID: RuleSlotsLowest, Level: Should, When: []Moment{OnLoneChange},
		Needs: []Ability{Log},
		Text:  "Scale-up takes the lowest numbers, from 1, that are not filled.",
		Open: "The rules on scaling depend on no timer, so they are judged after one change to a " +
			"cluster that has only settled, too.",
		Source: "Only SwarmKit's behaviour. Its design/orchestrators.md asks only for numbers that are not in use.",
		Exemptions: []Exemption{
			{"spent-slot-refilled", "Any update may refill a slot whose task ended and was not replaced."},
		},
	},
	{
		ID: RuleSlotsBalance, Level: Should, When: []Moment{OnLoneChange},
		Needs: []Ability{Log},
		Text: "Scale-down first drops slots with no node or several live tasks, then from the nodes " +
			"with most copies: no dropped slot's node ends two or more copies below another's. A " +
			"filled slot with no live task counts on its last task's node.",
		Open: "A victim is seen by its desired state remove, or by its deletion. A system that stops " +
			"victims in another way is not judged.",
		Source: "SwarmKit's design/orchestrators.md says that scale-down attempts to take from the nodes with " +
			"most copies. That slots with no node or several live tasks go first is only its behaviour.",
		Exemptions: []Exemption{
			{"slot-may-be-spent", "The model cannot tell whether a slot without a live task is spent, and so " +
				"still filled."},
		},
	},
	{
		ID: RuleSlotsPreferRunning, Level: Should, When: []Moment{OnLoneChange},
		Needs:  []Ability{Log},
		Text:   "Where balance leaves a choice, it drops a slot that is not running before one that is.",
		Source: "SwarmKit's design/orchestrators.md, on the replicated orchestrator, for a tie between nodes.",
		Exemptions: []Exemption{
			{"slot-may-be-spent", "The model cannot tell whether a slot without a live task is spent, and so " +
				"still filled."},
		},
	},
	{
		ID: RuleSlotsHighest, Level: Should, When: []Moment{OnLoneChange},
		Needs: []Ability{Log},
		Text: "Of the running slots on one node, scale-down drops those with the highest numbers, so that " +
			"the numbers stay low.",
		Source: "Only SwarmKit's behaviour: its replicated orchestrator, since commit dfee0c4e5.",
	},
	{
		ID: RuleSlotsStopBeforeDelete, Level: Should, When: []Moment{OnCommit},
		Needs: []Ability{Log},
		Text: "A task on a node that is up is deleted only after it has ended, and marked as complete, " +
			"shut down or failed only on its agent's word, so that its addresses are not reused under it.",
		Source: "SwarmKit's design/task_model.md, on the task lifecycle. Its design/orchestrators.md still says that such " +
			"tasks are deleted.",
		Exemptions: []Exemption{
			{"stopped-before-sent", "A task that was told to stop before its node was sent it never starts."},
			{"node-was-down", "The node was down at or after the last rest, and a loop may believe that it " +
				"still is."},
		},
	},
	{
		ID: RuleSlotsCleanup, Level: Must, When: []Moment{OnConverged},
		Text:   "A removed service leaves no tasks, but for those on nodes that are down.",
		Source: "SwarmKit's design/task_model.md, on the task lifecycle.",
		Exemptions: []Exemption{
			{"node-away", "The tasks are on a node that is down or not heard from, which cannot say that they " +
				"have stopped."},
		},
	},
	{
		ID: RuleSlotsHistory, Level: Should, When: []Moment{OnConverged},
		Text: "A slot keeps no more tasks than the history limit (default 5, the live one counted; max " +
			"attempts + 1 where that is set); an emptied slot keeps none, but on nodes that are down.",
		Open: "Where the service and a slot's tasks differ in their attempts, the highest limit counts. " +
			"A slot is held to a lower limit of the cluster only from its next task on.",
		Source: "SwarmKit's design/orchestrators.md has the reaper trim a slot only after a task is made there, " +
			"and counts old tasks alone. Its design/task_model.md keeps no task that scale-down removed. The " +
			"default, that the live task counts, and max attempts are only its behaviour.",
		Exemptions: []Exemption{
			{"node-away", "The tasks are on a node that is down or not heard from, which cannot say that they " +
				"have stopped."},
		},
	},
	{
		ID: RuleSlotsHistoryKept, Level: Should, When: []Moment{OnCommit},
		Needs: []Ability{Log},
		Text: "A slot with a live task loses an ended one only if it has more than its history limit, " +
			"and does not lose the one that has just ended while an earlier one stays.",
		Open: "Where the cluster's limit and those of max attempts differ, the lowest counts.",
		Source: "SwarmKit's design/orchestrators.md, by which the task reaper trims what exceeds the limit, and " +
			"prefers the oldest.",
		Exemptions: []Exemption{
			{"may-be-emptied", "The slot has been emptied, or a loop may take it for emptied or go by an older spec."},
			{"start-first", "The service has had a start-first order, under which the task that was made " +
				"first may end last."},
		},
	},
	{
		ID: RuleSlotsGlobal, Level: Must, When: []Moment{OnConverged},
		NeedsFeatures: []Feature{FeatureGlobal},
		Text: "A global service has one live task on each ready, active node, restart policy " +
			"permitting, and none on a node that is drained, down or gone.",
		Source: "Docker's docs: Deploy services to a swarm, on global services. SwarmKit's design/orchestrators.md.",
		Exemptions: []Exemption{
			{"slot-may-be-spent", "The model cannot tell whether a slot without a live task is spent, and so " +
				"still filled."},
			{"past-unknown", "The service is older than the history, and one of its restart policies may have " +
				"left a slot empty."},
		},
	},
}
