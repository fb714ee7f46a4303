package dump

import (
	"strings"

	"github.com/moby/moby/api/types/swarm"
)

// Failure is the sort of error with which a node ended a task. The error itself
// may quote the task's command, so no report or saved state has more than this.
// Each value is a phrase of Docker's, and so reads back as itself.
type Failure string

// Values of [Failure].
const (
	OtherFailure Failure = ""
	NoImage      Failure = "no such image"
	Unhealthy    Failure = "unhealthy container"
	BadMount     Failure = "invalid mount config"
	NoProgram    Failure = "executable file not found"
	PortTaken    Failure = "port is already allocated"
	NoAttachment Failure = "node is missing network attachments"
)

var failures = []struct {
	Failure
	// synonyms are what registries, and other versions of Docker, say instead.
	synonyms []string
}{
	{NoImage, []string{"pull access denied", "manifest unknown", "no matching manifest", "failed to resolve reference"}},
	{Unhealthy, nil},
	{BadMount, []string{"bind source path does not exist", "failed to mount local volume"}},
	{NoProgram, nil},
	{PortTaken, []string{"address already in use"}},
	{NoAttachment, nil},
}

// FailureOf sorts a task's error. The API has it only as text.
func FailureOf(t *swarm.Task) Failure {
	text := strings.ToLower(t.Status.Err)
	for _, f := range failures {
		for _, phrase := range append(f.synonyms, string(f.Failure)) {
			if strings.Contains(text, phrase) {
				return f.Failure
			}
		}
	}
	return OtherFailure
}
