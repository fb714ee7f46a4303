package spec

// The rules about jobs.
const (
	RuleJobsConcurrency RuleID = "jobs.concurrency"
	RuleJobsOnce        RuleID = "jobs.once"
	RuleJobsRestart     RuleID = "jobs.restart"
	RuleJobsProgress    RuleID = "jobs.progress"
	RuleJobsRerun       RuleID = "jobs.rerun"
	RuleJobsDelay       RuleID = "jobs.delay"
)

var jobsRules = []Rule{
	{
		ID: RuleJobsConcurrency, Level: Must, When: []Moment{OnCommit},
		Text: "A run has no more live, unended tasks than the job allows at once, and in a slot, or on a node " +
			"of a global job, only one.",
		Source: "Docker's docs: docker service create, --max-concurrent and global jobs. SwarmKit's specs.proto: " +
			"ReplicatedJob. One task in a slot is plainly needed, or one completion is worked on twice.",
	},
	{
		ID: RuleJobsOnce, Level: Must, When: []Moment{OnCommit},
		Text: "A slot that has completed gets no other task in that run, and completed and working tasks " +
			"never exceed the completions. That holds across a leader change, and after the completed " +
			"task is trimmed from the history or its node is removed.",
		Source: "Docker's docs: docker service create, on running as a job, by which a completed task is not run " +
			"again. It makes no exception for a new leader, trimmed history or a removed node.",
		Exemptions: []Exemption{
			{"completed-when-given-up", "The task completed after it was told to stop or had lost its node, or a " +
				"global job's node was removed and joined again."},
		},
	},
	{
		ID: RuleJobsRestart, Level: Must, When: []Moment{OnCommit},
		Text: "A task that fails is followed by another only if its restart policy allows, where any means " +
			"on-failure. A slot that is spent stays so, and is not made up for in another.",
		Source: "Docker's docs: docker service create, on running as a job, says that any means on-failure. " +
			"SwarmKit's types.proto: RestartPolicy gives up on an instance after its attempts. No page says that " +
			"a spent slot is not made up for. That is plainly needed, or the policy would limit nothing.",
		Exemptions: []Exemption{
			{"attempts-unknown", "The policy has a window, or an earlier task lost its node or was told to stop, " +
				"which may or may not count as an attempt."},
		},
	},
	{
		ID: RuleJobsDelay, Level: Should, When: []Moment{OnCommit},
		Needs: []Ability{Log, Clock},
		Text:  "The task that follows a failed one in a job's slot is told to run no sooner than the restart delay.",
		Source: "Docker's docs: docker service create, --restart-delay, which does not mention jobs. SwarmKit restarts " +
			"their tasks as it does any other.",
		Exemptions: []Exemption{
			nodeDrained,
			{"interrupted", "A commit failed, or the leader was stopped, and the delay may have been forgotten."},
		},
	},
	{
		ID: RuleJobsProgress, Level: Must, When: []Moment{OnConverged},
		Text: "A replicated job has as many tasks at work as its concurrency and its open slots allow. A " +
			"global job is at work, completed or spent on each ready, active node that suits it, also " +
			"on one that joined later.",
		Source: "SwarmKit's specs.proto: ReplicatedJob and GlobalJob. For nodes that join later, Docker's " +
			"docs: docker service create, on global jobs.",
		Exemptions: []Exemption{
			{"slot-may-be-spent", "The model cannot tell whether a slot counts as completed, or its attempts as used up."},
		},
	},
	{
		ID: RuleJobsRerun, Level: Must, When: []Moment{OnCommit, OnConverged},
		Text: "Each update or rollback of a job raises its iteration, and nothing else does. The unended " +
			"tasks of earlier runs are told to stop.",
		Source: "Docker's docs: docker service update, on updating jobs. SwarmKit's types.proto: JobStatus, by " +
			"which the iteration counts the runs. The docs say that a job cannot be rolled back. SwarmKit accepts " +
			"a rollback, and treats it as an update.",
	},
}
