// Package api has the rules on the control API's replies (rules.go), and on how
// they agree with the log (log.go). Package refusals has the reasons to refuse.
package api

import (
	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/model/internal/store"
	. "github.com/swarmspec/swarmspec/model/internal/terms"
	"github.com/swarmspec/swarmspec/spec"
)

// Topic judges them.
var Topic = NewTable(fold, apiRules, logRules, filterRules, containerRules)

// Memory is empty: these rules need no more of the past than all rules share.
type Memory struct{}

type facts struct{ *lifecycle.Facts }

func fold(f *lifecycle.Facts, m Memory) (Memory, facts) { return m, facts{f} }

var (
	commits = At(spec.OnCommit, func(f facts) []*evidence.Commit {
		return OneIf(f.Commit.Source != evidence.NoCommit, &f.Commit)
	})
	edits = At(spec.OnCommit, func(f facts) []store.Edit { return f.Commit.Edits })
)
