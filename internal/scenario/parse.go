package scenario

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/swarmspec/swarmspec/spec"
)

// Error is a fault in a scenario file.
type Error struct {
	File  string
	Line  int
	Cause error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Cause) }

func (e *Error) Unwrap() error { return e.Cause }

// Load reads a scenario file.
func Load(path string) (Scenario, error) {
	f, err := os.Open(path)
	if err != nil {
		return Scenario{}, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err != nil {
		return Scenario{}, err
	}
	return Parse(path, data)
}

// Parse reads a scenario. The file's name goes into errors, which are of type
// [*Error], and into [Scenario.Name].
func Parse(file string, data []byte) (Scenario, error) {
	if len(data) > maxFileSize {
		line := 1 + bytes.Count(data[:maxFileSize], []byte("\n"))
		return Scenario{}, &Error{file, line, fmt.Errorf("the file is over the limit of %d bytes", maxFileSize)}
	}
	p := parser{scenario: Scenario{Name: strings.TrimSuffix(filepath.Base(file), Extension)}}
	for i, line := range Lines(data) {
		if len(p.words) == 0 {
			p.line = i + 1
		}
		if err := p.read(line); err != nil {
			return Scenario{}, &Error{file, p.line, err}
		}
	}
	if err := p.flush(); err != nil {
		return Scenario{}, &Error{file, p.line, err}
	}
	p.scenario.Comment = strings.TrimSpace(strings.Join(p.comment, "\n"))
	return p.scenario, nil
}

// Lines splits a file that a person wrote, and undoes what editors and shells do
// to text: UTF-16, byte order marks, CRLF.
func Lines(data []byte) []string {
	text := string(data)
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if len(data) >= 2 && order.Uint16(data) == '\ufeff' {
			units := make([]uint16, len(data)/2)
			for i := range units {
				units[i] = order.Uint16(data[2*i:])
			}
			text = string(utf16.Decode(units))
		}
	}
	return strings.Split(strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(text), "\n")
}

type parser struct {
	scenario Scenario
	comment  []string
	// words is the step being read, which began on line.
	words []word
	line  int
	begun bool
}

func (p *parser) read(line string) error {
	if i := strings.IndexFunc(line, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }); i >= 0 {
		return fmt.Errorf("a control character at %s, as in a binary file or coloured terminal output", excerpt(line[i:]))
	}
	if comment, ok := strings.CutPrefix(strings.TrimSpace(line), "#"); ok {
		if !p.begun {
			p.comment = append(p.comment, strings.TrimSpace(strings.ToValidUTF8(comment, "?")))
		}
		return nil
	}
	if !utf8.ValidString(line) {
		return errors.New("this is not UTF-8 text")
	}
	words, err := split(line)
	if err != nil {
		return err
	}
	p.words = append(p.words, words...)
	if n := len(words); n > 0 && words[n-1].is(`\`) {
		p.words = p.words[:len(p.words)-1]
		return nil
	}
	return p.flush()
}

func (p *parser) flush() error {
	if len(p.words) == 0 {
		return nil
	}
	step, err := parseStep(p.words)
	first := !p.begun
	p.words, p.begun = nil, true
	switch {
	case err != nil:
		return err
	case step.Verb == SwarmInit && !first:
		return errors.New("swarm init must be the first step")
	case step.Verb == SwarmInit:
		p.scenario.Settings = step.Args
		return checkSettings(step.Args)
	case len(p.scenario.Steps) == maxSteps:
		return fmt.Errorf("the scenario is over the limit of %d steps", maxSteps)
	}
	p.scenario.Steps = append(p.scenario.Steps, step)
	return nil
}

func checkSettings(settings Args) error {
	if NoIngress.In(settings) && IngressSubnet.In(settings) {
		return errors.New("--no-ingress leaves no network for --ingress-subnet")
	}
	// Unless a length is given, a small pool is one subnet.
	pool := Pool.Or(settings, DefaultPool)
	if bits := SubnetBits.Or(settings, 30); Count(pool.Bits()) > bits {
		return fmt.Errorf("the pool %s is too small for subnets of /%d", pool, bits)
	}
	return nil
}

func parseStep(words []word) (Step, error) {
	var step Step
	if last := len(words) - 1; words[last].is("&") {
		step.Race, words = true, words[:last]
	}
	if len(words) > 1 && words[0].is("client") {
		client, err := parseCount(strings.TrimSuffix(words[1].text, ":"), 1, MaxClients)
		if err != nil {
			return step, fmt.Errorf("client %s: %w", excerpt(words[1].text), err)
		}
		step.Client, words = int(client), words[2:]
	}
	if len(words) > 0 && words[0].is("docker") {
		words = words[1:]
	}
	verb, words, err := parseVerb(words)
	if err != nil {
		return step, err
	}
	step.Verb = verb
	if verb.Alone() && (step.Race || step.Client != 0) {
		return step, fmt.Errorf("%s can neither race nor belong to a client", verb)
	}
	if err := step.parseArgs(words); err != nil {
		return step, fmt.Errorf("%s: %w", verb, err)
	}
	return step, nil
}

func parseVerb(words []word) (Verb, []word, error) {
	if len(words) == 0 {
		return "", nil, errors.New("the step is missing")
	}
	noun := strings.ToLower(words[0].text)
	if forms[Verb(noun)] != nil {
		return Verb(noun), words[1:], nil
	}
	if len(words) > 1 {
		if verb := Verb(noun + " " + strings.ToLower(words[1].text)); forms[verb] != nil {
			return verb, words[2:], nil
		}
	}
	var nouns, actions []string
	for _, verb := range slices.Sorted(maps.Keys(forms)) {
		first, second, _ := strings.Cut(string(verb), " ")
		nouns = append(nouns, first)
		if first == noun {
			actions = append(actions, second)
		}
	}
	if actions != nil {
		return "", nil, fmt.Errorf("%s must be followed by one of %s", noun, strings.Join(actions, ", "))
	}
	return "", nil, fmt.Errorf("unknown step %s: want one of %s", excerpt(words[0].text), strings.Join(slices.Compact(nouns), ", "))
}

func (s *Step) parseArgs(words []word) error {
	form := forms[s.Verb]
	var operands []string
	var flags Args
	for len(words) > 0 {
		if !words[0].isFlag() {
			operands, words = append(operands, words[0].text), words[1:]
			continue
		}
		flag, rest, err := form.parseFlag(words)
		if err != nil {
			return err
		}
		flags, words = append(flags, flag), rest
	}
	if s.Verb == ServiceScale && len(operands) == 1 {
		if i := strings.LastIndexByte(operands[0], '='); i >= 0 {
			operands = []string{operands[0][:i], operands[0][i+1:]}
		}
	}
	if err := s.parseOperands(form, operands); err != nil {
		return err
	}
	s.Args = append(s.Args, flags...)
	return nil
}

func (s *Step) parseOperands(form *form, operands []string) error {
	if form.named {
		if len(operands) == 0 {
			return errors.New("the name is missing")
		}
		s.Name, operands = operands[0], operands[1:]
		if form.kind == spec.KindTask && !strings.Contains(s.Name, ".") {
			return fmt.Errorf("%s is no task: want SERVICE.SLOT, or SERVICE.NODE if it is global", excerpt(s.Name))
		}
	}
	for _, o := range form.operands {
		if len(operands) == 0 {
			return fmt.Errorf("the operand %s is missing", o.name)
		}
		value, err := o.parse(operands[0])
		if err != nil {
			return fmt.Errorf("%s %s: %w", o.name, excerpt(operands[0]), err)
		}
		s.Args, operands = append(s.Args, Arg{o, value}), operands[1:]
	}
	if len(operands) > 0 {
		return fmt.Errorf("unexpected word %s", excerpt(operands[0]))
	}
	return nil
}

func (f *form) parseFlag(words []word) (Arg, []word, error) {
	name, text, attached := strings.Cut(words[0].text, "=")
	words = words[1:]
	o, err := f.findFlag(name)
	switch {
	case err != nil:
		return Arg{}, nil, err
	case o.parse == nil && attached:
		return Arg{}, nil, fmt.Errorf("%s takes no value", name)
	case o.parse == nil:
		return Arg{o, Set{}}, words, nil
	case attached:
	case len(words) == 0 || words[0].isFlag() && strings.HasPrefix(words[0].text, "--"):
		return Arg{}, nil, fmt.Errorf("%s needs a value", name)
	default:
		text, words = words[0].text, words[1:]
	}
	value, err := o.parse(text)
	if err != nil {
		return Arg{}, nil, fmt.Errorf("%s %s: %w", name, excerpt(text), err)
	}
	return Arg{o, value}, words, nil
}

func (f *form) findFlag(typed string) (*option, error) {
	name := strings.ToLower(typed)
	if name == "-p" {
		name = "--publish"
	}
	stem, _, _ := strings.Cut(strings.TrimLeft(name, "-"), "-")
	var all, alike []string
	for _, o := range f.flags {
		spelled := "--" + f.spell(o)
		if spelled == name {
			return o, nil
		}
		all = append(all, spelled)
		if strings.HasPrefix(spelled, "--"+stem[:min(len(stem), 4)]) {
			alike = append(alike, spelled)
		}
	}
	const mostListed = 10
	hint := "docs/scenarios.md lists those that it takes"
	switch {
	case all == nil:
		hint = "it takes none"
	case name == "--name" && f.op == spec.OpCreate:
		hint = "unlike in Docker, the name follows the verb"
	case alike != nil && len(alike) <= mostListed:
		hint = "try " + strings.Join(alike, ", ")
	case len(all) <= mostListed:
		hint = "try " + strings.Join(all, ", ")
	}
	return nil, fmt.Errorf("unknown flag %s: %s", excerpt(typed), hint)
}
