package rule

import "github.com/swarmspec/swarmspec/spec"

// Verdict is what one event showed. It leaves out the rules that the system
// has not declared enough for.
type Verdict struct {
	Violations []Violation
	// Exercised lists, once each, the rules that held or were broken.
	Exercised []spec.RuleID
	// Excused lists, once each, the exemptions that spared a case its verdict.
	// A rule may be exercised by one case of an event and excused in another.
	Excused []Excuse
}

// Excuse is one of a rule's [spec.Rule.Exemptions], put to use.
type Excuse struct {
	Rule   spec.RuleID
	Reason spec.Reason
}

// ViolationKind tells apart the ways in which one rule can be broken, in a few
// hyphenated words that name no object.
type ViolationKind string

// Violation is one broken rule.
type Violation struct {
	Rule spec.RuleID
	Kind ViolationKind
	// Detail says what happened, for people, with names for IDs where there are any.
	Detail string
	// Objects are those involved, the offender first.
	Objects []spec.Ref
	// Request is the call that was answered or carried out wrongly, if any.
	Request spec.RequestID
	// Revision is the offending commit, and Conflict an earlier one that it
	// contradicts. Either is zero if no one commit is to blame.
	Revision, Conflict spec.Revision
}
