package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"

	"github.com/swarmspec/swarmspec/internal/docker/dial"
	"github.com/swarmspec/swarmspec/spec"
)

// agentsTime is how long a settle waits for agents to start and stop tasks. No
// rule depends on that; it only lets a step meet what the last one has made.
const agentsTime = 3 * time.Second

// settle waits for the loops and, for a while, the agents, and takes a snapshot.
func (e *Engine) settle(ctx context.Context) error {
	if err := e.passMarker(ctx); err != nil {
		return err
	}
	deadline := time.Now().Add(e.clock.wallTime(agentsTime))
	err := await(ctx, func() (bool, error) {
		err := e.snapshot(ctx)
		return !slices.ContainsFunc(e.settled[spec.KindTask], e.awaitsAgent) || time.Now().After(deadline), err
	})
	return cmp.Or(err, e.readClock(ctx))
}

// marker is a service that no scenario sees, with a task for each settle.
type marker struct {
	id    string
	tasks uint64
}

// passMarker sends a task through orchestrator, allocator and scheduler. Each
// takes its work in order, so once the scheduler has had its say, they have all
// seen every earlier write, however slow the machine. The task stays: its end
// would have the allocator retry what waits, and so hide faults.
func (e *Engine) passMarker(ctx context.Context) error {
	if !e.hello.Covers(spec.AreaTasks) {
		return nil
	}
	e.marker.tasks++
	s := e.ownService([]string{"sh", "-c", "true"}, e.marker.tasks)
	s.TaskTemplate.RestartPolicy = &swarm.RestartPolicy{Condition: swarm.RestartPolicyConditionNone}
	if e.hello.Covers(spec.AreaPlacement) {
		// No node is spent on it.
		s.TaskTemplate.Placement = &swarm.Placement{Constraints: []string{"node.id==none"}}
	}
	if err := insist(ctx, func() error { return e.writeMarker(ctx, s) }); err != nil {
		return err
	}
	return e.awaitTasks(ctx, e.marker.id, func(tasks []swarm.Task) bool {
		unseen := func(t swarm.Task) bool { return t.NodeID == "" && t.Status.Err == "" }
		return len(slices.DeleteFunc(tasks, unseen)) >= int(e.marker.tasks)
	})
}

func (e *Engine) writeMarker(ctx context.Context, s swarm.ServiceSpec) error {
	if e.marker.id == "" {
		made, err := e.ServiceCreate(ctx, client.ServiceCreateOptions{Spec: s})
		e.marker.id = made.ID
		return err
	}
	got, err := e.ServiceInspect(ctx, e.marker.id, client.ServiceInspectOptions{})
	if err == nil {
		_, err = e.ServiceUpdate(ctx, e.marker.id, client.ServiceUpdateOptions{Version: got.Service.Version, Spec: s})
	}
	return err
}

// dropMarker frees something, which is the cue for loops to retry.
func (e *Engine) dropMarker(ctx context.Context) error {
	id := e.marker.id
	if id == "" {
		return nil
	}
	e.marker = marker{}
	return e.discard(ctx, spec.KindService, id)
}

// snapshot lists until two passes agree, for as long as the call may take.
func (e *Engine) snapshot(ctx context.Context) error {
	_, err := dial.UntilStill(func() (map[string]spec.Version, error) {
		all, err := e.inventory(ctx)
		if err != nil {
			return nil, err
		}
		e.settled = e.objects(all)
		versions := map[string]spec.Version{}
		for _, o := range slices.Concat(slices.Collect(maps.Values(e.settled))...) {
			versions[string(o.Ref().ID)] = o.Version()
		}
		return versions, nil
	}, func(int) bool { return true })
	return err
}

func (e *Engine) awaitsAgent(o spec.Object) bool {
	t := o.Task
	if t.State < spec.TaskAssigned || t.State > spec.TaskRunning {
		return false
	}
	if t.Desired > spec.TaskComplete {
		return !e.slowStop
	}
	return t.State < min(t.Desired, spec.TaskRunning)
}
