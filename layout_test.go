package swarmspec_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/swarmspec/swarmspec/"

// mayImport says, for each top folder, which others its non-test code may
// reach. The shared internal folder has no row: each of its packages is held
// to the row of whoever imports it.
var mayImport = map[string][]string{
	"spec":            {},
	"model":           {"spec"},
	"impl":            {"spec"},
	"linearizability": {"spec", "model"},
	"conformance":     {"spec", "model", "linearizability", "internal"},
	"simulate":        {"spec", "model", "linearizability", "internal", "impl"},
	"fuzz":            {"spec", "model", "linearizability", "internal", "impl", "conformance"},
	"cmd":             {"spec", "model", "linearizability", "internal", "impl", "conformance", "simulate"},
	"adapters":        {"spec", "internal"},
}

// imports maps each package, by its folder, to all that it imports.
type imports map[string][]string

func readImports(t *testing.T) imports {
	t.Helper()
	graph := imports{}
	require.NoError(t, filepath.WalkDir(".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.') {
			return fs.SkipDir
		}
		if filepath.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		dir := path.Dir(filepath.ToSlash(name))
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			graph[dir] = append(graph[dir], imported)
		}
		return nil
	}))
	return graph
}

func top(dir string) string {
	first, _, _ := strings.Cut(dir, "/")
	return first
}

// breaches lists the chains of imports that leave a row of mayImport.
func (g imports) breaches() []string {
	var found []string
	for _, root := range slices.Sorted(maps.Keys(g)) {
		allowed, ruled := mayImport[top(root)]
		if !ruled {
			continue
		}
		seen := map[string]bool{}
		var visit func(dir, chain string)
		visit = func(dir, chain string) {
			for _, imported := range g[dir] {
				next, ours := strings.CutPrefix(imported, module)
				if !ours || seen[next] || top(next) == top(root) || top(next) == "testdata" {
					continue
				}
				seen[next] = true
				if !slices.Contains(allowed, top(next)) {
					found = append(found, chain+" -> "+next)
				} else if top(next) == "internal" {
					visit(next, chain+" -> "+next)
				}
			}
		}
		visit(root, root)
	}
	return found
}

func TestEachFolderImportsOnlyWhatItMay(t *testing.T) {
	graph := readImports(t)
	require.Contains(t, graph, "spec")
	assert.Empty(t, graph.breaches())
}

func TestABreachThroughInternalIsSeen(t *testing.T) {
	graph := imports{
		"conformance":  {module + "internal/a"},
		"internal/a":   {module + "impl", module + "model"},
		"impl/store":   {module + "model", "slices"},
		"cmd/whatever": {module + "internal/a"},
	}
	assert.Equal(t, []string{"conformance -> internal/a -> impl", "impl/store -> model"}, graph.breaches())
}

// reach lists the packages of other modules that compiling a folder compiles.
func (g imports) reach(dir string, seen map[string]bool) (foreign []string) {
	for _, imported := range g[dir] {
		next, ours := strings.CutPrefix(imported, module)
		if !ours {
			foreign = append(foreign, imported)
		} else if !seen[next] {
			seen[next] = true
			foreign = append(foreign, g.reach(next, seen)...)
		}
	}
	return foreign
}

func TestOnlyDockersSideCompilesDockersModules(t *testing.T) {
	graph := readImports(t)
	compilesDocker := func(dir string) bool {
		return slices.ContainsFunc(graph.reach(dir, map[string]bool{}), func(imported string) bool {
			return strings.HasPrefix(imported, "github.com/moby/") || strings.HasPrefix(imported, "github.com/docker/")
		})
	}
	require.True(t, compilesDocker("internal/docker/translate"))
	for _, dir := range []string{"spec", "model", "impl", "linearizability", "conformance"} {
		assert.False(t, compilesDocker(dir), dir)
	}
}

func TestTheModelImportsNothingImpure(t *testing.T) {
	impure := []string{
		"os", "io", "net", "log", "sync", "context", "syscall", "runtime", "math/rand", "math/rand/v2", "crypto/rand",
	}
	for dir, imported := range readImports(t) {
		if top(dir) == "model" {
			for _, name := range imported {
				assert.NotContains(t, impure, name, "imported by %s", dir)
			}
		}
	}
}
