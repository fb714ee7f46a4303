package gate

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/internal/testkit/meddle"
	"github.com/swarmspec/swarmspec/spec"
)

// removalAfterScaling is a fault in removing a service that exists, and that was scaled.
// With hidden, another fault refuses to scale the service named hidden.
func removalAfterScaling(hidden bool) search.Target {
	scaled := false
	return meddle.Refusing(func(req spec.Request) bool {
		switch req.Op {
		case spec.OpReset:
			scaled = false
		case spec.OpUpdate:
			if hidden && req.Service != nil && req.Service.Name == "hidden" {
				return true
			}
			scaled = true
		default:
		}
		return scaled && removesService(req)
	})
}

const (
	uncovering = "service create hidden\nservice scale hidden=2\nservice rm hidden\n"
	oldFault   = "service create web\nservice scale web=2\nservice rm web\n"
)

func TestAnOldFaultThatAFixUncoversIsNotNew(t *testing.T) {
	// The baseline shows the old fault only after the difference has been decided.
	opts := search.Options{Target: removalAfterScaling(false), Suite: meddle.Suite(t, uncovering, oldFault)}
	r := Check(t.Context(), against(removalAfterScaling(true), opts))
	assert.Equal(t, report.Pass, r.Verdict, meddle.Text(t, r))
	require.Len(t, r.Findings, 1)
	assert.Contains(t, r.Findings[0].Known, "The builds part at step 2 of 3, and the baseline does the same in s2")
	assert.Len(t, r.Baseline.Mended, 1)
}

func TestWhatAFixBringsIsNewIfTheBaselineNeverDoesTheLike(t *testing.T) {
	baseline := meddle.Refusing(func(req spec.Request) bool { return req.Op == spec.OpUpdate && req.Service != nil })
	opts := against(baseline, search.Options{Target: removalAfterScaling(false), Suite: meddle.Suite(t, uncovering)})
	assert.Equal(t, report.Fail, Check(t.Context(), opts).Verdict)

	// One file alone says too little about the baseline.
	r := Replay(t.Context(), opts, 1, nil)
	assert.Equal(t, report.Inconclusive, r.Verdict)
	assert.Contains(t, meddle.Text(t, r), "It cannot be told whether this is new")
}

func TestAFindingThatAPersonMustReadStandsForItsSymptom(t *testing.T) {
	g := newGate(Options{})
	f := &search.Finding{Symptom: search.Crashed, Finding: report.Finding{Undecided: "why"}}
	g.findings = []*search.Finding{f}
	g.traces[f] = trace{parting: 3, steps: 3, twin: "a; b"}
	assert.Same(t, f, g.standing(f.Symptom))

	// A witness would make this one old, and then it must have hidden nothing.
	g.traces[f] = trace{parting: 1, steps: 3, baselineErred: true}
	assert.Nil(t, g.standing(f.Symptom))
}

func TestABuildStraysOnlyByAnOffenceFromASharedState(t *testing.T) {
	baseline := course{commits: []string{"a", "b", "c"}}
	for _, c := range []struct {
		target course
		want   bool
	}{
		{course{commits: []string{"a", "b", "x"}, offence: 2}, true},
		{course{commits: []string{"a", "x", "y"}, offence: 2}, false},
		{course{commits: []string{"a", "b", "c"}, offence: 2}, false},
		{course{commits: []string{"a", "b", "x"}}, false},
	} {
		assert.Equal(t, c.want, c.target.straysFrom(baseline), "%+v", c.target)
	}
}

func TestTheSignsOfAnOldFault(t *testing.T) {
	const old, undecided, isNew = "old", "undecided", "new"
	for _, c := range []struct {
		trace         trace
		witness, want string
	}{
		{trace{parting: 1, steps: 3}, "run 1", isNew},
		{trace{parting: 1, steps: 3, twin: "a; b"}, "", old},
		{trace{parting: 3, steps: 3, twin: "a; b"}, "", undecided},
		{trace{parting: 3, steps: 3, twin: "a; b", baselineErred: true}, "", old},
		{trace{parting: 1, steps: 3, baselineErred: true}, "run 1", old},
		{trace{parting: 3, steps: 3, baselineErred: true}, "run 1", undecided},
		{trace{parting: 3, steps: 3, baselineErred: true, atClose: true}, "run 1", old},
		{trace{parting: 3, steps: 3, baselineErred: true, strayed: true}, "run 1", isNew},
		{trace{parting: 3, steps: 3, likelier: 2}, "run 1", old},
		{trace{parting: 3, steps: 3, likelier: 5}, "run 1", isNew},
		{trace{parting: 1, steps: 3, likelier: 5}, "run 1", old},
		{trace{parting: 1, steps: 3, likelier: 20}, "run 1", isNew},
		{trace{parting: 3, steps: 3, atClose: true}, "run 1", isNew},
		{trace{parting: 1, steps: 3, baselineErred: true}, "", isNew},
		{trace{parting: 1, steps: 3, baselineErred: true, baselineDied: true}, "", undecided},
	} {
		got := isNew
		if why, whyNot := c.trace.judge(c.witness, true); why != "" {
			got = old
		} else if whyNot != "" {
			got = undecided
		}
		assert.Equal(t, c.want, got, "%+v", c)
	}
}

func TestOneFindingIsAcceptedByItsName(t *testing.T) {
	opts := against(meddle.Refusing(), search.Options{Target: meddle.Refusing(removesService, rollsBack), Suite: meddle.Suite(t, removal, rollback)})
	r := Check(t.Context(), opts)
	require.Len(t, r.Findings, 2)
	first, second := r.Findings[0].Name, r.Findings[1].Name
	assert.Contains(t, meddle.Text(t, r), "--accept "+first)

	opts.Accept = []string{first}
	assert.Equal(t, report.Fail, Check(t.Context(), opts).Verdict)

	opts.Accept = []string{first, second, "ports.unique/other"}
	for _, r := range []*report.Report{Check(t.Context(), opts), Replay(t.Context(), opts, 1, nil)} {
		assert.Equal(t, report.Pass, r.Verdict, meddle.Text(t, r))
		assert.Contains(t, r.Notes, "ports.unique/other was to be accepted, and no finding has that name")
	}
}
