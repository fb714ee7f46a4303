package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// base names the build that has no change.
const base = "base"

// bench builds and gates the changes of one corpus.
type bench struct {
	corpus
	// work has the tools, keep the builds and their reports, and stock SwarmKit's source.
	work, keep, stock string
	seed              uint64
	busy              int
	// flags are passed on to swarmspec check.
	flags []string
}

func output(name string, args ...string) ([]byte, error) {
	cmd := exec.Command(name, args...)
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, &complaints)
	}
	return out, nil
}

func run(name string, args ...string) error {
	_, err := output(name, args...)
	return err
}

func (b *bench) tool(name string) string   { return filepath.Join(b.work, name) }
func (b *bench) binary(name string) string { return filepath.Join(b.keep, name) }

func (b *bench) prepare() error {
	const adapter, swarmKit = "adapters/swarmkit", "github.com/moby/swarmkit/v2"
	err := errors.Join(
		os.MkdirAll(b.keep, 0o777),
		run("go", "build", "-o", b.work, "./cmd/swarmspec"),
		run("go", "build", "-C", adapter, "-o", b.work, "./internal/edit", "./internal/mark"),
		run("go", "mod", "download", "-C", adapter, swarmKit))
	if err != nil {
		return err
	}
	stock, err := output("go", "list", "-C", adapter, "-m", "-f", "{{.Dir}}", swarmKit)
	if err != nil {
		return err
	}
	b.stock = strings.TrimSpace(string(stock))
	return b.build(base)
}

// build makes the adapter from a changed copy of SwarmKit, as adapters/swarmkit/gate does.
func (b *bench) build(name string) error {
	if _, err := os.Stat(b.binary(name)); err == nil {
		return nil
	}
	source := filepath.Join(b.work, "swarmkit")
	defer os.RemoveAll(source)
	if err := os.CopyFS(source, os.DirFS(b.stock)); err != nil {
		return err
	}
	flags := []string{"--swarmkit", source, "-o", b.binary(name)}
	var err error
	switch {
	case name == base:
	case b.corpus != mends:
		err = b.edit(source, filepath.Join(b.folder, name+".edit"))
	case b.mendsDocker(name):
		// The gate aims only at SwarmKit's lines, so this one goes without.
		flags = append(flags, "--mend", name)
	default:
		err = b.mend(source, name)
	}
	if err != nil {
		return err
	}
	return run("adapters/swarmkit/build", flags...)
}

func (b *bench) edit(source, file string) error {
	if err := run(b.tool("edit"), file, source); err != nil {
		return err
	}
	return run(b.tool("mark"), b.stock, source)
}

func (b *bench) mendsDocker(name string) bool {
	text, _ := os.ReadFile(filepath.Join(b.folder, name+".edit")) // A list of mends has no file.
	return bytes.Contains(text, []byte("\nin libnetwork/"))
}

// mend applies a mend, or several with commas between them.
func (b *bench) mend(source, names string) error {
	patch, err := output("adapters/swarmkit/mend", strings.Split(names, ",")...)
	if err != nil {
		return err
	}
	if err := os.WriteFile(b.tool("patch"), patch, 0o600); err != nil {
		return err
	}
	if err := run("git", "-C", source, "apply", b.tool("patch")); err != nil {
		return err
	}
	return run(b.tool("mark"), b.stock, source)
}
