package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/api/types/common"
	"github.com/moby/moby/api/types/events"
	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/spec"
)

func TestTheNewestVersionIsTheClients(t *testing.T) {
	assert.Equal(t, client.MaxAPIVersion, maxAPIVersion)
	assert.Equal(t, maxAPIVersion, onReference(t).send("HEAD /_ping", "").Header().Get("Api-Version"))
}

func TestRefusalsHaveDockersStatusAndWords(t *testing.T) {
	e := onReference(t)
	const port = `"EndpointSpec": {"Ports": [{"TargetPort": 80, "PublishedPort": 80}]}`
	e.must("POST /services/create", service("web", "app", port))
	e.must("POST /configs/create", `{"Name": "conf", "Data": "eA=="}`)
	update := e.updateOf("web")
	task := func(fields, ofContainer string) string {
		return `{"Name": "a", "TaskTemplate": {` + fields + `, "ContainerSpec": {"Image": "app"` + ofContainer + `}}}`
	}
	for _, c := range []struct {
		request, body string
		status        int
		words         string
	}{
		{"GET /v1.40/services", "", 400, "client version 1.40 is too old"},
		{"GET /v1.99/services", "", 400, "client version 1.99 is too new"},
		{"POST /v1.41/containers/a/exec", "", 501, "POST /containers/a/exec is not supported"},
		{"PUT /services/web", "", 501, "not supported"},
		{"GET /services?filters=%7B", "", 400, "invalid filter"},
		{"GET /nodes/node", "", 400, "node node is ambiguous (2 matches found)"},
		{"GET /tasks/none", "", 404, "task none not found"},
		{"GET /events?since=soon", "", 400, "no Unix time"},
		{"POST /services/create", `{"Name": `, 400, "invalid JSON"},
		{"POST /services/create", `{"Name": 1}`, 400, "invalid JSON"},
		{"POST /services/create", strings.Repeat(" ", maxBody+1), 413, "over the limit"},
		{
			"POST /services/create", service("a", "app", `"Mode": {"Replicated": {"Replicas": 18446744073709551615}}`), 400,
			"over the limit of 100000",
		},
		{"POST /services/create", service("web", "app"), 409, "service web already exists"},
		{"POST /services/create", service("a", "App"), 400, `"App" is not a valid repository/tag`},
		{"POST /services/create", service("a", "app", port), 400, "port '80' is already in use by service 'web'"},
		{"POST /services/create", task(`"Networks": [{"Target": "gone"}]`, ""), 500, "network gone not found"},
		{"POST /services/web/update", service("web", "app"), 400, "invalid service version"},
		{"POST /services/web/update?version=9999", service("web", "app"), 500, "update out of sequence"},
		{update, service("api", "app"), 501, "renaming services is not supported"},
		{update, service("web", "app", `"Mode": {"Global": {}}`), 501, "service mode change is not allowed"},
		{update + "&rollback=previous", service("web", "app"), 400, "does not have a previous spec"},
		{"POST /services/create", task(`"Placement": {"Constraints": ["a b==c"]}`, ""), 500, "key 'a b' is invalid"},
		{"POST /services/create", task(`"Placement": {"Constraints": ["node.role!="]}`, ""), 500, "value '' is invalid"},
		{
			"POST /services/create", task(`"ForceUpdate": 0`, `, "Env": ["A={{ $labels.job }}"]`), 400,
			`expanding env "A={{ $labels.job }}"`,
		},
		{"POST /services/create", task(`"ForceUpdate": 0`, `, "Hostname": "{{.Node.Name}}"`), 400, "can't evaluate field Name"},
		{"POST /networks/create", `{"Name": "n", "Driver": "weave"}`, 404, `plugin "weave" not found`},
		{"POST /networks/create", `{"Name": "host", "Driver": "overlay"}`, 409, "network with name host already exists"},
		{"POST /networks/create", `{"Name": "n", "Driver": "overlay", "EnableIPv4": false}`, 400, "IPv4 cannot be disabled"},
		{"POST /networks/create", `{"Name": "n", "Driver": "overlay", "ConfigFrom": {"Network": "a"}}`, 404, "does not exist"},
		{"POST /networks/create", `{"Name": "n", "Ingress": true}`, 403, "can only be global scope"},
		{"GET /containers/none/json", "", 404, "No such container"},
		{"GET /images/broken/json", "", 404, "No such image"},
		{"POST /swarm/init", initRequest, 503, "already part of a swarm"},
		{"POST /swarm/leave", "", 503, "Removing the last manager"},
		{"POST /swarm/update?version=9", `{}`, 500, "update out of sequence"},
		{"POST /secrets/create", `{"Name": "empty"}`, 400, "secret data must be larger than 0"},
		{"POST /configs/conf/update?version=1", `{"Name": "conf", "Data": "eQ=="}`, 400, "only updates to Labels"},
		{"DELETE /nodes/node1?force=1", "", 400, "must be demoted"},
		{"DELETE /networks/ingress", "", 400, "depends on it"},
	} {
		w := e.send(c.request, c.body)
		var refusal common.ErrorResponse
		require.NoError(t, json.Unmarshal(w.Body.Bytes(), &refusal), c.request)
		assert.Contains(t, refusal.Message, c.words, c.request)
		assert.Equal(t, c.status, w.Code, c.words)
	}
}

func TestAWebPageCannotPostAForm(t *testing.T) {
	r, w := httptest.NewRequest(http.MethodPost, "/services/create",
		strings.NewReader(service("web", "app"))), httptest.NewRecorder()
	r.Header.Set("Content-Type", "text/plain")
	onReference(t).handler.ServeHTTP(w, r)
	assert.Equal(t, http.StatusBadRequest, w.Code)
}

const wholeSpec = `{"Name": "web", "Labels": {"a": "b"}, "Mode": {"Replicated": {"Replicas": 2}},
	"TaskTemplate": {"ContainerSpec": {"Image": "app", "Env": ["A=1"], "Hostname": "{{.Node.Hostname}}-{{ .Task.Slot }}",
		"Isolation": "default", "Mounts": [{"Type": "bind", "Source": "/a", "Target": "/b"}], "Healthcheck": {"Test": ["NONE"]}},
		"Resources": {"Limits": {"Pids": 5}}, "LogDriver": {"Name": "local"}, "ForceUpdate": 1, "Runtime": "container"}}`

func TestASpecComesBackWholeAndOnlyAChangeReplacesTasks(t *testing.T) {
	without := func(ability spec.Ability) spec.System {
		return declaring{impl.New(), func(h *spec.Hello) {
			h.Abilities = slices.DeleteFunc(h.Abilities, func(a spec.Ability) bool { return a == ability })
		}}
	}
	for _, sys := range []spec.System{impl.New(), without(spec.OpaqueSpecs), logless{without(spec.Log)}} {
		e := start(t, sys, 2)
		e.must("POST /services/create", wholeSpec)
		assert.JSONEq(t, wholeSpec, string(get[struct{ Spec json.RawMessage }](e, "/services/web").Spec))

		e.must(e.updateOf("web"), wholeSpec)
		e.do("advance 1m")
		assert.Len(t, get[[]swarm.Task](e, "/tasks"), 2)

		e.must(e.updateOf("web"), strings.Replace(wholeSpec, "A=1", "A=2", 1))
		e.do("advance 1m")
		assert.Len(t, get[[]swarm.Task](e, "/tasks"), 4)
		current := get[[]swarm.Task](e, filtered("/tasks", `{"_up-to-date": ["true"]}`))
		require.Len(t, current, 2)
		assert.Equal(t, []string{"A=2"}, current[0].Spec.ContainerSpec.Env)
		assert.NotZero(t, current[0].CreatedAt)
		assert.Equal(t, current[0].ID, get[swarm.Task](e, "/tasks/"+current[0].ID[:12]).ID)
	}
}

func filtered(path, filters string) string { return path + "?filters=" + url.QueryEscape(filters) }

func TestFilters(t *testing.T) {
	e := onReference(t)
	e.must("POST /services/create", service("web", "app", `"Labels": {"a": "1", "b": "2"}`))
	e.must("POST /services/create", service("worker", "app", `"Labels": {"a": "2"}`, `"Mode": {"Global": {}}`))
	for _, c := range []struct {
		path, filters string
		want          int
	}{
		{"/services", `{"name": {"w": true}}`, 2},
		{"/services", `{"name": ["eb"]}`, 0},
		{"/services", `{"label": ["a"]}`, 2},
		{"/services", `{"label": ["a", "b=2"]}`, 1},
		{"/services", `{"mode": ["global"], "name": ["web"]}`, 0},
		{"/tasks", `{"service": ["web", "worker", "web"]}`, 3},
		{"/tasks", `{"service": ["worker"], "node": ["node2"]}`, 1},
		{"/tasks", `{"name": ["web.1"], "desired-state": ["Running"]}`, 1},
		{"/tasks", `{"runtime": ["attachment"]}`, 0},
		{"/nodes", `{"role": ["manager"]}`, 1},
		{"/networks", `{"driver": ["overlay"]}`, 1},
	} {
		assert.Len(t, get[[]struct{}](e, filtered(c.path, c.filters)), c.want, c.filters)
	}
}

func TestATaskThatWaitsSaysWhy(t *testing.T) {
	e := onReference(t)
	e.do("network create small --subnet 10.1.0.0/30")
	e.do("service create web --network small")
	assert.Contains(t, get[[]swarm.Task](e, "/tasks")[0].Status.Err, "network small")
	assert.Equal(t, &swarm.ServiceStatus{DesiredTasks: 1}, get[[]translate.Service](e, "/services?status=1")[0].ServiceStatus)
}

func TestAWaitForANodeStartsInDockersWords(t *testing.T) {
	e := onReference(t)
	e.do("node down node2")
	e.do("service create web --constraint node.role==worker")
	const want = "no suitable node (scheduling constraints not satisfied on 1 node; " +
		"1 node not available for new tasks): node.role==worker"
	assert.Equal(t, want, get[[]swarm.Task](e, "/tasks")[0].Status.Err)
}

func TestAWaitForRoomHasDockersWords(t *testing.T) {
	for flags, want := range map[string]string{
		"--replicas-max-per-node 1":                  "no suitable node (max replicas per node limit exceed): 1 per node",
		"--publish published=80,target=80,mode=host": "no suitable node (host-mode port already in use on 2 nodes): 80/tcp",
	} {
		e := onReference(t)
		e.do("service create web --replicas 3 " + flags)
		assert.Contains(t, e.must("GET /tasks", ""), want)
	}
}

func TestANetworkThatNodesManageIsKeptApartFromTheTarget(t *testing.T) {
	e := onReference(t)
	on := func(name string) string {
		return fmt.Sprintf(
			`{"Name": "web", "TaskTemplate": {"ContainerSpec": {"Image": "app"}, "Networks": [{"Target": %q}]}}`, name)
	}
	e.must("POST /networks/create", `{"Name": "mine"}`)
	e.must("POST /networks/create", `{"Name": "lan", "Driver": "macvlan", "Scope": "swarm"}`)
	e.must("POST /networks/create", `{"Name": "idle", "Driver": "overlay"}`)
	e.must("POST /networks/create", `{"Name": "kept", "Driver": "overlay", "Labels": {"keep": ""}}`)
	assert.Contains(t, e.send("POST /services/create", on("mine")).Body.String(), "cannot be used with services")
	assert.Equal(t, http.StatusNotFound, e.send("GET /networks/mine?scope=swarm", "").Code)
	e.must("GET /networks/host?scope=swarm", "")
	e.must("POST /services/create", on("lan"))
	assert.Len(t, e.sim.Snapshot().List(spec.KindNetwork), 3)

	assert.Contains(t, e.send("DELETE /networks/lan", "").Body.String(), "in use by service")
	assert.JSONEq(t, `{"NetworksDeleted": ["mine", "idle"]}`,
		e.must("POST "+filtered("/networks/prune", `{"label!": ["keep"]}`), ""))
	e.do("service rm web")
	e.must("DELETE /networks/lan", "")
	assert.Len(t, get[[]struct{}](e, filtered("/networks", `{"type": ["custom"]}`)), 2)
}

func TestTheSwarmTakesNewSettingsAndTokens(t *testing.T) {
	e := onReference(t)
	before := get[swarm.Swarm](e, "/swarm")
	e.must("POST /swarm/update?version=1&rotateWorkerToken=true", `{"Dispatcher": {"HeartbeatPeriod": 7}}`)
	after := get[swarm.Swarm](e, "/swarm")
	before.Spec.Dispatcher.HeartbeatPeriod = 7
	assert.Equal(t, before.Spec, after.Spec)
	assert.Equal(t, before.JoinTokens.Manager, after.JoinTokens.Manager)
	assert.NotEqual(t, before.JoinTokens.Worker, after.JoinTokens.Worker)
}

func TestAFailedUpdateNamesItsTask(t *testing.T) {
	e := onReference(t)
	e.do("service create web")
	e.must(e.updateOf("web"), service("web", "broken"))
	status := get[translate.Service](e, "/services/web").UpdateStatus
	id, ok := strings.CutPrefix(status.Message, "update paused due to failure or early termination of task ")
	require.True(t, ok, status.Message)
	assert.Equal(t, "No such image: broken", get[swarm.Task](e, "/tasks/"+id).Status.Err)
}

func TestASecretTakesNewLabelsAndShowsNoData(t *testing.T) {
	e := onReference(t)
	e.must("POST /secrets/create", `{"Name": "key", "Data": "eA=="}`)
	update := fmt.Sprintf("POST /secrets/key/update?version=%d", get[swarm.Secret](e, "/secrets/key").Version.Index)
	e.must(update, `{"Name": "key", "Labels": {"a": "b"}}`)
	want := swarm.SecretSpec{Annotations: swarm.Annotations{Name: "key", Labels: map[string]string{"a": "b"}}}
	assert.Equal(t, want, get[swarm.Secret](e, "/secrets/key").Spec)
	assert.Contains(t, e.send(update, `{"Name": "key"}`).Body.String(), translate.OutOfSequence)
}

func TestWhatTheTargetLacksIsRefusedByName(t *testing.T) {
	e := start(t, declaring{impl.New(), func(h *spec.Hello) {
		h.Areas = slices.DeleteFunc(h.Areas, func(a spec.Area) bool {
			return a == spec.AreaPlacement || a == spec.AreaAssign || a == spec.AreaMounts
		})
	}}, 1)
	placed := `{"Name": "web", "TaskTemplate": {"ContainerSpec": {"Image": "app"}, "Placement": {%s}}}`
	w := e.send("POST /services/create", fmt.Sprintf(placed, `"MaxReplicas": 1`))
	assert.Equal(t, http.StatusNotImplemented, w.Code)
	assert.Contains(t, w.Body.String(), "placement area")
	assert.Equal(t, http.StatusNotImplemented, e.send("POST /secrets/create", `{"Name": "key", "Data": "eA=="}`).Code)

	e.must("POST /services/create", fmt.Sprintf(placed, ""))
	version := get[swarm.Node](e, "/nodes/node1").Version.Index
	e.must(fmt.Sprintf("POST /nodes/node1/update?version=%d", version), `{"Role": "manager", "Availability": "drain"}`)
}

func TestEventsStreamPastAClientThatNeverReads(t *testing.T) {
	e := onReference(t)
	release := make(chan struct{})
	defer close(release)
	for _, path := range []string{"/events?since=1", "/nodes"} {
		go e.handler.ServeHTTP(&stuckWriter{httptest.NewRecorder(), release},
			httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
	}

	socket, err := Listen("")
	require.NoError(t, err)
	defer socket.Close()
	socket.Serve(e.sim)
	docker, err := client.New(client.WithHost(socket.Host))
	require.NoError(t, err)
	stream := docker.Events(t.Context(), client.EventsListOptions{Since: "1", Filters: client.Filters{}.Add("type", "service")})

	e.do("service create web")
	e.do("service scale web=2")
	e.do("service rm web")
	var seen []string
	for !slices.Contains(seen, "remove") {
		select {
		case event := <-stream.Messages:
			if replicas := event.Actor.Attributes["replicas.new"]; event.Action != events.ActionUpdate || replicas != "" {
				seen = append(seen, string(event.Action)+replicas)
			}
		case err := <-stream.Err:
			require.NoError(t, err)
		case <-time.After(time.Minute):
			require.Fail(t, "the stream is silent")
		}
	}
	assert.Equal(t, []string{"create", "update2", "remove"}, seen)
}

type stuckWriter struct {
	*httptest.ResponseRecorder
	release chan struct{}
}

func (w *stuckWriter) Write([]byte) (int, error) {
	<-w.release
	return 0, http.ErrAbortHandler
}
