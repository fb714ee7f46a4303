package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"testing/synctest"
	"time"

	"github.com/moby/swarmkit/v2/api"
	"github.com/moby/swarmkit/v2/manager/constraint"
	"github.com/moby/swarmkit/v2/manager/controlapi"
	"github.com/moby/swarmkit/v2/manager/dispatcher"
	"github.com/moby/swarmkit/v2/manager/drivers"
	"github.com/moby/swarmkit/v2/manager/state/store"
	"github.com/sirupsen/logrus"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/swarmspec/swarmspec/spec"
)

const clusterID = "cluster"

// A cluster is one SwarmKit manager and its surroundings. Only control calls
// run on other goroutines than that of [cluster.serve].
type cluster struct {
	config   spec.ClusterConfig
	journal  *journal
	schedule *schedule
	store    *store.MemoryStore
	api      *controlapi.Server
	plugins  *secretPlugins
	leader   *leader // nil while stopped
	agents   map[spec.NodeID]*agent
	// life and the dispatcher are the manager's, and serve all its terms.
	life       context.Context
	endLife    context.CancelFunc
	dispatcher *dispatcher.Dispatcher
	// leftRunning stops the loops that outlived their leader.
	leftRunning []func()
	// overlapping counts the control calls in flight.
	overlapping sync.WaitGroup
	// changingRole keeps the check of a demotion and its write together. Other
	// updates of nodes share it: a promotion in their middle would make them demotions.
	changingRole sync.RWMutex
}

func newCluster(config spec.ClusterConfig, unlogged bool) (*cluster, error) {
	c := &cluster{
		config:  config,
		journal: newJournal(config.Concurrent, unlogged),
		plugins: new(secretPlugins),
		agents:  make(map[spec.NodeID]*agent),
	}
	c.life, c.endLife = context.WithCancel(context.Background())
	c.dispatcher = dispatcher.New()
	divert(logrus.StandardLogger(), c.logLevel(), c.log)
	seedIDs(config.Seed)
	c.store = store.NewMemoryStore(c.journal)
	late := &lateWatches{priorities: newPriorities(config.Seed), journal: c.journal}
	late.attach(c.store.WatchQueue())
	c.schedule = newSchedule(late.priorities, late.beforeWrite)
	if !unlogged {
		scheduled.Store(c.schedule)
	}
	c.api = controlapi.NewServer(c.store, nil, nil, networkPlugins{newNetworkProvider()}, drivers.New(c.plugins))

	// This is how a follower learns of objects: it makes no commit.
	err := c.store.ApplyStoreActions([]api.StoreAction{{
		Action: api.StoreActionKindCreate,
		Target: &api.StoreAction_Cluster{Cluster: &api.Cluster{
			ID: clusterID,
			Spec: api.ClusterSpec{
				Annotations:   api.Annotations{Name: store.DefaultClusterName},
				Orchestration: api.OrchestrationConfig{TaskHistoryRetentionLimit: int64(config.HistoryLimit)},
			},
		}},
	}})
	if err == nil {
		err = c.start()
	}
	if err != nil {
		c.close()
		return nil, err
	}
	synctest.Wait()
	return c, nil
}

// serve answers calls until there are no more, and then ends the cluster.
func (c *cluster) serve(calls <-chan call) {
	for next := range calls {
		switch {
		case !c.config.Concurrent:
			// No loop writes between a lone client's calls, however long the
			// tester takes to send the next.
			c.schedule.resume()
			reply := c.answer(&next.req)
			c.schedule.pause(func() bool { return true })
			next.reply <- reply
		case mayOverlap(&next.req):
			c.overlapping.Go(func() { next.reply <- c.answer(&next.req) })
		default:
			next.reply <- c.answer(&next.req)
		}
	}
	c.close()
}

// mayOverlap picks the calls that need neither the clock nor the agents.
func mayOverlap(req *spec.Request) bool {
	switch req.Op {
	case spec.OpCreate, spec.OpGet, spec.OpList, spec.OpUpdate:
		return true
	case spec.OpRemove:
		return req.Kind != spec.KindNode
	default:
		return false
	}
}

func (c *cluster) close() {
	c.schedule.resume()
	c.overlapping.Wait()
	c.stop()
	for _, stop := range c.leftRunning {
		stop()
	}
	c.endLife()
	// A bubble must end empty, and a restart may outlive its leader asleep.
	time.Sleep(math.MaxInt64)
	synctest.Wait()
	c.schedule.close()
	_ = c.store.Close() // It fails only when closed twice.
}

func (c *cluster) answer(req *spec.Request) spec.Reply {
	reply := spec.Reply{ID: req.ID}
	var err error
	switch req.Op {
	case spec.OpGet:
		reply.Objects, err = c.get(req)
	case spec.OpList:
		reply.Objects, err = c.list(req)
	case spec.OpCreate, spec.OpUpdate, spec.OpRemove, spec.OpPublish, spec.OpConfigure, spec.OpTouch:
		defer c.journal.attribute(req.ID)()
		reply.Objects, err = c.write(req)
	case spec.OpJoin, spec.OpLose, spec.OpReport, spec.OpConnect, spec.OpDisconnect, spec.OpUnpublished,
		spec.OpAttach, spec.OpDetach:
		err = c.actAsAgent(req)
	case spec.OpPoll, spec.OpStep, spec.OpSettle, spec.OpAdvance:
		c.passTime(req)
		reply.Notices, reply.Revision = c.journal.drain()
		reply.Time = c.journal.now()
		return reply
	case spec.OpDriver:
		err = c.plugins.set(req.Answer)
	case spec.OpStop:
		c.stop()
	case spec.OpStart:
		err = c.start()
	case spec.OpFail:
		c.journal.fail(req.Skip, req.Count)
	default:
		err = status.Error(codes.Unimplemented, fmt.Sprintf("unknown op %q", req.Op))
	}
	if err != nil {
		reply.Code, reply.Error = codeOf(req, err), status.Convert(err).Message()
	}
	reply.Time, reply.Revision = c.journal.now(), c.journal.end()
	return reply
}

var refusals = map[codes.Code]spec.Code{
	codes.InvalidArgument:    spec.InvalidArgument,
	codes.NotFound:           spec.NotFound,
	codes.AlreadyExists:      spec.AlreadyExists,
	codes.FailedPrecondition: spec.FailedPrecondition,
	codes.PermissionDenied:   spec.PermissionDenied,
	codes.Unimplemented:      spec.Unimplemented,
	codes.Unavailable:        spec.Unavailable,
}

// codeOf translates an error. SwarmKit passes some on without a code, those of
// its store and of its parser of constraints, and clients know them by their text.
func codeOf(req *spec.Request, err error) spec.Code {
	switch {
	case errors.Is(err, store.ErrSequenceConflict):
		return spec.OutOfSequence
	case errors.Is(err, store.ErrNameConflict):
		return spec.AlreadyExists
	}
	if code, ok := refusals[status.Code(err)]; ok {
		return code
	}
	if s := req.Service; s != nil && s.Task.Placement != nil {
		if _, malformed := constraint.Parse(s.Task.Placement.Constraints); malformed != nil && malformed.Error() == err.Error() {
			return spec.InvalidArgument
		}
	}
	return spec.Internal
}
