// Package changed tells the tester which changed blocks of SwarmKit have run.
//
// The script gate has internal/mark write calls of this package into a copy of
// SwarmKit. In any other build nothing calls it, and it says nothing.
package changed

import (
	"context"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// Block is a stretch of changed lines, and Go's coverage counter for it.
type Block struct {
	First, Last int
	Count       *uint32
	Near        bool
}

// These are written only as the program starts.
var (
	known bool
	// unmeasured are part of the build, and others are if they call File.
	unmeasured, others []string
	files              = map[string][]Block{}
)

// Manifest names all changed files. Those of the first list are part of the build.
func Manifest(inBuild, rest []string) { known, unmeasured, others = true, inBuild, rest }

// File is called by each changed file that is compiled into the adapter.
func File(name string, blocks []Block) { files[name] = blocks }

// Reporting is a system that adds the change to each hello.
type Reporting struct{ spec.System }

// Call implements [spec.System].
func (r Reporting) Call(ctx context.Context, req spec.Request) (spec.Reply, error) {
	reply, err := r.System.Call(ctx, req)
	if reply.Hello != nil && known {
		reply.Change = change()
	}
	return reply, err
}

func change() *spec.Diff {
	c := &spec.Diff{Unmeasured: slices.Clone(unmeasured)}
	for _, name := range others {
		blocks, compiled := files[name]
		switch {
		case strings.HasPrefix(name, "vendor/"):
			// The build takes modules from go.mod, and there may be thousands of these.
			c.Outside = append(c.Outside, "vendor/")
		case !compiled:
			c.Outside = append(c.Outside, name)
		case len(blocks) == 0:
			c.Unmeasured = append(c.Unmeasured, name)
		}
		for _, b := range blocks {
			c.Blocks = append(c.Blocks, spec.Block{File: name, First: b.First, Last: b.Last, Count: uint64(*b.Count), Near: b.Near})
		}
	}
	c.Outside = slices.Compact(c.Outside)
	return c
}
