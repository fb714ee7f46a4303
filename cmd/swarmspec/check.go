package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/swarmspec/swarmspec/internal/campaign"
	"github.com/swarmspec/swarmspec/internal/known"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
	"github.com/swarmspec/swarmspec/testdata/scenarios"
)

const mostWorkers = 1024

type checking struct {
	judging
	suite                     bool
	areas                     []string
	known, writeKnown, stopAt string
}

func checkCommand() *cobra.Command {
	var c checking
	cmd := &cobra.Command{
		Use:   "check [flags] [-- TARGET ARGS...]",
		Short: "Run the bundled scenarios, then random ones",
		Long: `Run the bundled scenarios, then random ones, and shrink whatever breaks a rule.

TARGET is a program that speaks the stdio protocol. Without one, the reference
implementation runs in this process.`,
		Example: "  swarmspec check\n  swarmspec check --duration 60s --area ports,addr -- ./my-swarm",
		RunE:    c.run,
	}
	flags := cmd.Flags()
	flags.Uint64Var(&c.Seed, "seed", 1, "draw the random runs from seed `N`")
	flags.IntVar(&c.Runs, "runs", campaign.DefaultRuns, "make `N` random runs; 0 for the bundled scenarios alone")
	flags.DurationVar(&c.Duration, "duration", 0, "make random runs for time `D`, such as 90s or 10m")
	flags.StringSliceVar(&c.areas, "area", nil, "aim the runs at a `LIST` of rule prefixes; every rule is still judged")
	flags.BoolVar(&c.suite, "suite", true, "run the bundled scenarios; --suite=false for random runs alone")
	flags.IntVar(&c.Clients, "clients", 0, "let `N` clients act at once in every random run (default: a few, in one run of ten)")
	flags.StringVar(&c.known, "known", "", "accept the failures listed in `FILE`")
	flags.StringVar(&c.writeKnown, "write-known", "", "write a list that accepts all that was found to `FILE`")
	flags.StringVar(&c.stopAt, "stop-at", "", "stop at the first finding of `RULE`, of a rule prefix, or of \"any\" rule that fails")
	flags.Var(&c.Shard, "shard", "make the I'th of N shares of the runs")
	flags.IntVar(&c.Workers, "workers", 0, "run `N` instances of the target at once (default: one per core)")
	c.addTargetFlags(cmd)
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
	if err := errors.Join(c.checkNumbers(cmd), c.pickRules(), c.load(), c.checkPaths(c.writeKnown)); err != nil {
		return err
	}
	ctx, stop := interruptible(cmd)
	defer stop()
	defer runtime.KeepAlive(ballast(c.Workers))
	bar := newProgress(c.Duration)
	c.Progress = bar.update
	r := campaign.Check(ctx, c.Options)
	bar.clear()

	outcome := c.finish(cmd, r, true)
	if r.Runs == 0 {
		return outcome // An empty list must not replace a good one.
	}
	if err := writeFile(c.writeKnown, func(w io.Writer) error {
		_, err := io.WriteString(w, campaign.Accept(c.Known, r).String())
		return err
	}); err != nil {
		return err
	}
	return outcome
}

// ballast is memory that is never touched. Runs make much garbage and keep
// little, so without it the collector would hardly rest; unlike a higher GOGC,
// it does not multiply a large heap.
func ballast(workers int) []byte { return make([]byte, min(workers, 8)*32<<20) }

func (c *checking) checkNumbers(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	switch {
	case c.Runs < 0 || c.Runs >= campaign.Unlimited:
		return fmt.Errorf("--runs must be from 0 to %d", campaign.Unlimited-1)
	case given("duration") && c.Duration <= 0:
		return errors.New("--duration must be positive")
	case given("clients") && (c.Clients < 1 || c.Clients > scenario.MaxClients):
		return fmt.Errorf("--clients must be from 1 to %d", scenario.MaxClients)
	case given("workers") && (c.Workers < 1 || c.Workers > mostWorkers):
		return fmt.Errorf("--workers must be from 1 to %d", mostWorkers)
	case c.Runs == 0 && !c.suite:
		return errors.New("--runs 0 and --suite=false leave nothing to run")
	}
	if given("duration") && !given("runs") {
		c.Runs = campaign.Unlimited
	}
	if !given("workers") {
		c.Workers = runtime.GOMAXPROCS(0)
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
	suite := scenarios.All()
	if c.suite {
		c.Suite = suite
	}
	if c.known == "" {
		return nil
	}
	data, err := os.ReadFile(c.known)
	if err != nil {
		return err
	}
	c.Known, err = known.Parse(c.known, data, known.VocabularyOf(suite))
	return err
}
