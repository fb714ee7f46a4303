package model

import (
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/spec"
)

// Verdict is what one event showed: its Violations, the rules that it Exercised,
// and the exemptions by which it was Excused.
type Verdict = rule.Verdict

// Violation is one broken Rule. Its Kind says in which way, its Detail says so for
// people, and its Objects are those involved, the offender first. Request is the
// call and Revision the commit to blame, and Conflict an earlier commit that this
// contradicts. Each of those three is zero if there is none.
type Violation = rule.Violation

// ViolationKind tells apart the ways in which one rule can be broken.
type ViolationKind = rule.ViolationKind

// Excuse is the Reason of one of a Rule's [spec.Rule.Exemptions], put to use.
type Excuse = rule.Excuse

// Step judges the next event of a history, and looks only at what it changed.
func Step(s State, e spec.Event) (State, Verdict) { return new(Stepper).Step(s, e) }

// Stepper spares a long history the working memory that [Step] allocates for each
// event. It is for one goroutine at a time, and its zero value is ready.
type Stepper struct {
	scratch sealed
}

type scratch struct {
	facts lifecycle.Facts
	judge rule.Judge
}

// Step is [Step].
func (st *Stepper) Step(s State, e spec.Event) (State, Verdict) {
	before := knowledgeOf(s)
	if before.Ignores(&e) {
		return s, Verdict{}
	}
	if st.scratch == nil {
		st.scratch = new(scratch)
	}
	f, j := &st.scratch.(*scratch).facts, &st.scratch.(*scratch).judge
	f.Observe(before.Knowledge, &e)

	next := *before
	switch {
	case e.Hello != nil:
		next.target = rule.NewTarget(*e.Hello)
	case f.Resets():
		next = knowledge{target: before.target}
	}
	next.Knowledge, next.probes = f.Knowledge, next.probes.After(f)
	*j = rule.NewJudge(f, next.target)
	next.memories.judge(j)
	f.Conclude()
	return State{&next}, j.Verdict
}
