package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/swarmspec/swarmspec/internal/generate"
	"github.com/swarmspec/swarmspec/internal/history"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/stdio"
	"github.com/swarmspec/swarmspec/linearizability"
	"github.com/swarmspec/swarmspec/spec"
)

// worker owns one instance of the target, and replaces it when it dies.
type worker struct {
	Options
	files   *cabinet
	system  *instance
	hello   spec.Hello
	timeout time.Duration
	// runs counts all that it has made.
	runs int
	// events is the history of the run being made, in case the judge panics.
	events []spec.Event
}

func newWorker(opts Options, files *cabinet) *worker {
	opts.Timeout = cmp.Or(opts.Timeout, stdio.DefaultTimeout)
	return &worker{Options: opts, files: files, timeout: opts.Timeout}
}

func (w *worker) open(ctx context.Context) error {
	if w.system != nil {
		return nil
	}
	system, err := w.Target(ctx, w.timeout)
	if err != nil {
		return err
	}
	w.system = &instance{System: system}
	w.hello, err = run.Hello(ctx, w.system)
	return err
}

func (w *worker) close() {
	if w.system != nil {
		_ = closeSystem(w.system.System) // It has been judged, and is not used again.
	}
	w.system = nil
}

func (w *worker) setTimeout(timeout time.Duration) {
	if timeout != w.timeout {
		w.timeout = timeout
		w.close()
	}
}

// written runs a scenario that a person wrote, or says why it cannot be run.
func (w *worker) written(ctx context.Context, s scenario.Scenario, observe func(run.Progress)) (*outcome, error) {
	if err := w.open(ctx); err != nil {
		return nil, err
	}
	if lacks := report.Lacks(s.Lacks(w.hello)); lacks != "" {
		return &outcome{origin: s.Name, written: true, skipped: lacks}, nil
	}
	return w.perform(ctx, &outcome{origin: s.Name, written: true}, s.Concurrent(), func(opts run.Options) (run.Result, error) {
		opts.Observe = observe
		return run.Scenario(ctx, w.system, w.hello, s, opts)
	})
}

// random makes the campaign's run of that number.
func (w *worker) random(ctx context.Context, number int) (*outcome, error) {
	if err := w.open(ctx); err != nil {
		return nil, err
	}
	seed, clients := w.draw(number, w.hello)
	source := generate.New(generate.Seeded(seed), generate.Options{Hello: w.hello, Areas: w.Areas, Clients: clients})
	return w.perform(ctx, &outcome{origin: fmt.Sprint("random run ", number+1)}, clients > 1, func(opts run.Options) (run.Result, error) {
		return run.Generated(ctx, w.system, w.hello, source, opts)
	})
}

// variation runs a scenario of the shrinker's, until a step has shown enough.
func (w *worker) variation(ctx context.Context, s scenario.Scenario, enough func(run.Progress) bool) (*outcome, error) {
	if err := w.open(ctx); err != nil {
		return nil, err
	}
	return w.perform(ctx, &outcome{origin: "a run of the shrinker"}, false, func(opts run.Options) (run.Result, error) {
		steps, stop := context.WithCancel(ctx)
		defer stop()
		opts.Observe = func(p run.Progress) {
			if enough(p) {
				stop()
			}
		}
		result, err := run.Scenario(steps, w.system, w.hello, s, opts)
		if errors.Is(err, context.Canceled) {
			err = ctx.Err()
		}
		return result, err
	})
}

// perform makes one run. An outcome can come with an error, if the run had broken
// a rule before it was cut short.
//
// The history of a concurrent run cannot be had again, and the search for an
// order could take the process down with it, so it goes to disk first. Any
// other is made again from its seed.
func (w *worker) perform(ctx context.Context, out *outcome, journal bool, play func(run.Options) (run.Result, error)) (_ *outcome, err error) {
	w.runs++
	w.events = w.events[:0]
	defer func() {
		if p := recover(); p != nil {
			path := w.files.saveHistory(stem("panic", out.origin), w.events)
			err = fmt.Errorf("swarmspec itself failed in %s, whose history is in %q: %v\n%s", out.origin, path, p, debug.Stack())
		}
	}()
	var saving *history.Writer
	if journal {
		var discard func()
		saving, discard = w.files.journal()
		defer discard()
	}
	result, err := play(run.Options{Record: func(e spec.Event) {
		w.events = append(w.events, e)
		if saving != nil && saving.Write(e) == nil && (e.Barrier == spec.Converged || e.Crash != nil) {
			_ = saving.Flush() // The run is judged all the same.
		}
	}})
	if result.Crash != nil {
		out.hung = w.system.hung.Load()
		w.close()
	}
	out.take(result)
	if ctx.Err() != nil || err != nil {
		if out.doubt = ""; len(out.breaches) == 0 {
			out = nil
		}
		return out, err
	}
	if result.Order != nil && result.Order.Outcome == linearizability.Inconclusive {
		if journal {
			out.doubt += w.files.keepUndecided(out.origin, result.Events)
		}
	} else if !out.written && out.doubt != "" {
		out.doubt, out.idle = "", true
	}
	return out, nil
}
