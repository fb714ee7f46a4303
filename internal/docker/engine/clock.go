package engine

import (
	"context"
	"time"

	"github.com/moby/moby/client"

	"github.com/swarmspec/swarmspec/internal/docker/dial"
	"github.com/swarmspec/swarmspec/internal/run"
)

// clock is the engine's own, since its timers go by that. A simulated swarm's
// can be faster than the wall clock, and a suspended machine's stands still.
type clock struct {
	// first and last are readings, which were taken at firstRead and lastRead.
	first, last         time.Time
	firstRead, lastRead time.Time
}

func (e *Engine) readClock(ctx context.Context) error {
	info, err := e.Info(ctx, client.InfoOptions{})
	if err != nil {
		return err
	}
	now, err := time.Parse(time.RFC3339Nano, info.Info.SystemTime)
	if err != nil {
		return run.Unreachable("the engine at " + e.host + " does not tell its SystemTime, so no timer can be waited out")
	}
	c := &e.clock
	if c.first.IsZero() {
		c.first, c.last, c.firstRead = now, now, time.Now()
	}
	if now.After(c.last) {
		c.last = now
	}
	c.lastRead = time.Now()
	return nil
}

// wallTime is about how long some of the engine's time takes.
func (c *clock) wallTime(d time.Duration) time.Duration {
	speed := float64(c.last.Sub(c.first)) / float64(c.lastRead.Sub(c.firstRead)+1)
	return time.Duration(float64(d) / max(speed, 1))
}

// advance waits until so much has passed since the last reading.
func (e *Engine) advance(ctx context.Context, d time.Duration) error {
	for until := e.clock.last.Add(d); e.clock.last.Before(until); {
		if err := dial.Sleep(ctx, max(e.clock.wallTime(until.Sub(e.clock.last)), pollGap)); err != nil {
			return err
		}
		if err := e.readClock(ctx); err != nil {
			return err
		}
	}
	return nil
}

// await polls until something is done, or fails. It asks less and less often, so
// as not to slow a slow engine further.
func await(ctx context.Context, done func() (bool, error)) error {
	for gap := pollGap; ; gap = min(gap+gap/2, longestPollGap) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := dial.Sleep(ctx, gap); err != nil {
			return err
		}
	}
}

// insist repeats a call that a swarm refuses while it is in motion.
func insist(ctx context.Context, call func() error) error {
	var last error
	err := await(ctx, func() (bool, error) {
		last = call()
		return last == nil, ifUnreachable(last)
	})
	if err != nil && last != nil {
		return last
	}
	return err
}
