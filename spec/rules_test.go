package spec_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/testkit/golden"
	"github.com/swarmspec/swarmspec/spec"
)

func TestEveryRuleIsFoundByItsID(t *testing.T) {
	for _, rule := range spec.Rules() {
		found, ok := spec.LookupRule(rule.ID)
		require.True(t, ok, rule.ID)
		assert.Equal(t, rule, found)
	}
	_, ok := spec.LookupRule("ports")
	assert.False(t, ok)
}

func TestEveryRuleSaysWhoPromisesIt(t *testing.T) {
	for _, rule := range spec.Rules() {
		assert.Regexp(t, `^(Docker's docs|SwarmKit's |Only SwarmKit's behaviour|Nobody promises it|The protocol of swarmspec)`, rule.Source, rule.ID)
		assert.False(t, rule.Level == spec.Must && strings.HasPrefix(rule.Source, "Nobody"), "%s is a must", rule.ID)
		if rule.Level == spec.Must && strings.HasPrefix(rule.Source, "Only") {
			assert.Contains(t, rule.Source, "plainly needed", "%s is a must that no page promises", rule.ID)
		}
	}
}

func TestARuleLacksWhatTheSystemDoesNotDeclare(t *testing.T) {
	rule, _ := spec.LookupRule(spec.RuleAddrTasks)

	areas, abilities := rule.Lacks(spec.Hello{Areas: []spec.Area{spec.AreaAddr}})
	assert.Equal(t, []spec.Area{spec.AreaSlots}, areas)
	assert.Equal(t, []spec.Ability{spec.Log}, abilities)

	areas, abilities = rule.Lacks(spec.Hello{Areas: []spec.Area{spec.AreaAddr, spec.AreaSlots}, Abilities: []spec.Ability{spec.Log}})
	assert.Empty(t, areas)
	assert.Empty(t, abilities)
}

func TestTheRulesPageIsCurrent(t *testing.T) {
	const (
		page   = "../docs/rules.md"
		marker = "<!-- The rest is generated: go test ./spec -update -->\n"
	)
	stored, err := os.ReadFile(page)
	require.NoError(t, err)
	prose, _, found := strings.Cut(strings.ReplaceAll(string(stored), "\r\n", "\n"), marker)
	require.True(t, found, "the page has lost its marker")

	var catalogue strings.Builder
	var area spec.Area
	for _, rule := range spec.Rules() {
		if rule.ID.Area() != area {
			area = rule.ID.Area()
			fmt.Fprintf(&catalogue, "\n## %s\n", area)
		}
		fmt.Fprintf(&catalogue, "\n### `%s` (%s)\n\n%s\n\n", rule.ID, rule.Level, rule.Text)
		for _, remark := range remarksOn(rule) {
			fmt.Fprintf(&catalogue, "- %s\n", remark)
		}
	}
	golden.Check(t, page, prose+marker+catalogue.String())
}

// remarksOn lists what the page says of a rule beside its promise.
func remarksOn(rule spec.Rule) []string {
	var remarks []string
	if rule.Open != "" {
		remarks = append(remarks, "**Left open:** "+rule.Open)
	}
	for _, e := range rule.Exemptions {
		remarks = append(remarks, fmt.Sprintf("**Excused as `%s`:** %s", e.Reason, e.Text))
	}
	judged := "**Judged on:** " + strings.Join(plain(rule.When), ", ") + "."
	needs := slices.Concat(plain(rule.NeedsAreas), plain(rule.Needs), plain(rule.NeedsFeatures))
	if len(needs) > 0 {
		judged += " The target must have `" + strings.Join(needs, "`, `") + "`."
	}
	if rule.Basic {
		judged += " It applies even if the target does not declare this area."
	}
	remarks = append(remarks, judged)
	if rule.Source != "" {
		remarks = append(remarks, "**Source:** "+rule.Source)
	}
	return remarks
}

func plain[S ~string](list []S) []string {
	parts := make([]string, len(list))
	for i, s := range list {
		parts[i] = string(s)
	}
	return parts
}
