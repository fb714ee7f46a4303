package audit

import (
	_ "embed"
	"html/template"
	"io"
	"strings"

	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/spec"
)

//go:embed page.html
var pageSource string

// WriteHTML writes one page that needs no other file and runs no script.
func (r *Report) WriteHTML(w io.Writer) error {
	// Text has its commands between backquotes, so the odd pieces are commands.
	pieces := func(text string) []string { return strings.Split(text, "`") }
	page, err := template.New("page").Funcs(template.FuncMap{"pieces": pieces, "odd": func(i int) bool { return i%2 == 1 }}).Parse(pageSource)
	if err != nil {
		return err
	}
	var b strings.Builder
	if err := page.Execute(&b, r); err != nil {
		return err
	}
	_, err = io.WriteString(w, wire.Printable(b.String()))
	return err
}

// KnowsTasks reports whether the counts of running tasks mean anything.
func (r *Report) KnowsTasks() bool {
	_, known := r.Objects[spec.KindTask]
	return known
}
