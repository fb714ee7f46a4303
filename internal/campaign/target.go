package campaign

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/swarmspec/swarmspec/internal/stdio"
	"github.com/swarmspec/swarmspec/spec"
)

// Command is a target that speaks the protocol in a child process.
func Command(argv []string) Target {
	return func(ctx context.Context, timeout time.Duration) (spec.System, error) {
		// The child must outlive the job that happens to start it, though not an
		// interruption of its start.
		life, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer context.AfterFunc(ctx, cancel)()
		client, err := stdio.Start(life, argv, stdio.Options{Timeout: timeout, StartTimeout: max(timeout, 3*stdio.DefaultTimeout)})
		if err != nil {
			return nil, err
		}
		return client, nil
	}
}

// Trusted is a target in this process whose calls always return.
func Trusted(create func() spec.System) Target {
	return func(context.Context, time.Duration) (spec.System, error) { return create(), nil }
}

// Guarded is a target in this process that may hang. Each call costs a
// goroutine, which is left behind if the call never returns.
func Guarded(create func() spec.System) Target {
	return func(_ context.Context, timeout time.Duration) (spec.System, error) {
		return guarded{create(), timeout}, nil
	}
}

type guarded struct {
	system  spec.System
	timeout time.Duration
}

func (g guarded) Call(ctx context.Context, req spec.Request) (spec.Reply, error) {
	type result struct {
		reply spec.Reply
		err   error
	}
	done := make(chan result, 1)
	go func() {
		defer func() {
			if p := recover(); p != nil {
				done <- result{err: &stdio.CrashError{Reason: fmt.Sprintf("panicked during %s: %v", req.Op, p), Stderr: string(debug.Stack())}}
			}
		}()
		reply, err := g.system.Call(ctx, req)
		done <- result{reply, err}
	}()
	watchdog := time.NewTimer(g.timeout)
	defer watchdog.Stop()
	select {
	case r := <-done:
		return r.reply, r.err
	case <-watchdog.C:
		return spec.Reply{}, &stdio.CrashError{Reason: fmt.Sprintf("did not answer %s within %v", req.Op, g.timeout), Hung: true}
	case <-ctx.Done():
		return spec.Reply{}, ctx.Err()
	}
}

func (g guarded) Close() error { return closeSystem(g.system) }

func closeSystem(system spec.System) error {
	if closer, ok := system.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// instance is a running target. It tells a hang from other crashes, which a
// history does not, since only a hang is costly to repeat.
type instance struct {
	spec.System
	hung atomic.Bool
}

func (i *instance) Call(ctx context.Context, req spec.Request) (spec.Reply, error) {
	reply, err := i.System.Call(ctx, req)
	if crash, ok := errors.AsType[*stdio.CrashError](err); ok && crash.Hung {
		i.hung.Store(true)
	}
	return reply, err
}
