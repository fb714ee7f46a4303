package search

import (
	"context"
	"fmt"

	"github.com/swarmspec/swarmspec/spec"
)

// mostChangedLines bounds the memory that a target can make a report take.
const mostChangedLines = 1_000_000

// Change asks the build what was changed in it. It is nil if it does not know.
func (b *Build) Change(ctx context.Context) (*spec.Diff, error) {
	if err := b.Open(ctx); err != nil {
		return nil, err
	}
	reply, err := b.system.greet(ctx)
	if err != nil || reply.Change == nil {
		return nil, b.blame(err)
	}
	lines := 0
	for _, block := range reply.Change.Blocks {
		if block.File == "" || block.First < 1 || block.Last < block.First {
			return nil, fmt.Errorf("%s names the lines %d to %d of %.200q as changed: want a file, and lines from 1 that rise",
				b.Role, block.First, block.Last, block.File)
		}
		if lines += min(block.Last-block.First, mostChangedLines) + 1; lines > mostChangedLines {
			return nil, fmt.Errorf("%s names more than %d changed lines", b.Role, mostChangedLines)
		}
	}
	return reply.Change, nil
}

// Measure counts how often each changed block runs while play does, and while the
// instance started if this is its first run. The counts are nil if the build takes
// them with it as it dies.
func (b *Build) Measure(ctx context.Context, play func() error) ([]uint64, error) {
	if b.system != nil && b.system.uncounted {
		b.recount(ctx)
	}
	if err := play(); err != nil || b.system == nil {
		return nil, err
	}
	return b.recount(ctx), nil
}

// recount says how often each changed block has run since it was last called.
func (b *Build) recount(ctx context.Context) (since []uint64) {
	system := b.system
	reply, err := system.greet(ctx)
	if err != nil {
		// Only what happens in a run is judged, so it is merely replaced.
		b.restart(b.timeout)
		return nil
	}
	system.uncounted = false
	if reply.Change == nil {
		return nil
	}
	before := system.counts
	system.counts = nil
	for i, block := range reply.Change.Blocks {
		system.counts, since = append(system.counts, block.Count), append(since, block.Count)
		if i < len(before) {
			since[i] -= min(since[i], before[i])
		}
	}
	return since
}

func (i *instance) greet(ctx context.Context) (spec.Reply, error) {
	// No run has this ID in flight, even if it was ended in the middle of a call.
	return i.Call(ctx, spec.Request{ID: 1, Op: spec.OpHello})
}
