package run

import (
	"errors"
	"time"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// These methods drive a run from outside any scenario, as a simulator does. Such
// a run is usually [Options.Endless].

// Call makes a control call, a change of the settings or a join,
// and judges it with what it wrote. Nothing
// settles. Payloads in the reply are digests.
func (r *Run) Call(req spec.Request) spec.Reply {
	req = scenario.AsDeclared(r.hello, req)
	if why := r.offer.Undeclared(&req); why != "" {
		return spec.Reply{Code: spec.Unimplemented, Error: why}
	}
	if why := r.unfit(&req); why != "" {
		return spec.Reply{Code: spec.InvalidArgument, Error: why}
	}
	if req.Service != nil {
		r.allowFor(req.Service)
	}
	var reply spec.Reply
	switch req.Op {
	case spec.OpJoin:
		if !r.playsAgents() {
			return spec.Reply{Code: spec.Unimplemented, Error: noAgentsToPlay}
		}
		reply = r.agents.Join(req)
	case spec.OpConfigure:
		reply = r.configure(req.Settings)
	default:
		reply = r.call(req)
	}
	if r.stale {
		r.keepUp()
		r.catchUp()
	}
	return reply
}

// Step takes one step, as if it were the next of a scenario.
func (r *Run) Step(step scenario.Step) Outcome {
	outcome := r.single(step)
	if r.opts.Endless {
		r.scenario.Steps, r.skipped = nil, 0
	}
	return outcome
}

// Settle lets the loops and the agents work until they are quiet.
func (r *Run) Settle() { r.settle(unlimited) }

// AdvanceTo moves the clock up to a time, unless it is past it, and settles.
func (r *Run) AdvanceTo(t time.Duration) { r.wait(max(0, t-r.now), unlimited) }

// Settings are those that the cluster has now.
func (r *Run) Settings() spec.Settings { return r.settings }

// Now is the target's clock, as of its last reply.
func (r *Run) Now() time.Duration { return r.now }

// Err says why the target can be driven no further, if so.
func (r *Run) Err() error {
	if r.crash != nil {
		return errors.New("the target " + r.crash.Reason)
	}
	return r.err
}

// drop forgets even the name of an object that is gone.
func (d *directory) drop(ref spec.Ref) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if e := d.byID[ref]; e != nil && d.byName[e.name] == e {
		delete(d.byName, e.name)
	}
	delete(d.byID, ref)
}
