package model_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// clause is one statement of a rule, with a script that writes two histories:
// they part at [pick] or [history.errs], and only the first breaks the rule.
type clause struct {
	says   string
	script func(h *history)
}

// clauses holds, for each rule, the statements that are checked.
type clauses map[spec.RuleID][]clause

func allClauses() clauses {
	all := clauses{}
	for _, area := range []clauses{
		refusalClauses(), apiClauses, portClauses, addrClauses, slotClauses, taskClauses, updateClauses,
		assignClauses, placementClauses, jobClauses, mountClauses, systemClauses, snapshotClauses,
		declaring(containerClauses, spec.Containers, spec.NodeAddresses),
		declaring(offerClauses, spec.GenericResources, spec.Plugins),
		declaring(filterClauses, spec.Filters), declaring(managerClauses, spec.Managers),
		declaring(settingClauses, spec.ClusterSettings), declaring(statusClauses, spec.StatusMessages),
		declaring(ownValueClauses, spec.TaskSecrets),
		causeClauses, deadlineClauses, spreadClauses, paceClauses,
	} {
		for rule, list := range area {
			all[rule] = append(all[rule], list...)
		}
	}
	return all
}

// declaring has the system of each clause declare further abilities.
func declaring(area clauses, abilities ...spec.Ability) clauses {
	all := clauses{}
	for rule, list := range area {
		for _, c := range list {
			all[rule] = append(all[rule], clause{c.says, func(h *history) {
				h.can(abilities...)
				c.script(h)
			}})
		}
	}
	return all
}

// eachClause runs a subtest for every clause, in the catalogue's order.
func eachClause(t *testing.T, check func(*testing.T, spec.Rule, clause)) {
	t.Helper()
	all := allClauses()
	for _, rule := range spec.Rules() {
		for _, c := range all[rule.ID] {
			t.Run(string(rule.ID)+"/"+c.says, func(t *testing.T) { check(t, rule, c) })
		}
	}
}

// written runs a script, and settles so that no last commit goes unseen.
func written(hello spec.Hello, faulty bool, script func(*history)) *history {
	h := newHistory(hello)
	h.faulty = faulty
	script(h)
	h.glance()
	return h
}

// outcome is the model's word on a whole history.
type outcome struct {
	state      model.State
	violations []model.Violation
	// exercised and excused are from the fork on.
	exercised []spec.RuleID
	excused   []model.Excuse
}

func (h *history) judged() outcome {
	o := outcome{state: model.New()}
	for i, e := range h.events {
		var verdict model.Verdict
		o.state, verdict = model.Step(o.state, e)
		o.violations = append(o.violations, verdict.Violations...)
		if i >= h.fork {
			o.exercised = append(o.exercised, verdict.Exercised...)
			o.excused = append(o.excused, verdict.Excused...)
		}
	}
	return o
}

func (o outcome) broken() (rules []spec.RuleID) {
	for _, v := range o.violations {
		rules = append(rules, v.Rule)
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

// judgedBy has the rules that held, were broken or were excused.
func (o outcome) judgedBy() []spec.RuleID {
	rules := append(o.broken(), o.exercised...)
	for _, excuse := range o.excused {
		rules = append(rules, excuse.Rule)
	}
	return rules
}

func (o outcome) String() string {
	var b strings.Builder
	for _, v := range o.violations {
		fmt.Fprintf(&b, "%s: %s\n", v.Rule, v.Detail)
	}
	return b.String()
}

func TestAFaultBreaksItsRuleAndNoOther(t *testing.T) {
	eachClause(t, func(t *testing.T, rule spec.Rule, c clause) {
		h := written(complete(), true, c.script)
		require.NotZero(t, h.fork, "the script never parts from its near miss")
		got := h.judged()
		assert.Equal(t, slices.Sorted(slices.Values(append(h.echoes, rule.ID))), got.broken(), got.String())
		assert.NotContains(t, got.String(), "%!", "a detail is badly formatted")
	})
}

func TestANearMissIsJudgedByItsRuleAndBreaksNone(t *testing.T) {
	eachClause(t, func(t *testing.T, rule spec.Rule, c clause) {
		h := written(complete(), false, c.script)
		got := h.judged()
		assert.Empty(t, got.String())
		if !h.exempt {
			assert.Contains(t, got.judgedBy(), rule.ID)
		}
	})
}

func TestEveryRuleHasAFaultAndANearMissThatExercisesIt(t *testing.T) {
	all := allClauses()
	for _, rule := range spec.Rules() {
		if model.JudgedElsewhere(rule.ID) {
			continue
		}
		exercises := func(c clause) bool {
			return slices.Contains(written(complete(), false, c.script).judged().exercised, rule.ID)
		}
		assert.True(t, slices.ContainsFunc(all[rule.ID], exercises), rule.ID)
	}
}

func TestNoNearMissIsAccusedWithoutALog(t *testing.T) {
	eachClause(t, func(t *testing.T, _ spec.Rule, c clause) {
		assert.Empty(t, written(complete(), false, withoutLog(c.script)).judged().String())
	})
}

func TestARuleThatNeedsNoLogFiresWithoutOne(t *testing.T) {
	all := allClauses()
	for _, rule := range spec.Rules() {
		if slices.Contains(rule.Needs, spec.Log) || model.JudgedElsewhere(rule.ID) {
			continue
		}
		fires := func(c clause) bool {
			return slices.Contains(written(complete(), true, withoutLog(c.script)).judged().broken(), rule.ID)
		}
		assert.True(t, slices.ContainsFunc(all[rule.ID], fires), rule.ID)
	}
}

func withoutLog(script func(*history)) func(*history) {
	return func(h *history) {
		h.cannot(spec.Log)
		script(h)
	}
}

func TestARuleIsSilentOnASystemThatLacksWhatItNeeds(t *testing.T) {
	eachClause(t, func(t *testing.T, rule spec.Rule, c clause) {
		silent := func(lack any, undeclare func(*history)) {
			got := written(complete(), true, func(h *history) {
				undeclare(h)
				c.script(h)
			}).judged()
			assert.NotContains(t, got.judgedBy(), rule.ID, "without %s", lack)
		}
		areas, abilities := rule.Lacks(spec.Hello{})
		for _, area := range areas {
			silent(area, func(h *history) { h.lacks(area) })
		}
		for _, ability := range abilities {
			silent(ability, func(h *history) { h.cannot(ability) })
		}
	})
}

var systemClauses = clauses{
	spec.RuleSystemAlive: {
		{"the target does not crash", func(h *history) {
			req := h.call(newService("web"))
			if h.errs() {
				h.add(spec.Event{Crash: &spec.Crash{Reason: "exit status 2"}})
			} else {
				h.finish(req)
			}
		}},
	},
	spec.RuleSystemQuiet: {
		{"commits stop", func(h *history) {
			h.create("web")
			h.serve("web", "")
			h.serve("web", "")
			h.barrier(pick(h, spec.Restless, spec.Converged))
		}},
	},
}
