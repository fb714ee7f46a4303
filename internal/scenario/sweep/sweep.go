// Package sweep enumerates the small cases. Many faults need only two or three
// steps, which random runs may still take thousands of tries to draw.
//
// A case has a subject, such as one value of one option, a mode of service, and
// an event that then happens. The subjects come from the generator's own tables
// (survey.go), and the events are listed in events.go. A case can also be run with
// its event at an awkward moment (timing.go).
package sweep

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// subject is what a case is about, in a service of one mode.
type subject struct {
	// name is the same in every mode, and option for every value.
	name, option string
	mode         spec.ServiceMode
	settings     scenario.Args
	// before are the steps that precede the service, flags are its own, and after
	// are the steps that follow it.
	before, after []scenario.Step
	flags         scenario.Args
	// object is the kind of object that it is a value of, if not a service.
	object spec.Kind
	// recombined marks a value whose words each have a subject already.
	recombined bool
}

// Case is one small scenario.
type Case struct {
	subject *subject
	event   *event
	survey  *Survey
	// number picks the nodes, the size of the service and the schedule. Trying each
	// of those with each case would take too long, so they vary from case to case.
	number int
}

// Factors are what a case is made of, in words. Cases that share one are likely to
// reach the same code.
type Factors [4]string

// The places in [Factors]. Option is the subject without its values.
const (
	Option = iota
	Value
	Mode
	Event
)

// Factors are those of the case.
func (c Case) Factors() Factors {
	return Factors{Option: c.subject.option, Value: c.subject.name, Mode: c.subject.mode.String(), Event: c.event.name}
}

// sizes are the clusters that cases take turns with: the least there is, as many
// tasks as nodes, and more.
var sizes = []struct{ nodes, replicas int }{{1, 1}, {2, 2}, {2, 3}, {3, 2}, {3, 5}}

// Scenario has the case's steps.
func (c Case) Scenario() scenario.Scenario {
	sub, random := c.subject, rand.New(rand.NewPCG(c.survey.seed, uint64(c.number)))
	size := sizes[random.IntN(len(sizes))]
	s := scenario.Scenario{Name: fmt.Sprint("small case ", c.number+1), Settings: slices.Clone(sub.settings)}
	if scenario.HasNodes(c.survey.hello) {
		s.Settings = append(s.Settings, scenario.Nodes.Is(0))
		for n := range size.nodes {
			s.Steps = append(s.Steps, step(scenario.NodeJoin, fmt.Sprint("node", n+1), c.survey.machine(random)...))
		}
	}
	s.Steps = append(s.Steps, sub.before...)
	if sub.mode.IsJob() && random.IntN(2) == 0 {
		// Else a job has completed before anything can happen to it.
		s.Steps = append(s.Steps, step(scenario.Agents, "", scenario.Behaviour.Is(scenario.SlowStop)))
	}

	create := step(scenario.ServiceCreate, service)
	if sub.mode != spec.Replicated && !scenario.Mode.In(sub.flags) {
		create.Args = append(create.Args, scenario.Mode.Is(sub.mode))
	}
	if hasReplicas(sub.mode) && !scenario.Replicas.In(sub.flags) && c.survey.hello.Covers(spec.AreaSlots) {
		create.Args = append(create.Args, scenario.Replicas.Is(scenario.Count(size.replicas)))
	}
	event := c.event.steps(sub.mode, size.replicas)
	switch {
	case c.event.late:
		s.Steps = slices.Concat(s.Steps, []scenario.Step{create, step(scenario.ServiceUpdate, service, sub.flags...)})
	case reads(sub.after):
		create.Args = append(create.Args, sub.flags...)
		s.Steps = slices.Concat(s.Steps, []scenario.Step{create}, event, sub.after)
	default:
		create.Args = append(create.Args, sub.flags...)
		s.Steps = slices.Concat(s.Steps, []scenario.Step{create}, sub.after, event)
	}
	return s.Rescheduled(scenario.Count(random.IntN(1 << 16)))
}

// machine has some value for most of the flags with which a node can join, so that
// an option of a service soon meets the nodes that it bears on.
func (s *Survey) machine(random *rand.Rand) (flags scenario.Args) {
	for _, values := range s.machines {
		if random.IntN(4) > 0 {
			flags = append(flags, values[random.IntN(len(values))])
		}
	}
	return flags
}

// reads reports whether steps only look, which is of more use after the event.
func reads(steps []scenario.Step) bool {
	return len(steps) == 1 && (steps[0].Verb.Op() == spec.OpGet || steps[0].Verb.Op() == spec.OpList)
}

func hasReplicas(mode spec.ServiceMode) bool {
	return mode == spec.Replicated || mode == spec.ReplicatedJob
}

func step(verb scenario.Verb, name string, args ...scenario.Arg) scenario.Step {
	return scenario.Step{Verb: verb, Name: name, Args: args}
}

// Cases lists every case that the target can run. Each subject has one case
// before any has two, so that any first part of the list is a fair sample. The
// list is empty unless a run has taken all the survey's steps.
func (s *Survey) Cases() (all []Case) {
	var names, recombined []string
	byName := map[string][]Case{}
	offers := s.rememberingOffers()
	for _, sub := range s.subjects {
		switch {
		case byName[sub.name] != nil:
		case sub.recombined:
			recombined, byName[sub.name] = append(recombined, sub.name), []Case{}
		default:
			names, byName[sub.name] = append(names, sub.name), []Case{}
		}
		for _, e := range slices.Concat(events, s.objectEvents[sub.object]) {
			c := Case{subject: sub, event: e, survey: s}
			if e.suits(sub) && offers(c) {
				byName[sub.name] = append(byName[sub.name], c)
			}
		}
	}
	random := rand.New(rand.NewPCG(s.seed, 0))
	shuffle(random, names)
	shuffle(random, recombined)
	names = append(names, recombined...)
	for _, name := range names {
		shuffle(random, byName[name])
	}
	for round := 0; len(names) > 0; round++ {
		names = slices.DeleteFunc(names, func(name string) bool { return len(byName[name]) <= round })
		for _, name := range names {
			c := byName[name][round]
			c.number = len(all)
			all = append(all, c)
		}
	}
	return all
}

func shuffle[T any](random *rand.Rand, list []T) {
	random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
}

// rememberingOffers tells whether the target can run a case. A case needs what its
// subject and its event need, so it is written out only if one of them is new.
func (s *Survey) rememberingOffers() func(Case) bool {
	type eventInMode struct {
		event *event
		mode  spec.ServiceMode
	}
	subjects, events := map[*subject]bool{}, map[eventInMode]bool{}
	return func(c Case) bool {
		e := eventInMode{c.event, c.subject.mode}
		if c.event.late {
			// Its steps are made of the subject's flags.
			return s.offers(c.Scenario())
		}
		if (!subjects[c.subject] || !events[e]) && !s.offers(c.Scenario()) {
			return false
		}
		subjects[c.subject], events[e] = true, true
		return true
	}
}

func (s *Survey) offers(sc scenario.Scenario) bool {
	areas, abilities := sc.Lacks(s.hello)
	return len(areas)+len(abilities)+len(sc.Denied(s.hello)) == 0 && sc.Impossible(s.hello).Why == ""
}
