package spec

// The rules about cluster volumes that tasks mount.
const (
	RuleMountsChosen    RuleID = "mounts.chosen"
	RuleMountsAccess    RuleID = "mounts.access"
	RuleMountsProgress  RuleID = "mounts.progress"
	RuleMountsPublished RuleID = "mounts.published"
	RuleMountsWithdrawn RuleID = "mounts.withdrawn"
	RuleMountsDrained   RuleID = "mounts.drained"
)

const clusterVolumesPage = "Docker's docs: Cluster Volumes."

var mountsRules = []Rule{
	{
		ID: RuleMountsChosen, Level: Must, When: []Moment{OnCommit},
		Needs: []Ability{Log},
		Text: "A task is assigned with a volume for each mount: one of that name or group, which has been " +
			"created, is active, is not being removed, and whose topology reaches the node.",
		Open:   "Which volume of a group is chosen.",
		Source: clusterVolumesPage,
		Exemptions: []Exemption{
			{"volume-changed", "The volume was paused, drained or removed since the cluster was last at rest."},
			nodeWasOtherwise,
		},
	},
	{
		ID: RuleMountsAccess, Level: Must, When: []Moment{OnCommit},
		Text: "The unended tasks that use a volume keep to its access mode: one node or many; one task, " +
			"readers only, one writer, or all.",
		Open:   "Two mounts of one task may or may not count as two users.",
		Source: clusterVolumesPage + " SwarmKit's types.proto: VolumeAccessMode.",
		Exemptions: []Exemption{{"node-away", "The other user's node is not heard from, or gone, so its task " +
			"may be taken for ended."}},
	},
	{
		ID: RuleMountsProgress, Level: Must, When: []Moment{OnConverged},
		Text: "A live task with mounts is assigned if a node that it fits can have a volume for each.",
		Open: "It may wait while the volume is being withdrawn from that node, or is for one node and " +
			"still published on another.",
		Source: "Docker's docs: Cluster Volumes says that tasks go where their volumes are available. That they " +
			"do not wait needlessly is SwarmKit's design/scheduler.md.",
	},
	{
		ID: RuleMountsPublished, Level: Must, When: []Moment{OnMessage, OnCommit, OnConverged},
		Text: "Before a task is sent to its node, each of its volumes has a publication there, and the " +
			"control plane does not withdraw that while the task is unended.",
		Open: "The publication may still be pending when the task is sent: the agent waits for it.",
		Source: "SwarmKit's types.proto: VolumePublishStatus names the states of a publication, but not when a " +
			"task needs one. That is plainly needed: a node can mount only what is published there.",
		Exemptions: []Exemption{
			{"controller-overruled", "The volume controller withdrew a publication that the control plane had not given up."},
			{"controller-writes", "The volume controller is writing the volume, so the withdrawal may be its own."},
			{"node-away", "The task's node is not heard from, or gone, so the task may be taken for ended."},
		},
	},
	{
		ID: RuleMountsWithdrawn, Level: Must, When: []Moment{OnConverged},
		Text: "A volume does not stay published on a node where no unended task uses it.",
		Source: "Only SwarmKit's behaviour: its scheduler. It is plainly needed, since a volume that stays " +
			"published cannot be removed without force, nor move if it is for one node.",
		Exemptions: []Exemption{{"never-used", "The volume controller published it there unasked, and no task has used it."}},
	},
	{
		ID: RuleMountsDrained, Level: Must, When: []Moment{OnConverged},
		Text:   "No live, unended task uses a drained volume.",
		Source: clusterVolumesPage,
	},
}
