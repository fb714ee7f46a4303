package impl

import (
	"context"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/swarmspec/swarmspec/impl/internal/control"
	"github.com/swarmspec/swarmspec/impl/internal/dispatcher"
	"github.com/swarmspec/swarmspec/impl/internal/refusal"
	"github.com/swarmspec/swarmspec/impl/internal/store"
	"github.com/swarmspec/swarmspec/spec"
)

// cluster is all that outlives a leader.
type cluster struct {
	config spec.ClusterConfig
	store  *store.Store
	// leader is nil while the loops are stopped.
	leader *leader

	// driving is held by a call that runs the loops or moves the clock.
	driving  sync.Mutex
	schedule rand.PCG

	mu      sync.Mutex
	notices []spec.Notice
	answers map[string]spec.DriverAnswer
}

var errNoLeader = refusal.New(spec.Unavailable, "the leader is stopped")

func newCluster(config spec.ClusterConfig, objects []store.Object) *cluster {
	c := &cluster{config: config, answers: map[string]spec.DriverAnswer{}}
	c.schedule.Seed(config.Seed, 0)
	c.store = store.New(func(commit *spec.Commit) { c.notify(spec.Notice{Commit: commit}) })
	c.store.Restore(spec.Settings{HistoryLimit: config.HistoryLimit}, objects)
	c.start()
	return c
}

func (c *cluster) start() {
	if c.leader == nil {
		c.leader = newLeader(c)
	}
}

func (c *cluster) stop() {
	if c.leader != nil {
		c.leader.stop()
		c.leader = nil
	}
}

func (c *cluster) perform(ctx context.Context, req *spec.Request) (objects []spec.Object, err error) {
	switch req.Op {
	case spec.OpGet, spec.OpList:
		return c.read(req)
	case spec.OpCreate, spec.OpUpdate, spec.OpRemove, spec.OpPublish, spec.OpJoin, spec.OpLose:
		return c.write(req)
	case spec.OpReport, spec.OpUnpublished, spec.OpAttach, spec.OpDetach, spec.OpConnect, spec.OpDisconnect:
		err = c.serveAgent(req)
	case spec.OpConfigure:
		err = c.configure(req)
	case spec.OpDriver:
		err = c.setAnswer(req.Answer)
	case spec.OpPoll, spec.OpStep, spec.OpSettle, spec.OpAdvance:
		err = c.drive(ctx, req)
	case spec.OpTouch:
		err = c.store.Touch(req.ID)
	case spec.OpStop:
		c.stop()
	case spec.OpStart:
		c.start()
	case spec.OpFail:
		c.store.Fail(req.Skip, req.Count)
	default:
		err = refusal.New(spec.Unimplemented, "the operation %q is unknown", req.Op)
	}
	return nil, err
}

// complete adds the time and revision to a reply, and the notices up to them if
// it is one that carries notices.
func (c *cluster) complete(reply *spec.Reply, op spec.Op) {
	c.store.View(func(v *store.View) {
		reply.Time, reply.Revision = v.Now, v.Revision
		if op == spec.OpPoll || op == spec.OpStep || op == spec.OpSettle || op == spec.OpAdvance {
			c.mu.Lock()
			defer c.mu.Unlock()
			reply.Notices, c.notices = c.notices, nil
		}
	})
}

func (c *cluster) notify(notice spec.Notice) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.notices = append(c.notices, notice)
}

func (c *cluster) write(req *spec.Request) ([]spec.Object, error) {
	var object store.Object
	err := c.store.Update(req.ID, func(tx *store.Tx) (err error) {
		switch req.Op {
		case spec.OpCreate:
			object, err = control.Create(tx, req)
		case spec.OpUpdate:
			object, err = control.Update(tx, req)
		case spec.OpRemove:
			err = control.Remove(tx, req)
		case spec.OpPublish:
			err = control.Publish(tx, req)
		case spec.OpJoin:
			err = dispatcher.Join(tx, req)
		case spec.OpLose:
			err = dispatcher.Lose(tx, req)
		case spec.OpReport:
			err = dispatcher.Report(tx, req)
		case spec.OpUnpublished:
			err = dispatcher.Unpublished(tx, req)
		case spec.OpAttach:
			err = dispatcher.Attach(tx, req)
		case spec.OpDetach:
			err = dispatcher.Detach(tx, req)
		}
		return err
	})
	if object == nil {
		return nil, err
	}
	return public(err, object)
}

func (c *cluster) read(req *spec.Request) ([]spec.Object, error) {
	found := make([]store.Object, 1)
	var err error
	c.store.View(func(v *store.View) {
		if req.Op == spec.OpList {
			found, err = control.List(v, req)
		} else {
			found[0], err = control.Get(v, req)
		}
	})
	return public(err, found...)
}

func public(err error, stored ...store.Object) ([]spec.Object, error) {
	if err != nil {
		return nil, err
	}
	objects := make([]spec.Object, len(stored))
	for i, object := range stored {
		objects[i] = object.Public()
	}
	return objects, nil
}

func (c *cluster) serveAgent(req *spec.Request) (err error) {
	if c.leader == nil {
		return errNoLeader
	}
	if req.Op != spec.OpConnect && req.Op != spec.OpDisconnect {
		_, err = c.write(req)
		return err
	}
	c.leader.dispatch(func(d *dispatcher.Dispatcher, v *store.View) {
		if req.Op == spec.OpConnect {
			err = d.Connect(v, req.Node, req.ID)
		} else {
			d.Disconnect(req.Node)
		}
	})
	return err
}

func (c *cluster) configure(req *spec.Request) error {
	if req.Settings == nil || req.Settings.HistoryLimit < 1 {
		return refusal.Invalid("the settings need a history limit of at least 1")
	}
	return c.store.Configure(req.ID, *req.Settings)
}

func (c *cluster) setAnswer(given *spec.DriverAnswer) error {
	if given == nil {
		return refusal.Invalid("no answer is given")
	}
	answer := *given
	answer.Value = control.ClonePayload(answer.Value)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.answers[answer.Driver] = answer
	return nil
}

// askDriver gives an empty value, which is withheld, for an unknown driver.
func (c *cluster) askDriver(driver string) spec.DriverAnswer {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.answers[driver]
}

func (c *cluster) drive(ctx context.Context, req *spec.Request) error {
	c.driving.Lock()
	defer c.driving.Unlock()
	switch l := c.leader; {
	case req.Op == spec.OpAdvance:
		return c.advance(ctx, req.Duration)
	case l == nil:
	case req.Op == spec.OpSettle:
		l.settle(ctx)
	case req.Op == spec.OpStep:
		l.step(req.Choice)
	case c.config.Concurrent:
		l.deliver()
	}
	return nil
}

// advance stops the clock at every timer on its way.
func (c *cluster) advance(ctx context.Context, by time.Duration) error {
	var now time.Duration
	c.store.View(func(v *store.View) { now = v.Now })
	if by < 0 || by >= math.MaxInt64-now {
		return refusal.Invalid("the clock cannot move by %s", by)
	}
	end := now + by
	if c.leader == nil {
		c.store.SetClock(end)
		return nil
	}
	for c.leader.settle(ctx); now < end && ctx.Err() == nil; c.leader.settle(ctx) {
		now = c.leader.nextAlarm(now, end)
		c.store.SetClock(now)
	}
	return nil
}
