package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/spec"
)

// A change that mends one fault can uncover another. Say that the scheduler loses
// a task, and the change mends that. The task now lives on, and meets an old fault
// of scale-down, which the baseline is spared in these steps. Three signs tell this
// from a new fault: the baseline went wrong first, the builds had parted before the
// step that goes wrong on the target, and the baseline does the same in other steps.

// trace is what both builds do in a finding's scenario.
type trace struct {
	// parting is the first step after which their clusters differ, from 1, of steps.
	parting, steps int
	// atClose says that they had parted, and that the target went wrong only after
	// the last step, as the cluster converged.
	atClose bool
	// baselineErred says that by then the baseline has a violation which the target
	// has not, and baselineDied that this is a crash or a hang.
	baselineErred, baselineDied bool
	// strayed says that the builds agree up to the very commit with which the target
	// goes wrong. Whatever the baseline does after that has hidden nothing.
	strayed bool
	// likelier is how many times as often the target has the violation, if the
	// baseline has it in these very steps too. Otherwise it is 0.
	likelier float64
	// twin has one step or flag less, and both builds have the symptom in it.
	twin string
}

// Any change shifts the odds of a race that is there already. Up to slightlyLikelier
// that says nothing, and up to farLikelier the steps count as their own twin.
const slightlyLikelier, farLikelier = 3, 10

func (d *difference) trace(rates report.Comparison) (t trace) {
	if ours, theirs := rates.Target, rates.Baseline; theirs.Broke > 0 {
		t.likelier = float64(ours.Broke*theirs.Runs) / float64(ours.Runs*theirs.Broke)
	}
	s := d.steps()
	ours, theirs := d.follow(d.target, s), d.follow(d.baseline, s)
	// The baseline may have the violation too, now and then. Such a run shows no difference.
	for n := 1; n < manyTries; n++ {
		if _, same := theirs.Match(d.Latest); !same {
			break
		}
		theirs = d.follow(d.baseline, search.Rescheduled(s, n))
	}
	erredEarlier := false
	for _, v := range ours.Unmatched(theirs.Violations) {
		if v.Steps <= d.Latest.Steps && v.Symptom != d.Symptom {
			t.baselineErred = true
			erredEarlier = erredEarlier || v.Steps < d.Latest.Steps
			t.baselineDied = t.baselineDied || v.Rule == spec.RuleSystemAlive
		}
	}
	alike := 0
	for alike < min(len(ours.steps), len(theirs.steps)) && ours.steps[alike] == theirs.steps[alike] {
		alike++
	}
	t.parting, t.steps = min(alike+1, len(s.Steps)), len(s.Steps)
	t.atClose = alike < t.steps && d.Latest.Late && !s.Steps[t.steps-1].Verb.Alone()
	t.strayed = t.parting == t.steps && !erredEarlier && !t.baselineDied && ours.straysFrom(theirs)
	if !d.Expected && !theirs.Has(d.Symptom) {
		t.twin = d.twin(s)
	}
	return t
}

// judge gives the reason why the finding is old, or why that cannot be told. With
// neither, it is new. witness names a run in which the baseline had its symptom, if
// there was one, and searched says that no further run will be made.
func (t trace) judge(witness string, searched bool) (old, undecided string) {
	early := t.parting < t.steps
	uncovered := fmt.Sprintf("An old fault that the change uncovers. "+
		"The builds part at step %d of %d, and the baseline does the same in ", t.parting, t.steps)
	shared := t.likelier > 0 && t.likelier < farLikelier
	switch {
	case shared && (t.likelier < slightlyLikelier || early || t.baselineErred):
		return "An old race. The baseline does the same in these very steps, though less often.", ""
	case t.twin != "" && (early || t.baselineErred):
		return uncovered + "these steps: " + t.twin, ""
	case t.twin != "":
		return "", "the builds part only at the last step, yet the baseline does the same in these steps: " + t.twin
	case !t.baselineErred, t.strayed:
		return "", ""
	case witness != "" && (early || t.atClose):
		return uncovered + witness + ".", ""
	case witness != "":
		return "", "the baseline goes wrong in another way at the same step, and does the same in " + witness
	case t.baselineDied:
		return "", "the baseline does not live through these steps"
	case !searched:
		return "", "the baseline goes wrong in another way in these steps, which may hide the same fault"
	}
	return "", ""
}

// staysUndecided says that no further run could show the finding to be old.
func (t trace) staysUndecided() bool {
	old, _ := t.judge("some run", true)
	return old == ""
}

// twin is a scenario with one step or flag less in which both builds have the
// symptom, on one line. It is empty if there is none.
func (d *difference) twin(s scenario.Scenario) string {
	var candidates []scenario.Scenario
	for i, step := range s.Steps {
		with := func(steps ...scenario.Step) scenario.Scenario {
			candidate := s
			candidate.Steps = slices.Concat(s.Steps[:i], steps, s.Steps[i+1:])
			return candidate
		}
		candidates = append(candidates, with())
		for _, simpler := range step.Simpler() {
			candidates = append(candidates, with(simpler))
		}
	}
	has := func(b *search.Build, s scenario.Scenario) bool { return d.Play(b, s, search.Watch{}).Has(d.Symptom) }
	for _, candidate := range candidates[:min(len(candidates), d.Limits().Budget)] {
		// A second schedule keeps a rare old race from passing for a twin.
		if has(d.baseline, candidate) && has(d.baseline, search.Rescheduled(candidate, 1)) && has(d.target, candidate) {
			return strings.ReplaceAll(strings.TrimSpace(candidate.String()), "\n", "; ")
		}
	}
	return ""
}
