package main

import (
	"os"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/search"
)

// progress draws a bar on stderr, if that is a terminal. It draws on its own
// clock, so a slow terminal holds up no worker and a slow target stalls no bar.
type progress struct {
	latest        atomic.Pointer[search.Progress]
	done, cleared chan struct{}
}

func newProgress(duration time.Duration) *progress {
	p := &progress{done: make(chan struct{}), cleared: make(chan struct{})}
	p.update(search.Progress{})
	go func() {
		defer close(p.cleared)
		if term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb" {
			p.draw(duration)
		}
	}()
	return p
}

func (p *progress) update(now search.Progress) { p.latest.Store(&now) }

func (p *progress) clear() {
	close(p.done)
	<-p.cleared
}

func (p *progress) draw(duration time.Duration) {
	const full = 1000
	bar := progressbar.NewOptions(full, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(30),
		progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(true))
	start, tick := time.Now(), time.Tick(time.Second/10)
	for {
		select {
		case <-p.done:
			_ = bar.Clear() // A bar that cannot be drawn is no reason to fail.
			return
		case <-tick:
		}
		now := p.latest.Load()
		part := float64(now.Done) / float64(max(1, now.Total))
		if duration > 0 {
			part = max(part, time.Since(start).Seconds()/duration.Seconds())
		}
		bar.Describe(report.Count(now.Done, "run") + ", " + report.Count(now.Findings, "finding"))
		// A full bar would draw no more, though shrinking may go on.
		_ = bar.Set(min(int(part*full), full-1))
	}
}
