// Package campaign runs many scenarios on a target and boils what goes wrong
// down to a few findings.
//
// Workers make runs in any order, but outcomes are counted in the order of the
// runs, and each rule's violations are looked into one at a time, in that
// order, on a budget that is counted in runs rather than seconds. So a target
// that repeats itself gets the same report whatever the number of workers.
//
// A campaign with a duration cannot promise that, and may not have the time for
// everything. It spends at least half of it on new runs, once every rule that
// broke has a good finding, and looks into the most promising violations first.
package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/spec"
)

const (
	// lead is how far workers may get ahead of a slow run.
	lead = 2048
	// mostHangs in a row end a campaign, which would spend its time waiting.
	mostHangs = 3
)

var errTimeUp = errors.New("time is up")

type campaign struct {
	Options
	hello    spec.Hello
	files    *cabinet
	suite    int       // how many of the runs are bundled scenarios
	lastCall time.Time // when runs stop being handed out, if ever
	abort    context.CancelCauseFunc

	mu      sync.Mutex
	changed sync.Cond
	report  *report.Report
	// Runs before counted are in the report. Those from there to next are being
	// made, or wait in early for their turn. None is made from end on.
	counted, next, end int
	early              map[int]*outcome
	dockets            []*docket
	busy, hangs, idle  int
	stopped            bool
	// running and shrinking add up the workers' time.
	running, shrinking time.Duration
}

// Check runs a campaign until it is complete or ctx is done. A target that
// cannot be driven makes the report inconclusive; what was found is kept.
func Check(ctx context.Context, opts Options) *report.Report {
	c := &campaign{Options: opts, report: report.New(opts.Strict), early: map[int]*outcome{}, files: newCabinet(opts)}
	c.changed.L = &c.mu
	c.suite = c.Shard.share(len(c.Suite))
	c.end = c.suite + c.Shard.share(c.Runs)
	if c.Runs > 0 {
		c.report.Seed = &c.Seed
	}
	ctx, c.abort = context.WithCancelCause(ctx)
	defer c.abort(nil)

	first := c.newWorker()
	if err := c.meet(ctx, first); err != nil {
		c.abort(err)
	}
	if c.Duration > 0 {
		c.lastCall = time.Now().Add(c.Duration)
		margin := min(max(c.Duration/20, time.Second/4), 3*time.Second)
		defer time.AfterFunc(c.Duration+margin, func() { c.abort(errTimeUp) }).Stop()
	}
	var workers sync.WaitGroup
	workers.Go(func() { c.work(ctx, first) })
	for range c.Workers - 1 {
		workers.Go(func() { c.work(ctx, c.newWorker()) })
	}
	workers.Wait()
	c.conclude(context.Cause(ctx))
	return c.report
}

func (c *campaign) newWorker() *worker { return newWorker(c.Options, c.files) }

// meet starts one instance alone, so that a broken target fails once.
func (c *campaign) meet(ctx context.Context, w *worker) error {
	if err := w.open(ctx); err != nil {
		return err
	}
	c.hello = w.hello
	c.report.Meet(c.hello)
	if c.Runs > 0 && c.Clients > 1 && !c.hello.Can(spec.Concurrent) {
		return fmt.Errorf("%d clients were asked for, but the target does not declare the ability %s", c.Clients, spec.Concurrent)
	}
	if c.Runs > 0 && len(c.Areas) > 0 && !slices.ContainsFunc(c.Areas, c.hello.Covers) {
		return fmt.Errorf("the runs were aimed at %v, but the target declares only %v", c.Areas, c.hello.Areas)
	}
	return nil
}

// work takes jobs until there are none. It holds the lock between them.
func (c *campaign) work(ctx context.Context, w *worker) {
	defer w.close()
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.changed.Broadcast()
	for ctx.Err() == nil {
		switch d := c.neediest(); {
		case d != nil:
			c.examine(ctx, w, d)
		case c.mayRun():
			c.run(ctx, w)
		case c.busy > 0:
			c.changed.Wait()
			continue
		default:
			return
		}
		for c.early[c.counted] != nil && c.counted < c.end && !c.undecided() {
			c.count(c.counted)
			c.counted++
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
	return c.next < min(c.end, c.counted+lead) && (c.lastCall.IsZero() || time.Now().Before(c.lastCall))
}

func (c *campaign) run(ctx context.Context, w *worker) {
	n := c.next
	c.next++
	var out *outcome
	c.unlocked(&c.running, func() (err error) {
		if n < c.suite {
			out, err = w.written(ctx, c.Suite[c.Shard.nth(n)], nil)
		} else {
			out, err = w.random(ctx, c.Shard.nth(n-c.suite))
		}
		return err
	})
	if out == nil {
		return
	}
	// A run is made again to be shrunk. Its own history matters only if that
	// fails, and is too large to keep for every sighting of a common fault.
	if !out.written && !slices.ContainsFunc(out.breaches, func(b breach) bool { return c.docket(b.Rule).explains(b.features) == nil }) {
		out.events = nil
	}
	c.early[n] = out
}

// count enters run n in the report, and its breaches in their dockets.
func (c *campaign) count(n int) {
	out := c.early[n]
	delete(c.early, n)
	out.tally(c.report, c.Clients <= 1)
	if n < c.suite {
		c.report.Scenarios = append(c.report.Scenarios, out.summary(c.report, c.Known))
	}
	for _, b := range out.breaches {
		if entry, ok := c.Known.Scenario(out.origin, b.Rule); ok && n < c.suite {
			c.report.Findings = append(c.report.Findings, c.files.accepted(out, b, entry.Reason))
			continue
		}
		d := c.docket(b.Rule)
		d.add(suspect{run: out, breach: b, number: n})
		if c.Duration > 0 && len(d.queue) > 2*shortlist {
			d.triage()
		}
	}
	if out.idle {
		c.idle++
	}
	if c.hangs++; !out.hung {
		c.hangs = 0
	}
	if c.hangs == mostHangs && n+1 < c.end {
		c.report.Doubt("the target hung in %d runs in a row, so no more were made", mostHangs)
		c.end, c.stopped = n+1, true
	}
}

func (c *campaign) docket(rule spec.RuleID) *docket {
	for _, d := range c.dockets {
		if d.rule == rule {
			return d
		}
	}
	d := &docket{rule: rule, symptoms: map[string]int{}, examined: map[string]int{}, shelved: c.StopAt != nil && !c.StopAt(rule)}
	c.dockets = append(c.dockets, d)
	return d
}

// neediest is the docket with work to do that has had the least of its due, so
// that every rule gets a finding before any gets many.
func (c *campaign) neediest() (best *docket) {
	spare := c.Duration == 0 || c.StopAt != nil || time.Now().Before(c.lastCall) && (c.shrinking <= c.running || c.next >= c.end)
	// A rule outside the aim waits for spare time, or for the last third. So does
	// one whose suspects are all forced, since a better one may turn up.
	late := time.Until(c.lastCall) < c.Duration/3 || !c.mayRun()
	for _, d := range c.dockets {
		if !d.ready() {
			continue
		}
		overdue := late && len(d.findings) == 0
		urgent := c.mayRun() && c.aimsAt(d.rule) && d.promising()
		if (spare || overdue || urgent) && (best == nil || c.served(d) < c.served(best)) {
			best = d
		}
	}
	return best
}

// served weighs what a docket has had by how little its rule matters. A forced
// finding counts for little, since a plainer one would be of more use.
func (c *campaign) served(d *docket) int {
	runs := 20 + d.wasted
	for _, f := range d.findings {
		runs += 100 / (1 + 4*forced(f.Features))
	}
	if c.report.Rule(d.rule).Level == spec.Should {
		runs *= 2
	}
	if !c.aimsAt(d.rule) {
		runs *= 8
	}
	return runs
}

func (c *campaign) aimsAt(rule spec.RuleID) bool {
	return len(c.Areas) == 0 || slices.Contains(c.Areas, rule.Area())
}

// undecided reports whether a suspect that may end the campaign is being looked
// into. No later run counts until that is settled.
func (c *campaign) undecided() bool {
	return c.StopAt != nil && slices.ContainsFunc(c.dockets, func(d *docket) bool { return d.busy || d.ready() })
}

func (c *campaign) examine(ctx context.Context, w *worker, d *docket) {
	if c.Duration > 0 {
		d.triage()
	}
	s := d.take()
	if !d.deserves(s) {
		d.putDown(s)
		return
	}
	var found *finding
	runs := w.runs
	d.busy = true
	d.examined[s.symptom]++
	c.unlocked(&c.shrinking, func() (err error) {
		found, err = d.examine(ctx, w, s)
		return err
	})
	d.busy = false
	d.record(s, found, w.runs-runs, c.files)
	if c.StopAt != nil && found != nil && c.excuse(found) == "" {
		c.end, c.stopped = c.counted, true
	}
}

func (c *campaign) excuse(f *finding) string {
	entry, _ := c.Known.Finding(f.Rule, f.Features)
	return entry.Reason
}

func (c *campaign) tell() {
	if c.Progress == nil {
		return
	}
	p := Progress{Done: c.counted, Total: c.end, Findings: len(c.report.Findings)}
	for _, d := range c.dockets {
		p.Findings += len(d.findings)
	}
	c.Progress(p)
}
