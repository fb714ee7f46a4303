package spec

// The rules about what each node is sent.
const (
	RuleAssignSequence RuleID = "assign.sequence"
	RuleAssignTasks    RuleID = "assign.tasks"
	RuleAssignNeeded   RuleID = "assign.needed"
	RuleAssignReleased RuleID = "assign.released"
	RuleAssignPrivate  RuleID = "assign.private"
	RuleAssignPerTask  RuleID = "assign.per-task"
	RuleAssignDriver   RuleID = "assign.driver"
	RuleAssignVolumes  RuleID = "assign.volumes"
	RuleAssignResync   RuleID = "assign.resync"
	RuleAssignMinimal  RuleID = "assign.minimal"
	RuleAssignOwnValue RuleID = "assign.own-value"
)

var assignRules = []Rule{
	{
		ID: RuleAssignSequence, Level: Must, When: []Moment{OnMessage, OnSettled},
		Text: "A stream opens with one complete set, even if empty. Each later message is incremental " +
			"and applies to the result of the one before. One change per object in a message.",
		Source: "SwarmKit's dispatcher.proto: Assignments and AssignmentsMessage. One change per object is " +
			"plainly needed, since the changes are a set and have no order.",
	},
	{
		ID: RuleAssignTasks, Level: Must, When: []Moment{OnSettled},
		Needs: []Ability{Log},
		Text: "A connected node holds exactly its tasks from assigned on, ended ones until deleted, " +
			"each equal to the stored one but for status and version: its own reports need no echo.",
		Source: "SwarmKit's dispatcher.proto: Assignments. Which tasks are sent is only its behaviour.",
	},
	{
		ID: RuleAssignNeeded, Level: Must, When: []Moment{OnMessage, OnSettled},
		Needs: []Ability{Log},
		Text: "What a task or volume needs arrives no later than it does, and is held at every settle " +
			"while needed.",
		Open: "It arrives with the data that it was created with.",
		Source: "SwarmKit's dispatcher.proto: Assignments. The order is only its behaviour, and plainly needed: a " +
			"task that starts without its secret fails.",
		Exemptions: []Exemption{
			{"deleted", "What was deleted may be held or absent."},
			{"driver-withheld", "The secret's driver failed, or gave a value that must be withheld, when it " +
				"may have been asked."},
		},
	},
	{
		ID: RuleAssignReleased, Level: Must, When: []Moment{OnSettled},
		Needs:  []Ability{Log},
		Text:   "A connected node holds no secret or config that nothing there needs.",
		Open:   "A node may hold a driver secret that only a volume there names.",
		Source: "Docker's docs: the pages on secrets and on configs, on how Docker manages them.",
	},
	{
		ID: RuleAssignPrivate, Level: Must, When: []Moment{OnMessage},
		Needs: []Ability{Log},
		Text: "A node is never sent another node's task, or a secret or config that nothing assigned to " +
			"it has needed.",
		Source: "Docker's docs: the pages on secrets and on configs, on how Docker manages them. For tasks, " +
			"SwarmKit's design/task_model.md, by which a task is dispatched to one node.",
	},
	{
		ID: RuleAssignPerTask, Level: Must, When: []Moment{OnSettled},
		Needs: []Ability{Log, SecretDrivers},
		Text: "A driver secret marked do-not-reuse reaches each task that needs it as a copy of its " +
			"own, under the ID secret.task, marked internal.",
		Source: "SwarmKit's manager/drivers: DoNotReuse, by which such a value is for one task. The ID and the " +
			"mark are only its behaviour, and plainly needed for an agent to find the copy.",
		Exemptions: []Exemption{
			{"driver-changed", "The driver allowed reuse at a time when it may have been asked."},
			{"volume-needs-it", "A volume on the node names the secret, and has no task to get a copy for."},
		},
	},
	{
		ID: RuleAssignDriver, Level: Must, When: []Moment{OnMessage},
		Needs: []Ability{Log, SecretDrivers},
		Text: "A driver secret carries a value that the driver gave. One that is empty or reaches 500 " +
			"KiB is withheld, and its task is still sent.",
		Source: "Only SwarmKit's behaviour: its dispatcher. The driver's value is plainly needed, and the limits " +
			"are those of any secret.",
	},
	{
		ID: RuleAssignVolumes, Level: Must, When: []Moment{OnCommit, OnSettled},
		Needs: []Ability{Log, Volumes},
		Text: "A node holds a volume (the plugin's ID for it, driver, volume context, access mode, " +
			"secret references, and that node's own publish context) exactly while it is published " +
			"there. Pending node unpublish sends a removal, even to a stream that never had it. " +
			"Publish states in order: pending publish, published, pending node unpublish, pending " +
			"unpublish.",
		Open: "The one step that the system takes by itself is from pending node unpublish to pending " +
			"unpublish, on the node's word. Where tasks mount volumes, it also begins a withdrawal.",
		Source: "SwarmKit's types.proto: VolumeAssignment and VolumePublishStatus.",
	},
	{
		ID: RuleAssignResync, Level: Must, When: []Moment{OnMessage},
		Needs: []Ability{Log},
		Text: "A fresh stream's complete set equals what the old stream added up to, apart from task " +
			"status, driver values and whatever may be held or absent.",
		Source: "SwarmKit's dispatcher.proto: AssignmentsMessage, by which an agent opens a new stream to catch " +
			"up.",
		Exemptions: []Exemption{
			{"held-or-absent", "What was deleted may be held or absent, and a driver may answer differently " +
				"each time."},
		},
	},
	{
		ID: RuleAssignMinimal, Level: Should, When: []Moment{OnMessage},
		Text: "Nothing is removed that is not held (volumes aside), and no secret or config is sent " +
			"again unchanged.",
		Source: "Nobody promises it: an agent can cope with either.",
	},
	{
		ID: RuleAssignOwnValue, Level: Must, When: []Moment{OnMessage},
		Needs: []Ability{Log, SecretDrivers, TaskSecrets},
		Text: "A secret driver is told which task asks. A task's own copy of a secret has the value that " +
			"the driver gave for that task, and never another task's.",
		Open:   "A value that the driver allows to be reused may go to any task that needs the secret.",
		Source: "SwarmKit's manager/drivers: SecretsProviderRequest, and DoNotReuse in its response.",
	},
}
