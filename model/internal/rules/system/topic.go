// Package system has the rules that the system stays up and comes to rest
// (rules.go), and writes nothing without a cause (causes.go).
package system

import (
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
)

// Topic judges them.
var Topic = NewTable(fold, systemRules, causeRules)

// Memory is empty: these rules need no more of the past than all rules share.
type Memory struct{}

type facts struct{ *lifecycle.Facts }

func fold(f *lifecycle.Facts, m Memory) (Memory, facts) { return m, facts{f} }
