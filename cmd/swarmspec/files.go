package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"github.com/swarmspec/swarmspec/internal/protocol/history"
	"github.com/swarmspec/swarmspec/internal/scenario"
)

// checkOutputs refuses now what could not be written after an hour's work, or
// should not be: an input, or the word after a flag whose value was left out.
func checkOutputs(outputs, inputs []string) error {
	for i, file := range outputs {
		same := func(other string) bool { return sameFile(file, other) }
		switch {
		case file == "":
			continue
		case strings.HasPrefix(file, "-"), filepath.Ext(file) == scenario.Extension, filepath.Ext(file) == history.Extension:
			return fmt.Errorf("%s looks like a flag, a scenario or a history: name a file to write", file)
		case slices.ContainsFunc(outputs[:i], same):
			return fmt.Errorf("%s would be written twice", file)
		case slices.ContainsFunc(inputs, same):
			return fmt.Errorf("%s is an input, and would be overwritten", file)
		}
		if err := checkWritable(file); err != nil {
			return err
		}
		if slices.ContainsFunc(outputs, func(other string) bool { return other != "" && within(filepath.Dir(other), file) }) {
			return fmt.Errorf("%s cannot be both a file and a folder", file)
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	// A file that is yet to be made.
	return filepath.Base(a) == filepath.Base(b) && (filepath.Dir(a) == filepath.Dir(b) || sameFile(filepath.Dir(a), filepath.Dir(b)))
}

// within reports whether a path is another, or lies under it.
func within(path, other string) bool {
	// Abs fails only with no working directory, where nothing can be written anyway.
	path, _ = filepath.Abs(path)
	other, _ = filepath.Abs(other)
	rel, err := filepath.Rel(other, path)
	return err == nil && filepath.IsLocal(rel)
}

func checkWritable(file string) error {
	switch info, err := os.Stat(file); {
	case os.IsPathSeparator(file[len(file)-1]), err == nil && info.IsDir():
		return fmt.Errorf("%s is a folder: name a file to write", file)
	case errors.Is(err, fs.ErrNotExist):
		return checkFolder(filepath.Dir(file))
	case err != nil:
		return errors.Join(checkFolder(filepath.Dir(file)), err)
	case !info.Mode().IsRegular():
		return nil
	}
	f, err := os.OpenFile(file, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Close(), checkFolder(filepath.Dir(resolved(file))))
}

// checkFolder makes sure that files can be made in a folder, or that it can be
// made itself.
func checkFolder(dir string) error {
	info, err := os.Stat(dir)
	switch {
	case err != nil && filepath.Dir(dir) != dir:
		return checkFolder(filepath.Dir(dir))
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is not a folder", dir)
	}
	probe, err := os.CreateTemp(dir, ".swarmspec-*")
	if err != nil {
		return fmt.Errorf("no file can be written in %s: %w", dir, errors.Unwrap(err))
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// resolved follows symbolic links, so that a file is replaced and not its link.
func resolved(path string) string {
	if file, err := filepath.EvalSymlinks(path); err == nil {
		return file
	}
	return path
}

// writeFile writes a whole file, or leaves what was there.
func writeFile(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var content bytes.Buffer
	if err := errors.Join(write(&content), os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		// A pipe or a device cannot be replaced.
		return os.WriteFile(path, content.Bytes(), 0o666)
	}
	if err := maybe.WriteFile(resolved(path), content.Bytes(), 0o666); err != nil {
		return fmt.Errorf("%s was not written: %w", path, err)
	}
	return nil
}
