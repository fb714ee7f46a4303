package search

import (
	"context"
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/search/shrink"
)

const (
	// impatience is how much sooner a hang is called while one is looked into,
	// where every success costs a timeout.
	impatience = 25
	// replays is how often a finding is run to see how well it reproduces.
	replays = 10
)

// Trial looks into one suspect, by running variations of it.
type Trial struct {
	Suspect
	// Evidence is the latest run that had the symptom, and Latest its violation.
	Evidence *Outcome
	Latest   Violation
	// Err is why a build could be driven no further.
	Err error

	ctx  context.Context
	stop context.CancelFunc
	// builds has the one that had the violation, and then any that it is compared with.
	builds []*Build
	// misses counts the runs of each scenario that did not have the symptom. Each
	// miss moves it on to another schedule.
	misses map[string]int
}

// NewTrial takes the build that had the violation, and then any that it is to be
// compared with. They are the trial's until it ends.
func NewTrial(ctx context.Context, s Suspect, builds ...*Build) *Trial {
	t := &Trial{Suspect: s, Latest: s.Violation, builds: builds, misses: map[string]int{}}
	t.ctx, t.stop = context.WithCancel(ctx)
	if s.Symptom == Hung {
		t.restart(impatience)
	}
	return t
}

// End gives the builds back.
func (t *Trial) End() {
	t.stop()
	if t.Symptom == Hung {
		t.restart(1)
	}
}

// Over reports whether time has run out, or a build has failed.
func (t *Trial) Over() bool { return t.ctx.Err() != nil }

// Renew gives the builds new instances, which earlier runs cannot have marked.
func (t *Trial) Renew() {
	if t.Symptom == Hung {
		t.restart(impatience)
	} else {
		t.restart(1)
	}
}

// restart gives the builds new instances, with a fraction of their timeout.
func (t *Trial) restart(fraction time.Duration) {
	for _, b := range t.builds {
		b.restart(b.opts.Timeout / fraction)
	}
}

// Play makes one run. Once the trial is over, no run breaks any rule.
func (t *Trial) Play(b *Build, s scenario.Scenario, how Watch) *Outcome {
	if t.Over() {
		return &Outcome{}
	}
	out, err := b.Play(t.ctx, s, how)
	if out == nil || err != nil || t.Over() {
		t.Err = err
		t.stop()
		return &Outcome{}
	}
	return out
}

// Briefly leaves out the converge and probes that close a run, which cost more
// than a few steps do, unless the violation needed them. With no build to compare,
// it also ends a run that has shown the violation.
func (t *Trial) Briefly(s scenario.Scenario) Watch {
	return Watch{unprobed: !t.Latest.probed, Enough: func(p run.Progress) bool {
		shown := slices.ContainsFunc(p.Violations, func(v run.Violation) bool { return symptomOf(v, false) == t.Symptom })
		return shown && len(t.builds) == 1 || !t.Latest.Late && p.Index == len(s.Steps)-1 && !p.Step.Race
	}}
}

// Attempt runs a scenario on the suspect's build, and returns the violations that
// have its symptom.
func (t *Trial) Attempt(s scenario.Scenario) (*Outcome, []Violation) {
	text := s.String()
	out := t.Play(t.builds[0], Rescheduled(s, t.misses[text]), t.Briefly(s))
	alike := slices.DeleteFunc(slices.Clone(out.Violations), func(v Violation) bool { return v.Symptom != t.Symptom })
	if len(alike) == 0 {
		t.misses[text]++
	}
	return out, alike
}

// Shows is a [shrink.Try] that succeeds if the suspect's build has its symptom.
func (t *Trial) Shows(s scenario.Scenario) (steps int, failed bool) { return t.Keep(t.Attempt(s)) }

// Keep makes a run the evidence if it has any of the violations, and answers as
// a [shrink.Try] does.
func (t *Trial) Keep(out *Outcome, violations []Violation) (steps int, failed bool) {
	if len(violations) == 0 {
		return 0, false
	}
	t.Evidence, t.Latest = out, violations[0]
	return t.Latest.Steps, true
}

// Limits bound the shrinking of a suspect. Most take under a hundred runs, so
// the budgets matter only where a run is dear or a fault is elusive.
func (t *Trial) Limits() shrink.Options {
	switch {
	case t.builds[0].Hello.Live != nil:
		// A run takes real time.
		return shrink.Options{Budget: 25, Replays: 2}
	case t.Symptom == Hung:
		return shrink.Options{Budget: 150, Replays: 3}
	case len(t.builds[0].opts.Known) > 0 || t.builds[0].opts.Listing:
		// A list accepts only what is fully shrunk.
		return shrink.Options{Budget: 800, Replays: replays}
	}
	return shrink.Options{Budget: 250, Replays: replays}
}

// Examine shrinks the suspect. It returns nil if one of the findings explains it.
func (t *Trial) Examine(findings []*Finding) *Finding {
	if t.Expected {
		// With a step dropped, a correct target would miss the expectation too.
		return t.Unshrunk()
	}
	if t.Run.Written && t.builds[0].Hello.Live != nil {
		// It is short already, and each step less would take minutes.
		return t.Unshrunk()
	}
	start, unexplained := Isolate(t.Scenario(), t.Shows, findings)
	if !unexplained {
		return nil
	}
	result := shrink.Shrink(t.ctx, start, t.Shows, t.Limits())
	if t.Evidence != nil && t.ReallyHangs() {
		return t.Finding(result)
	}
	if Explanation(findings, t.Features) != nil {
		return nil
	}
	f := t.Unshrunk()
	f.Replays = result.Replays
	return f
}

// ReallyHangs is false for a hang whose evidence is merely slow.
func (t *Trial) ReallyHangs() bool {
	if t.Symptom != Hung || t.Over() {
		return true
	}
	t.restart(4)
	defer t.restart(impatience)
	for range 5 {
		if t.Play(t.builds[0], t.Evidence.UpTo(t.Latest), Watch{}).Has(Hung) {
			return true
		}
	}
	return t.Over()
}

// Finding reports the evidence. Its scenario has the schedule that showed the
// violation, and is replayed with it unless it is known to show it every time.
// One replay is always made, to get the target's log lines.
func (t *Trial) Finding(shrunk shrink.Result) *Finding {
	s := t.Evidence.UpTo(t.Latest)
	times, reproduced, made := t.Limits().Replays, 0, 0
	if shrunk.Reproduced == shrunk.Replays && shrunk.Replays >= times {
		reproduced, made = times-1, times-1
	}
	for logged := false; made < times; made++ {
		how := t.Briefly(s)
		how.logs = !logged
		out := t.Play(t.builds[0], s, how)
		if t.Over() {
			break
		}
		v, ok := out.Match(t.Latest)
		if ok && !logged {
			t.Evidence, t.Latest, logged = out, v, true
		}
		if ok {
			reproduced++
		}
	}
	f := t.shownBy(t.Evidence, t.Latest)
	f.Reproduced, f.Replays, f.Unfinished = reproduced, made, shrunk.Unfinished
	return f
}

// Isolate looks for a part of the scenario that fails, and that none of the
// findings explains. A long run has the features of many findings whatever its
// own fault, so it takes them out of the run, one at a time.
func Isolate(s scenario.Scenario, try shrink.Try, findings []*Finding) (scenario.Scenario, bool) {
	s = s.WithoutExpectations()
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
	for {
		f := Explanation(findings, s.Features())
		if f == nil {
			return s, true
		}
		if !slices.ContainsFunc(f.Features, failsWithout) {
			return s, false
		}
	}
}
