package scenario

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A line that is pasted from a terminal has a shell's syntax around its commands.
// No shell runs, so this file takes that off, or says that it cannot.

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

// isPasted reports whether a line starts otherwise than a step does.
func isPasted(line string) bool {
	words := strings.Fields(strings.ToLower(line))
	if len(words) > 2 && words[0] == "client" {
		words = words[2:]
	}
	return len(words) > 0 && !slices.Contains(nouns(), words[0])
}

// plainLine takes off the prompts that would be read as syntax, and has a line
// that goes on end in a backslash.
func plainLine(line string, continued bool) string {
	prompt := rootPrompt
	if continued {
		prompt = nextPrompt
	}
	return windowsBreak.ReplaceAllLiteralString(prompt.ReplaceAllString(line, ""), ` \`)
}

// commands cuts a line at each ; and &&, and at a pipe from docker to docker.
func commands(line []word) [][]word {
	var all [][]word
	start, docker := 0, false
	for i, w := range line {
		docker = docker || isDocker(w)
		if w.is(";") || w.is("&&") || docker && w.is("|") && startsDocker(line[i+1:]) {
			all, start, docker = append(all, line[start:i]), i+1, false
		}
	}
	return slices.DeleteFunc(append(all, line[start:]), func(words []word) bool { return len(words) == 0 })
}

func startsDocker(words []word) bool {
	return len(words) > 1 && (isDocker(words[0]) || words[0].is("sudo") && isDocker(words[1]))
}

func runsDocker(words []word) bool {
	_, docker, err := unwrap(words)
	return docker || err != nil
}

// isOnlyShell reports whether a command can be dropped from beside docker's, as
// cd and echo can. One that may decide what docker does, or restart it, cannot.
func isOnlyShell(words []word) bool {
	return !runsDocker(words) && !slices.ContainsFunc(words, func(w word) bool {
		hidesDocker := strings.Contains(w.text, "(docker") || strings.Contains(w.text, "`docker")
		return hidesDocker || loops(w) || w.is("systemctl")
	}) && !startsStep(words)
}

// startsStep looks past a prompt and sudo.
func startsStep(words []word) bool {
	for len(words) > 1 && (words[0].is("$") || words[0].is("sudo")) {
		words = words[1:]
	}
	first := strings.ToLower(words[0].text)
	return slices.Contains(nouns(), first) || slices.Contains([]string{"client", "sleep", "if", "until"}, first)
}

// unwrap takes off what stands before docker, such as a prompt, sudo or a pipe,
// and any pipe or redirection after it. It reports whether docker was there.
func unwrap(words []word) (_ []word, docker bool, err error) {
	if len(words) > 1 && words[0].is("$") {
		words = words[1:]
	}
	if len(words) == 0 || slices.Contains(nouns(), strings.ToLower(words[0].text)) {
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
		if w.is("||") && startsDocker(after[i+1:]) {
			return nil, false, needsShell(w)
		}
	}
	if i := slices.IndexFunc(command, substitutes); i >= 0 {
		return nil, false, needsShell(command[i])
	}
	if slices.ContainsFunc(command, func(w word) bool { return w.is("&") }) {
		return nil, false, errors.New("& must end its line")
	}
	command = slices.Clone(command)
	for i := range command {
		command[i].dockers = true
	}
	_, command, err = dockerItself.parseFlags(command)
	return command, true, err
}

func isDocker(w word) bool { return !w.literal && program.MatchString(w.text) }

func leadsOut(w word) bool {
	return w.is("|") || w.is("||") || !w.literal && redirection.MatchString(w.text)
}

func loops(w word) bool { return w.is("for") || w.is("while") || w.is("xargs") }

// substitutes reports whether a word stands for a command's output. As a whole
// part of a value, as in src=$(pwd), that is only text.
func substitutes(w word) bool {
	opens := strings.HasPrefix(w.text, "$(") || strings.HasPrefix(w.text, "`")
	return !w.literal && (opens || strings.Count(w.text, "$(") > strings.Count(w.text, ")"))
}

func needsShell(w word) error {
	return fmt.Errorf("%s: no shell runs here: write out the commands, or run them against swarmspec simulate --record", excerpt(w.text))
}

func cutAt(words []word, ends func(word) bool) (before, rest []word) {
	if i := slices.IndexFunc(words, ends); i >= 0 {
		return words[:i], words[i:]
	}
	return words, nil
}

// word is one word of a line, as a shell would split it.
type word struct {
	text string
	// literal marks a word that opens with a quote, and so is never a flag.
	literal bool
	// dockers marks a word that Docker's client would get. It sees no quotes, and
	// takes any word for the value of the flag before it.
	dockers bool
}

func (w word) isFlag() bool { return (!w.literal || w.dockers) && len(w.text) > 1 && w.text[0] == '-' }

func (w word) is(keyword string) bool { return !w.literal && strings.EqualFold(w.text, keyword) }

// split cuts a line into words, up to any comment. Double quotes take Go's
// escapes, and single quotes none. A pasted line also has a shell's operators
// and backslashes.
func split(line string, pasted bool) ([]word, error) {
	var words []word
	for {
		line = strings.TrimLeftFunc(line, unicode.IsSpace)
		if line == "" || line[0] == '#' {
			return words, nil
		}
		if op := operator(line, pasted); op != "" {
			words, line = append(words, word{text: op}), line[len(op):]
			continue
		}
		literal := line[0] == '"' || line[0] == '\'' || pasted && line[0] == '\\'
		text, rest, err := cutWord(line, pasted)
		if err != nil {
			return nil, err
		}
		// JSON cannot carry bytes that are not UTF-8, so no target is sent any.
		words, line = append(words, word{text: strings.ToValidUTF8(text, "\ufffd"), literal: literal}), rest
	}
}

// operator is the one that the rest of a line starts with, if any. None needs a
// space before it.
func operator(rest string, pasted bool) string {
	if rest[0] == '\\' && strings.TrimSpace(rest[1:]) == "" {
		return `\`
	}
	operators := []string{"&&", "&"}
	if pasted {
		operators = []string{"&&", "&>", "&", "||", "|", ";"}
	}
	for _, op := range operators {
		if strings.HasPrefix(rest, op) {
			return op
		}
	}
	return ""
}

// shellSpecial is what a backslash keeps from a shell. Before anything else it
// stays, as in a Windows path.
const shellSpecial = " !\"#$&'()*;<>?`{|}"

func cutWord(line string, pasted bool) (text, rest string, err error) {
	var b strings.Builder
	inValue := false
	for line != "" {
		r, size := utf8.DecodeRuneInString(line)
		inValue = inValue || r == '='
		piece := line[:size]
		next := line[size:]
		asText := pasted && isText(b.String(), r, next, inValue)
		switch {
		case unicode.IsSpace(r), !asText && operator(line, pasted) != "":
			return b.String(), line, nil
		case r == '"':
			if piece, next, err = cutQuoted(next); err != nil {
				return "", "", err
			}
			size = len(line) - len(next)
		case r == '\'':
			var closed bool
			if piece, _, closed = strings.Cut(next, "'"); !closed {
				return "", "", errors.New("a single quote is not closed")
			}
			size = len(piece) + 2
		case r == '\\' && pasted && strings.ContainsAny(next[:1], shellSpecial):
			piece, size = next[:1], 2
		case strings.ContainsRune("“”‘’", r):
			return "", "", errors.New(`a typographic quote: use " or '`)
		case pasted && b.Len() == 0 && strings.ContainsRune("–—", r):
			return "", "", errors.New("a typographic dash: use - or --")
		}
		b.WriteString(piece)
		line = line[size:]
	}
	return b.String(), "", nil
}

// isText reports whether an operator is part of a pasted word: the & of 2>&1, or
// a ; or | within a value such as KEY=a;b, where stored scenarios have it as text.
func isText(before string, r rune, after string, inValue bool) bool {
	if r == '&' {
		return before == ">" || before == "2>"
	}
	return inValue && r != '\\' && after != "" && after[0] != ' '
}

// cutQuoted reads up to a closing double quote. It takes Go's escapes, and the two
// that a shell has besides. Any other backslash stays, as it does in a shell.
func cutQuoted(line string) (text, rest string, err error) {
	var b []byte
	for !strings.HasPrefix(line, `"`) {
		if strings.HasPrefix(line, `\$`) || strings.HasPrefix(line, "\\`") {
			line = line[1:]
		}
		r, multibyte, tail, err := strconv.UnquoteChar(line, '"')
		switch {
		case line == "":
			return "", "", errors.New("a double quote is not closed")
		case err != nil:
			b, tail = append(b, line[0]), line[1:]
		case multibyte:
			b = utf8.AppendRune(b, r)
		default:
			b = append(b, byte(r))
		}
		line = tail
	}
	return string(b), line[1:], nil
}

// quote prints a word so that split reads it back, and so that a terminal
// shows it as text.
func quote(s string) string {
	plain := s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.,:/=@+", r)
	})
	if plain && !strings.HasPrefix(s, "--") {
		return s
	}
	return strconv.Quote(s)
}

func quoteOperand(s string) string {
	if strings.HasPrefix(s, "-") {
		return strconv.Quote(s)
	}
	return quote(s)
}

// excerpt quotes the start of something that the user typed.
func excerpt(s string) string {
	const longest = 60
	if len(s) > longest {
		return strconv.Quote(s[:longest]) + "..."
	}
	return strconv.Quote(s)
}
