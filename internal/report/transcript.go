package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/narrate"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/wire"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// Transcript says what is shown of each step, besides its outcome, the tables
// that it changed, and what waits.
type Transcript struct {
	Commits, Streams bool
}

// Follow returns an observer that writes down a run of a scenario.
func (t Transcript) Follow(w io.Writer, s scenario.Scenario) func(run.Progress) {
	narrator := narrate.New()
	var shown [][]string
	var waited []string
	return func(p run.Progress) {
		lines := outcomeLines(p.Outcome)
		for _, event := range p.Events {
			if m, ok := narrator.Tell(event); ok && (t.Commits && m.Kind == narrate.Commit || t.Streams && m.Kind == narrate.Message) {
				lines = append(lines, m.Title, strings.TrimSuffix(Indent("  ", strings.Join(m.Lines, "\n")), "\n"))
			}
		}
		tables, waits := narrator.Tables(), waitLines(p.State)
		title := p.Step.String()
		if p.Index >= len(s.Steps) {
			// The tables now hold the probes, which are the tester's own.
			title = "(converge, then probe for leaks)"
		} else {
			for i, table := range tables {
				if shown == nil || !slices.Equal(table, shown[i]) {
					lines = append(lines, table...)
				}
			}
			if !slices.Equal(waits, waited) {
				lines = append(lines, waits...)
			}
			shown, waited = tables, waits
		}
		for _, v := range p.Violations {
			lines = append(lines, fmt.Sprintf("BREAKS %s: %s", v.Rule, hang(v.Detail)))
		}
		lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
		if title = "$ " + title; p.Index < 0 {
			title = "# " + hang(s.Name) + "\n" + title
		}
		fmt.Fprintln(w, wire.Printable(title+"\n"+Indent("    ", strings.Join(lines, "\n"))))
	}
}

func outcomeLines(o run.Outcome) []string {
	switch {
	case o.Skipped != "":
		return []string{"skipped: " + o.Skipped}
	case o.Code != spec.Accepted:
		return []string{narrate.Refusal(o.Code, o.Error)}
	case o.Error != "":
		return []string{fmt.Sprintf("%.200s", o.Error)}
	}
	return nil
}

func waitLines(state model.State) (lines []string) {
	const most = 10
	waits := model.Waiting(state)
	for _, wait := range waits[:min(len(waits), most)] {
		status := "waits"
		if o, _ := state.Cluster().Get(wait.Object); o.Task != nil {
			status = "is " + o.Task.State.String()
		}
		lines = append(lines, fmt.Sprintf("%s %s: %s", state.Cluster().Name(wait.Object), status, wait.Cause))
	}
	if len(waits) > most {
		lines = append(lines, fmt.Sprintf("and %d more wait", len(waits)-most))
	}
	return lines
}
