// Package edit reads and applies small changes to Go source. A change names its
// place by a few words and not by a line, so it outlasts most other changes.
// Planted faults, regressions and mends are all stored so. docs/edits.md has the
// format.
package edit

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// Extension ends the name of a file that holds a [Patch].
const Extension = ".edit"

// A Patch is the edits of one file, to be applied in order.
type Patch struct {
	// Comment holds the lines that start with #, without that mark.
	Comment []string
	name    string
	edits   []*edit
}

type action int

const (
	replace action = iota
	insertAbove
	insertBelow
	insertAtEnd
	// unless changes nothing. Its text shows that the patch is not needed.
	unless
)

var actions = map[string]action{"above": insertAbove, "below": insertBelow, "append": insertAtEnd, "unless": unless}

// A scope is a file or, if declaration is set, one function or type in it.
type scope struct{ file, declaration string }

type edit struct {
	line int
	scope
	action action
	// find has runs of words. Anything may stand between one run and the next.
	find [][]string
	text []string
}

// Parse reads a patch. Lines that the format does not know are given to header
// as words, and are an error if header is nil.
func Parse(name, text string, header func(words []string) error) (Patch, error) {
	r := reader{Patch: Patch{name: name}, header: header}
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		r.line++
		if err := r.read(strings.TrimSpace(line)); err != nil {
			return Patch{}, fmt.Errorf("%s:%d: %w", name, r.line, err)
		}
	}
	if len(r.edits) == 0 {
		return Patch{}, fmt.Errorf("%s: there is no edit", name)
	}
	for _, e := range r.edits {
		if err := e.validate(); err != nil {
			return Patch{}, fmt.Errorf("%s:%d: %w", name, e.line, err)
		}
	}
	return r.Patch, nil
}

func (e *edit) validate() error {
	for _, words := range e.find {
		if len(words) == 0 && e.action != insertAtEnd {
			return errors.New("the text to find is missing")
		}
	}
	if e.action != replace && e.action != unless && e.text == nil {
		return errors.New("the + lines to insert are missing")
	}
	return nil
}

type reader struct {
	Patch
	header func(words []string) error
	line   int
	scope  scope
	// open is the edit that the line before belonged to.
	open *edit
}

func (r *reader) read(line string) error {
	switch {
	case strings.HasPrefix(line, "+"):
		if r.open == nil || r.open.action == unless {
			return errors.New("a + line must follow the - lines that it replaces, or above, below or append")
		}
		r.open.text = append(r.open.text, strings.TrimSpace(line[1:]))
	case strings.HasPrefix(line, "-"):
		words := strings.Fields(line[1:])
		if !r.finding() {
			return r.begin(replace, words)
		}
		last := &r.open.find[len(r.open.find)-1]
		*last = append(*last, words...)
	case line == "...":
		if !r.finding() {
			return errors.New("... must stand between two - lines")
		}
		r.open.find = append(r.open.find, nil)
	case line == "":
		r.open = nil
	case line[0] == '#':
		r.open = nil
		r.Comment = append(r.Comment, strings.TrimSpace(line[1:]))
	default:
		r.open = nil
		return r.readKeyword(strings.Fields(line))
	}
	return nil
}

// finding reports whether the line before was a part of some text to replace.
func (r *reader) finding() bool {
	return r.open != nil && r.open.action == replace && r.open.text == nil
}

func (r *reader) readKeyword(words []string) error {
	keyword := strings.ToLower(words[0])
	action, isAction := actions[keyword]
	switch {
	case keyword == "file" && len(words) == 2:
		return r.enter(scope{file: words[1]})
	case keyword == "in" && len(words) == 3:
		return r.enter(scope{file: words[1], declaration: words[2]})
	case isAction && (action != insertAtEnd || len(words) == 1):
		return r.begin(action, words[1:])
	case r.header != nil:
		return r.header(words)
	}
	return fmt.Errorf("want file PATH, in PATH NAME, above, below, append, unless, or a line that starts with #, - or +, not %q",
		strings.Join(words, " "))
}

func (r *reader) enter(s scope) error {
	if !fs.ValidPath(s.file) {
		return fmt.Errorf("%q is not a path inside the source tree", s.file)
	}
	r.scope = s
	return nil
}

func (r *reader) begin(a action, words []string) error {
	if r.scope.file == "" {
		return errors.New("a file line must come before the first edit, or an in line")
	}
	r.open = &edit{line: r.line, scope: r.scope, action: a, find: [][]string{words}}
	r.edits = append(r.edits, r.open)
	return nil
}
