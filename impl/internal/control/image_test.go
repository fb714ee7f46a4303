package control

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestImagesFollowTheGrammar(t *testing.T) {
	const (
		label     = `[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?`
		component = `[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*`
	)
	grammar := regexp.MustCompile(`^(?:` + label + `(?:\.` + label + `)*(?::[0-9]+)?/)?` +
		component + `(?:/` + component + `)*(?::\w[\w.-]{0,127})?(?:@sha256:[0-9a-f]{64})?$`)
	pieces := []string{
		"a", "b", "app", "5", "50", "A", "é", " ", ".", "_", "-", "/", "/", ":", ":", "@",
		"@sha256:" + strings.Repeat("f", 64), strings.Repeat("t", 128),
	}
	random := rand.New(rand.NewPCG(1, 2))
	valid := 0
	for range 30_000 {
		var image string
		for range random.IntN(8) {
			image += pieces[random.IntN(len(pieces))]
		}
		if len(image) > longestPath {
			continue
		}
		assert.Equal(t, grammar.MatchString(image), validImage(image), "%q", image)
		if validImage(image) {
			valid++
		}
	}
	assert.Greater(t, valid, 1000)
	assert.True(t, validImage(strings.Repeat("a", longestPath)))
	assert.False(t, validImage(strings.Repeat("a", longestPath+1)))
}
