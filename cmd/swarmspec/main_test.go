package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/swarmspec/swarmspec/impl"
	"github.com/swarmspec/swarmspec/internal/protocol/stdio"
	"github.com/swarmspec/swarmspec/spec"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"swarmspec": main, "faulty": serveFaulty, "api": callAPI})
}

// faulty is the reference implementation with a fault in removing a service,
// or with one area only.
type faulty struct {
	spec.System
	fault string
}

func (f faulty) Call(ctx context.Context, req spec.Request) (spec.Reply, error) {
	if req.Op == spec.OpRemove && req.Kind == spec.KindService {
		switch f.fault {
		case "refuses":
			return spec.Reply{ID: req.ID, Code: spec.Internal, Error: "<b>no\x1b[2J"}, nil
		case "crashes":
			fmt.Fprintln(os.Stderr, "out of luck")
			os.Exit(9)
		case "logs":
			fmt.Println("INFO removing a service")
		}
	}
	reply, err := f.System.Call(ctx, req)
	if reply.Hello != nil && f.fault == "serial" {
		hello := *reply.Hello
		hello.Abilities = []spec.Ability{spec.Log, spec.Clock, spec.Volumes}
		reply.Hello = &hello
	}
	return reply, err
}

func serveFaulty() {
	if os.WriteFile(fmt.Sprint(os.Getpid(), ".pid"), nil, 0o666) != nil ||
		stdio.Serve(context.Background(), faulty{impl.New(), os.Args[1]}, os.Stdin, os.Stdout) != nil {
		os.Exit(1)
	}
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": expectStatus, "await": awaitFile, "first": copyFirst, "orphans": findOrphans,
		},
	})
}

// status N COMMAND... runs a command that must exit with that status.
func expectStatus(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

func glob(ts *testscript.TestScript, pattern string) []string {
	matches, err := filepath.Glob(ts.MkAbs(pattern))
	ts.Check(err)
	return matches
}

// await PATTERN waits for a file.
func awaitFile(ts *testscript.TestScript, _ bool, args []string) {
	for start := time.Now(); len(glob(ts, args[0])) == 0; time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			ts.Fatalf("no file matches %s", args[0])
		}
	}
}

// first PATTERN FILE copies the first match.
func copyFirst(ts *testscript.TestScript, _ bool, args []string) {
	matches := glob(ts, args[0])
	if len(matches) == 0 {
		ts.Fatalf("no file matches %s", args[0])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(ts.ReadFile(matches[0])), 0o666))
}

// ! orphans checks that every faulty target that was started has ended.
func findOrphans(ts *testscript.TestScript, none bool, _ []string) {
	files := glob(ts, "*.pid")
	if !none || len(files) == 0 {
		ts.Fatalf("usage: ! orphans, after a faulty target was started")
	}
	for _, file := range files {
		pid, _ := strconv.Atoi(strings.TrimSuffix(filepath.Base(file), ".pid"))
		if p, err := os.FindProcess(pid); err == nil && p.Signal(syscall.Signal(0)) == nil {
			ts.Fatalf("process %d is still running", pid)
		}
	}
}

func TestTheManualHasEveryFlag(t *testing.T) {
	data, err := os.ReadFile("../../docs/cli.md")
	require.NoError(t, err)
	for _, cmd := range []*cobra.Command{checkCommand(), runCommand(), verifyCommand()} {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			row := `(?m)^\| [^|]*--` + flag.Name + `\b`
			if flag.Name == "runs" || flag.Name == "seed" || flag.Name == "timeout" {
				row += `[^|]*\| ` + flag.DefValue + " "
			}
			assert.True(t, regexp.MustCompile(row).Match(data), "%s --%s", cmd.Name(), flag.Name)
		})
	}
}
