package dump

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/spec"
)

// TestMain stands in for ssh, if the test binary is called by that name: it
// joins its input and output to the test's own server.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != "ssh" {
		m.Run()
		return
	}
	conn, err := net.Dial("tcp", os.Getenv("FAKE_SSH_TO"))
	if err != nil || !strings.HasSuffix(strings.Join(os.Args, " "), "-- manager.invalid docker system dial-stdio") {
		os.Exit(1)
	}
	go func() { _, _ = io.Copy(os.Stdout, conn) }()
	_, _ = io.Copy(conn, os.Stdin)
}

// fakeEngine answers from a dump. It may edit each body, given how often its
// path has been asked for.
type fakeEngine struct {
	dump   string
	edit   func(path string, nth int, body string) string
	refuse map[string]int

	mu    sync.Mutex
	asked map[string]int
}

func (f *fakeEngine) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.asked == nil {
		f.asked = map[string]int{}
	}
	path := r.URL.Path
	f.asked[r.Method+" "+path]++
	file := strings.Replace(path, "/networks/ingress", "/networks-by-name", 1)
	body, err := os.ReadFile(dumps + f.dump + "/api" + file + ".json")
	switch {
	case f.refuse[path] != 0:
		http.Error(w, `{"message":"not here"}`, f.refuse[path])
	case file != path && r.URL.Query().Get("scope") != "swarm":
		fmt.Fprint(w, "[]") // Docker 29 may then leave out its counts.
	case path == "/volumes":
		fmt.Fprint(w, `{"Volumes":[{"Name":"local","Mountpoint":"/x"}],"Warnings":null}`)
	case err != nil:
		http.NotFound(w, r)
	case f.edit != nil:
		fmt.Fprint(w, f.edit(path, f.asked["GET "+path], string(body)))
	default:
		_, _ = w.Write(body)
	}
}

func readHost(t *testing.T, host string) (*Dump, error) {
	t.Helper()
	engine, err := NewEngine(host)
	require.NoError(t, err)
	engine.pause = 0
	return engine.Read(t.Context())
}

func (f *fakeEngine) read(t *testing.T) (*Dump, error) {
	t.Setenv("DOCKER_TLS", "")
	t.Setenv(client.EnvTLSVerify, "")
	server := httptest.NewServer(f)
	defer server.Close()
	return readHost(t, "tcp://"+server.Listener.Addr().String())
}

func TestAnEngineIsOnlyRead(t *testing.T) {
	engine := &fakeEngine{dump: "leak-29"}
	d, err := engine.read(t)
	require.NoError(t, err)
	assert.Equal(t, map[string]int{
		"GET /info": 2, "GET /services": 2, "GET /networks": 2, "GET /tasks": 2, "GET /nodes": 2,
		"GET /secrets": 2, "GET /configs": 2, "GET /volumes": 2, "GET /networks/ingress": 2,
	}, engine.asked)
	assert.Empty(t, d.Gaps())
	assert.NotNil(t, d.Networks[0].Status)
}

func TestAnEngineIsReadUntilTwoPassesAgree(t *testing.T) {
	for moves, want := range map[int]struct {
		passes  int
		changed []string
	}{2: {4, nil}, 99: {maxPasses, []string{"lnppofkny3w9ccnrobrg9jb8o"}}} {
		engine := &fakeEngine{dump: "healthy", edit: func(path string, nth int, body string) string {
			if path != "/services" {
				return body
			}
			return strings.Replace(body, `"Index":51`, fmt.Sprint(`"Index":`, 100+min(nth, moves+1)), 1)
		}}
		d, err := engine.read(t)
		require.NoError(t, err)
		assert.Equal(t, want.passes, engine.asked["GET /services"])
		assert.Equal(t, want.changed, d.Changed)
	}
}

func TestWhatAProxyForbidsIsUnknown(t *testing.T) {
	d, err := (&fakeEngine{dump: "healthy", refuse: map[string]int{"/secrets": http.StatusForbidden}}).read(t)
	require.NoError(t, err)
	assert.Contains(t, d.Gaps(), spec.KindSecret)

	_, err = (&fakeEngine{dump: "healthy", refuse: map[string]int{"/tasks": http.StatusServiceUnavailable}}).read(t)
	assert.ErrorContains(t, err, "GET /tasks: not here")
}

func TestTheDefaultHost(t *testing.T) {
	t.Setenv(client.EnvOverrideHost, "")
	assert.Equal(t, client.DefaultDockerHost, DefaultHost())
	t.Setenv(client.EnvOverrideHost, "ssh://manager.invalid")
	assert.Equal(t, "ssh://manager.invalid", DefaultHost())
}

func TestTLS(t *testing.T) {
	server := httptest.NewTLSServer(&fakeEngine{dump: "healthy"})
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	all := folderOf(t, map[string]string{
		"ca.pem": certificate, "cert.pem": certificate,
		"key.pem": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	})
	plain := httptest.NewServer(&fakeEngine{dump: "healthy"})
	defer plain.Close()
	const verify, path = client.EnvTLSVerify, client.EnvOverrideCertPath
	for name, c := range map[string]struct {
		env    map[string]string
		server *httptest.Server
		fails  string
	}{
		"verified":                 {map[string]string{verify: "1", path: all}, server, ""},
		"from the client's folder": {map[string]string{verify: "1", "DOCKER_CONFIG": all}, server, ""},
		"with only ca.pem": {
			map[string]string{verify: "1", path: folderOf(t, map[string]string{"ca.pem": certificate})}, server, "",
		},
		"with no ca.pem":             {map[string]string{verify: "1", path: t.TempDir()}, server, "ca.pem"},
		"not verified":               {map[string]string{"DOCKER_TLS": "1", path: t.TempDir()}, server, ""},
		"a path alone stays plain":   {map[string]string{path: all}, plain, ""},
		"TLS does not fall to plain": {map[string]string{"DOCKER_TLS": "1", path: all}, plain, "HTTPS"},
	} {
		for _, variable := range []string{verify, path, "DOCKER_TLS", "DOCKER_CONFIG"} {
			t.Setenv(variable, c.env[variable])
		}
		engine, err := NewEngine("tcp://" + c.server.Listener.Addr().String())
		if err == nil {
			engine.pause = 0
			_, err = engine.Read(t.Context())
		}
		if c.fails == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.fails, name)
		}
	}
}

func TestSSH(t *testing.T) {
	server := httptest.NewServer(&fakeEngine{dump: "healthy"})
	defer server.Close()
	self, err := os.Executable()
	require.NoError(t, err)
	bin := t.TempDir()
	require.NoError(t, os.Symlink(self, filepath.Join(bin, "ssh")))
	t.Setenv("PATH", bin)
	t.Setenv("FAKE_SSH_TO", server.Listener.Addr().String())

	d, err := readHost(t, "ssh://admin@manager.invalid")
	require.NoError(t, err)
	assert.Len(t, d.Services, 5)
}
