package server

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/docker/simulator"
	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// frozen is a speed at which no timer fires within a test, unless it says "advance".
const frozen = 1e-6

// engine is a simulated swarm that a test calls without a socket.
type engine struct {
	testing.TB
	sim     *simulator.Simulator
	handler http.Handler
}

// start fails the test if the model sees a fault.
func start(t testing.TB, sys spec.System, nodes int) engine {
	t.Helper()
	sim, err := simulator.Start(context.WithoutCancel(t.Context()), sys, simulator.Options{
		Nodes: nodes, Speed: frozen, Violated: func(v model.Violation) { t.Errorf("%s: %s", v.Rule, v.Detail) },
	})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, sim.Close()) })
	return engine{t, sim, Handler(sim)}
}

func onReference(t testing.TB) engine { return start(t, impl.New(), 2) }

// send takes a request such as "GET /services".
func (e engine) send(request, body string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(request, " ")
	r, w := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	r.Header.Set("Content-Type", jsonType)
	e.handler.ServeHTTP(w, r)
	return w
}

func (e engine) must(request, body string) string {
	e.Helper()
	w := e.send(request, body)
	require.Less(e, w.Code, 300, "%s: %s", request, w.Body)
	return w.Body.String()
}

func (e engine) do(step string) {
	e.Helper()
	require.NoError(e, e.sim.Do(step))
}

func get[Body any](e engine, path string) (body Body) {
	e.Helper()
	require.NoError(e, json.Unmarshal([]byte(e.must("GET "+path, "")), &body))
	return body
}

// service is a request's body. More are further fields of the spec.
func service(name, image string, more ...string) string {
	return fmt.Sprintf(`{"Name": %q, "TaskTemplate": {"ContainerSpec": {"Image": %q}}%s}`, name, image,
		strings.Join(append([]string{""}, more...), ", "))
}

// updateOf is the request that updates a service from its present version.
func (e engine) updateOf(name string) string {
	return fmt.Sprintf("POST /services/%s/update?version=%d", name, get[translate.Service](e, "/services/"+name).Version.Index)
}

// declaring is a system that gives another account of itself.
type declaring struct {
	spec.System
	edit func(*spec.Hello)
}

func (d declaring) Call(ctx context.Context, req spec.Request) (spec.Reply, error) {
	reply, err := d.System.Call(ctx, req)
	if reply.Hello != nil {
		d.edit(reply.Hello)
	}
	return reply, err
}

// logless is a system that tells nothing of its commits.
type logless struct{ spec.System }

func (l logless) Call(ctx context.Context, req spec.Request) (spec.Reply, error) {
	reply, err := l.System.Call(ctx, req)
	reply.Revision = 0
	reply.Notices = slices.DeleteFunc(reply.Notices, func(n spec.Notice) bool { return n.Commit != nil })
	return reply, err
}

func inJSON[T any](value T) string {
	text, _ := json.Marshal(value)
	return string(text)
}

const initRequest = `{"ListenAddr": "0.0.0.0:2377"}`

// refused is the status and the body of a reply, as one text.
func (e engine) refused(request, body string) string {
	w := e.send(request, body)
	return fmt.Sprint(w.Code, " ", w.Body)
}
