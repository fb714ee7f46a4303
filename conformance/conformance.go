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
//
// [Compare] reports only what one version does wrong and another does not, and
// [Run] runs scenario files of your own.
package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/internal/search/campaign"
	"github.com/swarmspec/swarmspec/internal/search/gate"
	"github.com/swarmspec/swarmspec/internal/search/known"
	"github.com/swarmspec/swarmspec/spec"
	"github.com/swarmspec/swarmspec/testdata/scenarios"
)

// Options adjust a check. The zero value is a check of a few seconds that
// writes no file.
type Options struct {
	// Seed picks the same random runs as `swarmspec check --seed`, whose own
	// default is 1.
	Seed uint64
	// Runs is the number of random runs. Zero is the default number, and a
	// negative one leaves only the bundled scenarios.
	Runs int
	// Duration, if set, is how long to make random runs. Runs then has no default.
	Duration time.Duration
	// Scenarios is a scenario file, or a folder of them, to run besides the
	// bundled ones.
	Scenarios string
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

// The errors of this package match one of these, unless its input is at fault.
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
	settings, err := campaignFor(newSystem, opts)
	if err != nil {
		return err
	}
	return errorOf(campaign.Check(ctx, settings))
}

// Compare is [Check] with a baseline, as `swarmspec check --baseline` is: it
// returns nil unless the systems that newSystem makes break a rule where those
// that newBaseline makes do not.
func Compare[S, B spec.System](ctx context.Context, newSystem func() S, newBaseline func() B, opts Options) error {
	settings, err := campaignFor(newSystem, opts)
	if err != nil {
		return err
	}
	if newBaseline == nil {
		return errors.New("newBaseline is nil")
	}
	baseline := search.Guarded(func() spec.System { return newBaseline() })
	return errorOf(gate.Check(ctx, gate.Options{Options: settings, Baseline: baseline}))
}

// Run runs scenario files, and those in folders, once each and as they are
// written, as `swarmspec run` does. Of the options, it heeds Strict, Known, Out
// and Timeout. Errors are as for [Check].
func Run[S spec.System](ctx context.Context, newSystem func() S, opts Options, paths ...string) error {
	settings, err := commonSettings(newSystem, opts, nil)
	if err != nil {
		return err
	}
	if len(paths) == 0 {
		return errors.New("no scenario file is named")
	}
	if settings.Suite, err = search.Load(paths...); err != nil {
		return err
	}
	return errorOf(search.Replay(ctx, settings, 1, nil))
}

func campaignFor[S spec.System](newSystem func() S, opts Options) (search.Options, error) {
	suite := scenarios.All()
	if opts.Scenarios != "" {
		own, err := search.Load(opts.Scenarios)
		if err != nil {
			return search.Options{}, err
		}
		suite = append(own, suite...)
	}
	runs := search.DefaultRuns
	if opts.Duration > 0 {
		runs = search.Unlimited
	}
	settings, err := commonSettings(newSystem, opts, suite)
	settings.Workers = cmp.Or(opts.Workers, runtime.GOMAXPROCS(0))
	settings.Runs = max(0, min(cmp.Or(opts.Runs, runs), search.Unlimited))
	settings.Seed, settings.Duration = opts.Seed, opts.Duration
	return settings, err
}

func commonSettings[S spec.System](newSystem func() S, opts Options, suite []scenario.Scenario) (search.Options, error) {
	accepted, err := known.Parse("Options.Known", []byte(opts.Known), known.VocabularyOf(suite))
	switch {
	case newSystem == nil:
		err = errors.New("newSystem is nil")
	case opts.Workers < 0:
		err = errors.New("Options.Workers is negative")
	case opts.Timeout < 0:
		err = errors.New("Options.Timeout is negative")
	case opts.Duration < 0:
		err = errors.New("Options.Duration is negative")
	}
	return search.Options{
		Target:  search.Guarded(func() spec.System { return newSystem() }),
		Timeout: opts.Timeout,
		Suite:   suite,
		Strict:  opts.Strict,
		Known:   accepted,
		Out:     opts.Out,
	}, err
}

func errorOf(r *report.Report) error {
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
