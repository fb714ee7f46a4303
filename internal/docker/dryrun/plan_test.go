package dryrun

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/docker/server"
	"github.com/swarmspec/swarmspec/internal/docker/simulator"
)

func TestOnlyCommandsThatKeepToTheCopyAreRun(t *testing.T) {
	box := Sandbox{"/box"}
	for line, allowed := range map[string]bool{
		"docker stack deploy -c stack.yml shop":           true,
		"docker -D --log-level debug service ls":          true,
		"docker -H unix:///box/docker.sock service ls":    true,
		"docker service create --host a:10.0.0.1 app ssh": true,
		"env TAG=2 timeout 60 docker stack rm shop":       true,
		"./deploy.sh ssh":                               true,
		"docker -H ssh://prod service ls":               false,
		"docker -DHssh://prod service ls":               false,
		"/usr/bin/docker --host=ssh://prod service ls":  false,
		"docker --config . -c prod service ls":          false,
		"docker --new-flag x --context prod service ls": false,
		"timeout 60 docker --context=prod service ls":   false,
		"env DOCKER_HOST=ssh://prod ./deploy.sh":        false,
		"env -i /usr/bin/docker service ls":             false,
		"env -u DOCKER_HOST docker service ls":          false,
		"sudo ./deploy.sh":                              false,
		"nice ssh prod docker service ls":               false,
	} {
		if err := box.check(strings.Fields(line)); allowed {
			assert.NoError(t, err, line)
		} else {
			assert.ErrorIs(t, err, errEscapes, line)
		}
	}
}

func TestChangesThatReplaceNoTaskAreListed(t *testing.T) {
	told := tryOn(t, read(t, "healthy/api"), func(u user) {
		u.update("web", func(s *swarm.ServiceSpec) { s.Labels = map[string]string{"flag": ""} })
		u.update("agent", func(s *swarm.ServiceSpec) { s.UpdateConfig = &swarm.UpdateConfig{Parallelism: 4} })
	})
	assert.Equal(t, `What changed:
  service agent: UpdateConfig changed, which replaces no task
  service web: Labels changed, which replaces no task
`, told)
}

func visit(t *testing.T) (*visits, user) {
	opts := simulator.Options{Nodes: 1, Speed: 1}
	_, err := Copy(read(t, "healthy/api"), &opts)
	require.NoError(t, err)
	sim, err := simulator.Start(t.Context(), impl.New(), opts)
	require.NoError(t, err)
	v := newVisits(sim, server.Handler(sim))
	api := httptest.NewServer(v)
	t.Cleanup(api.Close)
	docker, err := client.New(client.WithHost("tcp://" + api.Listener.Addr().String()))
	require.NoError(t, err)
	return v, user{t, docker}
}

func TestAWaitThatWouldNeverEndIsEnded(t *testing.T) {
	_, u := visit(t)
	u.update("plain", func(s *swarm.ServiceSpec) {
		s.TaskTemplate.Placement = &swarm.Placement{Constraints: []string{"node.id==none"}}
	})
	poll := func(name string) (err error) {
		service, err := u.ServiceInspect(t.Context(), name, client.ServiceInspectOptions{})
		for i := 0; i < 20 && err == nil; i++ {
			_, err = u.TaskList(t.Context(), client.TaskListOptions{Filters: client.Filters{}.Add("service", service.Service.ID)})
		}
		return err
	}
	assert.NoError(t, poll("web"))
	assert.ErrorContains(t, poll("plain"), "would never converge")
}

func TestASecretsValueIsNotKnown(t *testing.T) {
	v, u := visit(t)
	secrets, err := u.SecretList(t.Context(), client.SecretListOptions{})
	require.NoError(t, err)
	s := secrets.Items[0]
	s.Spec.Data = []byte("hunter2")
	_, err = u.SecretUpdate(t.Context(), s.ID, client.SecretUpdateOptions{Version: s.Version, Spec: s.Spec})
	require.NoError(t, err)
	assert.Equal(t, []string{
		"whether the value of secret " + s.Spec.Name + " has changed; if it has, Docker refuses the update",
	}, v.unknowns(v.sim.Snapshot().Cluster))
}
