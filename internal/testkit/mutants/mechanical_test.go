package main

import (
	"errors"
	"go/format"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/testkit/mutants/mutation"
	"github.com/swarmspec/swarmspec/spec"
)

func TestEachMutantGetsASwitch(t *testing.T) {
	mutants, files, err := instrument(fstest.MapFS{"impl/x.go": {Data: []byte(`package x
func f(a int, ok bool) int {
	const c = 2 + 1
	b := a
	if ok && a-1 <= b {
		return c
	}
	b++
	b++
	return b
}
`)}})
	require.NoError(t, err)
	var names []string
	for _, m := range mutants {
		names = append(names, strings.TrimPrefix(m.name, "impl/x.go f: "))
	}
	assert.Equal(t, []string{
		"negate ok", "negate a-1 <= b", "shift a-1 <= b", "raise a-1", "drop return c", "drop b++", "drop b++ (2)",
	}, names)
	assert.Contains(t, files["impl/x.go"],
		"if mutation.Negate(1, ok) && mutation.Negate(2, mutation.Compare(3, mutation.Raise(4, a-1) ,  b, 1) <= 0) {")
	assert.Contains(t, files["impl/x.go"], "if !mutation.On(7) { b++ }\n\treturn b\n")
}

func TestTheImplementationCanBeInstrumented(t *testing.T) {
	_, files, err := instrument(repository)
	require.NoError(t, err)
	for name, text := range files {
		_, err := format.Source([]byte(text))
		assert.NoError(t, err, name)
	}
	_, err = readLabels(repository)
	assert.NoError(t, err)
}

func TestASurvivorCountsAgainstTheJudgeUnlessItsLabelExcusesIt(t *testing.T) {
	broke := func(rule spec.RuleID) attempt {
		return attempt{trial: trial{Report: report.Report{Findings: []report.Finding{{Rule: rule}}}}}
	}
	passed := func(name, stderr string) attempt {
		return attempt{mutant{name: name}, trial{Report: report.Report{Verdict: report.Pass}, stderr: stderr}}
	}
	var out strings.Builder
	ok := scoreMechanical(&out, slices.Values([]attempt{
		broke(spec.RuleAPILog), broke(spec.RuleSystemAlive), {trial: trial{err: errors.New("died"), stderr: mutation.Reached}},
		passed("same", mutation.Reached), passed("legal", mutation.Reached),
		passed("new", mutation.Reached), passed("new", ""), passed("hole",
			mutation.Reached), {trial: trial{err: errors.New("no start")}},
	}), map[string]fate{"same": equivalent, "legal": allowed, "hole": noRule})
	assert.False(t, ok)
	assert.Contains(t, out.String(), `
   1 caught
   2 broke down
   1 equivalent
   1 allowed
   1 not reached
   1 no rule
   2 unlabelled
3 of 7 faults caught`)
}
