// Command mend applies mends to the source of SwarmKit and of Docker's allocator,
// and writes to neither. The scripts build and mend are its users, and
// docs/mends.md describes them.
package main

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/rogpeppe/go-internal/diff"
)

func main() {
	mends := flag.String("mends", "mends", "the `folder` of mends")
	swarmkit := flag.String("swarmkit", "", "SwarmKit's `folder`; without it, its mends are left out")
	docker := flag.String("docker", "", "Docker's `folder`; without it, its mends are left out")
	out := flag.String("write", "", "write the mended files under `folder`/swarmkit and /docker, and print how many mends they have")
	switches := flag.Bool("switches", false, "let $"+switchVariable+" switch one mend off")
	flag.Parse()

	sources := map[project]*source{}
	if *swarmkit != "" {
		sources[swarmkitProject] = newSource(os.DirFS(*swarmkit))
	}
	if *docker != "" {
		sources[dockerProject] = newSource(os.DirFS(*docker))
	}
	if err := run(*mends, flag.Args(), sources, *out, *switches); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

func run(dir string, names []string, sources map[project]*source, out string, switches bool) error {
	chosen, err := choose(os.DirFS(dir), names)
	if err != nil {
		return err
	}
	made, err := applyAll(chosen, sources, os.Stderr)
	if err != nil {
		return err
	}
	if switches {
		for p, s := range sources {
			own := slices.DeleteFunc(slices.Clone(made), func(m mend) bool { return m.project != p })
			if err := s.addSwitches(own); err != nil {
				return err
			}
		}
	}
	if out == "" {
		return printPatch(os.Stdout, made, sources)
	}
	fmt.Println(len(made))
	return writeFiles(out, sources)
}

// printPatch puts the messages before the diff, where git apply passes over them.
func printPatch(w io.Writer, made []mend, sources map[project]*source) error {
	for _, m := range made {
		for _, line := range m.patch.Comment {
			fmt.Fprintln(w, line)
		}
		for _, test := range m.pinnedBy {
			fmt.Fprintln(w, test, "expects the old behaviour, and has to change.")
		}
		fmt.Fprintln(w)
	}
	for _, s := range sources {
		files, err := s.mended()
		if err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(files)) {
			changes := diff.Diff(path.Join("a", name), files[name].old, path.Join("b", name), files[name].new)
			if _, err := w.Write(changes); err != nil {
				return err
			}
		}
	}
	return nil
}

func writeFiles(out string, sources map[project]*source) error {
	for p, s := range sources {
		files, err := s.mended()
		if err != nil {
			return err
		}
		for name, file := range files {
			name = filepath.Join(out, string(p), name)
			if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
				return err
			}
			if err := os.WriteFile(name, file.new, 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}
