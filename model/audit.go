package model

import (
	"cmp"
	"slices"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	"github.com/swarmspec/swarmspec/model/internal/rule"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// Input is something that a rule must see, and that one state may not show.
type Input string

// Values of [Input]. All objects of a kind are one too: see [KindInput].
const (
	// History is the calls and commits that led to a state. No state shows it.
	History Input = "history"
	// Settings are the cluster's pool and history limit.
	Settings Input = "settings"
	// NodeAttachments are the nodes' own addresses.
	NodeAttachments Input = "node attachments"
	// TaskEndpoints are the tasks' copies of their service's endpoint.
	TaskEndpoints Input = "task endpoints"
	// RequestedSubnets are those of a network that has yet to be allocated.
	RequestedSubnets Input = "requested subnets"
)

// KindInput is all objects of a kind, as in "tasks".
func KindInput(k spec.Kind) Input { return Input(k + "s") }

var inputs = []struct {
	Input
	evidence.Need
}{
	{History, evidence.Past},
	{KindInput(spec.KindService), evidence.Services},
	{KindInput(spec.KindNetwork), evidence.Networks},
	{KindInput(spec.KindTask), evidence.Tasks},
	{KindInput(spec.KindNode), evidence.Nodes},
	{KindInput(spec.KindSecret), evidence.Secrets},
	{KindInput(spec.KindConfig), evidence.Configs},
	{KindInput(spec.KindVolume), evidence.Volumes},
	{Settings, evidence.Settings},
	{NodeAttachments, evidence.NodeAttachments},
	{TaskEndpoints, evidence.TaskEndpoints},
	{RequestedSubnets, evidence.RequestedSubnets},
}

// Observation is a cluster at one moment, with nothing known of its past.
type Observation struct {
	// Hello says which areas and features to judge.
	Hello spec.Hello
	// Config is nil if the [Settings] are unknown.
	Config  *spec.ClusterConfig
	Objects []spec.Object
	// Unknown is what the objects do not show. A kind that is listed here is
	// unknown, where any other without objects is empty.
	Unknown []Input
	// AtRest vouches that the cluster has converged. Otherwise it may be in motion.
	AtRest bool
}

// Audit is what the rules say of one state.
type Audit struct {
	Findings  []Finding
	Exercised []spec.RuleID
	Excused   []Excuse
	// Unjudged lists the rules of the declared areas that could not be judged,
	// or only in part, in the order of the catalogue.
	Unjudged []Unjudged
	// State serves [Waiting] and [State.Cluster].
	State State
}

// Finding is a violation in one state.
type Finding struct {
	Violation
	// Certain is false if a correct cluster in motion may pass through it.
	Certain bool
}

// Unjudged is a rule, and what it lacks.
type Unjudged struct {
	Rule  spec.RuleID
	Lacks []Input
	// Partly says that the rest of the rule was judged.
	Partly bool
}

// Judge holds one state to the rules that need no past, with every memory
// unknown. It reports every violation, however many there are.
func Judge(o Observation) Audit {
	var hidden evidence.Need
	for _, in := range inputs {
		if slices.Contains(o.Unknown, in.Input) {
			hidden |= in.Need
		}
	}
	// Abilities say what a history shows; here the table says what a state must.
	o.Hello.Abilities = spec.Abilities()
	e, shown := evidence.OfState(o.Hello, o.Config, o.Objects, hidden)
	f, target := lifecycle.OfState(e, shown), rule.NewTarget(o.Hello)
	audit := Audit{State: State{&knowledge{Knowledge: f.Knowledge, target: target}}, Unjudged: unjudged(target, f.Hidden)}
	for _, moment := range []spec.Moment{spec.OnCommit, spec.OnConverged} {
		j := rule.NewAuditor(f, target, moment)
		new(memories).judge(&j)
		// What must hold after every commit holds in motion, too.
		for _, v := range j.Violations {
			audit.Findings = append(audit.Findings, Finding{v, o.AtRest || moment == spec.OnCommit})
		}
		for _, id := range j.Exercised {
			audit.Exercised = Including(audit.Exercised, id)
		}
		for _, excuse := range j.Excused {
			audit.Excused = Including(audit.Excused, excuse)
		}
	}
	return audit
}

func unjudged(target *rule.Target, hidden evidence.Need) (list []Unjudged) {
	for _, r := range spec.Rules() {
		if target.Skips(r.ID) {
			continue
		}
		u, lacks := Unjudged{Rule: r.ID}, evidence.Nothing
		for _, row := range rows {
			if slices.Contains(row.Rules, r.ID) {
				lacks |= row.Needs & hidden
				u.Partly = u.Partly || row.Needs&hidden == 0
			}
		}
		if !u.Partly {
			lacks = cmp.Or(lacks, evidence.Past) // A rule without rows is judged elsewhere, on histories.
		}
		for _, in := range inputs {
			if lacks&in.Need != 0 {
				u.Lacks = append(u.Lacks, in.Input)
			}
		}
		if len(u.Lacks) > 0 {
			list = append(list, u)
		}
	}
	return list
}
