package audit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/internal/docker/dump"
	"github.com/swarmspec/swarmspec/spec"
)

// streak is the tasks of a slot that ended by themselves in a row, just before
// its current task and with the same spec.
type streak struct {
	last *spec.Task
	// length counts back to the last task that had a long run.
	length int
	// brief counts back to the last one that served at all, which ended at since.
	brief int
	since time.Time
	// open says that no task which is still kept has served.
	open bool
}

// longRun is a life after which a task's end has nothing to do with the one before.
const longRun = 20 * time.Minute

func (c *cluster) streakIn(tasks slot) (s streak) {
	current, served := tasks.current(), false
	for i, t := range slices.Backward(tasks) {
		if t == current && wanted(t) {
			continue
		}
		if !failed(t) && t.State != spec.TaskComplete || !t.Spec.Equal(current.Spec) {
			break
		}
		s.last = cmp.Or(s.last, t)
		s.length++
		if !served {
			s.brief, s.since = s.length, c.entered(t)
		}
		life := c.life(t, i > 0)
		served = served || life >= grace
		s.open = i == 0 && !served
		if life >= longRun {
			break
		}
	}
	return s
}

// life is how long a task may have served. Docker does not keep when it started,
// but one that is a restart was first held back by its delay.
func (c *cluster) life(t *spec.Task, restart bool) time.Duration {
	life := c.entered(t).Sub(c.created(t))
	if restart {
		life -= restartDelay(t)
	}
	// A health check that never passes takes minutes to fail its task.
	if t.State == spec.TaskRejected || dump.FailureOf(c.tasks[t.ID]) == dump.Unhealthy && life < longRun {
		return 0
	}
	return life
}

// loops tells a crash loop from a mishap. It cannot go by time alone: with the
// default history and delay, a slot shows only its last twenty seconds.
func (c *cluster) loops(s *spec.Service, tasks slot, streak streak) bool {
	switch {
	case streak.length >= 3:
		return true
	case streak.brief == 2 && c.age(streak.since) >= grace:
		return true
	case !streak.open || c.dump.Settings == nil:
		return false
	}
	// A short history is full of failures, which began long after the service last changed.
	limit := c.dump.Settings.HistoryLimit
	return limit > 0 && len(tasks) >= limit && c.created(tasks[0]).Sub(c.updated[spec.ID(s.ID)]) >= grace
}

func failed(t *spec.Task) bool { return t.State == spec.TaskFailed || t.State == spec.TaskRejected }

// ending says how a task ended, after "a task" and after "its tasks keep".
type ending struct{ once, repeated string }

var endingCauses = map[dump.Failure]string{
	dump.NoImage:      "the image cannot be had",
	dump.BadMount:     "a mount cannot be made",
	dump.NoProgram:    "the image lacks the command",
	dump.PortTaken:    "a host port is in use",
	dump.NoAttachment: "the node has no address on a network",
}

// ending does not quote the task's error, which may quote its command.
func (c *cluster) ending(t *spec.Task) ending {
	failure, status := dump.FailureOf(c.tasks[t.ID]), c.tasks[t.ID].Status.ContainerStatus
	why := endingCauses[failure]
	if why != "" {
		why = ", since " + why
	}
	switch {
	case t.State == spec.TaskComplete:
		return ending{"exited with 0", "exiting with 0"}
	case t.State == spec.TaskRejected:
		return ending{"was rejected" + why, "being rejected" + why}
	case t.State != spec.TaskFailed && c.onLostNode(t):
		return ending{once: "was lost with node " + c.Name(nodeRef(t.Node))}
	case t.State != spec.TaskFailed:
		return ending{once: "was stopped"}
	case failure == dump.Unhealthy:
		return ending{"failed its health check", "failing their health check"}
	case why == "" && status != nil && status.ExitCode != 0:
		return ending{fmt.Sprint("exited with ", status.ExitCode), fmt.Sprint("exiting with ", status.ExitCode)}
	}
	return ending{"failed" + why, "failing" + why}
}
