package fuzz

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// A world goes on in turns, and always the same way after the same moves. At each
// turn, the first move that is possible is the default. Any other is a departure.
type world interface {
	// departures lists the moves, other than the default, that are possible now.
	departures() []int
	take(move int)
	// takeDefault reports false if the world has come to its end.
	takeDefault() bool
	// judge is called at that end.
	judge()
}

// A schedule is told by its departures, in order. Every other turn takes the default.
type schedule []departure

type departure struct{ turn, move int }

// explore judges every schedule with at most so many departures, and counts them.
// It keeps no states and compares none: each schedule is played from the start, in
// a new world. A schedule grows only after its last departure, so each comes once.
// Those with fewer departures come first, so the first failure is the simplest.
func explore(newWorld func() world, most int) (judged int) {
	for queue := []schedule{nil}; len(queue) > 0; queue = queue[1:] {
		s, w := queue[0], newWorld()
		for turn, going := play(w, s), true; going; turn++ {
			if len(s) < most {
				for _, move := range w.departures() {
					queue = append(queue, append(slices.Clip(s), departure{turn, move}))
				}
			}
			going = w.takeDefault()
		}
		w.judge()
		judged++
	}
	return judged
}

// play goes as far as a schedule's last departure, and returns the next turn.
func play(w world, s schedule) (turn int) {
	for _, d := range s {
		for ; turn < d.turn; turn++ {
			w.takeDefault()
		}
		w.take(d.move)
		turn++
	}
	return turn
}

// speakers is a toy world in which each speaker spells a word, a letter at a turn.
type speakers struct {
	words []string
	said  string
	heard map[string]int
}

func (s *speakers) departures() (moves []int) {
	for move := 1; move < len(s.words); move++ {
		moves = append(moves, move)
	}
	return moves
}

func (s *speakers) take(move int) {
	word := s.words[move]
	s.said, s.words[move] = s.said+word[:1], word[1:]
	s.words = slices.DeleteFunc(s.words, func(rest string) bool { return rest == "" })
}

func (s *speakers) takeDefault() bool {
	if len(s.words) == 0 {
		return false
	}
	s.take(0)
	return true
}

func (s *speakers) judge() { s.heard[s.said]++ }

func hear(words string, departures int) (heard map[string]int, judged int) {
	heard = map[string]int{}
	judged = explore(func() world { return &speakers{words: strings.Fields(words), heard: heard} }, departures)
	return heard, judged
}

func TestExploreFindsEveryScheduleOnce(t *testing.T) {
	heard, _ := hear("ab xy", 0)
	assert.Equal(t, map[string]int{"abxy": 1}, heard)
	heard, _ = hear("ab xy", 1)
	assert.Equal(t, map[string]int{"abxy": 1, "axby": 1, "xaby": 1}, heard)

	// Words of 3, 2 and 4 letters interleave in 9! / (3! 2! 4!) ways.
	heard, judged := hear("abc mn wxyz", 9)
	assert.Len(t, heard, 1260)
	assert.Equal(t, 1260, judged)
}
