package spec

import "time"

// Reply answers one [Request].
type Reply struct {
	ID RequestID `json:"id"`
	// Code is empty if the request was accepted.
	Code Code `json:"code,omitempty"`
	// Error explains a refusal to people. No rule reads it.
	Error string `json:"error,omitempty"`
	// Time is the clock, and Revision the end of the log, as read once the
	// call had done its work.
	Time     time.Duration `json:"time,omitempty"`
	Revision Revision      `json:"revision,omitempty"`

	Hello *Hello `json:"hello,omitempty"`
	// Change may come with a Hello.
	Change *Diff `json:"change,omitempty"`
	// Objects is the result of a list, or the one object of a create, get or
	// update.
	Objects []Object `json:"objects,omitempty"`
	Notices []Notice `json:"notices,omitempty"`
	// More says that notices were held back to keep the reply short. The
	// tester then polls until it has them all, before any other call.
	More bool `json:"more,omitempty"`
}

// Diff is how a system's source differs from that of the build which it is
// compared with. A gate aims its runs at the changed blocks.
type Diff struct {
	// Blocks are the same in every reply, but for their counts.
	Blocks []Block `json:"blocks,omitempty"`
	// Unmeasured are changed files of the system that have no changed statement.
	Unmeasured []string `json:"unmeasured,omitempty"`
	// Outside are changed files or folders that are no part of the system.
	Outside []string `json:"outside,omitempty"`
}

// Block is a stretch of changed lines that run together.
type Block struct {
	File string `json:"file"`
	// First and Last are line numbers, from 1.
	First int `json:"first"`
	Last  int `json:"last"`
	// Count is how often it has run since the process started.
	Count uint64 `json:"count"`
	// Near marks lines that are not changed, but lead to some that are, such as the
	// start of their function. They guide the search, and are not reported.
	Near bool `json:"near,omitempty"`
}

// Code says why a request was refused.
type Code string

// Values of [Code]. All but OutOfSequence mean what they do in gRPC.
const (
	// Accepted is no refusal.
	Accepted           Code = ""
	InvalidArgument    Code = "invalid-argument"
	NotFound           Code = "not-found"
	AlreadyExists      Code = "already-exists"
	FailedPrecondition Code = "failed-precondition"
	PermissionDenied   Code = "permission-denied"
	Unimplemented      Code = "unimplemented"
	// OutOfSequence refuses an update that quotes the wrong version.
	OutOfSequence Code = "out-of-sequence"
	// Unavailable says that the call's commit failed, or that it needs the
	// leader's loops and they are stopped. The call had no effect.
	Unavailable Code = "unavailable"
	// Internal is any other refusal.
	Internal Code = "internal"
)
