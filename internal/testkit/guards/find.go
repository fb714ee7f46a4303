package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
)

// guard is a condition, or one alternative of it, under which a rule answers
// None or excuses a case.
type guard struct {
	// place is the file and line, and text the condition.
	place, text string
	// from and to are its offsets in the file.
	from, to int
}

func findGuards(name string, source []byte) ([]guard, error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, name, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	var guards []guard
	add := func(conditions []ast.Expr, body []ast.Stmt) {
		if !mentions(body, "Excused") && !mentions(body, "None") {
			return
		}
		for _, e := range alternatives(conditions...) {
			from, to := files.Position(e.Pos()), files.Position(e.End())
			text := strings.Join(strings.Fields(string(source[from.Offset:to.Offset])), " ")
			guards = append(guards, guard{fmt.Sprintf("%s:%d", name, from.Line), text, from.Offset, to.Offset})
		}
	}
	for node := range ast.Preorder(file) {
		switch s := node.(type) {
		case *ast.IfStmt:
			add([]ast.Expr{s.Cond}, s.Body.List)
		case *ast.SwitchStmt:
			for _, statement := range s.Body.List {
				if c, ok := statement.(*ast.CaseClause); ok && s.Tag == nil {
					add(c.List, c.Body)
				}
			}
		}
	}
	slices.SortFunc(guards, func(a, b guard) int { return a.from - b.from })
	return guards, nil
}

// mentions says whether a block returns or assigns something with this name in it.
// Nested blocks have guards of their own.
func mentions(block []ast.Stmt, name string) (found bool) {
	for _, statement := range block {
		switch statement.(type) {
		case *ast.ReturnStmt, *ast.AssignStmt:
			ast.Inspect(statement, func(node ast.Node) bool {
				id, isName := node.(*ast.Ident)
				_, isFunction := node.(*ast.FuncLit)
				found = found || isName && id.Name == name
				return !isFunction
			})
		}
	}
	return found
}

func alternatives(conditions ...ast.Expr) (all []ast.Expr) {
	for _, e := range conditions {
		if either, ok := ast.Unparen(e).(*ast.BinaryExpr); ok && either.Op == token.LOR {
			all = append(all, alternatives(either.X, either.Y)...)
		} else {
			all = append(all, e)
		}
	}
	return all
}

// instrument makes each guard ask GuardIsOn once it holds. They are numbered from first.
func instrument(source string, guards []guard, first int) string {
	for i, g := range slices.Backward(guards) {
		source = fmt.Sprintf("%s(%s) && GuardIsOn(%d)%s", source[:g.from], source[g.from:g.to], first+i, source[g.to:])
	}
	return source
}
