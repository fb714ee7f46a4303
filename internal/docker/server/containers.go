package server

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/moby/moby/api/types"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"

	"github.com/swarmspec/swarmspec/spec"
)

// A container is only another view of a task that has run. One daemon shows those of all nodes.

func hasContainer(t *spec.Task) bool {
	return t.Node != "" && t.State >= spec.TaskRunning && t.State < spec.TaskRejected
}

func (c *call) containerID(o spec.Object) string { return hexID(c.id(o)) }

func (c *call) showContainer(o spec.Object) container.InspectResponse {
	task := c.showTask(o)
	from := cmp.Or(task.Spec.ContainerSpec, &swarm.ContainerSpec{})
	labels := map[string]string{}
	maps.Copy(labels, from.Labels)
	for key, value := range map[string]string{
		"node.id": task.NodeID, "service.id": task.ServiceID, "service.name": c.serviceOf(o.Task).Spec.Name,
		"task": "", "task.id": task.ID, "task.name": c.taskName(o),
	} {
		labels["com.docker.swarm."+key] = value
	}
	state := &container.State{
		Status: container.StateRunning, Running: true, ExitCode: task.Status.ContainerStatus.ExitCode,
		StartedAt: task.Status.Timestamp.Format(time.RFC3339Nano), FinishedAt: time.Time{}.Format(time.RFC3339Nano),
	}
	if o.Task.State != spec.TaskRunning {
		state.Status, state.Running = container.StateExited, false
		state.StartedAt, state.FinishedAt = task.CreatedAt.Format(time.RFC3339Nano), state.StartedAt
	}
	networks := map[string]*network.EndpointSettings{}
	for _, on := range task.NetworksAttachments {
		endpoint := &network.EndpointSettings{NetworkID: on.Network.ID}
		if len(on.Addresses) > 0 && state.Running {
			endpoint.IPAddress, endpoint.IPPrefixLen = on.Addresses[0].Addr(), on.Addresses[0].Bits()
		}
		networks[on.Network.Spec.Name] = endpoint
	}
	mounts := []container.MountPoint{}
	for _, m := range from.Mounts {
		mounts = append(mounts, container.MountPoint{Type: m.Type, Source: m.Source, Destination: m.Target, RW: !m.ReadOnly})
	}
	id := c.containerID(o)
	d := container.InspectResponse{
		ID: id, Name: "/" + c.taskName(o), Created: task.CreatedAt.Format(time.RFC3339Nano), State: state,
		Image: imageID(from.Image), Platform: "linux", Args: []string{}, Mounts: mounts,
		HostConfig: &container.HostConfig{NetworkMode: "default"}, NetworkSettings: &container.NetworkSettings{Networks: networks},
		Config: &container.Config{
			Image: from.Image, Labels: labels, Env: from.Env, Entrypoint: from.Command, Cmd: from.Args, User: from.User,
			Hostname: cmp.Or(from.Hostname, id[:12]), WorkingDir: from.Dir, Tty: from.TTY, OpenStdin: from.OpenStdin,
			StopSignal: from.StopSignal, Healthcheck: from.Healthcheck,
		},
	}
	if command := slices.Concat(from.Command, from.Args); len(command) > 0 {
		d.Path, d.Args = command[0], command[1:]
	}
	return d
}

func (c *call) summarise(o spec.Object) container.Summary {
	d, times := c.showContainer(o), c.now.Times(o.Ref())
	since := c.now.Now.Sub(times.Began).Round(time.Second)
	s := container.Summary{
		ID: d.ID, Names: []string{d.Name}, Image: d.Config.Image, ImageID: d.Image, Labels: d.Config.Labels,
		Command: strings.Join(append([]string{d.Path}, d.Args...), " "), Created: times.Created.Unix(),
		State: d.State.Status, Status: fmt.Sprint("Up ", since), Ports: []container.PortSummary{}, Mounts: d.Mounts,
		NetworkSettings: &container.NetworkSettingsSummary{Networks: d.NetworkSettings.Networks},
	}
	s.HostConfig.NetworkMode = string(d.HostConfig.NetworkMode)
	if !d.State.Running {
		s.Status = fmt.Sprintf("Exited (%d) %s ago", d.State.ExitCode, since)
	}
	return s
}

func (c *call) listContainers() error {
	f, err := c.filters("name", "id", "label", "status", "ancestor", "network", "is-task")
	if err != nil {
		return err
	}
	all := c.flag("all") || len(f["status"]) > 0
	listed := func(o spec.Object) bool { return hasContainer(o.Task) && (all || o.Task.State == spec.TaskRunning) }
	return replyList(c, func(yield func(container.Summary) bool) {
		for s := range shown(c.now.List(spec.KindTask), listed, c.summarise) {
			if passesContainer(f, s) && !yield(s) {
				return
			}
		}
	})
}

func passesContainer(f filters, s container.Summary) bool {
	onNetwork := func(text string) bool {
		for name, on := range s.NetworkSettings.Networks {
			if name == text || strings.HasPrefix(on.NetworkID, text) {
				return true
			}
		}
		return false
	}
	return (f.matches("name", s.Names[0]) || f.matches("name", s.Names[0][1:])) && f.starts("id", s.ID) &&
		f.labels("label", s.Labels) && f.is("status", string(s.State)) && f.is("is-task", "true") &&
		f.test("network", onNetwork) && f.test("ancestor", func(image string) bool { return imageID(image) == s.ImageID })
}

func (c *call) findContainer() (spec.Object, error) {
	text := c.r.PathValue("id")
	matches := slices.DeleteFunc(c.now.List(spec.KindTask), func(o spec.Object) bool {
		return !hasContainer(o.Task) || !strings.HasPrefix(c.containerID(o), text) && c.taskName(o) != text
	})
	switch len(matches) {
	case 0:
		return spec.Object{}, notFound("No such container: %s", text)
	case 1:
		return matches[0], nil
	}
	return spec.Object{}, badRequest("multiple IDs found with provided prefix: %s", text)
}

func (c *call) inspectContainer() error {
	o, err := c.findContainer()
	if err != nil {
		return err
	}
	return reply(c, http.StatusOK, c.showContainer(o))
}

func (c *call) containerLogs() error {
	_, err := c.findContainer()
	return cmp.Or(err, c.noLogs())
}

func (c *call) serviceLogs() error {
	_, err := c.find(spec.KindService, c.r.PathValue("id"))
	return cmp.Or(err, c.noLogs())
}

func (c *call) taskLogs() error {
	_, err := c.find(spec.KindTask, c.r.PathValue("id"))
	return cmp.Or(err, c.noLogs())
}

// noLogs is an empty stream. It ends at once even if it is followed, so that no test waits for ever.
func (c *call) noLogs() error {
	if !c.flag("stdout") && !c.flag("stderr") {
		return badRequest("must specify at least one of 'stdout' or 'stderr'")
	}
	c.w.Header().Set("Content-Type", types.MediaTypeMultiplexedStream)
	if c.before("1.42") {
		c.w.Header().Set("Content-Type", types.MediaTypeRawStream)
	}
	return nil
}
