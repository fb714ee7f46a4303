//go:build unix

package stdio

import (
	"os/exec"
	"syscall"
)

// group is a process group. It holds whatever the child starts, and keeps the
// terminal's Ctrl-C from reaching them, which would look like a crash.
type group int

// guardScript kills the group that it is in once its stdin closes, as that does
// however the tester dies.
const guardScript = `trap '' QUIT; read line; kill -s KILL 0`

func startGroup(cmd *exec.Cmd) (group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	g := group(cmd.Process.Pid)
	guard := exec.Command("/bin/sh", "-c", guardScript) //nolint:noctx // It goes with the group.
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: int(g)}
	// The pipe stays open until Wait returns. A system with no shell goes unguarded.
	if _, err := guard.StdinPipe(); err == nil && guard.Start() == nil {
		go func() { _ = guard.Wait() }()
	}
	return g, nil
}

// An error from either signal means that nobody is left.

func (g group) quit() { _ = syscall.Kill(-int(g), syscall.SIGQUIT) }
func (g group) kill() { _ = syscall.Kill(-int(g), syscall.SIGKILL) }
