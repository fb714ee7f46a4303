package spec

// The rules about rolling updates.
const (
	RuleUpdateMinimal       RuleID = "update.minimal"
	RuleUpdateParallelism   RuleID = "update.parallelism"
	RuleUpdateOrder         RuleID = "update.order"
	RuleUpdateFailureAction RuleID = "update.failure-action"
	RuleUpdateRollback      RuleID = "update.rollback"
	RuleUpdateFinishes      RuleID = "update.finishes"
	RuleUpdateSettings      RuleID = "update.settings"
	RuleUpdateRefill        RuleID = "update.refill"
	RuleUpdateGrace         RuleID = "update.grace"
	RuleUpdateDeadline      RuleID = "update.deadline"
	RuleUpdateMessage       RuleID = "update.message"
)

var (
	neverStarted = Exemption{"never-started", "The old task was told to stop before its node was sent it, so there is nothing to wait for."}
	oldNodeAway  = Exemption{"node-away", "The old task's node is not heard from, or lately was not, so it may never say that the task has stopped."}
)

var updateRules = []Rule{
	{
		ID: RuleUpdateMinimal, Level: Must, When: []Moment{OnCommit},
		Needs: []Ability{Log},
		Text: "An update replaces only tasks whose task spec or endpoint spec differs from the service's. So replicas, " +
			"labels and update settings replace none, though any update resumes a paused one. A global task on a " +
			"paused node is not replaced.",
		Source: "Docker's docs: docker service update. For a paused node, only SwarmKit's behaviour.",
		Exemptions: []Exemption{
			{"arguable-difference", "Absent against empty may count as a difference."},
			olderState,
		},
	},
	{
		ID: RuleUpdateParallelism, Level: Must, When: []Moment{OnCommit},
		Needs: []Ability{Log, Clock}, NeedsAreas: []Area{AreaTasks},
		Text: "An update or rollback, automatic or not, has as many lanes as its parallelism, and begins on a slot only " +
			"in a free lane. A lane is busy until the slot's new task reports running or later, and then waits out " +
			"the delay.",
		Open: "A delay may seem half a second short, since a loop may time it from the report. A write of the service, " +
			"a new leader or a failed commit frees all lanes.",
		Source: "Docker's docs: Deploy services to a swarm, on update behaviour. SwarmKit's types.proto: UpdateConfig.",
		Exemptions: []Exemption{
			otherCause,
		},
	},
	{
		ID: RuleUpdateSettings, Level: Should, When: []Moment{OnSettled},
		Needs:      []Ability{Log, Clock},
		NeedsAreas: []Area{AreaTasks},
		Text: "An update that arrives during another goes by its own settings at once: when the cluster " +
			"next rests, it has started on as many slots as its parallelism, or on all.",
		Open: "Only replicated services are judged. A slot counts as started unless all that it has is " +
			"one running, outdated task and its history.",
		Source: "SwarmKit's design/orchestrators.md, by which a new updater replaces the one at work.",
		Exemptions: []Exemption{
			{"paused", "The update is paused."},
			{"service-blocked", "The service still waits for its ports or VIPs."},
		},
	},
	{
		ID: RuleUpdateOrder, Level: Must, When: []Moment{OnCommit},
		Needs: []Ability{Log, Clock}, NeedsAreas: []Area{AreaTasks},
		Text: "Stop-first: the new task is told to run only once the old one has ended, lost its node or had 60 s. " +
			"Start-first: the old one is told to stop only once a new one has reported running.",
		Source: "SwarmKit's types.proto: UpdateConfig. The 60 s are only its behaviour.",
		Exemptions: []Exemption{
			neverStarted,
			oldNodeAway,
			{"interrupted", "A commit failed, or the leader was stopped, during the wait. That is left to update.grace."},
		},
	},
	{
		ID: RuleUpdateGrace, Level: Should, When: []Moment{OnCommit},
		Needs: []Ability{Log, Clock}, NeedsAreas: []Area{AreaTasks},
		Text: "Under stop-first, the new task is not told to run while the old one is still within its stop grace " +
			"period (default 10 s). That holds if the period is over a minute, and across a leader change.",
		Source: "Docker's docs: docker service create, --update-order and --stop-grace-period, which do not say how the " +
			"two meet. SwarmKit waits a minute at most.",
		Exemptions: []Exemption{
			neverStarted,
			oldNodeAway,
		},
	},
	{
		ID: RuleUpdateDeadline, Level: Should, When: []Moment{OnCommit, OnSettled},
		Needs: []Ability{Log, Clock}, NeedsAreas: []Area{AreaTasks},
		Text: "An update with a free lane begins on the next slot once its delay is over. After its last task runs, it " +
			"completes within the delay and the monitor period, or within twice the delay and a second if that is " +
			"longer.",
		Open: "A write may come two seconds after it is due, or as long after as the target declares. A second try of a " +
			"slot whose new task failed may take as long as completing would.",
		Source: "Docker's docs: docker service create, --update-delay and --update-monitor. The time to complete is only " +
			"SwarmKit's behaviour: its updater.",
	},
	{
		ID: RuleUpdateFailureAction, Level: Must, When: []Moment{OnCommit, OnConverged},
		Needs:      []Ability{Log, Clock},
		NeedsAreas: []Area{AreaTasks},
		Text: "When new tasks that ended before running, or within the monitor period of it, exceed the " +
			"ratio of the slots to update, the action (pause, continue, rollback) is taken, and not " +
			"otherwise. A pause lasts until the next update. If the delay is as long as the monitor, " +
			"failures up to delay + 1 s may count. One more slot per lane may start meanwhile. A leader " +
			"change may forget failures and cut the monitor short.",
		Source: "Docker's docs: Deploy services to a swarm, on update behaviour. SwarmKit's types.proto: UpdateConfig. " +
			"They disagree with its code: that page gives the monitor period as 30 s where the code and docker " +
			"service create have 5 s, and the proto counts it from the task's creation. The rule follows the code, " +
			"and a target may declare another default.",
		Exemptions: []Exemption{
			{"older-update-paused", "The pause came after the last rest, and may be that of the update to an " +
				"older spec, which need not last."},
			olderState,
			{"earlier-failures", "The update took over from another, or from an earlier leader, whose failures may still count."},
			{"one-more-per-lane", "Each lane may start one more slot before the updater learns of the " +
				"failure."},
			{"failures-unsure", "Only the updater's own new tasks must count; restarts and scale-up tasks " +
				"may. A failure within half a second of the monitor's end may count or not."},
		},
	},
	{
		ID: RuleUpdateRollback, Level: Must, When: []Moment{OnCommit},
		Needs:         []Ability{Log},
		NeedsFeatures: []Feature{FeatureRollback},
		Text: "Automatic rollback restores the previous spec, leaves none as previous and sets " +
			"rollback-started. A failing rollback follows the restored spec's rollback settings, " +
			"where rollback means pause: it is never rolled back. A rollback, and only a rollback, " +
			"ends as rollback-paused or rollback-completed.",
		Open:   "That a failing rollback does pause is left to update.failure-action.",
		Source: "SwarmKit's design/orchestrators.md, on the update supervisor. Its types.proto: UpdateConfig.",
		Exemptions: []Exemption{
			{"older-spec", "A loop may still be acting on an older spec, if that was current at or after the " +
				"last rest."},
			{"older-update-paused", "The service has had another spec since the last rest, and it may be the " +
				"update to that one which paused."},
		},
	},
	{
		ID: RuleUpdateRefill, Level: Should, When: []Moment{OnConverged},
		Needs:         []Ability{Log},
		NeedsAreas:    []Area{AreaTasks},
		NeedsFeatures: []Feature{FeatureRollback},
		Text: "A completed rollback of a replicated service has refilled the slots that the tasks of the " +
			"failed spec had left empty, whatever the restart policy.",
		Source: "Only SwarmKit's behaviour: its restart supervisor, whose comments promise that a rollback converges.",
	},
	{
		ID: RuleUpdateFinishes, Level: Must, When: []Moment{OnCommit, OnConverged},
		NeedsAreas: []Area{AreaTasks},
		Text: "Unless paused or waiting on a blocked or unschedulable task, a service is neither " +
			"updating nor rolling back, and its live tasks have its task spec and endpoint spec, " +
			"global tasks on paused nodes aside. An update does not say that it has completed while " +
			"it has yet to try a slot with an outdated task.",
		Source: "SwarmKit's design/orchestrators.md, on the update supervisor.",
		Exemptions: []Exemption{
			{"surplus", "The service has its replicas without the outdated slots, which a scale-down has yet to remove."},
			{"paused", "The update is paused."},
			{"waiting", "The service or a task of it is blocked or unschedulable, or a node is away."},
			{"node-takes-no-task", "A global task is updated only where a new one could start."},
			olderState,
			{"paused-before-start", "The update paused before it told a new task to run."},
		},
	},
	{
		ID: RuleUpdateMessage, Level: Should, When: []Moment{OnCommit},
		Needs:  []Ability{StatusMessages},
		Text:   "Each new state of an update comes with a new message, and a service with no update has none.",
		Open:   "Its wording.",
		Source: "SwarmKit's types.proto: UpdateStatus.",
	},
}
