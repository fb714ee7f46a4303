package rule

import (
	"fmt"

	"github.com/swarmspec/swarmspec/spec"
)

// Result is a rule's word on one case.
type Result struct {
	outcome   outcome
	rule      spec.RuleID
	reason    spec.Reason
	violation *Violation
}

type outcome uint8

const (
	noCase outcome = iota
	wasHeld
	wasExcused
	wasBroken
)

var (
	// None says that the rule does not apply to this case.
	None = Result{}
	// Held says that the case was checked, and is as the rule demands.
	Held = Result{outcome: wasHeld}
)

// Excused says that the case is not as the rule demands, or may not be, but that
// a correct system can produce it too. The catalogue explains each reason, and a
// test requires a history that needs it.
func Excused(reason spec.Reason) Result { return Result{outcome: wasExcused, reason: reason} }

// Broken says that no correct system produces this case.
func Broken(kind ViolationKind, format string, args ...any) Result {
	return Result{outcome: wasBroken, violation: &Violation{Kind: kind, Detail: fmt.Sprintf(format, args...)}}
}

// IsBroken reports whether the result is a violation.
func (r Result) IsBroken() bool { return r.outcome == wasBroken }

// About names the objects of a violation, the offender first.
func (r Result) About(objects ...spec.Ref) Result {
	r.violation.Objects = objects
	return r
}

// At names the commit of a violation, if that is not the one being judged.
func (r Result) At(revision spec.Revision) Result {
	r.violation.Revision = revision
	return r
}

// Against names an earlier commit that a violation contradicts.
func (r Result) Against(earlier spec.Revision) Result {
	r.violation.Conflict = earlier
	return r
}

// Under names the rule, in a row that has several.
func (r Result) Under(id spec.RuleID) Result {
	r.rule = id
	return r
}

// ForAll is the worst result for any part of a case: broken, excused, held or none.
func ForAll[T any](parts []T, judge func(T) Result) (worst Result) {
	for _, part := range parts {
		if r := judge(part); r.outcome > worst.outcome {
			worst = r
		}
	}
	return worst
}
