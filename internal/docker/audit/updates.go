package audit

import (
	"fmt"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/spec"
)

// updateWait says what a service's update or rollback waits for, if anything.
func (l *waitList) updateWait(s *spec.Service, tasks []*spec.Task) (cause string, isBlocked bool) {
	name := shellescape.Quote(s.Spec.Name)
	switch {
	case s.Spec.Mode.IsJob(), l.pausedByCompletion(s):
		return "", passing
	case s.Update == spec.UpdatePaused:
		return fmt.Sprintf("it was paused when a task failed; see `docker service ps --no-trunc %s`, then update again or run `docker service rollback %[1]s`", name), blocked
	case s.Update == spec.RollbackPaused:
		return fmt.Sprintf("its rollback was paused when a task failed; see `docker service ps --no-trunc %s`, then update again", name), blocked
	case !underUpdate(s):
		return "", passing
	case !l.knows(spec.KindTask):
		return "it is under way", passing
	}

	done := count(tasks, func(t *spec.Task) bool { return wanted(t) && t.State == spec.TaskRunning && t.Spec.Equal(&s.Spec.Task) })
	progress := fmt.Sprintf("with %s of the new spec running, it ", report.Count(done, "task"))
	held := slices.IndexFunc(tasks, func(t *spec.Task) bool { return l.explained[taskRef(t.ID)] != "" })
	busy := slices.IndexFunc(tasks, l.unsettled)
	still := l.age(later(l.updated[spec.ID(s.ID)], l.activity[s.ID].latest))
	switch {
	case held >= 0:
		ref := taskRef(tasks[held].ID)
		stuck := !l.roomMayComeFree || l.age(l.created(tasks[held])) >= grace
		return progress + fmt.Sprintf("waits for %s: %s", l.Name(ref), l.explained[ref]), stuck
	case busy >= 0:
		return progress + "waits for " + l.Name(taskRef(tasks[busy].ID)) + " to start or stop", passing
	case l.accused[s.ID]:
		return "", passing
	case still-grace >= l.activity[s.ID].pause:
		return progress + fmt.Sprintf("has not moved for %s; start it again with `docker service update --force %s`", still.Round(time.Minute), name), blocked
	case done < count(tasks, wanted):
		return progress + "waits out its delay", passing
	}
	return "", passing
}

// pausedByCompletion says that what paused an update was a one-shot task that did its work.
func (c *cluster) pausedByCompletion(s *spec.Service) bool {
	if s.Update != spec.UpdatePaused && s.Update != spec.RollbackPaused || s.Spec.Task.Restart.Condition == spec.RestartAny {
		return false
	}
	completed := c.countTasks(s, func(t *spec.Task) bool { return t.State == spec.TaskComplete && t.Spec.Equal(&s.Spec.Task) })
	return completed > 0 && c.countTasks(s, func(t *spec.Task) bool { return failed(t) && t.Spec.Equal(&s.Spec.Task) }) == 0
}
