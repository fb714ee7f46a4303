package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/internal/report/narrate"
	"github.com/swarmspec/swarmspec/spec"
)

const width = 100

// WriteText writes the report for a terminal, the verdict last. With coverage
// it starts with a row for every rule.
func (r *Report) WriteText(w io.Writer, coverage bool) error {
	var b strings.Builder
	if coverage && r.Runs > 0 {
		r.writeCoverage(&b)
	}
	r.writeFindings(&b)
	for _, line := range r.Comparison() {
		b.WriteString(hang(line) + "\n\n")
	}
	if r.Runs > 0 {
		r.writeSkipped(&b)
	}
	if len(r.Unmatched) > 0 {
		b.WriteString("Known failures that matched nothing:\n" + Indent("  ", strings.Join(r.Unmatched, "\n")) + "\n")
	}
	for _, note := range r.Notes {
		b.WriteString("note: " + hang(note) + "\n")
	}
	for _, doubt := range r.Doubts {
		b.WriteString("inconclusive: " + hang(doubt) + "\n")
	}
	fmt.Fprintf(&b, "%s %s\n", strings.ToUpper(string(r.Verdict)), r.headline())
	_, err := io.WriteString(w, wire.Printable(b.String()))
	return err
}

// Comparison says what the target mends, what it shares with the baseline, and
// how far to trust that. It is empty if there is no baseline.
func (r *Report) Comparison() (lines []string) {
	if r.Baseline == nil || r.Runs == 0 {
		return nil
	}
	for _, f := range r.Baseline.Mended {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s: %s\n%s\n%s", f.heading(), f.Detail, f.Compared, f.Scenario)))
	}
	rules, times := 0, 0
	for _, rule := range r.Rules {
		rules, times = rules+min(1, rule.Old), times+rule.Old
	}
	if rules > 0 {
		lines = append(lines, fmt.Sprintf("Old faults, which the baseline has too: %s of %s.", Count(times, "violation"), Count(rules, "rule")))
	}
	if r.Change != nil {
		lines = append(lines, r.Change.paragraphs()...)
	}
	return append(lines, fmt.Sprintf("Baseline: %s. The chance of a false alarm is under 1 in %.0f.",
		cmp.Or(oneLine(r.Baseline.Name), "unnamed"), 1/r.Baseline.FalseAlarm))
}

func oneLine(name string) string {
	return fmt.Sprintf("%.160s", strings.Join(strings.Fields(name), " "))
}

func (r *Report) headline() string {
	if r.Target == "" {
		return r.Summary()
	}
	return oneLine(r.Target) + ": " + r.Summary()
}

func (r *Report) writeCoverage(b *strings.Builder) {
	table := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RULE\tLEVEL\tEXERCISED\t  EXCUSED\t VIOLATED")
	for _, rule := range r.Rules {
		if rule.Skipped == "" {
			fmt.Fprintf(table, "%s\t%s\t%9d\t%9d\t%9d\n", rule.ID, rule.Level, rule.Exercised, rule.Excused, rule.Violated)
		}
	}
	_ = table.Flush() // A builder takes anything.
	b.WriteString("\n")
}

// writeSkipped says each reason once, with what was skipped for it.
func (r *Report) writeSkipped(b *strings.Builder) {
	var reasons []string
	rules, scenarios := map[string][]string{}, map[string]int{}
	for _, rule := range r.Rules {
		if rule.Skipped != "" {
			reasons, rules[rule.Skipped] = append(reasons, rule.Skipped), append(rules[rule.Skipped], string(rule.ID))
		}
	}
	for _, s := range r.Scenarios {
		if s.Verdict == Skipped {
			// Scenarios that differ only in the step at fault share a line.
			reason := cmp.Or(s.Obstacle.Why, s.Reason)
			reasons = append(reasons, reason)
			scenarios[reason]++
		}
	}
	slices.Sort(reasons)
	for _, reason := range slices.Compact(reasons) {
		const mostNamed = 4
		what := rules[reason]
		if len(what) > mostNamed {
			what = []string{Count(len(what), "rule")}
		}
		if n := scenarios[reason]; n > 0 {
			what = append(what, Count(n, "scenario"))
		}
		fmt.Fprintf(b, "Skipped, since %s: %s\n", hang(reason), strings.Join(what, ", "))
	}
	if len(reasons) > 0 {
		b.WriteString("\n")
	}
}

// writeFindings tells a campaign's first few of each rule in full. The others are
// often the same fault by another road, and are left to their files. So is one that
// never showed again, unless there is nothing better to tell.
func (r *Report) writeFindings(b *strings.Builder) {
	const mostInFull = 2
	told := map[spec.RuleID]int{}
	for _, f := range r.Findings {
		switch filed := f.Origin != "" && f.Scenario != "" && f.Compared == nil; {
		case f.Verdict == Known:
			b.WriteString(f.text(false) + "\n")
		case filed && f.neverReplayed() && len(told) > 0:
			fmt.Fprintf(b, "%s, in none of %s: %s\n  %s\n\n", f.heading(), Count(f.Replays, "replay"), hang(f.History), hang(f.Detail))
		case filed && told[f.Rule] >= mostInFull:
			fmt.Fprintf(b, "%s, also in %s: %s\n  %s\n\n", f.heading(), Count(f.Steps, "step"), hang(f.Scenario), hang(f.Detail))
		default:
			b.WriteString(f.text(told[f.Rule] > 0) + "\n")
			told[f.Rule]++
		}
	}
}

func (f Finding) heading() string {
	return fmt.Sprintf("%s %s (%s)", strings.ToUpper(string(f.Verdict)), f.Rule, f.Level)
}

// text gives the rule's sentence too, unless it was just given.
func (f Finding) text(again bool) string {
	var b strings.Builder
	b.WriteString(f.heading())
	if f.Verdict == Known {
		// Whoever listed it has read it, and wants to hear of what is new.
		fmt.Fprintf(&b, ", first in %s\n%s", cmp.Or(f.Origin, f.Scenario), Wrap("  ", f.Known))
		return b.String()
	}
	if b.WriteString("\n"); !again {
		b.WriteString(Wrap("  ", f.Sentence()))
	}
	b.WriteString("\n")
	if f.Script != "" {
		b.WriteString(Indent("    ", f.Script) + "\n")
	}
	b.WriteString(Indent("  ", f.Detail))
	for _, e := range f.Timeline {
		switch lines := strings.Join(e.Lines, "\n"); {
		case e.Mark == "":
		case e.Kind == narrate.Crash:
			// The detail has told of the crash itself.
			if lines != "" {
				b.WriteString("  its stderr:\n" + Indent("    ", lines))
			}
		case e.Kind == narrate.Commit || lines != "":
			fmt.Fprintf(&b, "  %-15s %s\n%s", e.Mark+":", hang(e.Title), Indent(strings.Repeat(" ", 20), lines))
		}
	}
	b.WriteString("\n" + Indent("  ", strings.Join(f.Remarks(), "\n")))
	for _, file := range [][2]string{{"History", f.History}, {"Porcupine's page", f.Page}, {"Replay", f.Replay}} {
		if file[1] != "" {
			fmt.Fprintf(&b, "  %s: %s\n", file[0], hang(file[1]))
		}
	}
	return b.String()
}

// hang indents all lines but the first, so that no foreign text starts a line.
func hang(text string) string { return strings.ReplaceAll(text, "\n", "\n  ") }

// Indent puts a prefix before each line that is not empty, and ends the last.
func Indent(prefix, text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, "\n"); line != "" {
			b.WriteString(prefix + line)
		}
		b.WriteString("\n")
	}
	return b.String()
}

// Wrap fills indented lines with words.
func Wrap(prefix, text string) string {
	lines := []string{""}
	for _, word := range strings.Fields(text) {
		switch last := &lines[len(lines)-1]; {
		case *last == "":
			*last = word
		case len(prefix)+len(*last)+1+len(word) <= width:
			*last += " " + word
		default:
			lines = append(lines, word)
		}
	}
	return Indent(prefix, strings.Join(lines, "\n"))
}
