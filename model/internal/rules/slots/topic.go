// Package slots has the rules on how many tasks a service has (rules.go), which
// slots scaling picks (scaling.go), and how many old tasks it keeps (history.go).
package slots

import (
	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/spec"
)

// Topic judges them.
var Topic = NewTable(fold, slotRules, scalingRules, historyRules)

// Memory is what these rules need of the past.
type Memory struct {
	scaling *scaling
}

type facts struct {
	*lifecycle.Facts
	Memory
	added      []addedSlot
	scaleDowns []scaleDown
}

func fold(shared *lifecycle.Facts, m Memory) (Memory, facts) {
	f := facts{Facts: shared, Memory: m}
	if f.Disturbed {
		f.scaling = nil
	}
	if f.Commit.Source != evidence.NoCommit {
		f.scaling = f.scaling.after(&f)
	}
	if f.Barrier == spec.Converged || f.Commit.RollsBack {
		return Memory{}, f
	}
	return f.Memory, f
}

var (
	taskChanges     = At(spec.OnCommit, func(f facts) []evidence.TaskChange { return f.Commit.Tasks })
	slottedServices = At(spec.OnConverged, func(f facts) []*lifecycle.ConvergedService { return f.Converged.Slotted })
	removedServices = At(spec.OnConverged, func(f facts) []spec.ServiceID { return f.Converged.Removed })
	slots           = At(spec.OnConverged, func(f facts) []lifecycle.ConvergedSlot { return f.Converged.Slots })
	globalSlots     = At(spec.OnConverged, func(f facts) []lifecycle.ConvergedSlot { return f.GlobalSlots() })
	liveTasks       = At(spec.OnConverged, func(f facts) []lifecycle.LiveTask { return f.Converged.Tasks })
)
