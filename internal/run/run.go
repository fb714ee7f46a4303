// Package run takes a scenario's steps on a system and has the model judge the
// history as it grows. It plays the world around the control plane: clients,
// agents, secret drivers, the volume controller and the clock.
package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/swarmspec/swarmspec/internal/run/agents"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/linearizability"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// Options adjust a run. The zero value is fine.
type Options struct {
	// Tolerate lets the run go on after a violation of a must rule.
	Tolerate func(model.Violation) bool
	// Record gets each event before it is judged.
	Record func(spec.Event)
	// Observe is told of each step once it is done.
	Observe func(Progress)
	// Violated is told of each violation as it is found.
	Violated func(Violation)
	// Verbose asks the system for its own log lines, which become events.
	Verbose bool
	// Unprobed ends a run once it has converged, without the probes for leaks.
	Unprobed bool
	// Endless is for a run of any length. It goes on past every violation, and
	// keeps no events, steps or violations: Record and Violated get them.
	Endless bool
	// Objects, for a system that can [spec.Restore], are what the cluster starts
	// with, in place of an ingress network and nodes.
	Objects []spec.Object
}

// Result is what a run did and found.
type Result struct {
	// Scenario holds the steps that were taken, and repeats the run.
	Scenario scenario.Scenario
	// Events end with the first violation that ends a run, if there is one. Where
	// calls overlap, they go on to the end of the calls that were made.
	Events     []spec.Event
	Violations []Violation
	// Exercised and Excused are those of the [Judge].
	Exercised, Excused map[spec.RuleID]int
	// Inconclusive says why the run, if it found nothing, is no pass.
	Inconclusive string
	// Skipped says why a real cluster could not be held to all of a given scenario.
	Skipped scenario.Obstacle
	Crash   *spec.Crash
	// Order is the verdict on the order of calls, if the run let them overlap.
	Order *linearizability.Result
}

// Violation is a broken rule, and where in the run it broke.
type Violation struct {
	model.Violation
	// Step is an index into the scenario's steps: -1 for setting up, and their
	// number for the converge and probes that close every run.
	Step int
	// Event is an index into the history.
	Event int
	// Unmet marks a failed expectation. The history alone does not show it, and
	// it means nothing once a step is dropped.
	Unmet bool
}

// Progress is what one step did.
type Progress struct {
	// Index counts as [Violation.Step] does.
	Index int
	Step  scenario.Step
	Outcome
	// Events and Violations are those judged since the last step. What a step
	// that races has done shows only when the log is next read.
	Events     []spec.Event
	Violations []Violation
	State      model.State
}

// Outcome is the answer to a step's own call.
type Outcome struct {
	Code  spec.Code
	Error string
	// Skipped says why no call was made.
	Skipped  string
	answered bool
}

// Source supplies a run's steps as it goes.
type Source interface {
	Settings() scenario.Args
	// Next returns the next few steps, or none to end the run.
	Next(View) []scenario.Step
}

// Scenario runs a given scenario. The error is the context's, or a
// [*stdio.ProtocolError]; the result then holds what was found so far.
func Scenario(ctx context.Context, sys spec.System, hello spec.Hello, sc scenario.Scenario, opts Options) (Result, error) {
	if areas, abilities := sc.Lacks(hello); len(areas)+len(abilities) > 0 {
		return Result{Scenario: sc, Inconclusive: fmt.Sprintf("the target lacks the areas %v and abilities %v", areas, abilities)}, nil
	}
	if denied := sc.Denied(hello); len(denied) > 0 {
		return Result{Scenario: sc, Inconclusive: fmt.Sprintf("the target is without the features %v", denied)}, nil
	}
	r := newRun(ctx, sys, hello, scenario.Scenario{Name: sc.Name, Comment: sc.Comment, Settings: sc.Settings, Thorough: sc.Thorough}, opts)
	r.written = true
	r.setUp(sc)
	r.Do(sc.Steps...)
	if len(sc.Steps) == 0 {
		r.inconclusive = "the scenario has no steps"
	}
	return r.Finish()
}

// Generated runs the steps that a source supplies. Errors are as for [Scenario].
func Generated(ctx context.Context, sys spec.System, hello spec.Hello, source Source, opts Options) (Result, error) {
	r := Start(ctx, sys, hello, source.Settings(), opts)
	for !r.over() {
		steps := source.Next(r.View())
		if len(steps) == 0 {
			break
		}
		r.Do(steps...)
	}
	return r.Finish()
}

// Run is a run in progress, for one goroutine to drive.
type Run struct {
	*session
	world
	offer    scenario.Offer
	scenario scenario.Scenario
	// observed counts the events and violations that the observer has seen.
	observed struct{ events, violations int }

	// written says that the steps were given, so that none may be left out.
	written bool
	// beyondReach is why a real cluster cannot show what they ask for.
	beyondReach scenario.Obstacle
	// unseenAt is the step that could not be sent, if that has ended the run.
	unseenAt     string
	last         Outcome
	skipped      int
	inconclusive string
}

// Start resets the system and sets up a cluster.
func Start(ctx context.Context, sys spec.System, hello spec.Hello, settings scenario.Args, opts Options) *Run {
	r := newRun(ctx, sys, hello, scenario.Scenario{Settings: settings}, opts)
	r.setUp(r.scenario)
	return r
}

func newRun(ctx context.Context, sys spec.System, hello spec.Hello, start scenario.Scenario, opts Options) *Run {
	r := &Run{offer: scenario.OfferOf(hello), scenario: start}
	r.session = newSession(ctx, sys, hello, newHistory(ctx, opts, r.notice))
	r.names, r.longest = newDirectory(), hello.Defaults.Monitor
	r.clock = clockOf(r.session)
	manager := agents.Manager{Hello: hello, Call: r.call, Cluster: func() model.Cluster { return r.judge.State.Cluster() }}
	r.agents = agents.New(manager, !scenario.NoStreams.In(start.Settings))
	r.volumes = &volumeController{run: r, bySteps: map[spec.VolumeID][]spec.NodeID{}}
	return r
}

// Do takes steps, and reports whether the run goes on.
func (r *Run) Do(steps ...scenario.Step) bool {
	// Clients of an earlier call have finished, and the scenario must say so.
	if taken := r.scenario.Steps; len(steps) > 0 && steps[0].Client != 0 && len(taken) > 0 && taken[len(taken)-1].Client != 0 {
		r.single(scenario.Step{Verb: scenario.Settle})
	}
	for len(steps) > 0 && !r.over() {
		n := slices.IndexFunc(steps, func(s scenario.Step) bool { return s.Client == 0 })
		switch n {
		case 0:
			r.single(steps[0])
			n = 1
		case -1:
			n = len(steps)
			fallthrough
		default:
			r.together(steps[:n])
		}
		steps = steps[n:]
	}
	return !r.over()
}

func (r *Run) single(step scenario.Step) Outcome {
	r.step = len(r.scenario.Steps)
	r.scenario.Steps = append(r.scenario.Steps, step)
	var outcome Outcome
	if step.Verb.Alone() {
		r.pause(step)
	} else {
		outcome = r.act(step)
		if r.unsent != "" {
			return r.leaveOut(step)
		}
		r.last = outcome
		if !step.Race || !r.hello.Can(spec.Log) {
			r.settle(unlimited)
		}
	}
	r.report(r.step, step, outcome)
	return outcome
}

func (r *Run) report(index int, step scenario.Step, outcome Outcome) {
	if outcome.Skipped != "" {
		r.skipped++
	}
	if r.opts.Observe != nil {
		r.opts.Observe(Progress{index, step, outcome, r.events[r.observed.events:], r.violations[r.observed.violations:], r.judge.State})
		r.observed.events, r.observed.violations = len(r.events), len(r.violations)
	}
}

// Finish converges, probes for leaks, checks the order of calls if they could
// overlap, and returns what the run found. Errors are as for [Scenario].
func (r *Run) Finish() (Result, error) {
	r.step = len(r.scenario.Steps)
	closing := !r.over()
	switch {
	case closing && r.opts.Unprobed:
		r.converge()
	case closing:
		r.probe()
	}
	r.close()
	var order *linearizability.Result
	if r.err == nil {
		order = r.checkOrder()
	}
	if closing || r.observed.violations < len(r.violations) {
		r.report(r.step, scenario.Step{Verb: scenario.Probe}, Outcome{})
	}
	if r.skipped > 0 && r.skipped == len(r.scenario.Steps) {
		r.inconclusive = "every step was skipped"
	}
	if r.unseen != "" {
		r.cannotShow(string(r.unseen), r.unseenAt)
	}
	// The steps of a random run, once written down, may read as if it had no manager.
	if r.hello.Can(spec.Managers) && int(r.scenario.Managers()) != r.managers {
		r.scenario.Settings = append(slices.Clip(r.scenario.Settings), scenario.Managers.Is(scenario.Count(r.managers)))
	}
	result := Result{
		Scenario: r.scenario, Events: r.events, Violations: r.violations,
		Exercised: r.judge.Exercised, Excused: r.judge.Excused,
		Inconclusive: cmp.Or(string(r.unsure), r.inconclusive), Crash: r.crash, Order: order,
	}
	if r.beyondReach.Why != "" && len(r.violations) == 0 {
		result.Skipped, result.Inconclusive = r.beyondReach, ""
	}
	return result, r.err
}
