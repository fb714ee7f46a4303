package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/internal/search/campaign"
	"github.com/swarmspec/swarmspec/internal/search/gate"
	"github.com/swarmspec/swarmspec/internal/search/known"
	"github.com/swarmspec/swarmspec/spec"
	"github.com/swarmspec/swarmspec/testdata/scenarios"
)

const mostWorkers = 1024

type checking struct {
	judging
	suite              bool
	areas, scenarios   []string
	writeKnown, stopAt string
	// listed is what the file of --write-known holds already.
	listed known.File
}

func checkCommand() *cobra.Command {
	var c checking
	cmd := &cobra.Command{
		Use:   "check [flags] [-- TARGET ARGS...]",
		Short: "Run the bundled scenarios, then random ones",
		Long: `Run the bundled scenarios, then random ones, and shrink whatever breaks a rule.

TARGET is a program that speaks the stdio protocol. Without one, the reference
implementation runs in this process.`,
		Example: "  swarmspec check\n  swarmspec check --duration 60s --area ports,addr -- ./my-swarm\n" +
			"  swarmspec check --strict --baseline ./before -- ./after",
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.Uint64Var(&c.Seed, "seed", 1, "draw the random runs from seed `N`")
	flags.IntVar(&c.Runs, "runs", search.DefaultRuns,
		fmt.Sprintf("make `N` random runs, by default %d with --baseline; 0 for the bundled scenarios alone", gate.DefaultRuns))
	flags.DurationVar(&c.Duration, "duration", 0, "make random runs for time `D`, such as 90s or 10m")
	flags.StringSliceVar(&c.areas, "area", nil, "aim the runs at a `LIST` of rule prefixes; every rule is still judged")
	flags.BoolVar(&c.suite, "suite", true, "run the bundled scenarios; --suite=false for random runs alone")
	flags.BoolVar(&c.Sweep, "sweep", false, "run every small case before the random runs, which takes minutes")
	flags.StringArrayVar(&c.scenarios, "scenarios", nil, "also run the scenario file at `PATH`, or all in that folder; may be repeated")
	flags.IntVar(&c.Clients, "clients", 0, "let `N` clients act at once in every random run (default: a few, in one run of ten)")
	c.addAcceptingFlags(cmd)
	flags.StringVar(&c.writeKnown, "write-known", "", "add entries that accept all that was found to the list in `FILE`")
	flags.StringVar(&c.stopAt, "stop-at", "", "stop at the first finding of `RULE`, of a rule prefix, or of \"any\" rule that fails")
	flags.Var(&c.Shard, "shard", "make the I'th of N shares of the runs")
	flags.IntVar(&c.Workers, "workers", 0, "run `N` instances of the target at once (default: one per core, and two of a TARGET)")
	c.addTargetFlags(cmd)
	c.addDockerFlags(cmd)
	c.addFlags(cmd)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("area", completeRules))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("stop-at", completeRules))
	return cmd
}

func (c *checking) run(cmd *cobra.Command, args []string) error {
	args, err := c.takeTarget(cmd, args)
	if err != nil {
		return err
	}
	switch {
	case len(args) == 0:
	case filepath.Ext(args[0]) == scenario.Extension:
		return fmt.Errorf("%s is a scenario: use `swarmspec run`", args[0])
	default:
		return fmt.Errorf("unexpected argument %q: put -- before a target, and = before true or false", args[0])
	}
	if err := errors.Join(c.checkNumbers(cmd), c.pickRules(), c.checkDockerFlags(cmd), c.takeBaseline(cmd), c.load(), c.prepare(cmd, c.scenarios)); err != nil {
		return err
	}
	ctx, stop := interruptible(cmd)
	defer stop()
	release, err := c.openEngine(ctx, cmd)
	if err != nil {
		return err
	}
	defer release()
	defer runtime.KeepAlive(ballast(c.Workers))
	bar := newProgress(c.Duration)
	c.Progress = bar.update
	r := c.check(ctx)
	bar.clear()

	var listed error
	if r.Runs > 0 {
		listed = writeFile(c.writeKnown, func(w io.Writer) error {
			_, err := io.WriteString(w, c.listed.With(search.Accept(slices.Concat(c.listed.List, c.Known), r)))
			return err
		})
	}
	return unlessLost(cmd, c.finish(cmd, r), listed)
}

func (c *checking) check(ctx context.Context) *report.Report {
	if c.Baseline != nil {
		return gate.Check(ctx, c.Options)
	}
	return campaign.Check(ctx, c.Options.Options)
}

// ballast is memory that is never touched. Runs make much garbage and keep
// little, so without it the collector would hardly rest; unlike a higher GOGC,
// it does not multiply a large heap.
func ballast(workers int) []byte { return make([]byte, min(workers, 8)*32<<20) }

func (c *checking) checkNumbers(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	switch {
	case c.Runs < 0 || c.Runs >= search.Unlimited:
		return fmt.Errorf("--runs must be from 0 to %d", search.Unlimited-1)
	case given("duration") && c.Duration <= 0:
		return errors.New("--duration must be positive")
	case given("clients") && (c.Clients < 1 || c.Clients > scenario.MaxClients):
		return fmt.Errorf("--clients must be from 1 to %d", scenario.MaxClients)
	case given("workers") && (c.Workers < 1 || c.Workers > mostWorkers):
		return fmt.Errorf("--workers must be from 1 to %d", mostWorkers)
	case c.Runs == 0 && !c.suite && !c.Sweep && len(c.scenarios) == 0:
		return errors.New("--runs 0 and --suite=false leave nothing to run")
	}
	switch {
	case given("runs"):
	case given("duration"):
		c.Runs = search.Unlimited
	case given("docker"):
		c.Runs = engineRuns
	case given("baseline"):
		c.Runs = gate.DefaultRuns
	}
	if !given("workers") {
		c.Workers = runtime.GOMAXPROCS(0)
		// A worker and its child process take turns, and a core idles at each turn.
		if cmd.ArgsLenAtDash() >= 0 {
			c.Workers = min(2*c.Workers, mostWorkers)
		}
	}
	return nil
}

func (c *checking) pickRules() error {
	for _, area := range c.areas {
		rules, err := rulesNamed(area)
		if err != nil {
			return fmt.Errorf("--area: %w", err)
		}
		for _, rule := range rules {
			if !slices.Contains(c.Areas, rule.ID.Area()) {
				c.Areas = append(c.Areas, rule.ID.Area())
			}
		}
	}
	if c.stopAt == "" {
		return nil
	}
	rules := slices.DeleteFunc(spec.Rules(), func(r spec.Rule) bool { return r.Level == spec.Should && !c.Strict })
	if !strings.EqualFold(c.stopAt, "any") {
		var err error
		if rules, err = rulesNamed(c.stopAt); err != nil {
			return fmt.Errorf("--stop-at: %w", err)
		}
	}
	c.StopAt = func(id spec.RuleID) bool {
		return slices.ContainsFunc(rules, func(r spec.Rule) bool { return r.ID == id })
	}
	return nil
}

func (c *checking) load() error {
	own, err := search.Load(c.scenarios...)
	if err != nil {
		return err
	}
	bundled := scenarios.All()
	if len(c.engine.Hosts) > 0 {
		byTurns(bundled)
	}
	all := slices.Concat(own, bundled)
	c.Suite, c.Partial = own, !c.suite && c.Runs == 0 && !c.Sweep
	c.Listing = c.writeKnown != ""
	if c.suite {
		c.Suite = all
	}
	if err := c.loadKnown(known.VocabularyOf(all)); err != nil || c.writeKnown == "" {
		return err
	}
	if err := checkOutputs([]string{c.junit, c.html, c.writeKnown}, nil); err != nil {
		return err
	}
	c.listed, err = known.Open(c.writeKnown)
	return err
}
