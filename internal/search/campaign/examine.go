package campaign

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/internal/search/known"
	"github.com/swarmspec/swarmspec/spec"
)

// mostUrgent is the triage to work on next, or nil if new runs come first.
func (c *campaign) mostUrgent() *triage {
	ready := slices.DeleteFunc(slices.Clone(c.triages), func(t *triage) bool { return !t.ready() || !c.hasTimeFor(t) })
	if len(ready) == 0 {
		return nil
	}
	// Each symptom gets one trial before any gets two. Among equals, the areas that
	// the runs aim at come first, and then the graver rules.
	return slices.MinFunc(ready, func(a, b *triage) int {
		return cmp.Or(
			a.trials-b.trials,
			trueFirst(c.aimsAt(a), c.aimsAt(b)),
			trueFirst(c.isMust(a), c.isMust(b)))
	})
}

// gathering is how many runs are counted before any random one is shrunk. Shrinking
// costs more than the runs do, and least if it starts from the shortest of them.
func (c *campaign) gathering() int {
	if c.Duration > 0 || c.StopAt != nil {
		return 0
	}
	return min(c.end, c.suite+search.DefaultRuns)
}

// hasTimeFor shares out a duration: the first suspect of a symptom is shrunk at
// once, and further ones only while new runs have had half of the time.
func (c *campaign) hasTimeFor(t *triage) bool {
	switch {
	case c.Duration == 0:
		return t.queue[0].Run.Written || c.counted >= c.gathering()
	case time.Since(c.deadline) > c.margin():
		return false
	}
	return t.trials == 0 && c.aimsAt(t) || c.examining <= c.running || !c.mayRun()
}

func (c *campaign) aimsAt(t *triage) bool {
	return len(c.Areas) == 0 || slices.Contains(c.Areas, t.symptom.Rule.Area())
}

func (c *campaign) isMust(t *triage) bool { return c.Report.Rule(t.symptom.Rule).Level == spec.Must }

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// needsShrinking reports whether the verdict depends on how far suspects are
// shrunk, since a list accepts only those that are.
func (c *campaign) needsShrinking() bool {
	return slices.ContainsFunc(c.Known, func(e known.Entry) bool { return e.Scenario == "" })
}

// mayStop reports whether a suspect that may end the campaign is being looked
// into. For a report that can be repeated, no later run counts until it is settled.
func (c *campaign) mayStop() bool {
	return c.StopAt != nil && c.Duration == 0 && slices.ContainsFunc(c.triages, func(t *triage) bool { return t.busy || t.ready() })
}

// examine looks into the next suspect of a triage.
func (c *campaign) examine(ctx context.Context, b *search.Build, t *triage) {
	s := t.take()
	if !t.worthATrial(s) {
		t.setAside(s)
		return
	}
	var f *search.Finding
	accepted := t.accepted()
	t.trials++
	t.busy = true
	c.unlocked(&c.examining, func() error {
		trial := search.NewTrial(ctx, s, b)
		defer trial.End()
		f = trial.Examine(accepted)
		return trial.Err
	})
	t.busy = false
	if f == nil {
		t.setAside(s)
		return
	}
	if c.StopAt != nil && c.Excuse(f) == "" {
		c.end, c.stopped = c.counted, true
		if c.Duration > 0 {
			c.abort(search.ErrFound)
		}
	}
	t.admit(f)
}

// enterFindings fills in the report, and says whether any finding fails it.
func (c *campaign) enterFindings() (failed bool) {
	var all []*search.Finding
	for _, t := range c.triages {
		for _, s := range t.queue {
			t.setAside(s)
		}
		if len(t.findings) == 1 {
			t.findings[0].Origin = t.first
		}
		all = append(all, t.findings...)
	}
	slices.SortStableFunc(all, func(a, b *search.Finding) int {
		return cmp.Or(trueFirst(!forced(a.Features), !forced(b.Features)), a.Steps-b.Steps, cmp.Compare(a.Name, b.Name))
	})
	for _, f := range all {
		f.Known = c.Excuse(f)
		c.Enter(f)
		failed = failed || c.Fails(f)
	}
	return failed
}
