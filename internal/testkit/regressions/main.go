// Command regressions makes changes to SwarmKit, one at a time, and measures what the
// gate says of each. It runs in the root of the repository. docs/gate.md describes it.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// A corpus is a folder of edits.
type corpus struct {
	folder string
	// faulty says that the gate should fail each of them. Otherwise it should pass.
	faulty bool
}

var (
	regressions = corpus{"testdata/regressions", true}
	slips       = corpus{"testdata/regressions/slips", true}
	harmless    = corpus{"testdata/regressions/harmless", false}
	mends       = corpus{"adapters/swarmkit/mends", false}
)

func main() {
	log.SetFlags(0)
	if err := measure(); err != nil {
		log.Fatal(err)
	}
}

func measure() error {
	b := &bench{corpus: regressions}
	for name, c := range map[string]corpus{"slips": slips, "harmless": harmless, "mends": mends} {
		pflag.BoolFunc(name, "take the changes of "+c.folder, func(string) error {
			b.corpus = c
			return nil
		})
	}
	pflag.StringVar(&b.keep, "keep", "", "save binaries and reports in `DIR`, and reuse the binaries that are there")
	pflag.Uint64Var(&b.seed, "seed", 0, "gate with seed `N`, and not with a fresh one")
	pflag.IntVar(&b.busy, "busy", 0, "run `N` busy processes beside each gate")
	steps := pflag.Bool("steps", false, "replay each fault's own steps, and gate nothing")
	pflag.Parse()
	names := pflag.Args()
	if dash := pflag.CommandLine.ArgsLenAtDash(); dash >= 0 {
		names, b.flags = slices.Clip(names[:dash]), names[dash:]
	}
	if len(names) == 0 {
		files, _ := filepath.Glob(b.folder + "/*.edit") // The pattern is well formed.
		for _, file := range files {
			names = append(names, strings.TrimSuffix(filepath.Base(file), ".edit"))
		}
	}

	var err error
	if b.work, err = os.MkdirTemp("", "regressions"); err != nil {
		return err
	}
	defer os.RemoveAll(b.work)
	if b.keep, err = filepath.Abs(cmp.Or(b.keep, b.work)); err != nil {
		return err
	}
	if err := b.prepare(); err != nil {
		return err
	}
	if *steps {
		return b.tryEach(names, b.replay)
	}
	return b.tryEach(names, b.gate)
}

// An attempt is what came of one change.
type attempt struct {
	right     bool
	says      string
	wall, cpu time.Duration
}

func (b *bench) tryEach(names []string, try func(name string) (attempt, error)) error {
	var wall, cpu []time.Duration
	right := 0
	for _, name := range names {
		if err := b.build(name); err != nil {
			return err
		}
		a, err := try(name)
		if err != nil {
			return err
		}
		fmt.Printf("%-32s %s\n", name, a.says)
		wall, cpu = append(wall, a.wall), append(cpu, a.cpu)
		if a.right {
			right++
		}
	}
	fmt.Printf("%d of %d as they should be, the median in %.1f s (%.1f s of CPU)\n",
		right, len(names), median(wall).Seconds(), median(cpu).Seconds())
	if right < len(names) {
		return errors.New("not all were as they should be")
	}
	return nil
}

func median(all []time.Duration) time.Duration {
	slices.Sort(all)
	return (all[(len(all)-1)/2] + all[len(all)/2]) / 2
}
