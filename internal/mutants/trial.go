package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/swarmspec/swarmspec/internal/report"
)

// trial is one campaign against one patched build.
type trial struct {
	patch
	report.Report
	cpu time.Duration
	err error
}

// try builds swarmspec with a patch, and has it check its own reference
// implementation with random runs alone.
func (o options) try(ctx context.Context, p patch, args []string) (t trial) {
	t.patch = p
	dir, err := os.MkdirTemp("", "swarmspec-"+p.name)
	if err != nil {
		return trial{patch: p, err: err}
	}
	defer os.RemoveAll(dir)
	program := filepath.Join(dir, "swarmspec")
	if t.err = build(ctx, p, program); t.err != nil {
		return t
	}
	cmd := exec.CommandContext(ctx, program, append([]string{
		"check", "--suite=false", "--workers=1", "--json",
		"--seed", strconv.FormatUint(o.seed, 10), "--runs", strconv.Itoa(o.runs), "--out", filepath.Join(o.out, p.name),
	}, args...)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	// A finding makes the command fail, so only a missing report is an error.
	stdout, err := cmd.Output()
	if json.Unmarshal(stdout, &t.Report) != nil {
		t.err = fmt.Errorf("no report (%w): %s", err, &stderr)
		return t
	}
	t.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return t
}

// build leaves the patched files beside the program, and the tree as it is.
func build(ctx context.Context, p patch, program string) error {
	files, err := p.apply(os.DirFS("."))
	if err != nil {
		return err
	}
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for name, text := range files {
		overlay.Replace[name] = fmt.Sprintf("%s-%d.go", program, len(overlay.Replace))
		if err := os.WriteFile(overlay.Replace[name], []byte(text), 0o644); err != nil {
			return err
		}
	}
	data, err := json.Marshal(overlay)
	if err == nil {
		err = os.WriteFile(program+".json", data, 0o644)
	}
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "go", "build", "-overlay", program+".json", "-o", program,
		"-buildvcs=false", "-ldflags=-s -w", "-gcflags=./impl/...=-dwarf=false", "./cmd/swarmspec")
	// The compiler and the linker are short-lived: collecting is wasted on them.
	cmd.Env = append(os.Environ(), "GOGC=off", "GOMEMLIMIT=1GiB")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return nil
}
