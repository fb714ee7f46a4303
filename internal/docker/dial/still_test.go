package dial

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPassesGoOnUntilTwoAgreeOrTheCallerGivesUp(t *testing.T) {
	swarm := []map[string]int{{}, {"a": 1, "b": 1, "c": 1}, {"a": 1, "b": 2, "d": 0}, {"a": 1, "b": 2, "d": 0}}
	for most, want := range map[int][]string{3: {"b", "c", "d"}, 9: nil} {
		taken := 0
		changed, err := UntilStill(func() (map[string]int, error) {
			taken++
			return swarm[taken-1], nil
		}, func(passes int) bool { return passes < most })
		require.NoError(t, err)
		assert.Equal(t, want, changed)
		assert.Equal(t, min(most, len(swarm)), taken)
	}
}
