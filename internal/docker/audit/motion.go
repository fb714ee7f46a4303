package audit

import (
	"slices"
	"time"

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
}

func (c *cluster) findActivity() {
	c.activity = map[spec.ServiceID]activity{}
	for _, o := range c.objects {
		if t := o.Task; t != nil {
			a := c.activity[t.Service]
			c.activity[t.Service] = activity{later(a.latest, c.updated[spec.ID(t.ID)]), a.busy || c.unsettled(t)}
		} else if o.Node != nil {
			c.nodesUpdated = later(c.nodesUpdated, c.updated[o.Ref().ID])
		}
	}
}

func (c *cluster) unsettled(t *spec.Task) bool {
	return c.changed[spec.ID(t.ID)] || c.withAgent(t) || t.Desired == spec.TaskReady && t.State == spec.TaskReady
}

// withAgent reports whether a task's node is starting or stopping it.
func (c *cluster) withAgent(t *spec.Task) bool {
	node := c.Node(t.Node)
	down := node != nil && node.State == spec.NodeDown || node == nil && c.knows(spec.KindNode)
	return !down && t.State >= spec.TaskAssigned && !ended(t) && t.State < t.Desired &&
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
		written = later(written, later(a.latest, c.nodesUpdated))
	}
	pause := c.longestPause(service)
	switch age := c.age(written); {
	case allocators && age >= grace:
		return Certain
	case a.busy, c.changed[spec.ID(service)], pause > 0 && age-grace < pause:
		return inHand
	case age >= grace:
		return Certain
	}
	return PossiblyPassing
}
