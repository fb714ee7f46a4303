// Package ports has the rules on published ports. A port is dynamic if it is an
// ingress port for which the spec names no number. [plans.PlanPorts] says which
// numbers stay, and memory.go from when on they are promised.
package ports

import (
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/model/internal/tree"
	"github.com/swarmspec/swarmspec/spec"
)

// Topic judges them.
var Topic = NewTable(fold, portRules)

// Memory is what these rules need of the past.
type Memory struct {
	promises tree.Map[spec.ServiceID, *promise]
}

type facts struct {
	*lifecycle.Facts
	Memory
	endpoints []endpointChange
	gained    []gainedPort
}

func fold(shared *lifecycle.Facts, m Memory) (Memory, facts) {
	f := facts{Facts: shared, Memory: m}
	for _, s := range f.Commit.Services {
		f.noteService(s)
	}
	if f.AtRest(&f.Shown) {
		f.noteRest()
	}
	return f.Memory, f
}

var (
	endpointChanges = At(spec.OnCommit, func(f facts) []endpointChange { return f.endpoints })
	services        = At(spec.OnConverged, func(f facts) []*lifecycle.ConvergedService { return f.Converged.Services })
	probes          = At(spec.OnProbe, func(f facts) []*lifecycle.ConvergedService { return f.Probes() })
)
