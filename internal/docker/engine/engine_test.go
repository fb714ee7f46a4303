package engine_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/docker/engine"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/spec"
)

const shop = `
	node update node2 --label-add zone=b
	network create back --subnet 10.1.0.0/28
	secret create key
	config create site
	service create web --replicas 2 --network back --publish 80 --secret key --config site
	service create api --network back --publish 443 --constraint node.labels.zone==b
	service create backup --mode replicated-job
	node update node1 --availability pause
	converge
	service update web --image app:2
	expect service web --running 2`

var sharedVIP = edit{`("Addr":"10\.1\.0\.)\d+`, "${1}2"}

func TestACorrectEngineIsNotAccused(t *testing.T) {
	t.Parallel()
	r := check(t, newEngine(t).open(t), nil, shop)
	assert.Empty(t, r.Findings)
	for _, rule := range []spec.RuleID{
		spec.RuleAddrUnique, spec.RulePortsUnique, spec.RuleUpdateFinishes, spec.RuleJobsProgress,
	} {
		assert.Positive(t, r.Rule(rule).Exercised, rule)
	}
	assert.Contains(t, r.Rule(spec.RuleAddrNodes).Skipped, "does not show node attachments")
}

func TestAnUpdateIsGivenItsDelayTwiceOver(t *testing.T) {
	t.Parallel()
	f := newEngine(t)
	// The reference does not monitor for as long as Docker does, so its answers are held back.
	var completed time.Time
	f.rewrite = func(body []byte) []byte {
		done := []byte(`"UpdateStatus":{"State":"completed"`)
		if completed.IsZero() && bytes.Contains(body, done) {
			completed = time.Now()
		}
		if time.Since(completed) > 55*time.Second/speed {
			return body
		}
		body = bytes.ReplaceAll(body, []byte("update completed"), []byte("update in progress"))
		return bytes.ReplaceAll(body, done, []byte(`"UpdateStatus":{"State":"updating"`))
	}
	r := check(t, f.open(t), nil, "service create web --update-delay 30s\nservice update web --image app:2")
	assert.Empty(t, r.Findings)
	assert.Equal(t, report.Pass, r.Scenarios[0].Verdict)
}

func TestAWaitingNetworkIsReadThoughInspectDeniesIt(t *testing.T) {
	t.Parallel()
	f := newEngine(t)
	f.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		_, id, _ := strings.Cut(r.URL.Path, "/networks/")
		got, err := f.docker.NetworkInspect(r.Context(), id, client.NetworkInspectOptions{})
		denied := r.Method == http.MethodGet && err == nil && got.Network.Driver == ""
		if denied {
			http.Error(w, "network not found", http.StatusNotFound)
		}
		return denied
	}
	r := check(t, f.open(t), nil,
		"network create a --subnet 10.7.0.0/24\nnetwork create b --subnet 10.7.0.0/24\nnetwork inspect b")
	assert.Equal(t, report.Pass, r.Scenarios[0].Verdict, r.Doubts)
}

func TestATimeoutInTheEngineIsNoRefusal(t *testing.T) {
	t.Parallel()
	for message, accused := range map[string]bool{
		"DeadlineExceeded desc = context deadline exceeded": false, "Internal desc = no": true,
	} {
		f := newEngine(t)
		f.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			fails := strings.HasSuffix(r.URL.Path, "/secrets/create")
			if fails {
				http.Error(w, "rpc error: code = "+message, http.StatusInternalServerError)
			}
			return fails
		}
		assert.Equal(t, accused, len(check(t, f.open(t), nil, "secret create key").Findings) > 0, message)
	}
}

func TestAnInterruptLeavesTheSwarmThatWasBeingMade(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var inSwarm, made atomic.Bool
	f := newEngine(t)
	f.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case strings.HasSuffix(r.URL.Path, "/info") && !inSwarm.Load():
			fmt.Fprint(w, `{"SystemTime":"2000-01-01T00:00:00Z","Swarm":{"LocalNodeState":"inactive"}}`)
		case strings.HasSuffix(r.URL.Path, "/swarm/init"):
			interrupt()
			inSwarm.Store(true)
			made.Store(true)
			fmt.Fprint(w, `"node1"`)
		case strings.HasSuffix(r.URL.Path, "/swarm/leave"):
			inSwarm.Store(false)
		default:
			return false
		}
		return true
	}
	_, err := engine.Open(ctx, f.options())
	require.ErrorContains(t, err, "is as it was found")
	assert.True(t, made.Load())
	assert.False(t, inSwarm.Load())
}

func TestWhatTheAPIShowsIsJudged(t *testing.T) {
	t.Parallel()
	for rule, fault := range map[spec.RuleID]edit{
		spec.RuleAddrUnique:     sharedVIP,
		spec.RulePortsUnique:    {`"PublishedPort":300\d\d`, `"PublishedPort":30000`},
		spec.RuleUpdateFinishes: {`"UpdateStatus":\{"State":"completed"`, `"UpdateStatus":{"State":"updating"`},
	} {
		t.Run(string(rule), func(t *testing.T) {
			t.Parallel()
			assert.Contains(t, broken(check(t, newEngine(t, fault).open(t), nil, shop)), rule)
		})
	}
}

func TestWhatAnEngineCannotDoIsSkipped(t *testing.T) {
	t.Parallel()
	e := newEngine(t).open(t, "vips", "jobs")
	const slowUpdate = "service create web --replicas 2 --update-delay 9h\nservice update web --force"
	for steps, reason := range map[string]string{
		"node down node1":                                      "agents are its own, at: node down node1",
		"node update node3 --availability drain":               "nodes are node1 to node2",
		"leader change":                                        "a second --docker",
		"service create web --update-monitor 0s":               "cannot send",
		"service create web --mode global-job":                 "jobs",
		slowUpdate:                                             "no pause of more than 1m1s",
		"network create a\nnetwork rm a\nexpect reply refused": "but the reply was accepted",
	} {
		r := check(t, e, nil, steps)
		assert.Equal(t, report.Skipped, r.Scenarios[0].Verdict, steps)
		assert.Contains(t, r.Scenarios[0].Reason, reason)
		assert.Contains(t, r.Rule(spec.RuleAddrVIPs).Skipped, "without vips")
	}
}

func TestASwarmInUseIsLeftAlone(t *testing.T) {
	t.Parallel()
	f := newEngine(t)
	_, err := f.docker.SecretCreate(t.Context(), client.SecretCreateOptions{
		Spec: swarm.SecretSpec{Annotations: swarm.Annotations{Name: "payroll"}, Data: []byte("x")},
	})
	require.NoError(t, err)

	_, err = engine.Open(t.Context(), f.options())
	require.ErrorContains(t, err, `is in use, and was left alone: it has secret "payroll"`)
	assert.Zero(t, f.written())
}

// belongings is all of a swarm that a check may change.
func belongings(t *testing.T, docker *client.Client) (all []any) {
	t.Helper()
	nodes, nodesErr := docker.NodeList(t.Context(), client.NodeListOptions{})
	networks, networksErr := docker.NetworkList(t.Context(), client.NetworkListOptions{})
	services, servicesErr := docker.ServiceList(t.Context(), client.ServiceListOptions{})
	secrets, secretsErr := docker.SecretList(t.Context(), client.SecretListOptions{})
	configs, configsErr := docker.ConfigList(t.Context(), client.ConfigListOptions{})
	require.NoError(t, errors.Join(nodesErr, networksErr, servicesErr, secretsErr, configsErr))
	for _, n := range nodes.Items {
		all = append(all, n.Spec)
	}
	for _, n := range networks.Items {
		all = append(all, n.Name, n.Ingress, n.IPAM.Config, len(n.Labels))
	}
	return append(all, len(services.Items), len(secrets.Items), len(configs.Items))
}

func TestTheSwarmIsPutBack(t *testing.T) {
	t.Parallel()
	for _, killed := range []bool{false, true} {
		f := newEngine(t)
		found := belongings(t, f.docker)
		e := f.open(t)
		check(t, e, nil, "swarm init --ingress-subnet 10.254.0.0/24\n"+shop)
		require.NotEqual(t, found, belongings(t, f.docker))

		if killed {
			e = f.open(t)
		}
		require.NoError(t, e.Close())
		assert.Equal(t, found, belongings(t, f.docker), "killed: %v", killed)
	}
}

func TestDockerHostIsNotRead(t *testing.T) {
	named, inherited := newEngine(t), newEngine(t)
	t.Setenv(client.EnvOverrideHost, inherited.options().Hosts[0])
	require.NoError(t, named.open(t).Close())
	assert.Positive(t, named.written())
	assert.Zero(t, inherited.written())
}

func TestAnEngineThatWillNotDoIsToldWhy(t *testing.T) {
	t.Parallel()
	for message, flaw := range map[string]edit{
		"is a worker: name a manager": {
			`"ControlAvailable":true`, `"ControlAvailable":false`,
		},
		"speaks API 1.40; 1.41 (Docker 20.10) is the oldest": {`^1\.\d\d$`, "1.40"},
		"the image busybox does not run: a task was rejected: No such image": {
			`"State":"running"`, `"State":"rejected","Err":"No such image"`,
		},
	} {
		f := newEngine(t, flaw)
		found := belongings(t, f.docker)
		_, err := engine.Open(t.Context(), f.options())
		require.ErrorContains(t, err, message)
		assert.Equal(t, found, belongings(t, f.docker))
	}

	gone := newEngine(t)
	gone.Close()
	_, err := engine.Open(t.Context(), gone.options())
	require.ErrorContains(t, err, "no engine answers at tcp://")
	require.ErrorAs(t, err, new(run.Unreachable))

	_, err = engine.Open(t.Context(), gone.options("raft"))
	require.ErrorContains(t, err, `--without "raft"`)
}

func TestFindingsOutliveTheDaemon(t *testing.T) {
	t.Parallel()
	f := newEngine(t, sharedVIP)
	r := check(t, f.open(t), func(search.Progress) { f.Close() }, shop, shop)
	assert.Equal(t, []spec.RuleID{spec.RuleAddrUnique}, broken(r))
	require.Len(t, r.Doubts, 1)
	assert.Contains(t, r.Doubts[0], "stopped answering")
}
