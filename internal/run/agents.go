package run

import (
	"slices"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// agents are the nodes' side of the cluster. They act on what the store says,
// not on their streams, so a fault in a stream stays that one fault.
type agents struct {
	all    []*agent
	byNode map[spec.NodeID]*agent
	// usual is the behaviour of a node that joins.
	usual behaviour
	// streams says that agents keep a stream open, and redial that some may
	// have none.
	streams, redial bool
	// healed makes every image run.
	healed bool

	// duties are the tasks and volumes that may call for a report, so that a
	// round of reports does not look at the whole cluster.
	duties []*duty
	byRef  map[spec.Ref]*duty
}

type agent struct {
	behaviour
	node spec.NodeID
	up   bool
	// stream is the call that opened its stream, if it has one; offline keeps
	// it from opening another.
	stream  spec.RequestID
	offline bool
}

type behaviour struct{ slowStart, slowStop, failing bool }

type duty struct {
	ref spec.Ref
	// object is empty once it is deleted.
	object spec.Object
	// doomed marks a task that was started from an image that will not last.
	doomed bool
}

func newAgents() agents {
	return agents{byNode: map[spec.NodeID]*agent{}, byRef: map[spec.Ref]*duty{}}
}

func (as *agents) agent(node spec.NodeID) *agent {
	a := as.byNode[node]
	if a == nil {
		a = &agent{behaviour: as.usual, node: node}
		as.all, as.byNode[node] = append(as.all, a), a
	}
	return a
}

func (as *agents) streamClosed(node spec.NodeID, stream spec.RequestID) {
	if a := as.byNode[node]; a != nil && a.stream == stream {
		a.stream, as.redial = 0, true
	}
}

// consider notes what a change may ask of an agent.
func (as *agents) consider(change spec.Change) {
	if change.Node != nil && change.Deleted {
		as.agent(change.Node.ID).up = false
	}
	if change.Task == nil && change.Volume == nil {
		return
	}
	ref := change.Ref()
	d := as.byRef[ref]
	switch {
	case d != nil && change.Deleted:
		d.object = spec.Object{}
	case d != nil:
		d.object = change.Object
	case !change.Deleted && (change.Volume != nil || awaitsAgent(change.Task)):
		d = &duty{ref: ref, object: change.Object}
		as.duties, as.byRef[ref] = append(as.duties, d), d
	}
}

func awaitsAgent(t *spec.Task) bool {
	return spec.TaskAssigned <= t.State && t.State <= spec.TaskRunning && t.State < t.Desired
}

// instruct carries out the step "agents".
func (r *Run) instruct(args scenario.Args) {
	set := func(b *behaviour) {
		switch scenario.Behaviour.Get(args) {
		case scenario.SlowStart:
			b.slowStart = true
		case scenario.SlowStop:
			b.slowStop = true
		case scenario.Failing:
			b.failing = true
		default:
			*b = behaviour{}
		}
	}
	if scenario.Node.In(args) {
		set(&r.agent(r.names.nodeID(string(scenario.Node.Get(args)))).behaviour)
		return
	}
	set(&r.usual)
	for _, a := range r.all {
		set(&a.behaviour)
	}
}

// restore makes every agent obey, and open its stream again.
func (as *agents) restore() {
	as.usual = behaviour{}
	for _, a := range as.all {
		as.redial = as.redial || a.offline
		a.behaviour, a.offline = behaviour{}, false
	}
}

func (r *Run) connect(a *agent) Outcome {
	reply := r.call(spec.Request{Op: spec.OpConnect, Node: a.node})
	if reply.Code == spec.Accepted {
		a.stream = reply.ID
	}
	return outcomeOf(reply)
}

// dial opens the streams that agents lack, and reports whether it opened any.
func (r *Run) dial() (opened bool) {
	if !r.streams || !r.redial || r.stopped {
		return false
	}
	r.redial = false
	for _, a := range r.all {
		if a.up && !a.offline && a.stream == 0 {
			accepted := r.connect(a).Code == spec.Accepted
			opened, r.redial = opened || accepted, r.redial || !accepted
		}
	}
	return opened
}

// round is what the agents did when they last worked.
type round struct{ reported, failed bool }

// work has every agent make the reports that it owes. Unless mayFail, a task
// that is to fail is left for later.
func (r *Run) work(mayFail bool) (did round) {
	if r.stopped {
		return did
	}
	r.duties = slices.DeleteFunc(r.duties, func(d *duty) bool {
		var open bool
		switch o := d.object; {
		case o.Task != nil && r.hello.Covers(spec.AreaTasks):
			open = r.tendTask(d, mayFail, &did)
		case o.Volume != nil:
			open = r.tendVolume(o.Volume, &did)
		}
		if !open {
			delete(r.byRef, d.ref)
		}
		return !open
	})
	return did
}

// tendTask reports on a task if that is due, and says whether to come back.
func (r *Run) tendTask(d *duty, mayFail bool, did *round) bool {
	t := d.object.Task
	if !awaitsAgent(t) && (!d.doomed || t.State != spec.TaskRunning) {
		return false
	}
	a, fate := r.agent(t.Node), spec.TaskRunning
	if !r.healed {
		fate = scenario.Fate(t.Spec.Image)
	}
	var state spec.TaskState
	switch {
	case !a.up:
		return true
	case t.Desired > spec.TaskRunning:
		if a.slowStop {
			return true
		}
		state = spec.TaskShutdown
	case t.State == spec.TaskRunning:
		if fate == spec.TaskRunning {
			return false
		}
		state = max(fate, spec.TaskComplete)
	case a.slowStart:
		return true
	case fate == spec.TaskRejected:
		state = fate
	case t.Desired == spec.TaskRunning && a.failing:
		state = spec.TaskFailed
	default:
		state, d.doomed = t.Desired, fate != spec.TaskRunning
	}
	if fails := state > t.Desired && t.Desired <= spec.TaskRunning; fails {
		if !mayFail {
			return true
		}
		did.failed = true
	}
	did.reported = true
	r.call(spec.Request{Op: spec.OpReport, Node: t.Node, Object: d.ref.ID, State: state})
	return true
}

// tendVolume lets go of a volume where asked to, and says whether to come back.
func (r *Run) tendVolume(v *spec.Volume, did *round) (open bool) {
	for _, p := range v.Publications {
		if p.State != spec.PendingNodeUnpublish {
			continue
		}
		open = true
		if a := r.agent(p.Node); a.up && !a.slowStop {
			did.reported = true
			r.call(spec.Request{Op: spec.OpUnpublished, Node: p.Node, Object: spec.ID(v.ID)})
		}
	}
	return open
}
