package model

import (
	"cmp"
	"iter"
	"math"
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// LongestPause says how long a correct control plane may leave a service and its
// tasks unwritten, while it still owes them an update, a rollback or a restart.
// It counts timers only, and not the time that a node takes to start or stop a task.
//
// A restart pauses for its delay. An update or rollback pauses longest at its
// end. Once its last task runs, it waits out its delay. Then it monitors the
// tasks, for a second more than the delay if the monitor is no longer than that.
// With a delay of 10 s and a monitor of 5 s, it is complete after 21 s.
func LongestPause(s *spec.Service, tasks iter.Seq[*spec.Task], defaults spec.Defaults) time.Duration {
	const usualTimer = 5 * time.Second // SwarmKit's default of both the monitor and the restart delay.

	var pause time.Duration
	if s.Update == spec.Updating || s.Update == spec.RollbackStarted {
		config := s.Spec.Update
		if s.Update == spec.RollbackStarted {
			config = s.Spec.Rollback
		}
		config = cmp.Or(config, &spec.UpdateConfig{})
		monitor := *cmp.Or(config.Monitor, new(cmp.Or(defaults.Monitor, usualTimer)))
		if monitor <= config.Delay {
			monitor = cappedSum(config.Delay, time.Second)
		}
		pause = cappedSum(config.Delay, monitor)
	}

	// The delay is that of the task which ended, whose spec may be an older one.
	restarting, delay := false, time.Duration(0)
	for t := range tasks {
		restarting = restarting || t.Desired == spec.TaskReady
		policy := cmp.Or(t.Spec.Restart, &spec.RestartPolicy{})
		delay = max(delay, *cmp.Or(policy.Delay, new(usualTimer)))
	}
	if restarting {
		return max(pause, delay)
	}
	return pause
}

// cappedSum adds two timers, and stays long where the sum would overflow.
func cappedSum(a, b time.Duration) time.Duration {
	if a > 0 && b > math.MaxInt64-a {
		return math.MaxInt64
	}
	return a + b
}
