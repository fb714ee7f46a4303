// Package known reads and writes lists of accepted failures:
//
//	# A comment.
//	scenario NAME [breaks RULE...]: reason
//	rule RULE [needs FEATURE...]: reason
package known

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// Entry accepts either the failure of one written scenario, or every finding
// of random runs that breaks one rule, and whose shrunk scenario has all of some
// features.
type Entry struct {
	Scenario string
	// Rules has one rule unless Scenario is set. Then, none means any.
	Rules    []spec.RuleID
	Features []string
	Reason   string
}

// List is a file of entries.
type List []Entry

// Vocabulary is what entries may name, besides rules.
type Vocabulary struct {
	// Scenarios may be nil, for any.
	Scenarios, Features []string
}

// Name is what a list calls the scenario of that name or path. It has nothing
// that would end a word of an entry.
func Name(path string) string {
	separates := func(r rune) bool { return r == ':' || r == ',' || isBlank(r) }
	words := strings.FieldsFunc(strings.ToLower(filepath.Base(path)), separates)
	name := strings.Join(words, "-")
	for strings.HasSuffix(name, scenario.Extension) {
		name = strings.TrimSuffix(name, scenario.Extension)
	}
	return name
}

// VocabularyOf is that of lists for a suite of scenarios.
func VocabularyOf(suite []scenario.Scenario) Vocabulary {
	words := Vocabulary{Features: scenario.AllFeatures()}
	for _, s := range suite {
		words.Scenarios = append(words.Scenarios, Name(s.Name))
	}
	return words
}

// Scenario finds the entry that accepts a written scenario's breaking a rule.
func (l List) Scenario(name string, rule spec.RuleID) (Entry, bool) {
	return l.find(func(e Entry) bool {
		return e.Scenario == Name(name) && (len(e.Rules) == 0 || slices.Contains(e.Rules, rule))
	})
}

// Finding finds the entry that accepts a finding with these features.
func (l List) Finding(rule spec.RuleID, features []string) (Entry, bool) {
	return l.find(func(e Entry) bool { return e.Fits(rule, features) })
}

// Fits reports whether the entry is for a rule, and needs only these features.
func (e Entry) Fits(rule spec.RuleID, features []string) bool {
	lacking := func(feature string) bool { return !slices.Contains(features, feature) }
	return e.Scenario == "" && e.Rules[0] == rule && !slices.ContainsFunc(e.Features, lacking)
}

func (l List) find(matches func(Entry) bool) (Entry, bool) {
	if i := slices.IndexFunc(l, matches); i >= 0 {
		return l[i], true
	}
	return Entry{}, false
}

// String is the entry as a line of a file.
func (e Entry) String() string {
	return e.Head() + ": " + strings.Join(strings.FieldsFunc(e.Reason, isBlank), " ")
}

// Head is the entry without its reason.
func (e Entry) Head() string {
	var words []string
	for _, rule := range e.Rules {
		words = append(words, string(rule))
	}
	if e.Scenario == "" {
		words = append([]string{"rule"}, append(words, clause("needs", e.Features)...)...)
	} else {
		words = append([]string{"scenario", e.Scenario}, clause("breaks", words)...)
	}
	return strings.Join(words, " ")
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

func clause(keyword string, words []string) []string {
	if len(words) == 0 {
		return nil
	}
	return append([]string{keyword}, words...)
}

// Parse reads a list. Its error names the first few bad lines.
func Parse(file string, data []byte, words Vocabulary) (List, error) {
	const maxErrors = 10
	var list List
	var errs []error
	for i, line := range scenario.Lines(data) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return nil, fmt.Errorf("%s:%d: this is not UTF-8 text: save it as UTF-8", file, i+1)
		}
		entry, err := parseEntry(line, words)
		if err != nil && len(errs) < maxErrors {
			errs = append(errs, fmt.Errorf("%s:%d: %w", file, i+1, err))
		}
		list = append(list, entry)
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return list, nil
}

func parseEntry(line string, words Vocabulary) (e Entry, err error) {
	head, reason, _ := strings.Cut(line, ":")
	e.Reason = strings.TrimFunc(reason, isBlank)
	fields := strings.FieldsFunc(strings.ToLower(head), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	var rules []string
	switch {
	case len(fields) >= 2 && fields[0] == "scenario":
		e.Scenario = Name(fields[1])
		if e.Scenario == "" || words.Scenarios != nil && !slices.Contains(words.Scenarios, e.Scenario) {
			return e, fmt.Errorf("no bundled scenario is named %.80q, nor one of --scenarios; "+
				"`swarmspec check --runs 0 --json` lists them", e.Scenario)
		}
		rules, err = parseClause("breaks", fields[2:])
	case len(fields) >= 2 && fields[0] == "rule":
		rules = fields[1:2]
		e.Features, err = parseClause("needs", fields[2:])
	default:
		err = fmt.Errorf("want `scenario NAME: reason` or `rule RULE needs FEATURE...: reason`, not %.80q", line)
	}
	if err != nil {
		return e, err
	}
	for _, id := range rules {
		if _, ok := spec.LookupRule(spec.RuleID(id)); !ok {
			return e, fmt.Errorf("unknown rule %.80q; `swarmspec rules` lists them", id)
		}
		e.Rules = append(e.Rules, spec.RuleID(id))
	}
	for _, feature := range e.Features {
		if !slices.Contains(words.Features, feature) {
			return e, fmt.Errorf("unknown feature %.80q: use the words that a finding gives after Features", feature)
		}
	}
	if e.Reason == "" {
		return e, errors.New("no reason: end the line with a colon and why the failure is accepted")
	}
	return e, nil
}

func parseClause(keyword string, fields []string) ([]string, error) {
	switch {
	case len(fields) == 0:
		return nil, nil
	case fields[0] != keyword:
		return nil, fmt.Errorf("want %q or a colon, not %.80q", keyword, fields[0])
	case len(fields) == 1:
		return nil, fmt.Errorf("nothing follows %q", keyword)
	}
	return fields[1:], nil
}
