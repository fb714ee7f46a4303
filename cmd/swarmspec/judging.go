package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"al.essio.dev/pkg/shellescape"
	"github.com/mattn/go-shellwords"
	"github.com/spf13/cobra"

	"github.com/swarmspec/swarmspec/internal/docker/engine"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/internal/search/gate"
	"github.com/swarmspec/swarmspec/internal/search/known"
	"github.com/swarmspec/swarmspec/spec"
)

// judging is what check, run and verify have in common.
type judging struct {
	gate.Options
	json, table     bool
	junit, html     string
	baseline, known string
	engine          engine.Options
	// commands has the words of the target and the baseline, which may be files.
	commands []string
}

func (j *judging) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&j.Strict, "strict", false, "fail on should rules too")
	flags.StringVar(&j.Out, "out", "swarmspec-out", "save the files of findings in `DIR`")
	flags.BoolVar(&j.table, "rules", false, "also print how often each rule was exercised, excused and violated")
	flags.BoolVar(&j.json, "json", false, "print one JSON object in place of text")
	flags.StringVar(&j.junit, "junit", "", "write a JUnit XML report to `FILE`")
	flags.StringVar(&j.html, "html", "", "write a self-contained HTML report to `FILE`")
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
}

// addAcceptingFlags adds the ways to accept old faults.
func (j *judging) addAcceptingFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&j.baseline, "baseline", "", "report only what the target does wrong and the target `'CMD ARGS'` does not")
	cmd.Flags().StringArrayVar(&j.Accept, "accept", nil, "with --baseline, accept the finding with this `NAME`; may be repeated")
	cmd.Flags().StringVar(&j.known, "known", "", "accept the failures listed in `FILE`")
}

// takeBaseline comes after takeTarget, whose replay command it extends.
func (j *judging) takeBaseline(cmd *cobra.Command) error {
	if err := j.checkAccepted(cmd); err != nil || !cmd.Flags().Changed("baseline") {
		return err
	}
	parser := shellwords.NewParser()
	argv, err := parser.Parse(j.baseline)
	switch {
	case err != nil:
		return fmt.Errorf("--baseline %q: a quote or bracket is not closed", j.baseline)
	case parser.Position >= 0:
		return fmt.Errorf("--baseline %q: no shell runs it, so quote ; & | < and >, or use sh -c", j.baseline)
	case len(argv) == 0 || strings.HasPrefix(argv[0], "-"):
		// Likely an unset variable.
		return errors.New("--baseline needs a command, such as --baseline './old-build'")
	case cmd.ArgsLenAtDash() < 0:
		// The reference implementation would pass against any baseline.
		return errors.New("--baseline needs a target to compare it with: add -- TARGET")
	}
	j.Baseline, j.commands = search.Command(argv), append(j.commands, argv...)
	replay := j.Replay
	j.Replay = func(path string, times int) string {
		return strings.Replace(replay(path, times), " run ", " run --baseline "+shellescape.Quote(j.baseline)+" ", 1)
	}
	return nil
}

func (j *judging) checkAccepted(cmd *cobra.Command) error {
	for i, name := range j.Accept {
		j.Accept[i] = strings.ToLower(strings.TrimSpace(name))
		rule, _, _ := strings.Cut(j.Accept[i], "/")
		if _, ok := spec.LookupRule(spec.RuleID(rule)); !ok {
			return fmt.Errorf("--accept %.80q: want a finding's name as the report gives it, which begins with a rule", name)
		}
		if !cmd.Flags().Changed("baseline") {
			return errors.New("--accept needs --baseline; without one, use --known")
		}
	}
	return nil
}

func (j *judging) loadKnown(words known.Vocabulary) error {
	if j.known == "" {
		return nil
	}
	data, err := os.ReadFile(j.known)
	if err != nil {
		return err
	}
	j.Known, err = known.Parse(j.known, data, words)
	return err
}

// prepare checks, before any work, that its results will not be lost.
func (j *judging) prepare(cmd *cobra.Command, inputs []string) error {
	// When the reader of stdout leaves, as head does, the files are still to be written.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	reports := []string{j.junit, j.html}
	if err := checkOutputs(reports, slices.Concat([]string{j.known}, j.commands, inputs)); err != nil {
		return err
	}
	if j.Out != "" && slices.ContainsFunc(reports, func(file string) bool { return file != "" && within(j.Out, file) }) {
		return fmt.Errorf("--out %s needs a folder where a report would be", j.Out)
	}
	// By default, a folder that cannot be written to is no reason not to check.
	if _, err := os.Stat(j.Out); j.Out == "" || err != nil && !cmd.Flags().Changed("out") {
		return nil
	}
	return checkFolder(filepath.Clean(j.Out))
}

// finish writes the report in every form that was asked for, and returns the
// exit status as an error.
func (j *judging) finish(cmd *cobra.Command, r *report.Report) error {
	saved := errors.Join(writeFile(j.junit, r.WriteJUnit), writeFile(j.html, r.WriteHTML))
	var printed error
	if j.json {
		printed = r.WriteJSON(cmd.OutOrStdout())
	} else {
		printed = r.WriteText(cmd.OutOrStdout(), j.table)
	}
	if errors.Is(printed, syscall.EPIPE) {
		printed = nil
	}
	return unlessLost(cmd, statusOf(r.Verdict), errors.Join(saved, printed))
}

// unlessLost is a verdict's status, or the error of a report that could not be
// written. A violation stays one, since that is what CI must act on.
func unlessLost(cmd *cobra.Command, verdict, lost error) error {
	switch {
	case lost == nil:
	case errors.Is(verdict, violation):
		complain(cmd, lost)
	default:
		return lost
	}
	return verdict
}
