package run

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/swarmspec/swarmspec/internal/run/agents"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// world is what the runner knows of the cluster and its surroundings.
type world struct {
	names    *directory
	payloads atomic.Uint64

	// outside lets one client at a time inject a fault or play the outside
	// world, and guards the fields below while clients run.
	outside  sync.Mutex
	clock    clock
	agents   *agents.Agents
	volumes  *volumeController
	settings spec.Settings
	// managers is how many of the first nodes join as managers.
	managers int
	stopped  bool
	// deposed says that a failed commit has cost the leader its place.
	deposed bool
	// armed says that commits may be about to fail.
	armed bool
	// longest is the longest wait that any spec has asked for.
	longest time.Duration
	// endless are the waits that are too long to sit out.
	endless []timer
	// doubts are the kinds of object about which a reply was lost.
	doubts []spec.Kind

	// commits counts what the system has written or tried to, as far as seen.
	commits int
	// listed is the last snapshot of a target without a log.
	listed map[spec.Ref]spec.Object
}

// notice keeps up with the log.
func (r *Run) notice(n spec.Notice) {
	if r.playsAgents() {
		r.agents.Notice(n)
	}
	if n.Commit == nil {
		return
	}
	if n.Commit.Failed && r.hello.FailureDeposes && r.hello.Can(spec.LeaderChange) {
		r.deposed = true
	}
	// A commit with no changes is a touch, or another that no rule looks at.
	if len(n.Commit.Changes) > 0 || n.Commit.Failed {
		r.commits++
	}
	for _, change := range n.Commit.Changes {
		switch {
		case change.Task != nil:
		case change.Deleted:
			r.names.forget(change.Ref())
			// A node keeps its name, so that it joins again under a new ID.
			if r.opts.Endless && change.Node == nil {
				r.names.drop(change.Ref())
			}
		default:
			r.names.learn(change.Object)
		}
		if change.Volume != nil {
			r.volumes.notice(change)
		}
	}
}

// play takes a step that is a fault, or a move of the outside world.
func (r *Run) play(step scenario.Step) Outcome {
	r.start.pass()
	r.outside.Lock()
	defer r.outside.Unlock()
	req := spec.Request{Op: step.Verb.Op()}
	switch step.Verb {
	case scenario.LeaderStop:
		r.stopLeader()
	case scenario.LeaderStart:
		r.startLeader()
	case scenario.LeaderChange:
		r.stopLeader()
		r.startLeader()
	case scenario.CommitFail:
		req.Skip, req.Count = uint32(scenario.Skip.Get(step.Args)), uint32(scenario.Times.Or(step.Args, 1))
		r.demand(req)
		r.armed = true
	case scenario.SwarmUpdate:
		return outcomeOf(r.configure(&spec.Settings{
			HistoryLimit: int(scenario.HistoryLimit.Or(step.Args, scenario.Count(r.settings.HistoryLimit))),
			LogDriver:    string(scenario.DefaultLogDriver.Or(step.Args, scenario.Text(r.settings.LogDriver))),
		}))
	case scenario.DriverSet:
		req.Answer = &spec.DriverAnswer{
			Driver: step.Name, Value: r.payload(step),
			DoNotReuse: scenario.DoNotReuse.In(step.Args), Fail: scenario.Fail.In(step.Args),
			PerTask: scenario.PerTask.In(step.Args),
		}
		return outcomeOf(r.call(req))
	default:
		if step.Verb.Kind() == spec.KindVolume {
			return r.volumes.take(step)
		}
		return r.playNode(step)
	}
	return Outcome{}
}

func (r *Run) configure(settings *spec.Settings) spec.Reply {
	reply := r.call(spec.Request{Op: spec.OpConfigure, Settings: settings})
	if reply.Code == spec.Accepted && settings != nil {
		r.settings = *settings
	}
	return reply
}

// taskNamed finds a step's task, or makes up one that does not exist.
func (r *Run) taskNamed(step scenario.Step) *spec.Task {
	r.catchUp()
	if task := r.findTask(step.Name, scenario.Old.In(step.Args)); task != nil {
		return task
	}
	return &spec.Task{ID: "no-such-task", Node: r.names.nodeID(scenario.FirstNode), State: spec.TaskAssigned}
}

func (r *Run) stopLeader() {
	r.demand(spec.Request{Op: spec.OpStop})
	r.stopped = true
	if r.playsAgents() {
		r.agents.LeaderStopped()
	}
}

func (r *Run) startLeader() {
	r.demand(spec.Request{Op: spec.OpStart})
	r.stopped = false
}

// replaceDeposed changes the leader if a commit has failed under it, and reports
// whether it did.
func (r *Run) replaceDeposed() bool {
	due := r.deposed && !r.stopped
	r.deposed = false
	if due {
		r.stopLeader()
		r.startLeader()
		r.agents.OpenStreams()
	}
	return due
}
