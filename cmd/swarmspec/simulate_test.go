package main

import (
	"context"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// interrupter is the end of an input, at which the user presses Ctrl-C.
type interrupter context.CancelFunc

func (interrupt interrupter) Read([]byte) (int, error) {
	interrupt()
	return 0, io.EOF
}

func simulateTyping(t *testing.T, steps string, args ...string) (stdout, stderr string, err error) {
	t.Chdir(t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var out, complaints strings.Builder
	cmd := simulateCommand()
	cmd.SilenceUsage, cmd.SilenceErrors = true, true
	cmd.SetArgs(args)
	cmd.SetIn(io.MultiReader(strings.NewReader(steps), interrupter(cancel)))
	cmd.SetOut(&out)
	cmd.SetErr(&complaints)
	err = cmd.ExecuteContext(ctx)
	return out.String(), complaints.String(), err
}

func TestABadStepIsNamedAndCtrlCKeepsTheRecording(t *testing.T) {
	_, stderr, err := simulateTyping(t, "\ufeffservice create web\r\n\nnod down node2\nservice rm api\nnode down node2\n",
		"--record", "out.swarm")
	require.NoError(t, err)
	assert.Regexp(t, `^swarmspec: input line 3: .*nod.*\nswarmspec: input line 4: service rm: refused as not-found.*\n$`, stderr)
	recording, err := os.ReadFile("out.swarm")
	require.NoError(t, err)
	assert.Contains(t, string(recording), "node down node2\n")
}

func TestAViolationIsPrintedAndDecidesTheStatus(t *testing.T) {
	stdout, stderr, err := simulateTyping(t, "service create web\nservice rm web\n", "--", "faulty", "refuses")
	assert.Equal(t, violation, err)
	assert.Contains(t, stdout, "\nFAIL api.accept: ")
	assert.NotContains(t, stdout+stderr, "\x1b")
}

func TestTheSimulatorsManualHasEveryFlag(t *testing.T) {
	manual, err := os.ReadFile("../../docs/simulate.md")
	require.NoError(t, err)
	simulateCommand().Flags().VisitAll(func(flag *pflag.Flag) { assert.Contains(t, string(manual), "`--"+flag.Name) })
}
