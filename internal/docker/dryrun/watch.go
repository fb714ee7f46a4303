package dryrun

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/internal/docker/server"
	"github.com/swarmspec/swarmspec/internal/docker/simulator"
	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// lull is how long after its last write a client is taken to be done.
const lull = time.Second

// Watcher tells of the changes to a copy.
type Watcher struct {
	sim      *simulator.Simulator
	out      io.Writer
	api      http.Handler
	original []spec.Object
	// told is the copy as it was last told of.
	told rest
}

// NewWatcher brings a new copy to rest, before any client comes.
func NewWatcher(sim *simulator.Simulator, original []spec.Object, out io.Writer) *Watcher {
	w := &Watcher{sim: sim, api: server.Handler(sim), out: out, original: original}
	w.told, _ = bringToRest(sim, w.api) // An error has stopped the simulator, and its Close reports it.
	return w
}

// unasked is what a copy has done by itself, since the real swarm was in motion or at fault.
func unasked(original []spec.Object, copied rest) []Change {
	commit := &spec.Commit{}
	for _, o := range original {
		commit.Changes = append(commit.Changes, spec.Change{Object: o})
	}
	return account{before: model.Cluster{}.Apply(commit), after: copied.Cluster}.services()
}

// Watch tells of what has changed whenever the clients fall silent, and once
// more when the context ends.
func (w *Watcher) Watch(ctx context.Context) {
	if w.told.Snapshot == nil {
		return
	}
	w.print("Before any command, the copy has done what the swarm has not:", lines(unasked(w.original, w.told)))

	tick := time.NewTicker(lull)
	defer tick.Stop()
	for seen := w.told.Revision(); ; {
		select {
		case <-w.sim.Done():
			return
		case <-ctx.Done():
			w.tell()
			return
		case <-tick.C:
		}
		if now := w.sim.Snapshot().Revision(); now == seen {
			w.tell()
		} else {
			seen = now
		}
	}
}

func (w *Watcher) tell() {
	if w.sim.Snapshot().Revision() == w.told.Revision() {
		return
	}
	now, err := bringToRest(w.sim, w.api)
	if err != nil {
		return
	}
	told := slices.Concat(lines(troubles(w.told, now)), lines(compare(w.told, now).changes()))
	if len(told) == 0 {
		told = []string{"nothing"}
	}
	w.print("What changed:", told)
	w.told = now
}

func (w *Watcher) print(title string, lines []string) { fmt.Fprint(w.out, section(title, lines)) }

func lines[T fmt.Stringer](items []T) (lines []string) {
	for _, item := range items {
		lines = append(lines, item.String())
	}
	return lines
}

// section keeps each line to one line, whatever is in the names.
func section(title string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString(title + "\n")
	for _, line := range lines {
		text.WriteString("  " + wire.OneLine(line) + "\n")
	}
	return text.String()
}
