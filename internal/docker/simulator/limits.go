package simulator

import (
	"cmp"
	"fmt"
	"math"
	"runtime/debug"

	"github.com/swarmspec/swarmspec/spec"
)

// MaxTasks is the most tasks that all services together may ask for. Their slots
// keep old tasks besides, and BenchmarkLimit measures the memory of them all.
const MaxTasks = 100_000

// TuneCollector is for a process that does nothing but simulate. Against Go's own
// setting it starts tasks a quarter faster, in a third more memory, until the
// memory nears what a swarm at its limit needs.
func TuneCollector() (restore func()) {
	const percent, memory = 200, 2 << 30
	oldPercent, oldMemory := debug.SetGCPercent(percent), debug.SetMemoryLimit(-1)
	if oldMemory == math.MaxInt64 {
		debug.SetMemoryLimit(memory)
	}
	return func() {
		debug.SetGCPercent(oldPercent)
		debug.SetMemoryLimit(oldMemory)
	}
}

// demand is what services ask for: so many tasks, and so many more on each node.
type demand struct{ tasks, perNode, nodes int }

func (d *demand) add(o spec.Object, sign int) {
	switch {
	case o.Node != nil:
		d.nodes += sign
	case o.Service == nil:
	case o.Service.Spec.Mode == spec.Global || o.Service.Spec.Mode == spec.GlobalJob:
		d.perNode += sign
	default:
		// No sum can overflow, and one service past the limit still shows.
		d.tasks += sign * int(min(max(o.Service.Spec.Replicas, o.Service.Spec.Completions), MaxTasks+1))
	}
}

func (d *demand) total() int { return d.tasks + d.perNode*d.nodes }

// whyTooLarge refuses a spec that would take the swarm past a limit. Old is nil for a new service.
func (s *Simulator) whyTooLarge(old *spec.Service, wanted *spec.ServiceSpec, rollback bool) string {
	if rollback && old != nil {
		wanted = cmp.Or(old.Previous, wanted)
	}
	limit := min(MaxTasks, cmp.Or(s.Hello.Limits.Replicas, MaxTasks))
	if tasks := max(wanted.Replicas, wanted.Completions); tasks > limit {
		return fmt.Sprintf("%d tasks are over the limit of %d for one service", tasks, limit)
	}
	before, after := s.journal.demand, s.journal.demand
	after.add(spec.Object{Service: old}, -1)
	after.add(spec.Object{Service: &spec.Service{Spec: *wanted}}, +1)
	if after.total() > max(MaxTasks, before.total()) {
		return fmt.Sprintf("%d tasks are over the limit of %d for a simulated swarm", after.total(), MaxTasks)
	}
	return ""
}

// refusal is the simulator's own reply to a request, or one that accepts it.
func (s *Simulator) refusal(req *spec.Request) spec.Reply {
	old, _ := s.Snapshot().Get(spec.Ref{Kind: req.Kind, ID: req.Object})
	code, why := spec.FailedPrecondition, ""
	switch {
	case req.Service != nil:
		code, why = spec.InvalidArgument, s.whyTooLarge(old.Service, req.Service, req.Rollback)
	case old.Node != nil && (req.Op == spec.OpRemove || req.NodeSpec.Role == spec.Worker && old.Node.Spec.Role == spec.Manager):
		why = s.managers.whyNeeded(old.Node.ID, req.Op == spec.OpRemove)
	}
	if why == "" {
		return spec.Reply{}
	}
	return spec.Reply{Code: code, Error: why}
}
