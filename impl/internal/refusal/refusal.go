// Package refusal gives errors the codes that a reply carries.
package refusal

import (
	"errors"
	"fmt"

	"github.com/swarmspec/swarmspec/spec"
)

type refusal struct {
	error
	code spec.Code
}

// New returns an error with a code.
func New(code spec.Code, format string, args ...any) error {
	return refusal{fmt.Errorf(format, args...), code}
}

// Invalid refuses a request for what it says.
func Invalid(format string, args ...any) error {
	return New(spec.InvalidArgument, format, args...)
}

// NotFound refuses a request for naming an object that does not exist.
func NotFound[ID ~string](kind spec.Kind, id ID) error {
	return New(spec.NotFound, "%s %q does not exist", kind, id)
}

// Code is the code of an error, or Internal if it was given none.
func Code(err error) spec.Code {
	coded := refusal{code: spec.Internal}
	errors.As(err, &coded)
	return coded.code
}
