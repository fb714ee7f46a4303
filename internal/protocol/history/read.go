package history

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/spec"
)

// Error is a history that is corrupt, or of a newer version.
type Error struct {
	Line int
	// Cause is safe to show, and quotes the line where that helps.
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// Reader reads a history in memory that does not grow with its length. Every
// event that it yields is well formed, and every reply answers a call.
type Reader struct {
	lines    *wire.Lines
	inFlight map[spec.RequestID]question
	events   int
	complete bool
	err      error
}

type question struct {
	op   spec.Op
	kind spec.Kind
}

// NewReader reads from r.
func NewReader(r io.Reader) *Reader {
	return &Reader{lines: wire.NewLines(r), inFlight: map[spec.RequestID]question{}}
}

// Events yields the events up to the end, or up to the first error. Range over
// it once, and then ask [Reader.Err] and [Reader.Truncated].
func (r *Reader) Events() iter.Seq[spec.Event] {
	return func(yield func(spec.Event) bool) {
		for err := r.readHeader(); r.goesOn(err); {
			var e spec.Event
			if e, err = r.readEvent(); err == nil && !yield(e) {
				return
			}
		}
	}
}

// Err is an [*Error], an error of the underlying reader, or nil.
func (r *Reader) Err() error { return r.err }

// Truncated reports whether the history was sound as far as it went, but
// stopped before its last line.
func (r *Reader) Truncated() bool { return r.err == nil && !r.complete }

func (r *Reader) goesOn(err error) bool {
	if !errors.Is(err, io.EOF) {
		r.err = err
	}
	return err == nil
}

func (r *Reader) corrupt(line []byte, cause error) error {
	if len(line) == 0 {
		return &Error{r.lines.Number(), cause.Error()}
	}
	return &Error{r.lines.Number(), cause.Error() + ": " + wire.Quote(line)}
}

// next returns a line, and whether the input ended before its newline.
func (r *Reader) next() (line []byte, last bool, err error) {
	line, err = r.lines.Next()
	switch {
	case errors.Is(err, wire.ErrLongLine):
		return nil, false, r.corrupt(line, err)
	case errors.Is(err, io.EOF) && len(line) > 0:
		return line, true, nil
	}
	return line, false, err
}

func (r *Reader) readHeader() error {
	line, _, err := r.next()
	if errors.Is(err, io.EOF) {
		return r.corrupt(nil, errors.New("not a history: the file is empty"))
	} else if err != nil {
		return err
	}
	var h header // A newer version may have more fields.
	switch err := json.Unmarshal(line, &h); {
	case err != nil || h.Format != formatName || h.Version < 1:
		return r.corrupt(line, fmt.Errorf(`not a history, which starts with {"format":%q,"version":%d}`, formatName, formatVersion))
	case h.Version > formatVersion:
		return r.corrupt(nil, fmt.Errorf("the history has version %d, and this swarmspec reads up to version %d: use a newer one", h.Version, formatVersion))
	}
	return nil
}

func (r *Reader) readEvent() (spec.Event, error) {
	line, last, err := r.next()
	if err != nil {
		return spec.Event{}, err
	}
	var record struct {
		spec.Event
		trailer
	}
	switch err = wire.Decode(line, &record); {
	case last && errors.Is(err, wire.ErrCut):
		return spec.Event{}, io.EOF
	case err != nil:
	case record.End != nil && record.Event == spec.Event{}:
		return spec.Event{}, r.readEnd(*record.End)
	default:
		err = r.admit(&record.Event)
	}
	if err != nil {
		return spec.Event{}, r.corrupt(line, err)
	}
	return record.Event, nil
}

func (r *Reader) readEnd(events int) error {
	if events != r.events {
		return r.corrupt(nil, fmt.Errorf("the history was saved with %d events and now has %d: if that is meant, correct this line", events, r.events))
	}
	line, _, err := r.next()
	if err == nil {
		return r.corrupt(line, errors.New("text follows the end of the history"))
	}
	r.complete = true
	return err
}

// admit checks an event, by itself and in its place.
func (r *Reader) admit(e *spec.Event) error {
	if err := wire.CheckEvent(e); err != nil {
		return err
	}
	r.events++
	switch {
	case (r.events == 1) != (e.Hello != nil):
		return errors.New("a history has one hello, as its first event")
	case e.Call != nil:
		if _, twice := r.inFlight[e.Call.ID]; twice {
			return fmt.Errorf("request %d is already in flight", e.Call.ID)
		}
		r.inFlight[e.Call.ID] = question{e.Call.Op, e.Call.Kind}
	case e.Reply != nil:
		q, ok := r.inFlight[e.Reply.ID]
		if !ok {
			return fmt.Errorf("a reply to request %d, which is not in flight", e.Reply.ID)
		}
		delete(r.inFlight, e.Reply.ID)
		return wire.CheckAnswer(q.op, q.kind, e.Reply)
	case e.Barrier != "":
		clear(r.inFlight)
	}
	return nil
}
