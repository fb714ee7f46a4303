package scenario

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/swarmspec/swarmspec/internal/scenario/paste"
	"github.com/swarmspec/swarmspec/spec"
)

// parseFlags reads flags up to the next operand.
func (f *form) parseFlags(words []paste.Word) (flags Args, rest []paste.Word, err error) {
	for len(words) > 0 && words[0].IsFlag() {
		joined, dockers := words[0].Text, words[0].Dockers
		words = words[1:]
		if joined == "--" {
			return flags, asOperands(words), nil
		}
		for _, flag := range f.splitShort(joined) {
			typed, text, attached := strings.Cut(flag, "=")
			o, err := f.findFlag(typed)
			switch {
			case err != nil:
				return nil, nil, err
			case attached:
			case o.standsAlone():
				text = "true"
			case len(words) == 0 || !words[0].Dockers && words[0].IsFlag() && strings.HasPrefix(words[0].Text, "--"):
				return nil, nil, fmt.Errorf("%s needs a value", typed)
			default:
				text, words = words[0].Text, words[1:]
			}
			arg, given, err := o.read(text)
			if err != nil {
				return nil, nil, fmt.Errorf("%s %s: %w", typed, paste.Excerpt(text), err)
			}
			if given && !o.ignored {
				flags = append(flags, arg)
			} else if dockers {
				// To Docker's client, --force=false undoes --force.
				flags = without(flags, func(earlier Arg) bool { return earlier.option == o })
			}
		}
	}
	return flags, words, nil
}

// asOperands keeps the words after -- from being read as flags.
func asOperands(words []paste.Word) (operands []paste.Word) {
	for _, w := range words {
		operands = append(operands, paste.Word{Text: w.Text, Literal: w.Literal || w.IsFlag()})
	}
	return operands
}

func (o *option) standsAlone() bool { return o.parse == nil || o.boolean }

// splitShort parts one-letter flags that are written as one word: -dtp80 is -d,
// -t and -p=80. Any other word stays whole.
func (f *form) splitShort(joined string) []string {
	var flags []string
	// A long flag that lacks a dash is a slip, and no run of letters.
	if name, _, _ := strings.Cut(joined, "="); joined[1] == '-' || f.lookup("-"+strings.ToLower(name)) != nil {
		return []string{joined}
	}
	for letters := joined[1:]; letters != ""; letters = letters[1:] {
		flag, rest := "-"+letters[:1], letters[1:]
		switch o := f.lookup(strings.ToLower(flag)); {
		case o == nil:
			return []string{joined}
		case strings.HasPrefix(rest, "="):
			return append(flags, flag+rest)
		case rest != "" && !o.standsAlone():
			return append(flags, flag+"="+rest)
		}
		flags = append(flags, flag)
	}
	return flags
}

// read gives a flag its value. A flag that takes none is not given if it is false.
func (o *option) read(text string) (arg Arg, given bool, err error) {
	if o.parse == nil {
		if given, err = strconv.ParseBool(text); err != nil {
			err = errors.New("it takes no value but true or false")
		}
		return Arg{o, Set{}}, given, err
	}
	if o.instead != nil {
		if other := o.instead(text); other != nil {
			o = other
		}
	}
	value, err := o.parse(text)
	return Arg{o, value}, true, err
}

// lookup finds a flag by its spelling, in lower case and with its dashes.
func (f *form) lookup(name string) *option {
	if name == "--name" && (f == forms[ServiceCreate] || f == forms[ContainerRun]) {
		return nameFlag.option
	}
	long, isLong := strings.CutPrefix(name, "--")
	for _, o := range f.flags {
		if isLong && strings.HasPrefix(long, o.name) && long == f.spell(o) || o.short != "" && name[1:] == o.short {
			return o
		}
	}
	return nil
}

func (f *form) findFlag(typed string) (*option, error) {
	name := strings.ToLower(typed)
	if o := f.lookup(name); o != nil {
		return o, nil
	}
	stem, _, _ := strings.Cut(strings.TrimLeft(name, "-"), "-")
	var all, alike []string
	for _, o := range f.flags {
		if o.ignored {
			continue
		}
		spelled := "--" + f.spell(o)
		all = append(all, spelled)
		if strings.HasPrefix(spelled, "--"+stem[:min(len(stem), 4)]) {
			alike = append(alike, spelled)
		}
	}
	const mostListed = 10
	hint := "docs/scenarios.md lists those that it takes"
	switch {
	case f.kind == spec.KindService && (name == "-v" || name == "--volume"):
		hint = "a service takes --mount"
	case len(f.flags) == 0:
		hint = "it takes none"
	case alike != nil && len(alike) <= mostListed:
		hint = "try " + strings.Join(alike, ", ")
	case all != nil && len(all) <= mostListed:
		hint = "try " + strings.Join(all, ", ")
	}
	return nil, fmt.Errorf("unknown flag %s: %s", paste.Excerpt(typed), hint)
}
