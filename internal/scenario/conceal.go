package scenario

import (
	"fmt"
	"slices"
	"strings"
)

// Concealed is the scenario with a stand-in, such as opaque-1, for each value
// that may be a password: the environment, commands, the options of mounts and
// the like. Equal values get equal stand-ins, so it runs just the same.
func (s Scenario) Concealed() Scenario {
	names := standIns{}
	s.Steps = slices.Clone(s.Steps)
	for i, step := range s.Steps {
		s.Steps[i].Args = slices.Clone(step.Args)
		for j, arg := range step.Args {
			s.Steps[i].Args[j].value = names.conceal(arg)
		}
	}
	return s
}

// standIns are counted and not hashed, since a hash would give a short password away.
type standIns map[string]string

// shown has the opaque flags whose values are Docker's own words or a plugin's name.
var shown = strings.Fields(`opaque log-driver cap-add cap-drop isolation stop-signal
	limit-pids oom-score-adj memory-swappiness health-retries`)

func (names standIns) conceal(arg Arg) Value {
	name := strings.TrimSuffix(arg.option.name, "-rm")
	if arg.option.needs&needOpaque == 0 || slices.Contains(shown, name) {
		return arg.value
	}
	switch v := arg.value.(type) {
	case localMount:
		v.text = names.mount(v.text)
		return v
	case Text:
		if separator := separatorOf(name); separator != "" {
			return Text(names.pair(string(v), separator))
		}
		return Text(names.of(string(v)))
	}
	return arg.value
}

// separatorOf is what ends the key of a list's entry, if that is not all of it.
func separatorOf(flag string) string {
	for _, list := range opaqueLists {
		if list.name == flag {
			return strings.TrimSpace(list.separator)
		}
	}
	if flag == "env" || flag == "log-opt" {
		return "="
	}
	return ""
}

func (names standIns) of(text string) string {
	if text != "" && names[text] == "" {
		names[text] = fmt.Sprint("opaque-", len(names)+1)
	}
	return names[text]
}

func (names standIns) pair(text, separator string) string {
	key, value, found := strings.Cut(text, separator)
	if !found {
		return names.of(key)
	}
	return names.of(key) + separator + names.of(value)
}

// mount leaves the fields that other flags refer to, or that decide where a task goes.
func (names standIns) mount(text string) string {
	pairs, _ := splitFields(text) // It has been parsed.
	for i, pair := range pairs {
		switch key, value, _ := strings.Cut(pair, "="); strings.ToLower(key) {
		case "type", "target", "dst", "destination", "readonly", "ro", "volume-driver", "tmpfs-size":
		default:
			if value != "" {
				pairs[i] = key + "=" + names.of(value)
			}
		}
	}
	return pairs.String()
}
