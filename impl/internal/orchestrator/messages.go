package orchestrator

import "github.com/swarmspec/swarmspec/spec"

// describe puts an update's state in the words that Docker's users search for.
func (r *rollout) describe(state spec.UpdateState) string {
	switch state {
	case spec.UpdatePaused:
		return "update paused" + r.blame()
	case spec.RollbackPaused:
		return "rollback paused" + r.blame()
	case spec.UpdateCompleted:
		return "update completed"
	case spec.RollbackCompleted:
		return "rollback completed"
	default:
		return "update in progress"
	}
}

func (r *rollout) blame() string {
	return " due to failure or early termination of task " + string(r.lastFailed)
}
