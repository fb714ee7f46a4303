package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachFigureHasItsOwnMedian(t *testing.T) {
	assert.Equal(t, cost{2, 20}, medianCost([]cost{{9, 20}, {1, 30}, {2, 10}}))
	assert.Equal(t, cost{1, 10}, medianCost([]cost{{2, 10}, {1, 20}}))
}

func TestTheSpeedupLeavesOutTheAdaptersTranslation(t *testing.T) {
	var table strings.Builder
	writeTable(&table, []row{{"a", cost{1, 1}, cost{20, 4}, 0.5}, {"b", cost{1, 1}, cost{1000, 4}, 0}})
	lines := strings.Split(table.String(), "\n")
	assert.Equal(t, strings.Fields("a 1.0 10.0 10.0 10.0 1.0 4.0 0.25"), strings.Fields(lines[2]))
	assert.Equal(t, "speedup min 10.0 geomean 100.0", lines[4])
}

func TestAFigureThatIsMissingIsAnError(t *testing.T) {
	out := []byte("BenchmarkWorkloads/services/reference \t 1\t 900 ns/op\t 12.50 cpu-ms/op\n")
	cpu, err := numberBefore(" cpu-ms/op", out)
	require.NoError(t, err)
	assert.InDelta(t, 12.5, cpu, 0)
	_, err = numberBefore(" peak-MiB", out)
	assert.Error(t, err)
}
