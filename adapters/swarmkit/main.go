// Command swarmspec-swarmkit serves real SwarmKit as a swarmspec target:
//
//	go build -C adapters/swarmkit -o "$PWD/swarmspec-swarmkit" .
//	swarmspec check -- ./swarmspec-swarmkit
//
// That is the SwarmKit of Docker Engine 28.5.2, unpatched, with the engine's
// address allocator; the script build takes any other. The adapter stands in
// for what surrounds it: raft, gRPC, the agents' sessions, secret plugins and
// the clock. It judges and repairs nothing, and a panic in SwarmKit ends the
// process. docs/swarmkit.md has the whole list.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/swarmspec/swarmspec/adapters/swarmkit/changed"
	"github.com/swarmspec/swarmspec/internal/protocol/stdio"
)

func main() {
	if len(os.Args) > 1 {
		fmt.Fprintln(os.Stderr, "swarmspec-swarmkit takes no arguments: it is started by `swarmspec check -- swarmspec-swarmkit`")
		os.Exit(2)
	}
	// A schedule needs one thread. A campaign starts a process per core.
	runtime.GOMAXPROCS(1)
	// Clusters are small and short-lived: collect less often than Go would.
	debug.SetGCPercent(400)

	if err := stdio.Serve(context.Background(), changed.Reporting{System: new(system)}, os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "swarmspec-swarmkit:", err)
		os.Exit(1)
	}
}
