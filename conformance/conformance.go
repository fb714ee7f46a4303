// Package conformance checks an implementation of a Swarm control plane from
// Go, with one call:
//
//	func TestConformance(t *testing.T) {
//		if err := conformance.Check(t.Context(), myswarm.New, conformance.Options{}); err != nil {
//			t.Fatal(err)
//		}
//	}
//
// It does what `swarmspec check` does: the bundled scenarios, then random ones,
// each judged by package model, and whatever breaks a rule shrunk to a few
// steps. The implementation is a [spec.System], and is judged only in the areas
// that it declares.
package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/internal/campaign"
	"github.com/swarmspec/swarmspec/internal/known"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/spec"
	"github.com/swarmspec/swarmspec/testdata/scenarios"
)

// Options adjust a [Check]. The zero value is a check of a few seconds that
// writes no file.
type Options struct {
	// Seed picks the same random runs as `swarmspec check --seed`, whose own
	// default is 1.
	Seed uint64
	// Runs is the number of random runs. Zero is the default number, and a
	// negative one leaves only the bundled scenarios.
	Runs int
	// Strict makes the should rules fail too.
	Strict bool
	// Known is the text of a list of accepted failures, in the format of
	// `swarmspec check --known`.
	Known string
	// Out is a folder in which to save the scenario and the history of each
	// finding.
	Out string
	// Workers is how many systems are tested at once. Zero is one per core.
	Workers int
	// Timeout is the real time after which a call has hung. Zero is 10 s.
	Timeout time.Duration
}

// The errors of [Check] match one of these, unless the options are at fault.
var (
	// ErrViolation says that the system broke a rule.
	ErrViolation = errors.New("the system broke a rule")
	// ErrInconclusive says that nothing was found, but too little was learned
	// to call that a pass.
	ErrInconclusive = errors.New("the check is inconclusive")
)

// Check returns nil if the systems that newSystem makes conform. Otherwise the
// error's text is the whole report, with a short scenario for each finding.
//
// newSystem is called, perhaps concurrently, once for each worker and again
// whenever a system has failed or hung. Each system serves many runs, with a
// reset before each, and is closed in the end if it is an [io.Closer].
func Check[S spec.System](ctx context.Context, newSystem func() S, opts Options) error {
	switch {
	case newSystem == nil:
		return errors.New("newSystem is nil")
	case opts.Workers < 0:
		return errors.New("Options.Workers is negative")
	case opts.Timeout < 0:
		return errors.New("Options.Timeout is negative")
	}
	suite := scenarios.All()
	accepted, err := known.Parse("Options.Known", []byte(opts.Known), known.VocabularyOf(suite))
	if err != nil {
		return err
	}
	r := campaign.Check(ctx, campaign.Options{
		Target:  campaign.Guarded(func() spec.System { return newSystem() }),
		Timeout: opts.Timeout,
		Workers: cmp.Or(opts.Workers, runtime.GOMAXPROCS(0)),
		Suite:   suite,
		Runs:    max(0, min(cmp.Or(opts.Runs, campaign.DefaultRuns), campaign.Unlimited)),
		Seed:    opts.Seed,
		Strict:  opts.Strict,
		Known:   accepted,
		Out:     opts.Out,
	})
	if r.Verdict == report.Pass {
		return nil
	}
	var text strings.Builder
	if err := r.WriteText(&text, false); err != nil {
		return err
	}
	kind := ErrInconclusive
	if r.Verdict == report.Fail {
		kind = ErrViolation
	}
	return fmt.Errorf("%w:\n\n%s", kind, strings.TrimSpace(text.String()))
}
