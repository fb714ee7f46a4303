package search

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/google/renameio/v2/maybe"

	"github.com/swarmspec/swarmspec/internal/protocol/history"
	"github.com/swarmspec/swarmspec/internal/protocol/wire"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/spec"
)

// Folder keeps the files of findings. Each is written as soon as it is found,
// so that even a search that is killed leaves them. If that fails the
// finding is reported all the same.
type Folder struct {
	dir    string
	replay func(path string, times int) string
	// made says that the folder was not there before.
	made bool

	undecided atomic.Int32
	once      sync.Once
	trouble   error
}

func newFolder(opts Options) *Folder {
	_, err := os.Stat(opts.Out)
	return &Folder{dir: opts.Out, replay: opts.Replay, made: errors.Is(err, fs.ErrNotExist)}
}

// save writes a file in the folder, and returns its path if that worked.
func (d *Folder) save(name string, write func(path string) error) string {
	if d.dir == "" {
		return ""
	}
	path := filepath.Join(d.dir, name)
	err := os.MkdirAll(d.dir, 0o777)
	if err == nil {
		err = write(path)
	}
	if err != nil {
		d.once.Do(func() { d.trouble = err })
		return ""
	}
	return path
}

func (d *Folder) saveText(name string, text []byte) string {
	return d.save(name, func(path string) error { return maybe.WriteFile(path, text, 0o666) })
}

func (d *Folder) saveHistory(stem string, events []spec.Event) string {
	return d.save(stem+history.Extension, func(path string) error { return history.Save(path, events) })
}

func (d *Folder) savePage(stem string, v Violation) string {
	var page bytes.Buffer
	if v.page == nil || v.page(&page) != nil {
		return ""
	}
	return d.saveText(stem+".html", page.Bytes())
}

// journal starts a history that is of use only if the process dies before it
// calls discard. The writer is nil if there is nowhere to write.
func (d *Folder) journal() (w *history.Writer, discard func()) {
	var file *os.File
	d.save("", func(dir string) (err error) {
		file, err = os.CreateTemp(dir, "unjudged-*"+history.Extension)
		return err
	})
	if file == nil {
		return nil, func() {}
	}
	return history.NewWriter(file), func() {
		_ = file.Close() // It is about to be removed.
		remove(file.Name())
	}
}

// keepUndecided saves the first few histories whose order could not be
// decided, and says where.
func (d *Folder) keepUndecided(origin string, events []spec.Event) string {
	const most = 10
	if d.undecided.Add(1) <= most {
		if path := d.saveHistory(stem("inconclusive", origin), events); path != "" {
			return "; its history is in " + path
		}
	}
	return ""
}

// stem names files by their content, so that shards and later campaigns can
// share a folder.
func stem(prefix, content string) string {
	return fmt.Sprintf("%s-%.4x", prefix, sha256.Sum256([]byte(content)))
}

// File saves a finding's scenario, unless it has one already, and its history.
func (d *Folder) File(f *Finding) {
	name := stem(string(f.Rule), f.Script)
	if f.Verdict == report.Mended {
		name = "mended-" + name
	}
	if f.Scenario == "" {
		commented := report.Indent("# ", fmt.Sprintf("Breaks %s: %s", f.Rule, wire.Printable(f.Detail))) + f.Script
		f.Scenario = d.saveText(name+scenario.Extension, []byte(commented))
	}
	f.History = d.saveHistory(name, f.evidence.events)
	f.Page = d.savePage(name, f.violation)
	events := f.evidence.events[:min(f.violation.events, len(f.evidence.events))]
	f.Timeline = report.Timeline(slices.Values(events), f.violation.Violation)
	if d.replay != nil && f.Scenario != "" {
		times := 1
		if f.Reproduced < f.Replays {
			// Enough to see it again 99 times in 100, were the rate exact.
			times = 5 * f.Replays / max(1, f.Reproduced)
		}
		f.Replay = d.replay(f.Scenario, times)
	}
	f.evidence, f.violation = nil, Violation{}
}

// Withdraw removes the files of a finding that another has replaced.
func (d *Folder) Withdraw(f *Finding) { remove(f.Scenario, f.History, f.Page) }

func remove(paths ...string) {
	for _, path := range paths {
		if path != "" {
			_ = os.Remove(path) // A leftover file does no harm.
		}
	}
}

func (d *Folder) close(r *report.Report) {
	if d.trouble != nil {
		r.Notes = append(r.Notes, "not all files could be saved: "+d.trouble.Error())
	}
	if d.made {
		remove(d.dir) // Only works if it is empty.
	}
}
