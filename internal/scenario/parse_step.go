package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/scenario/paste"
	"github.com/swarmspec/swarmspec/spec"
)

// parseSteps reads one command. It is several steps if it names several objects.
func (p *parser) parseSteps(words []paste.Word) ([]Step, error) {
	var race bool
	var client Count
	if last := len(words) - 1; words[last].Is("&") {
		race, words = true, words[:last]
	}
	if len(words) > 1 && words[0].Is("client") {
		var err error
		if client, err = parseCount(strings.TrimSuffix(words[1].Text, ":"), 1, MaxClients); err != nil {
			return nil, fmt.Errorf("client %s: %w", paste.Excerpt(words[1].Text), err)
		}
		words = words[2:]
	}
	words, docker, err := shell.Unwrap(words)
	if err != nil || docker && len(words) > 0 && slices.Contains(bystanders, words[0].Text) {
		return nil, err
	}
	verb, words, err := parseVerb(respell(words), docker)
	if err != nil {
		return nil, err
	}
	if verb.Alone() && (race || client != 0) {
		return nil, fmt.Errorf("%s can neither race nor belong to a client", verb)
	}
	steps, err := p.parseArgs(verb, words, docker)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", verb, err)
	}
	if len(steps) > 0 && countOpaque(steps[0].Args) > maxCostlyFlags {
		return nil, fmt.Errorf("%s: it is over the limit of %d flags for the environment, mounts and the like", verb, maxCostlyFlags)
	}
	for i := range steps {
		steps[i].Race, steps[i].Client = race, int(client)
	}
	return steps, nil
}

func parseVerb(words []paste.Word, docker bool) (Verb, []paste.Word, error) {
	if len(words) == 0 {
		return "", nil, errors.New("the step is missing")
	}
	noun := strings.ToLower(words[0].Text)
	if forms[Verb(noun)] != nil {
		return Verb(noun), words[1:], nil
	}
	if len(words) > 1 {
		if verb := Verb(noun + " " + strings.ToLower(words[1].Text)); forms[verb] != nil {
			return verb, words[2:], nil
		}
	}
	return "", nil, unknownVerb(words, docker)
}

func unknownVerb(words []paste.Word, docker bool) error {
	noun := strings.ToLower(words[0].Text)
	advice := instead[noun]
	if len(words) > 1 {
		advice = cmp.Or(advice, instead[noun+" "+strings.ToLower(words[1].Text)])
	}
	var actions []string
	for _, verb := range slices.Sorted(maps.Keys(forms)) {
		if action, ok := strings.CutPrefix(string(verb), noun+" "); ok {
			actions = append(actions, action)
		}
	}
	switch {
	case advice != "":
		return errors.New("this is no step: " + advice)
	case actions != nil:
		return fmt.Errorf("%s must be followed by one of %s", noun, strings.Join(actions, ", "))
	case docker:
		return fmt.Errorf("docker %s does not act on a swarm's control plane: leave it out", paste.Excerpt(words[0].Text))
	}
	return fmt.Errorf("unknown step %s: want one of %s", paste.Excerpt(words[0].Text), strings.Join(nouns(), ", "))
}

// nouns are the first words of all steps, sorted.
func nouns() (all []string) {
	for verb := range forms {
		noun, _, _ := strings.Cut(string(verb), " ")
		all = append(all, noun)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

var shell = paste.Reader{Nouns: nouns(), SkipFlags: func(words []paste.Word) ([]paste.Word, error) {
	_, rest, err := dockerItself.parseFlags(words)
	return rest, err
}}

func (p *parser) parseArgs(verb Verb, all []paste.Word, docker bool) ([]Step, error) {
	if verb == ContainerRun {
		return p.parseRun(all, docker)
	}
	form := forms[verb]
	flags, words, err := form.parseFlags(all)
	if err != nil {
		return nil, err
	}
	if verb == ServiceCreate {
		switch {
		case docker && !nameFlag.In(flags) && len(words) > 0 && !Image.In(flags) && !namesService(all):
			p.unnamed++
			flags = append(flags, nameFlag.Is(Text(fmt.Sprint("unnamed-", p.unnamed))))
			fallthrough
		case nameFlag.In(flags):
			step := inDockersForm(flags, words)
			if docker {
				step = step.asClientReads()
			}
			return []Step{step}, nil
		case len(words) > 1 && !words[1].IsFlag() && !words[1].Is("&"),
			len(words) > 0 && looksLikeImage(words[0]) && (docker || len(flags) > 0):
			return nil, imageForName(words[0])
		}
	}
	var operands []string
	for len(words) > 0 {
		operands = append(operands, words[0].Text)
		var more Args
		if more, words, err = form.parseFlags(words[1:]); err != nil {
			return nil, err
		}
		flags = append(flags, more...)
	}
	if nameFlag.In(flags) {
		return nil, errNameAfterOperand
	}
	if form.check != nil {
		if err := form.check(flags); err != nil {
			return nil, err
		}
	}
	if verb == NetworkCreate && docker {
		if len(flags) > maxCostlyFlags {
			return nil, fmt.Errorf("it is over the limit of %d flags", maxCostlyFlags)
		}
		flags = bySubnet(flags)
	}
	each := operandsOfEach(verb, operands)
	if len(each) > 1 && len(each)*len(flags) > MaxSteps {
		return nil, fmt.Errorf("its names times its flags are over the limit of %d", MaxSteps)
	}
	var steps []Step
	for _, own := range each {
		step := Step{Verb: verb}
		if err := step.parseOperands(own); err != nil {
			return nil, err
		}
		step.Args = append(step.Args, flags...)
		if docker && verb != ServiceCreate {
			step = step.asClientReads()
		}
		steps = append(steps, step)
	}
	return steps, nil
}

// operandsOfEach deals a command's operands out to its steps.
func operandsOfEach(verb Verb, operands []string) [][]string {
	var each [][]string
	switch form := forms[verb]; {
	case len(operands) == 0 && verb == NodeTasks:
		operands = []string{"self"}
	case len(operands) == 0, slices.Contains(operands, "&"):
	case verb == ServiceScale:
		for _, operand := range operands {
			i := strings.LastIndexByte(operand, '=')
			if i < 0 {
				return [][]string{operands}
			}
			each = append(each, []string{operand[:i], operand[i+1:]})
		}
	case form.op == spec.OpRemove, form.op == spec.OpGet, form.named && form.op == spec.OpList,
		verb == NodeUpdate, verb == ContainerRemove:
		each = slices.Collect(slices.Chunk(operands, 1))
	case len(operands) == 2 && (verb == SecretCreate || verb == ConfigCreate):
		// The file is not read: the value is made up.
		operands = operands[:1]
	case verb == TaskList:
		operands = nil
	}
	if each == nil {
		return [][]string{operands}
	}
	return each
}

func (s *Step) parseOperands(operands []string) error {
	form := forms[s.Verb]
	if form.named {
		if len(operands) == 0 {
			return errors.New("the name is missing")
		}
		s.Name, operands = operands[0], operands[1:]
		if form.kind == spec.KindTask && form.op != spec.OpList && !strings.Contains(s.Name, ".") {
			return fmt.Errorf("%s is no task: want SERVICE.SLOT, or SERVICE.NODE if it is global", paste.Excerpt(s.Name))
		}
	}
	for _, o := range form.operands {
		if len(operands) == 0 {
			return fmt.Errorf("the operand %s is missing", o.name)
		}
		value, err := o.parse(operands[0])
		if err != nil {
			return fmt.Errorf("%s %s: %w", o.name, paste.Excerpt(operands[0]), err)
		}
		s.Args, operands = append(s.Args, Arg{o, value}), operands[1:]
	}
	if len(operands) > 0 {
		return fmt.Errorf("unexpected word %s", paste.Excerpt(operands[0]))
	}
	return nil
}
