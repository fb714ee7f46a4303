// Package orchestrator makes, stops and deletes tasks, so that each service has
// the slots that its spec asks for: it scales, restarts, updates, runs jobs
// and reaps.
//
// It works from levels, not events. A change only marks slots as due; a look at
// a slot makes at most one move, and leaves the slot due until a look finds
// nothing to do. So it need not know whether a commit went through.
package orchestrator

import (
	"math"
	"time"

	"github.com/swarmspec/swarmspec/impl/internal/queue"
	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// Orchestrator is one leader's orchestration loop.
type Orchestrator struct {
	services     map[spec.ServiceID]*service
	globals      queue.Set[*service]
	due          queue.Set[*service]
	changedNodes queue.Set[spec.NodeID]
	alarms       queue.Heap[*alarm]
}

// alarm makes a service due at a time, and one of its slots if it has one.
type alarm struct {
	queue.Place
	at      time.Duration
	service *service
	slot    *slot
}

func (a *alarm) Before(other *alarm) bool { return a.at < other.at }

const never = time.Duration(math.MaxInt64)

// after adds without overflow, since users choose the delays.
func after(t, delay time.Duration) time.Duration { return t + min(delay, never-t) }

// New returns an orchestrator that knows of no object yet.
func New() *Orchestrator {
	return &Orchestrator{services: map[spec.ServiceID]*service{}}
}

// Observe takes note of a change.
func (o *Orchestrator) Observe(c store.Change) {
	switch object := c.Object().(type) {
	case *store.Service:
		_, current := store.Sides[*store.Service](c)
		s := o.service(object.ID)
		s.observe(current)
		if current.Global() {
			o.globals.Add(s)
		} else {
			o.globals.Remove(s)
		}
		o.due.Add(s)
	case *store.Task:
		s := o.service(object.Service)
		s.observeTask(store.Sides[*store.Task](c))
		o.due.Add(s)
	case *store.Node:
		if was, is := store.Sides[*store.Node](c); was.Differs(is) {
			o.changedNodes.Add(object.ID)
		}
	}
}

func (o *Orchestrator) service(id spec.ServiceID) *service {
	s := o.services[id]
	if s == nil {
		s = &service{id: id}
		s.alarm.service = s
		o.services[id] = s
	}
	return s
}

// Alarm reports when the next timer is due, if any is running.
func (o *Orchestrator) Alarm() (time.Duration, bool) {
	if o.alarms.Len() == 0 {
		return 0, false
	}
	return o.alarms.First().at, true
}

func (o *Orchestrator) setAlarm(a *alarm, at time.Duration) {
	if a.at = at; at == never {
		o.alarms.Remove(a)
	} else {
		o.alarms.Put(a)
	}
}

// Plan makes the next move for a batch of services, and reports whether any was
// due.
func (o *Orchestrator) Plan(tx *store.Tx) bool {
	o.ringAlarms(tx.Now)
	o.followNodes(tx)
	var unfinished []*service
	due := o.due.Len() > 0
	for n := 0; n < store.BatchSize && o.due.Len() > 0 && tx.Len() < store.BatchSize; n++ {
		s := o.due.First()
		o.due.Remove(s)
		if o.reconcile(tx, s) {
			unfinished = append(unfinished, s)
		}
	}
	for _, s := range unfinished {
		o.due.Add(s)
	}
	return due
}

func (o *Orchestrator) ringAlarms(now time.Duration) {
	for o.alarms.Len() > 0 && o.alarms.First().at <= now {
		a := o.alarms.First()
		o.alarms.Remove(a)
		if a.slot != nil {
			a.service.due.Add(a.slot)
		}
		o.due.Add(a.service)
	}
}

func (o *Orchestrator) followNodes(tx *store.Tx) {
	for _, id := range o.changedNodes.Drain() {
		for _, t := range tx.TasksOn(id) {
			if s := o.services[t.Service]; s != nil {
				s.due.Add(s.slot(keyOf(t)))
				o.due.Add(s)
			}
		}
		for s := range o.globals.All() {
			s.due.Add(s.slot(slotKey{node: id}))
			o.due.Add(s)
		}
	}
}

// turn is one look at one service.
type turn struct {
	*service
	tx           *store.Tx
	historyLimit int
	// wake is the earliest time that a move was found to wait for.
	wake time.Duration
}

// reached reports whether a time has come, and asks to be woken then if not.
func (t *turn) reached(at time.Duration) bool {
	if at > t.tx.Now {
		t.wake = min(t.wake, at)
	}
	return at <= t.tx.Now
}

// reconcile makes one kind of move, and reports whether more may follow. Moves
// that concern the whole service wait until all its slots are in order, which
// is when its counts are exact.
func (o *Orchestrator) reconcile(tx *store.Tx, s *service) bool {
	tx.Service(s.id) // Every move rests on the spec.
	t := &turn{service: s, tx: tx, historyLimit: tx.Settings.HistoryLimit}
	if t.actOnFailures() || o.tendSlots(t) {
		return true
	}
	t.wake = never
	if s.stored != nil && (t.scale() || t.roll()) {
		return true
	}
	o.setAlarm(&s.alarm, t.wake)
	if s.stored == nil && s.slots.len() == 0 {
		delete(o.services, s.id)
	}
	return false
}

// tendSlots looks at a batch of slots, and reports whether any is still due.
func (o *Orchestrator) tendSlots(t *turn) bool {
	if t.allDue {
		t.markAllDue(t.tx.View)
	}
	tend := t.tend
	if t.id == plainContainers {
		tend = t.reapContainers
	}
	for _, sl := range t.due.Take(store.BatchSize) {
		t.wake = never
		if tend(sl) {
			t.due.Add(sl)
			continue
		}
		t.file(sl)
		o.setAlarm(&sl.alarm, t.wake)
	}
	return t.due.Len() > 0
}
