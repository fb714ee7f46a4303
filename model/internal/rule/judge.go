package rule

import (
	"cmp"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/lists"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// One event reports no more violations of a rule than this. A fault that hits
// every task of a service is still one fault.
const violationsPerRule = 3

var (
	catalogue = spec.Rules()
	place     = func() map[spec.RuleID]int {
		places := map[spec.RuleID]int{}
		for i, r := range catalogue {
			places[r.ID] = i
		}
		return places
	}()
)

// Target is what follows from a system's account of itself. The model asks a
// system only what can be seen and done, never who it is.
type Target struct {
	// skipped has, in the order of the catalogue, whether a rule needs more than
	// the system has declared.
	skipped []bool
	live    bool
}

// NewTarget reads a hello.
func NewTarget(hello spec.Hello) *Target {
	t := &Target{skipped: make([]bool, len(catalogue)), live: hello.Live != nil}
	for i, r := range catalogue {
		t.skipped[i] = !r.AppliesTo(hello)
	}
	return t
}

// Skips reports whether a rule is not judged on the system.
func (t *Target) Skips(id spec.RuleID) bool { return t.skipped[place[id]] }

// moments is a set of them.
type moments uint8

const (
	onReply moments = 1 << iota
	onCommit
	onMessage
	onSettled
	onConverged
)

var momentsOf = map[spec.Moment]moments{
	spec.OnReply: onReply, spec.OnCommit: onCommit, spec.OnLoneChange: onCommit, spec.OnMessage: onMessage,
	spec.OnSettled: onSettled, spec.OnConverged: onConverged, spec.OnProbe: onConverged,
}

// Judge gathers the results of one event into a verdict.
type Judge struct {
	Verdict
	facts  *lifecycle.Facts
	target *Target
	now    moments
	// keepAll lifts the limit of violationsPerRule.
	keepAll bool
}

// NewJudge judges an event at each moment that it is.
func NewJudge(f *lifecycle.Facts, t *Target) Judge {
	j := Judge{facts: f, target: t}
	if f.Answer.Reply != nil || f.Crash != nil {
		j.now |= onReply
	}
	if f.Commit.Source != evidence.NoCommit || f.Accepted != nil {
		j.now |= onCommit
	}
	if f.Message != nil {
		j.now |= onMessage
	}
	if f.Barrier != "" {
		j.now |= onSettled
	}
	if f.Barrier == spec.Converged || f.Barrier == spec.Restless {
		j.now |= onConverged
	}
	return j
}

// NewAuditor judges one state at one moment, and keeps every violation.
func NewAuditor(f *lifecycle.Facts, t *Target, when spec.Moment) Judge {
	return Judge{facts: f, target: t, now: momentsOf[when], keepAll: true}
}

func (j *Judge) takes(h *Head) bool {
	switch {
	case h.moment&j.now == 0, !j.facts.Sees(h.Needs):
		return false
	case h.onlyLive && !j.target.live, h.notLive && j.target.live:
		return false
	}
	return h.only < 0 || !j.target.skipped[h.only]
}

func (j *Judge) record(h *Head, r Result) {
	id := cmp.Or(r.rule, h.Rules[0])
	switch {
	case h.only < 0 && j.target.Skips(id):
	case r.outcome == wasExcused:
		j.Excused = Including(j.Excused, Excuse{id, r.reason})
	case r.outcome == wasBroken && h.fallback && len(j.Violations) > 0 && j.Violations[0].Rule != id:
	default:
		j.Exercised = Including(j.Exercised, id)
		if r.outcome == wasBroken && j.hasRoomFor(id) {
			j.Violations = append(j.Violations, j.placed(id, *r.violation))
		}
	}
}

func (j *Judge) hasRoomFor(id spec.RuleID) bool {
	if j.keepAll {
		return true
	}
	others := lists.Without(j.Violations, func(v Violation) bool { return v.Rule == id })
	return len(j.Violations)-len(others) < violationsPerRule
}

// placed gives a violation its rule, and its place in the history.
func (j *Judge) placed(id spec.RuleID, v Violation) Violation {
	v.Rule, v.Revision = id, cmp.Or(v.Revision, j.facts.Commit.Revision)
	if v.Conflict == v.Revision {
		v.Conflict = 0
	}
	if c := cmp.Or(j.facts.Commit.Cause, j.facts.Answer.Call); c != nil {
		v.Request = c.ID
	}
	return v
}
