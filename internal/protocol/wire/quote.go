package wire

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

const quoteLimit = 200

// payload matches the content of a secret or config, even where the line is
// cut short, or is a language's own notation rather than JSON.
var payload = regexp.MustCompile(`(?i)(["']bytes\\?["']\s*:\s*)(b?"[^"]*"?|b?'[^']*'?|\[[^\]]*\]?|[^,}]*)`)

// Quote shows the start of a line that was refused, without the content of any
// secret, and without anything that a terminal would obey.
func Quote(line []byte) string {
	start := string(line[:min(len(line), 64*quoteLimit)])
	return Printable(clip(Redact(start), quoteLimit))
}

// Redact removes the content of secrets and configs from JSON text.
func Redact(text string) string { return payload.ReplaceAllString(text, `$1"..."`) }

// Printable escapes all that is not visible text, a tab or a line feed.
func Printable(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) || r == '\n' || r == '\t' {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

var breaks = strings.NewReplacer("\n", `\n`, "\t", `\t`)

// OneLine is [Printable] for text that must not start a line of its own.
func OneLine(text string) string { return breaks.Replace(Printable(text)) }

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}
