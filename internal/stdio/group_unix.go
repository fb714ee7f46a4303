//go:build unix

package stdio

import (
	"os/exec"
	"syscall"
)

// group is a process group. It holds whatever the child starts, and keeps the
// terminal's Ctrl-C from reaching them, which would look like a crash.
type group int

func startGroup(cmd *exec.Cmd) (group, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	return group(cmd.Process.Pid), nil
}

// An error from either signal means that nobody is left.

func (g group) quit() { _ = syscall.Kill(-int(g), syscall.SIGQUIT) }
func (g group) kill() { _ = syscall.Kill(-int(g), syscall.SIGKILL) }
