package run

import (
	"fmt"
	"math"
	"time"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

const (
	unlimited = math.MaxInt
	// failingRounds is how many rounds of reports may hold failures between two
	// moves of the clock. A bad image with no restart delay would go on for ever.
	failingRounds = 3
	// failingWaits is how often time passes in a converge before images heal.
	failingWaits = 3

	// shortWait outlasts the default restart delay and monitor period, and
	// retryWait the slowest retry that a control plane may take.
	shortWait = 6 * time.Second
	retryWait = 5*time.Minute + time.Second
	// longestWait is as long as converge waits for a timer.
	longestWait = 1000 * time.Hour
	// touches is how often converge gives a retry its cue. One that answers each
	// cue with a commit is not restless: without them it stops.
	touches = 3
)

// pause takes a step that moves time or states an expectation.
func (r *Run) pause(step scenario.Step) {
	switch step.Verb {
	case scenario.Settle:
		r.settle(int(scenario.Rounds.Or(step.Args, unlimited)))
	case scenario.Advance:
		// Agents get a few turns on the way.
		left := scenario.Time.Get(step.Args)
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
	r.dial()
	r.rest(d)
	r.resolveDoubts()
	failures, patience := 0, patience{run: r}
	for range rounds {
		before := r.commits
		opened, did := r.dial(), r.work(failures < failingRounds)
		if did.failed {
			failures++
		}
		if !opened && !did.reported || r.over() {
			break
		}
		// Reports that change nothing are not worth repeating.
		if r.rest(0); r.commits == before && !opened {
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
	if d > 0 && r.hello.Can(spec.Clock) {
		r.demand(spec.Request{Op: spec.OpAdvance, Duration: d})
	} else {
		r.demand(spec.Request{Op: spec.OpSettle})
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
// update takes a few turns for each slot.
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
		p.limit = anyCluster
		for s := range p.run.state.Cluster().Services() {
			p.limit += perSlot * (int(s.Spec.Replicas) + len(p.run.all))
		}
	}
	return p.turns > p.limit
}

// allowFor notes the timers that a spec asks for, so that converge outwaits them.
func (r *Run) allowFor(s *spec.ServiceSpec) {
	r.outside.Lock()
	defer r.outside.Unlock()
	if restart := s.Task.Restart; restart != nil && restart.Delay != nil {
		r.longest = max(r.longest, *restart.Delay)
	}
	for _, c := range []*spec.UpdateConfig{s.Update, s.Rollback} {
		if c != nil {
			r.longest = max(r.longest, c.Delay)
			if c.Monitor != nil {
				r.longest = max(r.longest, *c.Monitor)
			}
		}
	}
}

// converge ends all faults and lets time pass until nothing more happens.
func (r *Run) converge() {
	if r.converged {
		return
	}
	if r.longest > longestWait {
		r.inconclusive = fmt.Sprintf("a delay of %v is too long to wait out", r.longest)
		r.settle(unlimited)
		return
	}
	if r.armed {
		r.demand(spec.Request{Op: spec.OpFail})
		r.armed = false
	}
	if r.stopped {
		r.startLeader()
	}
	r.restore()
	if r.comeToRest() {
		r.barrier(spec.Converged)
	} else {
		r.barrier(spec.Restless)
	}
	r.healed = false
}

// comeToRest waits in steps that grow while nothing happens, so that agents
// answer a timer soon after it fires, and a quiet cluster costs few calls.
func (r *Run) comeToRest() bool {
	if r.stale || r.redial || len(r.duties) > 0 {
		r.settle(unlimited)
	}
	var quiet time.Duration
	touched, patience := 0, patience{run: r}
	for waits := 0; !r.over(); waits++ {
		before := r.commits
		r.healed = waits >= failingWaits || r.healed
		step := max(shortWait, quiet)
		// An update watches its last task for the delay and a second more.
		last := quiet >= max(shortWait, r.longest+time.Second) || !r.hello.Can(spec.Clock)
		if last {
			step, r.healed = retryWait, true
		}
		calm := r.wait(step, unlimited)
		if last && r.commits == before && touched < touches && r.hello.Can(spec.Clock) {
			touched++
			r.demand(spec.Request{Op: spec.OpTouch})
			calm = r.settle(unlimited)
		}
		switch {
		case r.commits == before && last:
			return true
		case r.commits == before:
			quiet += step
		case r.healed && !calm || patience.spent():
			return false
		default:
			quiet = 0
		}
	}
	return false
}

// probe asks for everything that nobody owns, and returns the services that did.
func (r *Run) probe() (probes []spec.ID) {
	if r.converge(); !r.converged {
		return nil
	}
	wanted := model.Probes(r.state)
	if len(wanted) == 0 {
		return nil
	}
	r.barrier(spec.Probing)
	for i := range wanted {
		req := spec.Request{Op: spec.OpCreate, Kind: spec.KindService, Service: &wanted[i]}
		reply := r.call(req)
		if r.excuse(&req, reply); reply.Code == spec.Accepted {
			probes = append(probes, reply.Objects[0].Ref().ID)
		}
		r.keepUp()
	}
	r.converge()
	return probes
}
