package narrate

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Difference is a field in which two values differ, under its names in JSON.
type Difference struct {
	// Path has the names of members and the indexes of elements.
	Path []string
	// Was and Is are JSON, and empty where there is no such field.
	Was, Is string
}

// Differences compares two values as their JSON shows them, in the order of the paths.
func Differences[T any](before, after T) (list []Difference) {
	byPath := map[string]*Difference{}
	at := func(path []string) *Difference {
		key := strings.Join(path, "\x00")
		if byPath[key] == nil {
			byPath[key] = &Difference{Path: slices.Clone(path)}
		}
		return byPath[key]
	}
	// Whatever was read from JSON can be written.
	was, _ := json.Marshal(before)
	is, _ := json.Marshal(after)
	walk(nil, was, func(path []string, value string) { at(path).Was = value })
	walk(nil, is, func(path []string, value string) { at(path).Is = value })
	for _, key := range slices.Sorted(maps.Keys(byPath)) {
		if d := byPath[key]; d.Was != d.Is {
			list = append(list, *d)
		}
	}
	return list
}

// walk visits each plain value and each empty object.
func walk(path []string, value json.RawMessage, visit func(path []string, value string)) {
	var members map[string]json.RawMessage
	var elements []json.RawMessage
	switch {
	case json.Unmarshal(value, &members) == nil && len(members) > 0:
		for name, member := range members {
			walk(append(path, name), member, visit)
		}
	case json.Unmarshal(value, &elements) == nil:
		for i, element := range elements {
			walk(append(path, strconv.Itoa(i)), element, visit)
		}
	default:
		visit(path, string(value))
	}
}
