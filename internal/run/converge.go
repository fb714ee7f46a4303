package run

import (
	"fmt"
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

const (
	// failingWaits is how often time passes in a converge before images heal.
	failingWaits = 3
	// longestWait is as long as converge waits for a timer.
	longestWait = 1000 * time.Hour
	// mostPrompts is how often converge gives a retry its cue. One that answers
	// each cue with a commit is not restless: without them it stops.
	mostPrompts = 3
)

// timer is a wait that a service has asked for. It ends with the service.
type timer struct {
	service string
	length  time.Duration
}

// allowFor notes the timers that a spec asks for, so that converge outwaits them.
func (r *Run) allowFor(s *spec.ServiceSpec) {
	r.outside.Lock()
	defer r.outside.Unlock()
	var longest time.Duration
	if restart := s.Task.Restart; restart != nil && restart.Delay != nil {
		longest = *restart.Delay
	}
	for _, c := range []*spec.UpdateConfig{s.Update, s.Rollback} {
		if c != nil {
			longest = max(longest, c.Delay)
			if c.Monitor != nil {
				longest = max(longest, *c.Monitor)
			}
		}
	}
	if longest > longestWait {
		r.endless = append(r.endless, timer{s.Name, longest})
	} else {
		r.longest = max(r.longest, longest)
	}
}

// converge ends all faults and lets time pass until nothing more happens.
func (r *Run) converge() {
	if r.converged {
		return
	}
	if len(r.endless) > 0 {
		r.catchUp()
	}
	r.endless = slices.DeleteFunc(r.endless, func(t timer) bool { return r.names.lookup(spec.KindService, t.service).object.Service == nil })
	if len(r.endless) > 0 {
		r.inconclusive = fmt.Sprintf("a delay of %v is too long to wait out", r.endless[0].length)
		r.settle(unlimited)
		return
	}
	if r.hello.Live != nil {
		r.awaitConvergence()
		return
	}
	if r.armed {
		r.demand(spec.Request{Op: spec.OpFail})
		r.armed = false
	}
	if r.stopped {
		r.startLeader()
	}
	r.agents.Obey()
	if r.comeToRest() {
		r.barrier(spec.Converged)
	} else {
		r.barrier(spec.Restless)
	}
	r.agents.HealImages(false)
}

// comeToRest waits until the last wait has passed without a commit, and reports
// false if commits do not stop.
func (r *Run) comeToRest() bool {
	if r.stale || !r.agents.Idle() || !r.volumes.idle() {
		r.settle(unlimited)
	}
	var quiet time.Duration
	healed, prompts, patience := false, 0, patience{run: r}
	for waits := 0; !r.over(); waits++ {
		before := r.commits
		wait, last := r.clock.nextWait(quiet, r.longest)
		healed = healed || last || waits >= failingWaits
		r.agents.HealImages(healed)
		calm := r.wait(wait, unlimited)
		if last && r.commits == before && prompts < mostPrompts && r.clock.promptRetries() {
			prompts++
			calm = r.settle(unlimited)
		}
		switch {
		case r.commits == before && last:
			return true
		case r.commits == before:
			quiet += wait
		case healed && !calm || patience.spent():
			return false
		default:
			quiet = 0
		}
	}
	return false
}

// probe asks for everything that nobody owns, and returns the services that did.
func (r *Run) probe() (probes []spec.ID) {
	r.converge()
	if !r.converged {
		return nil
	}
	wanted := r.wantedProbes()
	if len(wanted) == 0 {
		return nil
	}
	r.barrier(spec.Probing)
	for i := range wanted {
		req := spec.Request{Op: spec.OpCreate, Kind: spec.KindService, Service: &wanted[i]}
		if r.offer.Undeclared(&req) != "" {
			continue
		}
		reply := r.call(req)
		r.excuse(&req, reply)
		if reply.Code == spec.Accepted {
			probes = append(probes, reply.Objects[0].Ref().ID)
		}
		r.keepUp()
	}
	r.converge()
	return probes
}

// wantedProbes are never thorough without a log, where each costs a snapshot.
func (r *Run) wantedProbes() []spec.ServiceSpec {
	if r.scenario.Thorough && r.hello.Can(spec.Log) {
		return model.ThoroughProbes(r.judge.State)
	}
	return model.Probes(r.judge.State)
}
