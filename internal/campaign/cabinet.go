package campaign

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

	"github.com/swarmspec/swarmspec/internal/history"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/wire"
	"github.com/swarmspec/swarmspec/spec"
)

// cabinet keeps the files of findings. Each is written as soon as it is found,
// so that even a campaign that is killed leaves them. If that fails the
// finding is reported all the same.
type cabinet struct {
	dir    string
	replay func(path string, times int) string
	// made says that the folder was not there before.
	made bool

	undecided atomic.Int32
	once      sync.Once
	trouble   error
}

func newCabinet(opts Options) *cabinet {
	_, err := os.Stat(opts.Out)
	return &cabinet{dir: opts.Out, replay: opts.Replay, made: errors.Is(err, fs.ErrNotExist)}
}

func newFinding(evidence *outcome, b breach, first suspect) *finding {
	s := suspect{run: evidence, breach: b}.scenario()
	s.Comment = ""
	return &finding{evidence: evidence, breach: b, Finding: report.Finding{
		Rule: b.Rule, Detail: b.Detail, Steps: len(s.Steps), Script: s.String(),
		Features: b.features, NeedsCommitFailure: slices.Contains(b.features, scenario.FeatureCommitFail),
		Origin: first.run.origin, Seen: 1,
	}}
}

// save writes a file in the folder, and returns its path if that worked.
func (c *cabinet) save(name string, write func(path string) error) string {
	if c.dir == "" {
		return ""
	}
	path := filepath.Join(c.dir, name)
	err := os.MkdirAll(c.dir, 0o777)
	if err == nil {
		err = write(path)
	}
	if err != nil {
		c.once.Do(func() { c.trouble = err })
		return ""
	}
	return path
}

func (c *cabinet) saveText(name string, text []byte) string {
	return c.save(name, func(path string) error { return os.WriteFile(path, text, 0o666) })
}

func (c *cabinet) saveHistory(stem string, events []spec.Event) string {
	return c.save(stem+history.Extension, func(path string) error { return history.Save(path, events) })
}

func (c *cabinet) savePage(stem string, b breach) string {
	var page bytes.Buffer
	if b.page == nil || b.page(&page) != nil {
		return ""
	}
	return c.saveText(stem+".html", page.Bytes())
}

// journal starts a history that is of use only if the process dies before it
// calls discard. The writer is nil if there is nowhere to write.
func (c *cabinet) journal() (w *history.Writer, discard func()) {
	var file *os.File
	c.save("", func(dir string) (err error) {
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
func (c *cabinet) keepUndecided(origin string, events []spec.Event) string {
	const most = 10
	if c.undecided.Add(1) <= most {
		if path := c.saveHistory(stem("inconclusive", origin), events); path != "" {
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

// file saves a finding's scenario, unless it has one already, and its history.
func (c *cabinet) file(f *finding) {
	name := stem(string(f.Rule), f.Script)
	if f.Scenario == "" {
		commented := report.Indent("# ", fmt.Sprintf("Breaks %s: %s", f.Rule, wire.Printable(f.Detail))) + f.Script
		f.Scenario = c.saveText(name+scenario.Extension, []byte(commented))
	}
	f.History = c.saveHistory(name, f.evidence.events)
	f.Page = c.savePage(name, f.breach)
	f.Timeline = report.Timeline(slices.Values(f.evidence.events[:min(f.breach.events, len(f.evidence.events))]), f.breach.Violation)
	if c.replay != nil && f.Scenario != "" {
		times := 1
		if f.Reproduced < f.Replays {
			// Enough to see it again 99 times in 100, were the rate exact.
			times = 5 * f.Replays / max(1, f.Reproduced)
		}
		f.Replay = c.replay(f.Scenario, times)
	}
	f.evidence, f.breach = nil, breach{}
}

// accepted reports the known failure of a bundled scenario, as it is written.
func (c *cabinet) accepted(out *outcome, b breach, reason string) report.Finding {
	f := newFinding(out, b, suspect{run: out})
	f.Known = reason
	c.file(f)
	return f.Finding
}

func (c *cabinet) withdraw(f *finding) { remove(f.Scenario, f.History, f.Page) }

func remove(paths ...string) {
	for _, path := range paths {
		if path != "" {
			_ = os.Remove(path) // A leftover file does no harm.
		}
	}
}

func (c *cabinet) close(r *report.Report) {
	if c.trouble != nil {
		r.Notes = append(r.Notes, "not all files could be saved: "+c.trouble.Error())
	}
	if c.made {
		remove(c.dir) // Only works if it is empty.
	}
}
