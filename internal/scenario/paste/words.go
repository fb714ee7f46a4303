package paste

import (
	"errors"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Word is one word of a line, as a shell would split it.
type Word struct {
	Text string
	// Literal marks a word that opens with a quote, and so is never a flag.
	Literal bool
	// Dockers marks a word that Docker's client would get. It sees no quotes, and
	// takes any word for the value of the flag before it.
	Dockers bool
}

// IsFlag reports whether the word starts with a dash that no quote protects.
func (w Word) IsFlag() bool { return (!w.Literal || w.Dockers) && len(w.Text) > 1 && w.Text[0] == '-' }

// Is reports whether the word is a keyword, in any case and with no quotes.
func (w Word) Is(keyword string) bool { return !w.Literal && strings.EqualFold(w.Text, keyword) }

// Split cuts a line into words, up to any comment. Double quotes take Go's
// escapes, and single quotes none. A pasted line also has a shell's operators
// and backslashes.
func Split(line string, pasted bool) ([]Word, error) {
	var words []Word
	for {
		line = strings.TrimLeftFunc(line, unicode.IsSpace)
		if line == "" || line[0] == '#' {
			return words, nil
		}
		if op := operator(line, pasted); op != "" {
			words, line = append(words, Word{Text: op}), line[len(op):]
			continue
		}
		literal := line[0] == '"' || line[0] == '\'' || pasted && line[0] == '\\'
		text, rest, err := cutWord(line, pasted)
		if err != nil {
			return nil, err
		}
		// JSON cannot carry bytes that are not UTF-8, so no target is sent any.
		words, line = append(words, Word{Text: strings.ToValidUTF8(text, "\ufffd"), Literal: literal}), rest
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

// Quote prints a word so that Split reads it back, and so that a terminal
// shows it as text.
func Quote(s string) string {
	plain := s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.,:/=@+", r)
	})
	if plain && !strings.HasPrefix(s, "--") {
		return s
	}
	return strconv.Quote(s)
}

// QuoteOperand also keeps the word from being read as a flag.
func QuoteOperand(s string) string {
	if strings.HasPrefix(s, "-") {
		return strconv.Quote(s)
	}
	return Quote(s)
}

// Excerpt quotes the start of something that the user typed.
func Excerpt(s string) string {
	const longest = 60
	if len(s) > longest {
		return strconv.Quote(s[:longest]) + "..."
	}
	return strconv.Quote(s)
}
