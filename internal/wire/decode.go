package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	fast "github.com/segmentio/encoding/json"
)

// ErrCut is a line that is well formed as far as it goes.
var ErrCut = errors.New("the JSON object is cut short")

// Decode reads one line into v. It refuses unknown fields, since a misspelt
// one would otherwise pass for an absent one and be reported as a violation.
func Decode[T any](line []byte, v *T) error {
	if len(line) == 0 || line[0] != '{' {
		return errors.New("not a JSON object")
	}
	// Decoding is most of what a tester does, and this takes a third of the
	// time. The standard library, with its better errors, judges what is left.
	if rest, err := fast.Parse(line, v, fast.DisallowUnknownFields); err == nil && len(rest) == 0 {
		return nil
	}
	*v = *new(T)
	dec := json.NewDecoder(bytes.NewReader(line))
	dec.DisallowUnknownFields()
	if err := dec.Decode(v); err != nil {
		return explain(err)
	}
	if len(bytes.TrimSpace(line[dec.InputOffset():])) > 0 {
		return errors.New("text follows the JSON object")
	}
	return nil
}

// explain words a decoder's error for someone who does not write Go.
func explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrCut
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := strings.ReplaceAll(mismatch.Field, "Object.", "")
		return fmt.Errorf("field %s cannot be a JSON %s", field, Printable(clip(mismatch.Value, quoteLimit)))
	}
	return errors.New(Printable(clip(strings.TrimPrefix(err.Error(), "json: "), quoteLimit)))
}
