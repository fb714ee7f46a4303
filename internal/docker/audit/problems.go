package audit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// Level says what a problem or a finding does to the verdict.
type Level string

// Values of [Level], the gravest first.
const (
	// Fail is for an outage, or a broken must rule.
	Fail Level = "fail"
	// Warn is for a risk.
	Warn Level = "warn"
	// Note is for what does no harm.
	Note Level = "note"
)

func (l Level) rank() int { return slices.Index([]Level{Fail, Warn, Note}, l) }

// ProblemKind is the sort of a [Problem].
type ProblemKind string

// Values of [ProblemKind].
const (
	QuorumAtRisk  ProblemKind = "quorum"
	ServiceShort  ProblemKind = "short"
	NodeDown      ProblemKind = "node-down"
	Flapping      ProblemKind = "flapping"
	JobFailing    ProblemKind = "job"
	UpdateHalted  ProblemKind = "update"
	NoNode        ProblemKind = "no-node"
	Unallocated   ProblemKind = "unallocated"
	NetworkFull   ProblemKind = "network-full"
	RollbackFails ProblemKind = "rollback"
	Leftover      ProblemKind = "leftover"
)

// Problem is something about the swarm's health, whether or not a rule is broken.
type Problem struct {
	Level     Level       `json:"level"`
	Certainty Certainty   `json:"certainty"`
	Kind      ProblemKind `json:"kind"`
	Object    Object      `json:"object"`
	// State is a clause about the object, such as "is at 0/3".
	State string `json:"state"`
	// Seconds is how long it has been so at least, or zero if that is unknown.
	Seconds int64  `json:"seconds"`
	Cause   string `json:"cause"`
	// Steps are what to do about it, the gentlest first.
	Steps []string `json:"steps"`
	// blocked says that time alone will not end it.
	blocked bool
}

// problem starts a certain one, which began at a time that may be zero.
func (c *cluster) problem(level Level, kind ProblemKind, ref spec.Ref, since time.Time) Problem {
	return Problem{
		Level: level, Certainty: Certain, Kind: kind, Object: c.object(ref),
		Seconds: int64(c.age(since) / time.Second), Steps: []string{},
	}
}

// problems needs the rest of the report.
func (c *cluster) problems(r *Report) []Problem {
	list := slices.Concat([]Problem{}, c.nodeProblems(), c.leftovers)
	for s := range c.Services() {
		health := c.healthOf(s)
		r.Services = append(r.Services, health.Service)
		list = append(list, health.problems()...)
	}
	for _, w := range r.Waits {
		if w.Blocked && w.What != waitOfTask {
			list = append(list, c.waitProblem(w))
		}
	}
	for _, room := range r.Room {
		if room.Tight() {
			p := c.problem(Warn, NetworkFull, room.Network.Ref, time.Time{})
			p.State, p.Cause = "is nearly full", room.Sentence()
			if room.Free == 0 {
				p.State = "is full"
			}
			p.Steps = []string{"Remove from it what is not needed, or move services to a network with a larger --subnet."}
			list = append(list, p)
		}
	}
	for _, b := range r.Rollbacks {
		p := c.problem(Warn, RollbackFails, b.Service.Ref, time.Time{})
		p.State, p.Cause = "cannot roll back", b.Sentence()
		p.Steps = []string{"To go back, deploy a mended spec. Docker would accept a rollback, and fail later."}
		list = append(list, p)
	}
	slices.SortFunc(r.Services, func(a, b Service) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortStableFunc(list, func(a, b Problem) int {
		return cmp.Or(a.Level.rank()-b.Level.rank(), cmp.Compare(a.Certainty, b.Certainty), cmp.Compare(a.Object.Name, b.Object.Name))
	})
	return list
}

// waitProblem is for a network, a service or an update that cannot go on.
func (c *cluster) waitProblem(w Wait) Problem {
	ref := w.Objects[0].Ref
	p := c.problem(Warn, Unallocated, ref, c.updated[ref.ID])
	p.Cause = w.Cause
	switch w.What {
	case waitOfUpdate:
		p.Kind, p.State = UpdateHalted, "has an update that does not go on"
	case waitOfNetwork:
		p.State = "has no subnet"
	default:
		p.State = "lacks an address or a port"
	}
	return p
}

// Sentence names the object, for how long, and the cause.
func (p Problem) Sentence() string {
	text := fmt.Sprintf("%s %s %s", p.Object.Kind, p.Object.Name, p.State)
	if p.Seconds > 0 {
		text += ", for at least " + span(time.Duration(p.Seconds)*time.Second)
	}
	if p.Certainty == PossiblyPassing {
		text += " (possibly passing)"
	}
	return text + ": " + p.Cause
}

// span rounds a length of time down to what a person would say.
func span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= 2*day:
		return fmt.Sprintf("%d days", d/day)
	case d >= 2*time.Hour:
		return fmt.Sprintf("%d h", d/time.Hour)
	case d >= 2*time.Minute:
		return fmt.Sprintf("%d min", d/time.Minute)
	}
	return fmt.Sprintf("%d s", d/time.Second)
}
