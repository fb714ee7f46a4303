// Package paste reads lines as a shell would. It splits them into words, and
// takes off what stands around a command that is pasted from a terminal. No
// shell runs, so where it would take one, it says so.
package paste

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	// rootPrompt ends in a # that starts no comment: "host ~ # ".
	rootPrompt = regexp.MustCompile(`^\s*(\S+ )?[~/]\S* # `)
	// nextPrompt is what a shell prints before each further line of a command.
	nextPrompt = regexp.MustCompile(`^\s*>+\s`)
	// windowsBreak continues a line in PowerShell or cmd.
	windowsBreak = regexp.MustCompile("\\s[`^]\\s*$")
	// program is docker, after any path or a prompt that lacks its space.
	program = regexp.MustCompile(`(?i)(^|[$#%>/\\])docker(\.exe)?$`)
	// redirection opens a word such as >file or 2>&1, but no placeholder such as <name>.
	redirection = regexp.MustCompile(`^(&>|\d?>|<[^>]*$)`)
)

// Reader tells a language's own steps from what is pasted among them.
type Reader struct {
	// Nouns are the first words of the steps.
	Nouns []string
	// SkipFlags takes off the flags that stand between docker and its command.
	SkipFlags func([]Word) ([]Word, error)
}

// IsPasted reports whether a line starts otherwise than a step does.
func (r Reader) IsPasted(line string) bool {
	words := strings.Fields(strings.ToLower(line))
	if len(words) > 2 && words[0] == "client" {
		words = words[2:]
	}
	return len(words) > 0 && !slices.Contains(r.Nouns, words[0])
}

// PlainLine takes off the prompts that would be read as syntax, and has a line
// that goes on end in a backslash.
func PlainLine(line string, continued bool) string {
	prompt := rootPrompt
	if continued {
		prompt = nextPrompt
	}
	return windowsBreak.ReplaceAllLiteralString(prompt.ReplaceAllString(line, ""), ` \`)
}

// Commands are those of a line, without any that only concern the shell.
func (r Reader) Commands(line []Word) [][]Word {
	all := cutCommands(line)
	if slices.ContainsFunc(all, r.runsDocker) {
		all = slices.DeleteFunc(all, r.isOnlyShell)
	}
	return all
}

// cutCommands cuts a line at each ; and &&, and at a pipe from docker to docker.
func cutCommands(line []Word) [][]Word {
	var all [][]Word
	start, docker := 0, false
	for i, w := range line {
		docker = docker || isDocker(w)
		if w.Is(";") || w.Is("&&") || docker && w.Is("|") && startsDocker(line[i+1:]) {
			all, start, docker = append(all, line[start:i]), i+1, false
		}
	}
	return slices.DeleteFunc(append(all, line[start:]), func(words []Word) bool { return len(words) == 0 })
}

func startsDocker(words []Word) bool {
	return len(words) > 1 && (isDocker(words[0]) || words[0].Is("sudo") && isDocker(words[1]))
}

func (r Reader) runsDocker(words []Word) bool {
	_, docker, err := r.Unwrap(words)
	return docker || err != nil
}

// isOnlyShell reports whether a command can be dropped from beside docker's, as
// cd and echo can. One that may decide what docker does, or restart it, cannot.
func (r Reader) isOnlyShell(words []Word) bool {
	return !r.runsDocker(words) && !slices.ContainsFunc(words, func(w Word) bool {
		hidesDocker := strings.Contains(w.Text, "(docker") || strings.Contains(w.Text, "`docker")
		return hidesDocker || loops(w) || w.Is("systemctl")
	}) && !r.startsStep(words)
}

// startsStep looks past a prompt and sudo.
func (r Reader) startsStep(words []Word) bool {
	for len(words) > 1 && (words[0].Is("$") || words[0].Is("sudo")) {
		words = words[1:]
	}
	first := strings.ToLower(words[0].Text)
	return slices.Contains(r.Nouns, first) || slices.Contains([]string{"client", "sleep", "if", "until"}, first)
}

// Unwrap takes off what stands before docker, such as a prompt, sudo or a pipe,
// and any pipe or redirection after it. It reports whether docker was there.
func (r Reader) Unwrap(words []Word) (_ []Word, docker bool, err error) {
	if len(words) > 1 && words[0].Is("$") {
		words = words[1:]
	}
	if len(words) == 0 || slices.Contains(r.Nouns, strings.ToLower(words[0].Text)) {
		return words, false, nil
	}
	before, command := cutAt(words, isDocker)
	if i := slices.IndexFunc(before, loops); i >= 0 {
		return nil, false, needsShell(before[i])
	}
	if len(command) < 2 {
		return words, false, nil
	}
	command, after := cutAt(command[1:], leadsOut)
	if i := slices.IndexFunc(after, loops); i >= 0 {
		return nil, false, needsShell(after[i])
	}
	for i, w := range after {
		if w.Is("||") && startsDocker(after[i+1:]) {
			return nil, false, needsShell(w)
		}
	}
	if i := slices.IndexFunc(command, substitutes); i >= 0 {
		return nil, false, needsShell(command[i])
	}
	if slices.ContainsFunc(command, func(w Word) bool { return w.Is("&") }) {
		return nil, false, errors.New("& must end its line")
	}
	command = slices.Clone(command)
	for i := range command {
		command[i].Dockers = true
	}
	command, err = r.SkipFlags(command)
	return command, true, err
}

func isDocker(w Word) bool { return !w.Literal && program.MatchString(w.Text) }

func leadsOut(w Word) bool {
	return w.Is("|") || w.Is("||") || !w.Literal && redirection.MatchString(w.Text)
}

func loops(w Word) bool { return w.Is("for") || w.Is("while") || w.Is("xargs") }

// substitutes reports whether a word stands for a command's output. As a whole
// part of a value, as in src=$(pwd), that is only text.
func substitutes(w Word) bool {
	opens := strings.HasPrefix(w.Text, "$(") || strings.HasPrefix(w.Text, "`")
	return !w.Literal && (opens || strings.Count(w.Text, "$(") > strings.Count(w.Text, ")"))
}

func needsShell(w Word) error {
	return fmt.Errorf("%s: no shell runs here: write out the commands, or run them against swarmspec simulate --record", Excerpt(w.Text))
}

func cutAt(words []Word, ends func(Word) bool) (before, rest []Word) {
	if i := slices.IndexFunc(words, ends); i >= 0 {
		return words[:i], words[i:]
	}
	return words, nil
}
