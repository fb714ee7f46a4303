package engine_test

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/docker/engine"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/internal/search/campaign"
	"github.com/swarmspec/swarmspec/simulate"
	"github.com/swarmspec/swarmspec/spec"
)

// speed is how much faster than the wall clock the swarm's time passes.
const speed = 100

// fakeEngine is a simulated swarm behind a proxy, which can falsify its answers.
type fakeEngine struct {
	*httptest.Server
	// docker reaches the swarm itself.
	docker *client.Client

	mu     sync.Mutex
	writes int
	edits  []edit
	// intercept, if set, sees each request first, and may answer it.
	intercept func(http.ResponseWriter, *http.Request) (answered bool)
	// rewrite, if set, edits each body.
	rewrite func([]byte) []byte
}

// edit replaces a pattern in the headers and bodies of all answers.
type edit struct{ pattern, by string }

func newEngine(t *testing.T, edits ...edit) *fakeEngine {
	t.Helper()
	swarm := simulate.ForTest(t, simulate.Options{Nodes: 2, Speed: speed})
	docker, err := client.New(client.WithHost(swarm.Host()))
	require.NoError(t, err)
	dial := docker.Dialer()
	f := &fakeEngine{docker: docker, edits: edits}
	proxy := &httputil.ReverseProxy{
		Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return dial(ctx)
		}},
		Rewrite:        func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", client.DummyHost },
		ModifyResponse: f.falsify,
	}
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f.intercept == nil || !f.intercept(w, r) {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(f.Close)
	return f
}

func (f *fakeEngine) falsify(r *http.Response) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if method := r.Request.Method; method != http.MethodGet && method != http.MethodHead {
		f.writes++
	}
	body, err := io.ReadAll(r.Body)
	for _, e := range f.edits {
		pattern := regexp.MustCompile(e.pattern)
		body = pattern.ReplaceAll(body, []byte(e.by))
		for _, values := range r.Header {
			values[0] = pattern.ReplaceAllString(values[0], e.by)
		}
	}
	if f.rewrite != nil {
		body = f.rewrite(body)
	}
	r.Header.Del("Content-Length")
	r.Body = io.NopCloser(bytes.NewReader(body))
	return err
}

func (f *fakeEngine) written() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.writes
}

func (f *fakeEngine) options(without ...string) engine.Options {
	host := strings.Replace(f.URL, "http://", "tcp://", 1)
	return engine.Options{Hosts: []string{host}, Image: engine.DefaultImage, Without: without}
}

func (f *fakeEngine) open(t *testing.T, without ...string) *engine.Engine {
	t.Helper()
	e, err := engine.Open(t.Context(), f.options(without...))
	require.NoError(t, err)
	return e
}

// check runs scenarios as `swarmspec check --strict --runs 0` does, and leaves
// the engine as the last of them did.
func check(t *testing.T, sys spec.System, progress func(search.Progress), texts ...string) *report.Report {
	t.Helper()
	opts := search.Options{Strict: true, Partial: true, Progress: progress}
	opts.Target = func(context.Context, time.Duration) (spec.System, error) { return struct{ spec.System }{sys}, nil }
	for _, text := range texts {
		s, err := scenario.Parse("scenario.swarm", []byte(text))
		require.NoError(t, err)
		opts.Suite = append(opts.Suite, s)
	}
	return campaign.Check(t.Context(), opts)
}

func broken(r *report.Report) (rules []spec.RuleID) {
	for _, f := range r.Findings {
		rules = append(rules, f.Rule)
	}
	return rules
}
