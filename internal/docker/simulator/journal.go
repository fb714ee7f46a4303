package simulator

import (
	"hash/maphash"
	"sync"
	"time"

	"github.com/benbjohnson/immutable"

	"github.com/swarmspec/swarmspec/internal/protocol/history"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// keptChanges is how far a reader of changes may fall behind and miss none.
const keptChanges = 8192

// journal follows a run's history for what Docker shows and the model does not
// keep: times, names and recent changes.
type journal struct {
	entries *immutable.Map[spec.Ref, *entry]
	// fresh has the entries written since the last snapshot, and nil for those
	// deleted. A task is written several times in a turn, and a plain map takes
	// that far more cheaply.
	fresh       map[spec.Ref]*entry
	names       *immutable.Map[name, spec.ID]
	changes     []Change
	changeCount int
	waits       func() map[spec.Ref]*model.Blocker
	gone        func(spec.Ref)
	config      spec.ClusterConfig
	demand      demand
	// pickedPorts counts the numbers that each node has picked for host ports.
	pickedPorts map[spec.NodeID]int
	// started is when the swarm's clock was at zero, and ahead is the most by
	// which it has led the wall clock since.
	started time.Time
	ahead   time.Duration
}

type entry struct {
	object spec.Object
	Times
	// portsBefore is how many numbers a task's node had picked before it ran.
	portsBefore int
}

type name struct {
	kind spec.Kind
	text string
}

func newJournal(gone func(spec.Ref)) *journal {
	j := &journal{gone: gone, started: time.Now()}
	j.restart(0)
	return j
}

// restart is for a new swarm, whose clock starts at zero where the last one's stood.
func (j *journal) restart(clock time.Duration) {
	j.entries, j.fresh, j.names = newMap[spec.Ref, *entry](), map[spec.Ref]*entry{}, newMap[name, spec.ID]()
	j.started, j.waits, j.demand, j.pickedPorts = j.started.Add(clock), nil, demand{}, map[spec.NodeID]int{}
}

// keepUp keeps timestamps from falling behind the swarm's clock, by which a new
// object would seem to have stood still for long.
func (j *journal) keepUp(clock time.Duration) { j.ahead = max(j.ahead, clock-time.Since(j.started)) }

func (j *journal) follow(e spec.Event) {
	switch {
	case e.Call != nil && e.Call.Cluster != nil:
		j.config = *e.Call.Cluster
	case e.Commit != nil:
		j.keepUp(e.Commit.Time)
		j.apply(e.Commit.Changes)
	case e.Snapshot != nil:
		j.flush()
		j.apply(history.Changes(history.ByRef(objectsIn(j.entries)), e.Snapshot))
	}
}

func (j *journal) apply(changes []spec.Change) {
	for _, change := range changes {
		if change.Deleted {
			j.note(change.Ref(), spec.Object{})
		} else {
			j.note(change.Ref(), change.Object)
		}
	}
}

func (j *journal) find(ref spec.Ref) entry {
	e, isFresh := j.fresh[ref]
	if !isFresh {
		e, _ = j.entries.Get(ref)
	}
	if e == nil {
		return entry{}
	}
	return *e
}

// note takes an object as it was written, or an empty one if it was deleted.
func (j *journal) note(ref spec.Ref, after spec.Object) {
	now, last := time.Now().UTC(), j.find(ref)
	j.waits = nil
	if ref.Kind != spec.KindTask {
		j.changes = append(j.changes[max(0, len(j.changes)+1-keptChanges):], Change{now, last.object, after})
		j.changeCount++
		j.demand.add(last.object, -1)
		j.demand.add(after, +1)
		j.rename(ref, NameOf(last.object), NameOf(after))
	}
	if after == (spec.Object{}) {
		j.fresh[ref] = nil
		j.gone(ref)
	} else {
		j.fresh[ref] = &entry{after, timesAfter(last, after, now.Add(j.ahead)), j.pickPorts(last, after.Task)}
	}
}

func (j *journal) pickPorts(last entry, t *spec.Task) (before int) {
	if t == nil || t.Endpoint == nil || t.State != spec.TaskRunning || last.object.Task != nil && last.object.Task.State == t.State {
		return last.portsBefore
	}
	before = j.pickedPorts[t.Node]
	for _, p := range t.Endpoint.Ports {
		if p.Mode == spec.PublishHost && p.Published == 0 {
			j.pickedPorts[t.Node]++
		}
	}
	return before
}

func (j *journal) rename(ref spec.Ref, from, to string) {
	if from == to {
		return
	}
	if holder, _ := j.names.Get(name{ref.Kind, from}); holder == ref.ID {
		j.names = j.names.Delete(name{ref.Kind, from})
	}
	if to != "" {
		j.names = j.names.Set(name{ref.Kind, to}, ref.ID)
	}
}

func timesAfter(last entry, after spec.Object, now time.Time) Times {
	before, times := last.object, last.Times
	times.Updated = now
	switch {
	case before == spec.Object{}:
		times.Created, times.Began = now, now
	case after.Task != nil && after.Task.State != before.Task.State:
		times.Began = now
	case after.Service != nil && after.Service.Iteration != before.Service.Iteration:
		times.Began = now
	case after.Service != nil && after.Service.Update != before.Service.Update:
		switch after.Service.Update {
		case spec.Updating, spec.RollbackStarted:
			times.Began, times.Ended = now, time.Time{}
		case spec.UpdateCompleted, spec.RollbackCompleted:
			times.Ended = now
		}
	}
	return times
}

func (j *journal) flush() {
	if len(j.fresh) == 0 {
		return
	}
	for ref, e := range j.fresh {
		if e == nil {
			j.entries = j.entries.Delete(ref)
		} else {
			j.entries = j.entries.Set(ref, e)
		}
	}
	j.fresh = map[spec.Ref]*entry{}
}

func (j *journal) snapshot(state model.State, clock time.Duration) *Snapshot {
	j.flush()
	j.keepUp(clock)
	if j.waits == nil {
		j.waits = sync.OnceValue(func() map[spec.Ref]*model.Blocker {
			causes := map[spec.Ref]*model.Blocker{}
			for _, owed := range model.Due(state) {
				if owed.WaitsFor != nil {
					causes[owed.Object] = owed.WaitsFor
				}
			}
			return causes
		})
	}
	return &Snapshot{
		Cluster: state.Cluster(), State: state, Now: j.started.Add(clock).UTC(), Config: j.config,
		entries: j.entries, names: j.names, waits: j.waits,
		changes: j.changes, changeCount: j.changeCount, replaced: make(chan struct{}),
	}
}

type hasher[K comparable] struct{ seed maphash.Seed }

func (h hasher[K]) Hash(key K) uint32 { return uint32(maphash.Comparable(h.seed, key)) }

func (hasher[K]) Equal(a, b K) bool { return a == b }

func newMap[K comparable, V any]() *immutable.Map[K, V] {
	return immutable.NewMap[K, V](hasher[K]{maphash.MakeSeed()})
}
