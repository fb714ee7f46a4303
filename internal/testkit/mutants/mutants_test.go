package main

import (
	"errors"
	"go/format"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/spec"
)

var repository = os.DirFS("../../..")

func TestEveryPatchStillApplies(t *testing.T) {
	for _, s := range []set{faults, variants, races} {
		patches, err := s.load(repository, nil)
		require.NoError(t, err)
		for _, p := range patches {
			for name, text := range p.files {
				_, err := format.Source([]byte(text))
				assert.NoError(t, err, "%s leaves %s unparsable", p.path, name)
			}
		}
	}
}

func TestEveryRuleHasAFault(t *testing.T) {
	patches, err := readPatches(repository, faults.dir, nil)
	require.NoError(t, err)
	for _, rule := range spec.Rules() {
		assert.True(t, slices.ContainsFunc(patches, func(p patch) bool { return p.rule.ID == rule.ID }), rule.ID)
	}
}

const source = "if a &&\n\tb {\n\tc(1)\n\tc(2)\n}\n"

func applied(text string) (string, error) {
	root := fstest.MapFS{"impl/x.go": {Data: []byte(source)}, "testdata/mutants/m.edit": {Data: []byte(text)}}
	patches, err := faults.load(root, []string{"m"})
	if err != nil {
		return "", err
	}
	return patches[0].files["impl/x.go"], nil
}

func TestEditsApplyInOrderHoweverTheFileWasSaved(t *testing.T) {
	const clean = "# why\nrule api.log\nfile impl/x.go\n- a && b\n+ d\n- c(1)\n\n- c(2)\n- }\n+ e()\n+ }\n"
	for _, text := range []string{
		clean,
		"\ufeff" + strings.ReplaceAll(clean, "\n", " \r\n"),
		strings.NewReplacer(" ", "\t", "rule", "RULE", "file", "File").Replace(clean),
	} {
		got, err := applied(text)
		require.NoError(t, err)
		assert.Equal(t, "if d {\n\t\n\te()\n}\n", got)
	}
}

func TestABadPatchIsRefusedWithItsPlace(t *testing.T) {
	const head = "rule api.log\nfile impl/x.go\n"
	for text, want := range map[string]string{
		head + "- gone":               "m.edit:3: the text stands 0 times",
		head + "- c(":                 "m.edit:3: the text stands 2 times",
		head + "+ c":                  "m.edit:3: a + line must follow",
		head + "rule api.names":       "m.edit:3: want one rule ID",
		head + "file impl/y.go\n- a":  "m.edit:4: open impl/y.go",
		head:                          "m.edit: there is no edit",
		"- a":                         "m.edit:1: a file line must come",
		"rule api.nope":               "m.edit:1: there is no rule",
		"area nope":                   "m.edit:1: there is no area",
		"file model/step.go\n- a":     "m.edit: \"model/step.go\" is not a file under impl/",
		"file impl/../model/step.go":  "is not a path inside",
		"file impl/x.go\n- c(1)\n+ d": "m.edit: a fault names a rule",
	} {
		_, err := applied(text)
		assert.ErrorContains(t, err, want)
	}
}

func scored(s set, whole bool, list ...trial) (lastLine string, ok bool) {
	var out strings.Builder
	ok = s.score(&out, slices.Values(list), whole)
	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	return lines[len(lines)-1], ok
}

func TestAFaultIsCaughtOnlyByItsRule(t *testing.T) {
	found := func(rule spec.RuleID, steps int) trial {
		return trial{
			patch:  patch{rule: spec.Rule{ID: "api.log"}},
			Report: report.Report{Findings: []report.Finding{{Rule: rule, Steps: steps}}},
		}
	}
	good, long := found("api.log", 7), found("api.log", 9)
	last, ok := scored(faults, true, good, found("api.names", 1), trial{err: errors.New("no build")})
	assert.Equal(t, "1 caught, 2 missed", last)
	assert.False(t, ok)

	_, ok = scored(faults, true, good, long)
	assert.True(t, ok, "a median of 8")
	_, ok = scored(faults, true, good, long, long)
	assert.False(t, ok, "a median of 9")
	_, ok = scored(faults, false, long)
	assert.True(t, ok, "one long finding, asked for by name")
}

func TestOnlyAPassWillDoForAVariant(t *testing.T) {
	with := func(v report.Verdict) trial { return trial{Report: report.Report{Verdict: v}} }
	last, ok := scored(variants, true, with(report.Pass), with(report.Fail), with(report.Inconclusive),
		trial{err: errors.New("no build")})
	assert.Equal(t, "1 passed, 3 failed", last)
	assert.False(t, ok)
}
