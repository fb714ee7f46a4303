// Package gate compares a target with a baseline, and reports only what the
// target does wrong and the baseline does not.
//
// A plan hands out runs (plan.go), and aims them at the lines that were changed,
// if the target knows those (aim.go). Each run then goes through these stages,
// and most leave at the first:
//
//  1. Compare: the baseline takes the same steps (pair.go).
//  2. Screen: a quick test drops a difference that was only luck (decide.go).
//  3. Shrink: steps are dropped for as long as the builds differ (decide.go).
//  4. Confirm: a strict test bounds the chance of a false alarm (rates.go).
//  5. Trace: an old fault that the change only uncovered is not new (trace.go).
//
// Workers make the runs and compare them. One goroutine does all else, in the
// order of the runs, so the verdict depends on neither the workers nor the clock.
package gate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/search"
)

// Options say what to compare. The target and the baseline are required.
type Options struct {
	search.Options
	Baseline search.Target
	// Accept has the names of findings that are not to fail the gate.
	Accept []string
}

// window is how many runs are planned before the oldest of them is counted. It
// keeps the workers busy for a few seconds while a difference is being decided.
const window = 128

type gate struct {
	*search.Ledger
	baseline search.Target
	accept   []string
	// pairs has those that no goroutine is using.
	pairs chan *pair
	// hold keeps runs from starting while a finding that will end the gate is worked on.
	hold  sync.Mutex
	abort context.CancelCauseFunc

	plan *plan
	done search.Work
	// witness names, for each symptom that the baseline has shown, the first such run.
	witness  map[search.Symptom]string
	findings []*search.Finding
	traces   map[*search.Finding]trace
	// rare names, for each symptom, a run with a difference that did not show again.
	rare map[search.Symptom]string
	// perhapsMended are violations that the baseline alone had in written scenarios.
	perhapsMended []search.Suspect
	tests         tests
	// stopped says that a finding or a run of hangs has ended the search.
	stopped bool
}

func newGate(opts Options) *gate {
	g := &gate{
		Ledger: search.NewLedger(opts.Options), baseline: opts.Baseline, accept: opts.Accept,
		pairs:   make(chan *pair, max(1, opts.Workers)),
		witness: map[search.Symptom]string{}, rare: map[search.Symptom]string{},
		traces: map[*search.Finding]trace{}, tests: tests{},
	}
	for range cap(g.pairs) {
		g.pairs <- g.newPair()
	}
	return g
}

// with lends a pair of builds to a function.
func (g *gate) with(use func(*pair) error) error {
	p := <-g.pairs
	defer func() { g.pairs <- p }()
	return use(p)
}

// Check runs a gate until it is complete or ctx is done. A build that cannot be
// driven makes the report inconclusive; what was found is kept.
func Check(ctx context.Context, opts Options) *report.Report {
	g := newGate(opts)
	ctx, g.abort = context.WithCancelCause(ctx)
	defer g.abort(nil)

	// One pair starts alone, so that a broken build fails once.
	err := g.with(func(p *pair) error { return g.prepare(ctx, p) })
	if err == nil {
		if g.Duration > 0 {
			// What is in hand at the deadline gets a quarter more.
			g.plan.deadline = time.Now().Add(g.Duration)
			defer time.AfterFunc(g.Duration+g.Duration/4, func() { g.abort(search.ErrTimeUp) }).Stop()
		}
		g.search(ctx)
		g.findMended(ctx)
	}
	g.closePairs()
	return g.conclude(cmp.Or(err, context.Cause(ctx)))
}

func (g *gate) prepare(ctx context.Context, p *pair) error {
	if err := g.meet(ctx, p); err != nil {
		return err
	}
	if err := g.Feasible(); err != nil {
		return err
	}
	plan, err := newPlan(ctx, g.Ledger, p.target)
	g.plan = plan
	return err
}

func (g *gate) closePairs() {
	for range cap(g.pairs) {
		p := <-g.pairs
		g.Doubt(errors.Join(p.target.Close(), p.baseline.Close()))
	}
}

// search makes the plan's runs, and counts them in the order of the plan.
func (g *gate) search(ctx context.Context) {
	queue := make(chan *job, window)
	var workers sync.WaitGroup
	workers.Go(func() {
		for j := range queue {
			g.hold.Lock()
			g.hold.Unlock() //nolint:staticcheck,gocritic // It only waits for whoever holds it.
			p := <-g.pairs
			workers.Go(func() {
				if err := g.perform(ctx, p, j); err != nil {
					g.abort(err)
				}
				g.pairs <- p
				close(j.done)
			})
		}
	})
	defer workers.Wait()
	defer close(queue)

	var planned []*job
	for {
		for len(planned) < window && g.goesOn(ctx) {
			j := g.plan.next()
			if j == nil {
				break
			}
			planned = append(planned, j)
			queue <- j
		}
		if len(planned) == 0 {
			return
		}
		j := planned[0]
		planned = slices.Delete(planned, 0, 1)
		<-j.done
		if j.target != nil && !g.stopped {
			g.count(ctx, j)
		}
	}
}

// goesOn is false once further runs could not change the verdict. A gate that has
// failed still does its least amount, to show what else the change has broken.
func (g *gate) goesOn(ctx context.Context) bool {
	settled := g.plan.pastLeast() && slices.ContainsFunc(g.findings, g.Fails)
	return ctx.Err() == nil && !settled
}

// count enters a run in the report, and decides its differences.
func (g *gate) count(ctx context.Context, j *job) {
	*j.sort.of(&g.done)++
	g.plan.aim.learn(j)
	if !g.Count(j.target) {
		g.stop()
	}
	differences := j.target.Violations
	if j.baseline != nil {
		differences = j.baseline.Unmatched(differences)
		g.countBaseline(j, differences)
	}
	for _, v := range search.FirstOfEachSymptom(differences) {
		if s := search.NewSuspect(j.target, v); !g.stopped && !g.TakeListed(s) {
			g.examine(ctx, s)
		}
	}
	if g.Progress != nil {
		g.Progress(search.Progress{Done: g.Report.Runs, Total: g.plan.total(), Findings: len(g.findings)})
	}
}

// countBaseline counts the old faults of a run, and what it may show mended.
func (g *gate) countBaseline(j *job, differences []search.Violation) {
	for _, v := range j.baseline.Violations {
		g.witness[v.Symptom] = cmp.Or(g.witness[v.Symptom], j.target.Origin)
	}
	for _, v := range search.FirstOfEachRule(j.target.Violations) {
		if !slices.ContainsFunc(differences, func(d search.Violation) bool { return d.Rule == v.Rule }) {
			g.Report.Rule(v.Rule).Old++
		}
	}
	if j.sort == written && g.seeksMended() {
		g.perhapsMended = append(g.perhapsMended, lostByTarget(j.target, j.baseline)...)
	}
}

func (g *gate) stop() {
	g.stopped = true
	g.abort(search.ErrFound)
}

// conclude reports all that is known, also of a gate that was cut short.
func (g *gate) conclude(cause error) *report.Report {
	failed := g.enterFindings(cause == nil || errors.Is(cause, search.ErrTimeUp))
	g.Summarize(g.excuse)
	g.Doubt(cause)
	if g.plan != nil {
		g.Report.Change = g.plan.aim.report()
	}
	switch {
	case g.stopped:
		g.Report.Note("the gate stopped after %s", report.Count(g.Report.Runs, "run"))
		if !failed {
			g.Report.Doubt("not all runs were made")
		}
	case !failed && (cause == nil || errors.Is(cause, search.ErrTimeUp)):
		g.Require(g.plan.least, g.done)
		g.plan.remark(g.Report)
	}
	return g.Close()
}
