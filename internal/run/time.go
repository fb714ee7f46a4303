package run

import (
	"math"
	"time"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

const (
	unlimited = math.MaxInt
	// failingRounds is how many rounds of reports may hold failures between two
	// moves of the clock. A bad image with no restart delay would go on for ever.
	failingRounds = 3
)

// pause takes a step that moves time or states an expectation.
func (r *Run) pause(step scenario.Step) {
	switch step.Verb {
	case scenario.Settle:
		r.settle(int(scenario.Rounds.Or(step.Args, unlimited)))
	case scenario.Advance:
		// Agents get a few turns on the way.
		left := scenario.Time.Get(step.Args)
		if r.hello.Live != nil {
			left = min(left, longestSleep)
		}
		piece := max(left/4, shortWait)
		for ; left > piece; left -= piece {
			r.wait(piece, unlimited)
		}
		r.wait(left, unlimited)
	case scenario.LoopStep:
		r.stepLoops(step.Args)
	case scenario.Converge:
		r.converge()
	case scenario.Probe:
		for _, id := range r.probe() {
			r.control(spec.Request{Op: spec.OpRemove, Kind: spec.KindService, Object: id}, nil)
			r.keepUp()
		}
		r.converge()
	default:
		r.expect(step)
	}
}

func (r *Run) stepLoops(args scenario.Args) {
	switch {
	case !r.hello.Can(spec.Log):
		r.settle(0)
	case !r.hello.Can(spec.Stepping):
		r.demand(spec.Request{Op: spec.OpPoll})
	default:
		choice := uint32(scenario.Choice.Get(args))
		for range scenario.Times.Or(args, 1) {
			r.demand(spec.Request{Op: spec.OpStep, Choice: choice})
			// Zero stays zero, and any other choice leads to a different one.
			choice = choice * 2654435761 >> 3
		}
	}
}

// catchUp reads the log if it may be behind. Clients make do with what was
// known when they began.
func (r *Run) catchUp() {
	if !r.overlapping() && r.stale && r.hello.Can(spec.Log) {
		r.demand(spec.Request{Op: spec.OpPoll})
	}
}

// keepUp follows a write that need not settle, unless there is no log to show it.
func (r *Run) keepUp() {
	if !r.hello.Can(spec.Log) {
		r.settle(0)
	}
}

func (r *Run) settle(rounds int) bool { return r.wait(0, rounds) }

// wait lets time pass, and then the agents and the cluster answer each other
// for at most so many rounds. It reports false if they would not stop.
func (r *Run) wait(d time.Duration, rounds int) bool {
	if !r.stopped {
		r.agents.OpenStreams()
	}
	r.rest(d)
	r.resolveDoubts()
	failures, patience := 0, patience{run: r}
	for range rounds {
		// Nobody answers agents or the volume controller while there is no leader.
		if r.stopped {
			break
		}
		before := r.commits
		wrote := r.volumes.work()
		opened, did := r.agents.OpenStreams(), r.agents.Work(failures < failingRounds)
		if did.Failed {
			failures++
		}
		if !wrote && !opened && !did.Reported || r.over() {
			break
		}
		r.rest(0)
		// Reports that change nothing are not worth repeating.
		if r.commits == before && !opened {
			break
		}
		if patience.spent() {
			return false
		}
	}
	return true
}

// rest settles the cluster, after moving the clock if there is one.
func (r *Run) rest(d time.Duration) {
	r.replaceDeposed()
	r.clock.pass(d)
	if r.replaceDeposed() {
		r.clock.pass(0)
	}
	r.stale = false
	if !r.hello.Can(spec.Log) {
		r.snapshot()
	}
	if !r.stopped {
		r.barrier(spec.Settled)
	}
}

func (r *Run) barrier(b spec.Barrier) {
	if r.over() {
		return
	}
	r.mark(spec.Event{Barrier: b})
	r.converged = b == spec.Converged
}

// patience bounds a loop by what a cluster of this size can need: a rolling
// update takes a few turns for each slot, and a job for each completion.
type patience struct {
	run          *Run
	turns, limit int
}

func (p *patience) spent() bool {
	const anyCluster, perSlot = 40, 6
	if p.turns++; p.turns < anyCluster {
		return false
	}
	if p.limit == 0 {
		cluster := p.run.judge.State.Cluster()
		nodes := len(cluster.List(spec.KindNode))
		p.limit = anyCluster
		for s := range cluster.Services() {
			p.limit += perSlot * (int(min(s.Spec.Replicas+s.Spec.Completions, math.MaxInt32)) + nodes)
		}
	}
	return p.turns > p.limit
}
