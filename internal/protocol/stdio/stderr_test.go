package stdio

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheCauseSurvivesADumpLongerThanTheLog(t *testing.T) {
	var log stderrLog
	fmt.Fprint(&log, "starting\npanic: boom\n\ngoroutine 7 [running]:\nmain.allocate(0xc000, 0x7)\n\t/src/ports.go:12 +0x1d\n\n")
	idle := strings.Repeat("goroutine 9 [select]:\nmain.idle()\n\t/src/loop.go:3 +0x1\n\n", 1000)
	for range 3 * stderrKept / len(idle) {
		fmt.Fprint(&log, idle)
	}
	assert.LessOrEqual(t, len(log.tail), 2*stderrKept)
	assert.Equal(t, "panic: boom\ngoroutine 7 [running]:\nmain.allocate\n\t/src/ports.go:12", log.summary(strings.Clone))
}
