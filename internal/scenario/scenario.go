// Package scenario is the language in which runs are written down: steps in
// Docker's words, their parser and printer, and what a shrinker needs to know
// about them. Package run gives the steps their meaning.
//
// Steps name objects symbolically, so a scenario runs on any target and stays
// valid when any step or flag is dropped. docs/scenarios.md is the manual.
//
// The grammar is data. verbs.go has a row for each step, which lists its flags;
// each flag is an [Option] that says how it is read, what it needs of a target,
// and what it does to a spec. The files fall into three groups:
//
//   - The grammar: verbs.go, options.go, values.go, and the flags of each kind
//     of object in service*.go, network.go, node.go and volume.go.
//   - Text to steps: parse*.go, on the words that package paste finds. scenario.go
//     prints them again. client*.go has what a line means if it starts with docker.
//   - What others ask of steps: needs.go (can this target take them?),
//     features.go (what do they use?) and simplify.go (what is simpler?).
package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/scenario/paste"
)

// Extension ends the name of a scenario file.
const Extension = ".swarm"

// Scenario is a cluster's settings and the steps taken on it. It is treated as
// a value: nothing here modifies a scenario or step that it was given.
type Scenario struct {
	// Name is the file's name without folder and extension.
	Name string
	// Comment is the text of the comment lines that open the file.
	Comment string
	// Settings are the flags of "swarm init".
	Settings Args
	Steps    []Step
	// Thorough says that its probes may take hundreds of services. That is so for
	// a file that a user names, and too dear for the many runs of a campaign.
	Thorough bool
}

// Step is one line of a scenario.
type Step struct {
	Verb Verb
	// Name is the object acted on, if the verb takes one.
	Name string
	// Args are the further operands, and then the flags.
	Args Args
	// Race sends the next step without waiting for the cluster to settle.
	Race bool
	// Client, if not zero, makes the step concurrent: in a stretch of such
	// steps, each client takes its own in order while the others take theirs.
	Client int
}

// Args are operands and flags, in the order in which they apply.
type Args []Arg

// Arg is an operand or flag with its value. [Option.Is] makes one.
type Arg struct {
	option *option
	value  Value
}

// String is the argument's name and value, by which two can be told apart.
func (a Arg) String() string { return a.option.name + " " + a.value.String() }

// String prints the scenario so that [Parse] reads it back.
func (s Scenario) String() string {
	var b strings.Builder
	for line := range strings.Lines(s.Comment) {
		b.WriteString(strings.TrimSpace("# " + line))
		b.WriteByte('\n')
	}
	if len(s.Settings) > 0 {
		b.WriteString(s.Init().String())
		b.WriteByte('\n')
	}
	for _, step := range s.Steps {
		b.WriteString(step.String())
		b.WriteByte('\n')
	}
	return b.String()
}

// Init is the settings in the form of a step.
func (s Scenario) Init() Step { return Step{Verb: SwarmInit, Args: s.Settings} }

// Concurrent reports whether the cluster's loops are to run freely.
func (s Scenario) Concurrent() bool {
	return FreeRunning.In(s.Settings) ||
		slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Client != 0 })
}

// Rescheduled is the scenario with another seed, from which a target draws the
// order of its work.
func (s Scenario) Rescheduled(seed Count) Scenario {
	s.Settings = append(Seed.Dropped(s.Settings), Seed.Is(seed))
	return s
}

// WithoutExpectations is the scenario with only the steps that do something.
func (s Scenario) WithoutExpectations() Scenario {
	s.Steps = slices.DeleteFunc(slices.Clone(s.Steps), func(step Step) bool { return strings.HasPrefix(string(step.Verb), "expect ") })
	return s
}

// String prints the step as one line.
func (s Step) String() string {
	var b strings.Builder
	if s.Client != 0 {
		fmt.Fprintf(&b, "client %d: ", s.Client)
	}
	b.WriteString(string(s.Verb))
	if forms[s.Verb].named {
		b.WriteString(" " + paste.QuoteOperand(s.Name))
	}
	for _, operand := range s.Operands() {
		if s.Verb == ServiceScale {
			b.WriteString("=" + operand)
		} else {
			b.WriteString(" " + paste.QuoteOperand(operand))
		}
	}
	for _, flag := range s.Flags() {
		b.WriteString(" --" + flag.Name)
		if !flag.Bare {
			b.WriteString(" " + paste.Quote(flag.Value))
		}
	}
	if s.Race {
		b.WriteString(" &")
	}
	return b.String()
}

// Operands are the words that follow the step's name.
func (s Step) Operands() []string {
	var operands []string
	for _, arg := range s.Args {
		if forms[s.Verb].isOperand(arg.option) {
			operands = append(operands, arg.value.String())
		}
	}
	return operands
}

// Flag is a flag as it is typed, without its dashes.
type Flag struct {
	Name, Value string
	// Bare marks a flag that is one word: force, or force=false.
	Bare bool
}

// Flags are the step's flags, in order.
func (s Step) Flags() []Flag {
	var flags []Flag
	form := forms[s.Verb]
	for _, arg := range s.Args {
		switch name := form.spell(arg.option); {
		case form.isOperand(arg.option):
		case arg.option.parse == nil, arg.value == Bool(true):
			flags = append(flags, Flag{Name: name, Bare: true})
		case arg.option.boolean:
			flags = append(flags, Flag{Name: name + "=false", Bare: true})
		default:
			flags = append(flags, Flag{Name: name, Value: arg.value.String()})
		}
	}
	return flags
}

// SplitTask cuts a task's name into its service and its slot or node.
func SplitTask(name string) (service, place string) {
	service, place, _ = strings.Cut(name, ".")
	return service, place
}
