package main

import (
	"cmp"
	"context"
	"runtime/debug"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/swarmspec/swarmspec/spec"
)

// system is SwarmKit as a [spec.System]. Each cluster lives in a synctest
// bubble of its own, which gives it virtual time; this is the way in.
type system struct {
	// unlogged leaves out the commit log and the schedule, so that a benchmark
	// does not charge SwarmKit for them.
	unlogged bool

	mu sync.RWMutex
	// calls leads into the bubble. It is made outside, so the bubble's clock
	// stands still while the cluster waits on it.
	calls chan call
	ended chan struct{}
}

// A call is a request on its way into the bubble.
type call struct {
	req   spec.Request
	reply chan<- spec.Reply
}

// Call implements [spec.System].
func (s *system) Call(ctx context.Context, req spec.Request) (spec.Reply, error) {
	switch req.Op {
	case spec.OpHello:
		return spec.Reply{ID: req.ID, Hello: s.hello()}, nil
	case spec.OpReset:
		return s.reset(req), nil
	}

	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.calls == nil {
		return spec.Reply{ID: req.ID, Code: spec.FailedPrecondition, Error: "no cluster: reset comes first"}, nil
	}
	reply := make(chan spec.Reply, 1)
	select {
	case s.calls <- call{req, reply}:
	case <-ctx.Done():
		return spec.Reply{}, ctx.Err()
	}
	select {
	case r := <-reply:
		return r, nil
	case <-ctx.Done():
		return spec.Reply{}, ctx.Err()
	}
}

func (s *system) hello() *spec.Hello {
	info, _ := debug.ReadBuildInfo()
	h := &spec.Hello{
		Protocol: spec.ProtocolVersion,
		Name:     name(cmp.Or(info, new(debug.BuildInfo))),
		Areas:    spec.Areas(),
		Abilities: []spec.Ability{
			spec.Clock, spec.Concurrent, spec.Stepping, spec.LeaderChange,
			spec.CommitFailure, spec.SecretDrivers, spec.Volumes, spec.OpaqueSpecs, spec.AnySubnet,
			spec.Containers, spec.TaskSecrets, spec.ClusterSettings, spec.StatusMessages, spec.GenericResources,
			spec.Plugins, spec.NodeAddresses, spec.Managers, spec.Filters, spec.StopGrace,
		},
		FailureDeposes: true,
	}
	if !s.unlogged {
		h.Abilities = append(h.Abilities, spec.Log)
	}
	return h
}

func (s *system) reset(req spec.Request) spec.Reply {
	s.close()
	if req.Cluster == nil {
		return spec.Reply{ID: req.ID, Code: spec.InvalidArgument, Error: "reset needs a cluster"}
	}
	config := *req.Cluster
	calls, ended, started := make(chan call), make(chan struct{}), make(chan error)
	go func() {
		defer close(ended)
		inBubble(func() {
			c, err := newCluster(config, s.unlogged)
			started <- err
			if err == nil {
				c.serve(calls)
			}
		})
	}()
	if err := <-started; err != nil {
		return spec.Reply{ID: req.ID, Code: spec.InvalidArgument, Error: err.Error()}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls, s.ended = calls, ended
	return spec.Reply{ID: req.ID}
}

// close ends the cluster, if there is one, and all its goroutines.
func (s *system) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.calls != nil {
		close(s.calls)
		<-s.ended
		s.calls = nil
	}
}

// inBubble runs f on virtual time. Package synctest offers that only to tests,
// but needs nothing from its T unless the test fails. So f gets a goroutine of
// its own, where a panic is an ordinary crash and no test failure.
func inBubble(f func()) {
	synctest.Test(new(testing.T), func(*testing.T) {
		done := make(chan struct{})
		go func() {
			f()
			close(done)
		}()
		<-done
	})
}
