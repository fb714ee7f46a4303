// Package constraints holds a table of placement constraints, each with the
// answer that real SwarmKit gave. The model and the reference implementation
// read constraints with code of their own, and are both tested against it.
//
// To add a case, add a line to answers.txt, and have SwarmKit answer it with
// "go test -run Constraints -update" in adapters/swarmkit.
package constraints

import (
	_ "embed"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// Answers has a line for each constraint: its text in quotes, and then either
// "malformed" or the nodes that meet it.
//
//go:embed answers.txt
var Answers string

// Answer writes the table anew, with the answers of another reader of constraints.
func Answer(wellFormed func(constraint string) bool, meets func(constraint string, n *spec.Node) bool) string {
	var table strings.Builder
	for line := range strings.Lines(Answers) {
		quoted, err := strconv.QuotedPrefix(line)
		if err != nil {
			table.WriteString(line) // A comment.
			continue
		}
		constraint, _ := strconv.Unquote(quoted)
		answer := "malformed"
		if wellFormed(constraint) {
			answer = fmt.Sprint(meeting(constraint, meets))
		}
		fmt.Fprintf(&table, "%-48s %s\n", quoted, answer)
	}
	return table.String()
}

func meeting(constraint string, meets func(string, *spec.Node) bool) (ids []spec.NodeID) {
	for _, n := range nodes {
		if meets(constraint, n) {
			ids = append(ids, n.ID)
		}
	}
	return ids
}

var nodes = []*spec.Node{
	{
		ID: "lead",
		Spec: spec.NodeSpec{Role: spec.Manager, Labels: map[string]string{
			"zone": "a", "Rack": "R1", "com.example.tier": "db primary", "empty": "",
		}},
		Description: &spec.NodeDescription{
			Hostname: "Lead-1.example", Address: netip.MustParseAddr("10.0.0.5"),
			Platform:     spec.Platform{OS: "linux", Arch: "x86_64"},
			EngineLabels: map[string]string{"disk": "ssd"},
		},
	},
	{
		ID:   "six",
		Spec: spec.NodeSpec{Labels: map[string]string{"zone": "B", "glob": "a*"}},
		Description: &spec.NodeDescription{
			Hostname: "six", Address: netip.MustParseAddr("2001:db8::2"),
			Platform:     spec.Platform{OS: "windows", Arch: "aarch64"},
			EngineLabels: map[string]string{"zone": "a"},
		},
	},
	{ID: "mapped", Description: &spec.NodeDescription{Address: netip.MustParseAddr("::ffff:10.0.1.9")}},
	{ID: "bare"},
}
