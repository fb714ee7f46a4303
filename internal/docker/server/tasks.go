package server

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// taskMessages are what a real swarm says of a task in each state.
var taskMessages = map[spec.TaskState]string{
	spec.TaskNew: "created", spec.TaskPending: "pending task scheduling", spec.TaskAssigned: "scheduler assigned task to node",
	spec.TaskReady: "prepared", spec.TaskRunning: "started", spec.TaskComplete: "finished",
	spec.TaskFailed: "started", spec.TaskRejected: "preparing",
}

func (c *call) showTask(o spec.Object) swarm.Task {
	t := o.Task
	d := c.tr.WriteTask(t, c.now.Network)
	c.stamp(&d.Meta, o)
	status := &d.Status
	status.Timestamp = c.now.Times(o.Ref()).Began
	status.Message = cmp.Or(taskMessages[t.State], t.State.String())
	if hasContainer(t) {
		status.ContainerStatus = &swarm.ContainerStatus{ContainerID: c.containerID(o)}
	}
	picked := 0
	for i, port := range status.PortStatus.Ports {
		if port.PublishedPort == 0 {
			status.PortStatus.Ports[i].PublishedPort = c.now.HostPort(o.Ref(), picked)
			picked++
		}
	}
	switch t.State {
	case spec.TaskNew, spec.TaskPending:
		status.Err = inSchedulersForm(c.now.WhyWaiting(o.Ref()))
	case spec.TaskFailed:
		status.Err = "task: non-zero exit (1)"
		status.ContainerStatus = cmp.Or(status.ContainerStatus, &swarm.ContainerStatus{})
		status.ContainerStatus.ExitCode = 1
	case spec.TaskRejected:
		status.Err = whyRejected(t)
	}
	return d
}

// whyRejected takes the target's word. Without one, only an image can be known to be the cause.
func whyRejected(t *spec.Task) string {
	if t.Spec != nil && scenario.Fate(t.Spec.Image) == spec.TaskRejected {
		return cmp.Or(t.Error, "No such image: "+t.Spec.Image)
	}
	return cmp.Or(t.Error, "the task was rejected, and the target does not say why")
}

// inSchedulersForm starts the cause of a wait just as Docker would, since scripts
// look for that. What the model knows besides comes after it.
func inSchedulersForm(wait *model.Blocker) string {
	switch {
	case wait == nil:
		return ""
	case len(wait.Misfits) == 0:
		return wait.Text
	}
	var reasons, details []string
	for _, m := range wait.Misfits {
		nodes := fmt.Sprint(m.Nodes, " nodes")
		if m.Nodes == 1 {
			nodes = "1 node"
		}
		switch m.Kind {
		case model.NotAvailable:
			reasons = append(reasons, nodes+" "+string(m.Kind))
		case model.AtCap:
			reasons = append(reasons, "max replicas per node limit exceed")
		default:
			reasons = append(reasons, string(m.Kind)+" on "+nodes)
		}
		if m.Detail != "" {
			details = append(details, m.Detail)
		}
	}
	words := fmt.Sprintf("no suitable node (%s): %s", strings.Join(reasons, "; "), strings.Join(details, "; "))
	return strings.TrimSuffix(words, ": ")
}

func (c *call) serviceOf(t *spec.Task) *spec.Service {
	return cmp.Or(c.now.Service(t.Service), &spec.Service{})
}

// taskName is the full one, as in web.2.ID.
func (c *call) taskName(o spec.Object) string {
	if o.Task.Service == "" {
		return cmp.Or(o.Task.Spec, &spec.TaskSpec{}).Container
	}
	place := string(o.Task.Node)
	if o.Task.Slot != 0 || place == "" {
		place = strconv.FormatUint(o.Task.Slot, 10)
	}
	return c.serviceOf(o.Task).Spec.Name + "." + place + "." + c.id(o)
}

// upToDate is what the client's progress bars count. A task that has its node
// outlives a change of placement alone, if it still fits.
func upToDate(t *spec.Task, s *spec.Service) bool {
	if t.Spec == nil {
		return false
	}
	want := s.Spec.Task
	if t.Node != "" {
		want.Placement = t.Spec.Placement
	}
	if t.Endpoint == nil {
		return t.Spec.Equal(&want)
	}
	none := &spec.EndpointSpec{}
	return t.Spec.Equal(&want) && cmp.Or(t.Endpoint.Spec, none).Equal(cmp.Or(s.Spec.Endpoint, none))
}

func (c *call) listTasks() error {
	f, err := c.filters("name", "id", "label", "service", "node", "desired-state", "_up-to-date", "runtime")
	var states []string
	for state := range spec.TaskOrphaned + 1 {
		states = append(states, state.String())
	}
	if err = cmp.Or(err, f.words("desired-state", states...), c.resolve(f, spec.KindService), c.resolve(f, spec.KindNode)); err != nil {
		return err
	}
	return replyList(c, shown(c.tasksOf(f["service"]), func(o spec.Object) bool {
		t, service := o.Task, c.serviceOf(o.Task)
		// The task of a plain container is listed only to a client that asks for its runtime.
		if t.Service == "" {
			return slices.Contains(f["runtime"], string(swarm.RuntimeNetworkAttachment)) && f.is("node", string(t.Node))
		}
		return f.is("node", string(t.Node)) && f.is("desired-state", t.Desired.String()) &&
			f.labels("label", service.Spec.Labels) && f.is("runtime", string(swarm.RuntimeContainer)) &&
			(f["_up-to-date"] == nil || upToDate(t, service)) &&
			(f["name"] == nil || f.starts("name", c.taskName(o))) && f.starts("id", c.id(o))
	}, c.showTask))
}

// resolve replaces the values of a kind's filter with the target's IDs.
func (c *call) resolve(f filters, kind spec.Kind) error {
	for i, text := range f[string(kind)] {
		o, err := c.find(kind, text)
		if err != nil {
			return err
		}
		f[string(kind)][i] = string(o.Ref().ID)
	}
	return nil
}

// tasksOf lists the tasks of some services, or all if none is given.
func (c *call) tasksOf(services []string) (tasks []spec.Object) {
	if len(services) == 0 {
		return c.now.List(spec.KindTask)
	}
	slices.Sort(services)
	for _, id := range slices.Compact(services) {
		for t := range c.now.TasksOf(spec.ServiceID(id)) {
			tasks = append(tasks, spec.Object{Task: t})
		}
	}
	return tasks
}

func (c *call) inspectTask() error { return inspect(c, spec.KindTask, c.showTask) }
