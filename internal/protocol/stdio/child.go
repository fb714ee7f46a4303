package stdio

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

// usualGrace is how long a child gets to exit by itself, and its output to drain.
// One that is interrupted in a call gets shortGrace.
const (
	usualGrace = time.Second
	shortGrace = 150 * time.Millisecond
)

// child is a process, with all that it starts. Its pipes are not those of
// package exec, whose Wait would cut them short or wait for a grandchild.
type child struct {
	cmd           *exec.Cmd
	group         group
	stdin, stdout *os.File
	stderrPipe    *os.File
	stderr        stderrLog

	exited, drained chan struct{}
}

func startChild(command, env []string) (_ *child, err error) {
	if len(command) == 0 {
		return nil, errors.New("no command given")
	}
	var ours, theirs [3]*os.File
	defer func() {
		closeAll(theirs[:]...)
		if err != nil {
			closeAll(ours[:]...)
		}
	}()
	for i := range ours {
		if ours[i], theirs[i], err = os.Pipe(); err != nil {
			return nil, err
		}
	}
	ours[0], theirs[0] = theirs[0], ours[0]

	c := &child{
		cmd:   exec.Command(command[0], command[1:]...), //nolint:gosec,noctx // Running the user's command is the job, and stop ends it.
		stdin: ours[0], stdout: ours[1], stderrPipe: ours[2],
		exited: make(chan struct{}), drained: make(chan struct{}),
	}
	c.cmd.Env = append(os.Environ(), env...)
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = theirs[0], theirs[1], theirs[2]
	if c.group, err = startGroup(c.cmd); err != nil {
		return nil, err
	}
	go func() {
		defer close(c.exited)
		_ = c.cmd.Wait() // fate tells how it ended.
	}()
	go func() {
		defer close(c.drained)
		_, _ = io.Copy(&c.stderr, c.stderrPipe)
	}()
	return c, nil
}

// askForDump has a Go program print its goroutines. Most others just die.
func (c *child) askForDump() { c.group.quit() }

// stop leaves no process and no open pipe, and waits for the reader of stdout,
// which closes read. It reports whether the child had exited by itself.
func (c *child) stop(read <-chan struct{}, grace time.Duration) (byItself bool) {
	byItself = await(c.exited, grace)
	if byItself {
		// Behind a wrapper script, the real target may still be printing.
		await(c.drained, grace)
	}
	c.group.kill()
	<-c.exited
	// A process that left the group could hold the pipes open for ever.
	await(read, grace)
	await(c.drained, grace)
	closeAll(c.stdin, c.stdout, c.stderrPipe)
	<-read
	return byItself
}

func (c *child) fate() string {
	state := c.cmd.ProcessState
	if state.Exited() {
		return fmt.Sprintf("exited with status %d", state.ExitCode())
	}
	return "died of a signal (" + strings.TrimPrefix(state.String(), "signal: ") + ")"
}

func await(done <-chan struct{}, grace time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(grace):
		return false
	}
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close() // Also fine for nil, and for a second time.
	}
}
