package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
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
	switch err := decodeStrictly(line, v); {
	case err == nil:
		return nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		return ErrCut
	case json.Valid(line):
		path, cause := locate(line, reflect.TypeFor[T](), err)
		return errors.New(Printable(clip(strings.TrimPrefix(path+": ", ".")+explain(cause), 2*quoteLimit)))
	default:
		return errors.New(Printable(explain(err)))
	}
}

func decodeStrictly(text []byte, v any) error {
	dec := json.NewDecoder(bytes.NewReader(text))
	dec.DisallowUnknownFields()
	if err := dec.Decode(v); err != nil {
		return err
	}
	if len(bytes.TrimSpace(text[dec.InputOffset():])) > 0 {
		return errors.New("text follows the JSON object")
	}
	return nil
}

// locate descends into valid JSON that does not fit a type, as far as the value
// at fault. A quoted line is cut short, and may well not show it.
func locate(text []byte, typ reflect.Type, err error) (path string, cause error) {
	within := func(step string, text []byte, typ reflect.Type) bool {
		if cause = decodeStrictly(text, reflect.New(typ).Interface()); cause != nil {
			path, cause = locate(text, typ, cause)
			path = step + path
		}
		return cause != nil
	}
	var (
		elements []json.RawMessage
		members  map[string]json.RawMessage
	)
	switch kind := typ.Kind(); {
	case kind == reflect.Pointer:
		return locate(text, typ.Elem(), err)
	case kind == reflect.Slice && json.Unmarshal(text, &elements) == nil:
		for i, element := range elements {
			if within(fmt.Sprintf("[%d]", i), element, typ.Elem()) {
				return path, cause
			}
		}
	case kind == reflect.Struct && json.Unmarshal(text, &members) == nil:
		names, types := fieldsOf(typ)
		for _, name := range slices.Sorted(maps.Keys(members)) {
			if types[name] == nil && names != nil {
				return "." + name, fmt.Errorf("unknown field: want one of %s", strings.Join(names, ", "))
			}
			if types[name] != nil && within("."+name, members[name], types[name]) {
				return path, cause
			}
		}
	}
	return "", err
}

func fieldsOf(typ reflect.Type) (names []string, types map[string]reflect.Type) {
	types = map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(typ) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names, types[name] = append(names, name), field.Type
		}
	}
	return names, types
}

// explain words a decoder's error for someone who does not write Go.
func explain(err error) string {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return "it cannot be a JSON " + mismatch.Value
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Sprintf("%v, at byte %d", err, syntax.Offset)
	}
	return strings.TrimPrefix(err.Error(), "json: ")
}
