package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/internal/protocol/history"
	"github.com/swarmspec/swarmspec/internal/protocol/stdio"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/linearizability"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// theTarget is what messages call a build that has no other role.
const theTarget = "the target"

// Build makes runs on one instance of a target, and replaces it when it dies.
// It is for one goroutine.
type Build struct {
	// Role is what messages call it.
	Role string
	// Tolerant has a run go on past a violation, so that an old fault does not
	// hide what follows it.
	Tolerant bool
	// Hello is known once it is open.
	Hello spec.Hello

	opts    *Options
	start   Target
	files   *Folder
	system  *instance
	timeout time.Duration
	// runs counts those made, and took adds up the time of those that did not hang.
	runs int
	took time.Duration
	// events is the history of the run being made, in case the judge panics.
	events []spec.Event
}

// NewBuild starts no instance yet.
func (l *Ledger) NewBuild(start Target) *Build {
	return &Build{Role: theTarget, opts: &l.Options, start: start, files: l.Files, timeout: l.Timeout}
}

// Open starts an instance, unless there is one.
func (b *Build) Open(ctx context.Context) error {
	if b.system != nil {
		return nil
	}
	system, err := b.start(ctx, b.timeout)
	if err == nil {
		b.system = &instance{System: system}
		b.Hello, err = run.Hello(ctx, b.system)
	}
	return b.blame(err)
}

// blame says which build an error is of.
func (b *Build) blame(err error) error {
	if err == nil || b.Role == theTarget || errors.Is(err, context.Canceled) {
		return err
	}
	if fault, ok := errors.AsType[stdio.Fault](err); ok {
		return errors.New(b.Role + " " + fault.Deed())
	}
	return fmt.Errorf("%s: %w", b.Role, err)
}

// Close ends the instance. It is an error only if that panics or hangs.
func (b *Build) Close() error {
	if b.system == nil {
		return nil
	}
	err := closeSystem(b.system.System)
	b.system = nil
	if !errors.Is(err, errBadClose) {
		return nil
	}
	return b.blame(err)
}

// restart has the next run start a new instance.
func (b *Build) restart(timeout time.Duration) {
	_ = b.Close() // The last instance of all is the one whose closing is judged.
	b.timeout = timeout
}

// ShortenTimeouts has some builds call a hang once a call takes as long as ten
// usual runs of the first. An old hang in one run of a hundred would otherwise
// take most of the time. That is safe only where a hang is no finding until it
// has been made sure of.
func ShortenTimeouts(builds ...*Build) {
	const enoughRuns = 20
	first := builds[0]
	timeout, full := first.timeout, first.opts.Timeout
	if first.runs >= enoughRuns {
		want := min(max(10*first.took/time.Duration(first.runs), full/impatience), full)
		// A change costs a new instance, so it is made only when the timeout is far off.
		if timeout > 3*want || timeout < want {
			timeout = min(want*3/2, full)
		}
	}
	for _, b := range builds {
		if b.timeout != timeout {
			b.restart(timeout)
		}
	}
}

// Watch says how a run of a given scenario is followed.
type Watch struct {
	// Show is told of each step.
	Show func(run.Progress)
	// Enough ends the run after a step.
	Enough func(run.Progress) bool
	// logs asks for the system's own log lines.
	logs bool
	// unprobed leaves out the probes that close a run.
	unprobed bool
	// keep says that the run could not be made again if the process died.
	keep bool
}

// Written runs a scenario that a person wrote.
func (b *Build) Written(ctx context.Context, s scenario.Scenario, how Watch) (*Outcome, error) {
	how.keep = s.Concurrent()
	out, err := b.Play(ctx, s, how)
	if out != nil {
		out.Origin, out.Written, out.idle = s.Name, true, false
	}
	return out, err
}

// Play runs a given scenario, or says why it cannot be run.
func (b *Build) Play(ctx context.Context, s scenario.Scenario, how Watch) (*Outcome, error) {
	if err := b.Open(ctx); err != nil {
		return nil, err
	}
	if lacks := b.Lacks(s); lacks.Why != "" {
		return &Outcome{Skipped: lacks}, nil
	}
	return b.perform(ctx, cmp.Or(s.Name, "a replay"), how.keep, func(opts run.Options) (run.Result, error) {
		steps, stop := context.WithCancel(ctx)
		defer stop()
		opts.Verbose, opts.Unprobed, opts.Observe = how.logs, how.unprobed, how.Show
		if how.Enough != nil {
			opts.Observe = func(p run.Progress) {
				// A crash is judged only as the run ends by itself.
				if how.Enough(p) && !b.system.died.Load() {
					stop()
				}
			}
		}
		result, err := run.Scenario(steps, b.system, b.Hello, s, opts)
		if errors.Is(err, context.Canceled) {
			err = ctx.Err()
		}
		return result, err
	})
}

// Lacks is the first reason why the build cannot run a scenario, if any.
func (b *Build) Lacks(s scenario.Scenario) scenario.Obstacle {
	undeclared := cmp.Or(report.Lacks(s.Lacks(b.Hello)), report.Without(s.Denied(b.Hello)))
	return cmp.Or(s.Impossible(b.Hello), scenario.Obstacle{Why: b.named(undeclared)})
}

// Skips is the first reason why the build is not judged by a rule, if any.
func (b *Build) Skips(id spec.RuleID) string {
	rule, _ := spec.LookupRule(id)
	return b.named(report.WhySkipped(rule, b.Hello))
}

func (b *Build) named(text string) string { return strings.Replace(text, theTarget, b.Role, 1) }

// perform makes one run. An outcome can come with an error, if the run had broken
// a rule before it was cut short.
//
// The history of a concurrent run cannot be had again, and the search for an
// order could take the process down with it, so with keep it goes to disk first.
func (b *Build) perform(
	ctx context.Context, origin string, keep bool, play func(run.Options) (run.Result, error),
) (_ *Outcome, err error) {
	b.runs++
	b.system.uncounted = true
	b.events = b.events[:0]
	defer func() {
		if p := recover(); p != nil {
			path := b.files.saveHistory(stem("panic", origin), b.events)
			err = fmt.Errorf("swarmspec itself failed in %s, whose history is in %q: %v\n%s", origin, path, p, debug.Stack())
		}
	}()
	var saving *history.Writer
	if keep {
		var discard func()
		saving, discard = b.files.journal()
		defer discard()
	}
	start := time.Now()
	result, err := play(run.Options{Tolerate: b.tolerance(), Record: func(e spec.Event) {
		b.events = append(b.events, e)
		if saving != nil && saving.Write(e) == nil && (e.Barrier == spec.Converged || e.Crash != nil) {
			_ = saving.Flush() // The run is judged all the same.
		}
	}})
	out := &Outcome{Origin: origin, took: time.Since(start)}
	out.take(result, b.system.hung.Load())
	if !out.Has(Hung) {
		b.took += out.took
	}
	// A real cluster outlasts its runs, and so does what a fault has leaked in it.
	if result.Crash != nil || b.Hello.Live != nil && len(result.Violations) > 0 {
		b.restart(b.timeout)
	}
	switch {
	case ctx.Err() != nil || err != nil:
		if len(out.Violations) == 0 {
			return nil, b.blame(err)
		}
		out.Doubt = ""
	case result.Order == nil || result.Order.Outcome != linearizability.Inconclusive:
		out.idle = out.Doubt != ""
	case keep:
		out.Doubt += b.files.keepUndecided(origin, result.Events)
	}
	return out, b.blame(err)
}

// mostEventsTolerated is about twice a whole random run. A fault that has a cluster
// make tasks without end would else cost as much as hundreds of runs.
const mostEventsTolerated = 1000

// tolerance says whether one run goes on past a violation. Nothing can be judged by
// a wrong log, or without rest.
func (b *Build) tolerance() func(model.Violation) bool {
	first := 0
	return func(v model.Violation) bool {
		first = cmp.Or(first, len(b.events))
		return b.Tolerant && v.Rule != spec.RuleAPILog && v.Rule.Area() != spec.AreaSystem &&
			len(b.events)-first < mostEventsTolerated
	}
}
