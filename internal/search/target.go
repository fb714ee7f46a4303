package search

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/swarmspec/swarmspec/internal/protocol/stdio"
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

// Guarded is a target in this process that may panic or hang, be it in create,
// in a call or in Close. Each of those costs a goroutine, which is left behind
// if it never returns.
func Guarded(create func() spec.System) Target {
	return func(ctx context.Context, timeout time.Duration) (spec.System, error) {
		// The timeout is short while a hang is being shrunk, and a start may be slow.
		toStart := max(timeout, min(impatience*timeout, stdio.DefaultTimeout))
		system, err := guard(ctx, toStart, "a call of its constructor", func() (spec.System, error) { return create(), nil })
		if err != nil {
			return nil, err
		}
		return &guarded{system: system, timeout: timeout}, nil
	}
}

type guarded struct {
	system  spec.System
	timeout time.Duration
	// stuck says that a call was left behind, and may hold what Close needs.
	stuck atomic.Bool
}

func (g *guarded) Call(ctx context.Context, req spec.Request) (spec.Reply, error) {
	reply, err := guard(ctx, g.timeout, string(req.Op), func() (spec.Reply, error) { return g.system.Call(ctx, req) })
	if _, died := errors.AsType[*stdio.CrashError](err); died {
		g.stuck.Store(true)
	}
	return reply, err
}

var errBadClose = errors.New("it could not be closed")

func (g *guarded) Close() error {
	timeout := g.timeout
	if g.stuck.Load() {
		timeout /= impatience
	}
	_, err := guard(context.Background(), timeout, "Close", func() (struct{}, error) {
		_ = closeSystem(g.system) // An error that it returns is its own affair.
		return struct{}{}, nil
	})
	if err != nil && !g.stuck.Load() {
		return fmt.Errorf("%w\n%w", err, errBadClose)
	}
	return nil
}

// guard calls f on a goroutine of its own, and turns a panic or a hang into an
// error.
func guard[T any](ctx context.Context, timeout time.Duration, what string, f func() (T, error)) (none T, _ error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		defer func() {
			if p := recover(); p != nil {
				done <- result{err: &stdio.CrashError{Reason: fmt.Sprintf("panicked during %s: %v", what, p), Stderr: string(debug.Stack())}}
			}
		}()
		value, err := f()
		done <- result{value, err}
	}()
	watchdog := time.NewTimer(timeout)
	defer watchdog.Stop()
	select {
	case r := <-done:
		return r.value, r.err
	case <-watchdog.C:
		return none, &stdio.CrashError{Reason: fmt.Sprintf("did not answer %s within %v", what, timeout), Hung: true}
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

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
	died, hung atomic.Bool
	// counts are those of the changed blocks, and uncounted says that there has been
	// a run since they were read.
	counts    []uint64
	uncounted bool
}

func (i *instance) Call(ctx context.Context, req spec.Request) (spec.Reply, error) {
	reply, err := i.System.Call(ctx, req)
	if err != nil && ctx.Err() == nil {
		i.died.Store(true)
	}
	if crash, ok := errors.AsType[*stdio.CrashError](err); ok && crash.Hung {
		i.hung.Store(true)
	}
	return reply, err
}
