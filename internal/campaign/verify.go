package campaign

import (
	"context"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/history"
	"github.com/swarmspec/swarmspec/internal/report"
	"github.com/swarmspec/swarmspec/linearizability"
	"github.com/swarmspec/swarmspec/model"
	"github.com/swarmspec/swarmspec/spec"
)

// Verify judges saved histories, in memory that does not grow with their
// length. An error is a file that cannot be read or is corrupt; the report then
// holds what was found before it.
func Verify(ctx context.Context, opts Options, paths []string) (r *report.Report, err error) {
	r, files := report.New(opts.Strict), newCabinet(opts)
	for i := 0; i < len(paths) && err == nil && ctx.Err() == nil; i++ {
		err = verify(ctx, r, files, paths[i])
	}
	if err != nil {
		doubt(r, err)
	} else if ctx.Err() != nil {
		doubt(r, ctx.Err())
	}
	files.close(r)
	r.Conclude()
	return r, err
}

// hearing is one history being judged.
type hearing struct {
	outcome
	state model.State
	hello spec.Hello
	order *linearizability.Checker
	// judged counts events, and calls the control calls among them.
	judged, calls int
	// broken says that a must rule is, after which the rest is mostly its echo.
	broken bool
}

func verify(ctx context.Context, r *report.Report, files *cabinet, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	h := &hearing{outcome: outcome{origin: path, exercised: map[spec.RuleID]int{}}, state: model.New()}
	reader := history.NewReader(file)
	for event := range reader.Events() {
		if ctx.Err() != nil {
			break
		}
		if !h.broken {
			h.judge(r, event)
		}
	}
	if err = reader.Err(); err != nil {
		err = fmt.Errorf("%s: %w", path, err)
		h.doubt = "it could not be read to its end"
	} else {
		h.judgeOrder(ctx)
	}
	if reader.Truncated() && ctx.Err() == nil {
		h.doubt = fmt.Sprintf("it is truncated, and was judged as far as it goes: %s", report.Count(h.judged, "event"))
	}
	if h.judged == 0 && err != nil {
		return err
	}

	r.Meet(h.hello)
	h.tally(r, false)
	r.Steps += h.calls
	r.Scenarios = append(r.Scenarios, h.summary(r, nil))
	for _, b := range h.breaches {
		r.Findings = append(r.Findings, report.Finding{
			Rule: b.Rule, Detail: b.Detail, Steps: b.steps, History: path,
			Page:     files.savePage(stem(strings.TrimSuffix(filepath.Base(path), history.Extension), b.Detail), b),
			Timeline: report.Timeline(reread(file, b.events), b.Violation),
		})
	}
	return err
}

func (h *hearing) judge(r *report.Report, event spec.Event) {
	h.judged++
	switch call := event.Call; {
	case event.Hello != nil:
		h.hello = *event.Hello
	case call == nil:
	case call.Op == spec.OpReset && call.Cluster != nil && call.Cluster.Concurrent && h.hello.Covers(spec.AreaAPI):
		h.order = linearizability.NewChecker(linearizability.Options{})
		h.order.Add(spec.Event{Hello: &h.hello})
	case slices.Contains([]spec.Op{spec.OpCreate, spec.OpGet, spec.OpList, spec.OpUpdate, spec.OpRemove}, call.Op):
		h.calls++
	}
	if h.order != nil {
		h.order.Add(event)
	}
	var verdict model.Verdict
	h.state, verdict = model.Step(h.state, event)
	for _, rule := range verdict.Exercised {
		h.exercised[rule]++
	}
	for _, v := range verdict.Violations {
		h.note(v, nil)
		h.broken = h.broken || r.Rule(v.Rule).Level == spec.Must
	}
}

func (h *hearing) note(v model.Violation, page func(io.Writer) error) {
	if _, seen := h.breachOf(v.Rule); !seen {
		h.breaches = append(h.breaches, breach{Violation: v, steps: h.calls, events: h.judged, page: page})
	}
}

func (h *hearing) judgeOrder(ctx context.Context) {
	if h.order == nil {
		return
	}
	order := h.order.Finish(ctx)
	h.exercised[spec.RuleAPILinearizable] += order.Calls
	switch order.Outcome {
	case linearizability.Illegal:
		v := model.Violation{Rule: spec.RuleAPILinearizable, Detail: order.Reason}
		if len(order.Requests) > 0 {
			v.Request = slices.Max(order.Requests)
		}
		h.note(v, order.WritePage)
	case linearizability.Inconclusive:
		h.doubt = order.Reason
	case linearizability.Linearizable:
	}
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
