package stdio_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/protocol/stdio"
	"github.com/swarmspec/swarmspec/spec"
)

func isGone(pid spec.Revision) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err != nil || strings.Contains(string(stat), ") Z ")
}

func TestNothingOutlivesATesterThatIsKilled(t *testing.T) {
	t.Parallel()
	tester := exec.CommandContext(t.Context(), os.Args[0])
	tester.Env = append(os.Environ(), behaviourVar+"=test another")
	out, err := tester.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, tester.Start())
	var hung spec.Revision
	_, err = fmt.Fscan(out, &hung)
	require.NoError(t, err)
	require.False(t, isGone(hung))

	require.NoError(t, tester.Process.Kill())
	require.Error(t, tester.Wait())
	assert.Eventually(t, func() bool { return isGone(hung) }, time.Minute, 10*time.Millisecond)
}

func TestNoGrandchildOutlivesTheContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	client, err := launch(ctx, t, stdio.Options{Timeout: time.Minute}, "spawn", "")
	require.NoError(t, err)
	reply, err := client.Call(t.Context(), spec.Request{ID: 2, Op: spec.OpSettle})
	require.NoError(t, err)
	gone := func() bool { return isGone(reply.Revision) }
	require.False(t, gone())

	cancel()
	_, err = client.Call(t.Context(), spec.Request{ID: 3, Op: spec.OpSettle})
	require.ErrorIs(t, err, context.Canceled)
	assert.Eventually(t, gone, time.Minute, 10*time.Millisecond)
}
