// Package placement has the rules on constraints, reservations, caps and spread
// preferences.
package placement

import (
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/spec"
)

// Topic judges them.
var Topic = NewTable(fold, placementRules, spreadRules, offerRules)

// Memory is empty: these rules need no more of the past than all rules share.
type Memory struct{}

type facts struct{ *lifecycle.Facts }

func fold(f *lifecycle.Facts, m Memory) (Memory, facts) { return m, facts{f} }

var (
	assignedTasks = At(spec.OnCommit, func(f facts) []*spec.Task { return f.Commit.Assigned() })
	placedTasks   = At(spec.OnCommit, func(f facts) []*spec.Task { return f.Commit.Placed() })
	nodes         = At(spec.OnConverged, func(f facts) []*spec.Node { return f.Converged.Nodes })
	liveTasks     = At(spec.OnConverged, func(f facts) []lifecycle.LiveTask { return f.Converged.Tasks })
	globalSlots   = At(spec.OnConverged, func(f facts) []lifecycle.ConvergedSlot { return f.GlobalSlots() })
)
