package run

import (
	"context"
	"slices"

	"github.com/swarmspec/swarmspec/linearizability"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// Judge takes a history event by event, from a run or from a file, and keeps
// none of it. Its fields are for reading.
type Judge struct {
	Hello spec.Hello
	State model.State
	// Judged counts events, and Calls the control calls among them.
	Judged, Calls int
	// Exercised and Excused count the events at which each rule held or broke,
	// and those at which one of its exemptions applied.
	Exercised, Excused map[spec.RuleID]int
	// Stopped says that a must rule has broken. What follows is mostly its echo,
	// and is judged only for the order of calls.
	Stopped bool

	tolerate func(model.Violation) bool
	stepper  model.Stepper
	declared declared
	// order is nil unless calls may overlap.
	order *linearizability.Checker
	// faulty says that a must rule has broken, tolerated or not.
	faulty bool
}

// NewJudge starts on a history. It goes on past the violations that tolerate
// accepts, which may be nil.
func NewJudge(tolerate func(model.Violation) bool) *Judge {
	return &Judge{
		State: model.New(), tolerate: tolerate,
		Exercised: make(map[spec.RuleID]int, 64), Excused: map[spec.RuleID]int{},
	}
}

// Done says that no further event can matter. A rule may break at a commit, and
// the search for an order still needs the replies to the calls in flight.
func (j *Judge) Done() bool { return j.Stopped && j.order == nil }

// Add judges the next event, and returns the rules that it broke.
func (j *Judge) Add(e spec.Event) []model.Violation {
	if j.Done() {
		return nil
	}
	j.Judged++
	switch {
	case e.Log != nil:
		return nil
	case e.Hello != nil:
		j.Hello = *e.Hello
	case e.Call != nil:
		j.noteCall(e.Call)
	}
	if j.order != nil {
		j.order.Add(e)
	}
	if j.Stopped {
		return nil
	}
	before := j.State
	var verdict model.Verdict
	j.State, verdict = j.stepper.Step(before, e)
	j.count(verdict)
	if j.Hello.Live == nil {
		declared := j.declared.add(e, &before, &j.State)
		j.count(declared)
		verdict.Violations = append(verdict.Violations, declared.Violations...)
	}
	for _, v := range verdict.Violations {
		j.stopFor(v)
	}
	return verdict.Violations
}

func (j *Judge) noteCall(call *spec.Request) {
	switch {
	case isControl(call.Op):
		j.Calls++
	case call.Op == spec.OpReset && call.Cluster != nil && call.Cluster.Concurrent && j.Hello.Covers(spec.AreaAPI):
		j.order = linearizability.NewChecker(linearizability.Options{})
		j.order.Add(spec.Event{Hello: &j.Hello})
	}
}

func isControl(op spec.Op) bool {
	return op == spec.OpCreate || op == spec.OpGet || op == spec.OpList || op == spec.OpUpdate || op == spec.OpRemove
}

func (j *Judge) count(verdict model.Verdict) {
	for _, rule := range verdict.Exercised {
		j.Exercised[rule]++
	}
	for i, excuse := range verdict.Excused {
		counted := slices.ContainsFunc(verdict.Excused[:i], func(earlier model.Excuse) bool { return earlier.Rule == excuse.Rule })
		if !counted {
			j.Excused[excuse.Rule]++
		}
	}
}

func (j *Judge) stopFor(v model.Violation) {
	rule, _ := spec.LookupRule(v.Rule)
	if rule.Level == spec.Should {
		return
	}
	j.faulty = true
	if j.tolerate == nil || !j.tolerate(v) {
		j.Stopped = true
	}
}

// CheckOrder ends a history: it has porcupine search for an order of the control
// calls, with the log as a second opinion. The result is nil if they could not overlap.
func (j *Judge) CheckOrder(ctx context.Context) (*linearizability.Result, []model.Violation) {
	if j.order == nil {
		return nil, nil
	}
	order := j.order.Finish(ctx)
	j.order = nil
	if order.Disputed() && j.faulty {
		// The search takes the other rules for granted, so this is their echo.
		order.Outcome, order.Reason = order.Log, ""
	}
	j.Exercised[spec.RuleAPILinearizable] += order.Calls
	if order.Outcome != linearizability.Illegal {
		return &order, nil
	}
	v := model.Violation{Rule: spec.RuleAPILinearizable, Detail: order.Reason}
	if len(order.Requests) > 0 {
		v.Request = slices.Max(order.Requests)
	}
	return &order, []model.Violation{v}
}
