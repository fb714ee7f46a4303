// Package hunt makes the campaign of `swarmspec check --suite=false --workers 1
// --json` against a patched build. It does not import the reference
// implementation, so no patch has it compiled again.
package hunt

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"log"
	"os"
	"time"

	"github.com/swarmspec/swarmspec/internal/search"
	"github.com/swarmspec/swarmspec/internal/search/campaign"
	"github.com/swarmspec/swarmspec/internal/testkit/mutants/mutation"
	"github.com/swarmspec/swarmspec/spec"
)

// Main reads the command line, and prints the report.
func Main(create func() spec.System) {
	opts := search.Options{Target: search.Trusted(create), Workers: 1}
	flag.Uint64Var(&opts.Seed, "seed", 1, "the campaign's seed")
	flag.IntVar(&opts.Runs, "runs", search.DefaultRuns, "the most runs")
	flag.StringVar(&opts.Out, "out", "", "the folder for findings")
	flag.IntVar(&opts.Clients, "clients", 0, "how many clients act at once")
	wanted := flag.String("rule", "", "the rule to stop at; by default, any must rule")
	area := flag.String("area", "", "the area to aim at; by default, the rule's")
	flag.IntVar(&mutation.Chosen, "mutant", -1, "the mechanical mutant to switch on, or 0 for none")
	flag.Parse()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()

	opts.StopAt = func(id spec.RuleID) bool {
		rule, _ := spec.LookupRule(id)
		return rule.Level == spec.Must
	}
	if rule, ok := spec.LookupRule(spec.RuleID(*wanted)); ok {
		opts.StopAt = func(id spec.RuleID) bool { return id == rule.ID }
		opts.Areas = []spec.Area{cmp.Or(spec.Area(*area), rule.ID.Area())}
		opts.Strict = rule.Level == spec.Should
		if rule.ID == spec.RuleSystemAlive {
			opts.Target = search.Guarded(create)
		}
	}
	if mutation.Chosen >= 0 {
		// Any rule will do, and nothing is shrunk: the first violation is the answer.
		opts.Target, opts.Timeout, opts.Strict = search.Guarded(create), 3*time.Second, true
		opts.StopAt = func(spec.RuleID) bool { cancel(); return true }
	}
	if err := json.NewEncoder(os.Stdout).Encode(campaign.Check(ctx, opts)); err != nil {
		log.Print(err)
	}
}
