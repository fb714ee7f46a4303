package scheduler

import (
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// A node on which so many of a service's tasks have failed within so long is
// chosen last. Otherwise it would always have the fewest, and get them all.
const (
	mostFailures  = 5
	failureWindow = 5 * time.Minute
)

// failures has the latest tasks of each service to have failed on each node.
type failures map[spec.ServiceID]map[spec.NodeID][]*store.Task

func failed(t *store.Task) bool {
	return t.Dispatched() && (t.State == spec.TaskFailed || t.State == spec.TaskRejected)
}

// observeFailure also follows a rehearsed rejection as it is taken back.
func (s *Scheduler) observeFailure(before, after *store.Task) {
	if before == nil || after == nil || failed(before) == failed(after) || s.failures[after.Service] == nil {
		return
	}
	byNode := s.failures[after.Service]
	list := slices.DeleteFunc(byNode[after.Node], func(t *store.Task) bool { return t.ID == after.ID })
	if failed(after) {
		list = append(list[max(0, len(list)-mostFailures):], after)
	}
	byNode[after.Node] = list
	if s.ranking != nil && s.ranking.service == after.Service && len(list) >= mostFailures-1 {
		s.ranking = nil
	}
}

// shunnedUntil is when a node stops counting as one on which a service keeps failing.
func (f failures) shunnedUntil(service spec.ServiceID, n *node) time.Duration {
	list := f[service][n.id]
	if len(list) < mostFailures {
		return 0
	}
	return list[len(list)-mostFailures].Since + failureWindow
}
