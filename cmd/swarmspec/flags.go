package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/campaign"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/stdio"
	"github.com/swarmspec/swarmspec/spec"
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

func (j *judging) addTargetFlags(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&j.Timeout, "timeout", stdio.DefaultTimeout, "real time after which a call has hung")
}

// aim sets the target to the command after "--", and returns the arguments
// before it.
func (j *judging) aim(cmd *cobra.Command, args []string) ([]string, error) {
	var command []string
	j.Target = campaign.Trusted(func() spec.System { return impl.New() })
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		if args, command = args[:dash], args[dash:]; len(command) == 0 {
			// Likely an unset variable. Testing the reference instead would pass.
			return nil, errors.New("no target follows --")
		}
		j.Target = campaign.Command(command)
	}
	if j.Timeout <= 0 {
		return nil, errors.New("--timeout must be positive")
	}
	j.Replay = func(path string, times int) string {
		words := []string{"swarmspec", "run"}
		if j.Strict {
			words = append(words, "--strict")
		}
		if j.Timeout != stdio.DefaultTimeout {
			words = append(words, "--timeout", j.Timeout.String())
		}
		if times > 1 {
			words = append(words, "--repeat", fmt.Sprint(times))
		}
		if words = append(words, path); command != nil {
			words = append(append(words, "--"), command...)
		}
		return shellLine(words)
	}
	return args, nil
}

var shellSafe = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func shellLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !shellSafe.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// checkPaths refuses now what could not be written after an hour's work.
func (j *judging) checkPaths(files ...string) error {
	for _, file := range append(files, j.junit, j.html) {
		if info, err := os.Stat(file); err == nil && info.IsDir() {
			return fmt.Errorf("%s is a folder: name a file to write", file)
		}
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
