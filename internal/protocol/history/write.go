// Package history saves the events of a run as JSON Lines, and reads them back
// one at a time. docs/histories.md describes the format.
package history

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"

	"github.com/google/renameio/v2/maybe"

	"github.com/swarmspec/swarmspec/spec"
)

// Extension ends the name of a history file.
const Extension = ".jsonl"

const (
	formatName = "swarmspec-history"
	// formatVersion is the newest, and the one that is written.
	formatVersion = 1
)

// header is the first line.
type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// trailer is the last line. It counts the events, so that a history which lost
// its end, or a line in the middle, is not taken for the target's fault.
type trailer struct {
	End *int `json:"end,omitempty"`
}

// Writer writes one history. After an error, every call returns that error.
type Writer struct {
	out    *bufio.Writer
	enc    *json.Encoder
	events int
	err    error
}

// NewWriter starts a history on w.
func NewWriter(w io.Writer) *Writer {
	out := bufio.NewWriterSize(w, 64<<10)
	enc := json.NewEncoder(out)
	enc.SetEscapeHTML(false)
	return &Writer{out: out, enc: enc, err: enc.Encode(header{formatName, formatVersion})}
}

// Write adds an event.
func (w *Writer) Write(e spec.Event) error {
	if w.err == nil {
		w.events++
		w.err = w.enc.Encode(&e)
	}
	return w.err
}

// Flush writes out the events so far. They read as a truncated history.
func (w *Writer) Flush() error {
	if w.err == nil {
		w.err = w.out.Flush()
	}
	return w.err
}

// Close marks the history as complete and flushes it. It does not close the
// underlying writer.
func (w *Writer) Close() error {
	if w.err == nil {
		w.err = w.enc.Encode(trailer{&w.events})
	}
	return w.Flush()
}

// Save writes a whole history to a file, or leaves what was there.
func Save(path string, events []spec.Event) error {
	var content bytes.Buffer
	w := NewWriter(&content)
	for _, e := range events {
		_ = w.Write(e) // Close repeats the error.
	}
	if err := w.Close(); err != nil {
		return err
	}
	return maybe.WriteFile(path, content.Bytes(), 0o666)
}
