// Command guards switches off each guard of the model's rules in turn, and lists
// those that no test misses. Such a guard is untested, redundant, or a tolerance
// without a name. It runs from the root of the repository: see ci/guards.
//
// The tests are built once, with a switch on every guard. A first run finds the
// tests in which each guard holds, and only those are run without it.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	rulePackage = "model/internal/rule"
	// quickTests judge written histories. Random tests are left out, so a guard
	// must be missed by a history that somebody can read.
	quickTests = "^Test(AFaultBreaks|ANearMiss|NoNearMiss|What|OneState|AKindThat|Hidden|ACallThat|EveryExemption)"
)

// switchboard joins package rule. With no guard named, it reports those that hold,
// each once for a history.
const switchboard = `package rule

import ("fmt"; "os"; "strconv"; "sync")

var guardOff, noGuardOff = strconv.Atoi(os.Getenv("GUARD_OFF"))
var guardsSeen sync.Map

func GuardIsOn(n int) bool {
	if noGuardOff == nil {
		return n != guardOff
	}
	if _, seen := guardsSeen.LoadOrStore(n, true); !seen {
		fmt.Println("=== GUARD", n)
	}
	return true
}
`

// newHistory is the function that runs once for each history.
var newHistory = regexp.MustCompile(`func NewTarget\(.*\{`)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "guards:", err)
		os.Exit(1)
	}
}

func run(texts []string) error {
	work, err := os.MkdirTemp("", "guards")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	binary := filepath.Join(work, "model.test")
	guards, err := build(work, binary)
	if err != nil {
		return err
	}
	reached, err := trace(binary)
	if err != nil {
		return err
	}
	var tried, survivors int
	for n, g := range guards {
		if len(texts) > 0 && !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(g.place, text) }) {
			continue
		}
		tried++
		switch {
		case len(reached[n]) == 0:
			fmt.Printf("%s: never holds: %s\n", g.place, g.text)
		case !missed(binary, n, reached[n]):
			fmt.Printf("%s: not missed: %s\n", g.place, g.text)
		default:
			continue
		}
		survivors++
	}
	fmt.Printf("%d of %d guards survive\n", survivors, tried)
	if survivors > 0 || tried == 0 {
		return errors.New("not every guard is shown to be needed")
	}
	return nil
}

// build compiles the model's tests with a switch on each guard.
func build(work, binary string) (guards []guard, err error) {
	names, err := filepath.Glob("model/internal/rule*/*/*.go")
	if err != nil {
		return nil, err
	}
	sources := map[string]string{rulePackage + "/switchboard.go": switchboard}
	for _, name := range append(names, rulePackage+"/shared.go", rulePackage+"/judge.go") {
		source, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		found, err := findGuards(name, source)
		if err != nil {
			return nil, err
		}
		sources[name] = newHistory.ReplaceAllString(instrument(string(source), found, len(guards)), "$0 guardsSeen.Clear();")
		guards = append(guards, found...)
	}
	overlay, err := writeOverlay(work, sources)
	if err != nil {
		return nil, err
	}
	// Optimising the tests would take longer than it saves.
	cmd := exec.Command("go", "test", "-c", "-vet=off", "-gcflags=-N -l", "-ldflags=-s",
		"-overlay", overlay, "-o", binary, "./model")
	cmd.Stderr = os.Stderr
	return guards, cmd.Run()
}

func writeOverlay(work string, sources map[string]string) (path string, err error) {
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for name, source := range sources {
		overlay.Replace[name] = filepath.Join(work, strings.ReplaceAll(name, "/", "-"))
		if err := os.WriteFile(overlay.Replace[name], []byte(source), 0o600); err != nil {
			return "", err
		}
	}
	text, err := json.Marshal(overlay)
	if err != nil {
		return "", err
	}
	path = filepath.Join(work, "overlay.json")
	return path, os.WriteFile(path, text, 0o600)
}

// trace runs the tests with all guards on, and lists those in which each holds.
func trace(binary string) (map[int][]string, error) {
	output, err := test(binary, "", "-test.v", "-test.run", quickTests)
	reached, current, complaints := map[int][]string{}, "", ""
	for line := range strings.Lines(string(output)) {
		switch words := strings.Fields(line); {
		case strings.HasPrefix(line, "=== RUN"):
			current = words[2]
		case strings.HasPrefix(line, "=== GUARD"):
			n, _ := strconv.Atoi(words[2])
			reached[n] = append(reached[n], current)
		case !strings.Contains(line, "--- PASS"):
			complaints += line
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the tests fail with every guard on: %w\n%s", err, complaints)
	}
	return reached, nil
}

// missed says whether a test fails, panics or hangs without a guard.
func missed(binary string, n int, tests []string) bool {
	subtests := map[string][]string{}
	for _, name := range tests {
		top, rest, _ := strings.Cut(name, "/")
		subtest, _, _ := strings.Cut(rest, "/")
		subtests[top] = append(subtests[top], subtest)
	}
	// A test in which the guard holds less often is quicker, and more to the point.
	// One without subtests cannot be narrowed, and comes last.
	cost := func(top string) int {
		if subtests[top][0] == "" {
			return len(tests) + len(subtests[top])
		}
		return len(subtests[top])
	}
	byCost := func(a, b string) int { return cost(a) - cost(b) }
	for _, top := range slices.SortedFunc(maps.Keys(subtests), byCost) {
		pattern := anyOf([]string{top})
		// Package testing compiles the pattern anew for each subtest, so a long one saves nothing.
		if narrower := anyOf(subtests[top]); len(narrower) < 600 {
			pattern += "/" + narrower
		}
		if _, err := test(binary, strconv.Itoa(n), "-test.failfast", "-test.run", pattern); err != nil {
			return true
		}
	}
	return false
}

func anyOf(names []string) string {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	for i, name := range names {
		names[i] = regexp.QuoteMeta(name)
	}
	return "^(" + strings.Join(names, "|") + ")$"
}

func test(binary, guardOff string, flags ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, binary, flags...)
	cmd.Dir, cmd.Env = "model", append(os.Environ(), "GUARD_OFF="+guardOff, "GOMAXPROCS=1", "GOGC=800")
	return cmd.CombinedOutput()
}
