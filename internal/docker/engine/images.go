package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/distribution/reference"
	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// A scenario's image and opaque value travel in these labels of the container,
// so that a change of either replaces the tasks.
const (
	imageLabel  = "swarmspec.image"
	opaqueLabel = "swarmspec.opaque"
	logLabel    = "swarmspec.log-driver"
)

// slowStop is how long a container that ignores its signal is given.
const slowStop = 8 * time.Second

// standIn has the one real image behave as a scenario's image does.
func (e *Engine) standIn(d *swarm.ServiceSpec, s *spec.ServiceSpec) {
	c := *d.TaskTemplate.ContainerSpec
	d.TaskTemplate.ContainerSpec = &c
	c.Labels = map[string]string{imageLabel: s.Task.Image, opaqueLabel: s.Task.Opaque}
	// Most of Docker's own log drivers would send to some service outside the swarm.
	if slices.Contains(spec.BuiltinPlugins(), spec.Plugin{Type: spec.LogPlugin, Name: s.Task.LogDriver}) {
		c.Labels[logLabel], d.TaskTemplate.LogDriver = s.Task.LogDriver, nil
	}
	if _, err := reference.ParseNormalizedNamed(s.Task.Image); err != nil || !e.runsCommands {
		// One is for the engine to refuse; the other goes by the image's name.
		return
	}
	c.Image, c.StopGracePeriod = e.opts.Image, new(slowStop)
	c.Command = command(scenario.Fate(s.Task.Image), s.Mode.IsJob(), e.slowStop)
}

func command(fate spec.TaskState, job, slow bool) []string {
	script := "trap exit TERM; sleep 99999 & wait"
	switch {
	case fate == spec.TaskRejected:
		return []string{"/no/such/program"}
	case fate == spec.TaskFailed:
		script = "sleep 1; exit 1"
	case fate == spec.TaskComplete, job:
		script = "sleep 1"
	case slow:
		script = "trap '' TERM; sleep 99999"
	}
	return []string{"sh", "-c", script}
}

// asWritten undoes standIn.
func asWritten(s spec.TaskSpec, d swarm.TaskSpec) spec.TaskSpec {
	if c := d.ContainerSpec; c != nil {
		s.Image, s.Opaque = c.Labels[imageLabel], c.Labels[opaqueLabel]
		s.LogDriver, s.StopGrace = cmp.Or(c.Labels[logLabel], s.LogDriver), nil
	}
	return s
}

// tryImage sees to it that each node can run the image, and finds out whether
// the engine runs commands at all: a simulated one starts any.
func (e *Engine) tryImage(ctx context.Context) error {
	if !e.hello.Covers(spec.AreaTasks) {
		return nil
	}
	if err := e.empty(ctx); err != nil {
		return err
	}
	failure, err := e.try(ctx, command(spec.TaskRunning, false, false))
	if err == nil && failure != "" {
		return fmt.Errorf("the image %s does not run: %s; put it on every node, or name another with --image", e.opts.Image, failure)
	}
	if err == nil {
		failure, err = e.try(ctx, command(spec.TaskRejected, false, false))
	}
	e.runsCommands = failure != ""
	return err
}

// try starts a command on each available node, and returns the first failure.
func (e *Engine) try(ctx context.Context, command []string) (failure string, err error) {
	// The image may have to be pulled.
	ctx, cancel := context.WithTimeout(ctx, 5*patience)
	defer cancel()
	all, err := e.inventory(ctx)
	if err != nil {
		return "", err
	}
	available := slices.DeleteFunc(all.nodes, func(n swarm.Node) bool {
		return n.Status.State != swarm.NodeStateReady || n.Spec.Availability != swarm.NodeAvailabilityActive
	})
	trial := e.ownService(command, uint64(len(available)))
	if e.hello.Has(spec.FeatureGlobal) {
		trial.Mode = swarm.ServiceMode{Global: &swarm.GlobalService{}}
	}
	made, err := e.ServiceCreate(ctx, client.ServiceCreateOptions{Spec: trial})
	if err != nil {
		return "", err
	}
	err = e.awaitTasks(ctx, made.ID, func(tasks []swarm.Task) bool {
		running := 0
		for _, t := range tasks {
			switch t.Status.State {
			case swarm.TaskStateRunning:
				running++
			case swarm.TaskStateFailed, swarm.TaskStateRejected:
				failure = fmt.Sprintf("a task was %s: %s", t.Status.State, t.Status.Err)
			default:
			}
		}
		return failure != "" || running >= len(available)
	})
	return failure, cmp.Or(err, e.discard(ctx, spec.KindService, made.ID))
}

// ownService is the spec of a service that no scenario sees.
func (e *Engine) ownService(command []string, replicas uint64) swarm.ServiceSpec {
	s := swarm.ServiceSpec{
		Annotations:  swarm.Annotations{Name: "swarmspec-marker", Labels: owned(nil)},
		Mode:         swarm.ServiceMode{Replicated: &swarm.ReplicatedService{Replicas: &replicas}},
		TaskTemplate: swarm.TaskSpec{ContainerSpec: &swarm.ContainerSpec{Image: e.opts.Image, Command: command}},
	}
	if !e.hello.Has(spec.FeatureVIPs) {
		s.EndpointSpec = &swarm.EndpointSpec{Mode: swarm.ResolutionModeDNSRR}
	}
	return s
}

// awaitTasks waits for something to hold of a service's tasks.
func (e *Engine) awaitTasks(ctx context.Context, service string, done func([]swarm.Task) bool) error {
	return await(ctx, func() (bool, error) {
		tasks, err := e.TaskList(ctx, client.TaskListOptions{Filters: client.Filters{}.Add("service", service)})
		return err == nil && done(tasks.Items), err
	})
}
