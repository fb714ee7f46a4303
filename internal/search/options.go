package search

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/search/known"
	"github.com/swarmspec/swarmspec/spec"
)

const (
	// DefaultRuns is the number of random runs that takes a few seconds.
	DefaultRuns = 300
	// Unlimited runs go on until [Options.Duration] has passed.
	Unlimited = math.MaxInt32
)

// Options say what to search. Only Target is required.
type Options struct {
	Target Target
	// Timeout is the real time after which a call has hung.
	Timeout time.Duration
	// Workers is how many instances of the target run at once.
	Workers int

	// Suite comes first, then with Sweep every small case, and then Runs random
	// scenarios.
	Suite []scenario.Scenario
	Sweep bool
	Runs  int
	// Duration, if set, ends the search before it has made all runs.
	Duration time.Duration
	Seed     uint64
	Shard    Shard
	// Partial says that the runs are not meant to judge every area.
	Partial bool
	// Areas are what random runs aim at. None means all.
	Areas []spec.Area
	// Clients is how many act at once in each random run. Zero means one, and
	// a few in one run out of ten.
	Clients int

	Strict bool
	Known  known.List
	// Listing says that the findings are to be accepted by a list, which needs
	// each way to reach a fault and not just one.
	Listing bool
	// StopAt, if set, picks the rules whose first finding ends the search.
	StopAt func(spec.RuleID) bool

	// Out is the folder for findings. If it is empty, no file is written.
	Out string
	// Replay, if set, gives the command that runs a file some number of times.
	Replay func(path string, times int) string
	// Progress, if set, is called after each run and each finding.
	Progress func(Progress)
}

// Target makes an instance of the system under test, whose calls fail once
// they take longer than timeout. If it is an [io.Closer] it will be closed.
type Target func(ctx context.Context, timeout time.Duration) (spec.System, error)

// Progress is how far a search has come.
type Progress struct {
	Done, Total, Findings int
}

// Shard is one machine's share of the runs: the Index'th of every Count, from
// 1. The zero value is all of them.
type Shard struct{ Index, Count int }

// Set reads I/N.
func (s *Shard) Set(text string) error {
	left, right, _ := strings.Cut(text, "/")
	index, _ := strconv.Atoi(left)
	count, _ := strconv.Atoi(right)
	if index < 1 || index > count || count > Unlimited {
		return errors.New("want I/N with I from 1 to N, such as 2/4")
	}
	*s = Shard{index, count}
	return nil
}

func (s *Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// Type names the flag's value in help.
func (*Shard) Type() string { return "I/N" }

// Share is how many of total things fall to the shard.
func (s *Shard) Share(total int) int {
	if s.Count == 0 || total == Unlimited {
		return total
	}
	return (total + s.Count - s.Index) / s.Count
}

// Nth is the place among all things of the shard's n'th, both from 0.
func (s *Shard) Nth(n int) int { return n*max(1, s.Count) + max(1, s.Index) - 1 }
