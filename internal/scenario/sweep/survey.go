package sweep

import (
	"regexp"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/scenario/generate"
	"github.com/swarmspec/swarmspec/spec"
)

// Survey finds the subjects. The generator draws what suits a cluster, so the
// survey is a [run.Source] that sets one up, and then samples the generator.
type Survey struct {
	hello spec.Hello
	seed  uint64
	// props are those that the target has, and rich are the flags of a service that
	// uses them all.
	props []prop
	rich  scenario.Args
	// staged says that the cluster is set up.
	staged bool

	subjects []*subject
	// machines has the values of each flag with which a node can join.
	machines []scenario.Args
	// objectEvents are what can happen to each kind of prop.
	objectEvents map[spec.Kind][]*event
}

// prop is an object that a service can use.
type prop struct {
	create scenario.Step
	use    scenario.Arg
}

func allProps() []prop {
	network, secret := generate.FirstName(spec.KindNetwork), generate.FirstName(spec.KindSecret)
	config, volume := generate.FirstName(spec.KindConfig), generate.FirstName(spec.KindVolume)
	shared := scenario.Args{scenario.Scope.Is(scenario.MultiScope), scenario.Sharing.Is(spec.ShareAll)}
	return []prop{
		{step(scenario.NetworkCreate, network), scenario.Network.Is(scenario.Attachment{Network: network})},
		{step(scenario.SecretCreate, secret), scenario.Secret.Is(scenario.File{Source: secret})},
		{step(scenario.ConfigCreate, config), scenario.Config.Is(scenario.File{Source: config})},
		{step(scenario.VolumeCreate, volume, shared...), scenario.Mounted.Is(scenario.Mount{Source: volume, Target: "/a"})},
	}
}

// NewSurvey is for a target. The seed picks the order of the cases, and the nodes
// and the schedule of each.
func NewSurvey(hello spec.Hello, seed uint64) *Survey {
	s := &Survey{hello: hello, seed: seed, objectEvents: map[spec.Kind][]*event{}}
	rich := step(scenario.ServiceCreate, service, scenario.Publish.Is(scenario.Port{Target: 80}))
	for _, p := range allProps() {
		if s.offers(scenario.Scenario{Steps: []scenario.Step{p.create, step(scenario.ServiceCreate, service, p.use)}}) {
			s.props, rich.Args = append(s.props, p), append(rich.Args, p.use)
		}
	}
	rich, _ = scenario.OfferOf(hello).Trim(rich)
	s.rich = rich.Args
	return s
}

// Settings are the defaults.
func (*Survey) Settings() scenario.Args { return nil }

// Next sets the cluster up, and ends the run once it has sampled the generator.
func (s *Survey) Next(view run.View) (steps []scenario.Step) {
	if s.staged {
		s.sample(generate.NewSampler(s.hello, view))
		return nil
	}
	s.staged = true
	for _, p := range s.props {
		steps = append(steps, p.create)
	}
	// After an update there is a spec to roll back to.
	return append(steps, step(scenario.ServiceCreate, service, s.rich...), step(scenario.ServiceUpdate, service))
}

var modes = []spec.ServiceMode{spec.Replicated, spec.Global, spec.ReplicatedJob, spec.GlobalJob}

func (s *Survey) sample(sampler *generate.Sampler) {
	flagsOf := func(verb scenario.Verb) func(scenario.Args) []scenario.Step {
		return func(args scenario.Args) []scenario.Step { return []scenario.Step{step(verb, service, args...)} }
	}
	places := map[string]int{}
	for _, flag := range distinct(words{}.learn, slices.Concat(sampler.Machines()...), joinWith) {
		option := about(joinWith(flag)).option
		if _, known := places[option]; !known {
			places[option], s.machines = len(s.machines), append(s.machines, nil)
		}
		s.machines[places[option]] = append(s.machines[places[option]], flag)
	}
	seen := words{}
	for _, mode := range modes {
		inMode, pairs := words{}, words{}
		parts, create := sampler.Parts(mode), flagsOf(scenario.ServiceCreate)
		add := func(flags scenario.Args, recombined bool) {
			sub := about(create(flags))
			sub.flags, sub.recombined = flags, recombined
			s.add(sub, mode)
		}
		for _, flags := range distinct(inMode.learn, parts, create) {
			pairs.learnPairs(create(flags))
			add(flags, false)
		}
		for _, flags := range distinct(pairs.learnPairs, parts, create) {
			add(flags, true)
		}
		for word := range inMode {
			seen[word] = true
		}
	}
	for _, settings := range distinct(seen.learn, sampler.Settings(), flagsOf(scenario.SwarmInit)) {
		sub := about(flagsOf(scenario.SwarmInit)(settings))
		sub.settings, sub.flags = settings, s.rich
		s.add(sub, modes...)
	}
	for _, steps := range distinct(seen.learn, sampler.Moves(), func(steps []scenario.Step) []scenario.Step { return steps }) {
		s.addMove(steps)
	}
}

func joinWith(flag scenario.Arg) []scenario.Step {
	return []scenario.Step{step(scenario.NodeJoin, node, flag)}
}

// about names a subject after some steps.
func about(steps []scenario.Step) subject {
	last := steps[len(steps)-1]
	option := string(last.Verb)
	for _, flag := range last.Flags() {
		option += " --" + flag.Name
	}
	return subject{name: text(steps), option: option}
}

// addMove makes a subject of a move's steps.
func (s *Survey) addMove(steps []scenario.Step) {
	sub, last := about(steps), steps[len(steps)-1]
	kind, creates := last.Verb.Kind(), last.Verb.Op() == spec.OpCreate
	i := slices.IndexFunc(s.props, func(p prop) bool { return p.create.Verb.Kind() == kind && p.create.Name == last.Name })
	switch {
	case creates && kind == spec.KindService && last.Name == service:
		sub.before, sub.flags = steps[:len(steps)-1], last.Args
		s.add(sub, scenario.Mode.Or(last.Args, spec.Replicated))
		return
	case creates && i >= 0:
		sub.before, sub.flags, sub.object = steps, scenario.Args{s.props[i].use}, kind
	case i >= 0:
		sub.after, sub.flags = steps, scenario.Args{s.props[i].use}
		if len(steps) == 1 && !reads(steps) {
			s.objectEvents[kind] = append(s.objectEvents[kind], &event{name: sub.name, parts: []part{fixed(last)}})
		}
	case kind == spec.KindService:
		sub.after, sub.flags = steps, s.rich
	default:
		sub.after = steps
	}
	s.add(sub, modes...)
}

// add gives a subject the props that it names and does not make, and lists it in
// some modes.
func (s *Survey) add(sub subject, modes ...spec.ServiceMode) {
	steps := slices.Concat(sub.before, []scenario.Step{step(scenario.ServiceCreate, service, sub.flags...)}, sub.after)
	named := token.FindAllString(text(steps), -1)
	for _, p := range s.props {
		makes := func(own scenario.Step) bool { return own.Verb == p.create.Verb && own.Name == p.create.Name }
		if slices.Contains(named, p.create.Name) && !slices.ContainsFunc(sub.before, makes) {
			sub.before = slices.Concat([]scenario.Step{p.create}, sub.before)
		}
	}
	for _, mode := range modes {
		sub.mode = mode
		s.subjects = append(s.subjects, new(sub))
	}
}

func text(steps []scenario.Step) string {
	var lines []string
	for _, s := range steps {
		lines = append(lines, s.String())
	}
	return strings.Join(lines, "; ")
}

// A word is a piece of one option's value. A port, say, has a word for each of
// its fields. Sweeping words and not whole values keeps the cases few.
type word struct{ option, piece string }

type words map[word]bool

var token = regexp.MustCompile(`\w+|[^\w]+|^$`)

// learn adds the words of some steps, and reports whether any was new.
func (w words) learn(steps []scenario.Step) bool {
	before := len(w)
	note := func(option, value string) {
		for _, piece := range token.FindAllString(value, -1) {
			w[word{option, piece}] = true
		}
	}
	for _, s := range steps {
		w[word{string(s.Verb), s.Name}] = true
		note(string(s.Verb), strings.Join(s.Operands(), " "))
		verb := s.Verb
		// An event gives each flag of a new service to an old one too.
		if verb == scenario.ServiceUpdate || verb == scenario.ServiceRollback {
			verb = scenario.ServiceCreate
		}
		for _, flag := range s.Flags() {
			note(string(verb)+" "+strings.TrimSuffix(flag.Name, "-add"), flag.Value)
		}
	}
	return len(w) > before
}

// learnPairs does the same for any two words of one flag. A constraint, say, can be
// wrong for one kind of value under one operator alone.
func (w words) learnPairs(steps []scenario.Step) bool {
	before := len(w)
	for _, s := range steps {
		for _, flag := range s.Flags() {
			pieces := token.FindAllString(flag.Value, -1)
			for i, piece := range pieces {
				for _, earlier := range pieces[:i] {
					w[word{flag.Name, earlier + " " + piece}] = true
				}
			}
		}
	}
	return len(w) > before
}

// distinct keeps the shortest samples that have between them all that is new to learn.
func distinct[T any](learn func([]scenario.Step) bool, samples []T, steps func(T) []scenario.Step) (kept []T) {
	var texts []string
	byText := map[string]T{}
	for _, sample := range samples {
		t := text(steps(sample))
		if _, repeat := byText[t]; !repeat {
			texts, byText[t] = append(texts, t), sample
		}
	}
	slices.SortStableFunc(texts, func(a, b string) int { return len(a) - len(b) })
	for _, t := range texts {
		if learn(steps(byText[t])) {
			kept = append(kept, byText[t])
		}
	}
	return kept
}
