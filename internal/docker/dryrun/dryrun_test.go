package dryrun

import (
	"context"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/docker/dump"
	"github.com/swarmspec/swarmspec/internal/docker/server"
	"github.com/swarmspec/swarmspec/internal/docker/simulator"
	"github.com/swarmspec/swarmspec/model"
)

const dumps = "../../../testdata/dumps/"

// user has Docker's client, pointed at a copy.
type user struct {
	*testing.T
	*client.Client
}

// tryOn does something to a copy of a dump, and returns what is told of it.
func tryOn(t *testing.T, d *dump.Dump, act func(user)) string {
	t.Helper()
	opts := simulator.Options{Nodes: 1, Speed: 1, Violated: func(v model.Violation) { t.Errorf("%s: %s", v.Rule, v.Detail) }}
	_, err := Copy(d, &opts)
	require.NoError(t, err)
	sim, err := simulator.Start(t.Context(), impl.New(), opts)
	require.NoError(t, err)
	var told strings.Builder
	watcher := NewWatcher(sim, opts.Objects, &told)
	api := httptest.NewServer(server.Handler(sim))
	defer api.Close()
	docker, err := client.New(client.WithHost("tcp://" + api.Listener.Addr().String()))
	require.NoError(t, err)

	act(user{t, docker})
	ended, end := context.WithCancel(t.Context())
	end()
	watcher.Watch(ended)
	require.NoError(t, sim.Close())
	return told.String()
}

func read(t *testing.T, name string) *dump.Dump {
	t.Helper()
	d, err := dump.ReadFiles([]string{dumps + name}, nil)
	require.NoError(t, err)
	return d
}

func (u user) update(name string, change func(*swarm.ServiceSpec)) {
	now, err := u.ServiceInspect(u.Context(), name, client.ServiceInspectOptions{})
	require.NoError(u, err)
	change(&now.Service.Spec)
	_, err = u.ServiceUpdate(u.Context(), name,
		client.ServiceUpdateOptions{Version: now.Service.Version, Spec: now.Service.Spec, QueryRegistry: true})
	require.NoError(u, err)
}

func TestOnlyWhatChangesIsNamed(t *testing.T) {
	stored := read(t, "healthy/api").Services
	for _, form := range []string{"api", "cli"} {
		told := tryOn(t, read(t, "healthy/"+form), func(u user) {
			for _, s := range stored {
				if s.Spec.Name == "web" || s.Spec.Name == "agent" {
					u.update(s.Spec.Name, func(spec *swarm.ServiceSpec) { *spec = s.Spec.ServiceSpec })
				}
			}
			u.update("pub", func(s *swarm.ServiceSpec) {
				s.TaskTemplate.ContainerSpec.Image, s.TaskTemplate.ContainerSpec.Env = "app:3", []string{"KEY=hunter2"}
				s.EndpointSpec.Ports[0].PublishedPort = 8090
			})
			_, err := u.ServiceRemove(u.Context(), "net", client.ServiceRemoveOptions{})
			require.NoError(u, err)
		})
		assert.Equal(t, `What changed:
  service net: removed; 1 task stopped
  service pub: EndpointSpec, Env, Image changed; 1 task replaced; publishes 8090/tcp; no longer publishes 8080/tcp
`, told, form)
	}
}

func TestAnImageKeepsItsDigest(t *testing.T) {
	var text strings.Builder
	paths, err := filepath.Glob(dumps + "healthy/api/*")
	require.NoError(t, err)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		text.WriteString(strings.ReplaceAll(string(content), `"app:latest"`, `"app:latest@sha256:`+strings.Repeat("ab", 32)+`"`))
	}
	d, err := dump.ReadFiles([]string{dump.Stdin}, strings.NewReader(text.String()))
	require.NoError(t, err)
	told := tryOn(t, d, func(u user) {
		u.update("web", func(s *swarm.ServiceSpec) { s.TaskTemplate.ContainerSpec.Image = "app" })
	})
	assert.Equal(t, "What changed:\n  nothing\n", told)
}

func TestADrainMovesTasks(t *testing.T) {
	told := tryOn(t, read(t, "healthy/api"), func(u user) {
		now, err := u.NodeInspect(u.Context(), "node1", client.NodeInspectOptions{})
		require.NoError(u, err)
		now.Node.Spec.Availability = swarm.NodeAvailabilityDrain
		_, err = u.NodeUpdate(u.Context(), now.Node.ID, client.NodeUpdateOptions{Version: now.Node.Version, Spec: now.Node.Spec})
		require.NoError(u, err)
	})
	assert.Contains(t, told, "service agent: 1 task stopped\n")
	assert.Regexp(t, `service web: 1 task moved from node1 to node[23]\n`, told)
	assert.Contains(t, told, "node node1: availability drain\n")
}

func TestAddressesRunOut(t *testing.T) {
	told := tryOn(t, read(t, "healthy/api"), func(u user) {
		u.update("net", func(s *swarm.ServiceSpec) { s.Mode.Replicated.Replicas = new(uint64(245)) })
	})
	assert.Regexp(t, `service net: 3 tasks LEFT WAITING \(.*\): network back has 0 of 253 addresses free\n`, told)
	assert.Contains(t, told, "network back: RUNS OUT, with 0 of 253 addresses free\n")
}

func TestAnUpdateThatWasPausedAlreadyIsNoNews(t *testing.T) {
	d := read(t, "healthy/api")
	d.Services[0].UpdateStatus = &swarm.UpdateStatus{State: swarm.UpdateStatePaused}
	assert.Empty(t, tryOn(t, d, func(user) {}))
}

func TestALeakIsNotCopiedAndThatIsSaid(t *testing.T) {
	notes, err := Copy(read(t, "leak-29/api"), &simulator.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{
		"network ingress has more room in the copy, since the swarm has leaked 1 address, by the engine's count",
	}, notes)
}

func TestACopyNeedsTheTasks(t *testing.T) {
	d, err := dump.ReadFiles([]string{
		dumps + "healthy/api/nodes.json", dumps + "healthy/api/networks.json", dumps + "healthy/api/services.json",
	}, nil)
	require.NoError(t, err)
	_, err = Copy(d, &simulator.Options{})
	assert.ErrorContains(t, err, "needs the tasks too")
}

func TestAPlainContainerKeepsItsAddressAndItsNetwork(t *testing.T) {
	d := read(t, "exhausted-network-running/api")
	i := slices.IndexFunc(d.Tasks, func(task swarm.Task) bool { return task.Status.State == swarm.TaskStateRunning })
	container := &d.Tasks[i]
	container.ServiceID, container.Slot = "", 0
	container.Spec = swarm.TaskSpec{
		Runtime: swarm.RuntimeNetworkAttachment, Networks: container.Spec.Networks,
		NetworkAttachmentSpec: &swarm.NetworkAttachmentSpec{ContainerID: "c0ffee"},
	}
	told := tryOn(t, d, func(u user) {
		_, err := u.ServiceRemove(u.Context(), "web", client.ServiceRemoveOptions{})
		require.NoError(u, err)
		_, err = u.NetworkRemove(u.Context(), "tiny", client.NetworkRemoveOptions{})
		assert.ErrorContains(u, err, "in use by task")
	})
	assert.Contains(t, told, "service web: removed; 2 tasks stopped")
}
