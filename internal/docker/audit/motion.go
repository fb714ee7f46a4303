package audit

import (
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// grace is how long the control plane may take over what it can do at once. It
// needs milliseconds, but clocks differ and files are saved one by one.
const grace = time.Minute

// Certainty says whether a finding could be gone in a moment.
type Certainty string

// Values of [Certainty].
const (
	Certain         Certainty = "certain"
	PossiblyPassing Certainty = "possibly passing"
	// inHand is for what the swarm can be seen to be working on. It is no finding.
	inHand Certainty = ""
)

// activity is what goes on among the tasks of a service.
type activity struct {
	latest time.Time
	// busy says that a node or a timer has yet to act on one of them, or that
	// one changed while the swarm was read.
	busy bool
	// pause is how long the model lets the service be silent with work left.
	pause time.Duration
}

func (c *cluster) findActivity() {
	c.activity, c.movingSlots = map[spec.ServiceID]activity{}, map[slotKey]bool{}
	taken := map[slotKey]bool{}
	for _, o := range c.objects {
		if t := o.Task; t != nil {
			a := c.activity[t.Service]
			written, slot := c.updated[spec.ID(t.ID)], slotOf(t)
			c.activity[t.Service] = activity{latest: later(a.latest, written), busy: a.busy || c.unsettled(t)}
			// A start-first update has two tasks in a slot.
			if c.unsettled(t) || c.age(written) < grace || wanted(t) && taken[slot] {
				c.movingSlots[slot] = true
			}
			taken[slot] = taken[slot] || wanted(t)
			endsSoon := !wanted(t) && c.withAgent(t) || t.Desired == spec.TaskComplete && t.State >= spec.TaskAssigned && !ended(t)
			c.roomMayComeFree = c.roomMayComeFree || endsSoon
		} else if o.Node != nil {
			c.nodesUpdated = later(c.nodesUpdated, c.updated[o.Ref().ID])
			unheard := o.Node.State != spec.NodeReady && o.Node.State != spec.NodeDown
			c.roomMayComeFree = c.roomMayComeFree || unheard || c.changed[o.Ref().ID]
		}
	}
	for s := range c.Services() {
		a := c.activity[s.ID]
		a.pause = model.LongestPause(c.state, s.ID)
		c.activity[s.ID] = a
	}
}

func (c *cluster) unsettled(t *spec.Task) bool {
	return c.changed[spec.ID(t.ID)] || c.withAgent(t) || t.Desired == spec.TaskReady && t.State == spec.TaskReady
}

// withAgent reports whether a task's node is starting or stopping it.
func (c *cluster) withAgent(t *spec.Task) bool {
	return !c.onLostNode(t) && t.State >= spec.TaskAssigned && !ended(t) && t.State < t.Desired &&
		(t.State < spec.TaskRunning || !wanted(t))
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// age is how long before the dump something was, or zero if that is unknown.
func (c *cluster) age(t time.Time) time.Duration {
	if t.IsZero() {
		return 0
	}
	return max(c.dump.Time.Sub(t), 0)
}

// certainty weighs a violation. Most rules hold only of a swarm at rest, and
// one state shows rest only by how long ago its objects were written.
func (c *cluster) certainty(v violation) Certainty {
	if slices.ContainsFunc(v.Objects, func(ref spec.Ref) bool { return c.changed[ref.ID] }) {
		return inHand
	}
	if !v.atRestOnly {
		return Certain
	}
	service := c.serviceAt(v.offender())
	a, written := c.activity[service], c.updated[spec.ID(service)]
	for _, ref := range v.Objects {
		written = later(written, c.updated[ref.ID])
	}
	// The allocator waits for no node and no other task.
	allocators := v.Rule.Area() == spec.AreaAddr || v.Rule.Area() == spec.AreaPorts
	if !allocators {
		written = later(written, c.nodesUpdated)
	}
	if (allocators || c.standsApart(v)) && c.age(written) >= grace {
		return Certain
	}
	switch age := c.age(later(written, a.latest)); {
	case a.busy, c.changed[spec.ID(service)], a.pause > 0 && age-grace < a.pause:
		return inHand
	case age >= grace:
		return Certain
	}
	return PossiblyPassing
}

// standsApart says that a violation is of a task in a slot that no rollout or
// restart has to do with, so that what goes on in other slots cannot explain it.
func (c *cluster) standsApart(v violation) bool {
	t, s := c.taskAt(v.offender()), c.Service(c.serviceAt(v.offender()))
	if t == nil || s == nil || v.Rule.Area() == spec.AreaUpdate || t.State < spec.TaskRunning || !t.Spec.Equal(&s.Spec.Task) {
		return false
	}
	return !c.movingSlots[slotOf(t)]
}
