// Package addr has the rules on subnets and addresses: which may be given out
// and which must stay (subnets.go, rules.go), who must have one (holders.go), and
// that nothing waits for one without a cause (progress.go).
package addr

import (
	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// Topic judges them.
var Topic = NewTable(fold, subnetRules, addressRules, allocationRules, progressRules, containerRules)

// Memory is what these rules need of the past.
type Memory struct {
	byService tree.Map[spec.ServiceID, *serviceMemory]
	// made has the tasks that are still new. One without an entry may be of any age.
	made tree.Map[spec.TaskID, evidence.Tick]
	// crowdedOut has the nodes that lack an ingress address and have found that
	// network full, each with the network.
	crowdedOut tree.Map[spec.NodeID, spec.NetworkID]
}

type facts struct {
	*lifecycle.Facts
	Memory
	endpoints []endpointChange
	allocated []allocatedTask
}

func fold(shared *lifecycle.Facts, m Memory) (Memory, facts) {
	f := facts{Facts: shared, Memory: m}
	if !f.Sees(Past) {
		return m, f
	}
	for _, s := range f.Commit.Services {
		f.noteService(s)
	}
	for _, t := range f.Commit.Tasks {
		f.noteTask(t)
	}
	f.noteCrowding()
	if f.AtRest(&f.Shown) {
		f.noteRest()
	}
	return f.Memory, f
}

var (
	endpointChanges = At(spec.OnCommit, func(f facts) []endpointChange { return f.endpoints })
	taskChanges     = At(spec.OnCommit, func(f facts) []evidence.TaskChange { return f.Commit.Tasks })
	networkChanges  = At(spec.OnCommit, func(f facts) []evidence.NetworkChange { return f.Commit.Networks })
	nodeChanges     = At(spec.OnCommit, func(f facts) []evidence.NodeChange { return f.Commit.Nodes })
	networks        = At(spec.OnConverged, func(f facts) []*spec.Network { return f.Converged.Networks })
	nodes           = At(spec.OnConverged, func(f facts) []*spec.Node { return f.Converged.Nodes })
	services        = At(spec.OnConverged, func(f facts) []*lifecycle.ConvergedService { return f.Converged.Services })
	liveTasks       = At(spec.OnConverged, func(f facts) []lifecycle.LiveTask { return f.Converged.Tasks })
	probes          = At(spec.OnProbe, func(f facts) []*lifecycle.ConvergedService { return f.Probes() })
)
