package spec

// The rules about the life of a task.
const (
	RuleTasksMonotonic   RuleID = "tasks.monotonic"
	RuleTasksReported    RuleID = "tasks.reported"
	RuleTasksScheduled   RuleID = "tasks.scheduled"
	RuleTasksRestart     RuleID = "tasks.restart"
	RuleTasksOrphaned    RuleID = "tasks.orphaned"
	RuleTasksSpent       RuleID = "tasks.spent"
	RuleTasksDelay       RuleID = "tasks.delay"
	RuleTasksHandover    RuleID = "tasks.handover"
	RuleTasksAttempts    RuleID = "tasks.attempts"
	RuleTasksCause       RuleID = "tasks.cause"
	RuleTasksDeadline    RuleID = "tasks.deadline"
	RuleTasksSpread      RuleID = "tasks.spread"
	RuleTasksFailingNode RuleID = "tasks.failing-node"
	RuleTasksLogDriver   RuleID = "tasks.log-driver"
	RuleTasksError       RuleID = "tasks.error"
)

var (
	serviceWritten = Exemption{"service-written", "The service was written after the ending, and its " +
		"updater may tell the task to run."}
	nodeDrained  = Exemption{"node-drained", "The old task's node is drained or lately was, so a loop may skip the delay."}
	mayBeEmptied = Exemption{"may-be-emptied", "The service was written, or a loop was interrupted, and " +
		"scale-down may have emptied the slot."}
)

var tasksRules = []Rule{
	{
		ID: RuleTasksMonotonic, Level: Must, When: []Moment{OnReply, OnCommit},
		Text: "Desired and observed states never go back. A task's spec, service, slot and node, once " +
			"set, never change. A report from another node is refused.",
		Source: "SwarmKit's design/task_model.md. Desired states and another node's reports are only its " +
			"behaviour, and plainly needed: a task that was told to stop must not start again, nor one node end " +
			"another's.",
	},
	{
		ID: RuleTasksCause, Level: Must, When: []Moment{OnCommit},
		Needs: []Ability{Log},
		Text: "A task is made only for a missing slot, a restart, an update, a node that newly suits a global service, " +
			"or a job, and from a spec that its service has. It is stopped only if it has ended, lost its node or no " +
			"longer fits there, is outdated, surplus or has a successor, or if its service or run is gone. It is " +
			"marked as running only on its agent's word. A paused update is no cause.",
		Open: "A cause that held in any state since the last rest counts. Where another rule objects to the same " +
			"commit, only that one is reported.",
		Source: "SwarmKit's design/orchestrators.md and design/task_model.md name most of these causes. That " +
			"there are no others is plainly needed: any other stop is an outage.",
	},
	{
		ID: RuleTasksDeadline, Level: Should, When: []Moment{OnCommit, OnSettled},
		Needs: []Ability{Log, Clock},
		Text: "A cluster at rest fills a missing slot, stops a surplus task, and assigns a pending task that fits, all " +
			"at once. It answers a task that has ended or lost its node within that task's restart delay.",
		Open: "A write may come two seconds after it is due, or as long after as the target declares. What is never " +
			"done breaks the rules on a converged cluster too.",
		Source: "Nobody promises it. SwarmKit's loops act on each event as it comes.",
	},
	{
		ID: RuleTasksReported, Level: Must, When: []Moment{OnSettled},
		Text: "A task is in the state of its agent's last accepted report, or a later one, unless it had " +
			"already ended.",
		Source: "SwarmKit's dispatcher.proto: UpdateTaskStatus. Its design/task_model.md, by which a task's " +
			"status is what its agent reports.",
		Exemptions: []Exemption{
			{"report-lost", "A report may be lost with the leader, with a node, or with a failed commit: an " +
				"agent would repeat it."},
		},
	},
	{
		ID: RuleTasksScheduled, Level: Must, When: []Moment{OnCommit, OnConverged},
		Text: "A live pending task is assigned if a node is ready, active and free of its named host " +
			"ports, and only to such a node. No live task stays on a node that is drained, down or gone.",
		Source: "SwarmKit's design/scheduler.md, on filtering, and design/orchestrators.md, on node events. " +
			"Docker's docs: Deploy services to a swarm, on ports in host mode.",
		Exemptions: []Exemption{
			{"node-changed", "The node has changed since the last rest, and a loop may take it for what it " +
				"was."},
			{"told-to-stop", "A task that was told to stop may or may not keep its host ports from others."},
		},
	},
	{
		ID: RuleTasksSpread, Level: Should, When: []Moment{OnSettled},
		Needs: []Ability{Log},
		Text: "A node that is chosen for a task then has at most one more task of that service than any other node that " +
			"could have taken it.",
		Open: "With spread preferences, only nodes with the same values of those labels are compared. Tasks that mount " +
			"volumes are not judged.",
		Source: "SwarmKit's design/scheduler.md, on spreading a service's tasks over the nodes.",
		Exemptions: []Exemption{
			olderState,
			{"rival-fails", "A task of the service has failed on the other node within five minutes, so a " +
				"scheduler may avoid it."},
			{"tied-to-volume", "The surplus is of tasks that came to the node later and mount a volume, which may " +
				"have left them no other node."},
		},
	},
	{
		ID: RuleTasksFailingNode, Level: Should, When: []Moment{OnSettled},
		Needs: []Ability{Log, Clock},
		Text: "A node on which five tasks of a service have failed within five minutes is not chosen for another, if a " +
			"node with no such failure could take it.",
		Source: "SwarmKit's design/scheduler.md, on nodes where tasks keep failing. The two numbers are only its " +
			"behaviour.",
		Exemptions: []Exemption{
			olderState,
			{"count-unsure", "A scheduler may not have counted one of the five: it came after the last rest or at " +
				"the edge of the five minutes, was not its agent's word, or preceded a new leader, a failed " +
				"commit or a write of the service. Or the new task is older than that write."},
		},
	},
	{
		ID: RuleTasksOrphaned, Level: Should, When: []Moment{OnCommit, OnSettled, OnConverged},
		Text: "The tasks of a node that is removed, or has been down for three days under one leader, are " +
			"marked as ended or deleted, so that they hold no addresses. On a node that exists, only an " +
			"unended task is orphaned, and only while the node is not heard from.",
		Open: "How soon that is. SwarmKit waits for 24 hours.",
		Source: "SwarmKit's design/task_model.md, for a node that is down. For one that is removed, only its behaviour, " +
			"since commit 8467e6a43.",
		Exemptions: []Exemption{
			{"node-changed", "The node has changed since the last rest, and a loop may take it for what it " +
				"was."},
		},
	},
	{
		ID: RuleTasksRestart, Level: Must, When: []Moment{OnCommit, OnConverged},
		Needs: []Ability{Log, Clock},
		Text: "A live task that ends or loses its node is replaced in its slot, from the current spec, exactly if its " +
			"own policy says so (none; on-failure: unless complete; any, the default) and attempts remain. The new " +
			"one is told to run no sooner than the old one's delay (default 5 s; none after a drain). Any update may " +
			"reset attempts, and refill a slot. A global task is replaced only on an active node that is not down.",
		Open: "The delay counts from the commit that shows the end, less half a second. On a node that has not been " +
			"heard from, a global task may be replaced or not.",
		Source: "Docker's docs: docker service create, --restart-condition and --restart-delay. SwarmKit's " +
			"design/orchestrators.md, on the restart supervisor. For a drain, only its behaviour.",
		Exemptions: []Exemption{
			olderState,
			otherCause,
			serviceWritten,
			{"may-be-allowed", "The task was replaced, and the model's lower and upper count of attempts " +
				"disagree. An attempt within " +
				"half a second of the window's edge may count or not."},
			{"may-be-forbidden", "It was not replaced, and they disagree."},
			mayBeEmptied,
			nodeDrained,
		},
	},
	{
		ID: RuleTasksHandover, Level: Should, When: []Moment{OnCommit},
		Needs:  []Ability{Log, Clock},
		Text:   "A task that is moved off a drained node has stopped, or had 60 s, before its replacement is told to run.",
		Source: "Only SwarmKit's behaviour: its restart supervisor.",
		Exemptions: []Exemption{
			olderState,
			otherCause,
			serviceWritten,
			{"interrupted", "A commit failed, or the leader was stopped, and the wait may have been forgotten."},
		},
	},
	{
		ID: RuleTasksAttempts, Level: Should, When: []Moment{OnConverged},
		Needs: []Ability{Log, Clock},
		Text: "A task that an update has made from a new spec starts with all its attempts, however many the slot had " +
			"used.",
		Open:   "A rollback may bring back the attempts of its spec.",
		Source: "Only SwarmKit's behaviour: its restart supervisor.",
		Exemptions: []Exemption{
			mayBeEmptied,
		},
	},
	{
		ID: RuleTasksSpent, Level: Should, When: []Moment{OnCommit},
		Needs: []Ability{Log},
		Text: "A replicated slot whose task ended, and whose restart condition forbids another, gets none until its " +
			"service is written. That holds across leader changes and node events.",
		Open:   "A new leader may forget how many attempts were made.",
		Source: "Only SwarmKit's behaviour: its restart supervisor.",
		Exemptions: []Exemption{
			otherCause,
		},
	},
	{
		ID: RuleTasksDelay, Level: Should, When: []Moment{OnCommit, OnSettled},
		Needs: []Ability{Log, Clock},
		Text: "A leader change or a failed commit does not cut a restart delay short. Nor is a new task held back once " +
			"its delay is over, and each other task of its slot has ended, lost its node or had its time to stop.",
		Open: "A new leader may begin the wait again.",
		Source: "SwarmKit's design/orchestrators.md, on the restart supervisor, which allows that restarts are slightly " +
			"off after a leader change.",
		Exemptions: []Exemption{
			otherCause,
			serviceWritten,
			nodeDrained,
		},
	},
	{
		ID: RuleTasksLogDriver, Level: Must, When: []Moment{OnCommit},
		Needs: []Ability{ClusterSettings},
		Text: "A new task has the log driver of its spec, or else the one that the cluster's settings have then. " +
			"It keeps that driver when the settings change.",
		Source: "SwarmKit's types.proto: TaskDefaults. Its objects.proto: Task.",
		Exemptions: []Exemption{
			{"settings-changed", "The settings had that driver at some time since the cluster was last at rest."},
		},
	},
	{
		ID: RuleTasksError, Level: Should, When: []Moment{OnCommit},
		Needs:  []Ability{StatusMessages},
		Text:   "A task that fails or is rejected has an error. If that end is its agent's word, the error is the agent's too.",
		Open:   "The wording of the control plane's own errors, and whether a task that waits has one.",
		Source: "SwarmKit's types.proto: TaskStatus.",
		Exemptions: []Exemption{
			{"may-be-own-word", "The control plane had a cause to reject the task itself, and may have come " +
				"before the agent."},
		},
	},
}
