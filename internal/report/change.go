package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/spec"
)

// Change is how much of a change to the target's source was run.
type Change struct {
	// Lines counts the changed lines that have statements, and Ran those that ran.
	Lines int `json:"lines"`
	Ran   int `json:"ran"`
	// Missed has the others, as FILE:LINE or FILE:FIRST-LAST.
	Missed []string `json:"missed,omitempty"`
	Blocks []Block  `json:"blocks,omitempty"`
	// Unmeasured and Outside are those of [spec.Diff].
	Unmeasured []string `json:"unmeasured,omitempty"`
	Outside    []string `json:"outside,omitempty"`
}

// Block is a changed block, with its count over all runs.
type Block struct {
	spec.Block
	// Runs counts those in which it ran.
	Runs int `json:"runs"`
}

// NewChange counts lines. One that several blocks share has run if any of them has.
func NewChange(blocks []Block, unmeasured, outside []string) *Change {
	c := &Change{Blocks: blocks, Unmeasured: unmeasured, Outside: outside}
	ran := map[string]map[int]bool{}
	for _, b := range blocks {
		if ran[b.File] == nil {
			ran[b.File] = map[int]bool{}
		}
		for n := range b.Last - b.First + 1 {
			ran[b.File][b.First+n] = ran[b.File][b.First+n] || b.Runs > 0
		}
	}
	for _, file := range slices.Sorted(maps.Keys(ran)) {
		var missed []spec.Block
		for _, line := range slices.Sorted(maps.Keys(ran[file])) {
			c.Lines++
			switch last := len(missed) - 1; {
			case ran[file][line]:
				c.Ran++
			case last >= 0 && missed[last].Last == line-1:
				missed[last].Last = line
			default:
				missed = append(missed, spec.Block{File: file, First: line, Last: line})
			}
		}
		for _, b := range missed {
			c.Missed = append(c.Missed, place(b))
		}
	}
	return c
}

func place(b spec.Block) string {
	if b.First == b.Last {
		return fmt.Sprintf("%s:%d", b.File, b.First)
	}
	return fmt.Sprintf("%s:%d-%d", b.File, b.First, b.Last)
}

func (c *Change) paragraphs() (all []string) {
	list := func(heading string, items []string) {
		if len(items) > 0 {
			all = append(all, heading+"\n"+strings.Join(items, "\n"))
		}
	}
	switch {
	case c.Lines > 0 && c.Ran == 0:
		all = append(all, fmt.Sprintf("Changed lines: 0 of %d ran.", c.Lines))
	case c.Lines > 0:
		list(fmt.Sprintf("Changed lines: %d of %d ran.", c.Ran, c.Lines), c.rarest())
	case len(c.Unmeasured) == 0 && len(c.Outside) == 0:
		all = append(all, "Nothing was changed.")
	case len(c.Unmeasured) == 0:
		list("The change is wholly outside what the target runs, so the verdict says nothing about it:", c.Outside)
		return all
	}
	list("Changed lines that never ran:", c.Missed)
	list("Changed, with no statement to aim at:", c.Unmeasured)
	list("Changed, and outside what the target runs:", c.Outside)
	return all
}

// rarest says how often the blocks ran that were tested least.
func (c *Change) rarest() (lines []string) {
	const most = 10
	ran := slices.DeleteFunc(slices.Clone(c.Blocks), func(b Block) bool { return b.Runs == 0 })
	slices.SortStableFunc(ran, func(a, b Block) int { return cmp.Compare(a.Runs, b.Runs) })
	// Of the blocks that share their lines, the rarest stands for all.
	listed := map[string]bool{}
	ran = slices.DeleteFunc(ran, func(b Block) bool {
		repeats := listed[place(b.Block)]
		listed[place(b.Block)] = true
		return repeats
	})
	for _, b := range ran[:min(len(ran), most)] {
		lines = append(lines, fmt.Sprintf("%s: %s, in %s", place(b.Block), Count(int(b.Count), "time"), Count(b.Runs, "run")))
	}
	if len(ran) > most {
		lines = append(lines, fmt.Sprintf("and %s, each in at least as many runs", Count(len(ran)-most, "more block")))
	}
	return lines
}
