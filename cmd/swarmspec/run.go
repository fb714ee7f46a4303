package main

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/swarmspec/swarmspec/internal/protocol/history"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/internal/search/gate"
	"github.com/swarmspec/swarmspec/internal/search/known"
)

type running struct {
	judging
	transcript report.Transcript
	repeat     int
}

func runCommand() *cobra.Command {
	var r running
	cmd := &cobra.Command{
		Use:     "run [flags] FILE... [-- TARGET ARGS...]",
		Short:   "Run given scenarios, showing what each step did",
		Example: "  swarmspec run --commits mine.swarm -- ./my-swarm",
		RunE:    r.run,
	}
	cmd.Flags().BoolVar(&r.transcript.Commits, "commits", false, "show every commit")
	cmd.Flags().BoolVar(&r.transcript.Streams, "streams", false, "show what each node is sent")
	cmd.Flags().BoolVar(&r.transcript.Logs, "logs", false, "show the target's own log lines, among the commits")
	cmd.Flags().IntVar(&r.repeat, "repeat", 1, "run each scenario `N` times, each with another schedule, and count how often each rule breaks")
	r.addAcceptingFlags(cmd)
	r.addTargetFlags(cmd)
	r.addDockerFlags(cmd)
	r.addFlags(cmd)
	return cmd
}

func (r *running) run(cmd *cobra.Command, args []string) error {
	files, err := r.takeTarget(cmd, args)
	switch {
	case err != nil:
		return err
	case len(files) == 0:
		return errors.New("name at least one scenario file; see `swarmspec run --help`")
	case r.repeat < 1:
		return errors.New("--repeat must be at least 1")
	}
	errs := []error{r.checkDockerFlags(cmd), r.takeBaseline(cmd), r.loadKnown(known.VocabularyOf(nil)), r.prepare(cmd, files)}
	for _, file := range files {
		loaded, err := search.Load(file)
		r.Suite, errs = append(r.Suite, loaded...), append(errs, explainMixUp(file, err))
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	ctx, stop := interruptible(cmd)
	defer stop()
	release, err := r.openEngine(ctx, cmd)
	if err != nil {
		return err
	}
	defer release()
	var show search.Show
	if !r.json {
		show = func(s scenario.Scenario) func(run.Progress) { return r.transcript.Follow(cmd.OutOrStdout(), s) }
	}
	if r.Baseline != nil {
		return r.finish(cmd, gate.Replay(ctx, r.Options, r.repeat, show))
	}
	return r.finish(cmd, search.Replay(ctx, r.Options.Options, r.repeat, show))
}

// explainMixUp adds to the error of a file that is no scenario what it may be instead.
func explainMixUp(path string, err error) error {
	if err == nil || filepath.Ext(path) == scenario.Extension {
		return err
	}
	if filepath.Ext(path) == history.Extension {
		return fmt.Errorf("%w\nfor a history, use `swarmspec verify`", err)
	}
	if _, missing := exec.LookPath(path); missing == nil {
		return fmt.Errorf("%w\nif %s is the target, put -- before it", err, path)
	}
	return err
}
