package scenario

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"math/big"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/internal/scenario/paste"
	"github.com/swarmspec/swarmspec/spec"
)

// Value is the value of a flag or operand. It prints as it is typed.
type Value interface{ String() string }

type (
	// Set is the value of a flag that takes none.
	Set struct{}
	// Text is a name or any other word.
	Text string
	// Count is a whole number.
	Count uint64
	// Ratio is a fraction.
	Ratio float32
	// Bool is the value of a flag that may be switched off, as in --force=false.
	Bool bool
	// CPUs is a number of processors, in billionths.
	CPUs int64
	// Bytes is an amount of memory.
	Bytes int64
)

func (Set) String() string     { return "" }
func (t Text) String() string  { return string(t) }
func (c Count) String() string { return strconv.FormatUint(uint64(c), 10) }
func (r Ratio) String() string { return strconv.FormatFloat(float64(r), 'g', -1, 32) }
func (b Bool) String() string  { return strconv.FormatBool(bool(b)) }

func (c CPUs) String() string {
	return strings.TrimSuffix(strings.TrimRight(big.NewRat(int64(c), 1e9).FloatString(9), "0"), ".")
}

// String uses the largest unit that is exact.
func (b Bytes) String() string {
	unit := ""
	for _, larger := range []string{"K", "M", "G", "T"} {
		if b == 0 || b%1024 != 0 {
			break
		}
		b, unit = b/1024, larger
	}
	return strconv.FormatInt(int64(b), 10) + unit
}

func toggle(name string) *Option[Set] { return &Option[Set]{&option{name: name}} }

func boolean(name string) *Option[Bool] {
	o := oneOf[Bool](name, true, false)
	o.boolean = true
	return o
}

func valued[T Value](name string, parse func(string) (T, error)) *Option[T] {
	return &Option[T]{&option{name: name, parse: func(s string) (Value, error) { return parse(s) }}}
}

func counted(name string, least, most Count) *Option[Count] {
	o := valued(name, func(s string) (Count, error) { return parseCount(s, least, most) })
	o.least = least
	return o
}

func oneOf[T Value](name string, values ...T) *Option[T] {
	var choices []string
	for _, v := range values {
		choices = append(choices, v.String())
	}
	o := valued(name, func(s string) (T, error) {
		if i := slices.Index(choices, strings.ToLower(s)); i >= 0 {
			return values[i], nil
		}
		return values[0], fmt.Errorf("want one of %s", strings.Join(choices, ", "))
	})
	o.choices = choices
	return o
}

func parseText(s string) (Text, error) { return Text(s), nil }

func parseCount(s string, least, most Count) (Count, error) {
	n, err := strconv.ParseUint(s, 10, 64)
	switch {
	case errors.Is(err, strconv.ErrSyntax) && most >= math.MaxUint32:
		// Such a bound is only the width of a field.
		return 0, errors.New("want a whole number")
	case err != nil || Count(n) < least || Count(n) > most:
		return 0, fmt.Errorf("want a whole number from %d to %d", least, most)
	}
	return Count(n), nil
}

func parseInteger(s string) (Text, error) {
	if _, err := strconv.ParseInt(s, 10, 64); err != nil {
		return "", errors.New("want a whole number")
	}
	return Text(s), nil
}

func parseRatio(s string) (Ratio, error) {
	f, err := strconv.ParseFloat(s, 32)
	// NaN and the infinities have no JSON form.
	if err != nil || f-f != 0 {
		return 0, errors.New("want a number such as 0.5")
	}
	return Ratio(f), nil
}

// amount is a decimal number, and perhaps one of Docker's binary units. It may be
// negative, for a target to refuse.
var amount = regexp.MustCompile(`^(-?[0-9.]{1,40}) ?(?:([kmgtp])(?:i?b)?|b)?$`)

func parseCPUs(s string) (CPUs, error) {
	if m := amount.FindStringSubmatch(s); m != nil && m[1] == s {
		if n, ok := scaled(s, 1e9); ok {
			return CPUs(n), nil
		}
	}
	return 0, errors.New("want a number of CPUs such as 0.5")
}

func parseBytes(s string) (Bytes, error) {
	if m := amount.FindStringSubmatch(strings.ToLower(s)); m != nil {
		power := slices.Index([]string{"", "k", "m", "g", "t", "p"}, m[2])
		if n, ok := scaled(m[1], 1<<(10*power)); ok {
			return Bytes(n), nil
		}
	}
	return 0, errors.New("want a size such as 512M or 2G")
}

// scaled multiplies a decimal number exactly, and drops any fraction that is left.
func scaled(number string, unit int64) (int64, bool) {
	r, ok := new(big.Rat).SetString(number)
	if !ok {
		return 0, false
	}
	r.Mul(r, big.NewRat(unit, 1))
	n := new(big.Int).Quo(r.Num(), r.Denom())
	return n.Int64(), n.IsInt64()
}

func parseDuration(s string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ToLower(s))
	if err != nil {
		return 0, errors.New("want a duration such as 5s or 1m30s")
	}
	return d, nil
}

func parseAdvance(s string) (time.Duration, error) {
	d, err := parseDuration(s)
	if err == nil && (d < 0 || d > MaxAdvance) {
		err = fmt.Errorf("want a duration from 0s to %.0fh", MaxAdvance.Hours())
	}
	return d, err
}

func parsePrefix(s string) (netip.Prefix, error) {
	p, err := netip.ParsePrefix(s)
	if err != nil || !p.Addr().Is4() || p != p.Masked() {
		return p, errors.New("want an IPv4 subnet such as 10.1.0.0/24")
	}
	return p, nil
}

func parseRule(s string) (Text, error) {
	rule, ok := spec.LookupRule(spec.RuleID(strings.ToLower(s)))
	if !ok {
		return "", errors.New("no such rule: swarmspec rules lists them")
	}
	return Text(rule.ID), nil
}

// fields is Docker's long form of a value: key=value pairs, as one line of CSV.
type fields []string

func (f *fields) add(present bool, key string, value Value) {
	if present {
		*f = append(*f, key+"="+value.String())
	}
}

func (f fields) String() string {
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{f}) // A Builder never fails.
	return strings.TrimSuffix(line.String(), "\n")
}

func splitFields(s string) (fields, error) {
	reader := csv.NewReader(strings.NewReader(s))
	reader.LazyQuotes = true
	lines, err := reader.ReadAll()
	if err != nil || len(lines) != 1 {
		return nil, errors.New("want KEY=VALUE pairs, with commas between them")
	}
	return lines[0], nil
}

type field struct {
	// keys are the field's spellings, with | between them.
	keys string
	set  func(string) error
}

func (f field) key() string {
	key, _, _ := strings.Cut(f.keys, "|")
	return key
}

func textField(keys string, text *string) field {
	return field{keys, func(s string) error {
		*text = s
		return nil
	}}
}

func ignoredField(keys string) field { return textField(keys, new(string)) }

// parseFields reads a long form. The first of the known fields is required.
func parseFields(s string, known ...field) error {
	pairs, err := splitFields(s)
	if err != nil {
		return err
	}
	complete := false
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		i := slices.IndexFunc(known, func(f field) bool { return slices.Contains(strings.Split(f.keys, "|"), strings.ToLower(key)) })
		if i < 0 {
			var keys []string
			for _, f := range known {
				keys = append(keys, f.key())
			}
			return fmt.Errorf("unknown field %s: want one of %s", paste.Excerpt(key), strings.Join(keys, ", "))
		}
		if err := known[i].set(value); err != nil {
			return fmt.Errorf("%s: %w", known[i].key(), err)
		}
		complete = complete || i == 0
	}
	if !complete {
		return fmt.Errorf("%s= is missing", known[0].key())
	}
	return nil
}
