package gate

import (
	"regexp"
	"slices"

	"github.com/swarmspec/swarmspec/internal/scenario/sweep"
)

// A factor is the number of something that small cases can share: a value, a word of
// a value, a mode or an event.
type factor int

// caseTable knows what each small case is made of, and so which are alike.
type caseTable struct {
	cases []caseFactors
	// words has the words of each value.
	words map[factor][]factor
	// tried counts the cases that were run with each factor.
	tried []int
}

type caseFactors struct{ value, mode, event factor }

var wordPattern = regexp.MustCompile(`[\w-]+`)

func newCaseTable(cases []sweep.Case) *caseTable {
	t := &caseTable{words: map[factor][]factor{}}
	numbers := map[[2]string]factor{}
	number := func(kind, text string) factor {
		key := [2]string{kind, text}
		if _, known := numbers[key]; !known {
			numbers[key] = factor(len(numbers))
		}
		return numbers[key]
	}
	for _, c := range cases {
		f := c.Factors()
		value := number("value", f[sweep.Value])
		t.cases = append(t.cases, caseFactors{value, number("mode", f[sweep.Mode]), number("event", f[sweep.Event])})
		if t.words[value] != nil {
			continue
		}
		t.words[value] = []factor{number("option", f[sweep.Option])}
		for _, word := range wordPattern.FindAllString(f[sweep.Value], -1) {
			if w := number("word", word); !slices.Contains(t.words[value], w) {
				t.words[value] = append(t.words[value], w)
			}
		}
	}
	t.tried = make([]int, len(numbers))
	return t
}

// try counts a case as run, and returns its factors.
func (t *caseTable) try(number int) []factor {
	c := t.cases[number]
	factors := append([]factor{c.value, c.mode, c.event}, t.words[c.value]...)
	for _, f := range factors {
		t.tried[f]++
	}
	return factors
}

// chances says how likely each case is to reach a block, given how many with each
// factor have, and the share of all cases that have. It multiplies the rates of the
// case's value, mode and event.
//
// Each rate counts one more try, with a guess for its result. For a value that is the
// rate of its best word: if node.ip==A reaches the block, node.ip!=A may well do.
func (t *caseTable) chances(hits map[factor]int, average float64) func(number int) float64 {
	rate := func(f factor, guess float64) float64 { return (float64(hits[f]) + guess) / float64(t.tried[f]+1) }
	rates := make([]float64, len(t.tried))
	for f := range rates {
		rates[f] = rate(factor(f), average)
	}
	for value, words := range t.words {
		guess := 0.0
		for _, word := range words {
			guess = max(guess, rates[word])
		}
		rates[value] = rate(value, guess)
	}
	return func(number int) float64 {
		c := t.cases[number]
		return rates[c.value] * rates[c.mode] * rates[c.event]
	}
}
