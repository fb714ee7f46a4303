// Package linearizability judges api.linearizable: whether the control calls of
// a concurrent history can be put in one order that agrees with real time and
// with the sequential specification in package model.
//
// If the history has a commit log, replaying it gives each call its rank, and
// porcupine confirms that the ranks agree with real time. That takes linear
// time and bounded memory. Without a log, porcupine searches for an order, and
// trusts nothing but calls and replies. docs/histories.md says what each proves.
package linearizability

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// Options adjust a check. The zero value is ready to use.
type Options struct {
	// IgnoreLog searches for an order even if the history has a commit log.
	IgnoreLog bool
	// Timeout bounds a search. Zero means a minute.
	Timeout time.Duration
	// Memory roughly bounds a search, in bytes. Zero means 256 MiB.
	Memory int64
}

// Outcome is the verdict of a check.
type Outcome string

// Values of [Outcome].
const (
	Linearizable Outcome = "linearizable"
	Illegal      Outcome = "illegal"
	// Inconclusive is a check that could not be finished. It is no pass.
	Inconclusive Outcome = "inconclusive"
)

// Result is what a check found.
type Result struct {
	Outcome Outcome
	// Calls counts the calls that were judged.
	Calls int
	// Reason explains any other outcome than Linearizable, in a few lines that
	// are safe to print.
	Reason string
	// Requests are the calls that cannot be ordered, starting with the one that
	// fits nowhere. There is none if a background commit alone is at fault.
	Requests []spec.RequestID

	page *page
}

// WritePage writes porcupine's HTML page for the calls around a violation. It
// fails unless the outcome is [Illegal].
func (r Result) WritePage(w io.Writer) error {
	if r.page == nil {
		return errors.New("there is no violation to show")
	}
	return r.page.write(w)
}

// Check judges a whole history.
func Check(ctx context.Context, events []spec.Event, opts Options) Result {
	c := NewChecker(opts)
	for _, e := range events {
		c.Add(e)
	}
	return c.Finish(ctx)
}

// Checker judges a history event by event.
type Checker struct {
	opts   Options
	method method
	// now is the position in the history, which stands for real time.
	now int64
}

// method is one of the two checks.
type method interface {
	add(now int64, e spec.Event)
	finish(ctx context.Context, now int64) Result
}

// NewChecker starts on a history.
func NewChecker(opts Options) *Checker {
	opts.Timeout = cmp.Or(opts.Timeout, time.Minute)
	opts.Memory = cmp.Or(opts.Memory, 256<<20)
	return &Checker{opts: opts}
}

// Add takes the next event. The first must be the hello.
func (c *Checker) Add(e spec.Event) {
	c.now++
	switch {
	case c.method != nil:
		c.method.add(c.now, e)
	case e.Hello == nil:
	case e.Hello.Can(spec.Log) && !c.opts.IgnoreLog:
		c.method = newRanking(*e.Hello)
	default:
		c.method = newSearch(*e.Hello, c.opts)
	}
}

// Finish gives the verdict. A call that is still in flight counts as lost.
// Call it once.
func (c *Checker) Finish(ctx context.Context) Result {
	if c.method == nil {
		return Result{Outcome: Inconclusive, Reason: "the history has no hello"}
	}
	return c.method.finish(ctx, c.now+1)
}
