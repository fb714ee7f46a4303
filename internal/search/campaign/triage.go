package campaign

import (
	"cmp"
	"slices"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/search"
)

// triage holds the suspects and findings of one symptom, and decides which
// suspects are worth shrinking.
//
// One good finding is enough, and the later suspects are only counted. But a
// finding that a list accepts must not hide another fault with the same symptom,
// so it stands only for the runs that have its features. So does a crash, since
// all crashes look alike.
type triage struct {
	*search.Ledger
	symptom  search.Symptom
	queue    []search.Suspect
	findings []*search.Finding
	// first names the first run with the symptom.
	first string
	// taken counts the suspects that have left the queue, and trials those among
	// them that were looked into.
	taken, trials int
	// A busy triage is with a worker; an ignored one never will be.
	busy, ignored bool
}

// mostTrials is how many suspects may try to better a poor finding.
const mostTrials = 3

func (c *campaign) triage(symptom search.Symptom) *triage {
	for _, t := range c.triages {
		if t.symptom == symptom {
			return t
		}
	}
	t := &triage{Ledger: c.Ledger, symptom: symptom, ignored: c.StopAt != nil && !c.StopAt(symptom.Rule)}
	c.triages = append(c.triages, t)
	return t
}

func (t *triage) add(s search.Suspect) {
	t.first = cmp.Or(t.first, s.Run.Origin)
	if t.ignored {
		t.setAside(s)
	} else {
		t.queue = append(t.queue, s)
	}
}

// shortestFirst orders the suspects of random runs, which follow the written ones.
func (t *triage) shortestFirst() {
	if i := slices.IndexFunc(t.queue, func(s search.Suspect) bool { return !s.Run.Written }); i >= 0 {
		slices.SortStableFunc(t.queue[i:], func(a, b search.Suspect) int {
			return cmp.Or(trueFirst(!forced(a.Features), !forced(b.Features)), a.Steps-b.Steps)
		})
	}
}

func (t *triage) ready() bool { return len(t.queue) > 0 && !t.busy }

func (t *triage) take() search.Suspect {
	s := t.queue[0]
	t.queue[0] = search.Suspect{}
	t.queue = t.queue[1:]
	t.taken++
	return s
}

// byFeatures reports whether no finding stands for more than the runs with its features.
func (t *triage) byFeatures() bool { return t.Listing || t.symptom.Vague() }

// standing is the finding that stands for every run with the symptom, if any.
func (t *triage) standing() *search.Finding {
	i := slices.IndexFunc(t.findings, func(f *search.Finding) bool { return t.Excuse(f) == "" })
	if i < 0 || t.byFeatures() && !t.findings[i].Unfinished {
		return nil
	}
	return t.findings[i]
}

// explanation is the finding that a suspect is put down to if it is not shrunk.
func (t *triage) explanation(s search.Suspect) *search.Finding {
	if f := search.Explanation(t.findings, s.Features); f != nil {
		return f
	}
	return t.standing()
}

// worthATrial is asked of the suspect that was last taken.
func (t *triage) worthATrial(s search.Suspect) bool {
	if f := t.standing(); f != nil && !t.byFeatures() {
		poor := f.Unfinished || forced(f.Features) && !forced(s.Features)
		return poor && t.trials < mostTrials
	}
	if search.Explanation(t.findings, s.Features) == nil || s.Run.Written {
		return true
	}
	// It has the features of an accepted finding, and may yet have a fault of its
	// own. Trying the first, second, fourth and so on keeps the cost of a common
	// fault to the logarithm of its sightings.
	return t.taken&(t.taken-1) == 0
}

// accepted are the findings that stand only for the runs with their features.
func (t *triage) accepted() []*search.Finding {
	standing := t.standing()
	return slices.DeleteFunc(slices.Clone(t.findings), func(f *search.Finding) bool { return f == standing })
}

// setAside counts a suspect that is not shrunk. If no finding explains it, it is
// reported as it is.
func (t *triage) setAside(s search.Suspect) {
	if f := t.explanation(s); f != nil {
		f.Count(s)
	} else {
		t.admit(s.Unshrunk())
	}
}

// admit adds a finding, unless one that is no worse stands for it. It takes the
// place of those that it stands for.
func (t *triage) admit(f *search.Finding) {
	standing := t.standing()
	covers := func(a, b *search.Finding) bool {
		return a.Explains(b.Features) && !b.Unfinished || a.Unfinished && b.Unfinished
	}
	rivals := func(old *search.Finding) bool { return old == standing && !t.byFeatures() && t.Excuse(f) == "" }
	for _, old := range t.findings {
		if (rivals(old) || covers(old, f)) && !better(f, old) {
			old.Absorb(f)
			return
		}
	}
	t.findings = slices.DeleteFunc(t.findings, func(old *search.Finding) bool {
		if !rivals(old) && !covers(f, old) {
			return false
		}
		f.Absorb(old)
		t.Files.Withdraw(old)
		return true
	})
	t.Files.File(f)
	t.findings = append(t.findings, f)
}

// better reports whether a finding is of more use to a reader than another.
func better(f, other *search.Finding) bool {
	switch {
	case f.Unfinished != other.Unfinished:
		return other.Unfinished
	case forced(f.Features) != forced(other.Features):
		return forced(other.Features)
	}
	return len(f.Features) <= len(other.Features) && f.Steps < other.Steps
}

// forced reports whether a run has an injected failure or concurrent clients.
// Those are costly to shrink, and their findings matter less.
func forced(features []string) bool {
	return slices.Contains(features, scenario.FeatureCommitFail) || slices.Contains(features, scenario.FeatureClients)
}
