package server

import (
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/docker/simulator"
	"github.com/swarmspec/swarmspec/internal/docker/translate"
	"github.com/swarmspec/swarmspec/spec"
)

// filters narrow a list. An object must pass every key: with any of its values,
// but with all of its labels. A key that is not given passes everything.
type filters map[string][]string

func (c *call) filters(known ...string) (filters, error) {
	text := []byte(c.query.Get("filters"))
	if len(text) == 0 {
		return nil, nil
	}
	// Docker's client sends each key's values as a set, and its SDKs as a list.
	f := filters{}
	var sets map[string]map[string]bool
	if json.Unmarshal(text, &sets) == nil {
		for key, values := range sets {
			f[key] = slices.Sorted(maps.Keys(values))
		}
	} else if json.Unmarshal(text, &f) != nil {
		return nil, badRequest("invalid filter")
	}
	for _, key := range slices.Sorted(maps.Keys(f)) {
		if !slices.Contains(known, key) {
			return nil, badRequest("invalid filter '%s'", key)
		}
	}
	return f, nil
}

func (f filters) test(key string, passes func(value string) bool) bool {
	return len(f[key]) == 0 || slices.ContainsFunc(f[key], passes)
}

func (f filters) is(key, text string) bool {
	return f.test(key, func(value string) bool { return value == text })
}

func (f filters) starts(key, text string) bool {
	return f.test(key, func(value string) bool { return strings.HasPrefix(text, value) })
}

// matches takes the values as regular expressions.
func (f filters) matches(key, text string) bool {
	return f.test(key, func(value string) bool {
		found, _ := regexp.MatchString(value, text)
		return found || value == text
	})
}

// labels wants each KEY, or KEY=VALUE.
func (f filters) labels(key string, labels map[string]string) bool {
	for _, label := range f[key] {
		name, want, _ := strings.Cut(label, "=")
		if value, ok := labels[name]; !ok || want != "" && value != want {
			return false
		}
	}
	return true
}

// words refuses a value that is none of the given ones, in any letter case.
func (f filters) words(key string, known ...string) error {
	for i, value := range f[key] {
		if f[key][i] = strings.ToLower(value); !slices.Contains(known, f[key][i]) {
			return translate.Errorf(http.StatusInternalServerError, "Invalid %s filter: '%s'", key, value)
		}
	}
	return nil
}

// passes applies the keys that most kinds share.
func (c *call) passes(f filters, o spec.Object, labels map[string]string) bool {
	return f.starts("name", simulator.NameOf(o)) && f.labels("label", labels) && f.starts("id", c.id(o))
}
