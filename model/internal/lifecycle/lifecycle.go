// Package lifecycle is the life of a task and of its slot. It answers two
// questions, and gives no verdict: why may a loop make this write (causes.go),
// and what does the cluster still owe, and by when (due.go)?
//
//	       make            allocate          assign           the agent reports
//	(none) ────▶ new ───────────▶ pending ───────▶ assigned ─────▶ running ─────▶ ended
//	                                                                               │ delete
//	desired:   ready ──start──▶ running ──stop──▶ shutdown or remove               ▼
//	           └────────── live ───────┘                                         (none)
//
//	A loop may   because
//	make         a slot is missing; its task ended or lost its node (a restart); an update
//	             has reached it; a node newly suits a global service; a job lacks a completion
//	stop         the task ended; its node is lost or no longer fits; an update has reached
//	             it; its slot is surplus or has a successor; its service or run is gone
//	start        its wait may be over
//	assign       it is pending
//	delete       it was told to stop
//
// A loop may act on any state since the last rest, so a cause that held in any
// of them counts. The causes then pick the rules. A task whose only cause is a
// restart is held to the restart policy, and one whose only cause is the update
// to the update's settings. Where there are two, being right under one is enough.
package lifecycle

import (
	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// Knowledge is the evidence, and what the store does not show of the slots. Once
// the event that made it has been judged, it is never changed.
type Knowledge struct {
	evidence.Evidence
	// PastUnknown says that tasks may have ended, and been replaced or not, unseen.
	PastUnknown bool

	slots slotMemories
	// waiting has the new tasks that have yet to be told to run.
	waiting tree.Map[spec.TaskID, *Birth]
	// displaced has the live tasks that have lost their node, as they were then.
	displaced tree.Map[spec.TaskID, *spec.Task]
	recheck   recheck
}

// New is the knowledge before the first event.
func New() *Knowledge { return &Knowledge{Evidence: evidence.New()} }

// Facts is what every rule may read: what the event shows, and what is known
// once it has happened.
type Facts struct {
	evidence.Shown
	*Knowledge
	// Before is what was known before the event.
	Before *Knowledge
	// Writes are what a background commit of the log does to the tasks of services.
	Writes []Write
	// Converged is empty unless the event says that the cluster has converged.
	Converged Convergence

	counts map[spec.ServiceID]*slotCounts
}

// Observe takes in an event, in place of the last. Once it has been judged,
// [Facts.Conclude] must follow.
func (f *Facts) Observe(before *Knowledge, e *spec.Event) {
	*f = Facts{Knowledge: new(*before), Before: before, Writes: f.Writes[:0]}
	f.Evidence.Observe(e, &f.Shown)
	switch {
	case f.Resets():
		restored := len(f.Call.Objects) > 0
		*f.Knowledge = Knowledge{Evidence: f.Evidence, PastUnknown: restored || f.SkipsStates()}
		f.recheck.all = restored
	case f.Commit.Source != evidence.NoCommit:
		f.recheck.noteCommit(&f.Commit, f.Store)
		// Within a commit, what ends makes room for what begins.
		f.noteEndings()
		f.noteWrites()
	case f.Barrier == spec.Converged:
		f.Converged = f.survey()
	}
}

// Conclude lets go of what only the judging of the last event needed.
func (f *Facts) Conclude() {
	if f.AtRest(&f.Shown) {
		f.dropLapsedEndings()
	}
	if f.Barrier == spec.Converged {
		f.recheck.noteConverged(f.Converged.Services)
	}
	f.Evidence.Conclude(&f.Shown)
}

// OfState is the facts of one state alone, of which no past is known.
func OfState(e evidence.Evidence, shown evidence.Shown) *Facts {
	k := &Knowledge{Evidence: e, PastUnknown: true, recheck: recheck{all: true}}
	f := &Facts{Shown: shown, Knowledge: k, Before: k}
	f.Converged = f.survey()
	return f
}
