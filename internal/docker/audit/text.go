package audit

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/spec"
)

const (
	// mostLines is how many entries of a section a terminal gets.
	mostLines = 20
	mostNames = 4
	barWidth  = 20
)

// WriteJSON writes the report as one object.
func (r *Report) WriteJSON(w io.Writer) error { return report.WriteJSON(w, r) }

type terminal struct{ *bufio.Writer }

// line writes one line, whatever is in the names.
func (t terminal) line(format string, args ...any) {
	fmt.Fprintln(t, wire.OneLine(fmt.Sprintf(format, args...)))
}

func section[T any](t terminal, title string, entries []T, write func(T)) {
	if len(entries) == 0 {
		return
	}
	t.line("")
	t.line("%s", title)
	for _, entry := range entries[:min(len(entries), mostLines)] {
		write(entry)
	}
	if more := len(entries) - mostLines; more > 0 {
		t.line("  and %d more, which --json and --html show", more)
	}
}

// WriteText writes the report for a terminal.
func (r *Report) WriteText(w io.Writer) error {
	t := terminal{bufio.NewWriter(w)}
	t.line("%s: %s", strings.ToUpper(string(r.Verdict)), r.Summary)
	t.line("%s", r.Subject())
	steps := func(steps []string) {
		for i, step := range steps {
			t.line("    %d. %s", i+1, step)
		}
	}
	section(t, "Health", r.Problems, func(p Problem) {
		t.line("  %s %s", p.Label(), p.Sentence())
		steps(p.Steps)
	})
	section(t, "Broken rules", r.Findings, func(f Finding) {
		t.line("  %s %s (%s): %s", f.Label(), f.Rule, f.Certainty, f.Sentence())
		for _, fault := range f.Faults {
			t.line("    Known fault %s: %s.", fault.Name, fault.Effect)
		}
		steps(f.Steps)
	})
	section(t, "Under way", r.UnderWay(), func(w Wait) { t.line("  %s: %s", w.Subject(), w.Cause) })
	section(t, "Leaked addresses", r.Leaks, func(l Leak) { t.line("  %s: %s", l.Network.Name, l.Sentence()) })
	width := 0
	for _, room := range r.Room[:min(len(r.Room), mostLines)] {
		width = max(width, len(room.Network.Name))
	}
	section(t, "Room (# held, x no owner, + surge of start-first updates, . free)", r.Room, func(room Room) {
		t.line("  %-*s [%s] %s", width, room.Network.Name, room.bar(), room.Sentence())
	})
	section(t, "Notes", append(slices.Clone(r.Notes), r.Unjudged()), func(note string) { t.line("  %s", note) })
	return t.Flush()
}

// label is how a line starts. Only what fails the audit says FAIL.
func (w weight) label() string {
	switch {
	case w.Level == Note:
		return "note"
	case w.Certainty == PossiblyPassing:
		return "UNSURE"
	}
	return strings.ToUpper(string(w.Level))
}

func (p Problem) Label() string { return weight{p.Level, p.Certainty}.label() }
func (f Finding) Label() string { return weight{f.Level, f.Certainty}.label() }

// UnderWay lists the updates that go on by themselves. The problems tell of the other waits.
func (r *Report) UnderWay() []Wait {
	return slices.DeleteFunc(slices.Clone(r.Waits), func(w Wait) bool { return w.Blocked || w.What != waitOfUpdate })
}

// Unjudged says in one line how many rules were not judged, and for lack of what.
func (r *Report) Unjudged() string {
	total, parts := 0, []string{}
	for _, n := range r.NotJudged {
		total, parts = total+len(n.Rules), append(parts, fmt.Sprintf("%d for lack of %s", len(n.Rules), n.Lacks))
	}
	return fmt.Sprintf("%s not judged: %s. --json lists them.", report.Count(total, "rule"), strings.Join(parts, "; "))
}

// Subject says what was audited.
func (r *Report) Subject() string {
	var parts []string
	for _, kind := range []spec.Kind{spec.KindNode, spec.KindNetwork, spec.KindService, spec.KindTask} {
		if n, known := r.Objects[kind]; known {
			parts = append(parts, report.Count(n, string(kind)))
		}
	}
	if r.Engine != "" {
		parts = append(parts, "Docker "+r.Engine)
	}
	if !r.Time.IsZero() {
		parts = append(parts, "at "+r.Time.UTC().Format(time.DateTime)+" UTC")
	}
	return strings.TrimSuffix(r.Source+": "+strings.Join(parts, ", "), ": ")
}

func (f Finding) Sentence() string {
	if f.More > 0 {
		return fmt.Sprintf("%s (and %d more like it)", f.Detail, f.More)
	}
	return f.Detail
}

func (w Wait) Subject() string {
	var names []string
	for _, o := range w.Objects {
		names = append(names, o.Name)
	}
	switch {
	case w.What == waitOfUpdate:
		return "update of " + names[0]
	case len(names) == 1:
		return string(w.What) + " " + names[0]
	}
	return fmt.Sprintf("%s (%s)", report.Count(len(names), string(w.What)), Some(names))
}

// Some lists the first few names.
func Some[S ~string](names []S) string {
	if more := len(names) - mostNames; more > 0 {
		return fmt.Sprintf("%s and %d more", join(names[:mostNames]), more)
	}
	return join(names)
}

func join[S ~string](names []S) string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = string(name)
	}
	return strings.Join(texts, ", ")
}

func (l Leak) Sentence() string {
	if l.Counted {
		return addresses(l.Addresses) + ", by the engine's count"
	}
	return "probably " + addresses(l.Addresses) + ", inferred from what waits; Docker 29 would count them"
}

func (b Rollback) Sentence() string { return "for the previous spec, " + strings.Join(b.Reasons, "; ") }

func (r Room) Sentence() string {
	text := fmt.Sprintf("%d of %d free", r.Free, r.All)
	if r.Partial && !r.Counted && r.Free > 0 {
		text = "at most " + text
	}
	var holders []string
	for i, n := range []int64{r.VIPs, r.Tasks, r.Nodes} {
		if n > 0 {
			holders = append(holders, report.Count(int(n), []string{"VIP", "task", "node"}[i]))
		}
	}
	if r.Unowned > 0 {
		holders = append(holders, fmt.Sprintf("%d with no known owner", r.Unowned))
	}
	if len(holders) > 0 {
		text += " (" + strings.Join(holders, ", ") + ")"
	}
	switch {
	case r.Surge > 0 && r.Free == 0:
		return text + "; FULL, so a start-first update would hang"
	case r.Free == 0:
		return text + "; FULL"
	case r.Surge > r.Free:
		return fmt.Sprintf("%s; TOO FEW for start-first updates, which take up to %d", text, r.Surge)
	case r.Surge > 0:
		return fmt.Sprintf("%s; start-first updates take up to %d", text, r.Surge)
	}
	return text
}

// Parts cuts a bar into the lengths of what is held, unowned, taken by a surge,
// and free even then. Only a full network fills it.
func (r Room) Parts(width int64) [4]int64 {
	upTo := func(n int64) int64 {
		if n >= r.All {
			return width
		}
		return min((n*width+r.All-1)/r.All, width-1)
	}
	used := r.All - r.Free
	held, unowned, surge := upTo(used-r.Unowned), upTo(used), upTo(used+r.Surge)
	return [4]int64{held, unowned - held, surge - unowned, width - surge}
}

func (r Room) bar() (bar string) {
	for i, length := range r.Parts(barWidth) {
		bar += strings.Repeat("#x+."[i:i+1], int(length))
	}
	return bar
}
