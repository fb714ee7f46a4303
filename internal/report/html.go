package report

import (
	_ "embed"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/spec"
)

//go:embed page.html
var pageSource string

type ruleRow struct {
	Rule
	Verdict Verdict
	Text    string
	// Finding is the index of its first finding, or -1.
	Finding int
}

// WriteHTML writes one page that needs no other file and runs no script.
func (r *Report) WriteHTML(w io.Writer) error {
	functions := template.FuncMap{
		"count": Count,
		"clock": func(d time.Duration) string { return d.Round(time.Millisecond).String() },
	}
	var rows []ruleRow
	for i, rule := range spec.Rules() {
		first := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.Rule == rule.ID })
		row := ruleRow{r.Rules[i], r.verdictOn(r.Rules[i]), rule.Text, first}
		if row.Verdict == Skipped {
			row.Skipped = row.whyNotJudged()
		}
		rows = append(rows, row)
	}
	return WritePage(w, pageSource, functions, struct {
		*Report
		Rows []ruleRow
	}{r, rows})
}

// WritePage fills in a template, and escapes whatever a terminal would obey.
func WritePage[T any](w io.Writer, source string, functions template.FuncMap, data T) error {
	page, err := template.New("page").Funcs(functions).Parse(source)
	if err != nil {
		return err
	}
	var b strings.Builder
	if err := page.Execute(&b, data); err != nil {
		return err
	}
	_, err = io.WriteString(w, wire.Printable(b.String()))
	return err
}
