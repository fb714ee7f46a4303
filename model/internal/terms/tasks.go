package terms

import (
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/model/internal/lists"
	"github.com/swarmspec/swarmspec/model/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// HasSlots says whether a service keeps a task running in each of its slots.
// The rules on slots, restarts and updates are about these, and not about jobs.
func HasSlots(s *spec.ServiceSpec) bool { return !s.Mode.IsJob() }

// Live says that a task has not been told to stop. A job's is desired complete.
func Live(t *spec.Task) bool { return t.Desired <= spec.TaskComplete }

// Ended says that a task has been seen to stop for good.
func Ended(t *spec.Task) bool { return store.Ended(t) }

// Working says that a task, which may be nil, is live and has not ended.
func Working(t *spec.Task) bool { return t != nil && Live(t) && !Ended(t) }

// LiveAmong keeps the live tasks. Its result may be its argument.
func LiveAmong(tasks []*spec.Task) []*spec.Task {
	if lists.Every(tasks, Live) {
		return tasks
	}
	return lists.Without(tasks, func(t *spec.Task) bool { return !Live(t) })
}

// Assigned says whether the task's node is to know of it.
func Assigned(t *spec.Task) bool { return t.Node != "" && t.State >= spec.TaskAssigned }

// AwaitsAddresses says that a live task has yet to be allocated.
func AwaitsAddresses(t *spec.Task) bool { return t.State == spec.TaskNew && Live(t) }

// Attached says that a task lists an address on a network.
func Attached(t *spec.Task, id spec.NetworkID) bool {
	return slices.ContainsFunc(t.Attachments, func(a spec.Attachment) bool { return a.Network == id && a.Address.IsValid() })
}

// Uses says whether a task holds an address on a network.
func Uses(t *spec.Task, id spec.NetworkID) bool { return Attached(t, id) && !Ended(t) }

// ContainerRefs lists the secrets and configs that are files in the container.
func ContainerRefs(t *spec.TaskSpec) (refs []spec.Ref) {
	for _, s := range t.Secrets {
		refs = append(refs, SecretRef(s.Secret))
	}
	for _, c := range t.Configs {
		refs = append(refs, ConfigRef(c.Config))
	}
	return refs
}

// RestartPolicy fills in the policy of an absent block.
func RestartPolicy(t *spec.TaskSpec) spec.RestartPolicy {
	if t.Restart == nil {
		return spec.RestartPolicy{Condition: spec.RestartAny}
	}
	return *t.Restart
}

// ConditionForbids says that a task's restart condition rules out another after it.
func ConditionForbids(t *spec.Task) bool {
	condition := RestartPolicy(t.Spec).Condition
	return condition == spec.RestartNone || condition == spec.RestartOnFailure && t.State == spec.TaskComplete
}

// DelayOf is a task's restart delay.
func DelayOf(t *spec.Task) time.Duration {
	return DurationOr(RestartPolicy(t.Spec).Delay, defaultRestartDelay)
}

// Limited says that a restart policy may leave a slot without a task.
func Limited(t *spec.TaskSpec) bool {
	policy := RestartPolicy(t)
	return policy.Condition != spec.RestartAny || policy.MaxAttempts > 0
}

// GraceOf is how long a task's agent may take to stop it.
func GraceOf(t *spec.Task) time.Duration { return DurationOr(t.Spec.StopGrace, defaultGrace) }

// JobSlot is the completion that a job's task is to make: a number, or a node.
func JobSlot(job *spec.Service, t *spec.Task) store.SlotID {
	if job.Spec.Mode == spec.GlobalJob {
		return store.SlotID{Node: t.Node}
	}
	return store.SlotID{Number: t.Slot}
}

// LeastHistory is the history limit under which a real cluster may delete a
// slot's first new task before it is seen.
const LeastHistory = 3

// SameDemand says that two tasks ask the same of a node.
func SameDemand(a, b *spec.Task) bool {
	return a.Spec.Equal(b.Spec) && a.Endpoint.Equal(b.Endpoint) && a.LogDriver == b.LogDriver &&
		slices.EqualFunc(a.Attachments, b.Attachments, func(x, y spec.Attachment) bool { return x.Network == y.Network })
}
