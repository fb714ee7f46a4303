package run

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/internal/run/agents"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// A real cluster has its own time and agents, so the tester can only wait for
// it. Whatever may be due to a slow machine makes a run inconclusive.

// The errors of a live system that are no fault of the control plane's.
type (
	// Unsendable is a request that its API has no way to make.
	Unsendable string
	// Unsure ends a run that cannot be judged any further.
	Unsure string
	// Unseen ends one that could not be on a faster machine either.
	Unseen string
	// Unreachable ends all runs.
	Unreachable string
)

func (e Unsendable) Error() string  { return string(e) }
func (e Unsure) Error() string      { return string(e) }
func (e Unseen) Error() string      { return string(e) }
func (e Unreachable) Error() string { return string(e) }

const (
	// longestSleep is the most real time that one advance takes.
	longestSleep = 2 * shortWait
	// longestRealPause is the longest silence that is waited out. An update with
	// a delay of 30 s ends in one of 61 s.
	longestRealPause = 61 * time.Second
	// longestRealWait is how long a cluster is given to converge, beyond its timers.
	longestRealWait = 45 * time.Second
	// realTurn is how long a loaded node may take to stop a task and start the next.
	realTurn = 15 * time.Second
	// fewestLooks keeps a fast clock from using that up at once.
	fewestLooks = 20
	// A state that breaks a rule must outlast every timer by leastGrace, and by
	// slowness times the longest that the loops took to settle meanwhile.
	leastGrace = 3 * time.Second
	slowness   = 10
	lookGap    = 500 * time.Millisecond
)

// realClock cannot be moved, only waited for.
type realClock struct {
	noClock
}

func (c realClock) pass(d time.Duration) {
	if d > 0 {
		c.demand(spec.Request{Op: spec.OpAdvance, Duration: d})
	}
	c.demand(spec.Request{Op: spec.OpSettle})
}

func (c realClock) promptRetries() bool {
	c.demand(spec.Request{Op: spec.OpTouch})
	return true
}

// cannotShow notes what no real cluster can show, however fast it is. That skips
// a given scenario, and leaves a random run inconclusive.
func (r *Run) cannotShow(why, at string) {
	if obstacle := (scenario.Obstacle{Why: why, At: at}); r.written {
		r.beyondReach = cmp.Or(r.beyondReach, obstacle)
	} else {
		r.inconclusive = obstacle.String()
	}
}

// leaveOut deals with a step whose request could not be sent. It ends a given
// scenario, and a random one goes on as if the step had not been drawn.
func (r *Run) leaveOut(step scenario.Step) Outcome {
	outcome := Outcome{Skipped: string(r.unsent)}
	if r.written {
		r.unseen, r.unseenAt = Unseen(outcome.Skipped), step.String()
		r.report(r.step, step, outcome)
	}
	r.scenario.Steps, r.unsent = r.scenario.Steps[:r.step], ""
	r.step--
	r.settle(unlimited)
	return outcome
}

// awaitExpected gives a real cluster a while to meet an expectation. One that it
// does not meet accuses nobody: its author had other nodes in mind, and no delays.
func (r *Run) awaitExpected(step scenario.Step) {
	for looks := 0; r.unexpected(step) != "" && !r.over(); looks++ {
		if looks == fewestLooks/2 || step.Verb == scenario.ExpectReply {
			r.cannotShow("a real swarm's own nodes or pace may explain an expectation that was not met",
				fmt.Sprintf("%s: but %s", step, r.unexpected(step)))
			return
		}
		r.rest(lookGap)
	}
}

// nameNodes calls the cluster's nodes node1, node2 and so on.
func (r *Run) nameNodes() {
	for i, o := range r.send(spec.Request{Op: spec.OpList, Kind: spec.KindNode}, unrecorded).Objects {
		r.names.bind(fmt.Sprint("node", i+1), o.Ref())
	}
}

// awaitConvergence looks at a real cluster until it has surely converged.
// Silence does not show that: either nothing is left to do by the rules, or
// the silence has outlasted the longest pause that the model allows.
func (r *Run) awaitConvergence() {
	began, changed := r.now, r.now
	var slowest, allowed time.Duration
	prompted := false
	for looks := 0; !r.over(); looks++ {
		before, asked := r.commits, r.now
		gap := lookGap * time.Duration(min(looks, 1))
		r.rest(gap)
		slowest = max(slowest, r.now-asked-gap)
		cluster := r.judge.State.Cluster()
		pause := r.longestPause(cluster)
		allowed = max(allowed, time.Duration(turnsNeeded(cluster))*(min(pause, longestRealPause)+realTurn))
		switch still := r.commits == before; {
		case failsForEver(cluster):
			r.cannotShow("a real swarm never converges while it restarts a failing image without end", "")
			return
		case rejectedForEver(cluster):
			r.cannotShow("a real swarm never converges while its nodes reject a service's tasks without end", "")
			return
		case changed-began > allowed+longestRealWait && looks > fewestLooks:
			r.inconclusive = fmt.Sprintf("the cluster did not surely converge in %v", (r.now - began).Round(time.Second))
			return
		case !still || agentsBusy(cluster):
			changed, slowest, prompted = r.now, 0, false
		case r.nothingLeftToDo():
			r.barrier(spec.Converged)
			return
		case pause > longestRealPause:
			r.cannotShow(fmt.Sprintf("no pause of more than %v is waited out on a real swarm", longestRealPause), "")
			return
		case prompted && asked-changed >= pause+leastGrace+slowness*slowest:
			r.barrier(spec.Converged)
			return
		case !prompted && asked-changed >= pause:
			prompted = r.clock.promptRetries()
		}
	}
}

// longestPause is how long a cluster may be silent, and still go on.
func (r *Run) longestPause(c model.Cluster) time.Duration {
	pause := shortWait
	for s := range c.Services() {
		pause = max(pause, model.LongestPause(r.judge.State, s.ID))
	}
	return pause
}

// turnsNeeded bounds how many tasks a cluster starts one after another: an update
// and then its rollback may each take every slot of the largest service in turn.
func turnsNeeded(c model.Cluster) uint64 {
	const most = 20 // A larger service is not waited for.
	slots := uint64(len(c.List(spec.KindNode)))
	for s := range c.Services() {
		slots = max(slots, s.Spec.Replicas, s.Spec.Completions)
	}
	return 2 * min(slots, most)
}

// nothingLeftToDo asks the model what it would say if the cluster had converged.
func (r *Run) nothingLeftToDo() bool {
	for s := range r.judge.State.Cluster().Services() {
		if s.Update == spec.Updating || s.Update == spec.RollbackStarted {
			return false
		}
	}
	_, verdict := model.Step(r.judge.State, spec.Event{Barrier: spec.Converged})
	return len(verdict.Violations) == 0
}

// agentsBusy says that a task on a ready node has yet to start, stop, or end as
// its image or its job will have it.
func agentsBusy(c model.Cluster) bool {
	return slices.ContainsFunc(c.List(spec.KindTask), func(o spec.Object) bool {
		t := o.Task
		willEnd := t.State == spec.TaskRunning && scenario.Fate(t.Spec.Image) != spec.TaskRunning
		return cmp.Or(c.Node(t.Node), &spec.Node{}).State == spec.NodeReady && (agents.Awaited(t) || willEnd)
	})
}

// failsForEver says that a service is seen to restart an image that does not
// last, with no bound and no update that could end that. A real image cannot
// be healed.
func failsForEver(c model.Cluster) bool {
	for s := range c.Services() {
		policy := cmp.Or(s.Spec.Task.Restart, &spec.RestartPolicy{Condition: spec.RestartAny})
		fate := scenario.Fate(s.Spec.Task.Image)
		restarted := fate > spec.TaskComplete && policy.Condition != spec.RestartNone ||
			fate == spec.TaskComplete && policy.Condition == spec.RestartAny && !s.Spec.Mode.IsJob()
		if !restarted || policy.MaxAttempts > 0 || s.Update == spec.Updating {
			continue
		}
		for t := range c.TasksOf(s.ID) {
			if (t.State == fate || t.State == spec.TaskFailed) && t.Spec.Equal(&s.Spec.Task) {
				return true
			}
		}
	}
	return false
}

// rejectedForEver says that a slot's tasks are rejected again and again, with no
// bound. A real node does that to a task on a network where it has no address.
func rejectedForEver(c model.Cluster) bool {
	const inARow = 3
	for s := range c.Services() {
		policy := cmp.Or(s.Spec.Task.Restart, &spec.RestartPolicy{Condition: spec.RestartAny})
		if policy.Condition == spec.RestartNone || policy.MaxAttempts > 0 || s.Update == spec.Updating {
			continue
		}
		rejections, runs := map[uint64]int{}, map[uint64]bool{}
		for t := range c.TasksOf(s.ID) {
			runs[t.Slot] = runs[t.Slot] || t.State == spec.TaskRunning
			if t.State == spec.TaskRejected && t.Spec.Equal(&s.Spec.Task) {
				rejections[t.Slot]++
			}
		}
		for slot, n := range rejections {
			if n >= inARow && !runs[slot] {
				return true
			}
		}
	}
	return false
}
