package stdio

import "strings"

// Fault is a [CrashError] or a [ProtocolError].
type Fault interface {
	error
	// Deed is the error without its subject, for one who has two targets to tell apart.
	Deed() string
}

// CrashError is a target that had spoken the protocol, and then died or hung.
// It breaks system.alive; a new process may well serve the next run.
type CrashError struct {
	// Reason is one line, such as "exited with status 2 during request 7 (settle)".
	Reason string
	// Stderr is the end of what the target printed, or what names the cause in
	// a dump of goroutines. It is safe to show.
	Stderr string
	// Hung says that the watchdog ended it.
	Hung bool
}

func (e *CrashError) Error() string { return "the target " + e.Deed() }
func (e *CrashError) Deed() string  { return e.Reason + quoted("its stderr", e.Stderr) }

// ProtocolError is a target that cannot be started or does not speak the
// protocol. Starting it again will not help. All fields are safe to show.
type ProtocolError struct {
	// Problem is what the target did, Output the line in which it did so, if
	// any, and Hint the likely cause.
	Problem, Output, Hint string
	Stderr                string
}

func (e *ProtocolError) Error() string { return "the target " + e.Deed() }

func (e *ProtocolError) Deed() string {
	return e.Problem + quoted("it wrote", e.Output) + quoted("its stderr", e.Stderr) + quoted("likely cause", e.Hint)
}

func quoted(title, text string) string {
	switch {
	case text == "":
		return ""
	case strings.Contains(text, "\n"):
		return "\n  " + title + ":\n    " + strings.ReplaceAll(text, "\n", "\n    ")
	}
	return "\n  " + title + ": " + text
}

const (
	hintCommand  = "a command is a program and its arguments, and no shell runs it; a file in this folder needs ./ before it"
	hintLogs     = "it prints logs on stdout, which is for replies alone; print them on stderr"
	hintEcho     = "it echoes its input, or is not a swarmspec target"
	hintOneLine  = "a reply must be one whole line of JSON: no pretty-printing, and one writer at a time"
	hintShape    = "a field is missing, misspelt or of the wrong type; see docs/protocol.md and its JSON Schema"
	hintID       = "a reply must repeat the id of its request, and each request gets exactly one"
	hintLong     = "it does not end each reply with a newline, or reports far more than changed"
	hintFlush    = "it does not flush stdout after each reply, or reads all of stdin before it answers"
	hintNewline  = "it does not end each reply with a newline, and then flush stdout"
	hintSilent   = "it is not a swarmspec target, does not flush stdout, or is slow to start"
	hintEarly    = "it failed to start, or is not a swarmspec target: one answers lines on stdin until that closes"
	hintOneShot  = "it answers one request and stops; it must go on reading stdin until that closes"
	hintHello    = `the first request is hello, and its reply is like {"id":1,"hello":{"protocol":1,"areas":["ports"]}}`
	hintProtocol = "it was written for another version of swarmspec, or leaves out the protocol field"
)
