package main

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
)

// source is a parsed Go file.
type source struct {
	file *token.File
	tree *ast.File
	// code has the tokens of each line, less those that only close something.
	code map[int][]token.Pos
}

func readSource(path string) (*source, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	files := token.NewFileSet()
	tree, err := parser.ParseFile(files, path, text, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	s := &source{file: files.File(tree.Package), tree: tree, code: map[int][]token.Pos{}}
	var scan scanner.Scanner
	scan.Init(s.file, text, nil, 0)
	for pos, tok, _ := scan.Scan(); tok != token.EOF; pos, tok, _ = scan.Scan() {
		if !slices.Contains([]token.Token{token.RBRACE, token.RPAREN, token.SEMICOLON, token.COMMA}, tok) {
			s.code[s.line(pos)] = append(s.code[s.line(pos)], pos)
		}
	}
	return s, nil
}

func (s *source) line(pos token.Pos) int { return s.file.PositionFor(pos, false).Line }

// hasCode reports whether any of some lines is more than blanks and comments.
func (s *source) hasCode(first, count int) bool {
	for line := first; line < first+count; line++ {
		if len(s.code[line]) > 0 {
			return true
		}
	}
	return false
}

// edit is one hunk of a diff: the lines that it adds, and whether it removes code.
// One that adds none comes before the line first.
type edit struct {
	first, count int
	removesCode  bool
}

var hunk = regexp.MustCompile(`(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@`)

func diff(before, after string) (edits []edit, _ error) {
	old, err := readSource(before)
	if err != nil {
		old, before = &source{}, os.DevNull
	}
	cmd := exec.Command("git", "diff", "--no-index", "--no-color", "--no-ext-diff", "--no-textconv", "--text",
		"--unified=0", "--inter-hunk-context=0", "--ignore-space-change", before, after)
	out, err := output(cmd)
	// Status 1 says that the files differ.
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		return nil, err
	}
	for _, m := range hunk.FindAllStringSubmatch(string(out), -1) {
		e := edit{first: number(m[3]), count: number(m[4]), removesCode: old.hasCode(number(m[1]), number(m[2]))}
		if e.count == 0 {
			e.first++
		}
		edits = append(edits, e)
	}
	return edits, nil
}

// number reads what a pattern has matched. A diff leaves out a count of one.
func number(text string) int {
	n, _ := strconv.ParseInt(cmp.Or(text, "1"), 0, 64)
	return int(n)
}

// span is the part of a file that one coverage counter stands for.
type span struct{ from, to token.Pos }

// blockRow is a row of the table that `go tool cover` appends: two lines, and then
// both columns in one number.
var blockRow = regexp.MustCompile(`(?m)^\t\t(\d+), (\d+), (0x[0-9a-f]+), // \[\d+\]$`)

func (s *source) blocks(covered []byte) (spans []span) {
	at := func(line, column int) token.Pos {
		return s.file.LineStart(min(line, s.file.LineCount())) + token.Pos(column-1)
	}
	for _, m := range blockRow.FindAllStringSubmatch(string(covered), -1) {
		columns := number(m[3])
		spans = append(spans, span{at(number(m[1]), columns&0xffff), at(number(m[2]), columns>>16)})
	}
	return spans
}

// stretch is some lines of one block, which are changed or only near a change.
type stretch struct {
	first, last, block int
	near               bool
}

// stretches finds the blocks that the edits touch. A changed condition touches the
// block that tests it, and also the one that it leads to, which begins on its line.
func (s *source) stretches(edits []edit, blocks []span) (all []stretch) {
	note := func(line, block int) {
		i := slices.IndexFunc(all, func(st stretch) bool { return st.block == block && st.first <= line && line <= st.last+1 })
		switch {
		case block < 0:
		case i < 0:
			all = append(all, stretch{first: line, last: line, block: block})
		default:
			all[i].last = max(all[i].last, line)
		}
	}
	for _, e := range edits {
		if e.removesCode && !s.hasCode(e.first, e.count) {
			if pos := s.neighbour(e.first); pos.IsValid() {
				note(s.line(pos), s.blockOf(pos, blocks))
			}
		}
		for line := e.first; line < e.first+e.count; line++ {
			for _, pos := range s.code[line] {
				note(line, s.blockOf(pos, blocks))
			}
			for i, b := range blocks {
				if len(s.code[line]) > 0 && s.line(b.from) == line {
					note(line, i)
				}
			}
		}
	}
	return all
}

// withEntries adds the first block of each function that has a changed one.
func (s *source) withEntries(changed []stretch, blocks []span) []stretch {
	all := slices.Clone(changed)
	for _, st := range changed {
		for _, n := range s.around(blocks[st.block].from) {
			function, ok := n.(*ast.FuncDecl)
			if !ok {
				continue
			}
			entry, line := s.blockOf(function.Body.Lbrace, blocks), s.line(function.Body.Lbrace)
			if entry >= 0 && !slices.ContainsFunc(all, func(other stretch) bool { return other.block == entry }) {
				all = append(all, stretch{first: line, last: line, block: entry, near: true})
			}
		}
	}
	return all
}

// around lists the nodes that contain a position, the innermost first.
func (s *source) around(pos token.Pos) (nodes []ast.Node) {
	ast.Inspect(s.tree, func(n ast.Node) bool {
		contains := n != nil && n.Pos() <= pos && pos < n.End()
		if contains {
			nodes = append(nodes, n)
		}
		return contains
	})
	slices.Reverse(nodes)
	return nodes
}

// blockOf is the block that has a position, or -1. Some are in none, such as the
// values of a case, and go with the statement around them.
func (s *source) blockOf(pos token.Pos, blocks []span) int {
	has := func(pos token.Pos) int {
		return slices.IndexFunc(blocks, func(b span) bool { return b.from <= pos && pos < max(b.to, b.from+1) })
	}
	if i := has(pos); i >= 0 {
		return i
	}
	for _, n := range s.around(pos) {
		if i := has(n.Pos()); i >= 0 {
			return i
		}
	}
	return -1
}

// neighbour stands for statements that were removed before a line: the next one of
// their list, or else the last, or else the start of the list.
func (s *source) neighbour(line int) token.Pos {
	if line > s.file.LineCount() {
		return token.NoPos
	}
	point := s.file.LineStart(line)
	for _, n := range s.around(point) {
		body, ok := n.(*ast.BlockStmt)
		if !ok {
			continue
		}
		start, list := body.Lbrace, body.List
		for _, stmt := range body.List {
			switch clause := stmt.(type) {
			case *ast.CaseClause:
				if clause.Pos() < point {
					start, list = clause.Colon+1, clause.Body
				}
			case *ast.CommClause:
				if clause.Pos() < point {
					start, list = clause.Colon+1, clause.Body
				}
			}
		}
		for _, stmt := range list {
			if start = stmt.Pos(); stmt.End() > point {
				break
			}
		}
		return start
	}
	return token.NoPos
}
