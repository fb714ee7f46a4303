package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/edit"
	"github.com/swarmspec/swarmspec/spec"
)

const extension = edit.Extension

// patch is a planted fault or a legal variant. docs/mutants.md has the format.
type patch struct {
	name, path string
	// rule is what a fault must break. A variant has none.
	rule spec.Rule
	// area is what the runs aim at, if not the rule's own.
	area spec.Area
	// race is set for a fault that only overlapping calls can show.
	race  bool
	edits edit.Patch
	// files has the new text of each file that it edits, once it is loaded.
	files map[string]string
}

// readPatches reads the named patches of a folder, or all of them.
func readPatches(root fs.FS, dir string, names []string) ([]patch, error) {
	paths, _ := fs.Glob(root, path.Join(dir, "*"+extension)) // The pattern is well-formed.
	if len(names) > 0 {
		paths = nil
		for _, name := range names {
			paths = append(paths, path.Join(dir, strings.TrimSuffix(path.Base(name), extension)+extension))
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s has no %s files", dir, extension)
	}
	var patches []patch
	var errs []error
	for _, name := range slices.Compact(paths) {
		text, err := fs.ReadFile(root, name)
		if err == nil {
			var p patch
			p, err = parse(name, string(text))
			patches = append(patches, p)
		}
		errs = append(errs, err)
	}
	return patches, errors.Join(errs...)
}

func parse(name, text string) (p patch, err error) {
	p.name, p.path = strings.TrimSuffix(path.Base(name), extension), name
	p.edits, err = edit.Parse(name, text, p.readHeader)
	for _, file := range p.edits.Files() {
		// An edit to the judge would prove nothing about it.
		if !strings.HasPrefix(file, "impl/") {
			return p, fmt.Errorf("%s: %q is not a file under impl/", name, file)
		}
	}
	return p, err
}

func (p *patch) readHeader(words []string) error {
	switch keyword := strings.ToLower(words[0]); {
	case keyword == "race" && len(words) == 1:
		p.race = true
	case keyword == "area" && len(words) == 2:
		p.area = spec.Area(strings.ToLower(words[1]))
		if !slices.Contains(spec.Areas(), p.area) {
			return fmt.Errorf("there is no area %q", words[1])
		}
	case keyword == "rule" && len(words) == 2 && p.rule.ID == "":
		var ok bool
		p.rule, ok = spec.LookupRule(spec.RuleID(strings.ToLower(words[1])))
		if !ok {
			return fmt.Errorf("there is no rule %q", words[1])
		}
	default:
		return fmt.Errorf("want one rule ID, area AREA, race, or a line of an edit, not %q", strings.Join(words, " "))
	}
	return nil
}

// apply returns the new text of each file that the patch edits.
func (p patch) apply(root fs.FS) (map[string]string, error) {
	tree := edit.Tree{Root: root}
	err := tree.Apply(p.edits)
	return tree.Edited, err
}
