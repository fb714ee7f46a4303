package main

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"github.com/moby/swarmkit/v2/log"
	"github.com/sirupsen/logrus"
)

// The dispatcher wakes ten times a second to write what agents have told it.
// While the clock advances they tell it nothing, and those empty turns would
// be most of a campaign's CPU time. An idler skips them, by holding the
// dispatcher's loop at the one place where it calls out: a line that it logs.
// Streams and timers have goroutines of their own, and carry on.
type idler struct{ nap atomic.Int64 }

const clusterChangedLine = "cluster update event"

// context gives the dispatcher a logger that calls the idler.
func (i *idler) context(parent context.Context) context.Context {
	logger := &logrus.Logger{Out: io.Discard, Formatter: i, Level: logrus.InfoLevel}
	return log.WithLogger(parent, logrus.NewEntry(logger))
}

// Format implements [logrus.Formatter].
func (i *idler) Format(entry *logrus.Entry) ([]byte, error) {
	if entry.Message == clusterChangedLine {
		time.Sleep(time.Duration(i.nap.Swap(0)))
	}
	return nil, nil
}

// advance moves the clock.
func (c *cluster) advance(d time.Duration) {
	if c.leader != nil && d > time.Minute {
		time.Sleep(time.Second) // The dispatcher writes what it has.
		d -= time.Second
		c.leader.idler.nap.Store(int64(d))
		c.setHeartbeatPeriod(forever)
	}
	time.Sleep(d)
}
