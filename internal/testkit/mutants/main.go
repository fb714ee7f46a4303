// Command mutants measures the judge. It builds the reference implementation
// with each planted fault or mechanical mutant, which random runs must catch, or
// with each legal variant, which they must not accuse. ci/mutants, ci/mutate and
// ci/variants run it, from the root of the repository.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"os/signal"
	"runtime"
)

// set is a folder of patches, and what is asked of them.
type set struct {
	dir    string
	faulty bool
	// score is told whether the trials are the whole set.
	score func(w io.Writer, trials iter.Seq[trial], whole bool) bool
}

var (
	faults   = set{"testdata/mutants", true, scoreFaults}
	variants = set{"testdata/variants", false, scoreVariants}
	// races are faults that random runs may well miss. ci/machines has the exploration catch them.
	races = set{"testdata/races", true, scoreFaults}
)

// A campaign is limited in runs and not in seconds, so that a slow machine
// comes to the same verdict.
const (
	patchRuns      = 5000
	mechanicalRuns = 500
)

type options struct {
	seed       uint64
	runs, jobs int
	out, cover string
	// scratch is the folder for programs and their sources.
	scratch string
}

func main() {
	switch ok, err := run(); {
	case err != nil:
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	case !ok:
		os.Exit(1)
	}
}

func run() (ok bool, err error) {
	var o options
	legal := flag.Bool("variants", false, "try the legal variants in place of the faults")
	narrow := flag.Bool("races", false, "try the planted races in place of the faults")
	size := flag.Int("sample", 0, "try this many mechanical mutants in place of the faults")
	flag.Uint64Var(&o.seed, "seed", 1, "the seed of each campaign, and of the sample")
	flag.IntVar(&o.runs, "runs", 0, "the most runs of each campaign (default 5000, or 500 for a mechanical mutant)")
	flag.IntVar(&o.jobs, "jobs", runtime.GOMAXPROCS(0), "how many to try at once")
	flag.StringVar(&o.out, "out", "swarmspec-out", "the `folder` for findings")
	flag.StringVar(&o.cover, "cover", "", "an existing `folder` for coverage data of the model")
	overlay := flag.String("overlay", "", "only write the one named patch as `stem`.json, for go's -overlay")
	flag.Parse()
	if o.runs < 0 || *size < 0 || o.jobs < 1 {
		return false, errors.New("-runs, -sample and -jobs must be at least 1")
	}
	if o.scratch, err = os.MkdirTemp("", "swarmspec-mutants"); err != nil {
		return false, err
	}
	defer os.RemoveAll(o.scratch)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if *size > 0 {
		o.runs = cmp.Or(o.runs, mechanicalRuns)
		return o.survey(ctx, *size, flag.Args())
	}

	s := faults
	if *legal {
		s = variants
	} else if *narrow {
		s = races
	}
	o.runs = cmp.Or(o.runs, patchRuns)
	patches, err := s.load(os.DirFS("."), flag.Args())
	if err != nil {
		return false, err
	}
	if *overlay != "" {
		return true, writeOverlay(patches[0].files, *overlay)
	}
	// Or the first trials would each compile what they have in common.
	if err := o.compile(ctx, unoptimized, "-o", os.DevNull); err != nil {
		return false, err
	}
	trials := inOrder(o.jobs, patches, func(p patch) trial { return o.try(ctx, p) })
	return s.score(os.Stdout, trials, flag.NArg() == 0), nil
}

// load finds every stale patch before any time goes into builds.
func (s set) load(root fs.FS, names []string) ([]patch, error) {
	patches, err := readPatches(root, s.dir, names)
	if err != nil {
		return nil, err
	}
	for i, p := range patches {
		var stale error
		patches[i].files, stale = p.apply(root)
		err = errors.Join(err, stale)
		if s.faulty != (p.rule.ID != "") {
			err = errors.Join(err, fmt.Errorf("%s: a fault names a rule, and a variant does not", p.path))
		}
	}
	return patches, err
}

// inOrder works on several items at once, and yields the results in their order.
func inOrder[Item, Result any](jobs int, items []Item, work func(Item) Result) iter.Seq[Result] {
	results := make(chan chan Result, len(items))
	go func() {
		defer close(results)
		busy := make(chan struct{}, jobs)
		for _, item := range items {
			busy <- struct{}{}
			result := make(chan Result, 1)
			results <- result
			go func() {
				result <- work(item)
				<-busy
			}()
		}
	}()
	return func(yield func(Result) bool) {
		for result := range results {
			if !yield(<-result) {
				return
			}
		}
	}
}
