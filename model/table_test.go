package model

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/swarmspec/swarmspec/spec"
)

// JudgedElsewhere has the rules of package linearizability and of the tester.
func JudgedElsewhere(id spec.RuleID) bool {
	return id == spec.RuleAPILinearizable || id == spec.RuleSystemDeclared
}

func TestTheCatalogueSaysWhenEachRuleIsJudged(t *testing.T) {
	moments := map[spec.RuleID][]spec.Moment{}
	for _, r := range rows {
		for _, id := range r.Rules {
			if !slices.Contains(moments[id], r.When) {
				moments[id] = append(moments[id], r.When)
			}
		}
	}
	for _, rule := range spec.Rules() {
		if !JudgedElsewhere(rule.ID) {
			assert.ElementsMatch(t, moments[rule.ID], rule.When, rule.ID)
			delete(moments, rule.ID)
		}
	}
	assert.Empty(t, moments, "rows of rules that the catalogue lacks")
}
