// Package spec is the vocabulary of a Swarm control plane: its objects, the
// calls that a tester makes, what comes back, and the catalogue of rules. It
// has no behaviour; package model says what is allowed and package impl does
// it.
//
// A control plane under test implements [System]. The JSON form of these types
// is the stdio protocol and the history format, so field names are stable.
// Times and durations are nanoseconds, as in Docker's API.
//
// # Absent and empty
//
// A nil slice or map means the same as an empty one, and the zero value of an
// enumeration is Swarm's default. A nil pointer to a block, such as
// [ServiceSpec.Endpoint], differs from a pointer to an empty block, and a
// system stores whichever it was sent.
//
// # Sharing
//
// Objects that a system hands out are never modified again, by either side, so
// they may share memory. A system keeps no reference into a [Request].
package spec
