package main

import (
	"errors"
	"fmt"
	"go/format"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/edit"
)

// A project is a repository that mends are for.
type project string

const (
	swarmkitProject project = "swarmkit"
	dockerProject   project = "docker"
)

// dockerPaths begins the path of each file of Docker's that a mend edits.
const dockerPaths = "libnetwork/"

type mend struct {
	name    string
	project project
	patch   edit.Patch
	// needs names the mends without which this one would do harm.
	needs []string
	// pinnedBy names upstream's tests that expect the fault.
	pinnedBy []string
}

func readMends(dir fs.FS) (map[string]mend, error) {
	files, _ := fs.Glob(dir, "*"+edit.Extension) // The pattern is well-formed.
	mends := map[string]mend{}
	for _, file := range files {
		text, err := fs.ReadFile(dir, file)
		if err != nil {
			return nil, err
		}
		m := mend{name: strings.TrimSuffix(file, edit.Extension), project: swarmkitProject}
		m.patch, err = edit.Parse(file, string(text), m.readHeader)
		if err != nil {
			return nil, err
		}
		if strings.HasPrefix(m.patch.Files()[0], dockerPaths) {
			m.project = dockerProject
		}
		mends[m.name] = m
	}
	return mends, nil
}

func (m *mend) readHeader(words []string) error {
	switch keyword := strings.ToLower(words[0]); {
	case keyword == "needs" && len(words) == 2:
		m.needs = append(m.needs, words[1])
	case keyword == "pinned-by" && len(words) == 2:
		m.pinnedBy = append(m.pinnedBy, words[1])
	default:
		return fmt.Errorf("want needs NAME, pinned-by TEST, or a line of an edit, not %q", strings.Join(words, " "))
	}
	return nil
}

// choose reads lists of names, in which all stands for every mend and -NAME leaves
// one out. It adds what the chosen mends need, unless that is left out.
func choose(dir fs.FS, lists []string) ([]mend, error) {
	mends, err := readMends(dir)
	if err != nil {
		return nil, err
	}
	names := strings.Fields(strings.ReplaceAll(strings.Join(lists, " "), ",", " "))
	chosen := map[string]mend{}
	var leftOut []string
	for len(names) > 0 {
		name, leave := strings.CutPrefix(names[0], "-")
		names = names[1:]
		m, known := mends[name]
		_, repeated := chosen[name]
		switch {
		case name == "all" && !leave:
			maps.Copy(chosen, mends)
		case !known:
			return nil, fmt.Errorf("there is no mend %q: docs/findings.md lists them", name)
		case leave:
			leftOut = append(leftOut, name)
		case !repeated:
			chosen[name] = m
			names = append(names, m.needs...)
		}
	}
	for _, name := range leftOut {
		delete(chosen, name)
	}
	if len(chosen) == 0 {
		return nil, errors.New("no mend is chosen: give names, or all")
	}
	return slices.SortedFunc(maps.Values(chosen), func(a, b mend) int { return strings.Compare(a.name, b.name) }), nil
}

// A source is a project's files.
type source struct {
	tree edit.Tree
	// folder is where in the repository the paths of its mends start.
	folder string
}

func newSource(root fs.FS) *source {
	// Docker 29 moved its libnetwork.
	const moved = "daemon"
	if _, err := fs.Stat(root, path.Join(moved, dockerPaths)); err == nil {
		root, _ = fs.Sub(root, moved) // The path is valid.
		return &source{tree: edit.Tree{Root: root}, folder: moved}
	}
	return &source{tree: edit.Tree{Root: root}}
}

// applyAll returns the mends that it made, and tells notes of those that it
// skipped. Its error names every mend that does not apply.
func applyAll(mends []mend, sources map[project]*source, notes io.Writer) (made []mend, err error) {
	var stale []error
	for _, m := range mends {
		s := sources[m.project]
		if s == nil {
			fmt.Fprintf(notes, "%s is left out: it is for the source of %s\n", m.name, m.project)
			continue
		}
		unmended := edit.Tree{Root: s.tree.Root}
		if unmended.Has(m.patch) {
			fmt.Fprintf(notes, "%s is skipped: this source has it already\n", m.name)
			continue
		}
		if err := s.tree.Apply(m.patch); err != nil {
			stale = append(stale, fmt.Errorf("%s no longer applies (all,-%[1]s leaves it out): %w", m.name, err))
		}
		made = append(made, m)
	}
	return made, errors.Join(stale...)
}

type versions struct{ old, new []byte }

// mended returns the files that have changed, by their path in the repository.
func (s *source) mended() (map[string]versions, error) {
	files := map[string]versions{}
	for name, text := range s.tree.Edited {
		old, err := fs.ReadFile(s.tree.Root, name)
		if err != nil {
			return nil, err
		}
		formatted, err := format.Source([]byte(text))
		if err != nil {
			return nil, fmt.Errorf("the mends leave %s malformed: %w", name, err)
		}
		files[path.Join(s.folder, name)] = versions{old, formatted}
	}
	return files, nil
}
