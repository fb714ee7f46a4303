package tasks

import (
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// This rule closes the model: whatever no cause permits is forbidden. Where
// another rule has objected to the same commit, that one names the fault.
var causeRules = []Row[facts]{
	Rule(spec.RuleTasksCause, doubtfulWrites, writeHasACause, Past).Fallback(),
}

// doubtfulWrites make, stop or mark a task. Any other act is its own cause: only
// a pending task can be assigned, for instance.
var doubtfulWrites = At(spec.OnCommit, func(f facts) (writes []lifecycle.Write) {
	for _, w := range f.Writes {
		if w.Act == lifecycle.Make || w.Act == lifecycle.Stop || w.Act == lifecycle.Mark {
			writes = append(writes, w)
		}
	}
	return writes
})

func writeHasACause(f facts, w lifecycle.Write) Result {
	if w.Causes != 0 {
		return Held
	}
	t, name := w.Task, f.TaskName(w.Task)
	var r Result
	switch s := f.Service(t.Service); {
	case w.Act == lifecycle.Mark:
		r = Broken("marked", "task %s was marked as %s, and its agent never said so", name, t.State)
	case s != nil && Paused(s):
		r = Broken("while-paused", "task %s was %s, though it has no other cause than an update that is paused",
			name, done[w.Act])
	case w.Act == lifecycle.Stop:
		r = Broken("stopped", "task %s was stopped, though it is sound, up to date, wanted and on a node that may keep it", name)
	default:
		r = Broken("made", "task %s was made, though no missing slot, restart or update calls for such a task", name)
	}
	return r.About(TaskRef(t.ID))
}

var done = map[lifecycle.Act]string{lifecycle.Make: "made", lifecycle.Stop: "stopped"}
