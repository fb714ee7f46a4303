package scenario

import (
	"math"
	"slices"
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// Every variant below is strictly simpler than its original, so a shrinker that
// keeps taking them comes to an end. Dropping steps is left to the shrinker.

// SimplerWhole lists the simplifications that concern more than one step: no
// clients, no races, simpler settings, and an update folded into its create.
func (s Scenario) SimplerWhole() []Scenario {
	var variants []Scenario
	everyStep := func(applies func(Step) bool, change func(*Step)) {
		if !slices.ContainsFunc(s.Steps, applies) {
			return
		}
		variant := s.replacing(0, 0)
		for i, step := range s.Steps {
			if applies(step) {
				change(&variant.Steps[i])
			}
		}
		variants = append(variants, variant)
	}
	concurrent := func(step Step) bool { return step.Client != 0 }
	everyStep(concurrent, func(step *Step) { step.Client, step.Race = 0, false })
	everyStep(concurrent, func(step *Step) { step.Client, step.Race = 0, true })
	everyStep(func(step Step) bool { return step.Race }, func(step *Step) { step.Race = false })

	for _, init := range s.Init().Simpler() {
		if checkSettings(init.Args) == nil {
			variant := s
			variant.Settings = init.Args
			variants = append(variants, variant)
		}
	}
	for i := range s.Steps {
		if variant, ok := s.folded(i); ok {
			variants = append(variants, variant)
		}
	}
	return variants
}

// folded merges step i, if it is a service's first update, into its create.
func (s Scenario) folded(i int) (Scenario, bool) {
	update := s.Steps[i]
	if update.Verb != ServiceUpdate && update.Verb != ServiceScale ||
		slices.ContainsFunc(update.Args, func(a Arg) bool { return !slices.Contains(createFlags, a.option) }) {
		return s, false
	}
	for j, create := range slices.Backward(s.Steps[:i]) {
		if create.Name == update.Name && create.Verb.Kind() == spec.KindService {
			update.Verb, update.Args = ServiceCreate, slices.Concat(create.Args, update.Args)
			return s.replacing(i, i+1, update).replacing(j, j+1), create.Verb == ServiceCreate
		}
	}
	return s, false
}

func (s Scenario) replacing(from, to int, steps ...Step) Scenario {
	s.Steps = slices.Concat(s.Steps[:from], steps, s.Steps[to:])
	return s
}

// Simpler lists the steps that are one simplification away, boldest first: a
// flag dropped, settling in place of racing, a plainer verb, a lower value, a
// plainer flag.
func (s Step) Simpler() []Step {
	var variants []Step
	add := func(change func(*Step)) {
		variant := s
		change(&variant)
		variants = append(variants, variant)
	}
	operands := len(forms[s.Verb].operands)
	if len(s.Args) > operands+1 {
		add(func(v *Step) { v.Args = s.Args[:operands:operands] })
	}
	for i := operands; i < len(s.Args); i++ {
		add(func(v *Step) { v.Args = slices.Concat(s.Args[:i], s.Args[i+1:]) })
	}
	if s.Race {
		add(func(v *Step) { v.Race = false })
	}
	if s.Client != 0 {
		add(func(v *Step) { v.Client = 0 })
	}
	if verb, ok := plainerVerbs[s.Verb]; ok {
		add(func(v *Step) { v.Verb = verb })
	}
	if s.Verb == ServiceUpdate && len(s.Args) == 1 && Replicas.In(s.Args) {
		add(func(v *Step) { v.Verb = ServiceScale })
	}
	for i, arg := range s.Args {
		for _, value := range arg.simpler() {
			add(func(v *Step) {
				v.Args = slices.Clone(s.Args)
				v.Args[i].value = value
			})
		}
	}
	for i, arg := range s.Args {
		if plain, ok := arg.plainer(); ok {
			add(func(v *Step) { v.Args = slices.Concat(s.Args[:i], Args{plain}, s.Args[i+1:]) })
		}
	}
	// Many faults need just any update that replaces tasks. Written alike, they
	// are reported once.
	if s.Verb == ServiceUpdate && len(s.Args) <= 2 && !Force.In(s.Args) {
		for i := range s.Args {
			add(func(v *Step) { v.Args = slices.Concat(s.Args[:i], s.Args[i+1:], Args{Force.Is(Set{})}) })
		}
	}
	return variants
}

var plainerVerbs = map[Verb]Verb{Probe: Converge, Converge: Settle, LeaderStop: LeaderChange}

// plainer is a more common flag that does nearly the same.
func (a Arg) plainer() (Arg, bool) {
	if again, ok := NetworkAgain.Of(a); ok {
		return Network.Is(again), true
	}
	if run, ok := a.value.(portRun); ok && a.option.adds {
		return Publish.Is(run.ports()[0]), true
	}
	return a, false
}

func (a Arg) simpler() []Value {
	var values []Value
	add := func(differs bool, value Value) {
		if differs {
			values = append(values, value)
		}
	}
	switch v := a.value.(type) {
	case Count:
		// A large number is a seed, a size or past a limit: those just below it
		// are no simpler, and may be costly to try. Nor are larger subnets simpler.
		if v > maxNodes || a.option == SubnetBits.option {
			add(v >= math.MaxInt32 && !a.option.incidental(), Count(2))
			break
		}
		for _, n := range slices.Compact([]Count{0, min(1, v/2), v / 2, v - 1}) {
			add(a.option.least <= n && n < v, n)
		}
	case time.Duration:
		for _, d := range []time.Duration{0, time.Second, 5 * time.Second, 10 * time.Second, time.Minute} {
			add(d < v, d)
		}
		add(v < 0, time.Duration(0))
	case spec.TaskState:
		add(v > spec.TaskRunning && v != spec.TaskFailed, spec.TaskFailed)
	case Ratio:
		add(v != 0, Ratio(0))
	case Port:
		add(v.Name != "", Port{"", v.Protocol, v.Target, v.Published, v.Mode})
		add(v.Protocol != spec.TCP, Port{v.Name, spec.TCP, v.Target, v.Published, v.Mode})
		add(v.Mode != spec.PublishIngress, Port{v.Name, v.Protocol, v.Target, v.Published, spec.PublishIngress})
		add(v.Published != 0, Port{v.Name, v.Protocol, v.Target, 0, v.Mode})
		add(v.Published > math.MaxUint16, Port{v.Name, v.Protocol, v.Target, 8080, v.Mode})
		add(v.Target > math.MaxUint16, Port{v.Name, v.Protocol, 80, v.Published, v.Mode})
	case Attachment:
		add(len(v.Aliases) > 0, Attachment{Network: v.Network, Address: v.Address})
		add(v.Address.IsValid(), Attachment{Network: v.Network, Aliases: v.Aliases})
	case Generic:
		add(v.Count > 1, Generic{Kind: v.Kind, Count: 1})
	case File:
		add(v.Target != "", File{Source: v.Source})
	case Mount:
		add(v.ReadOnly, Mount{Source: v.Source, Target: v.Target})
	case CPUs:
		add(v != 1e9, CPUs(1e9))
	case Bytes:
		add(v != 1<<30, Bytes(1<<30))
	}
	return values
}
