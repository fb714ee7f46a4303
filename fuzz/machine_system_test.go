package fuzz

import (
	"fmt"
	"path"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/scenario/generate"
)

// The actions of this machine are the moves of the generator that `check` uses,
// so it reaches every area. Each also draws when the loops get to run, and which.
func TestMachineOfTheWholeSystem(t *testing.T) {
	defer setRapid("checks", "40")()
	checkMachine(t, func(t *rapid.T, s *swarm) actions {
		_, hello := reference(t)
		m := systemMachine{s, generate.New(draws{t}, generate.Options{Hello: hello, Clients: 1})}
		s.start(t, m.moves.Settings(), run.Options{})
		all := actions{}
		for i, name := range m.moves.Moves() {
			// Rapid favours the names that sort first, and the first moves write services.
			all[fmt.Sprintf("%02d %s", i, name)] = func(t *rapid.T) { m.move(t, name) }
		}
		return all
	})
}

type systemMachine struct {
	*swarm
	moves *generate.Generator
}

// draws has rapid make the generator's choices, so that it can shrink them. Each
// is labelled with the generator's function that asked, such as portNumber.
type draws struct{ *rapid.T }

func (d draws) IntN(n int) int {
	var callers [8]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	asker, more := frames.Next()
	for more && path.Base(asker.File) == "choices.go" {
		asker, more = frames.Next()
	}
	return rapid.IntRange(0, n-1).Draw(d.T, strings.TrimPrefix(path.Ext(asker.Function), "."))
}

type timing string

const (
	settled  timing = "settle after each step"
	raced    timing = "race the next move"
	stepped  timing = "let some loops run"
	headless timing = "with no leader"
)

func (m systemMachine) move(t *rapid.T, name string) {
	when := rapid.SampledFrom([]timing{settled, raced, stepped, settled, headless}).Draw(t, "timing")
	if when == headless {
		m.do(t, "leader stop")
	}
	m.moves.Move(name, m.View(), func(steps ...scenario.Step) {
		for i := range steps {
			steps[i].Race = steps[i].Race || (when == raced || when == stepped) && !steps[i].Verb.Alone()
		}
		m.take(t, steps...)
	})
	switch when {
	case headless:
		m.do(t, "leader start")
	case stepped:
		for _, choice := range rapid.SliceOfN(rapid.Uint8(), 1, 6).Draw(t, "loops") {
			m.do(t, "step --choice %d", choice)
		}
	default:
	}
}
