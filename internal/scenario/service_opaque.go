package scenario

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/spec"
)

// What the control plane only passes on, such as the environment and the
// command, travels as a task spec's opaque value. That is a sorted list of words
// FLAG.KEY=VALUE, with keys and values as digests, so that a flag can replace or
// remove its own word, and no value is ever sent or saved.

// Flags of the opaque value.
var (
	// Opaque sets all of it.
	Opaque = valued("opaque", parseText).needing(needOpaque).editing(func(s *serviceSpec, v Text) { s.Task.Opaque = string(v) })
	// Command is what follows the image.
	Command = opaqueSetting("args")
	Env     = opaqueList("env", "=").or("e").listed()
	EnvDrop = opaqueRemoval("env", "=")
)

// These two flags also set a field of their own, for a target that declares it.
var (
	LogDriver = valued("log-driver", parseLogDriver).needing(needOpaque).editing(func(s *serviceSpec, v Text) {
		setOpaque(s, "log-driver", "", string(v))
		s.Task.LogDriver = string(v)
	})
	StopGrace = valued("stop-grace-period", parseDuration).needing(needOpaque).
			editing(func(s *serviceSpec, v time.Duration) {
			setOpaque(s, "stop-grace-period", "", v.String())
			s.Task.StopGrace = &v
		})
)

func parseLogDriver(s string) (Text, error) {
	if s == "" {
		return "", nil
	}
	return parseDriver(s)
}

// opaqueLists have an -add and an -rm form. Each entry's key ends at the separator.
var opaqueLists = []struct{ name, separator string }{
	{"container-label", "="}, {"sysctl", "="}, {"ulimit", "="}, {"host", ":"},
	{"dns", " "}, {"dns-option", " "}, {"dns-search", " "}, {"group", " "},
}

var opaqueFlags, opaqueRemovals = func() (flags, removals []*option) {
	flags = options(Opaque, Command, Env, LogDriver, StopGrace,
		opaqueSetting("workdir").or("w"), opaqueSetting("user").or("u"), opaqueSetting("health-cmd"),
		opaqueSwitch("tty").or("t"), opaqueSwitch("init"), opaqueSwitch("read-only"), opaqueSwitch("no-healthcheck"),
		opaqueList("log-opt", "="), opaqueList("env-file", " "), opaqueList("cap-add", " "), opaqueList("cap-drop", " "),
		opaqueAmount("limit-cpu", parseCPUs), opaqueAmount("limit-memory", parseBytes), opaqueAmount("memory-swap", parseBytes))
	for name := range strings.FieldsSeq("entrypoint hostname stop-signal isolation credential-spec") {
		flags = append(flags, opaqueSetting(name).option)
	}
	for name := range strings.FieldsSeq("limit-pids oom-score-adj memory-swappiness health-retries") {
		flags = append(flags, opaqueAmount(name, parseInteger).option)
	}
	for name := range strings.FieldsSeq("health-interval health-timeout health-start-period health-start-interval") {
		flags = append(flags, opaqueAmount(name, parseDuration).option)
	}
	removals = options(EnvDrop)
	for _, list := range opaqueLists {
		flags = append(flags, opaqueList(list.name, list.separator).listed().option)
		removals = append(removals, opaqueRemoval(list.name, list.separator).option)
	}
	return flags, removals
}()

func opaqueSetting(name string) *Option[Text] { return opaqueAmount(name, parseText) }

func opaqueAmount[T Value](name string, parse func(string) (T, error)) *Option[T] {
	return valued(name, parse).needing(needOpaque).editing(func(s *serviceSpec, v T) { setOpaque(s, name, "", v.String()) })
}

func opaqueSwitch(name string) *Option[Bool] {
	return boolean(name).needing(needOpaque).editing(func(s *serviceSpec, on Bool) {
		if on {
			setOpaque(s, name, "", "")
		} else {
			dropOpaque(s, name, "")
		}
	})
}

func opaqueList(name, separator string) *Option[Text] {
	return valued(name, parseText).needing(needOpaque).editing(func(s *serviceSpec, v Text) {
		key, _, _ := strings.Cut(string(v), separator)
		setOpaque(s, name, key, string(v))
	})
}

func opaqueRemoval(name, separator string) *Option[Text] {
	return valued(name+"-rm", parseText).needing(needOpaque).editing(func(s *serviceSpec, v Text) {
		key, _, _ := strings.Cut(string(v), separator)
		dropOpaque(s, name, key)
	})
}

// Concealed has one [Opaque] flag of the given text in place of those that show
// a value, such as the environment, if there are any.
func (a Args) Concealed(text Text) Args {
	rest := slices.DeleteFunc(slices.Clone(a), func(flag Arg) bool { return flag.option.needs&needOpaque != 0 && flag.option != Opaque.option })
	if len(rest) < len(a) {
		return append(rest, Opaque.Is(text))
	}
	return a
}

// countOpaque counts the flags that each rewrite the whole opaque value, or a whole list.
func countOpaque(flags Args) (n int) {
	for _, flag := range flags {
		if flag.option.needs&(needOpaque|needMounts|ability(spec.GenericResources)|ability(spec.Plugins)) != 0 {
			n++
		}
	}
	return n
}

func setOpaque(s *serviceSpec, flag, key, value string) {
	dropOpaque(s, flag, key)
	words, added := strings.Fields(s.Task.Opaque), opaquePrefix(flag, key)+digest(value)
	i, _ := slices.BinarySearch(words, added)
	s.Task.Opaque = strings.Join(slices.Insert(words, i, added), " ")
}

func dropOpaque(s *serviceSpec, flag, key string) {
	if prefix := opaquePrefix(flag, key); strings.Contains(s.Task.Opaque, prefix) {
		words := slices.DeleteFunc(strings.Fields(s.Task.Opaque), func(w string) bool { return strings.HasPrefix(w, prefix) })
		s.Task.Opaque = strings.Join(words, " ")
	}
}

func opaquePrefix(flag, key string) string { return flag + "." + digest(key) + "=" }

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:4])
}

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
