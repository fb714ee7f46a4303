// Command bench compares the reference implementation with SwarmKit on the standard
// workloads. ci/bench builds the benchmark for it, and docs/measurements.md has the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"

	"github.com/swarmspec/swarmspec/internal/testkit/workload"
)

func main() {
	count := flag.Int("count", 3, "take the median of `N` runs")
	flag.Parse()
	log.SetFlags(0)
	if *count < 1 || flag.NArg() != 1 {
		log.Fatal("usage: bench [-count N] BENCHMARK")
	}
	var rows []row
	for _, w := range workload.Standard() {
		log.Print("measuring ", w.Name)
		r, err := benchmark(flag.Arg(0)).compare(w.Name, *count)
		if err != nil {
			log.Fatalf("%s: %v", w.Name, err)
		}
		rows = append(rows, r)
	}
	writeTable(os.Stdout, rows)
}

// cost is the CPU milliseconds and the peak MiB of a run.
type cost struct{ cpu, memory float64 }

type row struct {
	workload            string
	reference, swarmKit cost
	// translation is the share of SwarmKit's CPU that is the adapter's, from 0 to 1.
	translation float64
}

// benchmark is the path of the adapter's compiled tests.
type benchmark string

// compare has the two sides take turns, so that a busy spell slows both.
func (b benchmark) compare(name string, count int) (row, error) {
	var reference, swarmKit []cost
	for range count {
		ours, ourErr := b.measure(name, "reference")
		theirs, theirErr := b.measure(name, "swarmkit")
		if err := errors.Join(ourErr, theirErr); err != nil {
			return row{}, err
		}
		reference, swarmKit = append(reference, ours), append(swarmKit, theirs)
	}
	share, err := b.translation(name)
	return row{name, medianCost(reference), medianCost(swarmKit), share}, err
}

// measure makes one run, in a process of its own.
func (b benchmark) measure(name, side string, flags ...string) (cost, error) {
	only := fmt.Sprintf("^BenchmarkWorkloads$/^%s$/^%s$", name, side)
	cmd := exec.Command(string(b), append([]string{"-test.run=^$", "-test.bench=" + only, "-test.benchtime=1x"}, flags...)...)
	cmd.Env = append(os.Environ(), "GOMAXPROCS=1")
	out, err := cmd.CombinedOutput()
	cpu, noCPU := numberBefore(" cpu-ms/op", out)
	memory, noMemory := numberBefore(" peak-MiB", out)
	if err := errors.Join(err, noCPU, noMemory); err != nil {
		return cost{}, fmt.Errorf("on %s: %w\n%s", side, err, out)
	}
	return cost{cpu, memory}, nil
}

// translation is the share of SwarmKit's CPU that a profile finds in the adapter's translation.
func (b benchmark) translation(name string) (float64, error) {
	const functions = `adapters/swarmkit\.((to|from)[A-Z]|each|\(\*system\)\.Call)`
	profile := string(b) + ".profile"
	if _, err := b.measure(name, "swarmkit", "-runprofile", profile); err != nil {
		return 0, err
	}
	out, err := exec.Command("go", "tool", "pprof", "-top", "-nodefraction=0", "-focus="+functions, string(b), profile).Output()
	if err != nil {
		return 0, fmt.Errorf("pprof: %w", err)
	}
	percent, err := numberBefore("% of ", out)
	return percent / 100, err
}

func numberBefore(unit string, out []byte) (float64, error) {
	match := regexp.MustCompile(`\s([0-9.]+)` + regexp.QuoteMeta(unit)).FindSubmatch(out)
	if match == nil {
		return 0, fmt.Errorf("no number stands before %q", unit)
	}
	return strconv.ParseFloat(string(match[1]), 64)
}

// medianCost takes each figure by itself, and of two middle values the lower.
func medianCost(runs []cost) cost {
	var cpu, memory []float64
	for _, c := range runs {
		cpu, memory = append(cpu, c.cpu), append(memory, c.memory)
	}
	slices.Sort(cpu)
	slices.Sort(memory)
	middle := (len(runs) - 1) / 2
	return cost{cpu[middle], memory[middle]}
}

func writeTable(w io.Writer, rows []row) {
	const heading = "%-15s %10s %10s %12s %8s %10s %10s %7s\n"
	fmt.Fprintf(w, heading, "", "reference", "SwarmKit", "translation", "", "reference", "SwarmKit", "")
	fmt.Fprintf(w, heading, "workload", "CPU ms", "CPU ms", "ms, apart", "speedup", "peak MiB", "peak MiB", "share")
	least, logs := math.Inf(1), 0.0
	for _, r := range rows {
		ours, theirs := r.reference, r.swarmKit
		apart := theirs.cpu * r.translation
		speedup := (theirs.cpu - apart) / ours.cpu
		least, logs = min(least, speedup), logs+math.Log(speedup)
		fmt.Fprintf(w, "%-15s %10.1f %10.1f %12.1f %8.1f %10.1f %10.1f %7.2f\n",
			r.workload, ours.cpu, theirs.cpu-apart, apart, speedup, ours.memory, theirs.memory, ours.memory/theirs.memory)
	}
	fmt.Fprintf(w, "speedup min %.1f geomean %.1f\n", least, math.Exp(logs/float64(len(rows))))
}
