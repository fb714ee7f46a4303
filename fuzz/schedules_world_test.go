package fuzz

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/run/agents"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// stepwise is the world that is explored: one scenario on the reference
// implementation, with the model judging. Its moves are, in this order:
//
//   - a step of the allocator, the orchestrator, the scheduler or the dispatcher;
//   - an agent opens its stream to a new leader;
//   - an agent reports on one task;
//   - the scenario's next step;
//   - the leader changes. That happens at most once, and is never the default.
//
// Each move is a step of the scenario language, so a failure prints as a scenario.
type stepwise struct {
	t      testing.TB
	system *recorder
	run    *run.Run

	// script is what is left of the scenario.
	script        []scenario.Step
	unconnected   []string
	leaderChanged bool
	steps         int
	judged        func(run.Result)
}

// mostSteps is several times what the longest small scenario takes.
const mostSteps = 2000

// newStepwise takes the steps that precede the service, and settles after each.
func newStepwise(t testing.TB, hello spec.Hello, sc scenario.Scenario) *stepwise {
	first := slices.IndexFunc(sc.Steps, func(s scenario.Step) bool { return s.Verb == scenario.ServiceCreate })
	w := &stepwise{t: t, system: &recorder{System: impl.New()}, script: sc.Steps[first:]}
	w.run = run.Start(t.Context(), w.system, hello, sc.Settings, run.Options{})
	w.run.Do(sc.Steps[:first]...)
	return w
}

func (w *stepwise) departures() []int {
	moves := w.system.busyLoops(w.t.Context())
	outside := len(w.outside())
	for i := range outside {
		moves = append(moves, impl.Loops+i)
	}
	if len(moves) > 0 {
		moves = moves[1:]
	}
	if !w.leaderChanged {
		moves = append(moves, impl.Loops+outside)
	}
	return moves
}

func (w *stepwise) take(move int) {
	if move < impl.Loops {
		w.do(scenario.Step{Verb: scenario.LoopStep, Args: scenario.Args{scenario.Choice.Is(scenario.Count(move))}})
		if loop, _ := w.system.Stepped(); loop != move {
			w.t.Fatalf("loop %d was busy in a replay, and is idle now", move)
		}
	} else if outside := w.outside(); move-impl.Loops < len(outside) {
		w.takeOutside(outside, move-impl.Loops)
	} else {
		w.changeLeader()
	}
}

func (w *stepwise) takeDefault() bool {
	w.do(scenario.Step{Verb: scenario.LoopStep})
	if _, busy := w.system.Stepped(); busy {
		return true
	}
	outside := w.outside()
	if len(outside) == 0 {
		return false
	}
	if len(outside) == 1 && len(w.script) > 0 {
		// The cluster is at rest. Saying so has the model demand all that is due.
		w.do(scenario.Step{Verb: scenario.Settle, Args: scenario.Args{scenario.Rounds.Is(0)}})
	}
	w.takeOutside(outside, 0)
	return true
}

// judge lets the cluster converge, and probes it for leaks, as every run does.
func (w *stepwise) judge() {
	result, err := w.run.Finish()
	requireConforms(w.t, result, err)
	require.Empty(w.t, result.Inconclusive)
	if w.judged != nil {
		w.judged(result)
	}
}

func (w *stepwise) do(step scenario.Step) {
	step.Race = !step.Verb.Alone()
	w.steps++
	if !w.run.Do(step) || w.steps > mostSteps {
		w.judge()
		w.t.Fatal("the schedule does not come to an end")
	}
}

func (w *stepwise) changeLeader() {
	w.do(scenario.Step{Verb: scenario.LeaderChange})
	w.leaderChanged = true
	for _, o := range w.list(spec.KindNode) {
		if o.Node.State == spec.NodeReady {
			w.unconnected = append(w.unconnected, w.run.View().Name(o.Ref()))
		}
	}
}

// outside lists what the agents and the client may do next.
func (w *stepwise) outside() (steps []scenario.Step) {
	for _, node := range w.unconnected {
		steps = append(steps, scenario.Step{Verb: scenario.NodeConnect, Name: node})
	}
	return slices.Concat(steps, w.reports(), w.script[:min(len(w.script), 1)])
}

func (w *stepwise) takeOutside(outside []scenario.Step, i int) {
	w.do(outside[i])
	switch {
	case i < len(w.unconnected):
		w.unconnected = slices.Delete(w.unconnected, i, i+1)
	case i == len(outside)-1 && len(w.script) > 0:
		w.script = w.script[1:]
	}
}

// reports lists those that are due, newest task first. A scenario can name two
// tasks of a slot: the newest and, with --old, the next that has not ended.
func (w *stepwise) reports() (steps []scenario.Step) {
	named := map[string]int{}
	for _, o := range slices.Backward(w.list(spec.KindTask)) {
		task, name := o.Task, w.placeOf(o.Task)
		newer := named[name]
		if newer > 1 || newer == 1 && task.State > spec.TaskRunning {
			continue
		}
		named[name]++
		if !agents.Awaited(task) || !w.isUp(task.Node) {
			continue
		}
		step := scenario.Step{Verb: scenario.TaskReport, Name: name, Args: scenario.Args{scenario.State.Is(nextState(task))}}
		if newer == 1 {
			step.Args = append(step.Args, scenario.Old.Is(scenario.Set{}))
		}
		steps = append(steps, step)
	}
	return steps
}

// nextState is where an agent takes a task that is behind its desired state.
func nextState(task *spec.Task) spec.TaskState {
	switch {
	case task.Desired > spec.TaskRunning:
		return spec.TaskShutdown
	case task.Desired == spec.TaskRunning && scenario.Fate(task.Spec.Image) == spec.TaskRejected:
		return spec.TaskRejected
	}
	return task.Desired
}

// placeOf is like "web.1" or "web.node1".
func (w *stepwise) placeOf(task *spec.Task) string {
	view := w.run.View()
	service := view.Name(spec.Ref{Kind: spec.KindService, ID: spec.ID(task.Service)})
	if task.Slot == 0 {
		return service + "." + view.Name(spec.Ref{Kind: spec.KindNode, ID: spec.ID(task.Node)})
	}
	return fmt.Sprint(service, ".", task.Slot)
}

func (w *stepwise) isUp(id spec.NodeID) bool {
	return slices.ContainsFunc(w.list(spec.KindNode), func(o spec.Object) bool {
		return o.Node.ID == id && o.Node.State == spec.NodeReady
	})
}

// list looks into the store, oldest first. That changes nothing, and is no part of the history.
func (w *stepwise) list(kind spec.Kind) []spec.Object {
	reply, err := w.system.System.Call(w.t.Context(), spec.Request{Op: spec.OpList, Kind: kind})
	if err != nil {
		w.t.Fatal(err)
	}
	return reply.Objects
}

// recorder is the reference implementation, and all that it has been asked.
type recorder struct {
	*impl.System
	requests []spec.Request
}

func (r *recorder) Call(ctx context.Context, req spec.Request) (spec.Reply, error) {
	r.requests = append(r.requests, req)
	return r.System.Call(ctx, req)
}

// busyLoops lists the loops that have a step to take. A loop finds that out only
// by taking it, so the question is put to copies, which are made by replay.
func (r *recorder) busyLoops(ctx context.Context) (loops []int) {
	for next := 0; next < impl.Loops; {
		twin := impl.New()
		for _, req := range r.requests {
			_, _ = twin.Call(ctx, req)
		}
		_, _ = twin.Call(ctx, spec.Request{Op: spec.OpStep, Choice: uint32(next)})
		// An idle loop passes its step on to the next, and the last to the first.
		loop, busy := twin.Stepped()
		if !busy || loop < next {
			break
		}
		loops, next = append(loops, loop), loop+1
	}
	return loops
}
