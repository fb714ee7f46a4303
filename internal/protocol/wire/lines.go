// Package wire is what the stdio protocol and the history format share: JSON
// lines of bounded length, the shape that a value must have before the model
// may see it, and a safe way to quote what did not have it.
package wire

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
)

// MaxLine is the longest line, in bytes, of the protocol and of a history.
const MaxLine = 64 << 20

// ErrLongLine is a line past [MaxLine].
var ErrLongLine = fmt.Errorf("the line is longer than %d MiB", MaxLine>>20)

// Lines reads lines, skipping blank ones and a leading byte order mark.
type Lines struct {
	// allowance is renewed for each line, so that an endless one ends.
	allowance *io.LimitedReader
	in        *bufio.Reader
	number    int
}

// NewLines reads from r.
func NewLines(r io.Reader) *Lines {
	allowance := &io.LimitedReader{R: r}
	return &Lines{allowance: allowance, in: bufio.NewReaderSize(allowance, 64<<10)}
}

// Number is that of the line last returned, from 1.
func (l *Lines) Number() int { return l.number }

// Next returns a line without the space around it. With an error it returns
// whatever it had read of an unfinished line.
func (l *Lines) Next() ([]byte, error) {
	for {
		l.allowance.N = int64(MaxLine + len("\r\n"))
		line, err := l.in.ReadBytes('\n')
		l.number++
		if len(bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))) > MaxLine {
			return line, ErrLongLine
		}
		if l.number == 1 {
			line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		}
		line = bytes.TrimSpace(line)
		if len(line) > 0 || err != nil {
			return line, err
		}
	}
}
