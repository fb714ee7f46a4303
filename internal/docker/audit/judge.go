package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// violation is one that the model found.
type violation struct {
	model.Violation
	// atRestOnly says that a correct swarm in motion may pass through it.
	atRestOnly bool
}

func (v violation) offender() spec.Ref {
	if len(v.Objects) == 0 {
		return spec.Ref{}
	}
	return v.Objects[0]
}

// judge has the model judge the swarm.
func (c *cluster) judge() {
	c.askModel()
	if why := c.whyTasksSeemLeftOut(); why != "" {
		c.gaps[spec.KindTask] = why
		c.askModel()
	}
	c.findActivity()
	for _, w := range model.Waiting(c.state) {
		if w.Kind == model.RestartsSpent {
			c.spent[spec.TaskID(w.Object.ID)] = true
		} else {
			c.explained[w.Object] = w.Cause
		}
	}
}

func (c *cluster) askModel() {
	unknown := []model.Input{model.NodeAttachments, model.TaskEndpoints, model.RequestedSubnets}
	for kind := range c.gaps {
		unknown = append(unknown, model.KindInput(kind))
	}
	verdict := model.Judge(model.Observation{Hello: swarmKit, Config: c.dump.Config(), Objects: c.objects, Unknown: unknown})
	c.state, c.Cluster, c.unjudged, c.violations = verdict.State, verdict.State.Cluster(), verdict.Unjudged, nil
	for _, f := range verdict.Findings {
		v := violation{f.Violation, !f.Certain}
		// The task of a standalone container is no service's, and only holds addresses.
		if t := c.taskAt(v.offender()); t == nil || t.Service != "" || v.Rule == spec.RuleAddrUnique {
			c.violations = append(c.violations, v)
		}
	}
}

// countRules are those that a service breaks if its tasks are left out.
var countRules = []spec.RuleID{spec.RuleSlotsCount, spec.RuleSlotsGlobal, spec.RulePlacementGlobal, spec.RuleJobsProgress}

// whyTasksSeemLeftOut looks for the marks of a list that a person has made, of
// the tasks of one service or of one node.
func (c *cluster) whyTasksSeemLeftOut() string {
	if c.dump.Unfiltered || !c.knows(spec.KindTask) {
		return ""
	}
	nodes := map[string]bool{}
	for _, t := range c.tasks {
		nodes[t.NodeID] = true
	}
	for _, v := range c.violations {
		service := c.serviceAt(v.offender())
		switch {
		case !slices.Contains(countRules, v.Rule):
		case len(slices.Collect(c.TasksOf(service))) == 0:
			return fmt.Sprintf("service %s has none among them", c.Name(serviceRef(service)))
		case len(nodes) == 1 && len(c.dump.Nodes) > 1:
			return "all are on one node"
		}
	}
	return ""
}

// NotJudged is the rules that lack the same input.
type NotJudged struct {
	Lacks string        `json:"lacks"`
	Rules []spec.RuleID `json:"rules"`
}

// wording says where an input that is no kind of object could come from.
var wording = map[model.Input]string{
	model.History:          "a history of calls and commits",
	model.Settings:         "the settings in /info",
	model.NodeAttachments:  "what Docker's API hides",
	model.TaskEndpoints:    "what Docker's API hides",
	model.RequestedSubnets: "what Docker's API hides",
}

// notJudged leaves out a rule that lacks only what no audit has, if the rest of
// it was judged.
func (c *cluster) notJudged(rooms []Room) []NotJudged {
	lacks := map[spec.RuleID]string{}
	for _, u := range c.unjudged {
		var kinds []string
		for _, input := range u.Lacks {
			if wording[input] == "" {
				kinds = append(kinds, string(input))
			}
		}
		switch always := wording[u.Lacks[0]]; {
		case !u.Partly && u.Lacks[0] == model.History, !u.Partly && kinds == nil:
			lacks[u.Rule] = always
		default:
			lacks[u.Rule] = strings.Join(kinds, ", ")
		}
	}
	if slices.ContainsFunc(rooms, func(r Room) bool { return r.Counted && !r.Partial }) {
		delete(lacks, spec.RuleAddrNoLeak) // The engine's count stands in for a probe.
	}
	list := []NotJudged{}
	for _, rule := range spec.Rules() {
		missing := lacks[rule.ID]
		if i := slices.IndexFunc(list, func(n NotJudged) bool { return n.Lacks == missing }); i >= 0 {
			list[i].Rules = append(list[i].Rules, rule.ID)
		} else if missing != "" {
			list = append(list, NotJudged{missing, []spec.RuleID{rule.ID}})
		}
	}
	slices.SortStableFunc(list, func(a, b NotJudged) int { return cmp.Compare(len(a.Rules), len(b.Rules)) })
	return list
}
