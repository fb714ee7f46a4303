// Command edit applies a patch to a copy of SwarmKit:
//
//	edit NAME.edit DIR
//
// docs/edits.md has the format. ci/regressions is its user.
package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/swarmspec/swarmspec/internal/edit"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: edit NAME.edit DIR")
		os.Exit(2)
	}
	if err := applyAll(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func applyAll(name, dir string) error {
	text, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	patch, err := edit.Parse(name, string(text), nil)
	if err != nil {
		return err
	}
	tree := edit.Tree{Root: os.DirFS(dir)}
	if err := tree.Apply(patch); err != nil {
		return err
	}
	for file, text := range tree.Edited {
		if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}
