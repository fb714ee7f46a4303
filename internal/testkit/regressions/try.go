package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/internal/report"
)

// judge runs swarmspec on a build, and keeps the report beside that.
func (b *bench) judge(name string, args ...string) (r report.Report, took attempt, _ error) {
	cmd := exec.Command(b.tool("swarmspec"), append(args, "--strict", "--json", "--", b.binary(name))...)
	cmd.Stderr = os.Stderr
	start := time.Now()
	out, status := cmd.Output()
	if err := json.Unmarshal(out, &r); err != nil {
		return r, took, fmt.Errorf("%s: %w", cmd, cmp.Or(status, err))
	}
	took.wall, took.cpu = time.Since(start), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
	return r, took, os.WriteFile(b.binary(name)+".json", out, 0o600)
}

func (b *bench) baseline() string { return "--baseline='" + b.binary(base) + "'" }

func (b *bench) gate(name string) (attempt, error) {
	for range b.busy {
		// It also ends by itself if this process is killed.
		spinner := exec.Command("sh", "-c", "while kill -0 $PPID; do :; done")
		if err := spinner.Start(); err != nil {
			return attempt{}, err
		}
		defer spinner.Process.Kill() //nolint:errcheck // It can only have ended already.
	}
	seed := cmp.Or(b.seed, rand.Uint64N(1e9))
	args := []string{
		"check", b.baseline(), "--seed", fmt.Sprint(seed), "--scenarios", "testdata/swarmkit", "--out", b.binary(name) + ".out",
	}
	want := report.Pass
	if b.faulty {
		args, want = append(args, "--stop-at", "any"), report.Fail
	}
	r, a, err := b.judge(name, append(args, b.flags...)...)
	a.right, a.says = r.Verdict == want, string(r.Verdict)
	if i := slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.Verdict != report.Known }); i >= 0 {
		a.says += " by " + r.Findings[i].Name
	}
	if !a.right {
		a.says = "WRONG: " + a.says
	}
	a.says += fmt.Sprintf(" in %.1f s (%.1f s of CPU), seed %d", a.wall.Seconds(), a.cpu.Seconds(), seed)
	if c := r.Change; c != nil {
		a.says += fmt.Sprintf(", %d of %d changed lines ran", c.Ran, c.Lines)
	}
	return a, err
}

// replay shows that an edit works: its own steps pass without it, and fail with it.
func (b *bench) replay(name string) (attempt, error) {
	args := []string{"run", "--out=", filepath.Join(b.folder, name+".swarm")}
	without, _, err := b.judge(base, args...)
	if err != nil {
		return attempt{}, err
	}
	// A plain run ends at its first violation, so one that follows an old fault takes a baseline to show.
	for _, flags := range [][]string{{"--repeat=20"}, {"--repeat=20", b.baseline()}} {
		with, a, err := b.judge(name, slices.Concat(args, flags)...)
		if err != nil || without.Verdict == report.Pass && with.Verdict == report.Fail {
			a.right, a.says = true, "shown by its steps"
			return a, err
		}
	}
	return attempt{says: "WRONG: not shown by its steps"}, nil
}
