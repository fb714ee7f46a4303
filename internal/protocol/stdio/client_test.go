package stdio_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/protocol/stdio"
	"github.com/swarmspec/swarmspec/spec"
)

var getWeb = spec.Request{ID: 2, Op: spec.OpGet, Kind: spec.KindService, Object: "web"}

// launch starts a target. Unless a test is about time, it has plenty.
func launch(ctx context.Context, t *testing.T, opts stdio.Options, behaviour, line string) (*stdio.Client, error) {
	t.Helper()
	opts.Env = []string{behaviourVar + "=" + behaviour, lineVar + "=" + line, "GORACE=atexit_sleep_ms=0"}
	client, err := stdio.Start(ctx, []string{os.Args[0]}, opts)
	if err == nil {
		t.Cleanup(func() { assert.NoError(t, client.Close()) })
	}
	return client, err
}

func start(t *testing.T, behaviour, line string) *stdio.Client {
	t.Helper()
	client, err := launch(t.Context(), t, stdio.Options{Timeout: time.Minute}, behaviour, line)
	require.NoError(t, err)
	return client
}

func requireBreach(t *testing.T, err error, wants ...string) {
	t.Helper()
	var breach *stdio.ProtocolError
	require.ErrorAs(t, err, &breach)
	for _, want := range wants {
		assert.ErrorContains(t, err, want)
	}
	assert.NotEmpty(t, breach.Hint)
}

func TestRepliesFindTheirCallsInAnyOrder(t *testing.T) {
	t.Parallel()
	client := start(t, "serve", "")
	assert.True(t, client.Hello().Can(spec.Concurrent))
	_, err := client.Call(t.Context(), spec.Request{ID: 1, Op: spec.OpReset, Cluster: &spec.ClusterConfig{Concurrent: true}})
	require.NoError(t, err)

	var calls sync.WaitGroup
	for id := range spec.RequestID(64) {
		calls.Go(func() {
			req := spec.Request{ID: id + 2, Op: []spec.Op{spec.OpGet, spec.OpRemove}[id%2], Object: spec.ID(fmt.Sprint(id))}
			reply, err := client.Call(t.Context(), req)
			assert.NoError(t, err)
			assert.Equal(t, string(req.Object), reply.Error)
		})
	}
	calls.Wait()
}

func TestALateReplyToAnAbandonedCallIsNoBreach(t *testing.T) {
	t.Parallel()
	client := start(t, "serve", "")
	_, err := client.Call(t.Context(), spec.Request{ID: 1, Op: spec.OpReset, Cluster: &spec.ClusterConfig{Concurrent: true}})
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err = client.Call(ctx, getWeb)
	require.ErrorIs(t, err, context.DeadlineExceeded)

	for id, op := range []spec.Op{spec.OpRemove, spec.OpReset} {
		_, err = client.Call(t.Context(), spec.Request{ID: spec.RequestID(3 + id), Op: op})
		require.NoError(t, err)
	}
}

func TestABadGreetingFailsAtTheStart(t *testing.T) {
	t.Parallel()
	for line, wants := range map[string][]string{
		"\x1b[1mINFO listening":                          {`it wrote: \x1b[1mINFO listening`, "logs on stdout"},
		`{"level":"info","msg":"up"}`:                    {"no request id", "logs on stdout"},
		`{"id":1,"hello":{"protocol":2,"novelty":true}}`: {"protocol version 2", "another version"},
		`{"id":1,"hello":{"areas":["ports"]}}`:           {"protocol version 0", "leaves out"},
		`{"id":1,"hello":{"protocol":1,"areas":["x"]}}`:  {`unknown area "x"`, "ports"},
		`{"id":1,"code":"unimplemented"}`:                {"did not say hello"},
		"{":                                              {"not valid JSON", "pretty-printing"},
	} {
		_, err := launch(t.Context(), t, stdio.Options{Timeout: time.Minute}, "greet with", line)
		requireBreach(t, err, wants...)
	}
}

func TestABadReplyIsQuotedWithItsCause(t *testing.T) {
	t.Parallel()
	for line, want := range map[string]string{
		`{"id":9}`:                  "answered request 9, which is not in flight, during request 2 (get service)",
		`{"id":"2"}`:                "during request 2 (get service): id: it cannot be a JSON string",
		`{"id":2}`:                  "an accepted get has one object in objects, and this has 0",
		`{"id":2,"code":"missing"}`: `unknown code "missing"`,
		`{"id":2,"object":{}}`:      "object: unknown field: want one of id, code,",
		`{"id":2,"objects":[{"service":{"endpoint":{"port":[]}}}]}`: "" +
			"objects[0].service.endpoint.port: unknown field: want one of spec, ports, vips",
		`{"id":2,"objects":[{"node":{"state":"up"}}]}`: `objects[0].node.state: unknown node state "up"`,
		`{"id":2}{"id":3}`:                                              "one writer at a time",
		`{"id":2,"objects":[{"task":{"id":"t"}}]}`:                      "objects[0]: the task has no spec",
		`{"id":2,"objects":[{"node":{"id":"n"}}]}`:                      "a node where a service was asked for",
		`{"id":2,"notices":[{"commit":{"revision":1,"changes":[{}]}}]}`: "notices[0]: changes[0]: no object",
	} {
		client := start(t, "answer with", line)
		_, err := client.Call(t.Context(), getWeb)
		requireBreach(t, err, want, "it wrote: "+line)

		_, again := client.Call(t.Context(), spec.Request{ID: 3, Op: spec.OpSettle})
		assert.Same(t, err, again)
	}
}

func TestOtherBreaches(t *testing.T) {
	t.Parallel()
	for behaviour, want := range map[string]string{
		"echo":               "echoes its input",
		"answer once":        "must go on reading",
		"never end the line": "past the limit of 64 MiB",
	} {
		_, err := start(t, behaviour, "").Call(t.Context(), getWeb)
		requireBreach(t, err, want)
		assert.Less(t, len(err.Error()), 500)
	}
}

// timeOut provokes the watchdog. On a busy machine it may fire before the
// target has got as far as misbehaving, so the timeout grows until it has.
func timeOut(want string, attempt func(time.Duration) error) (err error) {
	for timeout := 100 * time.Millisecond; timeout < time.Minute; timeout *= 3 {
		if err = attempt(timeout); err == nil || strings.Contains(err.Error(), want) {
			break
		}
	}
	return err
}

func TestATargetThatNeverGreets(t *testing.T) {
	t.Parallel()
	for behaviour, wants := range map[string][]string{
		"flush at exit":      {"did once its stdin was closed", helloLine, "does not flush"},
		"forget the newline": {"left a line unfinished", helloLine, "newline"},
		"sleep":              {"did not answer request 1 (hello) within 100ms"},
		"fail to start":      {"exited with status 4", "no such module: raft"},
	} {
		t.Run(behaviour, func(t *testing.T) {
			t.Parallel()
			requireBreach(t, timeOut(wants[0], func(timeout time.Duration) error {
				_, err := launch(t.Context(), t, stdio.Options{StartTimeout: timeout}, behaviour, "")
				return err
			}), wants...)
		})
	}
	_, err := stdio.Start(t.Context(), []string{"./no-such-target"}, stdio.Options{})
	requireBreach(t, err, "cannot be started", "no-such-target")
}

func crashOf(t *testing.T, client *stdio.Client, req spec.Request) *stdio.CrashError {
	t.Helper()
	_, err := client.Call(t.Context(), req)
	var crash *stdio.CrashError
	require.ErrorAs(t, err, &crash)
	return crash
}

func TestACrashKeepsTheEndOfStderr(t *testing.T) {
	t.Parallel()
	crash := crashOf(t, start(t, "exit halfway", ""), getWeb)
	assert.Equal(t, `exited with status 3 during request 2 (get service), halfway through the line {"id":2,"objects":[`,
		crash.Reason)
	assert.True(t, strings.HasSuffix(crash.Stderr, `log \x1b[31m999`), crash.Stderr)
	assert.Less(t, strings.Count(crash.Stderr, "\n"), 40)
	assert.False(t, crash.Hung)
}

func TestAPanicKeepsItsMessageAndPlace(t *testing.T) {
	t.Setenv("GOTRACEBACK", "all")
	crash := crashOf(t, start(t, "panic", ""), getWeb)
	assert.True(t, strings.HasPrefix(crash.Stderr, "panic: port space 7 does not exist"), crash.Stderr)
	assert.Contains(t, crash.Stderr, "misbehaveLater")
	assert.NotContains(t, crash.Stderr, "crowd")
}

func TestAHangNamesWhoWaitsForALock(t *testing.T) {
	t.Parallel()
	want := "lockTwice"
	if runtime.GOOS == "windows" {
		want = "did not answer" // There is no way to ask for a dump.
	}
	err := timeOut(want, func(timeout time.Duration) error {
		client, err := launch(t.Context(), t, stdio.Options{Timeout: timeout, StartTimeout: time.Minute}, "deadlock", "")
		require.NoError(t, err)
		crash := crashOf(t, client, getWeb)
		assert.True(t, crash.Hung)
		assert.Equal(t, "did not answer request 2 (get service) within "+timeout.String(), crash.Reason)
		return crash
	})
	assert.ErrorContains(t, err, want)
}

func TestALogLineHoldsNoSecret(t *testing.T) {
	t.Parallel()
	client := start(t, "answer with", `{"id":2,"notices":[{"log":{"text":"got hunter2"}}]}`)
	reply, err := client.Call(t.Context(),
		spec.Request{ID: 2, Op: spec.OpDriver, Answer: &spec.DriverAnswer{Value: spec.Payload{Bytes: []byte("hunter2")}}})
	require.NoError(t, err)
	assert.Equal(t, "got ...", reply.Notices[0].Log.Text)
}

func TestErrorsHoldNoSecret(t *testing.T) {
	t.Parallel()
	value := []byte("hunter2-hunter2")
	encoded := base64.StdEncoding.EncodeToString(value)
	create := spec.Request{
		ID: 2, Op: spec.OpCreate, Kind: spec.KindSecret, Secret: &spec.SecretSpec{Data: spec.Payload{Bytes: value}},
	}
	for _, behaviour := range []string{"leak the secret", "echo", "answer with"} {
		_, err := start(t, behaviour, "stored "+encoded).Call(t.Context(), create)
		require.ErrorContains(t, err, "...")
		assert.NotContains(t, err.Error(), string(value))
		assert.NotContains(t, err.Error(), encoded)
	}
}
