package report

import (
	"fmt"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// Finding is one way to break one rule.
type Finding struct {
	Rule    spec.RuleID `json:"rule"`
	Level   spec.Level  `json:"level"`
	Verdict Verdict     `json:"verdict"`
	// Name is the rule and the kind of its violation, by which a gate can accept it.
	Name   string `json:"name,omitempty"`
	Detail string `json:"detail"`
	Steps  int    `json:"steps"`
	// Scenario, History and Page are paths. Page is porcupine's.
	Scenario string `json:"scenario"`
	History  string `json:"history"`
	Page     string `json:"page,omitempty"`
	Replay   string `json:"replay,omitempty"`
	// Features are what the scenario uses, in the words of known-failure lists.
	Features           []string `json:"features,omitempty"`
	NeedsCommitFailure bool     `json:"needs_commit_failure,omitempty"`
	// Origin is the run in which it was first seen, and Seen counts the runs
	// put down to it.
	Origin string `json:"origin,omitempty"`
	Seen   int    `json:"seen,omitempty"`
	// Reproduced counts the Replays of the scenario that broke the rule again.
	Reproduced int `json:"reproduced"`
	Replays    int `json:"replays"`
	// Unfinished says that shrinking was cut short.
	Unfinished bool `json:"unfinished,omitempty"`
	// Known is the reason for which a known-failure list accepts it.
	Known string `json:"known,omitempty"`
	// Undecided says why it cannot be told whether it is new since the baseline.
	Undecided string `json:"undecided,omitempty"`
	// Compared is set if there is a baseline.
	Compared *Comparison `json:"compared,omitempty"`

	Script   string  `json:"-"`
	Timeline []Entry `json:"-"`
}

// Comparison is how the target and the baseline fare in a finding's scenario.
type Comparison struct {
	Target   Rate `json:"target,omitzero"`
	Baseline Rate `json:"baseline,omitzero"`
	// NotRun says why the baseline could not be asked. There are no rates then.
	NotRun string `json:"not_run,omitempty"`
}

// Rate counts runs, each with another schedule, and those that had a violation.
type Rate struct {
	Broke int `json:"broke"`
	Runs  int `json:"runs"`
}

func (c Comparison) String() string {
	if c.NotRun != "" {
		return "Counted as new, since " + c.NotRun + "."
	}
	return fmt.Sprintf("The target does this in %d of %s, and the baseline in %d of %d.",
		c.Target.Broke, Count(c.Target.Runs, "run"), c.Baseline.Broke, c.Baseline.Runs)
}

// neverReplayed reports whether it was run again, and did not show.
func (f Finding) neverReplayed() bool { return f.Replays > 0 && f.Reproduced == 0 }

// Sentence is the text of the finding's rule.
func (f Finding) Sentence() string {
	rule, _ := spec.LookupRule(f.Rule)
	return rule.Text
}

// Remarks say how far to trust the finding, and what it depends on.
func (f Finding) Remarks() []string {
	var remarks []string
	if f.Known != "" {
		remarks = append(remarks, "Known: "+f.Known)
	}
	if f.Compared != nil {
		remarks = append(remarks, f.Compared.String())
	}
	if f.Undecided != "" {
		remarks = append(remarks, "It cannot be told whether this is new: "+f.Undecided+".")
	}
	if f.Compared != nil && f.Known == "" {
		remarks = append(remarks, "If it is old or meant, accept it with: --accept "+f.Name)
	}
	if f.Origin != "" {
		remarks = append(remarks, fmt.Sprintf("Seen in %s, first in %s.", Count(max(1, f.Seen), "run"), f.Origin))
	}
	// One replay that broke the rule is the very run that is being reported. The rates of
	// a comparison rest on many more runs, and a second figure would seem to contradict them.
	rated := f.Compared != nil && f.Compared.NotRun == ""
	if f.Replays > min(1, f.Reproduced) && !rated {
		remarks = append(remarks, fmt.Sprintf("Reproduced in %d of %s.", f.Reproduced, Count(f.Replays, "replay")))
	}
	if f.Unfinished {
		remarks = append(remarks, "Shrinking was cut short, so fewer steps may do.")
	}
	if f.NeedsCommitFailure {
		remarks = append(remarks, "It needs an injected commit failure, upon which raft would usually change the leader too.")
	}
	if len(f.Features) > 0 {
		remarks = append(remarks, "Features: "+strings.Join(f.Features, " "))
	}
	return remarks
}
