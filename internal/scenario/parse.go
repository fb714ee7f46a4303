package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/swarmspec/swarmspec/internal/scenario/paste"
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
	data, err := io.ReadAll(io.LimitReader(f, MaxFileSize+1))
	if err != nil {
		return Scenario{}, err
	}
	s, err := Parse(path, data)
	s.Thorough = true
	return s, err
}

// Parse reads a scenario. The file's name goes into errors, which are of type
// [*Error], and into [Scenario.Name].
func Parse(file string, data []byte) (Scenario, error) {
	p := parser{scenario: Scenario{Name: strings.TrimSuffix(filepath.Base(file), Extension)}}
	if err := p.readAll(data); err != nil {
		err.File = file
		return Scenario{}, err
	}
	p.scenario.Comment = strings.TrimSpace(strings.Join(p.comment, "\n"))
	return p.scenario, nil
}

// ParseSteps reads steps for a cluster that is running already, and the line of each.
func ParseSteps(data []byte) (steps []Step, lines []int, err *Error) {
	p := lateParser()
	err = p.readAll(data)
	return p.scenario.Steps, p.lines, err
}

// lateParser makes up names that differ from those of the parsers before it.
func lateParser() *parser { return &parser{begun: true, unnamed: rand.IntN(1 << 30)} }

func (p *parser) readAll(data []byte) *Error {
	if len(data) > MaxFileSize {
		line := 1 + bytes.Count(data[:MaxFileSize], []byte("\n"))
		return &Error{Line: line, Cause: fmt.Errorf("the file is over the limit of %d bytes", MaxFileSize)}
	}
	for i, line := range Lines(data) {
		if len(p.words) == 0 {
			p.line = i + 1
		}
		if err := p.read(line); err != nil {
			return &Error{Line: p.line, Cause: err}
		}
	}
	if err := p.flush(); err != nil {
		return &Error{Line: p.line, Cause: err}
	}
	return nil
}

// Lines splits a file that a person wrote, and undoes what editors and shells do
// to text: UTF-16, byte order marks, CRLF.
func Lines(data []byte) []string {
	// What cannot be decoded is kept, for the reader to report with its line.
	text, _, _ := transform.Bytes(encoding.BOMOverride(transform.Nop), data)
	return strings.Split(strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n").Replace(string(text)), "\n")
}

// ParseLine reads the steps of one line, as they are typed at a prompt.
func ParseLine(line string) ([]Step, error) {
	p := lateParser()
	if err := p.read(line); err != nil {
		return nil, err
	}
	err := p.flush()
	return p.scenario.Steps, err
}

type parser struct {
	scenario Scenario
	comment  []string
	// lines has the line of each step.
	lines []int
	// words is the step being read, which began on line.
	words  []paste.Word
	line   int
	pasted bool
	begun  bool
	// unnamed is the number in the last name that was made up for a service.
	unnamed int
}

func (p *parser) read(line string) error {
	if i := strings.IndexFunc(line, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }); i >= 0 {
		return fmt.Errorf("a control character at %s, as in a binary file or coloured terminal output", paste.Excerpt(line[i:]))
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
	if len(p.words) == 0 {
		p.pasted = shell.IsPasted(line)
	}
	if p.pasted {
		line = paste.PlainLine(line, len(p.words) > 0)
	}
	words, err := paste.Split(line, p.pasted)
	if err != nil {
		return err
	}
	p.words = append(p.words, words...)
	if n := len(words); n > 0 && words[n-1].Is(`\`) {
		p.words = p.words[:len(p.words)-1]
		return nil
	}
	return p.flush()
}

func (p *parser) flush() error {
	if len(p.words) == 0 {
		return nil
	}
	lines := shell.Commands(p.words)
	p.words = nil
	for _, words := range lines {
		steps, err := p.parseSteps(words)
		if err != nil {
			return err
		}
		for _, step := range steps {
			if err := p.add(step); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *parser) add(step Step) error {
	first := !p.begun
	p.begun = true
	switch {
	case step.Verb == SwarmInit && !first:
		return errors.New("swarm init must be the first step")
	case step.Verb == SwarmInit:
		p.scenario.Settings = step.Args
		return checkSettings(step.Args)
	case len(p.scenario.Steps) == MaxSteps:
		return fmt.Errorf("the scenario is over the limit of %d steps", MaxSteps)
	}
	p.scenario.Steps, p.lines = append(p.scenario.Steps, step), append(p.lines, p.line)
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
