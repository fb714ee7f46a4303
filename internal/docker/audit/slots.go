package audit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/moby/moby/api/types/container"

	"github.com/swarmspec/swarmspec/internal/docker/dump"
	"github.com/swarmspec/swarmspec/spec"
)

// slot is the tasks of one replica, or of one node in a global service, oldest first.
type slot []*spec.Task

type slotKey struct {
	service spec.ServiceID
	number  uint64
	node    spec.NodeID
}

// slotOf tells the slots without a number by their node. The first slot of a
// replicated job has none either, and so needs [cluster.slotsOf].
func slotOf(t *spec.Task) slotKey {
	if t.Slot == 0 {
		return slotKey{service: t.Service, node: t.Node}
	}
	return slotKey{service: t.Service, number: t.Slot}
}

// slotsOf leaves out the tasks that are being removed, and those of a job's earlier runs.
func (c *cluster) slotsOf(s *spec.Service) (slots []slot) {
	index := map[slotKey]int{}
	for t := range c.TasksOf(s.ID) {
		if t.Desired == spec.TaskRemove || s.Spec.Mode.IsJob() && t.Iteration != s.Iteration {
			continue
		}
		k := slotOf(t)
		if !isGlobal(s) {
			k.node = ""
		}
		if _, seen := index[k]; !seen {
			index[k], slots = len(slots), append(slots, nil)
		}
		slots[index[k]] = append(slots[index[k]], t)
	}
	for _, tasks := range slots {
		slices.SortFunc(tasks, func(a, b *spec.Task) int {
			return cmp.Or(c.created(a).Compare(c.created(b)), cmp.Compare(a.Version, b.Version))
		})
	}
	return slots
}

func isGlobal(s *spec.Service) bool {
	return s.Spec.Mode == spec.Global || s.Spec.Mode == spec.GlobalJob
}

// current is the newest task that is to run, or else the newest.
func (s slot) current() *spec.Task {
	for _, t := range slices.Backward(s) {
		if wanted(t) {
			return t
		}
	}
	return s[len(s)-1]
}

func (c *cluster) created(t *spec.Task) time.Time {
	return cmp.Or(c.tasks[t.ID].CreatedAt, c.tasks[t.ID].UpdatedAt)
}

// entered is when a task entered its state. The node's clock may be ahead of the
// manager's, by which the task was written.
func (c *cluster) entered(t *spec.Task) time.Time {
	d := c.tasks[t.ID]
	if d.Status.Timestamp.IsZero() || d.Status.Timestamp.After(d.UpdatedAt) {
		return d.UpdatedAt
	}
	return later(d.Status.Timestamp, d.CreatedAt)
}

func (c *cluster) onLostNode(t *spec.Task) bool {
	node := c.Node(t.Node)
	return node != nil && node.State == spec.NodeDown || node == nil && t.Node != "" && c.knows(spec.KindNode)
}

// serves says that a task runs, and is to go on running.
func (c *cluster) serves(t *spec.Task) bool {
	return wanted(t) && t.State == spec.TaskRunning && !c.onLostNode(t)
}

// outlook says what will become of a slot that does not serve.
type outlook int

// From the best to the worst.
const (
	// finished is for a task that completed, as it was meant to.
	finished outlook = iota
	// underWay is for a task that is being placed or started, in good time.
	underWay
	// delayed is for a restart that has taken long, but is due.
	delayed
	// blockedNow is for a task that lacks something, which may be about to come free.
	blockedNow
	// looping is for tasks that keep ending.
	looping
	// overdue is for a slot that has outlasted all that could explain it.
	overdue
	// spent is for a slot that its restart policy has given up.
	spent
)

// vacancy is a slot that does not serve.
type vacancy struct {
	outlook outlook
	since   time.Time
	cause   string
}

func (c *cluster) vacancyOf(s *spec.Service, tasks slot) vacancy {
	t := tasks.current()
	streak := c.streakIn(tasks)
	since := cmp.Or(streak.since, c.created(t))
	// after gives a vacancy time, and then calls it overdue.
	after := func(began time.Time, allowed time.Duration, meanwhile outlook, cause string) vacancy {
		if c.age(began)-grace >= allowed {
			meanwhile = overdue
		}
		return vacancy{meanwhile, since, cause}
	}
	loop := func() vacancy { return vacancy{looping, since, "its tasks keep " + c.ending(streak.last).repeated} }
	written := c.updated[spec.ID(t.ID)]
	periodic := restartDelay(t) >= grace && c.age(c.created(t))-grace < restartDelay(t)

	switch {
	case !wanted(t):
		// A task that is rejected during its restart delay has no successor until that is over.
		v := c.vacancyAfter(s, tasks)
		if v.outlook != finished && v.outlook != spent && c.loops(s, tasks, streak) {
			return loop()
		}
		return v
	case t.State <= spec.TaskPending:
		if cause := c.explained[taskRef(t.ID)]; cause != "" {
			return after(c.created(t), 0, blockedNow, cause)
		}
		return after(c.created(t), 0, underWay, cmp.Or(dump.SchedulerSays(*c.tasks[t.ID]), "a task is still "+t.State.String()))
	case c.onLostNode(t):
		since = later(written, c.updated[spec.ID(t.Node)])
		return after(since, 0, underWay, fmt.Sprintf("a task stays on node %s, which is down", c.Name(nodeRef(t.Node))))
	case streak.last != nil && streak.last.State == spec.TaskComplete && periodic:
		return vacancy{outlook: finished} // It is run again and again by its restart delay.
	case c.loops(s, tasks, streak):
		return loop()
	case t.Desired == spec.TaskReady && (t.State == spec.TaskReady || c.age(written) < grace):
		return c.vacancyBeforeStart(s, tasks, streak)
	}
	cause := fmt.Sprintf("node %s has yet to start a task, which is %s", c.Name(nodeRef(t.Node)), t.State)
	return after(written, c.timeToStart(s, t), underWay, cause)
}

func (c *cluster) isSpent(tasks slot) bool {
	return slices.ContainsFunc(tasks, func(t *spec.Task) bool { return c.spent[t.ID] })
}

// vacancyAfter is for a slot whose last task has no successor.
func (c *cluster) vacancyAfter(s *spec.Service, tasks slot) vacancy {
	t := tasks.current()
	v := vacancy{underWay, c.updated[spec.ID(t.ID)], "no task follows one that " + c.ending(t).once}
	switch policy := t.Spec.Restart; {
	case t.State == spec.TaskComplete && (s.Spec.Mode.IsJob() || policy.Condition != spec.RestartAny):
		v.outlook = finished
	case c.isSpent(tasks) && (t.Spec.Equal(&s.Spec.Task) || c.age(c.updated[spec.ID(s.ID)]) >= grace):
		v.outlook, v.cause = spent, "the restart policy allows no other task after one that "+c.ending(t).once
	case c.age(later(v.since, c.updated[spec.ID(s.ID)])) >= grace:
		v.outlook = overdue
	}
	return v
}

// vacancyBeforeStart is for a task that is held back, by a restart delay or
// until its predecessor has stopped.
func (c *cluster) vacancyBeforeStart(s *spec.Service, tasks slot, streak streak) vacancy {
	// A manager waits this long for the old task to stop, unless that has a longer grace period.
	const handover = time.Minute
	t := tasks.current()
	v, allowed := vacancy{underWay, c.created(t), "a task waits for the last one to stop"}, handover
	for _, old := range tasks {
		if container := c.tasks[old.ID].Spec.ContainerSpec; !ended(old) && container != nil && container.StopGracePeriod != nil {
			allowed = max(allowed, *container.StopGracePeriod)
		}
	}
	switch {
	case streak.last != nil:
		v.cause = fmt.Sprintf("a task %s, and the next waits out its restart delay of %v", c.ending(streak.last).once, restartDelay(streak.last))
		if c.age(v.since) >= grace {
			v.outlook = delayed
		}
	case len(tasks) == 1:
		// With so short a history, a crash loop shows no more than this.
		v.outlook, v.cause = delayed, "a task is being restarted, and the task history is too short to say why"
	}
	// A new leader may start a delay afresh, and it writes the nodes when it takes over.
	if c.age(later(c.updated[spec.ID(t.ID)], c.nodesUpdated))-grace >= max(allowed, c.activity[s.ID].pause) {
		v.outlook, v.cause = overdue, "a task is ready, and is not told to start"
	}
	return v
}

func restartDelay(t *spec.Task) time.Duration { return *t.Spec.Restart.Delay }

// timeToStart is how long beyond the grace a node may take over a task.
func (c *cluster) timeToStart(s *spec.Service, t *spec.Task) time.Duration {
	// A rollout is given time to pull its image, and for a health check that the image has.
	const rollout = 5 * time.Minute
	var allowed time.Duration
	if t.State >= spec.TaskPreparing && (underUpdate(s) || s.Spec.Mode.IsJob()) {
		allowed = rollout
	}
	if c := c.tasks[t.ID].Spec.ContainerSpec; t.State == spec.TaskStarting && c != nil && c.Healthcheck != nil {
		allowed = max(allowed, timeToBeHealthy(c.Healthcheck))
	}
	return allowed
}

// timeToBeHealthy is when a health check that has not passed fails its container.
func timeToBeHealthy(h *container.HealthConfig) time.Duration {
	const defaultTimer, defaultRetries, longest = 30 * time.Second, 3, 1000 * time.Hour
	round := cmp.Or(h.Interval, defaultTimer).Seconds() + cmp.Or(h.Timeout, defaultTimer).Seconds()
	seconds := h.StartPeriod.Seconds() + float64(cmp.Or(h.Retries, defaultRetries))*round
	return time.Duration(min(seconds, longest.Seconds())) * time.Second
}

func underUpdate(s *spec.Service) bool {
	return s.Update == spec.Updating || s.Update == spec.RollbackStarted
}
