package narrate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// difference says what a write changed: in facts where they show it, and else
// field by field, with the names that the protocol has for them.
func (n *Narrator) difference(before, after spec.Object) string {
	var parts []string
	// A version rises with every write, and the previous spec is the old one.
	told := []string{"version.", "previous."}
	was := n.facts(before)
	for i, f := range n.facts(after) {
		if f.value != was[i].value {
			parts = append(parts, contrast(f.label, was[i].value, f.value))
			told = append(told, strings.Fields(f.fields)...)
		}
	}
	var others []string
	for _, d := range Differences(before, after) {
		// The path starts with the object's kind.
		path := strings.Join(d.Path[1:], ".")
		if !slices.ContainsFunc(told, func(prefix string) bool { return strings.HasPrefix(path+".", prefix) }) {
			others = append(others, contrast(word(path), plain(path, d.Was), plain(path, d.Is)))
		}
	}
	if len(others) > itemsPerList {
		others = append(others[:itemsPerList], fmt.Sprintf("and %d more fields", len(others)-itemsPerList))
	}
	return strings.Join(append(parts, others...), "; ")
}

func contrast(label, was, is string) string {
	if was == "" {
		return label + " " + is
	}
	return fmt.Sprintf("%s %s (was %s)", label, cmp.Or(is, "none"), was)
}

// plain words the JSON value of a field.
func plain(path, value string) string {
	var text string
	if json.Unmarshal([]byte(value), &text) == nil {
		return cmp.Or(word(text), `""`)
	}
	if nanoseconds, err := strconv.ParseInt(value, 10, 64); err == nil && isDuration(path) {
		return time.Duration(nanoseconds).String()
	}
	return value
}

func isDuration(path string) bool {
	return strings.HasSuffix(path, ".delay") || strings.HasSuffix(path, ".monitor") || strings.HasSuffix(path, ".window")
}
