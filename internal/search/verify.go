package search

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/swarmspec/swarmspec/internal/protocol/history"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/linearizability"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// Verify judges saved histories, in memory that does not grow with their
// length. An error is a file that cannot be read or is corrupt; the report then
// holds what was found before it.
func Verify(ctx context.Context, opts Options, paths []string) (_ *report.Report, err error) {
	l := NewLedger(opts)
	for i := 0; i < len(paths) && err == nil && ctx.Err() == nil; i++ {
		err = verify(ctx, l.Report, l.Files, paths[i])
	}
	l.Doubt(cmp.Or(err, ctx.Err()))
	return l.Close(), err
}

func verify(ctx context.Context, r *report.Report, files *Folder, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	judge, reader := run.NewJudge(nil), history.NewReader(file)
	out := &Outcome{Origin: path, exercised: judge.Exercised, excused: judge.Excused}
	note := func(broken []model.Violation, page func(io.Writer) error) {
		for _, v := range broken {
			if !out.Breaks(v.Rule) {
				out.Violations = append(out.Violations, Violation{Violation: v, Steps: judge.Calls, events: judge.Judged, page: page})
			}
		}
	}
	start := time.Now()
	for event := range reader.Events() {
		if ctx.Err() != nil {
			break
		}
		note(judge.Add(event), nil)
	}
	if reader.Err() != nil {
		err, out.Doubt = fmt.Errorf("%s: %w", path, reader.Err()), "it could not be read to its end"
	} else if order, broken := judge.CheckOrder(ctx); order != nil {
		note(broken, order.WritePage)
		if order.Outcome == linearizability.Inconclusive {
			out.Doubt = order.Reason
		}
	}
	if reader.Truncated() && ctx.Err() == nil {
		out.Doubt = "it is truncated, and was judged as far as it goes: " + report.Count(judge.Judged, "event")
	}
	if judge.Judged == 0 && err != nil {
		return err
	}

	r.Meet(judge.Hello)
	out.took = time.Since(start)
	out.tally(r, false)
	r.Steps += judge.Calls
	r.Scenarios = append(r.Scenarios, out.Summary(r, func(spec.RuleID) string { return "" }))
	for _, v := range out.Violations {
		r.Findings = append(r.Findings, report.Finding{
			Rule: v.Rule, Detail: v.Detail, Steps: v.Steps, History: path,
			Page:     files.savePage(stem(strings.TrimSuffix(filepath.Base(path), history.Extension), v.Detail), v),
			Timeline: report.Timeline(reread(file, v.events), v.Violation),
		})
	}
	return err
}

// reread yields the first events of a file again, or none if it is a pipe.
func reread(file io.ReadSeeker, events int) iter.Seq[spec.Event] {
	return func(yield func(spec.Event) bool) {
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			return
		}
		for event := range history.NewReader(file).Events() {
			if events--; events < 0 || !yield(event) {
				return
			}
		}
	}
}
