package impl

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/swarmspec/swarmspec/impl/internal/allocator"
	"github.com/swarmspec/swarmspec/impl/internal/dispatcher"
	"github.com/swarmspec/swarmspec/impl/internal/orchestrator"
	"github.com/swarmspec/swarmspec/impl/internal/scheduler"
	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// leader is one term of the loops, and the two ways to drive them. All that it
// knows is lost when it stops.
type leader struct {
	cluster    *cluster
	dispatcher *dispatcher.Dispatcher
	workers    [Loops]worker
	// stepped is the worker that the last call of step found work for, or nobody.
	stepped int

	quit       chan struct{}
	goroutines sync.WaitGroup
}

const (
	// dispatching is the dispatcher's place among the workers.
	dispatching = 3
	nobody      = -1
)

func newLeader(c *cluster) *leader {
	l := &leader{cluster: c, dispatcher: dispatcher.New(c.askDriver), stepped: nobody}
	loops := [...]loop{allocator.New(c.config), orchestrator.New(), scheduler.New(), dispatching: l.dispatcher}
	watches := make([]*store.Watch, len(loops))
	for i := range loops {
		w := &l.workers[i]
		w.loop, w.store, watches[i] = loops[i], c.store, &w.watch
		if c.config.Concurrent {
			w.watch.Wake = make(chan struct{}, 1)
		}
	}
	c.store.Watch(watches...)
	if c.config.Concurrent {
		l.quit = make(chan struct{})
		for i := range l.workers {
			l.goroutines.Go(func() { l.runFreely(&l.workers[i]) })
		}
	}
	return l
}

func (l *leader) stop() {
	if l.quit != nil {
		close(l.quit)
		l.goroutines.Wait()
	}
	l.cluster.store.Watch()
}

// runFreely is a worker's goroutine. It yields between a read and its commit,
// to let others in where it hurts.
func (l *leader) runFreely(w *worker) {
	for {
		select {
		case <-l.quit:
			return
		case <-w.watch.Wake:
		}
		for w.step() {
			select {
			case <-l.quit:
				return
			default:
				runtime.Gosched()
			}
		}
	}
}

// step takes one step of the chosen worker or, if that is idle, of the next
// that is not.
func (l *leader) step(choice uint32) {
	l.stepped = nobody
	for i := range uint32(len(l.workers)) {
		n := (choice + i) % uint32(len(l.workers))
		if l.workers[n].step() || n == dispatching && l.deliver() {
			l.stepped = int(n)
			return
		}
	}
}

// settle gives turns to the workers, in an order drawn from the seed, until all
// of them have found nothing to do at one revision.
func (l *leader) settle(ctx context.Context) {
	for i := range l.workers {
		l.workers[i].forgive()
	}
	const all = 1<<len(l.workers) - 1
	var revision spec.Revision
	for idle := 0; idle != all && ctx.Err() == nil; {
		n := l.cluster.schedule.Uint64() % uint64(len(l.workers))
		if idle&(1<<n) != 0 {
			continue
		}
		if !l.workers[n].turn() {
			idle |= 1 << n
		}
		if n == dispatching {
			l.deliver()
		}
		l.cluster.store.View(func(v *store.View) {
			if v.Revision != revision {
				revision, idle = v.Revision, 0
			}
		})
	}
}

// nextAlarm is the first time after now at which a timer is due, or else limit.
func (l *leader) nextAlarm(now, limit time.Duration) time.Duration {
	for i := range l.workers {
		if at, ok := l.workers[i].alarm(); ok && at > now {
			limit = min(limit, at)
		}
	}
	return limit
}

// dispatch lends out the dispatcher, up to date with the view.
func (l *leader) dispatch(use func(*dispatcher.Dispatcher, *store.View)) {
	l.workers[dispatching].visit(func(v *store.View) { use(l.dispatcher, v) })
}

// deliver reads every stream, and reports whether any had a message.
func (l *leader) deliver() (sent bool) {
	l.dispatch(func(d *dispatcher.Dispatcher, v *store.View) {
		for _, node := range d.Due() {
			if message := d.Read(v, node); message != nil {
				l.cluster.notify(spec.Notice{Message: message})
				sent = true
			}
		}
	})
	return sent
}
