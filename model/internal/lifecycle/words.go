package lifecycle

import (
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// Explanation is a write in words.
type Explanation struct {
	Task spec.TaskID
	Act  Act
	// Causes has a clause for each reason, such as "node2 was drained". It is
	// empty if nothing permits the write.
	Causes []string
}

// Explain words the writes of the event.
func (f *Facts) Explain() (all []Explanation) {
	for _, w := range f.Writes {
		e := Explanation{Task: w.Task.ID, Act: w.Act}
		for reason := Cause(1); reason <= w.Causes; reason <<= 1 {
			if w.Causes.Has(reason) {
				e.Causes = append(e.Causes, f.word(w, reason))
			}
		}
		all = append(all, e)
	}
	return all
}

var clauses = map[Cause]string{
	Missing:     "the service lacks a replica",
	Refill:      "the slot is empty",
	Completion:  "the job lacks a completion",
	Update:      "the update has reached the slot",
	OlderUpdate: "the update to an older spec has reached the slot",
	Surplus:     "the service has a replica too many",
	Successor:   "another task has taken the slot",
	ServiceGone: "the service was removed",
	RunOver:     "the job was begun again",
	Unallocated: "it was new",
	Pending:     "it was pending",
	Waited:      "its wait was over",
	Reported:    "its agent said so",
	Stopped:     "it was told to stop",
}

func (f *Facts) word(w Write, reason Cause) string {
	t, node := w.Task, f.nodeName(w.Task.Node)
	switch {
	case reason == Restart && w.Birth.After != nil && Ended(w.Birth.After.Task):
		return "the last task is " + w.Birth.After.Task.State.String()
	case reason == Restart && w.Birth.After != nil:
		return "the last task lost " + f.nodeName(w.Birth.After.Task.Node)
	case reason == Restart:
		return "a task of the slot has ended or lost its node"
	case reason == NodeSuits:
		return node + " is to have a task of the service"
	case reason == TaskEnded:
		return "it is " + t.State.String()
	case reason == NodeLost && f.NodeIsOrWas(t.Node, Drained):
		return node + " was drained"
	case reason == NodeLost && f.Node(t.Node) == nil:
		return node + " was removed"
	case reason == NodeLost:
		return node + " went down"
	case reason == Misfit && f.LostVolume(t):
		return "its volume was drained or removed"
	case reason == Misfit:
		return "it no longer fits " + node
	}
	return clauses[reason]
}

func (f *Facts) nodeName(id spec.NodeID) string { return f.Name(NodeRef(id)) }
