package pool

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAgreesWithAPlainSet(t *testing.T) {
	// Enough to fill words on three levels.
	const size = 3 * wordBits * wordBits
	var p Pool[int]
	taken := make([]bool, size+1)
	for n := range size {
		p.Take(n)
		taken[n] = true
	}
	count := size
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		from := random.IntN(size)
		want := from
		for taken[want] {
			want++
		}
		got, ok := p.Lowest(from, size-1)
		require.Equal(t, want < size, ok)
		require.Equal(t, taken[from], p.Taken(from))
		if ok {
			require.Equal(t, want, got)
			p.Take(got)
			p.Take(got)
			taken[got], count = true, count+1
		} else {
			p.Release(from)
			p.Release(from)
			taken[from], count = false, count-1
		}
		require.Equal(t, count, p.Len())
	}
}

func TestASearchDoesNotWrapAtTheEndOfItsType(t *testing.T) {
	var p Pool[uint32]
	p.Take(math.MaxUint32)
	_, ok := p.Pick(math.MaxUint32, math.MaxUint32)
	assert.False(t, ok)
	_, ok = p.Pick(5, 4)
	assert.False(t, ok, "an empty range")
}

func TestMemoryFollowsWhatIsTaken(t *testing.T) {
	var p Pool[uint64]
	p.Take(1)
	p.Take(1 << 60)
	p.Release(1)
	assert.Len(t, p.taken.words, 1)
}
