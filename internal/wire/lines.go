// Package wire is what the stdio protocol and the history format share: JSON
// lines of bounded length, the shape that a value must have before the model
// may see it, and a safe way to quote what did not have it.
package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// MaxLine is the longest line, in bytes, of the protocol and of a history.
const MaxLine = 64 << 20

// ErrLongLine is a line past [MaxLine].
var ErrLongLine = fmt.Errorf("the line is longer than %d MiB", MaxLine>>20)

// Lines reads lines, skipping blank ones and a leading byte order mark.
type Lines struct {
	in     *bufio.Reader
	long   []byte
	number int
}

// NewLines reads from r.
func NewLines(r io.Reader) *Lines { return &Lines{in: bufio.NewReaderSize(r, 64<<10)} }

// Number is that of the line last returned, from 1.
func (l *Lines) Number() int { return l.number }

// Next returns a line without the space around it, valid until the next call.
// With an error it returns whatever it had read of an unfinished line.
func (l *Lines) Next() ([]byte, error) {
	for {
		line, err := l.read()
		if l.number++; l.number == 1 {
			line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		}
		if line = bytes.TrimSpace(line); len(line) > 0 || err != nil {
			return line, err
		}
	}
}

func (l *Lines) read() ([]byte, error) {
	part, err := l.in.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return part, err
	}
	l.long = append(l.long[:0], part...)
	for errors.Is(err, bufio.ErrBufferFull) {
		part, err = l.in.ReadSlice('\n')
		if len(l.long)+len(bytes.TrimRight(part, "\r\n")) > MaxLine {
			return l.long, ErrLongLine
		}
		l.long = append(l.long, part...)
	}
	return l.long, err
}
