package system

import (
	"strings"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/model/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// This rule closes the model for all that is no task, as tasks.cause does for
// tasks. Where another rule has objected to the same commit, that one names the fault.
var causeRules = []Row[facts]{
	Rule(spec.RuleSystemCause, backgroundEdits, editHasACause, Past).Fallback(),
}

// backgroundEdits are the writes of a log, to objects other than tasks, that no
// call of the control API asked for.
var backgroundEdits = At(spec.OnCommit, func(f facts) (edits []*store.Edit) {
	if f.Commit.Source != evidence.Logged {
		return nil
	}
	for i := range f.Commit.Edits {
		if e := &f.Commit.Edits[i]; e.Ref.Kind != spec.KindTask && e != f.Commit.Subject && !e.Deleted() {
			edits = append(edits, e)
		}
	}
	return edits
})

func editHasACause(f facts, e *store.Edit) Result {
	if part := f.Uncaused(e); part != "" {
		kind := ViolationKind(strings.ReplaceAll(string(part), " ", "-"))
		return Broken(kind, "the %s of %s changed, and nothing calls for that", part, f.Describe(e.Ref)).About(e.Ref)
	}
	return Held
}
