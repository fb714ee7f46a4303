package constraint

import (
	"fmt"
	"strings"
	"unicode"
)

// comparison is a constraint as it was read.
type comparison struct {
	key, value string
	equal      bool
}

// Check returns an error if a constraint is malformed.
func Check(constraint string) error {
	if _, ok := scan(constraint); !ok {
		return fmt.Errorf("the constraint %q is neither KEY==VALUE nor KEY!=VALUE", constraint)
	}
	return nil
}

// scan reads a constraint from left to right: a key, an operator and a value,
// with any space around them.
func scan(text string) (c comparison, ok bool) {
	text = strings.TrimSpace(text)
	rest := strings.TrimLeftFunc(text, inKey)
	c.key = text[:len(text)-len(rest)]
	if len(c.key) < 2 || strings.ContainsAny(c.key[:1], "0123456789.-") {
		return c, false
	}
	rest = strings.TrimSpace(rest)
	c.equal = strings.HasPrefix(rest, "==")
	if !c.equal && !strings.HasPrefix(rest, "!=") {
		return c, false
	}
	c.value = strings.TrimSpace(rest[len("=="):])
	return c, c.value != "" && strings.TrimLeftFunc(c.value, inValue) == ""
}

func inKey(r rune) bool {
	return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) || r == '_' || r == '.' || r == '-'
}

func inValue(r rune) bool { return inKey(r) || strings.ContainsRune(" \t\n\f\r:/|*+?^$()[]\\", r) }
