package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const source = "package p\n\nfunc f() int { return 1 + 1 }\n\nfunc g() int { return 1 +\n\t1 }\n"

func edited(t *testing.T, text string) (string, error) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "p.go"), []byte(source), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "a.edit"), []byte(text), 0o600))
	err := applyAll(filepath.Join(dir, "a.edit"), dir)
	result, _ := os.ReadFile(filepath.Join(dir, "p.go"))
	return string(result), err
}

func TestAnEditTouchesOnlyItsFunction(t *testing.T) {
	for _, text := range []string{"in p.go g\n- 1 + 1\n+ 3\n", "\ufeff# Why.\r\n\r\nIN\tp.go g\r\n- 1\r\n- + 1\r\n+ 3"} {
		result, err := edited(t, text)
		require.NoError(t, err)
		assert.Equal(t, "package p\n\nfunc f() int { return 1 + 1 }\n\nfunc g() int { return 3 }\n", result)
	}
}

func TestABadEditWritesNothing(t *testing.T) {
	result, err := edited(t, "in p.go g\n- 1 + 1\n+ 3\nin p.go f\n- 1")
	assert.ErrorContains(t, err, "a.edit:5: the text stands 2 times in f")
	assert.Equal(t, source, result)
}
