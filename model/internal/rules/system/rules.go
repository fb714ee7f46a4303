package system

import (
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

var systemRules = []Row[facts]{
	Rule(spec.RuleSystemAlive, repliesOrCrashes, systemAlive, Past),
	Rule(spec.RuleSystemQuiet, attemptsToConverge, systemQuiet, Past),
}

var (
	// repliesOrCrashes has nil for a reply.
	repliesOrCrashes = At(spec.OnReply, func(f facts) []*spec.Crash { return []*spec.Crash{f.Crash} })

	attemptsToConverge = At(spec.OnConverged, func(f facts) []spec.Barrier {
		return OneIf(f.Barrier == spec.Converged || f.Barrier == spec.Restless, f.Barrier)
	})
)

func systemAlive(_ facts, crash *spec.Crash) Result {
	if crash == nil {
		return Held
	}
	return Broken("crashed", "%s", crash.Reason)
}

func systemQuiet(_ facts, b spec.Barrier) Result {
	if b == spec.Converged {
		return Held
	}
	return Broken("restless", "commits go on, though agents obey and nobody asks for anything")
}
