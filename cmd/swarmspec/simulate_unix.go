//go:build unix

package main

import (
	"os/signal"
	"syscall"
)

// keepRunningInBackground makes a read from the terminal fail after "simulate &",
// where it would otherwise suspend the program.
func keepRunningInBackground() { signal.Ignore(syscall.SIGTTIN) }

// keepFilesPrivate leaves no moment in which others could connect to a new socket.
func keepFilesPrivate() (restore func()) {
	old := syscall.Umask(0o077)
	return func() { syscall.Umask(old) }
}
