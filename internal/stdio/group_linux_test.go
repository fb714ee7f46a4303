package stdio_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/stdio"
	"github.com/swarmspec/swarmspec/spec"
)

func TestNoGrandchildOutlivesTheContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	client, err := launch(ctx, t, stdio.Options{Timeout: time.Minute}, "spawn", "")
	require.NoError(t, err)
	reply, err := client.Call(t.Context(), spec.Request{ID: 2, Op: spec.OpSettle})
	require.NoError(t, err)
	gone := func() bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", reply.Revision))
		return err != nil || strings.Contains(string(stat), ") Z ")
	}
	require.False(t, gone())

	cancel()
	_, err = client.Call(t.Context(), spec.Request{ID: 3, Op: spec.OpSettle})
	require.ErrorIs(t, err, context.Canceled)
	assert.Eventually(t, gone, time.Minute, 10*time.Millisecond)
}
