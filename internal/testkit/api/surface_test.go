package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const source = `package spec

const Version = 1

type System interface{ Call(req Request) error }

type Request struct {
	Ops    map[string][]Op
	hidden Unused
}

type Op string

const Hello Op = "hello"

func (o Op) Is(others ...Op) bool { return false }

type Unused int

const Nothing Unused = 0

func Helper() {}
`

func surfaceOf(t *testing.T, manual string) ([]string, error) {
	t.Helper()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "spec.go", source, 0)
	require.NoError(t, err)
	p, err := new(types.Config).Check("example.test/spec", files, []*ast.File{file}, nil)
	require.NoError(t, err)
	s := newSurface([]*types.Package{p})
	err = s.addShown(p, manual, false)
	return s.facts(), err
}

func TestANameBringsTheTypesThatItNeedsAndNoOthers(t *testing.T) {
	facts, err := surfaceOf(t, "Write a `spec.System`. The file swarmspec.Helper is none of it.")
	require.NoError(t, err)
	assert.Equal(t, []string{
		`spec.Hello: const spec.Op = "hello"`,
		"spec.Op.Is: func([]spec.Op...) (bool)",
		"spec.Op: type string",
		"spec.Request.Ops: map[string][]spec.Op",
		"spec.Request: type struct",
		"spec.System: type interface { Call func(spec.Request) (error) }",
		"spec.Version: const untyped int = 1",
	}, facts)
}

func TestAPackageThatIsToBeReadIsHeldWhole(t *testing.T) {
	facts, err := surfaceOf(t, "See `go doc ./spec`.")
	require.NoError(t, err)
	assert.Subset(t, facts, []string{"spec.Helper: func()", "spec.Nothing: const spec.Unused = 0"})
}

func TestTheManualMayNotShowANameThatIsGone(t *testing.T) {
	_, err := surfaceOf(t, "Call spec.Gone.")
	assert.ErrorContains(t, err, "spec.Gone")
}
