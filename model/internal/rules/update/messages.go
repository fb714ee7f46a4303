package update

import (
	"github.com/swarmspec/swarmspec/model/internal/evidence"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

var messageRules = []Row[facts]{
	Rule(spec.RuleUpdateMessage, serviceChanges, stateHasItsMessage, Past),
}

var serviceChanges = At(spec.OnCommit, func(f facts) []evidence.ServiceChange { return f.Commit.Services })

func stateHasItsMessage(_ facts, c evidence.ServiceChange) Result {
	old, s := OrEmpty(c.Old), c.New
	switch {
	case s == nil || s.Update == old.Update:
		return None
	case s.Update != spec.NoUpdate && s.UpdateMessage == "":
		return Broken("no-message", "the update of service %s is %s, and has no message", s.Spec.Name, s.Update).
			About(ServiceRef(s.ID))
	case s.UpdateMessage != "" && (s.Update == spec.NoUpdate || s.UpdateMessage == old.UpdateMessage):
		return Broken("stale-message", "the update of service %s went from %s to %s, and keeps its message",
			s.Spec.Name, old.Update, s.Update).
			About(ServiceRef(s.ID))
	}
	return Held
}
