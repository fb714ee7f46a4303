package spec

// The rules about where tasks run.
const (
	RulePlacementFits     RuleID = "placement.fits"
	RulePlacementCap      RuleID = "placement.cap"
	RulePlacementCapacity RuleID = "placement.capacity"
	RulePlacementProgress RuleID = "placement.progress"
	RulePlacementEvicted  RuleID = "placement.evicted"
	RulePlacementKept     RuleID = "placement.kept"
	RulePlacementGlobal   RuleID = "placement.global"
	RulePlacementMinimal  RuleID = "placement.minimal"
	RulePlacementSpread   RuleID = "placement.spread"
	RulePlacementGeneric  RuleID = "placement.generic"
	RulePlacementPlugins  RuleID = "placement.plugins"
)

// nodeWasOtherwise is shared by the rules that judge a choice of node.
var nodeWasOtherwise = Exemption{"node-changed", "The node has been otherwise since the cluster was " +
	"last at rest, and would have been right then."}

var placementRules = []Rule{
	{
		ID: RulePlacementFits, Level: Must, When: []Moment{OnCommit},
		Needs: []Ability{Log},
		Text: "A task is assigned only to a node that meets all its constraints and, if it lists " +
			"platforms, has one of them.",
		Open:       "Which of several fitting nodes is chosen.",
		Source:     "Docker's docs: docker service create, --constraint. SwarmKit's design/scheduler.md, on filtering.",
		Exemptions: []Exemption{nodeWasOtherwise},
	},
	{
		ID: RulePlacementCap, Level: Must, When: []Moment{OnCommit},
		Text:   "A task is not assigned to a node that already has as many live, unended tasks of its service as its cap allows.",
		Open:   "A task that was told to stop may or may not count.",
		Source: "Docker's docs: docker service create, --replicas-max-per-node.",
	},
	{
		ID: RulePlacementCapacity, Level: Must, When: []Moment{OnCommit, OnConverged},
		Text: "The live, unended tasks of a ready, active node reserve no more CPU and memory than it has. " +
			"A node that joins again with less loses some of them.",
		Open: "Which ones it loses. A task that was told to stop may or may not count.",
		Source: "Docker's docs: docker service create, --reserve-memory. For a node that shrinks, the comment of " +
			"SwarmKit's constraint enforcer.",
		Exemptions: []Exemption{nodeWasOtherwise},
	},
	{
		ID: RulePlacementProgress, Level: Must, When: []Moment{OnConverged},
		Text: "A live task with a placement or a reservation is assigned if it fits any node. Tasks that " +
			"have ended reserve nothing, and count toward no cap.",
		Source: "SwarmKit's design/scheduler.md. Docker's docs: docker service create, --constraint and --reserve-memory.",
	},
	{
		ID: RulePlacementEvicted, Level: Must, When: []Moment{OnConverged},
		Text: "No live task stays on a ready, active node that meets neither its own constraints nor its " +
			"service's. Its restart policy says whether it is replaced.",
		Open: "A paused node may keep it.",
		Source: "SwarmKit's constraint enforcer, whose comment says that it stops tasks that no longer meet their " +
			"constraints. No page says so.",
		Exemptions: []Exemption{
			{"update-stuck", "The service's placement has changed, so it may be for the update to replace the " +
				"task, and that is paused or waits."},
		},
	},
	{
		ID: RulePlacementKept, Level: Must, When: []Moment{OnCommit},
		Needs: []Ability{Log},
		Text: "The control plane itself rejects a task only if its node is lost, no longer suits it or has " +
			"too little for its tasks, or if its volume is drained or gone. It never rejects a job's " +
			"completed task.",
		Source: "Only SwarmKit's behaviour. The comments of its constraint and volume enforcers say when they " +
			"stop a task, and not that they stop no other. That is plainly needed: any other rejection is an " +
			"outage, or runs a job's work twice.",
		Exemptions: []Exemption{
			nodeWasOtherwise,
			{"not-working", "The task had ended or been told to stop, so the rejection interrupts nothing."},
		},
	},
	{
		ID: RulePlacementGlobal, Level: Must, When: []Moment{OnConverged},
		NeedsFeatures: []Feature{FeatureGlobal},
		Text: "A global service with constraints has a live task on each ready, active node that meets " +
			"them, restart policy permitting, and on no other such node.",
		Open:   "On a node of another platform, or without room, the task is made and waits.",
		Source: "Docker's docs: Deploy services to a swarm, on placement constraints. SwarmKit's design/orchestrators.md.",
		Exemptions: []Exemption{
			{"slot-may-be-spent", "The model cannot tell whether the restart policy allowed the node another task."},
			{"past-unknown", "The restart policy may have left the node without a task before the history began."},
		},
	},
	{
		ID: RulePlacementMinimal, Level: Must, When: []Moment{OnCommit},
		Needs: []Ability{Log}, NeedsAreas: []Area{AreaUpdate},
		Text: "A change of placement alone replaces no task whose node still suits it. That it replaces " +
			"those whose node fails the new constraints is left to update.finishes.",
		Source: "Docker's docs: docker service update, by which tasks are normally replaced only if the change " +
			"needs that to take effect. Which placements do is only SwarmKit's behaviour: its updater.",
		Exemptions: []Exemption{
			{"arguable-difference", "The task has no node yet, its node is paused or of another platform, or the cap changed."},
			olderState,
		},
	},
	{
		ID: RulePlacementSpread, Level: Should, When: []Moment{OnSettled},
		Needs: []Ability{Log},
		Text: "When a service with spread preferences is created or scaled up, a label's value that gets " +
			"a task ends at most one above any other that had a fitting node. Further labels are spread " +
			"within each value of the one before. Nodes without the label are one more value.",
		Open:       "Services that mount volumes. Spreading over nodes is left to tasks.spread.",
		Exemptions: []Exemption{olderState},
		Source: "Docker's docs: docker service create, --placement-pref, which is best effort. SwarmKit's " +
			"design/topology.md.",
	},
	{
		ID: RulePlacementGeneric, Level: Must, When: []Moment{OnCommit, OnConverged},
		Needs: []Ability{GenericResources},
		Text: "An assigned task is given as much of each generic resource as it reserves, and keeps it until it " +
			"ends. Its node has those resources, and gives none of them to two live tasks. A node that joins " +
			"again without them loses the tasks that hold them.",
		Open: "Which names a task gets. What a task holds that was told to stop may or may not count. " +
			"A task that reserves 0 of a kind may wait for a node that has one free.",
		Source:     "SwarmKit's design/generic_resources.md. For a node that loses some, only its constraint enforcer.",
		Exemptions: []Exemption{nodeWasOtherwise},
	},
	{
		ID: RulePlacementPlugins, Level: Must, When: []Moment{OnCommit},
		Needs: []Ability{Log, Plugins},
		Text: "A task is assigned only to a node that has the plugins for its volumes, its networks and the " +
			"log driver of its spec. A plugin that is called NAME:latest also answers to NAME.",
		Open:       "Whether the cluster's default log driver counts. A task stays when its node loses a plugin.",
		Source:     "SwarmKit's design/scheduler.md, on filtering.",
		Exemptions: []Exemption{nodeWasOtherwise},
	},
}
