// Package linearizability judges api.linearizable: whether the control calls of
// a concurrent history can be put in one order that agrees with real time and
// with the sequential specification in package model.
//
// Porcupine searches every history for such an order, from its calls and
// replies alone (search.go). If the history has a commit log, the order of that
// log is checked too, as a second opinion (log.go). [Result] says how the two
// make one verdict, and docs/testing.md what each proves.
package linearizability

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/swarmspec/swarmspec/spec"
)

// Options adjust a check. The zero value is ready to use.
type Options struct {
	// IgnoreLog leaves the verdict to the search, even if there is a commit log.
	IgnoreLog bool
	// Budget is how many steps the search may take. A step tries one call on one
	// possible state. Zero means half a million, or 20,000 if there is a log.
	Budget int
}

// A budget counts steps and not seconds, so that a busy machine comes to the same
// verdict. A step takes a few microseconds, and keeps at most about a KiB.
const (
	budgetAlone = 500_000
	// budgetWithLog is less, since the log decides what the search leaves open.
	budgetWithLog = 20_000
)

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
	// Outcome is the verdict. It is the log's, if that is conclusive, since a log
	// shows more than replies do. Otherwise it is the search's. If the result is
	// [Result.Disputed], it is Inconclusive.
	Outcome Outcome
	// Search and Log are the two opinions. Log is empty if no log was read.
	Search, Log Outcome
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

// Disputed reports whether the search found no order although the log's order is
// legal. The search takes it that background work keeps the model's other rules.
// If it did, then one of the two checks has a bug.
func (r Result) Disputed() bool { return r.Search == Illegal && r.Log == Linearizable }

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
	opts Options
	// search is nil until the hello, and log is nil unless there is one to read.
	search *search
	log    *logCheck
	// now is the position in the history, which stands for real time.
	now int64
}

// NewChecker starts on a history.
func NewChecker(opts Options) *Checker { return &Checker{opts: opts} }

// Add takes the next event. The first must be the hello.
func (c *Checker) Add(e spec.Event) {
	c.now++
	if c.search == nil {
		if e.Hello != nil {
			c.start(*e.Hello)
		}
		return
	}
	c.search.add(c.now, e)
	if c.log != nil {
		c.log.add(c.now, e)
	}
}

func (c *Checker) start(hello spec.Hello) {
	budget := budgetAlone
	if hello.Can(spec.Log) && !c.opts.IgnoreLog {
		c.log, budget = newLogCheck(hello), budgetWithLog
	}
	c.search = newSearch(hello, cmp.Or(c.opts.Budget, budget))
}

// Finish gives the verdict. A call that is still in flight counts as lost.
// Call it once.
func (c *Checker) Finish(ctx context.Context) Result {
	if c.search == nil {
		return Result{Outcome: Inconclusive, Search: Inconclusive, Reason: "the history has no hello"}
	}
	var logged Result
	if c.log != nil {
		logged = c.log.finish(c.now + 1)
	}
	return weigh(c.search.finish(ctx, c.now+1), logged)
}

// searchAdds ends the log's reason, which is the more exact, with the search's opinion.
var searchAdds = map[Outcome]string{
	Illegal:      "Porcupine finds no order from the calls and replies alone, and the log agrees.",
	Linearizable: "Only the log shows this.",
	Inconclusive: "The log shows this. Porcupine's search did not come to an end.",
}

// weigh makes one verdict of the two opinions.
func weigh(searched, logged Result) Result {
	verdict := searched
	if logged.Outcome == Linearizable || logged.Outcome == Illegal {
		verdict = logged
	}
	verdict.Search, verdict.Log = searched.Outcome, logged.Outcome
	switch {
	case verdict.Disputed():
		verdict.Outcome = Inconclusive
		verdict.Reason = "this is a bug in swarmspec, and no fault of the target; please report it with the history. " +
			"The order of the log is legal, yet the search found that " + searched.Reason
	case verdict.Log == Illegal:
		verdict.Reason += "\n" + searchAdds[verdict.Search]
	case verdict.Outcome == Inconclusive && logged.Outcome == Inconclusive:
		verdict.Reason += ", and " + logged.Reason
	}
	return verdict
}
