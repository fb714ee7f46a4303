// Package campaign runs many scenarios on one target and boils what goes wrong
// down to a few findings.
//
// Each violation is a suspect, and waits in the triage of its symptom. A faulty
// target may break a rule in most runs, so the triage has only one suspect of
// each symptom shrunk, and counts the others (triage.go).
//
// Workers make runs in any order, but outcomes are counted in the order of the
// runs, and each symptom's suspects are looked into one at a time, in an order that
// depends on nothing else.
// So a target that repeats itself gets the same report whatever the number of
// workers. A campaign with a duration cannot promise that, and may not have the
// time to shrink everything (examine.go).
package campaign

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/scenario/sweep"
	"github.com/swarmspec/swarmspec/internal/search"
)

// lead is how far workers may get ahead of a slow run.
const lead = 2048

type campaign struct {
	*search.Ledger
	suite    int // how many of the runs are written scenarios
	small    []sweep.Case
	deadline time.Time // when runs stop being handed out, if ever
	abort    context.CancelCauseFunc

	mu      sync.Mutex
	changed sync.Cond
	// Runs before counted are in the report. Those from there to next are being
	// made, or wait in early for their turn. None is made from end on.
	counted, next, end int
	early              map[int]*search.Outcome
	done               search.Work
	triages            []*triage
	busy               int
	stopped            bool
	// running and examining add up the workers' time.
	running, examining time.Duration
}

// Check runs a campaign until it is complete or ctx is done. A target that
// cannot be driven makes the report inconclusive; what was found is kept.
func Check(ctx context.Context, opts search.Options) *report.Report {
	c := &campaign{Ledger: search.NewLedger(opts), early: map[int]*search.Outcome{}}
	c.changed.L = &c.mu
	ctx, c.abort = context.WithCancelCause(ctx)
	defer c.abort(nil)

	first := c.NewBuild(c.Target)
	if err := c.prepare(ctx, first); err != nil {
		c.abort(err)
	}
	if c.Duration > 0 {
		c.deadline = time.Now().Add(c.Duration)
		defer time.AfterFunc(c.Duration+c.margin(), func() { c.abort(search.ErrTimeUp) }).Stop()
	}
	var workers sync.WaitGroup
	closed := make([]error, max(1, c.Workers))
	for i := range closed {
		b := first
		if i > 0 {
			b = c.NewBuild(c.Target)
		}
		workers.Go(func() {
			c.work(ctx, b)
			closed[i] = b.Close()
		})
	}
	workers.Wait()
	c.Doubt(cmp.Or(closed...))
	return c.conclude(context.Cause(ctx))
}

// prepare starts one instance alone, so that a broken target fails once.
func (c *campaign) prepare(ctx context.Context, b *search.Build) error {
	err := c.Meet(ctx, b)
	if err == nil {
		err = c.Feasible()
	}
	if err == nil && c.Sweep {
		c.small, err = c.SmallCases(ctx, b)
	}
	c.suite = c.Shard.Share(len(c.Suite))
	c.end = c.suite + len(c.small) + c.Shard.Share(c.Runs)
	return err
}

// margin is how long after the deadline suspects are still taken up.
func (c *campaign) margin() time.Duration {
	if c.needsShrinking() {
		return time.Minute
	}
	return min(max(c.Duration/20, time.Second/4), 3*time.Second)
}

// work takes jobs until there are none. It holds the lock between them.
func (c *campaign) work(ctx context.Context, b *search.Build) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.changed.Broadcast()
	for ctx.Err() == nil {
		switch t := c.mostUrgent(); {
		case t != nil:
			c.examine(ctx, b, t)
		case c.mayRun():
			c.run(ctx, b)
		case c.busy > 0:
			c.changed.Wait()
			continue
		default:
			return
		}
		for c.early[c.counted] != nil && c.counted < c.end && !c.mayStop() {
			c.count(c.counted)
			c.counted++
			if c.counted == c.gathering() {
				for _, t := range c.triages {
					t.shortestFirst()
				}
			}
		}
		c.tell()
		c.changed.Broadcast()
	}
}

func (c *campaign) unlocked(account *time.Duration, job func() error) {
	c.busy++
	c.mu.Unlock()
	start := time.Now()
	if err := job(); err != nil {
		c.abort(err)
	}
	c.mu.Lock()
	c.busy--
	*account += time.Since(start)
}

func (c *campaign) mayRun() bool {
	return c.next < min(c.end, c.counted+lead) && (c.deadline.IsZero() || time.Now().Before(c.deadline))
}

func (c *campaign) run(ctx context.Context, b *search.Build) {
	n := c.next
	c.next++
	var out *search.Outcome
	c.unlocked(&c.running, func() (err error) {
		switch {
		case n < c.suite:
			out, err = b.Written(ctx, c.Suite[c.Shard.Nth(n)], search.Watch{})
		case n < c.suite+len(c.small):
			out, err = b.Small(ctx, c.small[n-c.suite].Scenario())
		default:
			out, err = b.Random(ctx, c.Shard.Nth(n-c.suite-len(c.small)), nil)
		}
		return err
	})
	if out == nil {
		return
	}
	// A run is made again to be shrunk. Its own history matters only if that
	// fails, and is too large to keep for every sighting of a common fault.
	explained := true
	for _, v := range search.FirstOfEachRule(out.Violations) {
		f := c.triage(v.Symptom).explanation(search.NewSuspect(out, v))
		explained = explained && f != nil && !f.Unfinished
	}
	if explained && !out.Written {
		out.ForgetHistory()
	}
	c.early[n] = out
}

// count enters run n in the report, and its suspects in their triages.
func (c *campaign) count(n int) {
	out := c.early[n]
	delete(c.early, n)
	switch {
	case n < c.suite:
		c.done.Written++
	case n < c.suite+len(c.small):
		c.done.Small++
	default:
		c.done.Random++
	}
	if !c.Count(out) {
		c.end, c.stopped = min(c.end, n+1), true
	}
	for _, v := range search.FirstOfEachRule(out.Violations) {
		if s := search.NewSuspect(out, v); !c.TakeListed(s) {
			c.triage(v.Symptom).add(s)
		}
	}
}

func (c *campaign) tell() {
	if c.Progress == nil {
		return
	}
	p := search.Progress{Done: c.counted, Total: c.end, Findings: len(c.Report.Findings)}
	for _, t := range c.triages {
		p.Findings += len(t.findings)
	}
	c.Progress(p)
}

// leastRuns is how many random runs a pass takes if a duration ends it. They
// exercise nearly every rule, and are a third of a default check.
const leastRuns = 100

// least is the work without which there is no pass.
func (c *campaign) least() search.Work {
	runs := leastRuns
	if c.Hello.Live != nil {
		// A run takes minutes there.
		runs = 1
	}
	return search.Work{Written: c.suite, Small: len(c.small), Random: c.Shard.Share(min(c.Runs, runs))}
}

// conclude reports all that is known, also of a campaign that was cut short.
func (c *campaign) conclude(cause error) *report.Report {
	for n := c.counted; n < min(c.next, c.end); n++ {
		if c.early[n] != nil {
			c.count(n)
		}
	}
	failed := c.enterFindings()
	c.Summarize(search.NoExcuse)
	c.Doubt(cause)
	switch {
	case c.stopped:
		c.Report.Note("the campaign stopped after %s", report.Count(c.Report.Runs, "run"))
		if !failed {
			c.Report.Doubt("not all runs were made")
		}
	case !failed && (cause == nil || errors.Is(cause, search.ErrTimeUp)):
		c.Require(c.least(), c.done)
	}
	return c.Close()
}
