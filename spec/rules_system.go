package spec

// The rules about the system as a whole.
const (
	RuleSystemAlive    RuleID = "system.alive"
	RuleSystemQuiet    RuleID = "system.quiet"
	RuleSystemDeclared RuleID = "system.declared"
	RuleSystemCause    RuleID = "system.cause"
)

var systemRules = []Rule{
	{
		ID: RuleSystemAlive, Level: Must, When: []Moment{OnReply},
		Text:   "The target neither crashes nor hangs, whatever well-formed requests it gets.",
		Source: "The protocol of swarmspec.",
	},
	{
		ID: RuleSystemQuiet, Level: Must, When: []Moment{OnConverged},
		Text:   "With obedient agents, no failing image and no requests, commits stop.",
		Source: "The protocol of swarmspec: without it, progress cannot be judged.",
	},
	{
		ID: RuleSystemCause, Level: Must, When: []Moment{OnCommit},
		Needs: []Ability{Log},
		Text: "The system changes an endpoint only if it differs from what the spec calls for, and an update status " +
			"only for an update. It changes a node's state or description only when the node joins, is lost or meets " +
			"a new leader. It gives a node an address or a volume only for a task there. A network keeps its VXLAN " +
			"IDs.",
		Open: "A cause that held in any state since the last rest counts. Where another rule objects to the same " +
			"commit, only that one is reported.",
		Source: "SwarmKit's objects.proto says what each of these fields is for. That nothing else changes them is " +
			"plainly needed.",
	},
	{
		ID: RuleSystemDeclared, Level: Must, When: []Moment{OnReply, OnCommit, OnSettled, OnConverged},
		Text: "The target does what it declares. With a running leader and no failure armed, it accepts a " +
			"join, the loss of a node that exists, a ready node's connect, its disconnect and its reports on its own " +
			"tasks, a driver's answer and a write to a volume that exists, and each takes effect. The " +
			"clock moves as far as it is told, an armed failure fails a commit, and a stopped leader " +
			"does no work.",
		Source: "The protocol of swarmspec.",
	},
}
