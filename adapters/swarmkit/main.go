// Command swarmspec-swarmkit serves real SwarmKit as a swarmspec target:
//
//	go build -C adapters/swarmkit -o "$PWD/swarmspec-swarmkit" .
//	swarmspec check -- ./swarmspec-swarmkit
//
// SwarmKit is the unpatched version that Docker Engine 28.5.2 ships, with the
// engine's address allocator. The adapter stands in for what surrounds it:
// raft, gRPC, the agents' sessions, secret plugins and the clock. It judges
// and repairs nothing, and a panic in SwarmKit ends the process.
package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/swarmspec/swarmspec/internal/stdio"
)

func main() {
	if len(os.Args) > 1 {
		fmt.Fprintln(os.Stderr, "swarmspec-swarmkit takes no arguments: it is started by `swarmspec check -- swarmspec-swarmkit`")
		os.Exit(2)
	}
	// On one thread, goroutines switch mostly where they block, so that a race
	// tends to end the same way twice. A campaign starts a process per core.
	runtime.GOMAXPROCS(1)
	// Clusters are small and short-lived: collect less often than Go would.
	debug.SetGCPercent(400)

	if err := stdio.Serve(context.Background(), new(system), os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "swarmspec-swarmkit:", err)
		os.Exit(1)
	}
}
