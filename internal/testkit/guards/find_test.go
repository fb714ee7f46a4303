package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachAlternativeThatLeadsToNoneOrAnExcuseGetsASwitch(t *testing.T) {
	const source = `package p
func rule() Result {
	if a || b && c { return None }
	if d { if e { return None } }
	switch {
	case f, g: return Excused("why").Under(id)
	case h: return Held
	}
	switch tag { case i: return None }
}`
	guards, err := findGuards("p.go", []byte(source))
	require.NoError(t, err)
	assert.Equal(t, `package p
func rule() Result {
	if (a) && GuardIsOn(7) || (b && c) && GuardIsOn(8) { return None }
	if d { if (e) && GuardIsOn(9) { return None } }
	switch {
	case (f) && GuardIsOn(10), (g) && GuardIsOn(11): return Excused("why").Under(id)
	case h: return Held
	}
	switch tag { case i: return None }
}`, instrument(source, guards, 7))
	assert.Equal(t, "p.go:6", guards[3].place)
}
