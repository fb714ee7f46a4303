package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/edit"
)

// switchVariable names the mend that a build with switches is to run without.
const switchVariable = "SWARMKIT_WITHOUT"

// addSwitches lets one build stand for all that lack one of its mends. Each function
// that a mend changes begins with a test of [switchVariable], which leads to the
// body that the function has with all mends but that one. What a mend adds beside
// functions, such as a field, stays and goes unused.
func (s *source) addSwitches(made []mend) error {
	branches := map[string]map[string]string{} // by file and function
	for _, left := range made {
		others, err := s.without(left, made)
		if err != nil {
			return err
		}
		for _, file := range left.patch.Files() {
			if branches[file] == nil {
				branches[file] = map[string]string{}
			}
			with, without := functionsIn(s.tree.Edited[file]), functionsIn(others.Edited[file])
			for name, f := range without {
				if f.body != with[name].body {
					branches[file][name] += f.branch(left.name)
				}
			}
		}
	}
	for file, byFunction := range branches {
		s.tree.Edited[file] = withBranches(s.tree.Edited[file], byFunction)
	}
	return nil
}

// without returns the files of one mend, as all the others leave them.
func (s *source) without(left mend, made []mend) (edit.Tree, error) {
	tree := edit.Tree{Root: s.tree.Root, Edited: map[string]string{}}
	files := left.patch.Files()
	for _, file := range files {
		text, err := tree.Read(file)
		if err != nil {
			return tree, err
		}
		tree.Edited[file] = text
	}
	for _, m := range made {
		shares := slices.ContainsFunc(m.patch.Files(), func(file string) bool { return slices.Contains(files, file) })
		if m.name == left.name || !shares {
			continue
		}
		if err := tree.Apply(m.patch); err != nil {
			return tree, err
		}
	}
	return tree, nil
}

type function struct {
	results, body string
	// start is the offset just inside its opening brace.
	start int
}

// functionsIn finds the functions of a file, by their text up to the body. A file
// that does not parse has none, and the compiler will say why.
func functionsIn(text string) map[string]function {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", text, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	offset := func(p token.Pos) int { return files.Position(p).Offset }
	functions := map[string]function{}
	for _, decl := range file.Decls {
		if d, ok := decl.(*ast.FuncDecl); ok && d.Body != nil {
			open := offset(d.Body.Pos())
			functions[text[offset(d.Pos()):open]] = function{
				results: text[offset(d.Type.Params.End()):open],
				body:    text[open:offset(d.End())],
				start:   open + 1,
			}
		}
	}
	return functions
}

// branch runs f's body as a closure, in which its labels and results are its own.
func (f function) branch(mend string) string {
	call := "func()" + f.results + f.body + "()"
	if f.results == " " {
		call += "\nreturn"
	} else {
		call = "return " + call
	}
	return fmt.Sprintf("\nif switches.Getenv(%q) == %q {\n%s\n}\n", switchVariable, mend, call)
}

func withBranches(text string, branches map[string]string) string {
	at := map[int]string{}
	for name, f := range functionsIn(text) {
		at[f.start] = branches[name]
	}
	for _, start := range slices.Backward(slices.Sorted(maps.Keys(at))) {
		text = text[:start] + at[start] + text[start:]
	}
	return strings.Replace(text, "\nimport ", "\nimport switches \"os\"\nimport ", 1)
}
