package lifecycle

import (
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/model/internal/waits"
	"github.com/swarmspec/swarmspec/spec"
)

// Owed is something that the cluster must still do.
type Owed struct {
	// Object is a task or, where that has yet to be made, its service.
	Object spec.Ref
	Duty   Duty
	// Within is how long after the cluster last changed it is due, at the latest.
	// It is negative if a timer ran out before then. It does not include the time
	// that a system takes to react.
	Within time.Duration
	// WaitsFor is set if it cannot be done now. Then it has no deadline.
	WaitsFor *waits.Blocker
}

// Duty is a kind of thing that is owed.
type Duty string

// Values of [Duty].
const (
	// ToServe is to give a network, service or task its addresses and ports.
	ToServe Duty = "serve"
	// ToFill is to make a task for a missing slot, node or completion.
	ToFill Duty = "fill"
	// ToRestart is to make a task in place of one that ended or lost its node.
	ToRestart Duty = "restart"
	ToAssign  Duty = "assign"
	ToStart   Duty = "start"
	// ToStop is for a task that is surplus, or has lost its node or service.
	ToStop Duty = "stop"
	// ToUpdate is to begin on another slot, and ToFinish to say that the update is over.
	ToUpdate Duty = "update"
	ToFinish Duty = "finish"
)

// LongestRetry is how long what waits for an address or port may take to notice
// that its way is clear.
const LongestRetry = time.Minute

// Ledger says what is owed in one state.
type Ledger struct {
	*Knowledge
	why *waits.Explainer
}

// Ledger opens one. Every timer that is running was set no later than the
// cluster's last change, so the state alone bounds when it runs out.
func (k *Knowledge) Ledger() Ledger { return Ledger{k, waits.New(&k.Evidence)} }

// All lists everything: networks, and then each service with its tasks.
func (l Ledger) All() (owed []Owed) {
	for n := range l.Networks.Values {
		owed = append(owed, l.Of(spec.Object{Network: n})...)
	}
	for s := range l.Services.Values {
		owed = append(owed, l.Of(spec.Object{Service: s})...)
		for _, t := range l.TasksOf(s.ID) {
			owed = append(owed, l.ofTask(t)...)
		}
	}
	for id := range l.Slots.All {
		if !l.Services.Has(id) {
			for _, t := range l.TasksOf(id) {
				owed = append(owed, l.ofTask(t)...)
			}
		}
	}
	return owed
}

// Of lists what is owed for one object.
func (l Ledger) Of(o spec.Object) []Owed {
	switch {
	case o.Task != nil:
		return l.ofTask(o.Task)
	case o.Network != nil && !Allocated(o.Network) && l.Sees(evidence.RequestedSubnets):
		return []Owed{{o.Ref(), ToServe, LongestRetry, l.why.NetworkCause(o.Network)}}
	case o.Service == nil:
		return nil
	}
	owed := slices.Concat(l.ofScaling(o.Service), l.OfUpdate(o.Service))
	if l.Gap(o.Service).Open() {
		owed = append(owed, Owed{o.Ref(), ToServe, LongestRetry, l.why.ServiceCause(o.Service)})
	}
	return owed
}

func (l Ledger) ofTask(t *spec.Task) []Owed {
	s, ref := l.Service(t.Service), TaskRef(t.ID)
	switch {
	case t.Service == "":
		return l.ofContainer(t)
	case s == nil || s.Spec.Mode.IsJob() && t.Iteration != s.Iteration:
		return OneIf(Working(t), Owed{Object: ref, Duty: ToStop})
	case !Working(t):
		return l.ofEnded(s, t)
	case t.Node != "" && l.Sees(evidence.Nodes) && Lost(l.Node(t.Node)):
		return []Owed{{Object: ref, Duty: ToStop, Within: l.longestWait(t)}}
	}
	var owed []Owed
	switch {
	case t.State == spec.TaskNew:
		owed = []Owed{{ref, ToServe, LongestRetry, l.why.NewTaskCause(t, s)}}
	case t.State == spec.TaskPending && l.Sees(evidence.Nodes):
		owed = []Owed{{ref, ToAssign, 0, l.why.PendingCause(t)}}
	case len(l.why.Unjoined(t)) > 0:
		owed = []Owed{{ref, ToServe, LongestRetry, l.why.StartCause(t)}}
	}
	if t.Desired < spec.TaskRunning && !Paused(s) {
		owed = append(owed, l.start(t))
	}
	return owed
}

// ofContainer is for the task of a plain container, which is never replaced.
func (l Ledger) ofContainer(t *spec.Task) []Owed {
	switch {
	case !l.Sees(evidence.Nodes | evidence.Networks):
	case t.State <= spec.TaskPending:
		return []Owed{{TaskRef(t.ID), ToServe, LongestRetry, l.why.ContainerCause(t)}}
	case len(l.why.Unjoined(t)) > 0:
		return []Owed{{TaskRef(t.ID), ToServe, LongestRetry, l.why.StartCause(t)}}
	}
	return nil
}

func (l Ledger) start(t *spec.Task) Owed {
	return Owed{Object: TaskRef(t.ID), Duty: ToStart, Within: l.waitToStart(t)}
}

// ofEnded is for a task that has ended, or was told to stop. The last of a slot
// is owed a restart, unless its policy rules that out.
func (l Ledger) ofEnded(s *spec.Service, t *spec.Task) []Owed {
	tasks := l.TasksIn(s.ID, store.SlotOf(t))
	if tasks[len(tasks)-1].ID != t.ID || t.Desired == spec.TaskRemove || slices.ContainsFunc(tasks, Working) {
		return nil
	}
	if t.Slot == 0 && s.Spec.Mode != spec.ReplicatedJob && !Takes(l.Node(t.Node), &s.Spec.Task) {
		return nil
	}
	restart := Owed{Object: TaskRef(t.ID), Duty: ToRestart, Within: l.longestWait(t)}
	switch end := l.EndingIn(s.ID, store.SlotOf(t)); {
	case t.State == spec.TaskComplete && (s.Spec.Mode.IsJob() || ConditionForbids(t)):
		return nil
	case end != nil && end.Demand == Required, end == nil && Live(t) && !Limited(t.Spec):
		return []Owed{restart}
	case Live(t) && !ConditionForbids(t), !Limited(t.Spec):
		return nil
	case end == nil && !l.isLeftEmpty(s, t):
		return nil
	}
	restart.WaitsFor = waits.Spent(t)
	return []Owed{restart}
}

// isLeftEmpty tells, with no memory, a spent slot from one that scale-down or an
// update has emptied.
func (l Ledger) isLeftEmpty(s *spec.Service, last *spec.Task) bool {
	switch {
	case !s.Spec.Mode.IsJob() && !l.PastUnknown:
		return false
	case s.Spec.Mode == spec.Replicated:
		return l.liveSlots(s) < s.Spec.Replicas
	case s.Spec.Mode == spec.ReplicatedJob && last.Slot == 0:
		// This slot is filed under each of its tasks' nodes.
		return !slices.ContainsFunc(l.TasksOf(s.ID), func(o *spec.Task) bool {
			return o.Slot == 0 && o.Iteration == s.Iteration && (Working(o) || o.State == spec.TaskComplete)
		})
	}
	return true
}

// waitToStart is how long a new task may be held back: for a restart delay, and
// while an older task of its slot has yet to stop.
func (l Ledger) waitToStart(t *spec.Task) time.Duration {
	b, wait := l.waiting.Get(t.ID), DelayOf(t)
	switch {
	case b == nil:
		wait = l.longestDelay(t)
	case b.After != nil && !b.onlyDrained:
		wait = max(wait, DelayOf(b.After.Task))
	case b.Causes == Restart && b.After == nil:
		wait = l.longestDelay(t)
	case l.Interrupted < b.Tick && (b.Causes == Restart || b.Causes == Update):
		wait = 0
	}
	if b != nil && l.Interrupted < b.Tick {
		wait = After(b.Time, wait) - l.Rest.Began
	}
	for _, o := range l.TasksIn(t.Service, store.SlotOf(t)) {
		if n := l.Node(o.Node); o.ID != t.ID && !Ended(o) && (o.Node == "" || n != nil && n.State != spec.NodeDown) {
			wait = max(wait, StopTimeout, GraceOf(o))
		}
	}
	if b == nil && t.Slot == 0 {
		wait = max(wait, StopTimeout) // The earlier tasks of a job's slot 0 are filed elsewhere.
	}
	return wait
}

// longestDelay is the longest restart delay that a slot's tasks ask for.
func (l Ledger) longestDelay(t *spec.Task) (delay time.Duration) {
	for _, o := range l.TasksIn(t.Service, store.SlotOf(t)) {
		delay = max(delay, DelayOf(o))
	}
	return delay
}

// longestWait is how long a system may take to answer a task's ending. It may
// wait out the restart delay before it writes anything, and first finish the wait
// of a task that was never told to run.
func (l Ledger) longestWait(t *spec.Task) time.Duration {
	if t.Desired < spec.TaskRunning {
		return After(DelayOf(t), max(0, l.waitToStart(t)))
	}
	return DelayOf(t)
}

func (l Ledger) liveSlots(s *spec.Service) (count uint64) {
	for ids := range l.Slots.Get(s.ID).Values {
		if slices.ContainsFunc(l.Resolve(ids), Live) {
			count++
		}
	}
	return count
}
