// Command mark makes a copy of SwarmKit count how often its changed lines run:
//
//	mark BASE HEAD
//
// It compares the two folders, and rewrites the changed Go files of HEAD with
// `go tool cover`. Each then hands the counters of its changed blocks to package
// changed. The script gate is its user.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: mark BASE HEAD")
		os.Exit(2)
	}
	if err := mark(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

const manifestFile = "manager/orchestrator/taskreaper/swarmspec_manifest.go"

const importChanged = `import _changed "github.com/swarmspec/swarmspec/adapters/swarmkit/changed"`

// replaced matches what is compiled into the adapter, and yet never runs, since the
// adapter stands in for raft, gRPC and TLS. Of package ca only auth.go runs.
var replaced = regexp.MustCompile(`^(manager/(state/raft|raftselector|encryption)|connectionbroker|remotes|ioutils|ca)/`)

func isSource(name string) bool {
	return path.Ext(name) == ".go" && !strings.HasSuffix(name, "_test.go") && !strings.HasPrefix(name, "vendor/") &&
		(!replaced.MatchString(name) || name == "ca/auth.go")
}

func mark(base, head string) error {
	names, err := changedFiles(base, head)
	if err != nil {
		return err
	}
	var inBuild, rest []string
	for i, name := range names {
		_, err := os.Stat(filepath.Join(head, name))
		// Whether a deleted file was compiled cannot be seen, so it is taken to have been.
		if name == "go.mod" || isSource(name) && err != nil {
			inBuild = append(inBuild, name)
			continue
		}
		rest = append(rest, name)
		if isSource(name) {
			if err := instrument(base, head, name, fmt.Sprint("_cover", i)); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	// Every build has this package, and no other of SwarmKit must be compiled again with it.
	manifest := fmt.Sprintf("package taskreaper\n\n%s\n\nfunc init() { _changed.Manifest(%#v, %#v) }\n",
		importChanged, inBuild, rest)
	return os.WriteFile(filepath.Join(head, manifestFile), []byte(manifest), 0o666)
}

// changedFiles lists those that differ, or that only one folder has.
func changedFiles(base, head string) (names []string, _ error) {
	for _, dir := range []string{base, head} {
		err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				names = append(names, name)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		before, errBefore := os.ReadFile(filepath.Join(base, name))
		after, errAfter := os.ReadFile(filepath.Join(head, name))
		return errBefore == nil && errAfter == nil && bytes.Equal(before, after)
	}), nil
}

// instrument rewrites one file of head, with its counters in a variable of that name.
func instrument(base, head, name, variable string) error {
	before, after := filepath.Join(base, name), filepath.Join(head, name)
	source, err := readSource(after)
	if err != nil {
		return nil //nolint:nilerr // If the file is part of the build, the compiler will say what is wrong.
	}
	edits, err := diff(before, after)
	if err != nil {
		return err
	}
	// The adapter has one thread, so the counters need not be atomic.
	covered, err := output(exec.Command("go", "tool", "cover", "-mode=count", "-var="+variable, after))
	if err != nil {
		return err
	}
	files := token.NewFileSet()
	clause, err := parser.ParseFile(files, "", covered, parser.PackageClauseOnly)
	if err != nil {
		return err
	}
	// The import goes on the line of the package clause, so that no line moves.
	end := files.PositionFor(clause.Name.End(), false).Offset
	var b bytes.Buffer
	fmt.Fprintf(&b, "%s; %s%s\nfunc init() {\n_changed.File(%q, []_changed.Block{\n",
		covered[:end], importChanged, covered[end:], name)
	blocks := source.blocks(covered)
	for _, s := range source.withEntries(source.stretches(edits, blocks), blocks) {
		fmt.Fprintf(&b, "{First: %d, Last: %d, Count: &%s.Count[%d], Near: %v},\n", s.first, s.last, variable, s.block, s.near)
	}
	b.WriteString("})\n}\n")
	return os.WriteFile(after, b.Bytes(), 0o666)
}

// output is a command's stdout. Its error has the command's stderr.
func output(cmd *exec.Cmd) ([]byte, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w: %s", cmd, err, exit.Stderr)
	}
	return out, err
}
