package stdio

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/spec"
)

// secrets are the values sent to a target since its last reset, kept so that
// they can be struck from whatever it prints.
type secrets []string

// shortestSecret keeps a value such as "x" from garbling every message.
const shortestSecret = 4

func (s *secrets) note(req *spec.Request) {
	var value []byte
	switch {
	case req.Op == spec.OpReset:
		*s = nil
	case req.Secret != nil:
		value = req.Secret.Data.Bytes
	case req.Answer != nil:
		value = req.Answer.Value.Bytes
	}
	if len(value) >= shortestSecret {
		*s = append(*s, string(value))
	}
}

func (s *secrets) hide(text string) string {
	// Longest first, since one value may begin with another.
	slices.SortFunc(*s, func(a, b string) int { return len(b) - len(a) })
	for _, value := range *s {
		text = strings.ReplaceAll(text, base64.StdEncoding.EncodeToString([]byte(value)), "...")
		text = strings.ReplaceAll(text, value, "...")
	}
	return wire.Redact(text)
}
