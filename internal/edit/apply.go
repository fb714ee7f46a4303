package edit

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A Tree is source code under edit. Nothing is written to Root.
type Tree struct {
	Root fs.FS
	// Edited has the new text of each file that a patch has changed.
	Edited map[string]string
}

// Read returns the present text of a file.
func (t *Tree) Read(file string) (string, error) {
	if text, ok := t.Edited[file]; ok {
		return text, nil
	}
	data, err := fs.ReadFile(t.Root, file)
	return string(data), err
}

// Files lists the files that the patch names.
func (p Patch) Files() []string {
	var files []string
	for _, e := range p.edits {
		files = append(files, e.file)
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// Apply makes all of a patch's edits, or none.
func (t *Tree) Apply(p Patch) error {
	next := Tree{Root: t.Root, Edited: map[string]string{}}
	maps.Copy(next.Edited, t.Edited)
	for _, e := range p.edits {
		if e.action == unless {
			continue
		}
		source, err := next.Read(e.file)
		if err == nil {
			next.Edited[e.file], err = e.apply(source)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", p.name, e.line, err)
		}
	}
	*t = next
	return nil
}

// Has reports whether the tree needs the patch no more: it has the text of an
// unless line, or all that the patch adds and nothing that it only deletes.
func (t *Tree) Has(p Patch) bool {
	applied, adds := true, false
	for _, e := range p.edits {
		switch {
		case e.action == unless:
			if t.holds(e.scope, e.find) {
				return true
			}
		case e.text == nil:
			applied = applied && !t.holds(e.scope, e.find)
		default:
			within := e.scope
			if e.action == insertAtEnd {
				within.declaration = ""
			}
			adds = true
			applied = applied && t.holds(within, [][]string{strings.Fields(strings.Join(e.text, " "))})
		}
	}
	return applied && adds
}

func (t *Tree) holds(s scope, text [][]string) bool {
	source, err := t.Read(s.file)
	if err != nil {
		return false
	}
	found, _ := s.search(source, text) // What cannot be searched holds nothing.
	return len(found) > 0
}

// A span is the bytes of a source from start up to end.
type span struct{ start, end int }

func (e *edit) apply(source string) (string, error) {
	text := strings.Join(e.text, "\n")
	at, err := e.place(source)
	if err != nil {
		return "", err
	}
	switch e.action {
	case insertAbove:
		start := strings.LastIndexByte(source[:at.start], '\n') + 1
		return source[:start] + text + "\n" + source[start:], nil
	case insertBelow:
		rest, _, _ := strings.Cut(source[at.end:], "\n")
		end := at.end + len(rest)
		return source[:end] + "\n" + text + source[end:], nil
	case insertAtEnd:
		return source[:at.end] + "\n\n" + text + source[at.end:], nil
	default:
		return source[:at.start] + text + source[at.end:], nil
	}
}

// place finds the one span that the edit is about.
func (e *edit) place(source string) (span, error) {
	found, err := e.spans(source)
	what := "the declaration"
	if e.action != insertAtEnd {
		found, err = e.search(source, e.find)
		what = "the text"
	}
	if err != nil {
		return span{}, err
	}
	if len(found) != 1 {
		return span{}, fmt.Errorf("%s stands %d times in %s, not once", what, len(found), e.scope)
	}
	return found[0], nil
}

func (s scope) String() string {
	if s.declaration == "" {
		return s.file
	}
	return s.declaration + " of " + s.file
}

// search finds runs of words, with any spacing, and as little as possible
// between one run and the next.
func (s scope) search(source string, runs [][]string) ([]span, error) {
	var parts []string
	for _, words := range runs {
		parts = append(parts, strings.ReplaceAll(regexp.QuoteMeta(strings.Join(words, " ")), " ", `\s+`))
	}
	pattern, err := regexp.Compile(strings.Join(parts, `(?s:.*?)`))
	if err != nil {
		return nil, err
	}
	within, err := s.spans(source)
	var found []span
	for _, w := range within {
		for _, at := range pattern.FindAllStringIndex(source[w.start:w.end], -1) {
			found = append(found, span{w.start + at[0], w.start + at[1]})
		}
	}
	return found, err
}

// spans may be several, since methods of several types may have one name.
func (s scope) spans(source string) ([]span, error) {
	if s.declaration == "" {
		return []span{{0, len(source)}}, nil
	}
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, s.file, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	var found []span
	for _, decl := range file.Decls {
		if nameOf(decl) == s.declaration {
			found = append(found, span{files.Position(decl.Pos()).Offset, files.Position(decl.End()).Offset})
		}
	}
	return found, nil
}

func nameOf(decl ast.Decl) string {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		return decl.Name.Name
	case *ast.GenDecl:
		if decl.Tok == token.TYPE && len(decl.Specs) == 1 {
			return decl.Specs[0].(*ast.TypeSpec).Name.Name
		}
	}
	return ""
}
