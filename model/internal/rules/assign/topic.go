// Package assign has the rules on what each node is sent (messages.go), and on
// what it holds once the cluster has settled (holdings.go).
package assign

import (
	"github.com/swarmspec/swarmspec/model/internal/evidence"
	"github.com/swarmspec/swarmspec/model/internal/lifecycle"
	. "github.com/swarmspec/swarmspec/model/internal/rule"
	"github.com/swarmspec/swarmspec/spec"
)

// Topic judges them.
var Topic = NewTable(fold, messageRules, holdingRules)

// Memory is what these rules need of the past.
type Memory struct {
	streams streams
	drivers drivers
}

type facts struct {
	*lifecycle.Facts
	Memory
	// delivery is the message, if it came on a node's present stream.
	delivery *delivery
	holdings []*holding
}

func fold(shared *lifecycle.Facts, m Memory) (Memory, facts) {
	f := facts{Facts: shared, Memory: m}
	switch {
	case f.Resets():
		f.streams.noteRestored(&f)
	case f.Call != nil:
		f.streams.noteCall(&f)
		f.drivers.noteCall(&f)
	case f.Answer.Call != nil:
		f.streams.noteAnswer(&f)
		f.drivers.noteAnswer(&f)
	case f.Message != nil:
		f.streams.noteMessage(&f)
	}
	f.streams.noteCommit(&f)
	m = f.Memory
	if f.Settled() {
		f.holdings = f.surveyHoldings()
		m.streams.noteSettled(&f)
	}
	return m, f
}

var volumeChanges = At(spec.OnCommit, func(f facts) []evidence.VolumeChange { return f.Commit.Volumes })
