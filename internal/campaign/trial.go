package campaign

import (
	"context"
	"slices"
	"strings"

	"github.com/swarmspec/swarmspec/internal/run"
	"github.com/swarmspec/swarmspec/internal/scenario"
	"github.com/swarmspec/swarmspec/internal/shrink"
	"github.com/swarmspec/swarmspec/spec"
)

// trial runs variations of a suspect on one worker, looking for its rule.
type trial struct {
	ctx  context.Context
	stop context.CancelFunc
	w    *worker
	rule spec.RuleID
	hang bool
	// late says that the violation came only as time passed.
	late bool
	// failing is the latest run that broke the rule.
	failing *outcome
	// err is why the target could be driven no further.
	err error
}

// impatience is how much sooner a hang is called while one is being shrunk,
// where every success costs a timeout.
const impatience = 25

func (w *worker) newTrial(ctx context.Context, s suspect) *trial {
	t := &trial{w: w, rule: s.Rule, hang: s.Rule == spec.RuleSystemAlive && s.run.hung}
	t.late = s.run.late(s.breach)
	t.ctx, t.stop = context.WithCancel(ctx)
	if t.hang {
		w.setTimeout(w.Timeout / impatience)
	}
	return t
}

func (t *trial) end() {
	t.stop()
	t.w.setTimeout(t.w.Timeout)
}

func (t *trial) options() shrink.Options {
	if t.hang {
		return shrink.Options{Budget: 150, Replays: 3}
	}
	if t.w.Duration > 0 {
		return shrink.Options{Budget: 250, Replays: 10}
	}
	return shrink.Options{Budget: 800, Replays: 10}
}

func (t *trial) try(s scenario.Scenario) (steps int, failed bool) {
	if t.ctx.Err() != nil {
		return 0, false
	}
	// The converge and probes that close a run cost more than a few steps do.
	out, err := t.w.variation(t.ctx, s, func(p run.Progress) bool {
		return !t.late && p.Index == len(s.Steps)-1 && !p.Step.Race ||
			slices.ContainsFunc(p.Violations, func(v run.Violation) bool { return v.Rule == t.rule })
	})
	if out == nil || err != nil {
		t.err = err
		t.stop()
		return 0, false
	}
	b, failed := out.breachOf(t.rule)
	if failed && out.hung == t.hang {
		t.failing, t.late = out, out.late(b)
		return b.steps, true
	}
	return 0, false
}

// evidence is a run of the shrunk scenario that broke the rule, or else nil.
func (t *trial) evidence(result *shrink.Result) (*outcome, breach) {
	if t.hang && t.ctx.Err() == nil {
		// The suspect hung for the whole timeout, but its shrunk form could be
		// merely slow.
		t.w.setTimeout(t.w.Timeout / 4)
		t.failing = nil
		t.try(result.Scenario)
	}
	if t.failing == nil {
		return nil, breach{}
	}
	b, _ := t.failing.breachOf(t.rule)
	return t.failing, b
}

func isExpectation(step scenario.Step) bool { return strings.HasPrefix(string(step.Verb), "expect ") }
