package audit

import (
	_ "embed"
	"html/template"
	"io"
	"strings"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/spec"
)

//go:embed page.html
var pageSource string

// WriteHTML writes one page that needs no other file and runs no script.
func (r *Report) WriteHTML(w io.Writer) error {
	// Text has its commands between backquotes, so the odd pieces are commands.
	return report.WritePage(w, pageSource, template.FuncMap{
		"pieces": func(text string) []string { return strings.Split(text, "`") },
		"odd":    func(i int) bool { return i%2 == 1 },
	}, r)
}

// KnowsTasks reports whether the counts of running tasks mean anything.
func (r *Report) KnowsTasks() bool {
	_, known := r.Objects[spec.KindTask]
	return known
}
