package campaign

import (
	"cmp"
	"context"
	"slices"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/shrink"
	"github.com/swarmspec/swarmspec/spec"
)

// docket is all that is known of the violations of one rule.
//
// Two findings count as one fault if the features of one include those of the
// other. A faulty target may break a rule in most runs, and a long run has the
// features of several findings whatever its own fault. Shrinking them all would
// leave no time for anything else, and shrinking none would hide rare faults
// behind common ones. So the docket takes a known finding's features out of the
// run, one at a time: only if it fails without one of them is it news.
type docket struct {
	rule     spec.RuleID
	queue    []suspect
	findings []*finding
	// symptoms counts the sightings of each way of going wrong, and examined
	// those that were looked into.
	symptoms, examined map[string]int
	// wasted counts the runs made for this docket that brought nothing new.
	wasted int
	// loose are some of the suspects that were neither shrunk nor explained.
	loose []suspect
	// A busy docket is with a worker; a shelved one never will be.
	busy, shelved bool
}

// shortlist is how many suspects a docket keeps when it must choose.
const shortlist = 16

// suspect is a run that broke the docket's rule.
type suspect struct {
	run *outcome
	breach
	// number is the run's place in the campaign, and sighting its place among
	// the runs with its symptom.
	number, sighting int
}

type finding struct {
	report.Finding
	// evidence is a run of the scenario, until it is filed.
	evidence *outcome
	breach   breach
}

func (s suspect) scenario() scenario.Scenario {
	cut := s.run.scenario
	cut.Steps = cut.Steps[:s.steps]
	return cut
}

func (d *docket) add(s suspect) {
	const mostSymptoms = 256
	if len(d.symptoms) >= mostSymptoms && d.symptoms[s.symptom] == 0 {
		s.symptom = ""
	}
	d.symptoms[s.symptom]++
	s.sighting = d.symptoms[s.symptom]
	if !d.shelved || len(d.queue) == 0 {
		d.queue = append(d.queue, s)
	}
}

func (d *docket) ready() bool { return len(d.queue) > 0 && !d.busy && !d.shelved }

// forced is 1 for a run with an injected failure or concurrent clients, else 0.
// Those are costly to shrink, and their findings matter less.
func forced(features []string) int {
	if slices.Contains(features, scenario.FeatureCommitFail) || slices.Contains(features, scenario.FeatureClients) {
		return 1
	}
	return 0
}

// promising reports whether the docket could get its first unforced finding.
func (d *docket) promising() bool {
	return !slices.ContainsFunc(d.findings, func(f *finding) bool { return !f.Unfinished && forced(f.Features) == 0 }) &&
		slices.ContainsFunc(d.queue, func(s suspect) bool { return forced(s.features) == 0 })
}

func (d *docket) take() suspect {
	s := d.queue[0]
	d.queue[0] = suspect{}
	d.queue = d.queue[1:]
	return s
}

// triage is for a campaign that may not have the time for every suspect. It
// puts first those that no finding explains, then unforced ones, then symptoms
// that were examined least, then rare symptoms, then short runs. The last go.
func (d *docket) triage() {
	explained := func(s suspect) int {
		if d.explains(s.features) != nil {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(d.queue, func(a, b suspect) int {
		return cmp.Or(explained(a)-explained(b), forced(a.features)-forced(b.features), d.examined[a.symptom]-d.examined[b.symptom],
			d.symptoms[a.symptom]-d.symptoms[b.symptom], a.steps-b.steps)
	})
	if len(d.queue) > shortlist {
		for _, s := range d.queue[shortlist:] {
			d.putDown(s)
		}
		d.queue = slices.Delete(d.queue, shortlist, len(d.queue))
	}
}

// explains finds the finding that needs the most features, all among these.
func (d *docket) explains(features []string) (best *finding) {
	for _, f := range d.findings {
		if !f.Unfinished && includes(features, f.Features) && (best == nil || len(f.Features) > len(best.Features)) {
			best = f
		}
	}
	return best
}

func includes(all, some []string) bool {
	return !slices.ContainsFunc(some, func(s string) bool { return !slices.Contains(all, s) })
}

// deserves rations the runs that bring nothing new: they may grow only as a
// small share of the campaign. The share is larger for a suspect that no
// finding can explain, or whose symptom is still rare.
func (d *docket) deserves(s suspect) bool {
	switch {
	case len(d.findings) == 0, s.run.written:
		return true
	case d.explains(s.features) == nil:
		return d.wasted <= 300+s.number/4
	case s.sighting&(s.sighting-1) == 0: // the first, second, fourth...
		return d.wasted <= 150+s.number/10
	}
	return d.wasted <= s.number/50
}

// putDown counts a suspect that is not looked into, or proved to be no news.
func (d *docket) putDown(s suspect) {
	if f := d.explains(s.features); f != nil {
		f.Seen++
	} else if len(d.loose) < shortlist || s.run.written {
		d.loose = append(d.loose, s)
	}
}

// examine shrinks a suspect, unless it is no news. It changes nothing in the
// docket, and so needs no lock.
func (d *docket) examine(ctx context.Context, w *worker, s suspect) (*finding, error) {
	if s.expected {
		// With a step dropped, a correct target would miss the expectation too.
		return s.unshrunk(), nil
	}
	t := w.newTrial(ctx, s)
	defer t.end()
	start, news := d.isolate(s.scenario(), t.try)
	if !news {
		return nil, t.err
	}
	result := shrink.Shrink(t.ctx, start, t.try, t.options())
	evidence, b := t.evidence(&result)
	var f *finding
	switch {
	case evidence != nil:
		f = newFinding(evidence, b, s)
	case d.explains(s.features) == nil:
		f, result.Unfinished = s.unshrunk(), true
	default:
		return nil, t.err
	}
	f.Reproduced, f.Replays, f.Unfinished = result.Reproduced, result.Replays, result.Unfinished
	return f, t.err
}

// isolate looks for a part of the scenario that fails, and that no finding
// explains.
func (d *docket) isolate(s scenario.Scenario, try shrink.Try) (scenario.Scenario, bool) {
	s.Comment = ""
	s.Steps = slices.DeleteFunc(slices.Clone(s.Steps), isExpectation)
	for f := d.explains(s.Features()); f != nil; f = d.explains(s.Features()) {
		failsWithout := func(feature string) bool {
			candidate := shrink.Without(s, feature)
			if slices.Contains(candidate.Features(), feature) {
				return false
			}
			_, failed := try(candidate)
			if failed {
				s = candidate
			}
			return failed
		}
		if !slices.ContainsFunc(f.Features, failsWithout) {
			return s, false
		}
	}
	return s, true
}

// unshrunk reports the suspect as it is.
func (s suspect) unshrunk() *finding {
	f := newFinding(s.run, s.breach, s)
	f.Unfinished = !s.expected
	return f
}

// record notes what came of a suspect.
func (d *docket) record(s suspect, f *finding, runs int, files *cabinet) {
	if f == nil || !d.admit(f, files) {
		d.wasted += runs
		if f == nil {
			d.putDown(s)
		}
	}
}

// admit adds a finding in place of those that it explains, and reports whether
// that was worth the work.
func (d *docket) admit(f *finding, files *cabinet) bool {
	for _, old := range d.findings {
		if old.stands(f) && !f.improves(old) {
			old.Seen++
			return false
		}
	}
	d.findings = slices.DeleteFunc(d.findings, func(old *finding) bool {
		if !f.stands(old) {
			return false
		}
		f.Seen += old.Seen
		files.withdraw(old)
		return true
	})
	files.file(f)
	d.findings = append(d.findings, f)
	return !f.Unfinished
}

// stands reports whether f may stand for another finding. The features of one
// that is not fully shrunk say little, so a rule keeps only one of those.
func (f *finding) stands(other *finding) bool {
	if f.Unfinished {
		return other.Unfinished
	}
	return includes(other.Features, f.Features)
}

func (f *finding) improves(old *finding) bool { return f.stands(old) && f.Steps < old.Steps }
