package dump

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/swarmspec/swarmspec/spec"
)

var errNoObject = errors.New("this is no service, task, network, node, secret, config or volume")

// headBytes is how much of a text's start is kept, to say what it is if it is no JSON.
const headBytes = 1 << 12

// foreignError is about a file in which nothing looks like Docker's output.
type foreignError struct{ error }

// stream is one file or reply: objects, and arrays of them, one after another.
// No error quotes it, since any part of it may be a password.
type stream struct {
	name    string
	decoder *jsontext.Decoder
	meter   meter
	// head is the start of the text, and kind that of the last object.
	head    []byte
	kind    spec.Kind
	objects int
}

// read collects the objects of a stream, and counts the arrays that had none.
func (c *collector) read(name string, r io.Reader) (emptyLists int, err error) {
	text := bufio.NewReader(transform.NewReader(bufio.NewReaderSize(r, 1<<16), unicode.BOMOverride(transform.Nop)))
	head, _ := text.Peek(headBytes) // An error comes again with the next read.
	if len(bytes.TrimSpace(head)) == 0 && len(head) < headBytes {
		c.Notes = append(c.Notes, name+" is empty, as if the command that wrote it had failed")
	}
	s := &stream{name: name, head: bytes.Clone(head), meter: meter{Reader: &withoutRemarks{text: text}, total: &c.bytes}}
	s.decoder = jsontext.NewDecoder(&s.meter, lenient)
	for {
		switch next := s.decoder.PeekKind(); next {
		case '[', ']':
			if _, err = s.decoder.ReadToken(); err != nil {
				return 0, s.malformed(err)
			}
			if next == ']' && c.Redacted {
				c.savedIn = name
			}
			if next == '[' && s.decoder.PeekKind() == ']' {
				emptyLists++
			}
		default:
			if err := s.object(c); errors.Is(err, io.EOF) {
				return emptyLists, nil
			} else if err != nil {
				return 0, err
			}
		}
	}
}

func (s *stream) object(c *collector) error {
	raw, err := s.decoder.ReadValue()
	switch {
	case err == io.EOF: //nolint:errorlint // Only the bare error is the end between two values.
		return err
	case err != nil:
		return s.malformed(err)
	case raw.Kind() != '{':
		return s.notJSON(s.lineAt(0))
	}
	s.meter.sinceObject = 0
	kind, err := c.add(raw)
	if err == nil {
		s.kind = kind
		s.objects++
		return nil
	}
	line := s.lineAt(0) - bytes.Count(raw, []byte("\n"))
	if errors.Is(err, errNoObject) {
		return s.foreignIfFirst(s.errorAt(line, "%w; %s", err, s.advice()))
	}
	return s.errorAt(line, "%w", err)
}

// lineAt is the line of a byte that is so far ahead of the decoder.
func (s *stream) lineAt(ahead int64) int {
	unread := s.decoder.UnreadBuffer()
	return 1 + s.meter.lines - bytes.Count(unread[min(max(ahead, 0), int64(len(unread))):], []byte("\n"))
}

func (s *stream) errorAt(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", s.name, line, fmt.Errorf(format, args...))
}

func (s *stream) malformed(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok || s.meter.failed != nil {
		return s.errorAt(s.lineAt(0), "%w", cmp.Or(s.meter.failed, err))
	}
	line := s.lineAt(syntax.ByteOffset - s.decoder.InputOffset())
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return s.errorAt(line, "the JSON is cut short; %s", s.advice())
	case syntax.JSONPointer == "" && s.decoder.StackDepth() == 0, s.objects == 0 && s.likelyKind() == "":
		return s.notJSON(line)
	}
	return s.errorAt(line, "the JSON is broken, as if a part were missing or a line wrapped; %s", s.advice())
}

var (
	prettyOutput = regexp.MustCompile(`(?m)^ID:\s+\w+\s*$`)
	tableOutput  = regexp.MustCompile(`(?m)^(NETWORK )?ID\s+(NAME|HOSTNAME)\s`)
)

func (s *stream) notJSON(line int) error {
	switch {
	case prettyOutput.Match(s.head):
		return s.errorAt(line, "this is the output of --pretty, which leaves out too much; %s", s.advice())
	case tableOutput.Match(s.head):
		return s.errorAt(line, "this is a table from ls or ps, which leaves out too much; %s", s.advice())
	}
	return s.foreignIfFirst(s.errorAt(line,
		"this is not Docker's JSON: a message, --pretty output, or a paste that lacks its start; %s", s.advice()))
}

func (s *stream) foreignIfFirst(err error) error {
	if s.objects == 0 && s.likelyKind() == "" {
		return foreignError{err}
	}
	return err
}

func (s *stream) advice() string {
	if kind := s.likelyKind(); kind != "" {
		return fmt.Sprintf("save it again with `%s > %ss.json`", Command(kind), kind)
	}
	return fmt.Sprintf("save each kind as in `%s > services.json`", Command(spec.KindService))
}

// signs are words by which text shows its kind even if it cannot be read.
var signs = []struct {
	kind  spec.Kind
	words *regexp.Regexp
}{
	{spec.KindService, regexp.MustCompile(`"TaskTemplate"|Service Mode:|\sREPLICAS\s`)},
	{spec.KindTask, regexp.MustCompile(`"ContainerSpec"|"DesiredState"|DESIRED STATE`)},
	{spec.KindNode, regexp.MustCompile(`"Availability"|Availability:|\sAVAILABILITY\s`)},
	{spec.KindNetwork, regexp.MustCompile(`"Scope"|NETWORK ID`)},
	{spec.KindConfig, regexp.MustCompile(`"Data"|(?m)^Data:`)},
	{spec.KindSecret, regexp.MustCompile(`"CreatedAt"|Created at:`)},
}

func (s *stream) likelyKind() spec.Kind {
	if s.kind != "" {
		return s.kind
	}
	for _, sign := range signs {
		if sign.words.Match(s.head) {
			return sign.kind
		}
	}
	return ""
}
