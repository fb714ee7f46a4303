package stdio_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/internal/protocol/stdio"
)

func serve(t *testing.T, in string) (string, error) {
	t.Helper()
	var out strings.Builder
	err := stdio.Serve(t.Context(), newPairing(), strings.NewReader(in), &out)
	return out.String(), err
}

func TestServeReadsLinesAsPeopleTypeThem(t *testing.T) {
	out, err := serve(t, "\uFEFF{\"id\":1,\"op\":\"poll\"} \r\n\r\n\t{\"id\":2,\"op\":\"poll\"}")
	require.NoError(t, err)
	assert.Equal(t, "{\"id\":1,\"code\":\"not-found\"}\n{\"id\":2,\"code\":\"not-found\"}\n", out)
}

func TestServeIgnoresFieldsOfALaterRelease(t *testing.T) {
	out, err := serve(t, `{"id":1,"op":"poll","deadline":5}`)
	require.NoError(t, err)
	assert.JSONEq(t, `{"id":1,"code":"not-found"}`, out)
}

func TestServeNamesALineThatIsNoRequest(t *testing.T) {
	out, err := serve(t, "{\"id\":1,\"op\":\"poll\"}\n\nls -l\n")
	require.EqualError(t, err, "line 3 is no request: not a JSON object: ls -l")
	assert.Contains(t, out, `"id":1`)
}

func TestServeEndsWithItsSystem(t *testing.T) {
	_, err := serve(t, `{"id":1,"op":"stop"}`)
	require.ErrorIs(t, err, io.ErrClosedPipe)
}

func TestServeEndsWithItsContextWhileItWaitsForInput(t *testing.T) {
	in, typist := io.Pipe()
	defer func() { assert.NoError(t, typist.Close()) }()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = typist.Write([]byte("{"))
		cancel()
	}()
	require.ErrorIs(t, stdio.Serve(ctx, newPairing(), in, io.Discard), context.Canceled)
}
