package spec

// The rules about the system as a whole.
const (
	RuleSystemAlive RuleID = "system.alive"
	RuleSystemQuiet RuleID = "system.quiet"
)

var systemRules = []Rule{
	{
		ID: RuleSystemAlive, Level: Must, When: []Moment{OnReply},
		Text: "The target neither crashes nor hangs, whatever well-formed requests it gets.",
	},
	{
		ID: RuleSystemQuiet, Level: Must, When: []Moment{OnConverged},
		Text: "With obedient agents, no failing image and no requests, commits stop.",
	},
}
