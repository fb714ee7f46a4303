package wire

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// ErrCut is a line that is well formed as far as it goes.
var ErrCut = errors.New("the JSON object is cut short")

// This decoder takes what encoding/json takes, in half the time, and says where
// an error is. Decoding is much of what a tester does.
var (
	lenient = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))
	strict  = json.JoinOptions(lenient, json.RejectUnknownMembers(true))
)

// Decode reads one line into v. It refuses unknown fields, since a misspelt
// one would otherwise pass for an absent one and be reported as a violation.
func Decode[T any](line []byte, v *T) error { return decode(line, v, strict) }

// DecodeKnown is [Decode] for a request, which may have fields of a later release.
func DecodeKnown[T any](line []byte, v *T) error { return decode(line, v, lenient) }

func decode[T any](line []byte, v *T, opts json.Options) error {
	if len(line) == 0 || line[0] != '{' {
		return errors.New("not a JSON object")
	}
	switch err := json.Unmarshal(line, v, opts); {
	case err == nil:
		return nil
	case errors.Is(err, io.ErrUnexpectedEOF):
		return ErrCut
	default:
		return errors.New(Printable(clip(explain(err), 2*quoteLimit)))
	}
}

// explain words a decoder's error for someone who does not write Go.
func explain(err error) string {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Sprintf("%v, at byte %d", syntax.Err, syntax.ByteOffset+1)
	}
	misfit, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err.Error()
	}
	path := pathOf(misfit.JSONPointer)
	switch {
	case errors.Is(misfit.Err, json.ErrUnknownName):
		return path + ": unknown field: want one of " + strings.Join(fieldsOf(misfit.GoType), ", ")
	case misfit.JSONKind == '0':
		return strings.TrimSpace(fmt.Sprintf("%s: it cannot be a JSON number %s", path, string(misfit.JSONValue)))
	case misfit.JSONKind == '"' && misfit.Err != nil:
		return path + ": " + misfit.Err.Error()
	}
	return path + ": it cannot be a JSON " + kindNames[misfit.JSONKind]
}

var kindNames = map[jsontext.Kind]string{'"': "string", '{': "object", '[': "array", 't': "bool", 'f': "bool", 'n': "null"}

// pathOf writes /objects/0/id as objects[0].id.
func pathOf(pointer jsontext.Pointer) string {
	var path strings.Builder
	for token := range pointer.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			path.WriteString("[" + token + "]")
		} else {
			path.WriteString("." + token)
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}

func fieldsOf(typ reflect.Type) (names []string) {
	for _, field := range reflect.VisibleFields(typ) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		}
	}
	return names
}
