// Package impl is the reference control plane: a [spec.System] with every area
// and ability, which keeps every rule.
//
// A transactional store holds all durable state. The control API writes specs
// to it, and four loops do the rest: allocator, orchestrator, scheduler and
// dispatcher. A loop does no I/O and reads no clock. It observes commits, plans
// a transaction, and commits it later, if nothing that it rested on has changed.
//
// By default the loops run only within [spec.OpStep], [spec.OpSettle] and
// [spec.OpAdvance], in an order drawn from the cluster's seed, so the same
// requests always give the same replies and notices. In a cluster that is
// [spec.ClusterConfig.Concurrent], each loop also has a goroutine that takes the
// same steps as soon as there is work.
package impl

import (
	"context"
	"sync"

	"github.com/swarmspec/swarmspec/impl/internal/control"
	"github.com/swarmspec/swarmspec/impl/internal/orchestrator"
	"github.com/swarmspec/swarmspec/impl/internal/refusal"
	"github.com/swarmspec/swarmspec/spec"
)

// System is the reference control plane. It is safe for concurrent use.
type System struct {
	// mu is held exclusively to replace the cluster or its leader.
	mu      sync.RWMutex
	cluster *cluster
}

var _ spec.System = (*System)(nil)

// New returns a system that awaits [spec.OpReset].
func New() *System { return &System{} }

// Close discards the cluster and ends its goroutines. It never fails.
func (s *System) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replace(nil)
	return nil
}

func (s *System) replace(next *cluster) {
	if s.cluster != nil {
		s.cluster.stop()
	}
	s.cluster = next
}

// Call implements [spec.System]. It returns an error only if ctx is done.
func (s *System) Call(ctx context.Context, req spec.Request) (spec.Reply, error) {
	if err := ctx.Err(); err != nil {
		return spec.Reply{}, err
	}
	if req.Op == spec.OpReset || req.Op == spec.OpStop || req.Op == spec.OpStart {
		s.mu.Lock()
		defer s.mu.Unlock()
	} else {
		s.mu.RLock()
		defer s.mu.RUnlock()
	}
	reply := spec.Reply{ID: req.ID}
	var err error
	switch {
	case req.Op == spec.OpHello:
		reply.Hello = hello()
	case req.Op == spec.OpReset:
		err = s.reset(&req)
	case s.cluster == nil:
		err = refusal.New(spec.FailedPrecondition, "there is no cluster before a reset")
	default:
		reply.Objects, err = s.cluster.perform(ctx, &req)
		if interrupted := ctx.Err(); interrupted != nil {
			return spec.Reply{}, interrupted
		}
		s.cluster.complete(&reply, req.Op)
	}
	if err != nil {
		reply.Code, reply.Error = refusal.Code(err), err.Error()
	}
	return reply, nil
}

// Loops is how many loops there are. The choice of a [spec.OpStep], modulo Loops,
// numbers them: allocator, orchestrator, scheduler and dispatcher.
const Loops = 4

// Stepped says which loop took the leader's last [spec.OpStep]. That is the chosen
// one or, if it was idle, the next that was not. It reports false if all were idle.
func (s *System) Stepped() (loop int, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cluster == nil || s.cluster.leader == nil {
		return nobody, false
	}
	loop = s.cluster.leader.stepped
	return loop, loop != nobody
}

func (s *System) reset(req *spec.Request) error {
	if err := validCluster(req.Cluster); err != nil {
		return err
	}
	objects, err := control.Restore(req.Objects)
	if err != nil {
		return err
	}
	orchestrator.Recall(objects)
	s.replace(newCluster(*req.Cluster, objects))
	return nil
}

func hello() *spec.Hello {
	return &spec.Hello{
		Protocol:  spec.ProtocolVersion,
		Name:      "reference",
		Areas:     spec.Areas(),
		Abilities: spec.Abilities(),
		Limits:    spec.Limits{Replicas: control.MaxReplicas, Parallelism: control.MaxParallelism},
	}
}

func validCluster(c *spec.ClusterConfig) error {
	switch {
	case c == nil:
		return refusal.Invalid("a reset needs a cluster")
	case !c.Pool.IsValid() || !c.Pool.Addr().Is4() || c.SubnetBits < c.Pool.Bits() || c.SubnetBits > 32:
		return refusal.Invalid("the pool %s cannot be cut into IPv4 subnets of /%d", c.Pool, c.SubnetBits)
	case c.HistoryLimit < 1:
		return refusal.Invalid("the history limit must be at least 1")
	}
	return nil
}
