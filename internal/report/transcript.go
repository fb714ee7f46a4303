package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/internal/report/narrate"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// Transcript says what is shown of each step, besides its outcome, the rows
// that it changed, and what waits.
type Transcript struct {
	Commits, Streams bool
	// Logs shows the target's own log lines, and the commits that they are among.
	Logs bool
}

// Follow returns an observer that writes down a run of a scenario.
func (t Transcript) Follow(w io.Writer, s scenario.Scenario) func(run.Progress) {
	narrator := narrate.New()
	if t.Commits || t.Logs {
		narrator.Explain()
	}
	tables := narrator.Tables()
	var waits waitList
	var writes, refused int
	return func(p run.Progress) {
		lines := append(outcomeLines(p.Outcome), t.eventLines(narrator, p.Events)...)
		if op := p.Step.Verb.Op(); op == spec.OpCreate || op == spec.OpUpdate || op == spec.OpRemove {
			writes++
			if p.Code != spec.Accepted {
				refused++
			}
		}
		title := p.Step.String()
		if p.Index >= len(s.Steps) {
			// The tables now hold the probes, which are the tester's own.
			title = "(converge, then probe for leaks)"
			if writes > 0 && refused == writes {
				lines = append(lines, "note: every write was refused, so this run shows nothing but refusals")
			}
		} else {
			if p.Step.Verb.Op() == spec.OpList {
				tables.List(p.Step.Verb.Kind(), p.Step.Name, p.Events)
			}
			rows, written := tables.Changes()
			lines = slices.Concat(lines, rows, waits.news(p.State, written))
		}
		for _, v := range p.Violations {
			lines = append(lines, fmt.Sprintf("BREAKS %s: %s", v.Rule, hang(v.Detail)))
		}
		title = "$ " + title
		if p.Index < 0 {
			title = "# " + hang(s.Name) + "\n" + title
		}
		fmt.Fprintln(w, wire.Printable(title+"\n"+Indent("    ", strings.Join(lines, "\n"))))
	}
}

func (t Transcript) eventLines(narrator *narrate.Narrator, events []spec.Event) (lines []string) {
	for _, e := range events {
		written := e.Commit != nil || e.Snapshot != nil
		if shown := written && (t.Commits || t.Logs) || e.Message != nil && t.Streams || e.Log != nil && t.Logs; !shown {
			narrator.Skip(e)
		} else if m, ok := narrator.Tell(e); ok {
			lines = append(lines, m.Title)
			for _, line := range m.Lines {
				lines = append(lines, "  "+line)
			}
		}
	}
	return lines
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

// waitList is the waits that were last looked at. Their causes may change with
// no write to the objects that wait.
type waitList []model.Wait

// news tells the waits that are new or have another cause, among those on the
// list and the objects just written.
func (l *waitList) news(state model.State, written []spec.Ref) (lines []string) {
	const most = 10
	told, refs := *l, slices.Clip(written)
	for _, wait := range told {
		if !slices.Contains(written, wait.Object) {
			refs = append(refs, wait.Object)
		}
	}
	waits := model.WaitingAmong(state, refs)
	*l = slices.Clone(waits[:min(len(waits), most)])
	waits = slices.DeleteFunc(waits, func(wait model.Wait) bool { return slices.Contains(told, wait) })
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
