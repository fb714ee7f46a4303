package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/swarmspec/swarmspec/internal/campaign"
	"github.com/swarmspec/swarmspec/internal/history"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/scenario"
)

// judging is what check, run and verify have in common.
type judging struct {
	campaign.Options
	json        bool
	junit, html string
}

func (j *judging) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&j.Strict, "strict", false, "fail on should rules too")
	flags.StringVar(&j.Out, "out", "swarmspec-out", "save the files of findings in `DIR`")
	flags.BoolVar(&j.json, "json", false, "print one JSON object in place of text")
	flags.StringVar(&j.junit, "junit", "", "write a JUnit XML report to `FILE`")
	flags.StringVar(&j.html, "html", "", "write a self-contained HTML report to `FILE`")
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
}

// checkPaths refuses now what could not be written after an hour's work, or
// should not be: a flag whose value was left out takes the next word for it.
func (j *judging) checkPaths(files ...string) error {
	taken := map[string]bool{}
	for _, file := range append(files, j.junit, j.html) {
		if file == "" {
			continue
		}
		switch info, err := os.Stat(file); {
		case err == nil && info.IsDir():
			return fmt.Errorf("%s is a folder: name a file to write", file)
		case strings.HasPrefix(file, "-"), filepath.Ext(file) == scenario.Extension, filepath.Ext(file) == history.Extension:
			return fmt.Errorf("%s looks like a flag, a scenario or a history: name a file to write", file)
		case taken[filepath.Clean(file)]:
			return fmt.Errorf("%s would be written twice", file)
		}
		taken[filepath.Clean(file)] = true
		if err := couldBeFolder(filepath.Dir(file)); err != nil {
			return err
		}
	}
	return couldBeFolder(filepath.Clean(j.Out))
}

func couldBeFolder(dir string) error {
	info, err := os.Stat(dir)
	switch {
	case err == nil && !info.IsDir():
		return fmt.Errorf("%s is not a folder", dir)
	case err != nil && filepath.Dir(dir) != dir:
		return couldBeFolder(filepath.Dir(dir))
	}
	return err
}

// finish writes the report in every form that was asked for, and returns the
// exit status as an error.
func (j *judging) finish(cmd *cobra.Command, r *report.Report, coverage bool) error {
	var err error
	if j.json {
		err = r.WriteJSON(cmd.OutOrStdout())
	} else {
		err = r.WriteText(cmd.OutOrStdout(), coverage)
	}
	if err := errors.Join(err, writeFile(j.junit, r.WriteJUnit), writeFile(j.html, r.WriteHTML)); err != nil {
		return err
	}
	return statusOf(r.Verdict)
}

func writeFile(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	var content bytes.Buffer
	if err := errors.Join(write(&content), os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	return os.WriteFile(path, content.Bytes(), 0o666)
}
